"""The matrix product behind the other kernels: C = A·B, a tile of C at a time.

A tile is six rows of a few registers. Its sums stay in those registers along the whole inner axis,
so that nearly every instruction is a multiply-add.

Where a matrix's rows lie is given by a stride, or by a table of offsets. So are A's columns. With
tables, a convolution is such a product, and needs no copy of each window.
"""

from typing import Any, NamedTuple

from numba import types
from numba.extending import overload

from ..._util.lanes import multiply_add
from ..._util.machine_code import HAS_AVX512, helper, inline
from .pointers import address, at, floats, integers, on_stack, opaque
from .vectors import LANES, exactly, filled, floats_in, load, store, two_up_to, up_to

ROWS = 6
WIDE = (4 if HAS_AVX512 else 2) * LANES  # six rows of this take three quarters of the registers
_PANEL_FLOATS = 8192 if HAS_AVX512 else 4096  # of B at a time, which the nearest cache can hold
_DEPTH = _PANEL_FLOATS // WIDE
_FEWEST_TO_COPY = 8 * ROWS  # rows of A, among which the cost of copying a panel of B is shared


class Rows(NamedTuple):
    """A matrix whose rows are contiguous: B or C."""

    data: Any
    rows: Any


class Numbers(NamedTuple):
    """A matrix that is read one number at a time: A."""

    data: Any
    rows: Any
    columns: Any


class Channels(NamedTuple):
    """An A that has other numbers for each column of C, as in a depthwise convolution."""

    data: Any
    rows: Any
    columns: Any


def _offset(places: Any, i: int) -> Any:
    """Where row or column `i` lies."""


def _factor(a: Any, pointer: Any, column: int, span: Any) -> Any:
    """What multiplies a row of B, from this `column` on."""


@overload(_offset, inline="always")
def _offset_for(places, i):  # type: ignore[no-untyped-def]
    if isinstance(places, types.Integer):
        return lambda places, i: places * i
    return lambda places, i: places[i]


@overload(_factor, inline="always")
def _factor_for(a, pointer, column, span):  # type: ignore[no-untyped-def]
    if a.instance_class is Channels:
        return lambda a, pointer, column, span: load(at(pointer, column), span)
    return lambda a, pointer, column, span: pointer[0]


@inline
def multiply(c: Rows, a: Any, b: Rows, shape: tuple[int, int, int]) -> None:
    """C = A·B, where `shape` is (rows, inner axis, columns)."""
    product(c, a, b, shape, floats(0), False)


@inline
def add_product(c: Rows, a: Any, b: Rows, shape: tuple[int, int, int]) -> None:
    """C += A·B."""
    product(c, a, b, shape, floats(0), True)


@helper
def product(
    c: Rows, a: Any, b: Rows, shape: tuple[int, int, int], bias: Any, is_added: bool
) -> None:
    """A·B plus the old C if it `is_added`, else plus a row of `bias` if that points somewhere."""
    height, depth, width = shape
    room = on_stack(_PANEL_FLOATS), integers(on_stack(_DEPTH))
    for start in range(0, max(depth, 1), _DEPTH):
        part = start, min(start + _DEPTH, depth), is_added or start > 0, room
        column = 0
        while width - column >= WIDE:
            _panel(c, a, b, bias, height, part, column, exactly(WIDE))
            column += WIDE
        while HAS_AVX512 and width - column > LANES:
            _panel(c, a, b, bias, height, part, column, two_up_to(width - column))
            column += 2 * LANES
        while column < width:
            _panel(c, a, b, bias, height, part, column, up_to(width - column))
            column += LANES


@inline
def _row(matrix: Any, i: int) -> Any:
    return at(matrix.data, _offset(matrix.rows, i))


@inline
def _panel_of(
    b: Rows, start: int, stop: int, column: int, span: Any, room: Any, should_copy: bool
) -> Any:
    """Some of B's rows and a table of their places. Rows far apart would share cache lines."""
    panel, places = room
    if not should_copy:
        for k in range(start, stop):
            places[k - start] = _offset(b.rows, k)
        return at(b.data, column), places
    for k in range(start, stop):
        places[k - start] = (k - start) * floats_in(span)
        store(at(panel, places[k - start]), span, load(at(_row(b, k), column), span))
    return panel, places


@inline
def _first_sums(bias: Any, column: int, span: Any) -> Any:
    return load(at(bias, column), span) if address(bias) else filled(0, span)


@inline
def _panel(
    c: Rows, a: Any, b: Rows, bias: Any, height: int, part: Any, column: int, span: Any
) -> None:
    """The tiles of one span of columns, over one `part` of the inner axis."""
    start, stop, is_added, room = part
    panel, places = _panel_of(b, start, stop, column, span, room, height >= _FEWEST_TO_COPY)
    if height == 1:  # as in predicting one sequence, where a tile would do everything six times
        only = at(_row(c, 0), column)
        sums = load(only, span) if is_added else _first_sums(bias, column, span)
        for k in range(start, stop):
            factor = _factor(a, at(_row(a, 0), _offset(a.columns, k)), column, span)
            sums = multiply_add(load(at(panel, places[k - start]), span), factor, sums)
        store(only, span, sums)
        return
    for top in range(0, height, ROWS):
        last = height - 1  # it stands in for any rows beyond it, and is simply written again
        i1, i2, i3 = min(top + 1, last), min(top + 2, last), min(top + 3, last)
        i4, i5 = min(top + 4, last), min(top + 5, last)
        a0, a1, a2 = _row(a, top), _row(a, i1), _row(a, i2)
        a3, a4, a5 = _row(a, i3), _row(a, i4), _row(a, i5)
        out = Rows(at(c.data, column), c.rows)
        if is_added:
            s0, s1 = load(_row(out, top), span), load(_row(out, i1), span)
            s2, s3 = load(_row(out, i2), span), load(_row(out, i3), span)
            s4, s5 = load(_row(out, i4), span), load(_row(out, i5), span)
        else:
            s0 = s1 = s2 = s3 = s4 = s5 = _first_sums(bias, column, span)
        for k in range(start, stop):
            along = opaque(_offset(a.columns, k))
            row = load(at(panel, places[k - start]), span)
            s0 = multiply_add(row, _factor(a, at(a0, along), column, span), s0)
            s1 = multiply_add(row, _factor(a, at(a1, along), column, span), s1)
            s2 = multiply_add(row, _factor(a, at(a2, along), column, span), s2)
            s3 = multiply_add(row, _factor(a, at(a3, along), column, span), s3)
            s4 = multiply_add(row, _factor(a, at(a4, along), column, span), s4)
            s5 = multiply_add(row, _factor(a, at(a5, along), column, span), s5)
        store(_row(out, top), span, s0)
        store(_row(out, i1), span, s1)
        store(_row(out, i2), span, s2)
        store(_row(out, i3), span, s3)
        store(_row(out, i4), span, s4)
        store(_row(out, i5), span, s5)
