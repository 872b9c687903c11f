"""Text on its way to a terminal or a pipe: it must stay text, and stay legible."""

import codecs
import io
import re
import sys
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager

# What moves a terminal's cursor or turns the direction of writing, and the bytes of a file's name
# that are in no encoding.
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_FORMULA = re.compile(r"^(?![+-][\d.]*$)(?=[=+@\t\r-])")  # but not a signed number or a bare sign
_SPELLINGS = {"σ": "sigmoid", "−": "-", "–": "-", "×": "x", "→": "->", "°": " degrees", "•": "*"}
_EXPONENT = re.compile("[⁰¹²³⁴-⁹]+")
_SPELL_OUT = "fruitnet.spell_out"


def printable(text: str) -> str:
    r"""A user's text on one line, with control characters shown and not obeyed.

    >>> print(printable("\x1b[2Japple"))
    \x1b[2Japple
    """
    return _CONTROLS.sub(lambda match: _escaped(match[0]), text)


def inert(value: object) -> str:
    """A user's text for a cell of CSV, which a spreadsheet will not run as a formula.

    >>> print(inert("=A1"))
    '=A1
    """
    return printable(_FORMULA.sub("'", str(value)))


def legible(text: str) -> str:
    """`text`, with each character that standard output cannot encode spelt in plain letters."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return text.encode(encoding, _SPELL_OUT).decode(encoding)


@contextmanager
def legible_output() -> Iterator[None]:
    """Within this, all that is printed is `legible`."""
    streams = [s for s in (sys.stdout, sys.stderr) if isinstance(s, io.TextIOWrapper)]
    handlers = [stream.errors for stream in streams]
    for stream in streams:
        stream.reconfigure(errors=_SPELL_OUT)
    try:
        yield
    finally:
        for stream, handler in zip(streams, handlers, strict=True):
            stream.reconfigure(errors=handler)


def _spell_out(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    characters = error.object[error.start : error.end]
    marked = _EXPONENT.sub(r"^\g<0>", characters)
    return "".join(map(_spelling, marked)), error.end


def _spelling(character: str) -> str:
    if character in _SPELLINGS:
        return _SPELLINGS[character]
    decomposed = unicodedata.normalize("NFKD", character)  # as 2 for ², or e and an accent for é
    plain = decomposed.encode("ascii", "ignore").decode()
    return plain or _escaped(character)


def _escaped(character: str) -> str:
    return character.encode("unicode_escape").decode()


codecs.register_error(_SPELL_OUT, _spell_out)
