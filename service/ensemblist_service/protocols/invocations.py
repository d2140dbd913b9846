"""`POST /invocations` and `GET /ping`, for MLflow's clients and for SageMaker."""

import csv
import io
import re
from dataclasses import replace
from functools import partial
from typing import Any

import msgspec
import polars as pl
from fastapi import APIRouter, Response

from ensemblist.errors import InputError, NotFoundError
from ensemblist.tables.writing import write_csv
from ensemblist_service.answering import predict
from ensemblist_service.messages import CSV, Call, Reply, first_media_type
from ensemblist_service.openapi import documented
from ensemblist_service.predicting.prediction import Prediction
from ensemblist_service.predicting.replies import PredictReply, write_json
from ensemblist_service.predicting.rows import Rows, decode_json, is_json, read_json, read_rows
from ensemblist_service.protocols.bodies import (
    ANY_OBJECT,
    nan_as_null,
    published_schema,
    rows_of_columns,
)
from ensemblist_service.routes.operations import ready, require_ready
from ensemblist_service.service import CallParameter, Service, ServiceParameter

router = APIRouter(tags=["MLflow and SageMaker"])

_ADVICE = "Send exactly one of dataframe_split, dataframe_records, instances, inputs and rows."


class _Split(msgspec.Struct):
    data: list[msgspec.Raw]
    columns: list[str | int] | None = None
    """pandas numbers the columns of a frame that was made from an array."""


class _Body(msgspec.Struct):
    """The rows stay JSON text, for `read_json` to read."""

    dataframe_split: _Split | None = None
    dataframe_records: list[msgspec.Raw] | None = None
    instances: list[msgspec.Raw] | dict[str, Any] | None = None
    inputs: list[msgspec.Raw] | dict[str, Any] | None = None
    rows: list[msgspec.Raw] | None = None


_BODY = msgspec.json.Decoder(_Body)

router.get("/ping")(ready)
router.get("/health", include_in_schema=False)(ready)


@router.post("/invocations", openapi_extra=documented(PredictReply) | ANY_OBJECT)
async def invoke(
    service: ServiceParameter,
    call: CallParameter,
    version: int | None = None,
    model: str | None = None,
) -> Response:
    """Answers for the only predictor, or for the one that ENSEMBLIST_DEFAULT_PREDICTOR names."""
    name = _default_predictor(service)
    schema = await published_schema(service, name, version)
    read = partial(_read, [column.name for column in schema.columns])
    wants_csv = first_media_type(call.headers.get(b"accept", b"")) == CSV
    write = _write_lines if wants_csv else write_json
    return (await predict(service, call, name, read, write, version, model)).response()


def _default_predictor(service: Service) -> str:
    if service.settings.default_predictor:
        return service.settings.default_predictor
    require_ready(service)
    # One that failed to load counts too, or its callers would get another predictor's answers.
    names = {*service.shelf.predictors, *(it.predictor for it in service.shelf.failures)} - {""}
    if len(names) > 1:
        raise NotFoundError(
            f"The registry has {len(names)} predictors. Set ENSEMBLIST_DEFAULT_PREDICTOR to the "
            "one that answers here, or call /predict/{name}.",
            "no_default_predictor",
        )
    return names.pop()


def _read(names: list[str], call: Call) -> Rows:
    if call.media_type == CSV:
        return read_rows(replace(call, body=_with_header(names, call.body)))
    if not is_json(call):
        return read_rows(call)
    forms = msgspec.structs.astuple(decode_json(_BODY, nan_as_null(call.body), _ADVICE))
    match [form for form in forms if form is not None]:
        case [_Split(data, columns)]:
            ours = {"columns": list(map(str, columns or names)), "data": data}
        case [dict(by_name)]:
            lists = [cells if isinstance(cells, list) else [cells] for cells in by_name.values()]
            return rows_of_columns(list(by_name), lists)
        case [list(rows)] if rows and bytes(rows[0]).startswith(b"["):
            ours = {"columns": names, "data": rows}
        case [list(cells)] if cells and len(names) == 1 and not bytes(cells[0]).startswith(b"{"):
            ours = {"columns": names, "data": [[cell] for cell in cells]}
        case [list(rows)]:
            ours = {"rows": rows}
        case _:
            raise InputError(f"The body must hold its rows in one form. {_ADVICE}", "invalid_body")
    return read_json(msgspec.json.encode(ours), _ADVICE)


def _with_header(names: list[str], body: bytes) -> bytes:
    """SageMaker's callers send none. A first line that names any column is taken for one."""
    lines = io.TextIOWrapper(io.BytesIO(body.lstrip(b"\r\n")), "utf-8-sig", "replace")
    try:
        fields = next(csv.reader(lines), [])
    except csv.Error:
        return body
    # A header can have any separator that /predict takes.
    parts = re.split("[;\t|]", ",".join(fields))
    words = {word.strip(' "').casefold() for word in [*fields, *parts]}
    if len(fields) != len(names) or not words.isdisjoint(map(str.casefold, names)):
        return body
    header = io.StringIO()
    csv.writer(header, quoting=csv.QUOTE_ALL, lineterminator="\n").writerow(names)
    return header.getvalue().encode() + body


def _write_lines(prediction: Prediction) -> Reply:
    """One line for each row and no header, so that a batch transform can join them to its input."""
    table = io.BytesIO()
    write_csv([pl.DataFrame({"prediction": prediction.values()})], table)
    lines = table.getvalue().partition(b"\n")[2]
    return Reply.with_headers(lines, {"content-type": f"{CSV}; charset=utf-8"})
