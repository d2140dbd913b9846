"""`GET` and `POST /compare/{name}`."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from ensemblist.cli.options import split_commas
from ensemblist.errors import LimitError
from ensemblist.metrics.comparison import Comparison, compare
from ensemblist_service.messages import Call, json_response
from ensemblist_service.openapi import documented
from ensemblist_service.predicting.rows import check_size, read_rows
from ensemblist_service.service import CallParameter, Service, ServiceParameter

router = APIRouter(tags=["Comparing"])

# Each is held in memory for the request, whatever the cache's bound.
_MOST_VERSIONS = 8

Models = Annotated[str, Query(description="Names, with commas between; all unless given.")]
Versions = Annotated[
    str,
    Query(
        description="Numbers, with commas between; the live one unless given.",
        pattern=r"^( *[0-9]{1,9} *(,|$))*$",
    ),
]


@router.get("/compare/{name}", summary="Leaderboard", openapi_extra=documented(Comparison))
async def leaderboard(
    service: ServiceParameter,
    call: CallParameter,
    name: str,
    models: Models = "",
    versions: Versions = "",
) -> Response:
    """Each model's validation metrics, benchmark latency and live percentiles."""
    return await _compare(service, call, name, models, versions, takes_rows=False)


@router.post(
    "/compare/{name}", summary="Compare", openapi_extra=documented(Comparison, takes_rows=True)
)
async def compare_on_rows(
    service: ServiceParameter,
    call: CallParameter,
    name: str,
    models: Models = "",
    versions: Versions = "",
) -> Response:
    """The leaderboard, with each model's answers, and its scores where rows hold the target."""
    return await _compare(service, call, name, models, versions, takes_rows=True)


async def _compare(
    service: Service, call: Call, name: str, models: str, versions: str, *, takes_rows: bool
) -> Response:
    live = service.shelf.serving(name).live
    call.labels = (name, "", "")
    numbers = list(dict.fromkeys(map(int, split_commas(versions)))) or [live.version.number]
    if len(numbers) > _MOST_VERSIONS:
        raise LimitError(f"The limit is {_MOST_VERSIONS} versions at a time, not {len(numbers)}.")
    numbers.sort(key=lambda number: number != live.version.number)
    chosen = [await service.shelf.version(name, number) for number in numbers]
    names = split_commas(models)

    def work() -> Response:
        rows = read_rows(call) if takes_rows else None
        if rows:
            running = [m for v in chosen for m in v.models.values() if m.name in names or not names]
            check_size(rows.n_rows, call.max_rows, running)
        totals = service.telemetry.read()
        comparison = compare(
            chosen,
            champion=live.model.name if chosen[0] is live.version else None,
            models=names,
            rows=rows and rows.by_name(),
            live_latency=lambda number, model: totals.latency((name, str(number), model)),
        )
        return json_response(comparison)

    return await service.pool.run(work)
