"""Numbers in sentences and lists."""

_LARGEST_WRITTEN_OUT = 1e12


def significant(value: float, digits: int = 4) -> str:
    """At least that many digits, and an amount such as 38,685 with no exponent."""
    if 10 ** (digits - 1) - 0.5 <= abs(value) < _LARGEST_WRITTEN_OUT:
        return f"{value:,.0f}"
    return f"{value:#.{digits}g}"


def percentage(share: float) -> str:
    return f"{share:.1%}" if share >= 0.001 else "under 0.1%"
