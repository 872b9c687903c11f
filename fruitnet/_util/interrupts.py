"""Changes that Ctrl-C must not leave half made."""

from collections.abc import Callable


def uninterrupted(change: Callable[[], object]) -> None:
    """Make a change that is harmless to repeat. If Ctrl-C arrives, finish it and then raise."""
    try:
        change()
    except KeyboardInterrupt:
        change()
        raise
