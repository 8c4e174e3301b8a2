"""The day that a note is from, as its properties, its name or its folder say. Any copy changes a file's own time."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import date
from functools import lru_cache
from typing import Any, NamedTuple

from cm_core.model.errors import BadInput
from cm_core.text import conflict_copies, dates


class PeriodicNotes(NamedTuple):
    """Where a vault keeps its daily, weekly or monthly notes, and how it names them, in the notation of Moment.js."""

    folder: str
    format: str


# In lower case and without separators. The first that has a date counts.
_DATE_PROPERTIES = ("date", "datum", "day", "created", "datecreated", "createdat", "creationdate", "erstellt")
_WIKILINK = re.compile(r"\[\[([^\[\]|#]+)[^\[\]]*\]\]")

_YEAR = r"(?P<year>(?:19|20)\d\d)"
_MONTH_NAME = rf"(?P<name>{'|'.join(sorted(dates.MONTHS, key=len, reverse=True))})"
_DAY = r"(?P<day>\d\d?)"
# The forms that need no settings, since they can be read in only one way.
_DAYS_IN_NAME = (
    rf"{_YEAR}(?P<gap>[-._ ])(?P<month>\d\d?)(?P=gap){_DAY}",
    rf"{_DAY}\. ?(?P<month>\d\d?)\. ?{_YEAR}",
    rf"(?P<day>1[3-9]|[23]\d)[-_](?P<month>\d\d?)[-_]{_YEAR}",
    rf"(?P<month>\d\d?)[-_.](?P<day>1[3-9]|[23]\d)[-_.]{_YEAR}",
    rf"{_DAY}(?:st|nd|rd|th|\.)?[ -]?{_MONTH_NAME}\.?,?[ -]?{_YEAR}",
    rf"{_MONTH_NAME}\.? {_DAY}(?:st|nd|rd|th)?,? {_YEAR}",
    # As in a Zettelkasten, with or without the time.
    rf"^{_YEAR}(?P<month>\d\d)(?P<day>\d\d)(?:\d{{4}}|\d{{6}})?",
)
_PERIODS_AS_NAME = (
    rf"{_YEAR}-(?P<month>\d\d)",
    rf"{_YEAR}-k?w(?P<week>\d\d?)",
    rf"{_YEAR}-q(?P<quarter>[1-4])",
)
# As in 2025/03/22.md and 2025/03-March/22/standup.md.
_DAY_AS_FOLDERS = rf"(?:^|/){_YEAR}/(?:\d{{4}}-)?(?P<month>\d\d)(?:[- ][^\W\d]+)?/(?P<day>\d\d)(?:[- ][^\W\d]+)?(?:/|$)"

_MOMENT_TOKEN = re.compile(r"\[[^\[\]]*\]|Do|([A-Za-z])\1*|.")
# For each token, the part of the date that it gives, and its pattern.
_MOMENT_PARTS = {
    **dict.fromkeys(["YYYY", "gggg", "GGGG"], ("year", r"\d{4}")),
    **dict.fromkeys(["YY", "gg", "GG"], ("year", r"\d\d")),
    **dict.fromkeys(["MMMM", "MMM"], ("name", r"[^\W\d]+\.?")),
    **dict.fromkeys(["MM", "M"], ("month", r"\d\d?")),
    **dict.fromkeys(["DD", "D"], ("day", r"\d\d?")),
    "Do": ("day", r"\d\d?(?:st|nd|rd|th|\.)"),
    **dict.fromkeys(["ww", "w", "WW", "W"], ("week", r"\d\d?")),
    "Q": ("quarter", r"[1-4]"),
    **dict.fromkeys(["dddd", "ddd", "dd"], ("weekday", r"[^\W\d]+\.?")),
    **dict.fromkeys(["HH", "H", "hh", "h", "mm", "ss", "d", "E", "e"], ("other", r"\d\d?")),
}
_CENTURY = 2000
_MONTHS_IN_QUARTER = 3


def stated_day(path: str, properties: Mapping[str, Any], periodic: Sequence[PeriodicNotes] = ()) -> str | None:
    """`path` is the note's within its vault. A week, a month or a quarter gives its first day."""
    return in_properties(properties, periodic) or in_path(path, periodic)


