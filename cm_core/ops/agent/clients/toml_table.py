"""Adds one table to the end of a person's TOML file, and takes it out again, so that every other byte stays.

tomlkit keeps comments, but adds blank lines, and moves tables that are out of order. So it only writes the new table.
Each result is parsed, and refused unless it says what it should.
"""

import re
import tomllib
from collections.abc import Iterator
from typing import Any, NamedTuple

import tomlkit

_BYTE_ORDER_MARK = "\ufeff"
_POSSIBLE_HEADER = re.compile(r"^\ufeff?([ \t]*\[.*)$", re.MULTILINE)
# Blank lines and comments at the end of a table are about whatever comes next.
_TRAILING_REMARKS = re.compile(r"(?<=\n)(?:[ \t]*(?:#[^\n]*)?\r?\n)*[ \t]*(?:#[^\n]*)?\Z")


class CannotEdit(ValueError):
    """The text is valid TOML, but its tables are written in a way that cannot be added to or cut apart."""


class _Section(NamedTuple):
    """A header's line and the lines of its values. `end` is where the next header begins."""

    header: str
    start: int
    end: int


def parse(text: str) -> dict[str, Any]:
    """Raises `tomllib.TOMLDecodeError`, whose message has the line."""
    return tomllib.loads(text.removeprefix(_BYTE_ORDER_MARK))


def has_comment(text: str, parent: str, name: str, comment: str) -> bool:
    """Whether `added` has written the table `[parent.name]` with this comment."""
    return any(section.header.rstrip().endswith(f"# {comment}") for section in _sections_of(text, parent, name))


def added(text: str | None, parent: str, name: str, values: dict[str, Any], comment: str) -> str:
    """Returns the text with the table `[parent.name]` at its end. None is a file that does not exist."""
    header, _, body = tomlkit.dumps({parent: {name: values}}).partition("\n")
    table = f"{header} # {comment}\n{body}"
    if text is None:
        return table
    # Always one line break, so that `removed` knows how the text ended.
    addition = f"\n{table}"
    if "\r\n" in text:
        addition = addition.replace("\n", "\r\n")
    expected = parse(text)
    expected[parent] = expected.get(parent, {}) | {name: values}
    return _checked(text + addition, expected, parent)


def removed(text: str, parent: str, name: str) -> str | None:
    """Returns the text without the table and the tables within it, or None if `added` had created the file."""
    expected = parse(text)
    del expected[parent][name]
    sections = _joined(_sections_of(text, parent, name))
    began_with_table = bool(sections) and sections[0].start == 0
    for section in reversed(sections):
        remarks = _TRAILING_REMARKS.search(text, section.start, section.end)
        before = text[: section.start]
        after = text[remarks.start() if remarks else section.end :]
        without_break = before.removesuffix("\n").removesuffix("\r")
        if without_break.endswith("\n") or not after or after.startswith(("\n", "\r\n")):
            before = without_break
        text = before + after
    if began_with_table and not text:
        return None
    return _checked(text, expected, parent)


def _joined(sections: Iterator[_Section]) -> list[_Section]:
    """Makes one section of those that follow each other directly."""
    joined: list[_Section] = []
    for section in sections:
        if joined and joined[-1].end == section.start:
            joined[-1] = joined[-1]._replace(end=section.end)
        else:
            joined.append(section)
    return joined


def _checked(text: str, expected: dict[str, Any], parent: str) -> str:
    try:
        actual = parse(text)
    except tomllib.TOMLDecodeError as error:
        raise CannotEdit from error
    # An empty parent is there only if it has a header of its own. As texts, two of TOML's `nan` are equal.
    if repr(_sorted({parent: {}} | actual)) != repr(_sorted(expected)):
        raise CannotEdit
    return text


def _sorted(value: Any) -> Any:
    if isinstance(value, dict):
        return [(key, _sorted(value[key])) for key in sorted(value)]
    return value


def _sections_of(text: str, parent: str, name: str) -> Iterator[_Section]:
    """Yields the sections of a table and of the tables within it."""
    for section in _sections(text):
        inner = parse(section.header.rstrip()).get(parent)
        if isinstance(inner, dict) and name in inner:
            yield section


def _sections(text: str) -> Iterator[_Section]:
    header = ""
    start = 0
    for match in _POSSIBLE_HEADER.finditer(text):
        try:
            parse(text[start : match.start(1)])
        except tomllib.TOMLDecodeError:
            # This line is within a string or a list.
            continue
        yield _Section(header, start, match.start(1))
        header = match[1]
        start = match.start(1)
    yield _Section(header, start, len(text))
