"""A stand-in for something that a traced function can reach, but must not use."""

from typing import Any, NoReturn

from .context import NeedsPython, needs_python
from .known import Unknown


class Tripwire(Unknown):
    """Ends the trace at its first use, before anything has happened, and gives the `reason`."""

    def __init__(self, reason: str) -> None:
        self._reason = reason

    def _trip(self, *args: Any, **keywords: Any) -> NoReturn:
        needs_python(self._reason)
        raise NeedsPython(self._reason)

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("__"):  # libraries ask everything for such names
            raise AttributeError(name)
        self._trip()

    __bool__ = __eq__ = __hash__ = __format__ = __repr__ = _trip  # type: ignore[assignment]


class TripwireFunction(Tripwire):
    """The same for a function, such as a `print` that the code may never come to."""

    __call__ = Tripwire._trip
