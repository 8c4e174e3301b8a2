"""Reads a repository's architecture decision records, in English and German, and finds which replaces which."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath

from cm_core.text import naming
from cm_core.text.markdown import header

# These are searched in a record's status.
_SUPERSEDES = re.compile(r"(?i)(?:super[sc]edes|ersetzt(?! durch))\D{0,20}(\d+)")
_SUPERSEDED_BY = re.compile(r"(?i)(?:super[sc]eded|ersetzt durch)(?:\D{0,20}(\d+))?")
_OUTDATED = re.compile(r"(?i)\W*(?:deprecated|rejected|obsolete|abgelehnt|veraltet|verworfen)")


@dataclass(frozen=True)
class Decision:
    path: str
    title: str
    body: str
    # As a note has it: "active", "outdated" or "superseded".
    status: str
    # Each of these is "" if no record states it.
    day: str
    successor: str


@dataclass(frozen=True)
class _Record:
    """What one file states, in its own words."""

    title: str
    body: str
    status: str
    date: str


def read(texts: Mapping[str, str]) -> list[Decision]:
    """Takes each record's text by its path. Records name each other by the number in the file's name."""
    records = {path: _parse(path, text) for path, text in texts.items()}
    path_by_number = {}
    for path in records:
        if number := re.search(r"\d+", PurePosixPath(path).name):
            path_by_number[int(number[0])] = path
    successors = _successors(records, path_by_number)

    decisions = []
    for path, record in records.items():
        successor = successors.get(path, "")
        day = re.search(r"\d{4}-\d\d-\d\d", record.date)
        status = _status_of_note(record.status, has_successor=bool(successor))
        decisions.append(Decision(path, record.title, record.body, status, day[0] if day else "", successor))
    return decisions


def _parse(path: str, text: str) -> _Record:
    head = header.read(text)
    body = text[head.body :].strip()
    return _Record(
        title=str(head.values.get("title") or naming.first_heading(body, deepest=6) or PurePosixPath(path).stem),
        body=body,
        status=str(head.values.get("status") or _stated(body, "status")),
        date=str(head.values.get("date") or _stated(body, "date|datum")),
    )


def _successors(records: Mapping[str, _Record], path_by_number: Mapping[int, str]) -> dict[str, str]:
    """For each record that is replaced, the one that replaces it. Either may say so, and the later one's word wins."""
    successors = {}
    for path, record in records.items():
        superseded = _SUPERSEDED_BY.search(record.status)
        if superseded and superseded[1]:
            successors[path] = path_by_number.get(int(superseded[1]), "")
    for path, record in records.items():
        for number in _SUPERSEDES.findall(record.status):
            if older := path_by_number.get(int(number)):
                successors[older] = path
    return successors


def _status_of_note(stated: str, has_successor: bool) -> str:
    if has_successor or _SUPERSEDED_BY.search(stated):
        return "superseded"
    if _OUTDATED.match(stated):
        return "outdated"
    return "active"


def _stated(body: str, label_pattern: str) -> str:
    """The rest of a line such as "Status: accepted", or a whole section of that name."""
    match = re.search(rf"(?im)^[-*# ]*(?:{label_pattern})\**(?::\**[ \t]*(\S.*)|:?[ \t]*\n((?:(?!#).*\n?)*))", body)
    if not match:
        return ""
    rest_of_line, section = match.groups()
    return str(rest_of_line or section)
