"""Saving and loading, without pickle.

`files` reads and writes the format, with `encoding` and `decoding`. `states` and `restoring` copy
values out of a model and into one. The other modules serve `Checkpoint`, apart from the small
helpers in `parts` and `optimisers`.
"""

from typing import TYPE_CHECKING

from .._util.lazy import load_on_first_use

if TYPE_CHECKING:
    from .checkpoint import Checkpoint
    from .files import load, save
    from .restoring import loadmodel
    from .states import state

__all__ = ["Checkpoint", "load", "loadmodel", "save", "state"]

load_on_first_use(globals())
