"""Dates as people type them, in German and English."""

import calendar
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta

from cm_core.model.errors import BadInput

MONTHS = {
    **dict.fromkeys(["january", "jan", "januar", "jänner"], 1),
    **dict.fromkeys(["february", "feb", "februar"], 2),
    **dict.fromkeys(["march", "mar", "märz", "maerz", "mär", "mrz"], 3),
    **dict.fromkeys(["april", "apr"], 4),
    **dict.fromkeys(["may", "mai"], 5),
    **dict.fromkeys(["june", "jun", "juni"], 6),
    **dict.fromkeys(["july", "jul", "juli"], 7),
    **dict.fromkeys(["august", "aug"], 8),
    **dict.fromkeys(["september", "sep", "sept"], 9),
    **dict.fromkeys(["october", "oct", "oktober", "okt"], 10),
    **dict.fromkeys(["november", "nov"], 11),
    **dict.fromkeys(["december", "dec", "dezember", "dez"], 12),
}
# A year of two digits lies in this century.
_CENTURY = 2000
_DAYS_FROM_TODAY = {"today": 0, "heute": 0, "yesterday": -1, "gestern": -1, "tomorrow": 1, "morgen": 1}

_MONTH = rf"(?P<name>{'|'.join(sorted(MONTHS, key=len, reverse=True))})\.?"
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th|\.)?"
_YEAR = r"(?P<year>\d{4})"
# Patterns for a date in lower case, from the most exact to the least.
FORMS_WITH_MONTH = (
    rf"{_YEAR}[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
    rf"(?P<day>\d\d?)\. ?(?P<month>\d\d?)\. ?{_YEAR}",
    rf"{_DAY}(?: of)?[ -]?{_MONTH},?[ -]{_YEAR}",
    rf"{_MONTH} {_DAY},? {_YEAR}",
    rf"{_MONTH},? {_YEAR}",
    rf"{_YEAR}-(?P<month>\d\d)",
)
# The short forms count only if they are all that was typed. Within a text they could be other numbers.
_ALL_FORMS = (
    *FORMS_WITH_MONTH,
    _YEAR,
    r"(?P<day>\d\d?)\.(?P<month>\d\d?)\.(?P<year>\d\d)",
    rf"(?P<month>\d\d?)[./]{_YEAR}",
)
_QUARTER_FORMS = (rf"q(?P<quarter>[1-4])[ /-]{_YEAR}", rf"{_YEAR}[ /-]?q(?P<quarter>[1-4])")
# In 2/3/2026, the day or the month may come first.
_EITHER_ORDER = r"(\d\d?)[/-](\d\d?)[/-](\d{4}|\d\d)"
_TIME_OF_DAY = r",? (?:at |um )?\d\d?:\d\d(?::\d\d)?(?: ?(?:am|pm|uhr))?$"


@dataclass(frozen=True)
class Period:
    """A day, a month, a quarter or a year, as its first and last day."""

    first: str
    last: str


def parse(text: str, today: str | None = None) -> Period:
    """Reads a typed date. With `today`, words such as "yesterday" count too.

    Raises BadInput for what is no date, or could be two.
    """
    if moment := _iso_moment(text):
        return _day(moment.date())
    typed = re.sub(_TIME_OF_DAY, "", " ".join(text.lower().split()))
    if today and typed in _DAYS_FROM_TODAY:
        return _day(date.fromisoformat(today) + timedelta(_DAYS_FROM_TODAY[typed]))
    try:
        if match := re.fullmatch(_EITHER_ORDER, typed):
            first, second, year = map(int, match.groups())
            return _only_reading(text, first, second, year)
        for form in _ALL_FORMS:
            if match := re.fullmatch(form, typed):
                return period_of(match)
        for form in _QUARTER_FORMS:
            if match := re.fullmatch(form, typed):
                return _quarter(int(match["year"]), int(match["quarter"]))
    except ValueError as error:
        raise BadInput(f'"{text}" is not a day of the calendar.') from error
    raise BadInput(f'"{text}" is not a date. Write it as 2026-03-02, 2.3.2026 or March 2, 2026.')


def period_of(match: re.Match[str]) -> Period:
    """The period that a match of one of the forms names. Raises ValueError for 31 February."""
    parts = match.groupdict()
    year = int(parts["year"])
    if len(parts["year"]) == 2:
        year += _CENTURY
    if not (parts.get("name") or parts.get("month")):
        return Period(date(year, 1, 1).isoformat(), date(year, 12, 31).isoformat())
    month = MONTHS[parts["name"]] if parts.get("name") else int(parts["month"])
    if parts.get("day"):
        return _day(date(year, month, int(parts["day"])))
    first_day = date(year, month, 1)
    _, days_in_month = calendar.monthrange(year, month)
    return Period(first_day.isoformat(), first_day.replace(day=days_in_month).isoformat())


def parse_time(text: str) -> str:
    """A typed time in UTC. One with no zone is the user's, and a plain date stands for its midnight."""
    return stamp(_iso_moment(text) or datetime.fromisoformat(parse(text).first))


def stamp(moment: datetime) -> str:
    """The time as it is stored: in UTC, to the second."""
    # The first and the last day of the calendar cannot be moved to another zone.
    with suppress(ValueError, OverflowError):
        moment = moment.astimezone(UTC)
    return moment.replace(tzinfo=None).isoformat(timespec="seconds") + "Z"


def _iso_moment(text: str) -> datetime | None:
    if not re.match(r"\s*[12]\d{3}-\d\d-\d\d", text):
        return None
    try:
        return datetime.fromisoformat(text.strip())
    except ValueError:
        return None


def _day(day: date) -> Period:
    return Period(day.isoformat(), day.isoformat())


def _quarter(year: int, number: int) -> Period:
    last_month = 3 * number
    _, days_in_month = calendar.monthrange(year, last_month)
    return Period(date(year, last_month - 2, 1).isoformat(), date(year, last_month, days_in_month).isoformat())


def _only_reading(text: str, first: int, second: int, year: int) -> Period:
    """The day that two numbers and a year mean. Raises BadInput if either number could be the month."""
    if year < 100:
        year += _CENTURY
    if first == second or max(first, second) > 12:
        month, day = sorted((first, second))
        return _day(date(year, month, day))
    american = date(year, first, second)
    european = date(year, second, first)
    raise BadInput(
        f'"{text}" can mean {american:%B} {american.day} ({american}) or {european.day} {european:%B} ({european}). '
        "Write the one that you mean as YYYY-MM-DD."
    )
