"""A prediction as JSON, or as the table that the caller asks for."""

import io
import json
from urllib.parse import quote

import msgspec
import polars as pl

from ensemblist.batches.columns import answer_columns, coverage_columns
from ensemblist.explain.intervals import Conformal
from ensemblist.schema.columns import Label
from ensemblist.tables.writing import write_csv
from ensemblist_service.messages import ARROW, CSV, Reply
from ensemblist_service.predicting.prediction import Prediction


class PredictReply(msgspec.Struct, kw_only=True, omit_defaults=True, gc=False):
    """One prediction for each row, in order."""

    predictor: str
    version: int
    model: str
    predictions: list[Label]
    classes: list[Label] | None = None
    probabilities: list[list[float]] | None = None
    positive_class: Label | None = None
    threshold: float | None = None
    coverage: float | None = None
    intervals: list[list[float]] | None = None
    sets: list[list[Label]] | None = None
    warnings: list[str]
    latency_ms: float


def write_json(prediction: Prediction, coverage: float | None = None) -> Reply:
    model = prediction.model
    reply = PredictReply(
        predictor=prediction.version.predictor,
        version=prediction.version.number,
        model=model.name,
        predictions=prediction.values(),
        warnings=prediction.warnings,
        latency_ms=int(prediction.seconds * 1e7) / 1e4,
    )
    if model.classes:
        reply.classes = model.classes
        reply.probabilities = prediction.answer.scores.tolist()
    target = model.schema.target
    if target.task == "binary":
        reply.positive_class = model.classes[target.positive_idx]
        reply.threshold = 0.5 if model.record.threshold is None else model.record.threshold
    if coverage is not None:
        reply.coverage, conformal = coverage, Conformal(model, coverage)
        if model.classes:
            reply.sets = conformal.sets(prediction.answer)
        else:
            reply.intervals = conformal.intervals(prediction.answer).tolist()
    return Reply(msgspec.json.encode(reply))


def write_table(prediction: Prediction, media_type: str, coverage: float | None = None) -> Reply:
    """CSV or Arrow, with the columns of `ensemblist predict`."""
    model, answer = prediction.model, prediction.answer
    columns = answer_columns(model, answer)
    if coverage is not None:
        columns |= coverage_columns(model, answer, coverage)
    body = io.BytesIO()
    if media_type == ARROW:
        # Older Arrow readers do not know polars's own string type.
        pl.DataFrame(columns).write_ipc_stream(body, compat_level=pl.CompatLevel.oldest())
    else:
        write_csv([pl.DataFrame(columns)], body)
    headers = {
        "content-type": ARROW if media_type == ARROW else f"{CSV}; charset=utf-8",
        "x-ensemblist-version": str(prediction.version.number),
        "x-ensemblist-model": quote(model.name),
        # The standard library's JSON escapes all that a header may not hold.
        "x-ensemblist-warnings": json.dumps(prediction.warnings),
    }
    return Reply.with_headers(body.getvalue(), headers)
