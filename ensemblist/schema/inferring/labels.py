"""Columns of words: booleans, categories and free text."""

from collections import Counter, defaultdict
from collections.abc import Collection
from typing import Any

import numpy as np
import polars as pl
from msgspec.structs import replace

from ensemblist.arrays import Floats
from ensemblist.schema.columns import Column
from ensemblist.schema.distinct import Distinct
from ensemblist.schema.inferring.sample import Sample
from ensemblist.schema.levels import FEWEST_ROWS_TO_NAME, category_column
from ensemblist.schema.readers import reader_of
from ensemblist.values.cells import (
    MISSING_LABELS,
    MISSING_VALUES,
    TRUTHS,
    as_text,
    hash_of,
    key_of,
    plain,
)
from ensemblist.values.words import words_of

MOST_LEVELS = 50_000
"""Rarer levels than these count as unseen."""
MOST_WORDS = 500
_FEWEST_WORDS = 32
_MOST_WORD_CELLS = 20_000_000
_MOST_TEXTS_COUNTED = 50_000


def is_boolean(cells: list[Any], column: Column) -> bool:
    if len(cells) > 100:
        return False
    keys = {key_of(cell) for cell in cells if cell is not None}
    keys -= MISSING_VALUES - {"none", "nil", "missing"} | set(map(key_of, column.missing))
    # N beside F is two labels, not two ways to say no.
    mixes_letters = keys & {"t", "f"} and keys & {"y", "n"}
    is_lone_letter = len(keys) == 1 and len(min(keys)) == 1
    return bool(keys) and keys <= TRUTHS.keys() and not (mixes_letters or is_lone_letter)


def is_free_text(sample: Sample) -> bool:
    """Several words to a cell, and too few repeats for the cells to serve as categories."""
    texts = sample.texts
    if len(texts) < 20:
        return False
    n_words = np.mean([_count_words(text) for text in texts])
    if n_words < 1.8:
        return False
    cells = sample.series.drop_nulls()
    n_distinct = cells.n_unique()
    return bool(n_distinct > len(cells) / 2 or (n_words >= 6 and n_distinct > len(cells) / 10))


def read_category(column: Column, distinct: Distinct) -> tuple[Column, Floats]:
    """The column with its levels, each in its commonest spelling, and every row's code."""
    spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for cell, count in zip(map(plain, distinct.cells), distinct.counts.tolist(), strict=True):
        if cell is not None:
            spellings[key_of(cell)][as_text(cell).strip()] += count
    names = {key: min(counts, key=lambda s: (-counts[s], s)) for key, counts in spellings.items()}
    gaps = (MISSING_LABELS - _real_levels(names)) | set(map(key_of, column.missing))
    counts = {key: spellings[key].total() for key in spellings.keys() - gaps}
    keys = sorted(counts, key=lambda key: (-counts[key], key))[:MOST_LEVELS]
    column = replace(
        category_column(column.name, [names[key] for key in keys], [counts[key] for key in keys]),
        missing=column.missing,
        code_length=_code_length(keys),
    )
    return column, distinct.read(reader_of(column))


def common_words(series: pl.Series) -> list[int]:
    """The hashes of the commonest words, as many as keep the matrix small."""
    texts = series.gather_every(len(series) // _MOST_TEXTS_COUNTED + 1).to_list()
    counts = Counter(word for text in texts for word in words_of(text))
    fewest_rows = max(FEWEST_ROWS_TO_NAME, len(texts) // 1000)
    words = [word for word, count in counts.items() if fewest_rows <= count < len(texts)]
    words.sort(key=lambda word: (-counts[word], word))
    n_words = np.clip(_MOST_WORD_CELLS // len(series), _FEWEST_WORDS, MOST_WORDS)
    return [hash_of(word) for word in words[:n_words]]


def _count_words(text: str) -> int:
    # An address or a code has many parts but no spaces; Chinese has words but no spaces either.
    return len(text.split()) if text.isascii() else len(words_of(text))


def _real_levels(names: dict[str, str]) -> set[str]:
    """The usual words for "missing" that the other levels show to be meant."""
    others = [name for key, name in names.items() if key not in MISSING_LABELS]
    n_codes = sum(len(name) == 2 and name.isalpha() for name in others)
    n_alike = sum(name.isupper() == names.get("na", "").isupper() for name in others)
    # Namibia among countries, or North America beside EU and APAC.
    are_places = n_codes > len(others) / 2 or names.keys() & {"eu", "emea", "apac", "latam"}
    real = {"na"} if are_places and len(others) > 1 and n_alike > 0.8 * len(others) else set()
    if "+" in names:
        real |= {"-", "--"}
    return real


def _code_length(keys: Collection[str]) -> int:
    lengths = {len(key) for key in keys if key.isdigit()}
    is_padded = any(key.isdigit() and key.startswith("0") and len(key) > 1 for key in keys)
    return lengths.pop() if is_padded and len(lengths) == 1 else 0
