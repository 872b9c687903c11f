"""Telling a notebook from a terminal."""

import sys


def is_in_notebook() -> bool:
    """Whether this is a Jupyter kernel. It never imports IPython itself, which would be slow."""
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")
