"""`GET /drift/{name}`."""

from fastapi import APIRouter, Response

from ensemblist.drift.report import DriftReport
from ensemblist_service.messages import json_response
from ensemblist_service.openapi import documented
from ensemblist_service.service import ServiceParameter

router = APIRouter(tags=["Operating"])


@router.get("/drift/{name}", openapi_extra=documented(DriftReport))
async def drift(service: ServiceParameter, name: str) -> Response:
    """The live version's latest rows and predictions, from all workers, against training's."""
    live = service.shelf.serving(name).live
    await service.drift.catch_up()
    return await service.pool.run(lambda: json_response(service.drift.report(live)))
