"""Checking, before any work is done, that a command's output can do no harm."""

from pathlib import Path

from .._util.outputs import Kind, check_output


def check_out(path: Path, kind: Kind, *inputs: Path) -> None:
    """Refuse a path that is an input, would be among an input's pictures, or may not be written."""
    for source in (source.expanduser() for source in inputs):
        if path.exists() and source.exists() and path.samefile(source):
            raise ValueError(f"{path} is an input, and would be overwritten. Choose another name.")
        if source.is_dir() and path.resolve().is_relative_to(source.resolve()):
            from ..datasets.pictures import is_picture

            if is_picture(path.name):
                raise ValueError(
                    f"{path} would be among your pictures. Put --out outside {source}."
                )
    check_output(path, kind)
