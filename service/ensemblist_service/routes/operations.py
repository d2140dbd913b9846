"""The probes, and the metrics."""

import asyncio

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from ensemblist_service.guards.failures import HttpError
from ensemblist_service.service import Service, ServiceParameter

router = APIRouter(tags=["Operating"])


def require_ready(service: Service) -> None:
    if not service.shelf.ready:
        message = "The registry holds no predictor that can be loaded. Train one, or see the log."
        raise HttpError(503, "not_ready", message)


@router.get("/health/live")
async def live() -> dict[str, bool]:
    """The process answers."""
    return {"live": True}


@router.get("/health/ready")
async def ready(service: ServiceParameter) -> dict[str, bool]:
    """At least one predictor is loaded; 503 otherwise."""
    require_ready(service)
    return {"ready": True}


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
async def metrics(service: ServiceParameter) -> Response:
    """Prometheus metrics, summed over all workers."""
    # Not in the pool: an overload is when the metrics are needed most.
    text = await asyncio.to_thread(generate_latest, service.metrics)
    return Response(text, media_type=CONTENT_TYPE_PLAIN_0_0_4)
