"""A column of dates as days: the order of day and month, and the century of two-digit years."""

from dataclasses import replace

import numpy as np
import pandas as pd

from .cells import Distinct, forbid
from .clues import Clues
from .meaning import Meaning
from .times import (
    LAST_DAY,
    LAST_MONTH,
    SHORT_YEAR_FIRST,
    WrittenDate,
    is_day_first,
    is_plausible_year,
)

DAY_ZERO = np.datetime64("1899-12-30")  # spreadsheets count from it, so their serial numbers agree
# Stands in for a missing date. Its time is NaN, so its value is NaN too.
NO_DATE = WrittenDate(year=1, month=1, day=1, time=np.nan, has_century=True, can_swap=False)
CENTURY = 100
LATEST_YEAR = 2039  # for two-digit years; it is fixed, so that no result depends on today's date
SHORTEST_GAP = 10  # years in a row that no date has, if they are to mark where the dates begin
CLEARLY_LONGER = 1.5  # how many times longer that gap must be than any other
SHORTEST_MONTH = 28  # days
EXTRA_SPREAD = 10  # days must vary by this much more than twice what the years do, to stand out
WRITE_IN_FULL = "Write YYYY-MM-DD."


def read_dates(
    unique: Distinct, dates: list[WrittenDate | None], clues: Clues, remembered: Meaning | None
) -> tuple[np.ndarray, Meaning]:
    """Each row's days since `DAY_ZERO`, given the date in each of the column's different cells."""
    filled = [NO_DATE if date is None else date for date in dates]
    year = np.array([date.year for date in filled], int)
    month = np.array([date.month for date in filled], int)
    day = np.array([date.day for date in filled], int)
    time = np.array([date.time for date in filled], float)
    has_century = np.array([date.has_century for date in filled], bool)
    can_swap = np.array([date.can_swap for date in filled], bool)

    if not has_century.all():  # beside 68/01/31, there is no telling what 03/02/05 is
        starts_with_year = [bool(SHORT_YEAR_FIRST.fullmatch(text)) for text in unique.texts]
        unique.forbid(starts_with_year, f"which seems to start with its year. {WRITE_IN_FULL}")

    day_first = None
    if can_swap.any():
        day_first = _day_first(unique, clues, remembered)
        if day_first is None:
            is_ambiguous = can_swap & (day != month)
            unique.forbid(is_ambiguous, f"whose day or month could be first. {WRITE_IN_FULL}")
        elif not day_first:
            day[can_swap], month[can_swap] = month[can_swap], day[can_swap]

    if remembered is not None:
        meaning = remembered
        full_years = np.where(has_century, year, np.nan)
        _check_century(unique.column, unique.by_row(full_years), remembered)
    else:
        _check_year_is_last(unique, day, year, can_swap & ~has_century)
        meaning = _choose_century(year[has_century], year[~has_century])
    if meaning.first_year is None:
        unique.forbid(~has_century, f"whose century is not clear. {WRITE_IN_FULL}")
    else:
        completed = meaning.first_year + (year - meaning.first_year) % CENTURY
        year = np.where(has_century, year, completed)

    values = _serial_days(unique, year, month, day) + time
    return unique.by_row(values), replace(meaning, kind="date", day_first=day_first)


def read_timestamps(column: pd.Series, remembered: Meaning | None) -> tuple[np.ndarray, Meaning]:
    """`read_dates` for a data frame's column that has the type of dates already."""
    in_utc = pd.to_datetime(column, utc=True).dt.tz_localize(None)
    moments = in_utc.to_numpy().astype("datetime64[us]")  # nanoseconds span only 584 years
    years = in_utc.dt.year.to_numpy(float)
    if remembered is not None:
        _check_century(column, years, remembered)
    full_years = years[is_plausible_year(years)].astype(int)
    meaning = _choose_century(full_years, short_years=np.array([], int))
    return (moments - DAY_ZERO) / np.timedelta64(1, "D"), meaning