def in_properties(properties: Mapping[str, Any], periodic: Sequence[PeriodicNotes] = ()) -> str | None:
    by_name = {re.sub(r"[\s_-]", "", name).lower(): value for name, value in properties.items()}
    days = (_in_value(by_name[name], periodic) for name in _DATE_PROPERTIES if name in by_name)
    return next(filter(None, days), None)


def in_path(path: str, periodic: Sequence[PeriodicNotes] = ()) -> str | None:
    # The name of a conflict copy has the day of the conflict.
    original = conflict_copies.original_of(path) or path
    without_suffix = re.sub(r"\.(?:md|markdown)$", "", unicodedata.normalize("NFC", original).lower())
    if not re.search(r"\d\d", without_suffix):
        return None
    days = (_day_of(match) for match in _matches(without_suffix, periodic) if match)
    return next(filter(None, days), None)


def _in_value(value: Any, periodic: Sequence[PeriodicNotes]) -> str | None:
    """A date, or a link to a daily note."""
    match value:
        case [[str() as unquoted]]:
            # Without quotes, YAML reads `[[Name]]` as a list in a list.
            return _in_value(f"[[{unquoted}]]", periodic)
        case [str() as only]:
            return _in_value(only, periodic)
        case str() if link := _WIKILINK.fullmatch(value.strip()):
            names = [PeriodicNotes("", notes.format.rpartition("/")[2]) for notes in periodic]
            return in_path(link[1], names)
        case str():
            with suppress(BadInput):
                return dates.parse(value).first
            # Such as "Sunday, March 16th 2025, 9:05 pm".
            return _day_in_name(value.lower())
    return None


def _matches(path: str, periodic: Sequence[PeriodicNotes]) -> Iterator[re.Match[str] | None]:
    """The readings of a path, from the surest to the least sure."""
    *folders, name = path.split("/")
    for notes in periodic:
        folder = notes.folder.lower().strip("/")
        if not folder or path.startswith(f"{folder}/"):
            yield _moment_pattern(notes.format).search(path)
    for form in _DAYS_IN_NAME:
        yield _search(form, name)
    for form in _PERIODS_AS_NAME:
        yield re.fullmatch(form, name)
    yield re.search(_DAY_AS_FOLDERS, path)
    for folder in reversed(folders):
        for form in _DAYS_IN_NAME:
            yield _search(f"^{form}", folder)


def _day_in_name(name: str) -> str | None:
    days = (_day_of(match) for form in _DAYS_IN_NAME if (match := _search(form, name)))
    return next(filter(None, days), None)


def _search(form: str, name: str) -> re.Match[str] | None:
    """Not within a longer number or word, such as a version or an id."""
    return re.search(rf"(?<![^\W_])(?<!\d\.){form}(?!\d)", name)


@lru_cache(maxsize=32)
def _moment_pattern(moment_format: str) -> re.Pattern[str]:
    pieces = []
    seen: Counter[str] = Counter()
    for match in _MOMENT_TOKEN.finditer(moment_format):
        token = match[0]
        if token in _MOMENT_PARTS:
            part, pattern = _MOMENT_PARTS[token]
            # A format may have the year twice, as in YYYY/YYYY-MM-DD.
            pieces.append(f"(?P<{part}{seen[part] or ''}>{pattern})")
            seen[part] += 1
        else:
            pieces.append(re.escape(token.lower().removeprefix("[").removesuffix("]")))
    return re.compile(f"(?:^|/){''.join(pieces)}(?: [^/]*)?$")


def _day_of(match: re.Match[str]) -> str | None:
    """The first day of the period that was matched, or None if the calendar has no such day."""
    parts = match.groupdict()
    try:
        year = int(parts["year"])
        if len(parts["year"]) == 2:
            year += _CENTURY
        if "week" in parts and "day" not in parts:
            return date.fromisocalendar(year, int(parts["week"]), 1).isoformat()
        day = int(parts.get("day", "1").rstrip("stndrh."))
        return date(year, _month_of(parts), day).isoformat()
    except (KeyError, ValueError):
        return None


def _month_of(parts: dict[str, str]) -> int:
    if "month" in parts:
        return int(parts["month"])
    if "name" in parts:
        return dates.MONTHS[parts["name"].rstrip(".")]
    return (int(parts.get("quarter", "1")) - 1) * _MONTHS_IN_QUARTER + 1
