"""The settings that a grid or a random search tries."""

import math
from itertools import product
from typing import Any

import numpy as np

from ensemblist.errors import InputError
from ensemblist_training.options import ModelOptions, Span

_LARGEST_GRID = 10_000


def trials(name: str, model: ModelOptions, seed: int) -> list[dict[str, Any]]:
    """One empty trial where there is no search."""
    for key, choices in model.search.items():
        if isinstance(choices, Span) and choices.log and min(choices.low, choices.high) <= 0:
            raise InputError(f"In [models.{name}]: a log range for {key!r} must lie above 0.")
    lists = {key: choices for key, choices in model.search.items() if isinstance(choices, list)}
    is_grid = len(lists) == len(model.search)
    rng = np.random.default_rng(seed)
    if is_grid and math.prod(map(len, lists.values())) <= _LARGEST_GRID:
        grid = [dict(zip(lists, values, strict=True)) for values in product(*lists.values())]
        return (
            [grid[i] for i in rng.permutation(len(grid))[: model.trials]] if model.trials else grid
        )
    if model.trials is None:
        raise InputError(
            f"In [models.{name}]: a search with a range, or with over {_LARGEST_GRID:,} "
            "combinations, is random. Say how many to try with `trials`."
        )
    return [
        {key: _draw(choices, rng) for key, choices in model.search.items()}
        for _ in range(model.trials)
    ]


def _draw(choices: list[Any] | Span, rng: np.random.Generator) -> Any:
    if isinstance(choices, list):
        return choices[rng.integers(len(choices))]
    low, high, place = choices.low, choices.high, rng.random()
    value = low * (high / low) ** place if choices.log else low + (high - low) * place
    return round(value) if isinstance(low, int) and isinstance(high, int) else float(value)
