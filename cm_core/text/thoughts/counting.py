"""Counts days, weeks and months in the calendar, from the moment at which something was said."""

import calendar
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, timedelta

SUNDAY = 6
_MIDDLE_OF_MONTH = 15
# February 29 comes back within so many years.
_YEARS_SEARCHED = 8


@dataclass(frozen=True)
class Standpoint:
    """From where a day is counted."""

    now: datetime
    # A task has time until the end of a week or a month, while a date begins with it.
    is_task: bool
    # Whether the words around it tell of the past.
    looks_back: bool
    # A day with no year that lies at most so many days back is that one, and not next year's.
    days_of_grace: int

    @property
    def today(self) -> date:
        return self.now.date()


def nearest(standpoint: Standpoint, occurrence: Callable[[int], date], days_of_grace: int = 0) -> date:
    """The next occurrence, or looking back the last. `occurrence` gives the one so many periods from this one."""
    days = []
    for steps in range(-_YEARS_SEARCHED, _YEARS_SEARCHED + 1):
        with suppress(ValueError):
            days.append(occurrence(steps))
    if standpoint.looks_back:
        return max(day for day in days if day <= standpoint.today)
    return min(day for day in days if day >= standpoint.today - timedelta(days_of_grace))


def in_year(standpoint: Standpoint, years_ahead: int, month: int, day: int) -> date:
    return date(standpoint.today.year + years_ahead, month, day)


def day_of_year(standpoint: Standpoint, day: int, month: int, year: str | None) -> date:
    if year:
        return date(int(year if len(year) == 4 else f"20{year}"), month, day)
    return nearest(standpoint, lambda years: in_year(standpoint, years, month, day), standpoint.days_of_grace)


def coming(earliest: date, weekday: int) -> date:
    return earliest + timedelta((weekday - earliest.weekday()) % 7)


def monday(standpoint: Standpoint, weeks_ahead: int) -> date:
    return standpoint.today + timedelta(days=-standpoint.today.weekday(), weeks=weeks_ahead)


def months_later(day: date, months: int) -> date:
    year, month = divmod(12 * day.year + day.month - 1 + months, 12)
    _, length = calendar.monthrange(year, month + 1)
    return date(year, month + 1, min(day.day, length))


def moved(day: date, unit: str, count: int) -> date:
    if unit in ("month", "monat", "year", "jahr"):
        return months_later(day, count if unit.startswith("mon") else 12 * count)
    return day + timedelta(count * {"day": 1, "tag": 1, "fortnight": 14}.get(unit, 7))


def period(inside: date, unit: str, steps: int) -> tuple[date, date]:
    """The first and the last day of a month, a quarter or a year."""
    months = {"m": 1, "q": 3}.get(unit[0], 12)
    first = months_later(inside.replace(day=1), steps * months - (inside.month - 1) % months)
    return first, months_later(first, months) - timedelta(1)


def within(first: date, last: date, part: str | None, standpoint: Standpoint) -> date:
    """The day that stands for a period, or for its beginning, middle or end."""
    if part is None:
        if standpoint.is_task:
            return last
        return standpoint.today if first <= standpoint.today <= last else first
    if part in ("end", "ende", "late"):
        return last
    if part.startswith("mi"):
        is_month = first.day == 1 and first.month == last.month and last.day > _MIDDLE_OF_MONTH
        return first.replace(day=_MIDDLE_OF_MONTH) if is_month else first + (last - first) / 2
    return first


def easter(year: int) -> date:
    """Easter Sunday, by Gauss's rule, for the years 1900 to 2099."""
    days_to_full_moon = (19 * (year % 19) + 24) % 30
    if days_to_full_moon >= 28:
        days_to_full_moon -= 1
    return coming(date(year, 3, 22) + timedelta(days_to_full_moon), SUNDAY)
