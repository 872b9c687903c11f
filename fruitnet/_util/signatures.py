"""Reading a function's parameters."""

import inspect
from annotationlib import Format
from collections.abc import Callable
from typing import Any


def signature_of(f: Callable[..., Any]) -> inspect.Signature:
    """`inspect.signature`, also where an annotation names what only a type checker imports."""
    return inspect.signature(f, annotation_format=Format.FORWARDREF)
