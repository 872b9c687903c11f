"""Checking, before any work is done, that a command's output can do no harm."""

import os
from pathlib import Path


def check_output(path: Path, *inputs: Path) -> None:
    """Refuse a path that cannot be written, is an input, or would be among an input's pictures."""
    for source in (source.expanduser() for source in inputs):
        if path.exists() and source.exists() and path.samefile(source):
            raise ValueError(f"{path} is an input, and would be overwritten. Choose another --out.")
        if source.is_dir() and path.resolve().is_relative_to(source.resolve()):
            from ..datasets.pictures import is_picture

            if is_picture(path.name):
                raise ValueError(
                    f"{path} would be among your pictures. Put --out outside {source}."
                )
    if path.exists() and not path.is_file():
        raise ValueError(f"{path} is a folder or a device. Give --out the name of a file.")
    folder = next(parent for parent in path.resolve().parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise ValueError(f"{path} cannot be written, as {folder} is not a writable folder.")
