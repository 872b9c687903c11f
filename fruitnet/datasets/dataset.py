"""The form that every loader returns."""

from dataclasses import dataclass

import numpy as np

SPLITS = ("train", "test")  # the parts that a named data set comes in


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Samples `x`, their integer labels `y`, and the name of each label in `classes`.

    A slice, a list of rows or a mask gives a subset, which keeps all the classes.

    >>> data = Dataset(np.zeros((3, 2)), np.array([0, 1, 1]), ["apple", "grape"])
    >>> data[data.y == 1]
    Dataset(x: float64 (2, 2), classes: apple, grape)
    """

    x: np.ndarray
    y: np.ndarray
    classes: list[str]
    columns: list[str] | None = None  # the features' names, if they come from a user's table

    def __post_init__(self) -> None:
        if len(self.x) != len(self.y):
            raise ValueError(f"Dataset got {len(self.x)} samples but {len(self.y)} labels")

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, rows: slice | list[int] | list[bool] | np.ndarray) -> Dataset:
        if np.ndim(self.y[rows]) != 1:
            raise TypeError(
                "a Dataset gives subsets, as in dataset[:100]; for samples and labels "
                "use dataset.x and dataset.y"
            )
        return Dataset(self.x[rows], self.y[rows], self.classes, self.columns)

    def __repr__(self) -> str:
        return f"Dataset(x: {self.x.dtype} {self.x.shape}, classes: {', '.join(self.classes)})"
