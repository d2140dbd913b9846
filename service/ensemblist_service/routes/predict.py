"""`POST /predict/{name}`."""

from collections.abc import Awaitable
from functools import partial

import msgspec
from fastapi import APIRouter, Response

from ensemblist.registry.live import VersionNumber
from ensemblist_service.answering import Writer, predict
from ensemblist_service.messages import ARROW, CSV, Call, Reply, first_media_type
from ensemblist_service.openapi import documented
from ensemblist_service.predicting.replies import PredictReply, write_json, write_table
from ensemblist_service.predicting.rows import read_rows
from ensemblist_service.service import CallParameter, Service, ServiceParameter

PREDICT_PREFIX = "/predict/"
PREDICT_ROUTE = PREDICT_PREFIX + "{name}"

router = APIRouter(tags=["Predicting"])


class PredictQuery(msgspec.Struct, frozen=True):
    version: VersionNumber | None = None
    model: str | None = None
    coverage: float | None = None


_NO_QUERY = PredictQuery()


def answer_call(service: Service, call: Call, name: str) -> Awaitable[Reply]:
    query = call.query(PredictQuery) if call.query_string else _NO_QUERY
    write: Writer = write_json
    if (wanted := first_media_type(call.headers.get(b"accept", b""))) in (CSV, ARROW):
        write = partial(write_table, media_type=wanted, coverage=query.coverage)
    elif query.coverage is not None:
        write = partial(write_json, coverage=query.coverage)
    return predict(service, call, name, read_rows, write, query.version, query.model)


@router.post(
    PREDICT_ROUTE,
    summary="Predict",
    openapi_extra=documented(PredictReply, takes_rows=True, query=PredictQuery),
)
async def predict_rows(service: ServiceParameter, call: CallParameter, name: str) -> Response:
    """The live model's answers, or those of the version and model that the query names."""
    # The gate calls `answer_call` itself. This route puts it in the OpenAPI document.
    return (await answer_call(service, call, name)).response()
