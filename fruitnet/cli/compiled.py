"""Keeping compiled code on the disk, so that a command which runs again does not compile again.

JAX does the keeping. Its setting holds for a whole process, so only the commands turn it on.
"""

import os
import warnings
from contextlib import suppress
from pathlib import Path

import platformdirs

MOST_FILES = 5000  # about 100 MB; all the lessons together make a fifth as many
_ENTRY = "*-" + "?" * 64 + "-cache"  # JAX names a file after a function and a SHA-256 hash


def keep_compiled_code() -> None:
    """Call this before JAX is imported. Without a folder to write to, nothing is kept."""
    if "JAX_COMPILATION_CACHE_DIR" in os.environ:  # the user has chosen a place
        return
    usual = platformdirs.user_cache_path("fruitnet") / "compiled"
    folder = Path(os.environ.get("FRUITNET_COMPILED") or usual).expanduser()
    with suppress(OSError):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # what it holds will be run
        _empty_if_full(folder)
        os.environ["JAX_COMPILATION_CACHE_DIR"] = str(folder)
        os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")
        # JAX compiles afresh whatever it fails to read or write, so the user need not know.
        warnings.filterwarnings("ignore", "Error (reading|writing) persistent compilation cache")


def _empty_if_full(folder: Path) -> None:
    """JAX's own limit reads every file before each write, which is soon slower than compiling."""
    files = list(folder.glob(_ENTRY))
    if len(files) > MOST_FILES:
        for file in files:
            file.unlink(missing_ok=True)
