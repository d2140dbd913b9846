"""`GET` and `POST /compare/{name}`."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from ensemblist.cli.options import split_commas
from ensemblist.errors import LimitError
from ensemblist.metrics.comparison import Comparison, compare
from ensemblist_service.messages import json_response, refuse_misspelt
from ensemblist_service.openapi import documented
from ensemblist_service.predicting.rows import check_size, read_rows
from ensemblist_service.service import CallParameter, ServiceParameter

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
@router.post(
    "/compare/{name}", summary="Compare", openapi_extra=documented(Comparison, takes_rows=True)
)
async def compare_models(
    service: ServiceParameter,
    call: CallParameter,
    request: Request,
    name: str,
    models: Models = "",
    versions: Versions = "",
) -> Response:
    """Each model's validation metrics, benchmark latency and live percentiles.

    Posted rows add each model's answers, and its scores where the rows hold the target.
    """
    live = service.shelf.serving(name).live
    call.labels = (name, "", "")
    refuse_misspelt(request.query_params, ("models", "versions"))
    numbers = list(dict.fromkeys(map(int, split_commas(versions)))) or [live.version.number]
    if len(numbers) > _MOST_VERSIONS:
        raise LimitError(f"The limit is {_MOST_VERSIONS} versions at a time, not {len(numbers)}.")
    numbers.sort(key=lambda number: number != live.version.number)
    chosen = [await service.shelf.version(name, number) for number in numbers]
    names = split_commas(models)

    def work() -> Response:
        rows = read_rows(call) if request.method == "POST" else None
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
