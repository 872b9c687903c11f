"""Sliders for a lesson's "try some values"."""

from collections.abc import Callable
from importlib.util import find_spec

from .._util.notebooks import is_in_notebook
from .._util.signatures import signature_of

type Range = tuple[float, ...] | list[object]


def sliders(show: Callable[..., object], **ranges: Range) -> None:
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
    arguments = ", ".join(f"{name}={value!r}" for name, value in start.items())
    print(f"To try other values, call {show.__name__}({arguments}) with your own.")
    if is_in_notebook():
        print("For sliders, run %pip install ipywidgets, and then start Jupyter again.")


def _start(show: Callable[..., object], name: str, values: Range) -> object:
    """Where a slider starts. This is checked in a terminal too, where an author tries it first."""
    parameter = signature_of(show).parameters.get(name)
    if parameter is None or parameter.default is parameter.empty:
        raise ValueError(f"{show.__name__} needs a parameter {name} with a default, for its slider")
    start = parameter.default
    if isinstance(values, list):
        is_on_slider = start in values
    else:
        least, most, *_ = values
        is_on_slider = least <= start <= most
    if not is_on_slider:
        raise ValueError(f"the default {name}={start!r} is not on its slider, {values}")
    return start


def _interact(
    show: Callable[..., object], ranges: dict[str, Range], start: dict[str, object]
) -> None:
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
        limits = dict(zip(("min", "max", "step"), values, strict=False))  # the step is optional
        controls[name] = slider(**limits, **settings)

    def redraw(**chosen: object) -> None:
        show(**chosen)  # without returning its result, which ipywidgets would display

    display(ipywidgets.interactive(redraw, **controls))
