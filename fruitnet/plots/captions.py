"""Numbers and names as the plots of a network write them."""

from collections.abc import Sequence


def check_names(what: str, names: Sequence[object] | None, count: int) -> None:
    """Refuse names that are not a list of `count` of them. It is fine to give none."""
    if names is not None and (isinstance(names, str) or len(names) != count):
        raise ValueError(f"{what} should be a list of {counted(count, 'name')}, not {names!r}")


def short_number(value: float) -> str:
    """The value to at most two decimal places and three digits, with a proper minus sign."""
    rounded = round(float(value), 2)
    if rounded == 0:
        return "0"  # never "−0"
    text = f"{rounded:.0f}" if abs(rounded) >= 100 else f"{rounded:.3g}"
    return text.replace("-", "−")


def counted(count: int, noun: str) -> str:
    """A count with its noun, such as "1 neuron" or "3 neurons"."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"
