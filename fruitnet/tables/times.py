"""One date, time of day or duration as people write it. Times are in days, as in a spreadsheet."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from .numerals import LONGEST_VALUE

SECONDS_A_DAY = 86_400
LAST_MONTH = 12
LAST_DAY = 31
# Outside these years, dates are mostly placeholders such as 9999-12-31.
FIRST_PLAUSIBLE_YEAR = 1800
LAST_PLAUSIBLE_YEAR = 2200
MONTH_NAMES = [
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
]  # fmt: skip
MONTHS = {name: number for number, name in enumerate(MONTH_NAMES, 1)}
MONTHS |= {name[:3]: number for number, name in enumerate(MONTH_NAMES, 1)}
MONTHS["sept"] = 9


def _compile(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.VERBOSE | re.IGNORECASE | re.ASCII)


WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?[ ])?"
DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
MONTH = r"(?P<month>[a-z]{3,9})\.?"
YEAR = r"(?P<year>\d{4}|\d\d)"
TIME = r"(?:(?:T|,?[ ](?:at[ ]|-[ ])?)(?P<time>\d.*))?"
# Such as 2024-01-31.
YEAR_FIRST = _compile(rf"(?P<year>\d{{4}})([-/.])(?P<month>\d\d?)\2(?P<day>\d\d?){TIME}")
# Such as 31/01/2024 or 1/31/24. The group named "day" is just the part that comes first.
YEAR_LAST = _compile(rf"(?P<day>\d\d?)(?P<mark>[-/]|\.[ ]?)(?P<month>\d\d?)(?P=mark){YEAR}{TIME}")
# Such as 68/01/31, whose first part can be no day or month.
SHORT_YEAR_FIRST = _compile(
    rf"(?P<year>3[2-9]|[4-9]\d)/(?P<month>0[1-9]|1[0-2])/(?P<day>[0-3]\d){TIME}"
)
NAMED_MONTH = (
    _compile(rf"{WEEKDAY}{DAY}[ /-]{MONTH},?[ /-]{YEAR}{TIME}"),
    _compile(rf"{WEEKDAY}{MONTH}[ /-]{DAY},?[ /-]{YEAR}{TIME}"),
    _compile(rf"(?P<year>\d{{4}})[ /-]{MONTH}[ /-]{DAY}{TIME}"),
    _compile(rf"(?P<day>\d\d){MONTH}{YEAR}{TIME}"),  # 31JAN2024, as SAS and Stata write
)
# A time and its zone, such as 10:30Z or 10:30 +02:00.
ZONE = _compile(r"(?P<clock>.*?)[ ]?(?:Z|UTC|GMT)?(?:(?P<hours>[+-]\d\d?):?(?P<minutes>\d\d)?)?")

# Such as 8:30, 36:00:00.5 or 6 PM.
CLOCK = _compile(
    r"""(?P<hours>\d{1,6})
    (?::(?P<minutes>[0-5]\d))?
    (?::(?P<seconds>[0-5]\d))?
    (?P<fraction>[.,]\d+)?
    (?:[ ]?(?P<am_or_pm>[ap])\.?m\.?)?"""
)
# After a date, digits can only be a time: 10, 1030, 103000, 10h30 or 9:5.
LOOSE_CLOCK = _compile(
    r"""([01]\d|2[0-3]|\d(?=[:h]))  # a part has two digits, unless a mark sets it off
    (?:[:h]?([0-5]\d|(?<=:)\d))?
    (?::?([0-5]\d|(?<=:)\d))?"""
)
# As Python and pandas write durations: "1 day, 2:30:00" and "-1 days +23:00:00".
DAYS_AND_CLOCK = _compile(r"(?P<days>-?\d+)[ ]days?(?:,?[ ]\+?(?P<clock>.+))?")
AMOUNT = r"(\d+(?:\.\d+)?)"
AND = r",?[ ]?(?:and[ ])?"
SPELT_OUT = _compile(  # 1 hour and 30 minutes, or 1h 30m
    rf"""(?:{AMOUNT}[ ]?d(?:ays?)?{AND})?
    (?:{AMOUNT}[ ]?h(?:rs?|ours?)?{AND})?
    (?:{AMOUNT}[ ]?m(?:ins?|inutes?)?{AND})?
    (?:{AMOUNT}[ ]?s(?:ecs?|econds?)?)?"""
)
ISO_DURATION = _compile(  # P1DT2H30M
    rf"P(?=T\d|\d+DT)(?:(\d+)D)?T(?:{AMOUNT}H)?(?:{AMOUNT}M)?(?:{AMOUNT}S)?"
)


class WrittenDate(NamedTuple):
    """A date's parts. Where day and month can be swapped, `day` is the one that came first."""

    year: int
    month: int
    day: int
    time: float  # since midnight, in UTC if a zone was given
    has_century: bool  # the year has four digits
    can_swap: bool  # the form does not say whether the day or the month is first


class Duration(NamedTuple):
    """A length of time, or a time of day as the length of time since midnight."""

    days: float
    is_short: bool = False  # such as 8:30, which could also be minutes and seconds


def is_plausible_year(years: np.ndarray) -> np.ndarray:
    """A mask of the numbers that could be the year of a real date."""
    return (years >= FIRST_PLAUSIBLE_YEAR) & (years <= LAST_PLAUSIBLE_YEAR)


