"""`/docs` and the document behind it. Neither needs the outside network."""

from importlib.resources import files

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse
from fastapi.staticfiles import StaticFiles

from ensemblist_service.messages import json_response
from ensemblist_service.openapi import build_document
from ensemblist_service.service import ServiceParameter

router = APIRouter(include_in_schema=False)

SWAGGER_PATH = "/assets/swagger"
SWAGGER_FILES = StaticFiles(packages=[("fastapi_offline", "static")])
# FastAPI's own page cannot ask for the key, which the document needs since it names the columns.
_PAGE = files(__package__).joinpath("docs.html").read_bytes()


@router.get("/docs")
async def page() -> Response:
    return HTMLResponse(_PAGE)


@router.get("/openapi.json")
async def document(service: ServiceParameter, request: Request) -> Response:
    live = {name: serving.live.version for name, serving in service.shelf.predictors.items()}
    needs_key = service.key is not None
    return await service.pool.run(
        lambda: json_response(build_document(request.app, live, needs_key))
    )
