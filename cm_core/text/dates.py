"""Dates as people type them, in German and English."""

import calendar
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta

from cm_core.model.errors import BadInput

_MONTH_NAMES = (
    "january jan januar jänner",
    "february feb februar",
    "march mar märz maerz mär mrz",
    "april apr",
    "may mai",
    "june jun juni",
    "july jul juli",
    "august aug",
    "september sep sept",
    "october oct oktober okt",
    "november nov",
    "december dec dezember dez",
)
MONTHS = {name: number for number, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}
_DAYS_FROM_TODAY = {"today": 0, "heute": 0, "yesterday": -1, "gestern": -1, "tomorrow": 1, "morgen": 1}

_MONTH = rf"(?P<name>{'|'.join(sorted(MONTHS, key=len, reverse=True))})\.?"
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th|\.)?"
_YEAR = r"(?P<year>\d{4})"
# From the most exact to the least.
FORMS = (
    rf"{_YEAR}[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
    rf"(?P<day>\d\d?)\. ?(?P<month>\d\d?)\. ?{_YEAR}",
    rf"{_DAY}(?: of)?[ -]?{_MONTH},?[ -]{_YEAR}",
    rf"{_MONTH} {_DAY},? {_YEAR}",
    rf"{_MONTH},? {_YEAR}",
    rf"{_YEAR}-(?P<month>\d\d)",
    _YEAR,
)
_WHOLE_FORMS = (*FORMS, r"(?P<day>\d\d?)\.(?P<month>\d\d?)\.(?P<year>\d\d)", rf"(?P<month>\d\d?)[./]{_YEAR}")
_EITHER_ORDER = r"(\d\d?)[/-](\d\d?)[/-](\d{4}|\d\d)"
_CLOCK = r",? (?:at |um )?\d\d?:\d\d(?::\d\d)?(?: ?(?:am|pm|uhr))?$"


@dataclass(frozen=True)
class Period:
    """A day, a month or a year, as its first and last day."""

    first: str
    last: str


def parse(text: str, today: str | None = None) -> Period:
    """Raises BadInput for what is no date, or could be two. `today` allows words such as "yesterday"."""
    if moment := _iso_moment(text):
        return _day(moment.date())
    typed = re.sub(_CLOCK, "", " ".join(text.lower().split()))
    if today and typed in _DAYS_FROM_TODAY:
        return _day(date.fromisoformat(today) + timedelta(_DAYS_FROM_TODAY[typed]))
    try:
        if found := re.fullmatch(_EITHER_ORDER, typed):
            return _only_reading(text, *map(int, found.groups()))
        for form in _WHOLE_FORMS:
            if found := re.fullmatch(form, typed):
                return period_of(found)
    except ValueError as error:
        raise BadInput(f'"{text}" is not a day of the calendar.') from error
    raise BadInput(f'"{text}" is not a date. Write it as 2026-03-02, 2.3.2026 or March 2, 2026.')


def period_of(found: re.Match[str]) -> Period:
    """The period that a match of one of `FORMS` names. Raises ValueError for 31 February."""
    parts = found.groupdict()
    year = int(parts["year"]) + (2000 if len(parts["year"]) == 2 else 0)
    if not (parts.get("name") or parts.get("month")):
        return Period(date(year, 1, 1).isoformat(), date(year, 12, 31).isoformat())
    month = MONTHS[parts["name"]] if parts.get("name") else int(parts["month"])
    if parts.get("day"):
        return _day(date(year, month, int(parts["day"])))
    return Period(date(year, month, 1).isoformat(), date(year, month, calendar.monthrange(year, month)[1]).isoformat())


def parse_time(text: str) -> str:
    """A moment in UTC. A time with no zone is the user's, and a plain date stands for its midnight."""
    return stamp(_iso_moment(text) or datetime.fromisoformat(parse(text).first))


def stamp(moment: datetime) -> str:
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


def _only_reading(text: str, first: int, second: int, year: int) -> Period:
    year += 2000 * (year < 100)
    if first == second or max(first, second) > 12:
        return _day(date(year, min(first, second), max(first, second)))
    american, european = date(year, first, second), date(year, second, first)
    raise BadInput(
        f'"{text}" can mean {american:%B} {american.day} ({american}) or {european.day} {european:%B} ({european}). '
        "Write the one that you mean as YYYY-MM-DD."
    )
