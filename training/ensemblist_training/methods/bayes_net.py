"""A tree-augmented Bayesian network (Friedman, Geiger and Goldszmidt, 1997).

Each column depends on the class and on one other column, chosen so that the links form the tree
that carries the most information.
"""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse.csgraph import breadth_first_order, minimum_spanning_tree
from scipy.special import entr, softmax

from ensemblist.arrays import Floats, Indices, Integers, Matrix
from ensemblist.errors import InputError
from ensemblist.graph.steps.likelihoods import NO_PARENT
from ensemblist.schema.columns import Task
from ensemblist_training.methods.binned import Binned, Bins, Codes
from ensemblist_training.methods.method import Fitted, Job
from ensemblist_training.methods.scikit import weights_of

# Every pair of columns is counted to choose the links, on at most this many rows.
_ROWS_FOR_LINKS = 20_000


@dataclass(frozen=True)
class BayesNet:
    log_priors: Floats
    parents: Indices
    tables: list[Any]
    """For each column, its log-probabilities by (parent's code, own code, class)."""

    def predict_proba(self, codes: Codes) -> Matrix:
        likelihoods = np.tile(self.log_priors, (len(codes), 1))
        for i, (parent, table) in enumerate(zip(self.parents, self.tables, strict=True)):
            likelihoods += table[0 if parent == NO_PARENT else codes[:, parent], codes[:, i]]
        return np.asarray(softmax(likelihoods, axis=1))


@dataclass(frozen=True)
class _Counter:
    columns: Codes
    """(n_columns, n_rows)"""
    sizes: Integers
    classes: Integers
    n_classes: int
    weights: Floats | None

    def count(self, parent: int, child: int) -> Any:
        """The weight of the rows by (parent's code, child's code, class)."""
        codes, n_parent_codes = self.columns[child], 1
        if parent != NO_PARENT:
            codes = codes + self.columns[parent] * self.sizes[child]
            n_parent_codes = self.sizes[parent]
        shape = (n_parent_codes, self.sizes[child], self.n_classes)
        cells = codes * self.n_classes + self.classes
        return np.bincount(cells, self.weights, np.prod(shape)).reshape(shape)

    def thinned(self, n_rows: int) -> "_Counter":
        kept = slice(None, None, len(self.classes) // n_rows + 1)
        weights = None if self.weights is None else self.weights[kept]
        columns = self.columns[:, kept].copy()
        return _Counter(columns, self.sizes, self.classes[kept], self.n_classes, weights)


def known_settings(task: Task) -> set[str]:
    return {"n_bins", "smoothing"}


def fit(job: Job) -> Fitted:
    smoothing = job.settings.get("smoothing", 10.0)
    if not isinstance(smoothing, int | float) or not smoothing > 0:
        raise InputError(f"The setting smoothing must be a number above 0, not {smoothing!r}.")
    bins, classes = Bins.learn(job), job.rows.target.astype(np.int64)
    columns = np.ascontiguousarray(bins.codes(job.rows.matrix).T)
    counter = _Counter(columns, bins.sizes, classes, classes.max() + 1, weights_of(job.rows))
    parents = _choose_parents(counter.thinned(_ROWS_FOR_LINKS), job.deadline)
    tables = []
    for child, parent in enumerate(parents.tolist()):
        counts = counter.count(parent, child)
        # Where a parent's code has few rows, the table falls back on naive Bayes.
        naive = counts.sum(axis=0) + 1
        counts = counts + smoothing * naive / naive.sum(axis=0)
        tables.append(np.log(counts / counts.sum(axis=1, keepdims=True)))
    priors = np.bincount(classes, counter.weights) + 1
    return Fitted(Binned(bins, BayesNet(np.log(priors / priors.sum()), parents, tables)))


def _choose_parents(counter: _Counter, deadline: float) -> Indices:
    """Pairs that are not reached by the deadline count as unrelated."""
    n_columns = len(counter.sizes)
    information = np.zeros((n_columns, n_columns))
    for child in range(n_columns):
        if time.monotonic() > deadline:
            break
        for parent in range(child):
            information[parent, child] = _information(counter.count(parent, child))
    # The library finds the lightest tree, and takes a weight of zero for no link.
    tree = minimum_spanning_tree(np.triu(information.max() + 1 - information, 1))
    _, parents = breadth_first_order(tree, 0, directed=False)
    return np.where(parents < 0, NO_PARENT, parents).astype(np.int32)


def _information(counts: Any) -> float:
    """The columns' mutual information given the class, times the rows, less what chance gives."""
    of_parent, of_child = counts.sum(axis=1), counts.sum(axis=0)
    apart = entr(of_parent).sum() + entr(of_child).sum()
    together = entr(counts).sum() + entr(of_child.sum(axis=0)).sum()
    freedoms = ((of_parent > 0).sum(axis=0) - 1) @ ((of_child > 0).sum(axis=0) - 1)
    return float(apart - together - freedoms / 2)
