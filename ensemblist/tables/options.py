"""What a user can say about a file, for when the file does not say it itself."""

from typing import Annotated

import msgspec

from ensemblist.values.numbers import DecimalMark


class ReadOptions(
    msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True
):
    """Whatever is left unset is worked out from the file."""

    separator: str | None = None
    """One character, `tab`, or `space` for runs of white space."""
    encoding: str | None = None
    sheet: str | None = None
    skip_rows: Annotated[int, msgspec.Meta(ge=0)] | None = None
    """How many rows lie above the table."""
    header: bool | None = None
    names: list[str] = []
    """Names for a file with no header row. With `header`, they replace the file's own."""
    missing: list[str | float] = []
    """Further values that mean "missing": `-200` in every column, or `Age=0` in one."""
    decimal: DecimalMark | None = None
    day_first: bool | None = None
