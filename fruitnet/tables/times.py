"""One date, time of day or duration as people write it. Times are in days, as in a spreadsheet."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from .numerals import LONGEST_VALUE

SECONDS_A_DAY = 86_400
REAL_YEARS = (1800, 2200)  # beyond these, dates are mostly stand-ins such as 9999-12-31
MONTH_NAMES = [
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
]  # fmt: skip
MONTHS = {name: n for n, full in enumerate(MONTH_NAMES, 1) for name in (full, full[:3])}
MONTHS["sept"] = 9


def _compile(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.VERBOSE | re.IGNORECASE | re.ASCII)


WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?[ ])?"
DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
MONTH = r"(?P<month>[a-z]{3,9})\.?"
YEAR = r"(?P<year>\d{4}|\d\d)"
TIME = r"(?:(?:T|,?[ ](?:at[ ]|-[ ])?)(?P<time>\d.*))?"
YEAR_FIRST = _compile(rf"(?P<year>\d{{4}})([-/.])(?P<month>\d\d?)\2(?P<day>\d\d?){TIME}")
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
ZONE = _compile(r"(?P<clock>.*?)[ ]?(?:Z|UTC|GMT)?(?:(?P<hours>[+-]\d\d?):?(?P<minutes>\d\d)?)?")

CLOCK = _compile(
    r"""(?P<hours>\d{1,6})
    (?::(?P<minutes>[0-5]\d))?
    (?::(?P<seconds>[0-5]\d))?
    (?P<fraction>[.,]\d+)?
    (?:[ ]?(?P<half>[ap])\.?m\.?)?"""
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
SPELT_OUT = _compile(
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
    has_century: bool
    can_swap: bool


class Duration(NamedTuple):
    """A length of time, or a time of day as the length of time since midnight."""

    days: float
    is_short: bool = False  # such as 8:30, which could also be minutes and seconds


def parse_date(text: str) -> WrittenDate | None:
    """The parts of a date, with or without a time.

    >>> parse_date("31 Jan 68 18:00")
    WrittenDate(year=68, month=1, day=31, time=0.75, has_century=False, can_swap=False)
    """
    if len(text) > LONGEST_VALUE:
        return None
    if match := YEAR_FIRST.fullmatch(text):
        return _date(match, int(match["month"]), can_swap=False)
    if match := _year_last(text):
        return _date(match, int(match["month"]), can_swap=True)
    if match := SHORT_YEAR_FIRST.fullmatch(text):
        return _date(match, int(match["month"]), can_swap=False)
    for pattern in NAMED_MONTH:
        match = pattern.fullmatch(text)
        if match and match["month"].lower() in MONTHS:
            return _date(match, MONTHS[match["month"].lower()], can_swap=False)
    return None


def _year_last(text: str) -> re.Match[str] | None:
    """A date such as 31/01/68, but not a version such as 1.2.10 or a code such as 20-45-77."""
    match = YEAR_LAST.fullmatch(text)
    if match is None:
        return None
    smaller, larger = sorted([int(match["day"]), int(match["month"])])
    is_possible = 1 <= smaller <= 12 and larger <= 31
    is_padded = len(match["day"]) == len(match["month"]) == 2
    is_usual = is_padded or match["mark"] == "/" or len(match["year"]) == 4
    return match if is_possible and is_usual else None


def _date(match: re.Match[str], month: int, can_swap: bool) -> WrittenDate | None:
    time = _time_in_utc(match["time"]) if match["time"] else 0.0
    if time is None:
        return None
    year = match["year"]
    return WrittenDate(int(year), month, int(match["day"]), time, len(year) == 4, can_swap)


def _time_in_utc(text: str) -> float | None:
    time = _time_of_day(text)
    if time is not None:
        return time
    zoned = ZONE.fullmatch(text)
    time = _time_of_day(zoned["clock"]) if zoned else None
    if zoned is None or time is None:
        return None
    hours = zoned["hours"] or "0"
    offset = _in_days(abs(int(hours)), int(zoned["minutes"] or 0), 0)
    return time + offset if hours.startswith("-") else time - offset


def _time_of_day(text: str) -> float | None:
    if clock := _clock(text):
        return clock.days if clock.days <= 1 else None
    if match := LOOSE_CLOCK.fullmatch(text):
        return _in_days(*map(int, match.groups("0")))
    return None


def proven_order(texts: Iterable[str]) -> bool | None:
    """Whether the day comes first, if some of these dates prove it and none proves the opposite."""
    orders = set(map(order_of, texts)) - {None}
    return orders.pop() if len(orders) == 1 else None


def order_of(text: str) -> bool | None:
    """Whether this date has the day first. No country writes the month first with points."""
    match = _year_last(text)
    if match is None:
        return None
    if int(match["month"]) > 12:
        return False
    if int(match["day"]) > 12 or match["mark"].startswith("."):
        return True
    return None


def parse_duration(text: str) -> Duration | None:
    """A duration or a time of day. As in a spreadsheet, 1:30 is an hour and a half.

    >>> [parse_duration(text).days for text in ("36:00:00", "6 PM", "1 day, 6:00:00", "1d 12h")]
    [1.5, 0.75, 1.25, 1.5]
    """
    if not 0 < len(text) <= LONGEST_VALUE:
        return None
    if clock := _clock(text.removeprefix("-")):
        return clock._replace(days=-clock.days) if text.startswith("-") else clock
    match = DAYS_AND_CLOCK.fullmatch(text)
    if match and (clock := _clock(match["clock"] or "0:00")):
        return Duration(int(match["days"]) + clock.days)
    if match := SPELT_OUT.fullmatch(text) or ISO_DURATION.fullmatch(text):
        days, hours, minutes, seconds = map(float, match.groups("0"))
        return Duration(days + _in_days(hours, minutes, seconds))
    return None


def _in_days(hours: float, minutes: float, seconds: float) -> float:
    return (hours * 3600 + minutes * 60 + seconds) / SECONDS_A_DAY


def _clock(text: str) -> Duration | None:
    match = CLOCK.fullmatch(text)
    if match is None:
        return None
    hours, minutes, seconds, fraction, half = match.groups("")
    if not minutes and (fraction or not half):
        return None  # a plain number
    if fraction and not seconds:  # 1:30.5 is a lap time
        hours, minutes, seconds = "0", hours, minutes
    hour = int(hours)
    if half:
        if hour > 12:
            return None
        hour = hour % 12 + (12 if half in "pP" else 0)
    second = float((seconds or "0") + fraction.replace(",", "."))
    return Duration(_in_days(hour, int(minutes or 0), second), is_short=not seconds and not half)
