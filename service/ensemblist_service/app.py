"""The app factory."""

from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI

from ensemblist_service.gate import Gate
from ensemblist_service.guards.failures import FASTAPI_HANDLERS
from ensemblist_service.protocols import invocations, open_inference
from ensemblist_service.routes import (
    compare,
    dashboard,
    docs,
    drift,
    explain,
    models,
    operations,
    predict,
)
from ensemblist_service.service import Service
from ensemblist_service.settings import Settings

ROUTERS = [
    predict.router,
    compare.router,
    explain.router,
    models.router,
    drift.router,
    operations.router,
    open_inference.router,
    invocations.router,
    docs.router,
    dashboard.router,
]


def create_app(settings: Settings, counters: Path) -> Gate:
    """One worker's ASGI app. `counters` is a writable folder that all workers share."""
    service = Service(settings, counters)
    api = FastAPI(
        title="Ensemblist",
        version=version("ensemblist"),
        lifespan=lambda _: service.running(),
        exception_handlers=FASTAPI_HANDLERS,
        redirect_slashes=False,
        openapi_url=None,
    )
    api.state.service = service
    for router in ROUTERS:
        api.include_router(router)
    api.mount(docs.SWAGGER_PATH, docs.SWAGGER_FILES)
    return Gate(service, api)
