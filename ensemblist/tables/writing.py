"""Writing a table batch by batch, so that a file appears whole or not at all."""

import sys
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

import polars as pl

from ensemblist.errors import InputError, listed
from ensemblist.tables.frames import nameless, series_of_texts

Frames = Iterable[pl.DataFrame]

_FORMULA = r"^(?:\s*[=@＝＠]|\s*[-+－＋].|[\t\r])"
_SIGNED_NUMBER = r"^\s*[-+][$€£]?[\d., ]+(?:[eE][-+]?\d+|[%$€£])?\s*$"
_CONTROL = r"[\x00-\x08\x0b-\x1f\x7f-\x9f]"


def write_table(frames: Frames, path: Path | None) -> None:
    """Write in the format that the path's suffix names; with no path, CSV to standard output."""
    if path is None or str(path) == "-":
        write_csv(frames, sys.stdout.buffer)
        return
    if (write := _WRITERS.get(path.suffix.lower())) is None:
        raise InputError(f"Cannot write {path.name!r}. End its name in one of {listed(_WRITERS)}.")
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"Cannot write {str(path)!r}. Name a file in a folder that exists.")
    if path.exists() and not path.is_file():  # A pipe or a device must not be replaced.
        with path.open("wb") as file:
            write(frames, file)
        return
    path = path.resolve()
    with TemporaryDirectory(prefix=".ensemblist-", dir=path.parent) as folder:
        aside = Path(folder, "unfinished")
        with aside.open("wb") as file:
            write(frames, file)
        if path.exists():
            aside.chmod(path.stat().st_mode)
        aside.replace(path)


def write_csv(frames: Frames, file: IO[bytes], separator: str = ",") -> None:
    """The frames one below the other, with one header."""
    for batch_idx, frame in enumerate(frames):
        if batch_idx == 0:
            header = _as_csv_cells(pl.Series(frame.columns), file.isatty())
            header.to_frame().transpose().write_csv(file, include_header=False, separator=separator)
        cells = pl.DataFrame(
            {
                str(idx): _as_csv_cells(nameless(column), file.isatty())
                for idx, column in enumerate(frame)
            }
        )
        cells.write_csv(file, include_header=False, separator=separator)


def _as_csv_cells(column: pl.Series, is_terminal: bool) -> pl.Series:
    """Text that a spreadsheet would run as a formula gets the apostrophe that keeps it text."""
    if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Duration):
        column = series_of_texts(column.to_list())
    if column.dtype not in (pl.String, pl.Categorical, pl.Enum):
        return column
    column = column.cast(pl.String)
    if is_terminal:
        column = column.str.replace_all(_CONTROL, "\ufffd")
    if not (is_risky := column.str.contains(_FORMULA)).any():
        return column
    is_formula = is_risky & ~column.str.contains(_SIGNED_NUMBER)
    return ("'" + column).zip_with(is_formula, column)


def _write_json_lines(frames: Frames, file: IO[bytes]) -> None:
    for frame in frames:
        frame.write_ndjson(file)


def _write_parquet(frames: Frames, file: IO[bytes]) -> None:
    # polars cannot add to a Parquet file, but it can join files in little memory.
    with TemporaryDirectory(prefix="ensemblist-") as folder:
        parts = []
        for batch_idx, frame in enumerate(frames):
            frame.write_parquet(part := Path(folder, f"{batch_idx}.parquet"), compression="lz4")
            parts.append(pl.scan_parquet(part, glob=False))
        pl.concat(parts, how="vertical_relaxed", parallel=False).sink_parquet(file)


_WRITERS: dict[str, Callable[[Frames, IO[bytes]], None]] = {
    **dict.fromkeys([".csv", ".txt", ""], write_csv),
    ".tsv": partial(write_csv, separator="\t"),
    **dict.fromkeys([".jsonl", ".ndjson"], _write_json_lines),
    **dict.fromkeys([".parquet", ".pq"], _write_parquet),
}
