"""The loop over time of an LSTM or a GRU, forwards and backwards.

Samples do not affect each other, so each thread takes a few through all the steps. The inputs'
share of the gates is one large product, which is done beforehand.
"""

import math
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from ..._util.machine_code import THREADS, inline
from .bridge import Kernel
from .dense import matmul
from .pointers import at, first, floats
from .tiles import ROWS, WIDE, Numbers, Rows, product
from .vectors import (
    LANES,
    clear,
    copy,
    everywhere,
    load,
    load_three,
    sigmoid,
    store,
    store_each,
    tanh,
    up_to,
)

_MOST_SAMPLES = 4 * ROWS  # in a task; more would not stay in the nearest cache
_KEPT = 5  # numbers for each unit and step, which the way back needs


class Sizes(NamedTuple):
    samples: int
    time: int
    units: int
    gates: int  # 4 for an LSTM, and 3 for a GRU
    task_samples: int


def _plan(samples: int, time: int, weight: Array) -> tuple[int, Sizes, tuple[int, int]]:
    """The number of tasks, their sizes, and the shape of their scratch space."""
    rows, units = weight.shape
    task_samples = min(math.ceil(samples / THREADS), _MOST_SAMPLES)
    sizes = Sizes(samples, time, units, rows // units, task_samples)
    return math.ceil(samples / task_samples), sizes, (THREADS, task_samples * rows + LANES)


def _in_panels(weight: Array) -> Array:
    """The weight cut into panels of `WIDE` columns, which lie one after another in memory.

    Every step reads all of it, and the processor fetches ahead only what it reads in order.
    """
    depth, width = weight.shape
    padded = jnp.pad(weight, ((0, 0), (0, -width % WIDE)))
    return padded.reshape(depth, -1, WIDE).transpose(1, 0, 2)


@inline
def _times_panels(c: Rows, a: Numbers, panels: Any, shape: Any, is_added: bool) -> None:
    """`product`, for a B that comes from `_in_panels`."""
    height, depth, width = shape
    for column in range(0, width, WIDE):
        panel = Rows(at(panels, column * depth), WIDE)
        panel_shape = height, depth, min(WIDE, width - column)
        product(Rows(at(c.data, column), c.rows), a, panel, panel_shape, floats(0), is_added)


@jax.custom_vjp
def recur(
    from_input: Array, weight: Array, h: Array, c: Array, lengths: Array
) -> tuple[Array, ...]:
    """Every step's h, which is zero after a sequence's end, and then the last h and c.

    `from_input` is x·Wiᵀ + bias, `weight` is Wh, and a GRU leaves `c` as it is.
    """
    return _forward(from_input, weight, h, c, lengths, keep=False)[0]


def _forward(
    from_input: Array, weight: Array, h: Array, c: Array, lengths: Array, keep: bool
) -> Any:
    samples, time, _ = from_input.shape
    tasks, sizes, scratch = _plan(samples, time, weight)
    steps = (samples, time, sizes.units)
    kept_shape = (samples * time if keep else THREADS, _KEPT, sizes.units)
    inputs = from_input, _in_panels(weight.T), h, c, lengths
    shapes = [steps, h.shape, c.shape, kept_shape, scratch]
    outputs, last_h, last_c, kept, _ = _recur(tasks, (*sizes, keep), inputs, shapes)
    return (outputs, last_h, last_c), (weight, h, lengths, outputs, kept)


def _backward(saved: Any, slopes: Any) -> Any:
    weight, h, lengths, outputs, kept = saved
    samples, time, units = outputs.shape
    tasks, sizes, scratch = _plan(samples, time, weight)
    gates = (samples, time, len(weight))
    is_lstm = sizes.gates == 4  # its gates have the same slopes by both of their parts
    shapes = [gates, (1,) if is_lstm else gates, h.shape, h.shape, scratch]
    d_input, d_recurrent, dh, dc, _ = _recur_back(
        tasks, sizes, (_in_panels(weight), lengths, kept, *slopes), shapes
    )
    h_before = jnp.concatenate([h[:, None], outputs[:, :-1]], 1).reshape(-1, units)
    d_weight = matmul(d_input if is_lstm else d_recurrent, h_before, transpose_a=True)
    return d_input, d_weight, dh, dc, None


recur.defvjp(partial(_forward, keep=True), _backward)


@inline
def _lstm_step(from_x: Any, from_h: Any, h: Any, c: Any, kept: Any, units: int) -> None:
    for u in range(0, units, LANES):
        span = up_to(units - u)
        x_write, x_keep, x_candidate = load_three(at(from_x, u), units, span)
        h_write, h_keep, h_candidate = load_three(at(from_h, u), units, span)
        write = sigmoid(x_write + h_write)
        keep = sigmoid(x_keep + h_keep)
        candidate = tanh(x_candidate + h_candidate)
        read = sigmoid(
            load(at(from_x, 3 * units + u), span) + load(at(from_h, 3 * units + u), span)
        )
        before = load(at(c, u), span)
        after = keep * before + write * candidate
        store(at(c, u), span, after)
        store(at(h, u), span, read * tanh(after))
        store_each(at(kept, u), units, span, (write, keep, candidate, read, before))


@inline
def _lstm_back(kept: Any, dy: Any, dh: Any, dc: Any, d_gates: Any, units: int) -> None:
    one = everywhere(1)
    for u in range(0, units, LANES):
        span = up_to(units - u)
        write, keep, candidate = load_three(at(kept, u), units, span)
        read, before = load(at(kept, 3 * units + u), span), load(at(kept, 4 * units + u), span)
        squashed = tanh(keep * before + write * candidate)
        at_h = load(at(dh, u), span) + load(at(dy, u), span)
        at_c = load(at(dc, u), span) + at_h * read * (one - squashed * squashed)
        slopes = (
            at_c * candidate * write * (one - write),
            at_c * before * keep * (one - keep),
            at_c * write * (one - candidate * candidate),
            at_h * squashed * read * (one - read),
        )
        store_each(at(d_gates, u), units, span, slopes)
        store(at(dc, u), span, at_c * keep)
        store(at(dh, u), span, everywhere(0))  # h reaches the next step only through the gates


@inline
def _gru_step(from_x: Any, from_h: Any, h: Any, kept: Any, units: int) -> None:
    for u in range(0, units, LANES):
        span = up_to(units - u)
        x_reset, x_update, x_candidate = load_three(at(from_x, u), units, span)
        h_reset, h_update, h_candidate = load_three(at(from_h, u), units, span)
        reset = sigmoid(x_reset + h_reset)
        update = sigmoid(x_update + h_update)
        candidate = tanh(x_candidate + reset * h_candidate)
        before = load(at(h, u), span)
        store(at(h, u), span, candidate + update * (before - candidate))
        store_each(at(kept, u), units, span, (reset, update, candidate, h_candidate, before))


@inline
def _gru_back(kept: Any, dy: Any, dh: Any, d_from_x: Any, d_from_h: Any, units: int) -> None:
    one = everywhere(1)
    for u in range(0, units, LANES):
        span = up_to(units - u)
        reset, update, candidate = load_three(at(kept, u), units, span)
        h_candidate = load(at(kept, 3 * units + u), span)
        before = load(at(kept, 4 * units + u), span)
        at_h = load(at(dh, u), span) + load(at(dy, u), span)
        at_candidate = at_h * (one - update) * (one - candidate * candidate)
        at_reset = at_candidate * h_candidate * reset * (one - reset)
        at_update = at_h * (before - candidate) * update * (one - update)
        store_each(at(d_from_x, u), units, span, (at_reset, at_update, at_candidate))
        store_each(at(d_from_h, u), units, span, (at_reset, at_update, at_candidate * reset))
        store(at(dh, u), span, at_h * update)


@inline
def _begin(task: int, s: Sizes, h: Any, c: Any, given_h: Any, given_c: Any) -> Any:
    """A task's first sample, its number of samples, and its rows of h and c, set as given."""
    top = task * s.task_samples
    count = min(s.task_samples, s.samples - top)
    start = top * s.units
    copy(at(h, start), at(given_h, start), count * s.units)
    copy(at(c, start), at(given_c, start), count * s.units)
    return top, count, at(h, start), at(c, start)


@Kernel
def _recur(task: int, thread: int, arrays: Any, sizes: Any) -> int:
    from_input, weight, first_h, first_c, lengths, outputs, h, c, kept, scratch = first(arrays, 10)
    s = Sizes(*first(sizes, 5))
    units, width, is_keeping = s.units, s.gates * s.units, sizes[5]
    top, count, h, c = _begin(task, s, h, c, first_h, first_c)
    from_h = at(scratch, thread * (s.task_samples * width + LANES))
    for t in range(s.time):
        states = Numbers(h, units, 1)
        _times_panels(Rows(from_h, width), states, weight, (count, units, width), False)
        for n in range(count):
            step = (top + n) * s.time + t
            if t >= lengths[top + n]:
                clear(at(outputs, step * units), units)
                continue
            parts = at(from_input, step * width), at(from_h, n * width)
            own_kept = at(kept, (step if is_keeping else thread) * _KEPT * units)
            if s.gates == 4:
                _lstm_step(*parts, at(h, n * units), at(c, n * units), own_kept, units)
            else:
                _gru_step(*parts, at(h, n * units), own_kept, units)
            copy(at(outputs, step * units), at(h, n * units), units)
    return 0


@Kernel
def _recur_back(task: int, thread: int, arrays: Any, sizes: Any) -> int:
    weight, lengths, kept, dy, last_dh, last_dc = first(arrays, 6)
    d_input, d_recurrent, dh, dc, scratch = first(at(arrays, 6), 5)
    s = Sizes(*first(sizes, 5))
    units, width = s.units, s.gates * s.units
    top, count, dh, dc = _begin(task, s, dh, dc, last_dh, last_dc)
    d_from_h = at(scratch, thread * (s.task_samples * width + LANES))
    for t in range(s.time - 1, -1, -1):
        for n in range(count):
            step = (top + n) * s.time + t
            own, own_input = at(d_from_h, n * width), at(d_input, step * width)
            known = at(kept, step * _KEPT * units), at(dy, step * units), at(dh, n * units)
            if t >= lengths[top + n]:
                clear(own, width)
                clear(own_input, width)
            elif s.gates == 4:
                _lstm_back(*known, at(dc, n * units), own, units)
            else:
                _gru_back(*known, own_input, own, units)
            copy(own_input if s.gates == 4 else at(d_recurrent, step * width), own, width)
        slopes = Numbers(d_from_h, width, 1)
        _times_panels(Rows(dh, units), slopes, weight, (count, width, units), True)
    return 0
