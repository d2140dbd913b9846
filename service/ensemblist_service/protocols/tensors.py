"""The Open Inference Protocol's tensors, as JSON and in Triton's binary form."""

from itertools import chain
from math import prod
from typing import Annotated, Any, Literal

import msgspec
import numpy as np
from numpy.typing import NDArray

from ensemblist.errors import InputError
from ensemblist.tables.table import check_lengths
from ensemblist_service.predicting.rows import decode_json
from ensemblist_service.protocols.bodies import Cells

_DTYPES: dict[str, np.dtype[Any]] = {
    "BOOL": np.dtype("?"),
    **{f"UINT{8 * size}": np.dtype(f"<u{size}") for size in (1, 2, 4, 8)},
    **{f"INT{8 * size}": np.dtype(f"<i{size}") for size in (1, 2, 4, 8)},
    **{f"FP{8 * size}": np.dtype(f"<f{size}") for size in (2, 4, 8)},
}
_BYTES = "BYTES"
_LENGTH_BYTES = 4
_LIST = msgspec.json.Decoder(list)
_ANY = msgspec.json.Decoder()

Size = Annotated[int, msgspec.Meta(ge=0, lt=2**31)]


class Parameters(msgspec.Struct, frozen=True, omit_defaults=True):
    """Of one tensor. Those that we do not know are ignored."""

    binary_data_size: Size | None = None
    binary_data: bool | None = None
    content_type: Literal["np", "pd", "str", "datetime", "pd_json"] | None = None
    # Triton's extensions that would change a tensor's meaning. As None, they are refused.
    shared_memory_region: None = None
    classification: None = None


class Input(msgspec.Struct):
    name: str
    datatype: str
    shape: Annotated[list[Size], msgspec.Meta(min_length=1, max_length=2)]
    parameters: Parameters | None = None
    data: msgspec.Raw = msgspec.Raw(b"[]")
    """Left unread until the shape has been found within the limits."""

    @property
    def n_bytes(self) -> int | None:
        """Of the binary data; None for a tensor in JSON."""
        return self.parameters.binary_data_size if self.parameters else None

    def cells(self, binary: bytes) -> Cells:
        """Flat, and row by row."""
        if self.datatype != _BYTES and self.datatype not in _DTYPES:
            raise self.fault(f"needs one of the datatypes {', '.join([*_DTYPES, _BYTES])}")
        cells = self._from_json() if self.n_bytes is None else self._from_binary(binary)
        if len(cells) != prod(self.shape):
            raise self.fault(f"has the shape {self.shape}, but {len(cells)} values")
        if self.parameters and self.parameters.content_type == "pd_json":
            advice = "With pd_json, each value is itself JSON."
            return [decode_json(_ANY, str(cell).encode(), advice) for cell in cells]
        return cells

    def fault(self, problem: str) -> InputError:
        return InputError(f"The tensor {self.name[:200]!r} {problem}.", "invalid_body")

    def _from_json(self) -> list[Any]:
        cells: list[Any] = decode_json(_LIST, bytes(self.data), "A tensor's data is an array.")
        if cells and isinstance(cells[0], list):
            check_lengths(cells, prod(self.shape[1:]))
            return list(chain.from_iterable(cells))
        return cells

    def _from_binary(self, binary: bytes) -> Cells:
        if self.datatype == _BYTES:
            return self._split_texts(binary)
        dtype = _DTYPES[self.datatype]
        if len(binary) % dtype.itemsize:
            raise self.fault(f"has {len(binary)} bytes, which end within a value")
        if dtype.kind == "b":  # Any byte but 0 is true.
            return np.frombuffer(binary, np.uint8).astype(bool)
        values = np.frombuffer(binary, dtype)
        with np.errstate(invalid="ignore"):  # Any NaN is a gap, a signalling one too.
            return values.astype(np.float64) if dtype.kind == "f" else values

    def _split_texts(self, binary: bytes) -> list[str]:
        texts, end = [], 0
        for _ in range(prod(self.shape)):
            start = end + _LENGTH_BYTES
            end = start + int.from_bytes(binary[end:start], "little")
            if end > len(binary):
                break
            texts.append(binary[start:end])
        if end != len(binary):
            raise self.fault("has lengths that do not fit its shape and its binary_data_size")
        try:
            return [text.decode() for text in texts]
        except UnicodeError:
            raise self.fault("holds text that is not UTF-8") from None


class Output(msgspec.Struct, omit_defaults=True):
    name: str
    datatype: str
    shape: list[int]
    data: list[Any] | None = None
    parameters: dict[str, int] | None = None


def datatype_of(values: NDArray[Any]) -> str:
    return next((name for name, dtype in _DTYPES.items() if dtype == values.dtype), _BYTES)


def write_tensor(name: str, values: NDArray[Any], as_binary: bool) -> tuple[Output, bytes]:
    """The tensor's JSON, and the bytes that follow the reply's."""
    output = Output(name, datatype_of(values), list(values.shape))
    is_text = output.datatype == _BYTES
    if not as_binary:
        output.data = (values.astype(str) if is_text else values).ravel().tolist()
        return output, b""
    if is_text:
        texts = (str(label).encode() for label in values.tolist())
        binary = b"".join(len(text).to_bytes(_LENGTH_BYTES, "little") + text for text in texts)
    else:
        binary = values.tobytes()
    output.parameters = {"binary_data_size": len(binary)}
    return output, binary
