"""Finds the days that a text speaks of: "8 May 2023", "in March", "letzte Woche"."""

import re
from contextlib import suppress
from datetime import date, timedelta

from cm_core.text import dates
from cm_core.text.dates import Period

_WRITTEN_DATES = [re.compile(rf"(?<![\w.-]){form}(?![\w-]|\.\d)") for form in dates.FORMS_WITH_MONTH]
# A year alone may be a version or a port, so it needs a preposition.
_WRITTEN_DATES.append(re.compile(r"\b(?:in|during|of|im jahre?) (?P<year>(?:19|20)\d\d)\b(?![.-]\d)"))
_MONTH_ALONE = re.compile(rf"\b(?:in|im|during|anfang|mitte|ende|early|late|last) (?P<name>{'|'.join(dates.MONTHS)})\b")
_DAYS_BACK = {"today": 0, "heute": 0, "yesterday": 1, "gestern": 1, "vorgestern": 2}
_RECENT_DAY = re.compile(rf"\b({'|'.join(_DAYS_BACK)})\b")
_UNIT = r"(?P<unit>day|tag|week|woche|month|monat|year|jahr)(?:s|n|en|e)?"
_THIS_OR_LAST = re.compile(
    rf"\b(?:(?P<this>this|diese[mnrs]?)|last|letzte[mnrs]?|vorige[mnrs]?|vergangene[mnrs]?) {_UNIT}\b"
)
_AGO = re.compile(
    rf"\b(?P<before>vor )?(?P<count>\d{{1,3}}|an?|one|two|three|eine[mr]|zwei|drei) {_UNIT}(?(before)| ago)\b"
)
# The other words for a count mean one.
_COUNTS = {"two": 2, "zwei": 2, "three": 3, "drei": 3}
# The years in which a month with no year may lie.
_YEARS_BACK = 15
_YEARS_AHEAD = 1


def stated(text: str) -> list[Period]:
    """The dates that are written out in a text, with their year."""
    rest = text.lower()
    if not re.search(r"\d{4}", rest):
        return []
    periods = []
    for pattern in _WRITTEN_DATES:
        for match in pattern.finditer(rest):
            with suppress(ValueError):
                periods.append(dates.period_of(match))
        # "8 May 2023" must not count again as "May 2023".
        rest = pattern.sub(" ", rest)
    return periods


def asked(query: str, today: str) -> list[Period]:
    """The dates that a query states, or else those that depend on today. A month with no year is that of any year."""
    periods = stated(query)
    if periods:
        return periods
    text = query.lower()
    now = date.fromisoformat(today)
    for match in _MONTH_ALONE.finditer(text):
        for year in range(now.year - _YEARS_BACK, now.year + _YEARS_AHEAD + 1):
            periods.append(_month(year, dates.MONTHS[match["name"]]))
    for word in _RECENT_DAY.findall(text):
        periods.append(_period_before(now, "day", _DAYS_BACK[word]))
    for match in _THIS_OR_LAST.finditer(text):
        count = 0 if match["this"] else 1
        periods.append(_period_before(now, match["unit"], count))
    for match in _AGO.finditer(text):
        count = int(match["count"]) if match["count"].isdigit() else _COUNTS.get(match["count"], 1)
        periods.append(_period_before(now, match["unit"], count))
    return periods


def _period_before(now: date, unit: str, count: int) -> Period:
    """The calendar's day, week, month or year that lies this many before the present one."""
    if unit in ("year", "jahr"):
        year = now.year - count
        return Period(f"{year:04}-01-01", f"{year:04}-12-31")
    if unit in ("month", "monat"):
        months_since_year_zero = 12 * now.year + now.month - 1
        year, months_since_january = divmod(months_since_year_zero - count, 12)
        return _month(year, months_since_january + 1)
    if unit in ("week", "woche"):
        monday = now - timedelta(weeks=count, days=now.weekday())
        sunday = monday + timedelta(days=6)
        return Period(monday.isoformat(), sunday.isoformat())
    day = now - timedelta(days=count)
    return Period(day.isoformat(), day.isoformat())


def _month(year: int, month: int) -> Period:
    return dates.parse(f"{year:04}-{month:02}")
