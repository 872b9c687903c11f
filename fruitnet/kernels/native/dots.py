"""C = A·Bᵀ without transposing B: each number of C is the dot product of two rows.

With few rows in A, transposing B for `tiles` would take longer than the product.
"""

from typing import Any

from ..._util.lanes import multiply_add
from ..._util.machine_code import helper, inline
from .pointers import at, opaque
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
            zeros = everywhere(0), everywhere(0), everywhere(0)
            sums = zeros, zeros, zeros, zeros
            lefts = (
                at(a, rows[0] * depth),
                at(a, rows[1] * depth),
                at(a, rows[2] * depth),
                at(a, rows[3] * depth),
            )
            rights = at(b, columns[0] * depth), at(b, columns[1] * depth), at(b, columns[2] * depth)
            for k in range(0, whole, LANES):
                sums = _added(sums, lefts, rights, opaque(k), exactly(LANES))
            if whole < depth:
                sums = _added(sums, lefts, rights, whole, up_to(depth - whole))
            _write(at(c, rows[0] * c_stride), columns, bias, sums[0])
            _write(at(c, rows[1] * c_stride), columns, bias, sums[1])
            _write(at(c, rows[2] * c_stride), columns, bias, sums[2])
            _write(at(c, rows[3] * c_stride), columns, bias, sums[3])


@inline
def _added(sums: Any, lefts: Any, rights: Any, k: int, span: Any) -> Any:
    right = load(at(rights[0], k), span), load(at(rights[1], k), span), load(at(rights[2], k), span)
    return (
        _multiply_add_each(load(at(lefts[0], k), span), right, sums[0]),
        _multiply_add_each(load(at(lefts[1], k), span), right, sums[1]),
        _multiply_add_each(load(at(lefts[2], k), span), right, sums[2]),
        _multiply_add_each(load(at(lefts[3], k), span), right, sums[3]),
    )


@inline
def _multiply_add_each(left: Any, right: Any, sums: Any) -> Any:
    return (
        multiply_add(left, right[0], sums[0]),
        multiply_add(left, right[1], sums[1]),
        multiply_add(left, right[2], sums[2]),
    )


@inline
def _write(row: Any, columns: Any, bias: Any, sums: Any) -> None:
    row[columns[0]] = total(sums[0]) + bias[columns[0]]
    row[columns[1]] = total(sums[1]) + bias[columns[1]]
    row[columns[2]] = total(sums[2]) + bias[columns[2]]
