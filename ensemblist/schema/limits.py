"""What an imported model refuses, because its original does."""

import msgspec


class Limit(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The values that one model takes in one column. A category's values are its codes."""

    column: str
    refuses_missing: bool = False
    only: list[float] | None = None
    """Where given, any other value is refused. Sorted."""
    lowest: float | None = None
    highest: float | None = None
