"""Recognising one value under several spellings, such as "White Grape" and "white  grape"."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

import numpy as np

from .._util.classes import UNKNOWN, class_numbers
from .cells import tidy
from .numerals import readings

WHOLE_FLOAT = re.compile(r"-?\d+\.0")
LONGEST_CODE = 2  # characters; case matters in a short code, such as the genotypes Aa and AA


def spelling_key(cell: object) -> str:
    """The text that all spellings of one value share. Case counts only in short codes.

    >>> [spelling_key(cell) for cell in (" White  Grape", "No", "Aa", 12.0)]
    ['white grape', 'no', 'Aa', '12']
    """
    text = unicodedata.normalize("NFKC", tidy(cell))
    if WHOLE_FLOAT.fullmatch(text):
        text = text.removesuffix(".0")
    is_code = len(text) <= LONGEST_CODE and text.casefold() != "no"
    return text if is_code else text.casefold()


def name_key(name: object) -> str:
    """The text that all spellings of a column's name share. Case never counts in a name."""
    return spelling_key(name).casefold()


def match_spellings(cells: Iterable[object], values: Iterable[object]) -> np.ndarray:
    """Each cell's index among `values`, however it is spelt, or -1 if it is not there.

    >>> match_spellings([" PEAR", 7, "plum"], ["007", "pear"]).tolist()
    [1, 0, -1]
    """
    cell_keys = [spelling_key(cell) for cell in cells]
    value_keys = [spelling_key(value) for value in values]
    indices = class_numbers(cell_keys, value_keys)

    # A cell without an exact match gets a looser one, unless that would fit several values.
    # For example, aA could be either AA or Aa.
    loose_keys = [_loose_key(key) for key in value_keys]
    values_sharing = Counter(_loose_key(key) for key in set(value_keys))
    unambiguous = [key if values_sharing[key] == 1 else None for key in loose_keys]
    unmatched = np.flatnonzero(indices == UNKNOWN)
    unmatched_keys = [_loose_key(cell_keys[n]) for n in unmatched]
    indices[unmatched] = class_numbers(unmatched_keys, unambiguous)
    return indices


def refuse_repeated(classes: Iterable[object]) -> None:
    """Refuse two classes that are spellings of one value, since no cell would match the second."""
    spelling_of: dict[str, object] = {}
    for name in classes:
        key = spelling_key(name)
        if key in spelling_of:
            raise ValueError(
                f"the classes {spelling_of[key]!r} and {name!r} differ in no more than case or "
                "spacing, so labels cannot tell them apart. Merge them, or rename one."
            )
        spelling_of[key] = name


def _loose_key(key: str) -> str | float:
    """A number's value, or any other text in lower case.

    A data frame may hold 7 or 1.5 where the training file had 007 or 1.50.
    """
    values = readings(key)
    if "." in values:
        return values["."]
    return key.casefold()
