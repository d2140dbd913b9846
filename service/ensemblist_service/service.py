"""One worker's state, which every route reaches through `ServiceParameter`."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Annotated

from fastapi import Depends, Request
from prometheus_client import CollectorRegistry

from ensemblist_service.drift.monitor import DriftMonitor
from ensemblist_service.guards.intake import Intake
from ensemblist_service.guards.pool import Pool
from ensemblist_service.loading.shadow import Outcome, Shadows
from ensemblist_service.loading.shelf import Shelf
from ensemblist_service.messages import Call
from ensemblist_service.predicting.prediction import Prediction
from ensemblist_service.settings import Settings
from ensemblist_service.telemetry.prometheus import ShelfCollector, TrafficCollector
from ensemblist_service.telemetry.recorder import Telemetry

logger = logging.getLogger(__name__)


class Service:
    def __init__(self, settings: Settings, counters: Path) -> None:
        self.settings = settings
        self.key = settings.key()
        self.shelf = Shelf(settings.registry, cache_mb=settings.cache_mb)
        self.shadows = Shadows(self._count_shadow)
        self.pool = Pool(settings.max_waiting)
        self.intake = Intake(settings, self.pool)
        self.telemetry = Telemetry(counters)
        self.drift = DriftMonitor(self.shelf, counters / "drift")
        self.metrics = CollectorRegistry()
        self.metrics.register(TrafficCollector(self.telemetry))
        self.metrics.register(ShelfCollector(self.shelf))
        self.metrics.register(self.drift)
        # Each sees every prediction, on the event loop, and so must take about a microsecond.
        self.observers: list[Callable[[Prediction], None]] = [self.drift.observe]

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        self._loop = asyncio.get_running_loop()
        # A worker takes no connection before it has loaded, so a restarted one fails no request.
        await asyncio.to_thread(self.shelf.refresh)
        self.shelf.start()
        self.shadows.start()
        deadlines = asyncio.create_task(self.intake.enforce_deadlines())
        counting = asyncio.create_task(self.drift.keep_counting())
        logger.info("Worker started", extra={"predictors": len(self.shelf.predictors)})
        try:
            yield
        finally:
            deadlines.cancel()
            counting.cancel()
            self.shadows.stop()
            self.shelf.stop()
            self.pool.close()

    def _count_shadow(self, outcome: Outcome) -> None:
        self._loop.call_soon_threadsafe(self.telemetry.count_shadow, outcome)


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


async def _call(request: Request) -> Call:
    call: Call = request.scope["call"]
    return call


ServiceParameter = Annotated[Service, Depends(_service)]
CallParameter = Annotated[Call, Depends(_call)]
