"""C = A·Bᵀ without transposing B: each number of C is the dot product of two rows.

With few rows in A, transposing B for `tiles` would take longer than the product.
"""

from typing import Any

from ..._util.lanes import multiply_add
from ..._util.machine_code import helper, inline
from .pointers import at
from .vectors import LANES, everywhere, exactly, load, total, up_to

# Their twelve sums, and the numbers to multiply, fill the sixteen registers of AVX2.
A_ROWS = 4
B_ROWS = 3


@helper
def dot_products(c: Any, a: Any, b: Any, bias: Any, shape: Any, c_stride: int) -> None:
    """A·Bᵀ + bias, where `shape` is (rows of A, their length, rows of B)."""
    height, depth, width = shape
    whole = depth - depth % LANES
    for i in range(0, height, A_ROWS):
        # The last row stands in for any beyond it, and is simply written again.
        rows = i, min(i + 1, height - 1), min(i + 2, height - 1), min(i + 3, height - 1)
        for j in range(0, width, B_ROWS):
            columns = j, min(j + 1, width - 1), min(j + 2, width - 1)
            zeros = everywhere(0), everywhere(0), everywhere(0), everywhere(0)
            sums = zeros, zeros, zeros
            for k in range(0, whole, LANES):
                sums = _added(sums, at(a, k), rows, at(b, k), columns, depth, exactly(LANES))
            if whole < depth:
                span = up_to(depth - whole)
                sums = _added(sums, at(a, whole), rows, at(b, whole), columns, depth, span)
            _write(c, rows, c_stride, columns[0], bias, sums[0])
            _write(c, rows, c_stride, columns[1], bias, sums[1])
            _write(c, rows, c_stride, columns[2], bias, sums[2])


@inline
def _added(sums: Any, a: Any, rows: Any, b: Any, columns: Any, depth: int, span: Any) -> Any:
    left = (
        load(at(a, rows[0] * depth), span),
        load(at(a, rows[1] * depth), span),
        load(at(a, rows[2] * depth), span),
        load(at(a, rows[3] * depth), span),
    )
    return (
        _multiply_add_each(left, load(at(b, columns[0] * depth), span), sums[0]),
        _multiply_add_each(left, load(at(b, columns[1] * depth), span), sums[1]),
        _multiply_add_each(left, load(at(b, columns[2] * depth), span), sums[2]),
    )


@inline
def _multiply_add_each(left: Any, right: Any, sums: Any) -> Any:
    return (
        multiply_add(left[0], right, sums[0]),
        multiply_add(left[1], right, sums[1]),
        multiply_add(left[2], right, sums[2]),
        multiply_add(left[3], right, sums[3]),
    )


@inline
def _write(c: Any, rows: Any, c_stride: int, column: int, bias: Any, sums: Any) -> None:
    c[rows[0] * c_stride + column] = total(sums[0]) + bias[column]
    c[rows[1] * c_stride + column] = total(sums[1]) + bias[column]
    c[rows[2] * c_stride + column] = total(sums[2]) + bias[column]
    c[rows[3] * c_stride + column] = total(sums[3]) + bias[column]
