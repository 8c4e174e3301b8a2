"""Cuts text so that what was `~~struck out~~`, or stood in a `[Comment by Ann: ...]`, is still marked as such."""

import re
from bisect import bisect_left
from typing import NamedTuple

from cm_core.text.markdown import structure

_STRUCK_MARK = "~~"
# Within one paragraph, with no space inside of the marks.
_STRUCK = re.compile(r"(?<!~)(~~)(?![\s~])((?:[^~\n]|~(?!~)|\n(?![ \t]*\n))++)(?<!\s)(~~)(?!~)")
_COMMENT = re.compile(r"(\[Comment(?: by [^\[\]:\n]{1,80})?: )((?:[^\[\]\n]|\[[^\[\]\n]*\])++)(\])")
# What starts a heading, an item, a task or a quotation has to stay in front of the mark.
_LINE_START = re.compile(r"(?:\s|>|#{1,6}\s|[-*+]\s|\d{1,9}[.)]\s|\[[ xX]\]\s)*")
# The end of a span is looked for this far beyond a cut.
_LONGEST_SPAN = 20_000


class _Span(NamedTuple):
    start: int
    end: int
    opening: str
    closing: str


class MarkedText:
    """A text that can be cut anywhere."""

    def __init__(self, text: str) -> None:
        self._text = text
        prose = structure.code_masked(text) if _STRUCK_MARK in text or "[Comment" in text else ""
        # Spans of one kind do not overlap.
        self._spans_by_kind = [_spans(pattern, prose, text) for pattern in (_STRUCK, _COMMENT)]

    def open_at(self, position: int) -> tuple[str, str]:
        """For a cut before this position: what must end the first part, and what must start the second."""
        spans = self._around(position)
        closings = "".join(span.closing for span in reversed(spans))
        openings = "".join(span.opening for span in spans)
        return closings, openings

    def part(self, start: int, end: int, ellipsis: str = "") -> str:
        """The text between two positions, without spaces at its ends. The ellipsis goes inside of the marks."""
        start = self._outside_of_marks(start)
        end = self._outside_of_marks(end)
        text = self._text[start:end].strip()
        if not text:
            return ellipsis
        _, openings = self.open_at(start)
        closings, _ = self.open_at(end)
        return f"{openings}{text}{ellipsis}{closings}"

    def _around(self, position: int) -> list[_Span]:
        """The spans that a cut here would divide, the outer one first."""
        around = []
        for spans in self._spans_by_kind:
            started = bisect_left(spans, position, key=lambda span: span.start)
            if started and position < spans[started - 1].end:
                around.append(spans[started - 1])
        return sorted(around)

    def _outside_of_marks(self, position: int) -> int:
        for span in reversed(self._around(position)):
            if position <= span.start + len(span.opening):
                position = span.start
            elif position >= span.end - len(span.closing):
                position = span.end
        return position


def part(text: str, start: int, end: int, ellipsis: str = "") -> str:
    """Like `MarkedText.part`, for a single cut. Of a long text, only as much is read as that needs."""
    return MarkedText(text[: end + _LONGEST_SPAN]).part(start, end, ellipsis)


def struck(text: str) -> str:
    """The text with each of its lines struck out."""
    first, *others = text.replace(_STRUCK_MARK, "").split("\n")
    return "\n".join([_struck_from(first, 0), *map(_struck_line, others)])


def without_struck(text: str) -> str:
    return structure.sub_in_prose(_STRUCK, lambda _: "", text) if _STRUCK_MARK in text else text


def line_by_line(text: str) -> str:
    """The text with no struck span that is longer than a line, so that it can be cut between lines."""
    if _STRUCK_MARK not in text:
        return text
    return structure.sub_in_prose(_STRUCK, lambda span: struck(span) if "\n" in span else span, text)


def _spans(pattern: re.Pattern[str], prose: str, text: str) -> list[_Span]:
    return [
        _Span(match.start(), match.end(), text[match.start() : match.end(1)], match[3])
        for match in pattern.finditer(prose)
    ]


def _struck_line(line: str) -> str:
    if line.startswith("|"):
        return "|".join(_struck_from(cell, 0) if cell.strip(" :-") else cell for cell in re.split(r"(?<!\\)\|", line))
    start = _LINE_START.match(line)
    return _struck_from(line, start.end() if start else 0)


def _struck_from(line: str, position: int) -> str:
    words = line[position:].strip()
    if not words:
        return line
    return line[:position] + line[position:].replace(words, f"{_STRUCK_MARK}{words}{_STRUCK_MARK}", 1)
