"""How large a table may be. Each size is checked before the work that it guards."""

# Rough limits. A table of the most cells takes 800 MB as floats.
MOST_BYTES = 10**9
MOST_LINE_BYTES = 10**6  # a hundred bytes a cell, in the widest table allowed
MOST_CELLS = 10**8
MOST_COLUMNS = 10_000

MOST_WORKBOOK_BYTES = 2 * 10**8  # unpacked
# The .xlsx format allows no more rows or columns than these.
MOST_WORKBOOK_ROWS = 1_048_576
MOST_WORKBOOK_COLUMNS = 16_384

# A small file must not be able to take much memory. Any file may unpack to `HARMLESS` bytes or
# cells, and a larger one to `MOST_GROWTH` times its content. Real workbooks grow about tenfold.
HARMLESS = 2 * 10**6
MOST_GROWTH = 100
# A text file needs less room to grow, since even an empty cell takes a byte for its separator.
MOST_TEXT_GROWTH = 4


def check_size(size: int, limit: int, unit: str) -> None:
    """Refuse a table with more than `limit` of something."""
    if size > limit:
        raise ValueError(f"it has {size:,} {unit}, above the limit of {limit:,}. Use a part of it.")


def is_inflated(size: int, held: int, growth: int = MOST_GROWTH) -> bool:
    """Whether a file that holds little would take much memory."""
    return size > max(HARMLESS, growth * held)


def check_grid(rows: int, columns: int, most_filled: int, growth: int = MOST_GROWTH) -> None:
    """Refuse a grid that is too large, or that is large only because of its empty cells.

    `most_filled` is an upper bound on the number of cells that hold something.
    """
    check_size(columns, MOST_COLUMNS, "columns")
    check_size(rows * columns, MOST_CELLS, "cells")
    if is_inflated(rows * columns, most_filled, growth):
        raise ValueError(
            f"it spans {rows:,} rows and {columns:,} columns, but nearly all its cells are empty. "
            "Delete what lies outside the table."
        )
