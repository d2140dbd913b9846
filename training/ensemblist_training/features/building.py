"""The features for each encoding. They learn from the rows given, so each fold builds its own."""

import math

from ensemblist.graph.node import Node
from ensemblist.graph.steps.derived import DATE_PARTS, DateParts
from ensemblist.schema.columns import Schema
from ensemblist_training.features.categories import TargetMeans, common_levels, frequencies, one_hot
from ensemblist_training.features.derived import derived_features, strongest
from ensemblist_training.features.features import Features, join
from ensemblist_training.features.numbers import bounded, filled, gap_flags, standardized
from ensemblist_training.methods.learner import Learner
from ensemblist_training.methods.method import Encoding
from ensemblist_training.rows import Rows

_MOST_NATIVE_LEVELS = 250
_MOST_FLAGS_FOR_TREES = 6
_MOST_FLAGS = 64
_MANY_LEVELS = 30
# Ramps and flags are shared out so that a wide table stays about this wide.
_WIDTH_TO_SHARE = 400


def build_features(
    schema: Schema, rows: Rows, encoding: Encoding, learner: Learner, seed: int
) -> Features:
    numbers, categories = _numbers_and_categories(schema, rows)
    target_means = TargetMeans(rows, schema.target.task, seed)
    if learner.most_numbers and len(numbers) > learner.most_numbers:
        numbers = strongest(numbers, learner.most_numbers, rows, schema.target.task, seed)
    if learner.derived:
        derived = derived_features(numbers, categories, rows, schema.target.task, seed)
        numbers = join(numbers, derived)

    if encoding in ("codes", "native"):
        many = _with_levels(categories, above=_MANY_LEVELS if encoding == "native" else math.inf)
        codes = common_levels(categories, _MOST_NATIVE_LEVELS)
        return join(numbers, codes, target_means(many), frequencies(many))

    if encoding == "scaled":
        most = max(8, min(_MOST_FLAGS, 2 * _WIDTH_TO_SHARE // max(1, len(categories))))
        codes = common_levels(categories, most)
        flags = join(one_hot(codes), gap_flags(join(numbers, categories)))
        numbers = filled(join(numbers, target_means(_with_levels(categories, above=most - 1))))
        if learner.n_bins is None:
            return join(standardized(numbers), flags)
        n_bins = min(learner.n_bins, _WIDTH_TO_SHARE // max(1, len(numbers)))
        return join(bounded(numbers, n_bins), flags)

    few = [i for i, n_levels in enumerate(categories.n_levels) if n_levels <= _MOST_FLAGS_FOR_TREES]
    flags = one_hot(common_levels(categories.select(few), _MOST_FLAGS))
    means = target_means(_with_levels(categories, above=_MOST_FLAGS_FOR_TREES))
    if encoding == "filled":
        return join(filled(numbers), gap_flags(numbers), flags, means)
    return join(numbers, flags, means)


def _with_levels(categories: Features, above: float) -> Features:
    return categories.select([i for i, n in enumerate(categories.n_levels) if n > above])


def _numbers_and_categories(schema: Schema, rows: Rows) -> tuple[Features, Features]:
    """Booleans and words count as numbers; a date is a number, and so are its parts."""
    slots = [(column, idx) for column in schema.columns for idx in range(column.width)]
    columns = Features(
        Node.input(schema.width),
        rows.matrix,
        [f"word {i + 1} of {c.name}" if c.type == "text" else c.name for c, i in slots],
        [max(1, column.n_levels) if column.type == "category" else 0 for column, _ in slots],
        {column.name: column.levels for column in schema.columns},
    )
    numbers = columns.select([i for i, n_levels in enumerate(columns.n_levels) if not n_levels])
    dates = columns.select([i for i, (column, _) in enumerate(slots) if column.type == "date"])
    part_names = [f"{part} of {name}" for part in DATE_PARTS for name in dates.names]
    parts = dates.through(DateParts(), part_names).varying()
    return join(numbers, parts), _with_levels(columns, above=0)
