"""A category's levels: which are named in the schema, and the code that each one has."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ensemblist.arrays import Floats
from ensemblist.schema.columns import Column
from ensemblist.schema.readers import reader_of
from ensemblist.values.cells import as_text, hash_of, key_of, plain

FEWEST_ROWS_TO_NAME = 5
"""A value or word in fewer rows could identify them."""


def category_column(
    name: str, levels: Iterable[Any], counts: Sequence[int] | None = None
) -> Column:
    """A category with these levels, strings or numbers; nulls among them are skipped.

    With each level's count of rows, the commonest come first and the rare are stored as hashes.
    Without, they keep their order and all are named. Either way, `level_codes` finds the codes.
    """
    cells = [plain(level) for level in levels]
    n_rows = [FEWEST_ROWS_TO_NAME] * len(cells) if counts is None else counts
    count_of = {
        as_text(cell): count for cell, count in zip(cells, n_rows, strict=True) if cell is not None
    }
    keys = {text: key_of(text) for text in count_of}
    is_exact = len(set(keys.values())) < len(keys)
    texts = list(keys) if counts is None else sorted(keys, key=lambda t: (-count_of[t], keys[t]))
    named = [text for text in texts if count_of[text] >= FEWEST_ROWS_TO_NAME]
    return Column(
        name=name,
        type="category",
        example=named[0] if named else None,
        levels=named,
        rare_levels=[hash_of(text if is_exact else keys[text]) for text in texts[len(named) :]],
        is_exact=is_exact,
    )


def level_codes(column: Column, levels: Iterable[Any]) -> Floats:
    """The code that each value takes in the input matrix: NaN if missing, else maybe `UNSEEN`."""
    return np.fromiter(map(reader_of(column).read, levels), np.float64)
