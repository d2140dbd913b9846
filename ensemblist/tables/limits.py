"""The stated limits on a table. docs/tables.md lists them."""

from ensemblist.errors import LimitError

MOST_COLUMNS = 50_000
MOST_CLASSES = 1_000
LONGEST_ROW_BYTES = 16 << 20
MOST_UNPACKED_BYTES = 16 << 30
# Real tables shrink 3 to 100 times. Only a file made to fill memory nears deflate's 1,000.
MOST_EXPANSION = 500
ANY_EXPANSION_BYTES = 128 << 20


def check_width(n_columns: int) -> None:
    if n_columns > MOST_COLUMNS:
        raise LimitError(
            f"The table has {n_columns:,} columns, and the limit is {MOST_COLUMNS:,}. "
            "Check that each row is on a line of its own, or keep fewer columns."
        )


def check_unpacked(n_unpacked: int, n_packed: int) -> None:
    limit = min(MOST_UNPACKED_BYTES, max(ANY_EXPANSION_BYTES, MOST_EXPANSION * n_packed))
    if n_unpacked > limit:
        raise LimitError(
            f"The data unpacks to more than the limit of {MOST_UNPACKED_BYTES >> 30} GiB or "
            f"{MOST_EXPANSION} times its packed size. If it really is a table, unpack it first."
        )


def check_row_length(n_bytes: int) -> None:
    if n_bytes > LONGEST_ROW_BYTES:
        raise LimitError(
            f"A row is longer than the limit of {LONGEST_ROW_BYTES >> 20} MiB. "
            "Check that the file is a table, with each row on a line of its own."
        )
