"""Request bodies as rows. What the cells mean is for a version's encoder to say."""

from codecs import BOM_UTF8
from collections.abc import Sequence
from typing import Any, NamedTuple

import msgspec
import numpy as np

from ensemblist.errors import InputError, LimitError
from ensemblist.model import Model
from ensemblist.schema.encoder import Encoded, Encoder
from ensemblist.tables.names import tidy_names
from ensemblist.tables.reading import read_bytes
from ensemblist.tables.table import check_lengths
from ensemblist_service.guards.failures import HttpError
from ensemblist_service.guards.pool import give_way
from ensemblist_service.messages import ARROW, CSV, JSON, Call

# What curl and other tools call a body when they are not told its type.
_UNTYPED = {"", "application/x-www-form-urlencoded", "application/octet-stream", "text/plain"}
_SHAPES = 'Send {"rows": [{"column": value}]} or {"columns": [...], "data": [[...]]}.'
_MOST_NUMBERS = 8_000_000
_ALWAYS_FEW_ROWS = 100
_BLOCK_BYTES = 2**18
_MOST_BLOCK_ROWS = 4096


class Rows(NamedTuple):
    cells: Any
    """Anything that `Encoder.encode` takes or, with `columns`, a list for each row."""
    n_rows: int
    columns: list[str] | None = None

    def encode(self, encoder: Encoder) -> Encoded:
        if self.columns is None:
            return encoder.encode(self.cells)
        return encoder.encode_lists(self.columns, self.cells)

    def by_name(self) -> Any:
        """In a form that `Encoder.encode` takes."""
        if self.columns is None:
            return self.cells
        check_lengths(self.cells, len(self.columns))
        names = tidy_names(self.columns)
        return [dict(zip(names, row, strict=True)) for row in self.cells]


class _UnreadRows(Rows):
    """Each row is still JSON text. Read whole, a long body would take ten times its size in
    memory, and keep the interpreter from the probes for most of a second."""

    def encode(self, encoder: Encoder) -> Encoded:
        strict = Encoder(encoder.schema, adapts=False)
        step = min(_BLOCK_BYTES // len(self.cells[0]) + 1, _MOST_BLOCK_ROWS)
        blocks = []
        try:
            for start in range(0, self.n_rows, step):
                blocks.append(self._read(slice(start, start + step)).encode(strict))
                give_way()
        except InputError:
            # Only all the rows together can show another convention, or number the bad row.
            return self._read(slice(None)).encode(encoder)
        # Each block warns of the same column with an example of its own.
        by_subject = {text.partition(", such as")[0]: text for _, said in blocks for text in said}
        return Encoded(np.concatenate([it.matrix for it in blocks]), list(by_subject.values()))

    def by_name(self) -> Any:
        return self._read(slice(None)).by_name()

    def _read(self, part: slice) -> Rows:
        decoder = _DICTS if self.columns is None else _LISTS
        cells = decode_json(decoder, msgspec.json.encode(self.cells[part]), _SHAPES)
        return Rows(cells, len(cells), self.columns)


class _Body(msgspec.Struct, gc=False):
    rows: list[dict[str, Any]] | None = None
    columns: list[str] | None = None
    data: list[list[Any]] | None = None


class _LongBody(msgspec.Struct, gc=False):
    rows: list[msgspec.Raw] | None = None
    columns: list[str] | None = None
    data: list[msgspec.Raw] | None = None


_BODY = msgspec.json.Decoder(_Body)
_LONG_BODY = msgspec.json.Decoder(_LongBody)
_DICTS = msgspec.json.Decoder(list[dict[str, Any]])
_LISTS = msgspec.json.Decoder(list[list[Any]])


def is_json(call: Call) -> bool:
    return call.media_type == JSON or call.media_type in _UNTYPED


def read_rows(call: Call) -> Rows:
    """The rows of a JSON, CSV or Arrow body."""
    if is_json(call):
        return read_json(call.body)
    media_type = call.media_type
    if media_type in (CSV, ARROW):
        table = read_bytes(call.body, "csv" if media_type == CSV else "arrow", call.max_rows)
        return Rows(table, len(table.frame))
    message = f"Cannot read a body of type {media_type!r}. Send {JSON}, {CSV} or {ARROW}."
    raise HttpError(415, "unsupported_media_type", message)


def check_size(n_rows: int, max_rows: int, models: Sequence[Model] = ()) -> None:
    """The limit is lower where these models would turn each row into very many numbers."""
    if n_rows > _ALWAYS_FEW_ROWS and models:
        n_numbers = models[0].schema.width + sum(model.output.scores.width for model in models)
        max_rows = min(max_rows, max(_MOST_NUMBERS // n_numbers, _ALWAYS_FEW_ROWS))
    if n_rows > max_rows:
        raise LimitError(
            f"The request has {n_rows} rows, and the limit is {max_rows}. Send it in parts.",
            "too_many_rows",
        )
    if not n_rows:
        raise InputError("The request has no rows. Send at least one.", "invalid_body")


def decode_json(decoder: msgspec.json.Decoder[Any], body: bytes, advice: str) -> Any:
    try:
        return decoder.decode(body.removeprefix(BOM_UTF8))  # Windows tools write one.
    except msgspec.ValidationError as error:
        raise InputError(f"The body is not valid: {error}. {advice}", "invalid_body") from None
    except (msgspec.DecodeError, UnicodeError) as error:
        raise InputError(f"The body is not JSON: {error}. {advice}", "invalid_json") from None
    except RecursionError:
        raise InputError(f"The body is nested too deeply. {advice}", "invalid_json") from None


def read_json(body: bytes, advice: str = _SHAPES) -> Rows:
    is_long = len(body) > 2 * _BLOCK_BYTES
    given = decode_json(_LONG_BODY if is_long else _BODY, body, advice)
    kind = _UnreadRows if is_long else Rows
    if given.rows is not None and given.data is None:
        return kind(given.rows, len(given.rows))
    if given.rows is None and given.columns is not None and given.data is not None:
        return kind(given.data, len(given.data), given.columns)
    raise InputError(f"The body must hold its rows in exactly one form. {advice}", "invalid_body")
