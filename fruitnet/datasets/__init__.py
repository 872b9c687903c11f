"""Named data sets, tables and folders of pictures, in one form: `.x`, integer `.y`, `.classes`."""

from typing import TYPE_CHECKING, Any

from .cifar import cifar10
from .dataset import Dataset
from .files import DataUnavailable
from .fruits import fruit, fruit_files
from .idx import fashion_mnist, mnist
from .images import image_folder

__all__ = [
    "DataUnavailable",
    "Dataset",
    "cifar10",
    "fashion_mnist",
    "fruit",
    "fruit_files",
    "image_folder",
    "mnist",
    "read_table",
]

if TYPE_CHECKING:
    from .tables import read_table
else:

    def __getattr__(name: str) -> Any:
        if name != "read_table":
            raise AttributeError(f"module 'fruitnet.datasets' has no attribute {name!r}")
        from .tables import read_table  # pandas takes longer to import than the fruit to load

        return read_table
