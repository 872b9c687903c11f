"""The units and currencies that fruitnet knows by name."""

from functools import lru_cache

PERCENT = "%"

# A currency goes by its sign, if it has one of its own.
CURRENCY_NAMES = {
    "USD": "$", "US$": "$", "EUR": "€", "GBP": "£", "JPY": "¥", "INR": "₹", "KRW": "₩",
    "RUB": "₽", "TRY": "₺", "BRL": "R$", "AUD": "A$", "CAD": "C$", "PLN": "zł", "CZK": "Kč",
}  # fmt: skip
CURRENCIES = {*CURRENCY_NAMES.values(), "CHF", "CNY", "DKK", "MXN", "NOK", "NZD", "SEK", "ZAR"}

# Each unit's size, among the units that it can be converted to. A year is 365.25 days.
SIZES = {
    "length": {
        "nm": 1e-9, "µm": 1e-6, "mm": 1e-3, "cm": 1e-2, "m": 1, "km": 1e3,
        "in": 0.0254, "ft": 0.3048, "yd": 0.9144, "mi": 1609.344,
    },
    "mass": {"µg": 1e-6, "mg": 1e-3, "g": 1, "kg": 1e3, "oz": 28.349523125, "lb": 453.59237},
    "volume": {"ml": 1e-3, "cl": 1e-2, "dl": 1e-1, "l": 1},
    "time": {
        "ms": 1e-3, "s": 1, "min": 60, "h": 3600,
        "day": 86_400, "week": 604_800, "month": 2_629_800, "year": 31_557_600,
    },
    "speed": {"m/s": 3.6, "km/h": 1, "mph": 1.609344},
    "frequency": {"Hz": 1, "kHz": 1e3, "MHz": 1e6, "GHz": 1e9},
    "storage": {"kB": 1e3, "MB": 1e6, "GB": 1e9, "TB": 1e12},
}  # fmt: skip
DIMENSIONS = {unit: dimension for dimension, sizes in SIZES.items() for unit in sizes}
SPELLINGS = {unit.lower(): unit for unit in DIMENSIONS} | {
    "um": "µm", "μm": "µm", "metre": "m", "meter": "m", "inch": "in", "inches": "in",
    "foot": "ft", "feet": "ft", "mile": "mi", "μg": "µg", "mcg": "µg", "gram": "g", "lbs": "lb",
    "kgs": "kg", "litre": "l", "liter": "l", "sec": "s", "second": "s", "minute": "min",
    "hr": "h", "hrs": "h", "hour": "h", "yr": "year", "yrs": "year", "kph": "km/h",
}  # fmt: skip
SYMBOLS = {"L": "l", '"': "in", "″": "in", "℃": "°C", "℉": "°F"}


@lru_cache(maxsize=1024)  # it is called for every cell, and a column has few units
def standard_name(unit: str) -> str:
    """One name for all the spellings of a unit, known or not.

    >>> [standard_name(unit) for unit in ("KG", "hours", "EUR", "rooms", "G")]
    ['kg', 'h', '€', 'room', 'G']
    """
    if unit in CURRENCY_NAMES:
        return CURRENCY_NAMES[unit]
    if len(unit) == 1:  # a single letter keeps its case, since 5G is not 5 grams
        return SYMBOLS.get(unit, unit)
    if unit.lower() in SPELLINGS:
        return SPELLINGS[unit.lower()]
    is_word = len(unit) > 3 and unit.isalpha()  # in a short symbol, such as fps, s is no plural
    singular = unit.removesuffix("s") if is_word else unit
    return SPELLINGS.get(singular.lower(), singular)


def is_measure(unit: str) -> bool:
    """Whether this is a unit such as mm, rather than a currency, per cent or nothing."""
    return unit not in CURRENCIES and unit not in (PERCENT, "")


def conversion(unit: str, target: str) -> float | None:
    """What a number in `unit` is multiplied by to be in `target`, or None if there is no way."""
    if unit == target:
        return 1.0
    if unit not in DIMENSIONS or DIMENSIONS[unit] != DIMENSIONS.get(target):
        return None
    sizes = SIZES[DIMENSIONS[unit]]
    return sizes[unit] / sizes[target]
