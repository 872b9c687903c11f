"""Writes docs/api.md from the docstrings: python docs/make_api.py"""

import inspect
import re
import sys
from itertools import groupby
from pathlib import Path

import fruitnet as fn
from fruitnet._util.signatures import signature_of

PAGE = Path(__file__).with_name("api.md")
TITLES = {"fruitnet.engine.randomness": "Randomness", "fruitnet.engine.known": "Compilation"}
PARTS = ("datasets", "plots", "vision", "pretrained", "classic", "pipeline", "recipes", "course")
INTRODUCTION = """# API reference

Written from the docstrings by `python docs/make_api.py`. The examples assume `import fruitnet as
fn`, `import numpy as np`, `import jax` and `import jax.numpy as jnp`.
"""


def short_signature(thing):
    """The parameters without their types, and with functions shown by name."""
    try:
        signature = signature_of(thing.__init__ if inspect.isclass(thing) else thing)
    except TypeError, ValueError:
        return ""
    if inspect.isclass(thing) and not inspect.isfunction(thing.__init__):
        return "()"
    parameters = list(signature.parameters.values())[inspect.isclass(thing) :]
    plain = [p.replace(annotation=p.empty) for p in parameters]
    text = str(inspect.Signature(plain, __validate_parameters__=False))
    text = re.sub(r"<(?:\w+ of <)?function (\w+) at \w+>+", r"\1", text)
    return re.sub(r"<(object object at \w+|factory)>", "…", text)


def markdown(docstring):
    """A docstring with its examples fenced."""
    paragraphs = inspect.cleandoc(docstring).split("\n\n")
    return "\n\n".join(f"```pycon\n{p}\n```" if p.startswith(">>>") else p for p in paragraphs)


def entry(title, thing):
    if not callable(thing):
        return f"### `{title}`"
    text = f"### `{title}{short_signature(thing)}`\n\n{markdown(thing.__doc__)}"
    methods = vars(thing).items() if inspect.isclass(thing) else ()
    lines = [
        f"- `.{name}{short_signature(f).replace('self, ', '').replace('self', '')}`: "
        + " ".join(f.__doc__.split("\n\n")[0].split())
        for name, f in methods
        if inspect.isfunction(f) and f.__doc__ and not name.startswith("_")
    ]
    return "\n\n".join(filter(None, [text, "\n".join(lines)]))


def section(name):
    """The module or package under which a top-level name is listed."""
    module = getattr(fn, name).__module__
    package = module.rpartition(".")[0]
    return module if package in ("fruitnet.functions", "fruitnet.engine") else package


def page():
    parts = [INTRODUCTION]
    names = [n for n in fn.__all__ if getattr(fn, n).__name__ == n]  # other spellings are left out
    for part, group in groupby(names, section):
        title = TITLES.get(part) or part.rpartition(".")[2].capitalize()
        parts += [f"## {title}", markdown(sys.modules[part].__doc__) * (part not in TITLES)]
        parts += [entry(name, getattr(fn, name)) for name in group]
    parts += ["## The playground", entry("playground", fn.playground)]
    for part in PARTS:
        module = getattr(fn, part)
        parts += [f"## `fn.{part}`", markdown(module.__doc__)]
        parts += [entry(f"{part}.{name}", getattr(module, name)) for name in module.__all__]
    return "\n\n".join(part.strip() for part in parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
