"""Named data sets, tables and folders of pictures, in one form: `.x`, integer `.y`, `.classes`."""

from typing import TYPE_CHECKING

from .._util.lazy import load_on_first_use

if TYPE_CHECKING:
    from .cifar import cifar10
    from .dataset import Dataset
    from .files import DataUnavailable
    from .fruits import fruit, fruit_files
    from .idx import fashion_mnist, mnist
    from .images import image_folder
    from .tables import read_table
    from .toys import toy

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
    "toy",
]

load_on_first_use(globals())
