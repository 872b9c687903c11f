"""Sliders for a lesson's "try some values"."""

from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

from .._util.notebooks import is_in_notebook
from .._util.signatures import signature_of


def sliders(show: Callable[..., Any], **ranges: tuple[float, ...] | list[Any]) -> None:
    """Call `show`, and in a notebook call it again whenever one of its sliders moves.

    Each range is (least, most), (least, most, step) or a list of values. The sliders start at the
    defaults of `show`. Elsewhere it is called once, and the learner is told how to call it again.

    >>> def square(side=2):
    ...     print(side * side)
    >>> sliders(square, side=(1, 5))
    4
    To try other values, call square(side=2) with your own.
    """
    start = {name: _start(show, name, values) for name, values in ranges.items()}
    if is_in_notebook() and find_spec("ipywidgets"):
        _interact(show, ranges, start)
        return
    show()
    call = f"{show.__name__}({', '.join(f'{name}={value!r}' for name, value in start.items())})"
    print(f"To try other values, call {call} with your own.")
    if is_in_notebook():
        print("For sliders, run %pip install ipywidgets, and then start Jupyter again.")


def _start(show: Callable[..., Any], name: str, values: tuple[float, ...] | list[Any]) -> Any:
    """It is checked in a terminal too, where a lesson's author will try it first."""
    parameter = signature_of(show).parameters.get(name)
    if parameter is None or parameter.default is parameter.empty:
        raise ValueError(f"{show.__name__} needs a parameter {name} with a default, for its slider")
    start = parameter.default
    if not (start in values if isinstance(values, list) else values[0] <= start <= values[1]):
        raise ValueError(f"the default {name}={start!r} is not on its slider, {values}")
    return start


def _interact(show: Callable[..., Any], ranges: dict[str, Any], start: dict[str, Any]) -> None:
    import ipywidgets
    from IPython.display import display

    controls = {}
    for name, values in ranges.items():
        # A drawing takes too long to follow a drag, so it waits for the slider to be let go.
        settings = {"value": start[name], "continuous_update": False}
        if isinstance(values, list):
            controls[name] = ipywidgets.SelectionSlider(options=values, **settings)
            continue
        are_whole = all(isinstance(value, int) for value in (*values, start[name]))
        slider = ipywidgets.IntSlider if are_whole else ipywidgets.FloatSlider
        controls[name] = slider(
            **dict(zip(("min", "max", "step"), values, strict=False)), **settings
        )

    def redraw(**chosen: Any) -> None:
        show(**chosen)

    display(ipywidgets.interactive(redraw, **controls))
