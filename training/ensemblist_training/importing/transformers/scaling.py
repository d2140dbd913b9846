"""Scalers and other functions of a number.

Each does the library's operations in the library's order. An equivalent formula rounds differently,
and would send a value on a threshold down the other side of a tree.
"""

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
from sklearn import preprocessing

from ensemblist.graph.steps.formulas import Operation as Op
from ensemblist_training.compilers.compiled import refusal
from ensemblist_training.importing.cells import Cell, Frame, calculate
from ensemblist_training.importing.transformers.dispatch import transforms

FUNCTIONS = {
    np.abs: Op.ABS,
    np.exp: Op.EXP,
    np.expm1: Op.EXPM1,
    np.log: Op.LOG,
    np.log1p: Op.LOG1P,
    np.sqrt: Op.SQRT,
}
_EPSILON = float(np.spacing(1.0))
_QUANTILE_MARGIN = 1e-7


@transforms(preprocessing.StandardScaler)
def _standard(scaler: Any, frame: Frame) -> Frame:
    frame.read()
    if scaler.with_mean:
        frame = frame.apply(Op.SUBTRACT, frame.rounded(scaler.mean_))
    if not scaler.with_std:
        return frame
    return _divided(frame, scaler.scale_ if frame.is_sparse else frame.rounded(scaler.scale_))


@transforms(preprocessing.RobustScaler)
def _robust(scaler: Any, frame: Frame) -> Frame:
    frame.read()
    if scaler.with_centering:
        frame = frame.apply(Op.SUBTRACT, scaler.center_)
    return _divided(frame, scaler.scale_) if scaler.with_scaling else frame


@transforms(preprocessing.MinMaxScaler)
def _min_max(scaler: Any, frame: Frame) -> Frame:
    frame = frame.read().apply(Op.MULTIPLY, scaler.scale_).apply(Op.ADD, scaler.min_)
    if not scaler.clip:
        return frame
    return frame.computed(_clipped(cell, *scaler.feature_range) for cell in frame.cells)


@transforms(preprocessing.MaxAbsScaler)
def _max_abs(scaler: Any, frame: Frame) -> Frame:
    frame = _divided(frame.read(), scaler.scale_)
    return frame.computed(_clipped(cell, -1, 1) for cell in frame.cells) if scaler.clip else frame


def _divided(frame: Frame, scales: Any) -> Frame:
    if frame.is_sparse:
        return frame.apply(Op.MULTIPLY, 1 / scales)
    return frame.apply(Op.DIVIDE, scales)


def _clipped(x: Cell, low: float, high: float) -> Cell:
    x = _where(calculate(Op.AT_LEAST, float(low), x), float(low), x)
    return _where(calculate(Op.AT_LEAST, x, float(high)), float(high), x)


def _where(condition: Cell, then: Cell, otherwise: Cell) -> Cell:
    return calculate(Op.WHERE, condition, then, otherwise)


@transforms(preprocessing.Binarizer)
def _binarize(binarizer: Any, frame: Frame) -> Frame:
    above = np.nextafter(frame.rounded(binarizer.threshold), np.inf)
    return frame.with_cells(frame.read().apply(Op.AT_LEAST, above).cells)


@transforms(preprocessing.Normalizer)
def _normalize(normalizer: Any, frame: Frame) -> Frame:
    def total(cells: list[Cell]) -> Cell:
        return reduce(lambda x, y: calculate(Op.ADD, x, y), cells)

    sizes: list[Cell] = [calculate(Op.ABS, cell) for cell in frame.read().cells]
    if normalizer.norm == "l1":
        norm = total(sizes)
    elif normalizer.norm == "l2":
        norm = calculate(Op.SQRT, total([calculate(Op.MULTIPLY, x, x) for x in sizes]))
    else:
        norm = reduce(lambda x, y: _where(calculate(Op.AT_LEAST, x, y), x, y), sizes)
    norm = _where(calculate(Op.AT_LEAST, norm, 10 * _EPSILON), norm, 1.0)
    return frame.computed(calculate(Op.DIVIDE, cell, norm) for cell in frame.cells)


@transforms(preprocessing.PowerTransformer)
def _power(power: Any, frame: Frame) -> Frame:
    function = _box_cox if power.method == "box-cox" else _yeo_johnson
    frame = frame.computed(map(function, frame.read().cells, power.lambdas_.tolist()))
    return _standard(power._scaler, frame) if power.standardize else frame


def _box_cox(x: Cell, exponent: float) -> Cell:
    return _raised(calculate(Op.LOG, x), exponent)


def _yeo_johnson(x: Cell, exponent: float) -> Cell:
    logarithm = calculate(Op.LOG1P, calculate(Op.ABS, x))
    below_zero = calculate(Op.MULTIPLY, _raised(logarithm, 2 - exponent), -1.0)
    return _where(calculate(Op.AT_LEAST, x, 0.0), _raised(logarithm, exponent), below_zero)


def _raised(logarithm: Cell, exponent: float) -> Cell:
    """`(x ** exponent - 1) / exponent`, given the logarithm of x."""
    if abs(exponent) < _EPSILON:
        return logarithm
    raised = calculate(Op.EXPM1, calculate(Op.MULTIPLY, logarithm, exponent))
    return calculate(Op.DIVIDE, raised, exponent)


@transforms(preprocessing.QuantileTransformer)
def _quantile(transformer: Any, frame: Frame) -> Frame:
    if frame.is_sparse:
        raise refusal(transformer, "sparse input", "Make the step before it give dense output.")
    shares = transformer.references_
    is_normal = transformer.output_distribution == "normal"

    def rank(x: Cell, knots: Any) -> Cell:
        # Repeated knots are met from both sides.
        up = calculate(Op.INTERPOLATE, x, table=[*knots, *shares])
        negated = calculate(Op.MULTIPLY, x, -1.0)
        down = calculate(Op.INTERPOLATE, negated, table=[*-knots[::-1], *-shares[::-1]])
        share: Cell = calculate(Op.MULTIPLY, calculate(Op.SUBTRACT, up, down), 0.5)
        low, high = float(knots[0]), float(knots[-1])
        if not is_normal:
            share = _where(calculate(Op.EQUAL, x, high), 1.0, share)
            return _where(calculate(Op.EQUAL, x, low), 0.0, share)
        raised, lowered = (calculate(op, x, _QUANTILE_MARGIN) for op in (Op.ADD, Op.SUBTRACT))
        share = _where(calculate(Op.AT_LEAST, raised, np.nextafter(high, np.inf)), 1.0, share)
        share = _where(calculate(Op.AT_LEAST, np.nextafter(low, -np.inf), lowered), 0.0, share)
        least = _QUANTILE_MARGIN - _EPSILON
        return calculate(Op.PROBIT, _clipped(share, least, 1 - least))

    return frame.computed(map(rank, frame.read().cells, transformer.quantiles_.T))


@transforms(preprocessing.FunctionTransformer)
def _function(transformer: Any, frame: Frame) -> Frame:
    return apply_function(transformer.func, frame)


def apply_function(function: Callable[..., Any] | None, frame: Frame) -> Frame:
    if function is None:
        return frame
    if not isinstance(function, np.ufunc) or function not in FUNCTIONS:
        raise refusal(
            preprocessing.FunctionTransformer(),
            f"the function {getattr(function, '__name__', type(function).__name__)}",
            f"Use one of NumPy's {', '.join(known.__name__ for known in FUNCTIONS)}, or apply it "
            "to the table beforehand and import the steps after it.",
        )
    return frame.computed(calculate(FUNCTIONS[function], cell) for cell in frame.read().cells)
