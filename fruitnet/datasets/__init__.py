"""Named data sets and folders of pictures, all in one form: `.x`, integer `.y` and `.classes`."""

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
]
