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
    start = {name: signature_of(show).parameters[name].default for name in ranges}
    if is_in_notebook() and find_spec("ipywidgets"):
        _interact(show, ranges, start)
        return
    show()
    call = f"{show.__name__}({', '.join(f'{name}={value!r}' for name, value in start.items())})"
    print(f"To try other values, call {call} with your own.")
    if is_in_notebook():
        print("For sliders, run %pip install ipywidgets, and then start Jupyter again.")


def _interact(show: Callable[..., Any], ranges: dict[str, Any], start: dict[str, Any]) -> None:
    import ipywidgets
    from IPython.display import display

    controls = dict(ranges)
    for name, values in ranges.items():
        if isinstance(values, list):
            controls[name] = ipywidgets.SelectionSlider(options=values, value=start[name])
    panel = ipywidgets.interactive(show, **controls)
    for slider in panel.kwargs_widgets:
        slider.continuous_update = False  # a drawing takes too long to follow a drag
    display(panel)
