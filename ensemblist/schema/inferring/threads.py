"""Sharing the work on a long table. polars and NumPy do most of it, and both release the GIL."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import polars as pl

from ensemblist.schema.columnar import Mapper

_FEWEST_ROWS = 50_000


def mapper_for(n_rows: int) -> Mapper:
    return map if n_rows < _FEWEST_ROWS else _map_in_threads


def _map_in_threads(function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        yield from pool.map(function, items)
