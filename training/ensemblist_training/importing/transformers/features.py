"""Transformers that pick columns or make new ones from several."""

from functools import cache
from typing import Any

import numpy as np
from sklearn import feature_selection
from sklearn.decomposition import PCA, IncrementalPCA, TruncatedSVD
from sklearn.preprocessing import PolynomialFeatures

from ensemblist.graph.steps.dense import Dense
from ensemblist.graph.steps.formulas import Operation
from ensemblist_training.importing.cells import Cell, Frame, calculate
from ensemblist_training.importing.transformers.dispatch import transforms


@transforms(
    feature_selection.GenericUnivariateSelect,
    feature_selection.RFE,
    feature_selection.RFECV,
    feature_selection.SelectFdr,
    feature_selection.SelectFpr,
    feature_selection.SelectFromModel,
    feature_selection.SelectFwe,
    feature_selection.SelectKBest,
    feature_selection.SelectPercentile,
    feature_selection.SequentialFeatureSelector,
    feature_selection.VarianceThreshold,
)
def _select(selector: Any, frame: Frame) -> Frame:
    return frame.read().select(selector.get_support(indices=True))


@transforms(PolynomialFeatures)
def _polynomial(polynomial: Any, frame: Frame) -> Frame:
    @cache
    def product(factors: tuple[int, ...]) -> Cell:
        if len(factors) < 2:
            return frame.cells[factors[0]] if factors else 1.0
        # The library multiplies sparse columns from the left, and dense ones from the right.
        cut = -1 if frame.is_sparse else 1
        both = calculate(Operation.MULTIPLY, product(factors[:cut]), product(factors[cut:]))
        return frame.computed([both]).cells[0]

    columns = np.arange(len(frame.read().cells))
    terms = (tuple(np.repeat(columns, powers).tolist()) for powers in polynomial.powers_)
    return frame.computed(map(product, terms))


@transforms(PCA, IncrementalPCA, TruncatedSVD)
def _project(projection: Any, frame: Frame) -> Frame:
    weights = projection.components_.T
    mean = getattr(projection, "mean_", np.zeros(len(weights)))
    is_single = frame.is_single and weights.dtype == np.float32
    node = Dense(weights, -(mean[None] @ weights)[0])(frame.node())
    projected = Frame.of(node, np.float32 if is_single else np.float64)
    if not getattr(projection, "whiten", False):
        return projected
    spreads = np.sqrt(projection.explained_variance_)
    return projected.apply(Operation.DIVIDE, np.maximum(spreads, np.finfo(spreads.dtype).eps))
