"""What about a table could make its figures mislead, where only the user can decide."""

from collections.abc import Iterator

import numpy as np

from ensemblist.errors import listed
from ensemblist.schema.columns import Schema
from ensemblist_training.rows import Rows

_FEWEST_OF_A_CLASS = 5


def advise(schema: Schema, rows: Rows, roles: dict[str, str]) -> Iterator[str]:
    if classes := schema.target.classes:
        counts = np.bincount(rows.target.astype(np.int64), minlength=len(classes))
        scarce = [
            f"{classes[k]!r} ({counts[k]})" for k in np.flatnonzero(counts < _FEWEST_OF_A_CLASS)
        ]
        if scarce:
            yield (
                f"Too few rows to learn or judge these classes: {listed(scarce)}. One such row can "
                "swing a figure. Add rows, or correct or merge the labels."
            )
    dates = [column.name for column in schema.columns if column.type == "date"]
    if dates and "time" not in roles:
        yield (
            f"If the model is to predict later rows, pass --time {dates[0]!r}: a random split "
            "would flatter it."
        )
    if "time" in roles and "group" in roles:
        yield (
            f"Only later rows of an unseen {roles['group']!r} are scored, which leaves few. To "
            "predict later rows of known ones, pass --time without --group."
        )
