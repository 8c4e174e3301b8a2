"""Finds the days that a text speaks of: "8 May 2023", "in March", "letzte Woche"."""

import re
from contextlib import suppress
from datetime import date, timedelta

from cm_core.text import dates
from cm_core.text.dates import Period

# A year alone may be a version or a port, so it needs a preposition.
_DATED = [re.compile(rf"(?<![\w.-]){form}(?![\w-]|\.\d)") for form in dates.FORMS[:-1]]
_DATED.append(re.compile(r"\b(?:in|during|of|im jahre?) (?P<year>(?:19|20)\d\d)\b(?![.-]\d)"))
_MONTH_ALONE = re.compile(rf"\b(?:in|im|during|anfang|mitte|ende|early|late|last) (?P<name>{'|'.join(dates.MONTHS)})\b")
_BACK = {"today": 0, "heute": 0, "yesterday": 1, "gestern": 1, "vorgestern": 2}
_DAY = re.compile(rf"\b({'|'.join(_BACK)})\b")
_UNIT = r"(?P<unit>day|tag|week|woche|month|monat|year|jahr)(?:s|n|en|e)?"
_SPAN = re.compile(rf"\b(?:(?P<this>this|diese[mnrs]?)|last|letzte[mnrs]?|vorige[mnrs]?|vergangene[mnrs]?) {_UNIT}\b")
_AGO = re.compile(
    rf"\b(?P<before>vor )?(?P<count>\d{{1,3}}|an?|one|two|three|eine[mr]|zwei|drei) {_UNIT}(?(before)| ago)\b"
)
_COUNTS = {"two": 2, "zwei": 2, "three": 3, "drei": 3}
_YEARS_BACK = 15


def stated(text: str) -> list[Period]:
    """The dates that are written out."""
    found, rest = [], text.lower()
    for pattern in _DATED if re.search(r"\d{4}", rest) else ():
        for match in pattern.finditer(rest):
            with suppress(ValueError):
                found.append(dates.period_of(match))
        rest = pattern.sub(" ", rest)
    return found


def asked(query: str, today: str) -> list[Period]:
    """Also those that depend on today. A month with no year is that month in any year."""
    if found := stated(query):
        return found
    text, now = query.lower(), date.fromisoformat(today)
    for match in _MONTH_ALONE.finditer(text):
        found += (_month(year, dates.MONTHS[match["name"]]) for year in range(now.year - _YEARS_BACK, now.year + 2))
    found += (_before(now, "day", _BACK[word]) for word in _DAY.findall(text))
    found += (_before(now, match["unit"], 0 if match["this"] else 1) for match in _SPAN.finditer(text))
    for match in _AGO.finditer(text):
        count = int(match["count"]) if match["count"].isdigit() else _COUNTS.get(match["count"], 1)
        found.append(_before(now, match["unit"], count))
    return found


def _before(now: date, unit: str, count: int) -> Period:
    if unit in ("year", "jahr"):
        return Period(f"{now.year - count:04}-01-01", f"{now.year - count:04}-12-31")
    if unit in ("month", "monat"):
        year, month = divmod(12 * now.year + now.month - 1 - count, 12)
        return _month(year, month + 1)
    days = 7 if unit in ("week", "woche") else 1
    first = now - timedelta(days * count + (now.weekday() if days == 7 else 0))
    return Period(first.isoformat(), (first + timedelta(days - 1)).isoformat())


def _month(year: int, month: int) -> Period:
    return dates.parse(f"{year:04}-{month:02}")