def _serial_days(
    unique: Distinct, year: np.ndarray, month: np.ndarray, day: np.ndarray
) -> np.ndarray:
    """Whole days since `DAY_ZERO`. A date such as 31 February is refused."""
    months_since_year_zero = LAST_MONTH * year + month - 1
    months = np.datetime64("0000-01") + months_since_year_zero.astype("timedelta64[M]")
    dates = months + (day - 1).astype("timedelta64[D]")
    month_exists = (month >= 1) & (month <= LAST_MONTH)
    stays_in_month = dates.astype("datetime64[M]") == months
    exists = month_exists & stays_in_month
    unique.forbid(~exists, "but the column holds dates, and there is no such day. Correct it.")
    return (dates - DAY_ZERO).astype(float)


def _day_first(unique: Distinct, clues: Clues, remembered: Meaning | None) -> bool | None:
    """The column's own cells decide, else the rest of the table, else the training table."""
    orders = [is_day_first(text) for text in unique.texts]
    proven = [order for order in orders if order is not None]
    if proven:
        day_first = proven[0]
        example = unique.texts[orders.index(day_first)]
        unique.forbid(
            [order is not None and order != day_first for order in orders],
            f"but {example!r} has its day or month the other way round. {WRITE_IN_FULL}",
        )
        return day_first
    if clues.day_first is not None:
        return clues.day_first
    return remembered.day_first if remembered else None


def _check_year_is_last(
    unique: Distinct, day: np.ndarray, year: np.ndarray, is_short: np.ndarray
) -> None:
    """Refuse dates such as 24/01/31 if their first part behaves like a year, and the last a day.

    `is_short` marks the dates whose three parts are all numbers of at most two digits.
    """
    if not is_short.any():
        return
    first = day[is_short]
    last = year[is_short]
    # Real days that hardly vary are usually the first or the last of each month.
    first_may_be_years = LAST_MONTH < first.min() < SHORTEST_MONTH
    last_may_be_days = last.min() >= 1 and last.max() <= LAST_DAY
    last_varies_more = np.ptp(last) > 2 * np.ptp(first) + EXTRA_SPREAD
    if first_may_be_years and last_may_be_days and last_varies_more:
        unique.forbid(is_short, f"whose year could be first or last. {WRITE_IN_FULL}")


def _choose_century(full_years: np.ndarray, short_years: np.ndarray) -> Meaning:
    """A meaning whose `first_year` starts the century that keeps the dates closest together.

    The last two digits of years lie on a circle, where 00 follows 99. It is cut in the middle of
    the longest gap. So 68 and 77 stay in order, and so do 98 and 03. If no gap stands out,
    `first_year` is None.
    """
    full_years = full_years[is_plausible_year(full_years)]
    endings = np.unique(np.concatenate([full_years % CENTURY, short_years]))
    if len(endings) == 0:
        return Meaning("date")
    gaps = np.diff(endings, append=endings[0] + CENTURY)
    longest = int(gaps.max())
    second_longest = np.delete(gaps, gaps.argmax()).max(initial=0)
    if longest < SHORTEST_GAP or longest < CLEARLY_LONGER * second_longest:
        return Meaning("date")

    last_ending = int(endings[gaps.argmax()])  # the dates end where the longest gap begins
    if len(full_years):
        typical = int(np.median(full_years))
        last_year = typical + (last_ending - typical) % CENTURY
    else:
        last_year = LATEST_YEAR - (LATEST_YEAR - last_ending) % CENTURY
    middle_of_gap = last_year + longest // 2
    first_year = middle_of_gap + 1 - CENTURY
    return Meaning("date", first_year=first_year, is_century_assumed=len(full_years) == 0)


def _check_century(column: pd.Series, full_years: np.ndarray, remembered: Meaning) -> None:
    """A year in full can show that the training table's century was assumed wrongly."""
    if remembered.first_year is None or not remembered.is_century_assumed:
        return
    first = remembered.first_year
    last = first + CENTURY - 1
    is_outside = (full_years < first) | (full_years > last)
    forbid(
        column,
        is_plausible_year(full_years) & is_outside,
        f"but the two-digit years in training were taken to lie from {first} to {last}. "
        "Train again with the years in full.",
    )
