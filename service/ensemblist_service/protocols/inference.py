"""One request of the Open Inference Protocol, and its reply."""

from typing import Annotated, Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from ensemblist.errors import InputError, suggest
from ensemblist.schema.columns import Column, Schema
from ensemblist.schema.levels import level_codes
from ensemblist.tables.limits import MOST_COLUMNS
from ensemblist_service.messages import Call, Reply
from ensemblist_service.predicting.prediction import Prediction
from ensemblist_service.predicting.rows import Rows, check_size, decode_json
from ensemblist_service.protocols.bodies import Cells, nan_as_null, rows_of_columns
from ensemblist_service.protocols.tensors import Input, Output, Parameters, write_tensor

PREDICT, PREDICT_PROBA = "predict", "predict_proba"
_JSON_LENGTH = b"inference-header-content-length"
_ADVICE = 'Send {"inputs": [{"name", "datatype", "shape", "data"}]}, with one tensor a column.'


class _Wanted(msgspec.Struct):
    name: str
    parameters: Parameters | None = None


class _Options(msgspec.Struct):
    binary_data_output: bool = False


class _Request(msgspec.Struct):
    inputs: Annotated[list[Input], msgspec.Meta(min_length=1, max_length=MOST_COLUMNS)]
    id: str | None = None
    outputs: list[_Wanted] | None = None
    parameters: _Options | None = None


class InferReply(msgspec.Struct, kw_only=True, omit_defaults=True):
    """`predict`, and for classes `predict_proba`."""

    model_name: str
    model_version: str
    id: str | None = None
    parameters: dict[str, str]
    outputs: list[Output]


_REQUEST = msgspec.json.Decoder(_Request)


class Inference:
    """The reader and the writer of one call, since the reply depends on what was asked."""

    def __init__(self, schema: Schema) -> None:
        self._columns = {column.name: column for column in schema.columns}

    def read(self, call: Call) -> Rows:
        text, binary = _split(call)
        self._request: _Request = decode_json(_REQUEST, nan_as_null(text), _ADVICE)
        inputs = self._request.inputs
        check_size(max(tensor.shape[0] for tensor in inputs), call.max_rows)
        if (n_bytes := sum(tensor.n_bytes or 0 for tensor in inputs)) != len(binary):
            raise InputError(
                f"The tensors' binary_data_size comes to {n_bytes} bytes, but {len(binary)} follow "
                "the JSON, whose length Inference-Header-Content-Length gives.",
                "invalid_body",
            )
        columns: dict[str, Cells] = {}
        start = 0
        for tensor in inputs:
            names = self._names_in(tensor, is_alone=len(inputs) == 1)
            if tensor.name in columns:
                raise tensor.fault("is given twice")
            end = start + (tensor.n_bytes or 0)
            cells, start = tensor.cells(binary[start:end]), end
            for idx, name in enumerate(names):
                columns[name] = _with_gaps(self._columns.get(name), cells[idx :: len(names)])
        return rows_of_columns(list(columns), list(columns.values()))

    def write(self, prediction: Prediction) -> Reply:
        request, offered = self._request, _outputs_of(prediction)
        by_default = bool(request.parameters and request.parameters.binary_data_output)
        wanted = {it.name: it.parameters for it in request.outputs or ()} or dict.fromkeys(offered)
        written = []
        for name, own in wanted.items():
            if name not in offered:
                message = f"There is no output {name[:200]!r}. {suggest(name, offered)}"
                raise InputError(message, "invalid_body")
            as_binary = by_default if own is None or own.binary_data is None else own.binary_data
            written.append(write_tensor(name, offered[name], as_binary))
        # A parameter cannot be a list, so these hold JSON.
        lists = {"classes": prediction.model.classes, "warnings": prediction.warnings}
        parameters = {key: msgspec.json.encode(it).decode() for key, it in lists.items() if it}
        reply = InferReply(
            model_name=prediction.version.predictor,
            model_version=str(prediction.version.number),
            id=request.id,
            parameters={"model": prediction.model.name} | parameters,
            outputs=[output for output, _ in written],
        )
        text = msgspec.json.encode(reply)
        if not (binary := b"".join(part for _, part in written)):
            return Reply(text)
        headers = [
            (b"content-type", b"application/octet-stream"),
            (_JSON_LENGTH, b"%d" % len(text)),
        ]
        return Reply(text + binary, headers)

    def _names_in(self, tensor: Input, is_alone: bool) -> list[str]:
        """A tensor is the column that it is named for, or else the whole table."""
        if is_alone and tensor.shape[1:] == [len(self._columns)]:
            return list(self._columns)
        if tensor.shape[1:] in ([], [1]):
            return [tensor.name]
        raise tensor.fault(
            f"has the shape {tensor.shape}. Send one tensor of shape [rows] for each column, or a "
            f"single one of shape [rows, {len(self._columns)}] in the order of the model's inputs"
        )


def _split(call: Call) -> tuple[bytes, bytes]:
    """The JSON, and the binary tensors behind it."""
    if (stated := call.headers.get(_JSON_LENGTH)) is None:
        return call.body, b""
    if not (stated.isdigit() and len(stated) < 20 and 0 < int(stated) <= len(call.body)):
        message = "Inference-Header-Content-Length must be the length of the body's leading JSON."
        raise InputError(message, "invalid_body")
    return call.body[: int(stated)], call.body[int(stated) :]


def _with_gaps(column: Column | None, cells: Cells) -> Cells:
    """The Python clients send None as "None". It is a gap, unless training saw such a level."""
    if column is None or not isinstance(cells, list) or "None" not in cells:
        return cells
    if column.type == "category" and level_codes(column, ["None"])[0] >= 0:
        return cells
    return [None if cell == "None" else cell for cell in cells]


def _outputs_of(prediction: Prediction) -> dict[str, NDArray[Any]]:
    scores, predicted = prediction.answer
    if not prediction.model.classes:
        return {PREDICT: predicted}
    labels = np.array(prediction.model.classes)[predicted.astype(np.int64)]
    return {PREDICT: labels, PREDICT_PROBA: scores}
