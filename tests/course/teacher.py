"""A teacher's own little lesson and its key, which several test files share."""

import pytest

from fruitnet.cli import main

LESSON = """\
# %% [markdown]
# # Sums

# %%
from fruitnet import course

runs = [*globals().get("runs", []), "start"]

# %% [markdown]
# What is six times seven?

# %%
product = ...
course.check("product", product)

# %%
def twice(x):
    return ...


course.check("twice", twice)

# %%
halfway = ...
course.check("halfway", halfway)

# %%
finished = True
"""
KEY = """\
from fruitnet.course import Exercise


def twice(x):
    return x + x


EXERCISES = [
    Exercise("product", 42, "Six sevens.", "Count again.", {}),
    Exercise("twice", twice, "Doubled.", "Add.", {}, [(1,), (5,)]),
    Exercise("halfway", "b", "A name that fruitnet uses too.", "Think.", {}),
]
"""


def write_lesson(folder):
    (folder / "answers").mkdir()
    (folder / "answers" / "sums.py").write_text(KEY)
    (folder / "sums.py").write_text(LESSON)
    return folder / "sums.py"


def command(*arguments):
    with pytest.raises(SystemExit) as caught:
        main(["lesson", *map(str, arguments)])
    return caught.value.code
