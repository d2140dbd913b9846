"""The errors that users see. Each message says what is wrong, where, and what to do."""

from collections.abc import Iterable
from difflib import get_close_matches


class EnsemblistError(Exception):
    """The root of our errors. `code` is the stable name that an HTTP reply carries."""

    code = "error"

    def __init__(self, message: str, code: str | None = None) -> None:
        super().__init__(message)
        self.code = code or self.code


class InputError(EnsemblistError):
    """A file, a value or an option cannot be used as given."""

    code = "invalid_input"


class LimitError(InputError):
    """The input is past a stated limit."""

    code = "too_large"


class NotFoundError(EnsemblistError):
    """No such predictor, version or model."""

    code = "not_found"


class RegistryError(EnsemblistError):
    """A stored version is damaged or too new, or the registry cannot be changed as asked."""

    code = "registry_error"


class CompileError(EnsemblistError):
    """A fitted model has no faithful compiled form."""

    code = "not_compilable"


class TrainingError(EnsemblistError):
    """A training run has no model to publish."""

    code = "training_failed"


def listed(items: Iterable[str], most: int = 12, separator: str = ", ") -> str:
    """The first few, such as "a, b and 7 more"."""
    texts = list(items)
    n_more = len(texts) - most
    return separator.join(texts[:most]) + (f" and {n_more:,} more" if n_more > 0 else "")


def how_to_install(extra: str) -> str:
    """One sentence to follow "is not installed"."""
    return f"In Ensemblist's folder, run: pip install '.[{extra}]'"


def suggest(name: str, known: Iterable[str]) -> str:
    """One sentence to follow "no such name": the nearest known name, or else the choices."""
    by_folded = {choice.casefold(): choice for choice in known}
    # Matching is quadratic in the length, and the name can come from any caller.
    if nearest := get_close_matches(name[:200].casefold(), by_folded, n=1):
        return f"Did you mean {by_folded[nearest[0]]!r}?"
    choices = listed(map(repr, by_folded.values()))
    return f"Choose from {choices}." if choices else "There are none."
