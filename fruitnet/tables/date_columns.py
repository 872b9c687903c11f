"""A column of dates as days: the order of day and month, and the century of two-digit years."""

from dataclasses import replace

import numpy as np
import pandas as pd

from .cells import Distinct, forbid
from .clues import Clues
from .meaning import Meaning
from .times import REAL_YEARS, SHORT_YEAR_FIRST, WrittenDate, order_of

DAY_ZERO = np.datetime64("1899-12-30")  # a spreadsheet's, so that its serial numbers agree
NO_DATE = WrittenDate(year=1, month=1, day=1, time=np.nan, has_century=True, can_swap=False)
LATEST_YEAR = 2039  # two-digit years end by then; it is fixed, so that no result follows the clock
SHORTEST_GAP = 10  # years in a row that no date has, if they are to mark where the dates begin
CLEARLY_LONGER = 1.5  # how many times longer that gap is than any other
WRITE_IN_FULL = "Write YYYY-MM-DD."


def read_dates(
    found: Distinct, dates: list[WrittenDate | None], clues: Clues, remembered: Meaning | None
) -> tuple[np.ndarray, Meaning]:
    """Each row's days since `DAY_ZERO`, given the date in each of the column's different cells."""
    parts = np.array([date or NO_DATE for date in dates], float).T
    year, month, day = parts[:3].astype(int)
    time = parts[3]
    has_century, can_swap = parts[4:].astype(bool)

    if not has_century.all():  # beside 68/01/31, there is no telling what 03/02/05 is
        starts_with_year = [bool(SHORT_YEAR_FIRST.fullmatch(text)) for text in found.texts]
        found.forbid(starts_with_year, f"which seems to start with its year. {WRITE_IN_FULL}")

    day_first = None
    if can_swap.any():
        day_first = _day_first(found, clues, remembered)
        if day_first is None:
            doubtful = can_swap & (day != month)
            found.forbid(doubtful, f"whose day or month could be first. {WRITE_IN_FULL}")
        elif not day_first:
            day[can_swap], month[can_swap] = month[can_swap], day[can_swap]

    if remembered is not None:
        meaning = remembered
        _check_century(found.column, found.by_row(np.where(has_century, year, np.nan)), remembered)
    else:
        _check_year_is_last(found, day, year, can_swap & ~has_century)
        meaning = _century(year[has_century], year[~has_century])
    if meaning.first_year is None:
        found.forbid(~has_century, f"whose century is not clear. {WRITE_IN_FULL}")
    else:
        year = np.where(has_century, year, meaning.first_year + (year - meaning.first_year) % 100)

    months = np.datetime64("0000-01") + (12 * year + month - 1).astype("timedelta64[M]")
    days = months + (day - 1).astype("timedelta64[D]")
    exists = (month >= 1) & (month <= 12) & (days.astype("datetime64[M]") == months)
    found.forbid(~exists, "but the column holds dates, and there is no such day. Correct it.")
    values = (days - DAY_ZERO).astype(float) + time
    return found.by_row(values), replace(meaning, kind="date", day_first=day_first)


def read_timestamps(column: pd.Series, remembered: Meaning | None) -> tuple[np.ndarray, Meaning]:
    """`read_dates` for a data frame's column that has the type of dates already."""
    in_utc = pd.to_datetime(column, utc=True).dt.tz_localize(None)
    moments = in_utc.to_numpy().astype("datetime64[us]")  # nanoseconds span only 584 years
    years = in_utc.dt.year.to_numpy(float)
    if remembered is not None:
        _check_century(column, years, remembered)
    meaning = _century(years[_are_real(years)].astype(int), np.array([], int))
    return (moments - DAY_ZERO) / np.timedelta64(1, "D"), meaning


def _day_first(found: Distinct, clues: Clues, remembered: Meaning | None) -> bool | None:
    """The column's own cells decide, else the rest of the table, else the training table."""
    orders = list(map(order_of, found.texts))
    if True in orders and False in orders:
        first = next(order for order in orders if order is not None)
        example = found.texts[orders.index(first)]
        found.forbid(
            [order is (not first) for order in orders],
            f"but {example!r} has its day or month the other way round. {WRITE_IN_FULL}",
        )
    if True in orders or False in orders:
        return True in orders
    if clues.day_first is not None:
        return clues.day_first
    return remembered.day_first if remembered else None


def _check_year_is_last(
    found: Distinct, day: np.ndarray, year: np.ndarray, are_short: np.ndarray
) -> None:
    """Dates such as 24/01/31 start with the year if that part hardly varies and the last does."""
    if not are_short.any():
        return
    first = day[are_short]
    last = year[are_short]
    are_recent_years = 12 < first.min() < 28  # not the first or the last days of months
    are_days = last.min() >= 1 and last.max() <= 31
    if are_recent_years and are_days and np.ptp(last) > 2 * np.ptp(first) + 10:
        found.forbid(are_short, f"whose year could be first or last. {WRITE_IN_FULL}")


def _century(full_years: np.ndarray, short_years: np.ndarray) -> Meaning:
    """The hundred years that keep the column's dates closest together.

    The last two digits of years lie on a circle, where 00 follows 99. It is cut in the middle of
    the longest gap. So 68 and 77 stay in order, and so do 98 and 03.
    """
    full_years = full_years[_are_real(full_years)]
    endings = np.unique(np.concatenate([full_years % 100, short_years]))
    if len(endings) == 0:
        return Meaning("date")
    gaps = np.diff(endings, append=endings[0] + 100)
    longest = int(gaps.max())
    runner_up = np.delete(gaps, gaps.argmax()).max(initial=0)
    if longest < SHORTEST_GAP or longest < CLEARLY_LONGER * runner_up:
        return Meaning("date")

    last_ending = int(endings[gaps.argmax()])
    if len(full_years):
        typical = int(np.median(full_years))
        last_year = typical + (last_ending - typical) % 100
    else:
        last_year = LATEST_YEAR - (LATEST_YEAR - last_ending) % 100
    first_year = last_year + longest // 2 - 99
    return Meaning("date", first_year=first_year, is_century_assumed=len(full_years) == 0)


def _check_century(column: pd.Series, full_years: np.ndarray, remembered: Meaning) -> None:
    """A year in full can show that the training table's century was assumed wrongly."""
    if remembered.first_year is None or not remembered.is_century_assumed:
        return
    first = remembered.first_year
    last = first + 99
    forbid(
        column,
        _are_real(full_years) & ((full_years < first) | (full_years > last)),
        f"but the two-digit years in training were taken to lie from {first} to {last}. "
        "Train again with the years in full.",
    )


def _are_real(years: np.ndarray) -> np.ndarray:
    earliest, latest = REAL_YEARS
    return (years >= earliest) & (years <= latest)
