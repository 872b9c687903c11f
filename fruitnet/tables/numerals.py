"""Numbers as people write them: 1,234.5 and 1.234,5 and (12) and 45% and $3."""

import re

CURRENCIES = "$€£¥₹"
PLAIN = str.maketrans("\u2212\u2013\uff0d\uff0e\uff0c\u2019\xa0\u202f\u2009", "---.,'   ")


def _pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"[1-9]\d{{0,2}}(?:,\d\d)*(?:[{thousands} ']\d{{3}})+|\d*"
    whole = whole if thousands == "," else whole.replace(r"(?:,\d\d)*", "")  # 1,23,456 is Indian
    return re.compile(rf"([+-]?)(?=[{decimal}]?\d)({whole})(?:[{decimal}](\d*))?([eE][+-]?\d+)?")


PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}
DRESSING = re.compile(rf"\s?[{CURRENCIES}]\s?|\s?%$")


def readings(text: str) -> dict[str, float]:
    """The value of `text` with each decimal mark that it can be read with.

    >>> readings("1,234"), readings("(1.234,5)"), readings("apple")
    ({'.': 1234.0, ',': 1.234}, {',': -1234.5}, {})
    """
    if text[:1].isalpha():
        return {}
    bare = DRESSING.sub("", text if text.isascii() else text.translate(PLAIN), count=1)
    if bare.endswith("-") or (bare.startswith("(") and bare.endswith(")")):
        bare = "-" + (bare[:-1] if bare.endswith("-") else bare[1:-1])
    found = {}
    for mark, pattern in PATTERNS.items():
        if match := pattern.fullmatch(bare):
            sign, whole, fraction, exponent = match.groups("")
            digits = whole if whole.isdigit() else re.sub(r"\D", "", whole)
            value = float(f"{sign}{digits}.{fraction}{exponent}")
            found[mark] = value / 100 if text.endswith("%") else value
    return found
