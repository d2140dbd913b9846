"""The dashboard at `/`, and the data that it alone asks for."""

from datetime import datetime
from io import BytesIO

import msgspec
import polars as pl
from fastapi import APIRouter, Response
from fastapi.responses import HTMLResponse

from ensemblist.batches.columns import answer_columns
from ensemblist.errors import EnsemblistError
from ensemblist.registry.store import Registry
from ensemblist.report.overview import describe
from ensemblist.report.page import dashboard_page
from ensemblist.tables.writing import write_csv
from ensemblist_service.answering import predict
from ensemblist_service.messages import Reply, json_response
from ensemblist_service.predicting.prediction import Prediction
from ensemblist_service.predicting.rows import read_rows
from ensemblist_service.service import CallParameter, ServiceParameter
from ensemblist_service.telemetry.recorder import ANSWERS, REQUESTS

router = APIRouter(include_in_schema=False)

_MOST_VERSIONS = 30
_PREVIEW_ROWS = 5


class VersionLine(msgspec.Struct, kw_only=True):
    version: int
    created: datetime | None = None
    """None where the version cannot be read."""
    champion: str = ""
    metric: str = ""
    validation: float | None = None
    test: float | None = None
    n_rows: int = 0


@router.get("/")
async def page(service: ServiceParameter) -> Response:
    # The rest of the policy is in the page; this part works only as a header.
    headers = {"content-security-policy": "frame-ancestors 'none'"}
    return HTMLResponse(dashboard_page(service.settings.key() is not None), headers=headers)


@router.get("/dashboard")
async def predictors(service: ServiceParameter) -> Response:
    failures = [failure.error for failure in service.shelf.failures]
    return json_response({"predictors": list(service.shelf.predictors), "failures": failures})


@router.get("/dashboard/{name}")
async def history(service: ServiceParameter, name: str) -> Response:
    serving = service.shelf.serving(name)
    live = {"version": serving.live.version.number, "model": serving.live.model.name}
    versions = await service.pool.run(lambda: _version_lines(service.shelf.registry, name))
    return json_response({"live": live, "state": serving.state, "versions": versions})


@router.get("/dashboard/{name}/traffic")
async def traffic(service: ServiceParameter, name: str) -> Response:
    service.shelf.serving(name)
    totals = service.telemetry.read()
    requests = [
        (int(status), series.count)
        for (predictor, *_, status, _code), series in totals.of_kind(REQUESTS).items()
        if predictor == name
    ]
    models = [
        {"version": int(version), "model": model, "rows": series.n_rows}
        | msgspec.structs.asdict(totals.latency((name, version, model)))
        for (predictor, version, model), series in totals.of_kind(ANSWERS).items()
        if predictor == name
    ]
    n_requests = sum(count for _, count in requests)
    n_failed = sum(count for status, count in requests if status >= 400)
    return json_response({"requests": n_requests, "failed": n_failed, "models": models})


@router.get("/dashboard/{name}/versions/{number}")
async def overview(service: ServiceParameter, name: str, number: int) -> Response:
    return json_response(describe(await service.shelf.version(name, number)))


@router.get("/dashboard/{name}/versions/{number}/importance")
async def importance(service: ServiceParameter, name: str, number: int, model: str) -> Response:
    chosen = (await service.shelf.version(name, number)).model(model)
    return json_response(await service.pool.run(lambda: chosen.explainer.importance))


@router.post("/dashboard/{name}/versions/{number}/predictions")
async def predictions(
    service: ServiceParameter, call: CallParameter, name: str, number: int
) -> Response:
    return (await predict(service, call, name, read_rows, _write_file, number)).response()


def _write_file(prediction: Prediction) -> Reply:
    """The file that the `predict` command would write, with its first rows to show."""
    frame, file = pl.DataFrame(answer_columns(prediction.model, prediction.answer)), BytesIO()
    write_csv([frame], file)
    reply = {
        "n_rows": len(frame),
        "columns": frame.columns,
        "first_rows": frame.head(_PREVIEW_ROWS).rows(),
        "warnings": prediction.warnings,
        "csv": file.getvalue().decode(),
    }
    return Reply(msgspec.json.encode(reply))


def _version_lines(registry: Registry, name: str) -> list[VersionLine]:
    """The latest versions, newest first."""
    lines = []
    for number in registry.versions(name)[::-1][:_MOST_VERSIONS]:
        try:
            manifest = registry.manifest(name, number)
        except EnsemblistError:
            lines.append(VersionLine(version=number))
            continue
        champion = next(it for it in manifest.models if it.name == manifest.champion)
        lines.append(
            VersionLine(
                version=number,
                created=manifest.created,
                champion=champion.name,
                metric=manifest.metric,
                validation=champion.validation.get(manifest.metric),
                test=champion.test.get(manifest.metric),
                n_rows=manifest.data.n_rows,
            )
        )
    return lines
