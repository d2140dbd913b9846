"""`POST /explain/{name}`."""

import msgspec
from fastapi import APIRouter, Response

from ensemblist.errors import LimitError
from ensemblist.explain.explainer import Explanation, Unit
from ensemblist_service.answering import choose
from ensemblist_service.loading.serving import Served
from ensemblist_service.messages import json_response
from ensemblist_service.openapi import documented
from ensemblist_service.predicting.rows import Rows, check_size, read_rows
from ensemblist_service.service import CallParameter, ServiceParameter

router = APIRouter(tags=["Predicting"])

_MOST_SECONDS = 20
_MOST_CONTRIBUTIONS = 2_000_000


class ExplainReply(msgspec.Struct, kw_only=True):
    """One explanation for each row, in order. Base plus contributions equals output."""

    predictor: str
    version: int
    model: str
    method: str
    unit: Unit
    explanations: list[Explanation]
    warnings: list[str]


@router.post(
    "/explain/{name}", summary="Explain", openapi_extra=documented(ExplainReply, takes_rows=True)
)
async def explain_rows(
    service: ServiceParameter,
    call: CallParameter,
    name: str,
    version: int | None = None,
    model: str | None = None,
) -> Response:
    """Each column's contribution to each row's output: the positive class, or the predicted one."""
    served = await choose(service, call, name, version, model)
    max_rows = service.settings.max_rows
    return await service.pool.run(
        lambda: json_response(_explain(served, read_rows(call), max_rows))
    )


def _explain(served: Served, rows: Rows, max_rows: int) -> ExplainReply:
    check_size(rows.n_rows, max_rows)
    version, model = served
    affordable = int(_MOST_SECONDS / max(model.explainer.seconds_per_row, 1e-6))
    most_rows = max(min(affordable, _MOST_CONTRIBUTIONS // len(model.schema.columns)), 1)
    if rows.n_rows > most_rows:
        raise LimitError(
            f"The request has {rows.n_rows} rows, and model {model.name!r} explains at most "
            f"{most_rows} at a time. Send it in parts, or use `ensemblist predict --explain`.",
            "too_many_rows",
        )
    matrix, warnings = rows.encode(model.encoder)
    reasons = model.explainer.explain(matrix)
    return ExplainReply(
        predictor=version.predictor,
        version=version.number,
        model=model.name,
        method=reasons.method,
        unit=reasons.unit,
        explanations=reasons.to_dicts(),
        warnings=warnings,
    )
