"""Column names: making them distinct, and finding the one that a user means."""

import unicodedata
from collections.abc import Iterable, Sequence

from ensemblist.errors import InputError, suggest


def tidy_names(raw_names: Iterable[object]) -> list[str]:
    """Strip padding, and number blank and repeated names. A blank first name marks an index."""
    names = ["" if name is None else str(name).strip() for name in raw_names]
    written, taken = set(names), set()
    n_repeats: dict[str, int] = {}
    for idx, name in enumerate(names):
        stem = name or (placeholder_name(idx) if idx else "")
        unique = stem
        while unique in taken or (unique != name and unique in written):
            n_repeats[stem] = n_repeats.get(stem, 1) + 1
            unique = f"{stem}_{n_repeats[stem]}"
        taken.add(unique)
        names[idx] = unique
    return names


def placeholder_name(column_idx: int) -> str:
    return f"column_{column_idx + 1}"


def match_names(wanted: Sequence[str], present: Sequence[str]) -> list[int | None]:
    """Where each wanted name is. Failing an exact match, letter case and spacing are ignored."""
    exact = {name: idx for idx, name in enumerate(present)}
    if all(name in exact for name in wanted):
        return [exact[name] for name in wanted]
    spoken_for = set(wanted)
    loose: dict[str, int | None] = {}
    for idx, name in enumerate(present):
        if name not in spoken_for:
            loose[_folded(name)] = None if _folded(name) in loose else idx
    return [exact.get(name, loose.get(_folded(name))) for name in wanted]


def find_name(name: str, present: Sequence[str]) -> str:
    (idx,) = match_names([name], present)
    if idx is None:
        raise InputError(
            f"The table has no column {name!r}. {suggest(name, present)}", "unknown_column"
        )
    return present[idx]


def _folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())
