"""Comparing a learner's result with the right one, and describing how the two differ."""

import numpy as np

_TOLERANCE = 0.002  # as a share of a number, so that 0.333 will do for a third
_ROUNDING = 1e-9  # a count may be off by this, if it was worked out in floats
_AROUND_A_LETTER = " ()."  # so that "(a)" and "a." will do for "a"
_MOST_SHOWN = 24  # numbers of an array, beyond which only its edges are printed


def is_same(got: object, wanted: object) -> bool:
    """Whether a result is right. A whole number must be met exactly, and any other to 0.2%."""
    if isinstance(wanted, str):
        return isinstance(got, str) and _bare(got) == _bare(wanted)
    wanted_numbers = _numbers(wanted)
    if wanted_numbers is None:
        return _is_same_structure(got, wanted)
    got_numbers = _numbers(got)
    if got_numbers is None or got_numbers.shape != wanted_numbers.shape:
        return False
    if isinstance(wanted, int):
        return np.allclose(got_numbers, wanted_numbers, rtol=_ROUNDING, atol=_ROUNDING)
    near_zero = _tolerance_at_zero(wanted_numbers)
    return np.allclose(got_numbers, wanted_numbers, rtol=_TOLERANCE, atol=near_zero)


def _is_same_structure(got: object, wanted: object) -> bool:
    """For results that make no single array, such as a pair of arrays of different shapes."""
    if not isinstance(wanted, tuple | list):
        return type(got) is type(wanted) and bool(got == wanted)
    if not isinstance(got, tuple | list) or len(got) != len(wanted):
        return False
    return all(map(is_same, got, wanted, strict=True))


def _tolerance_at_zero(wanted: np.ndarray) -> float:
    """A share of zero allows nothing, so allow a little, and less if all the numbers are small."""
    largest = np.abs(wanted[np.isfinite(wanted)]).max(initial=0)
    scale = largest if 0 < largest < 1 else 1
    return scale * _TOLERANCE / 10


def _bare(text: str) -> str:
    return text.strip(_AROUND_A_LETTER).lower()


def _numbers(value: object) -> np.ndarray | None:
    """The value as an array of floats, or None if it is not one."""
    if value is None or isinstance(value, str):
        return None
    try:
        return np.asarray(value, float)
    except TypeError, ValueError:
        return None


def wrong_form(got: object, wanted: object) -> str:
    """A sentence on what kind of value was expected, or "" if `got` is of that kind."""
    if isinstance(wanted, str):
        is_letter = isinstance(got, str) and len(_bare(got)) == 1
        if len(wanted) == 1 and not is_letter:
            return "Answer with one of the letters, in quotes. "
        return ""
    wanted_numbers = _numbers(wanted)
    if wanted_numbers is None:
        return ""
    shape = wanted_numbers.shape
    expected = "a single number" if shape == () else f"an array of shape {shape}"
    got_numbers = _numbers(got)
    if got_numbers is None:
        return f"The check expected {expected}, but got a {type(got).__name__}. "
    if got_numbers.shape != shape:
        return f"The check expected {expected}, but got the shape {got_numbers.shape}. "
    return ""


def side_by_side(case: tuple, wanted: object, got: object) -> str:
    """Three lines, with a function's arguments, the right result and the learner's."""
    rows = {
        "Given:": ", ".join(map(_shown, case)),
        "Expected:": _shown(wanted),
        "Got:": _shown(got),
    }
    return "".join(f"\n  {title:10}{text}" for title, text in rows.items())


def _shown(value: object) -> str:
    """A value on one line."""
    if isinstance(value, tuple):
        return f"({', '.join(map(_shown, value))})"
    if callable(value):
        return getattr(value, "__name__", type(value).__name__)
    if isinstance(value, float) or hasattr(value, "shape"):
        text = np.array2string(
            np.asarray(value), precision=4, separator=", ", threshold=_MOST_SHOWN, edgeitems=2
        )
    else:
        text = repr(value)
    return " ".join(text.split())
