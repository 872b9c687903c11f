"""Checking, before any work is done, that a command's output can do no harm."""

from pathlib import Path

from .._util.outputs import Kind, check_output


def check_out(path: Path, kind: Kind, *inputs: Path) -> None:
    """Refuse a path that is an input, would be among an input's pictures, or may not be written."""
    for given in inputs:
        source = given.expanduser()
        if path.exists() and source.exists() and path.samefile(source):
            raise ValueError(f"{path} is an input, and would be overwritten. Choose another name.")
        if _is_picture_in(source, path):
            raise ValueError(f"{path} would be among your pictures. Put --out outside {source}.")
    check_output(path, kind)


def _is_picture_in(folder: Path, path: Path) -> bool:
    if not folder.is_dir() or not path.resolve().is_relative_to(folder.resolve()):
        return False
    from ..datasets.pictures import is_picture  # too slow to import for every command

    return is_picture(path.name)
