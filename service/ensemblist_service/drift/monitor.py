"""Drift for every predictor. A request only leaves its rows; a thread counts them later."""

import asyncio
import logging
from collections.abc import Iterator
from pathlib import Path

from prometheus_client import Metric

from ensemblist.drift.report import DriftReport
from ensemblist.errors import NotFoundError
from ensemblist_service.drift.watch import Watch
from ensemblist_service.loading.serving import Served
from ensemblist_service.loading.shelf import Shelf
from ensemblist_service.predicting.prediction import Prediction
from ensemblist_service.telemetry.prometheus import LABELS, gauge
from ensemblist_service.telemetry.recorder import labels_of

logger = logging.getLogger(__name__)

_COUNT_EVERY_SECONDS = 0.25
# A wide table would otherwise make thousands of series.
_MOST_COLUMNS_EXPORTED = 100


class DriftMonitor:
    def __init__(self, shelf: Shelf, folder: Path) -> None:
        self._shelf = shelf
        self._folder = folder
        self._watches: dict[str, Watch] = {}
        self._counting = asyncio.Lock()

    def observe(self, prediction: Prediction) -> None:
        """On the event loop. Only the live version's rows are kept."""
        name = prediction.version.predictor
        serving = self._shelf.predictors.get(name)
        if serving and serving.live.version is prediction.version:
            watch = self._watches.get(name)
            if watch is None or watch.live != serving.live:
                if (watch := self._new_watch(serving.live)) is None:
                    return
                self._watches[name] = watch
            watch.keep(prediction)

    async def keep_counting(self) -> None:
        """Run for as long as the service does."""
        while True:
            await asyncio.sleep(_COUNT_EVERY_SECONDS)
            await self.catch_up()

    async def catch_up(self) -> None:
        """Count this worker's waiting rows."""
        async with self._counting:
            for name, watch in list(self._watches.items()):
                if taken := watch.take():
                    try:
                        await asyncio.to_thread(watch.count, taken)
                    except Exception:
                        logger.exception("Counting rows for drift failed.")
                else:
                    # So that none keeps a retired version in memory.
                    serving = self._shelf.predictors.get(name)
                    if serving is None or serving.live != self._watches[name].live:
                        del self._watches[name]

    def report(self, live: Served) -> DriftReport:
        """Over all workers. Blocks."""
        if (watch := self._new_watch(live)) is None:
            raise NotFoundError(
                f"Version {live.version.number} of {live.version.predictor!r} has no record of its "
                "training rows to compare with. Train or import it again.",
                "no_drift_reference",
            )
        return watch.report()

    def collect(self) -> Iterator[Metric]:
        by_column = [*LABELS, "column"]
        rows = gauge("drift_rows", "Recent rows that are compared with training's.", LABELS)
        overall = gauge("drift_detected", "1 if any column or the predictions drifted.", LABELS)
        answers = gauge("drift_prediction_score", "The predictions' PSI.", LABELS)
        scores = gauge("drift_score", "A column's PSI.", by_column)
        drifted = gauge("drift_column_detected", "1 if the column drifted.", by_column)
        missing = gauge("drift_missing_ratio", "Recent rows with a gap.", by_column)
        unseen = gauge("drift_unseen_ratio", "Recent rows with an unseen category.", by_column)
        for serving in self._shelf.predictors.values():
            if (watch := self._new_watch(serving.live)) is None:
                continue
            report = watch.report()
            labels = labels_of(serving.live.version, report.model)
            rows.add_metric(labels, report.n_rows)
            overall.add_metric(labels, report.status == "drift")
            if report.predictions.score is not None:
                answers.add_metric(labels, report.predictions.score)
            ranked = sorted(report.columns, key=lambda it: (not it.drifted, -(it.score or 0)))
            for shift in ranked[:_MOST_COLUMNS_EXPORTED]:
                if shift.score is not None:
                    own = [*labels, shift.name]
                    scores.add_metric(own, shift.score)
                    drifted.add_metric(own, shift.drifted)
                    missing.add_metric(own, shift.missing)
                    unseen.add_metric(own, shift.unseen)
        yield from (rows, overall, answers, scores, drifted, missing, unseen)

    def _new_watch(self, live: Served) -> Watch | None:
        reference = live.version.manifest.drift_reference
        return Watch(live, reference, self._folder) if reference else None
