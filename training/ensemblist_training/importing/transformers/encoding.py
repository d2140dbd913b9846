"""Imputers, encoders and binning."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.impute import MissingIndicator, SimpleImputer
from sklearn.preprocessing import KBinsDiscretizer, OneHotEncoder, OrdinalEncoder, TargetEncoder

from ensemblist.graph.steps.formulas import Operation
from ensemblist_training.importing.cells import (
    Cell,
    Frame,
    Replaced,
    calculate,
    is_gap,
    look_up,
    plain,
)
from ensemblist_training.importing.transformers.dispatch import transforms

_NO_FLAG = -1


@transforms(SimpleImputer)
def _impute(imputer: Any, frame: Frame) -> Frame:
    # A column that had no value to learn from is dropped.
    kept = [i for i, value in enumerate(imputer.statistics_) if not is_gap(value)]
    fills = imputer.statistics_[kept].astype(imputer._fill_dtype)
    if frame.is_single:
        fills = frame.rounded(fills)
    old = plain(imputer.missing_values)
    cells = frame.read().select(kept).cells
    filled = frame.with_cells(Replaced(x, old, plain(y)) for x, y in zip(cells, fills, strict=True))
    if imputer.strategy in ("mean", "median") and not frame.is_single:
        filled = replace(filled, dtype=np.float64)
    if not imputer.add_indicator:
        return filled
    return Frame.joined([filled, _flag(frame, imputer.indicator_.features_, old)])


@transforms(MissingIndicator)
def _indicate(indicator: Any, frame: Frame) -> Frame:
    flags = _flag(frame.read(), indicator.features_, indicator.missing_values)
    return replace(flags, is_sparse=True) if indicator.sparse is True else flags


def _flag(frame: Frame, column_idx: Any, value: Any) -> Frame:
    flags = (look_up(cell, [(value, 1)], other=0) for cell in frame.select(column_idx).cells)
    return replace(frame.with_cells(flags), dtype=np.bool_)


@transforms(OneHotEncoder)
def _one_hot(encoder: Any, frame: Frame) -> Frame:
    flags: list[Cell] = []
    for i, cell in enumerate(frame.read().cells):
        groups, infrequent = _groups(encoder, i, list(encoder.categories_[i]))
        takes_unknown = encoder.handle_unknown in ("infrequent_if_exist", "warn")
        unknown = infrequent if takes_unknown and infrequent is not None else _NO_FLAG
        group = look_up(cell, zip(encoder.categories_[i], groups, strict=True), unknown)
        drop_idx = None if encoder.drop_idx_ is None else encoder.drop_idx_[i]
        dropped = None if drop_idx is None else groups[drop_idx]
        flags += _flags(group, [k for k in range(max(groups) + 1) if k != dropped])
    return Frame(tuple(flags), encoder.dtype, encoder.sparse_output)


@transforms(OrdinalEncoder)
def _ordinal(encoder: Any, frame: Frame) -> Frame:
    unknown = math.nan if encoder.unknown_value is None else encoder.unknown_value
    cells = []
    for i, cell in enumerate(frame.read().cells):
        values = [value for value in encoder.categories_[i] if not is_gap(value)]
        pairs = list(zip(values, _groups(encoder, i, values)[0], strict=True))
        if len(values) < len(encoder.categories_[i]):
            pairs.append((math.nan, encoder.encoded_missing_value))
        cells.append(look_up(cell, pairs, unknown))
    return Frame(tuple(cells), encoder.dtype)


def _groups(encoder: Any, column_idx: int, values: list[Any]) -> tuple[list[int], int | None]:
    """Each category's number, and the last number if the infrequent categories share it."""
    all_infrequent = getattr(encoder, "infrequent_categories_", None)
    if all_infrequent is None or all_infrequent[column_idx] is None:
        return list(range(len(values))), None
    infrequent = set(map(plain, all_infrequent[column_idx]))
    is_frequent = np.array([plain(value) not in infrequent for value in values])
    last = int(is_frequent.sum())
    return np.where(is_frequent, is_frequent.cumsum() - 1, last).tolist(), last


def _flags(group: Cell, numbers: Any) -> list[Cell]:
    return [calculate(Operation.EQUAL, group, float(number)) for number in numbers]


@transforms(TargetEncoder)
def _target(encoder: Any, frame: Frame) -> Frame:
    means = np.atleast_1d(encoder.target_mean_).tolist()
    encodings = iter(encoder.encodings_)
    return Frame(
        tuple(
            look_up(cell, zip(categories, next(encodings), strict=True), mean)
            for cell, categories in zip(frame.read().cells, encoder.categories_, strict=True)
            for mean in means
        )
    )


@transforms(KBinsDiscretizer)
def _bin(binner: Any, frame: Frame) -> Frame:
    if binner.dtype is not None:
        frame = replace(frame.read(), dtype=binner.dtype)
    frame = frame.computed(frame.read().cells)
    bins = [
        calculate(Operation.BIN, cell, table=edges[1:-1])
        for cell, edges in zip(frame.cells, binner.bin_edges_, strict=True)
    ]
    if binner.encode == "ordinal":
        return frame.with_cells(bins)
    sizes = zip(bins, binner.n_bins_, strict=True)
    flags = tuple(flag for cell, n_bins in sizes for flag in _flags(cell, range(n_bins)))
    return Frame(flags, frame.dtype, is_sparse=binner.encode == "onehot")