def parse_date(text: str) -> WrittenDate | None:
    """The parts of a date, with or without a time.

    >>> parse_date("31 Jan 68 18:00")
    WrittenDate(year=68, month=1, day=31, time=0.75, has_century=False, can_swap=False)
    """
    if len(text) > LONGEST_VALUE:
        return None
    if match := YEAR_FIRST.fullmatch(text):
        return _date(match, int(match["month"]), can_swap=False)
    if match := _match_year_last(text):
        return _date(match, int(match["month"]), can_swap=True)
    if match := SHORT_YEAR_FIRST.fullmatch(text):
        return _date(match, int(match["month"]), can_swap=False)
    for pattern in NAMED_MONTH:
        match = pattern.fullmatch(text)
        if match and match["month"].lower() in MONTHS:
            return _date(match, MONTHS[match["month"].lower()], can_swap=False)
    return None


def _match_year_last(text: str) -> re.Match[str] | None:
    """A date such as 31/01/68, but not a version such as 1.2.10 or a code such as 20-45-77."""
    match = YEAR_LAST.fullmatch(text)
    if match is None:
        return None
    smaller, larger = sorted([int(match["day"]), int(match["month"])])
    is_possible = 1 <= smaller <= LAST_MONTH and larger <= LAST_DAY
    is_padded = len(match["day"]) == len(match["month"]) == 2
    is_usual = is_padded or match["mark"] == "/" or len(match["year"]) == 4
    return match if is_possible and is_usual else None


def _date(match: re.Match[str], month: int, can_swap: bool) -> WrittenDate | None:
    """The date that was matched, or None if what follows it is no time of day."""
    time = _time_in_utc(match["time"]) if match["time"] else 0.0
    if time is None:
        return None
    has_century = len(match["year"]) == 4
    return WrittenDate(int(match["year"]), month, int(match["day"]), time, has_century, can_swap)


def _time_in_utc(text: str) -> float | None:
    """A time of day, moved to UTC if it has a zone."""
    time = _time_of_day(text)
    if time is not None:
        return time
    zoned = ZONE.fullmatch(text)
    if zoned is None:
        return None
    local_time = _time_of_day(zoned["clock"])
    if local_time is None:
        return None
    zone = zoned.groupdict(default="0")
    offset = _in_days(abs(int(zone["hours"])), int(zone["minutes"]), 0)
    if zone["hours"].startswith("-"):
        return local_time + offset
    return local_time - offset


def _time_of_day(text: str) -> float | None:
    if clock := _parse_clock(text):
        return clock.days if clock.days <= 1 else None
    if match := LOOSE_CLOCK.fullmatch(text):
        hours, minutes, seconds = map(int, match.groups(default="0"))
        return _in_days(hours, minutes, seconds)
    return None


def proven_day_first(texts: Iterable[str]) -> bool | None:
    """Whether the day comes first, if some of these dates prove it and none proves the opposite."""
    orders = set(map(is_day_first, texts)) - {None}
    return orders.pop() if len(orders) == 1 else None


def is_day_first(text: str) -> bool | None:
    """Whether this date has its day before its month, or None if it does not tell."""
    match = _match_year_last(text)
    if match is None:
        return None
    if int(match["month"]) > LAST_MONTH:
        return False
    if int(match["day"]) > LAST_MONTH:
        return True
    if match["mark"].startswith("."):  # countries that write 03.04.2020 put the day first
        return True
    return None


def parse_duration(text: str) -> Duration | None:
    """A duration or a time of day. As in a spreadsheet, 1:30 is an hour and a half.

    >>> [parse_duration(text).days for text in ("36:00:00", "6 PM", "1 day, 6:00:00", "1d 12h")]
    [1.5, 0.75, 1.25, 1.5]
    """
    if not 0 < len(text) <= LONGEST_VALUE:
        return None
    if clock := _parse_clock(text.removeprefix("-")):
        if text.startswith("-"):
            return Duration(-clock.days, clock.is_short)
        return clock
    if match := DAYS_AND_CLOCK.fullmatch(text):
        clock = _parse_clock(match["clock"]) if match["clock"] else Duration(0.0)
        if clock is not None:
            return Duration(int(match["days"]) + clock.days)
    for pattern in (SPELT_OUT, ISO_DURATION):
        if match := pattern.fullmatch(text):
            days, hours, minutes, seconds = map(float, match.groups(default="0"))
            return Duration(days + _in_days(hours, minutes, seconds))
    return None


def _in_days(hours: float, minutes: float, seconds: float) -> float:
    return (hours * 3600 + minutes * 60 + seconds) / SECONDS_A_DAY


def _parse_clock(text: str) -> Duration | None:
    """A time as a clock or a stopwatch shows it."""
    match = CLOCK.fullmatch(text)
    if match is None:
        return None
    has_minutes = match["minutes"] is not None
    has_seconds = match["seconds"] is not None
    has_fraction = match["fraction"] is not None
    am_or_pm = match["am_or_pm"]
    if not has_minutes and (has_fraction or am_or_pm is None):
        return None  # it is a plain number

    parts = match.groupdict(default="0")
    if has_fraction and not has_seconds:  # 1:30.5 is a lap time, of minutes and seconds
        hours = 0
        minutes = int(parts["hours"])
        whole_seconds = parts["minutes"]
    else:
        hours = int(parts["hours"])
        minutes = int(parts["minutes"])
        whole_seconds = parts["seconds"]
    fraction = match["fraction"].replace(",", ".") if has_fraction else ""
    seconds = float(whole_seconds + fraction)

    if am_or_pm is not None:
        if hours > 12:
            return None
        hours %= 12  # 12 AM is midnight
        if am_or_pm.lower() == "p":
            hours += 12
    is_short = not has_seconds and not has_fraction and am_or_pm is None
    return Duration(_in_days(hours, minutes, seconds), is_short)
