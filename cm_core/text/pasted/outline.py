"""Finds the parts that carry a pasted text, so that its boilerplate cannot drown them in a search."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache
from itertools import groupby, takewhile
from typing import NamedTuple

from cm_core.text import word_overlap
from cm_core.text.pasted import log_lines, prose, sentences

# Lengths in characters. Up to the first, plain sentences are searched as one question.
_LONGEST_QUESTION = 400
_LONGEST_TITLE = 300
_GIST_LENGTH = 500

# Each part of the focus, and the gist, costs a run of the embedder.
_MOST_IN_FOCUS = 4
_ERRORS_IN_FOCUS = 3
_ERRORS_IN_GIST = 2
_MOST_NAMES = 20
# Two lines that share this much of their words say the same.
_SAME_LINE = 0.7

# A paragraph with this many lines is a program's output, unless most of them are sentences.
_LEAST_LINES_OF_OUTPUT = 5

_COMMENT = re.compile(r"<!--[^<]*?-->")
# Around a block of code, in Markdown or in Jira.
_FENCE = re.compile(r"(?:```+|~~~+)[^`]*$|\{(?:code|noformat)\b[^}]*\}$")
# A heading or another label above a paragraph.
_LABEL = re.compile(r"#{1,6} |h\d\. |\*\*[^*]+\*\*:?$|[\w /]{1,40}:$")
# A label with fewer words of its own is more likely a template's than the writer's.
_LEAST_WORDS_IN_OWN_LABEL = 2
# What says nothing in a template: a ticked box, an empty answer, and a command for a bot.
_FILLER = re.compile(r"[-*] \[[xX]\]|_No response_|/\w+ [~@]")
_OPEN_BOX = re.compile(r"^[-*] \[ \] ")
_TITLE_LABEL = re.compile(r"(?i)# (?=\w)|\**(?:title|titel|summary|subject|betreff)\**:\** ")
_BEFORE_COMMAND = ("$", "+", ">")
_BEFORE_MORE = (":", ",", "：", "，")
_LETTERS = re.compile(r"[^\W\d]{2}")


class Kind(Enum):
    TITLE = auto()
    ERROR = auto()
    # What a person wrote, a sentence at a time.
    PROSE = auto()
    # The rest of a log, the steps of a stack trace, versions and other fields.
    DETAIL = auto()


class Line(NamedTuple):
    """`text` is without what changes from run to run. An error, also as the title, has a `LogLine.severity`."""

    text: str
    kind: Kind
    severity: int = 0


@dataclass(frozen=True)
class Outline:
    # Each line once: the title, the errors, the prose and the details, each with the most telling first.
    lines: tuple[Line, ...]
    # The few lines that most likely say what the text is about.
    focus: tuple[str, ...]
    # The title, the chief errors and the start of the prose, short enough for a model to read.
    gist: str
    # Some of the `log_lines.names_in` it, which the lines have lost.
    names: tuple[str, ...]

    @property
    def has_errors(self) -> bool:
        return any(line.severity for line in self.lines)

    @property
    def is_all_written(self) -> bool:
        """Whether it has nothing that a program printed or a template asked for."""
        return all(line.kind in (Kind.TITLE, Kind.PROSE) for line in self.lines)

    def texts(self, kind: Kind) -> list[str]:
        return _texts(self.lines, kind)


# The steps of one search ask for the same outline.
@lru_cache(maxsize=16)
def of(text: str) -> Outline | None:
    """Returns None for a question or some keywords, which are searched as they are."""
    raw_lines = _raw_lines(text)
    if len(raw_lines) == 1 and len(text) <= _LONGEST_QUESTION and not _is_logged_error(raw_lines[0]):
        return None
    lines = list(dict.fromkeys(_read(raw_lines)))
    is_all_prose = all(line.kind is Kind.PROSE for line in lines)
    if not lines or (is_all_prose and len(text) <= _LONGEST_QUESTION):
        return None
    ordered = _most_telling_first(lines)
    names = sentences.from_both_ends(log_lines.names_in(text))[:_MOST_NAMES]
    return Outline(tuple(ordered), _focus(ordered), _gist(ordered), tuple(names))


def is_report(text: str) -> bool:
    """Whether it has lines that a program printed or a template asked for."""
    pasted = of(text)
    return pasted is not None and not pasted.is_all_written


def _raw_lines(text: str) -> list[str]:
    text = _COMMENT.sub("", log_lines.without_colours(text))
    raw_lines = []
    for line in text.strip().splitlines():
        raw_lines += log_lines.split(line)
    return raw_lines


def _is_logged_error(raw_line: str) -> bool:
    if not log_lines.may_be_error(raw_line):
        return False
    logged = log_lines.read(raw_line)
    return logged.severity >= log_lines.DECLARED and logged.has_changing_parts


def _read(raw_lines: list[str]) -> Iterator[Line]:
    ends = {*raw_lines[:1], *raw_lines[-1:]}
    title_index = _title_index(raw_lines)
    if title_index is not None:
        title = _TITLE_LABEL.sub("", raw_lines[title_index])
        message, severity, *_ = log_lines.read(title)
        yield Line(message, Kind.TITLE, severity if severity >= log_lines.DECLARED else 0)
        raw_lines = [*raw_lines[:title_index], "", *raw_lines[title_index + 1 :]]
    for paragraph, is_code in _paragraphs(raw_lines):
        is_output = is_code or _is_output(paragraph)
        for raw_line in paragraph:
            # People often put their request right before or after a log, with no empty line between.
            is_request = raw_line in ends and _is_request(raw_line)
            yield from _read_line(raw_line, is_output=is_output and not is_request)


def _is_request(raw_line: str) -> bool:
    return (sentences.is_finished(raw_line) or raw_line.endswith(":")) and prose.is_sentence(raw_line)


def _title_index(raw_lines: list[str]) -> int | None:
    """The title is the first line, or the next where that one only hands over, as "Please look at this:" does."""
    indexes = [index for index, raw_line in enumerate(raw_lines) if raw_line][:3]
    # The last line is no title, since nothing follows it.
    candidates = indexes[:-1]
    for index in candidates:
        if _TITLE_LABEL.match(raw_lines[index]):
            return index
    if candidates and (raw_lines[0].endswith(_BEFORE_MORE) or not prose.subject_words(raw_lines[0])):
        candidates = candidates[1:]
    if candidates and _begins_with_title(raw_lines[candidates[0] :]):
        return candidates[0]
    return None


def _begins_with_title(raw_lines: list[str]) -> bool:
    first, second = raw_lines[:2]
    if len(first) > _LONGEST_TITLE or not prose.subject_words(first) or first.endswith(_BEFORE_MORE):
        return False
    if _LABEL.match(first) or _FENCE.match(first):
        return False
    if first.startswith(_BEFORE_COMMAND) or log_lines.has_prefix(first):
        return False
    if not second or _LABEL.match(second):
        return True
    # With no empty line below it, a title shows by its missing full stop.
    paragraph = list(takewhile(bool, raw_lines))
    if sentences.is_finished(first) or not second[0].isupper():
        return False
    return prose.has_plain_words(first) and not _is_output(paragraph)


def _paragraphs(raw_lines: list[str]) -> Iterator[tuple[list[str], bool]]:
    """Yields each paragraph's lines, and whether it stands in a block of code."""
    is_code = False
    for is_fence, run in groupby(raw_lines, key=lambda line: _FENCE.match(line) is not None):
        if is_fence:
            for _ in run:
                is_code = not is_code
            continue
        for has_text, paragraph in groupby(run, key=bool):
            if has_text:
                yield list(paragraph), is_code


def _is_output(paragraph: list[str]) -> bool:
    if len(paragraph) < _LEAST_LINES_OF_OUTPUT:
        return False
    written = [line for line in paragraph if prose.is_sentence(line) and not log_lines.is_printed(line)]
    return 2 * len(written) < len(paragraph)


def _read_line(raw_line: str, *, is_output: bool) -> list[Line]:
    text, severity, is_frame, _ = log_lines.read(_OPEN_BOX.sub("", raw_line))
    if not _LETTERS.search(text):
        return []
    is_output = is_output or log_lines.has_prefix(raw_line)
    if severity >= log_lines.DECLARED or (severity and is_output):
        return [Line(text, Kind.ERROR, severity)]
    if is_output or is_frame:
        return [Line(text, Kind.DETAIL)]
    if _FILLER.match(raw_line) or not prose.subject_words(text):
        return []
    if _LABEL.match(raw_line):
        is_own = len(prose.subject_words(text)) >= _LEAST_WORDS_IN_OWN_LABEL
        return [Line(text.strip("#*: "), Kind.PROSE if is_own else Kind.DETAIL)]
    if prose.is_prose(text):
        return [Line(sentence, Kind.PROSE) for sentence in sentences.split(text) if prose.subject_words(sentence)]
    return [Line(text, Kind.ERROR if severity else Kind.DETAIL, severity)]


def _most_telling_first(lines: list[Line]) -> list[Line]:
    by_kind = {kind: [line for line in lines if line.kind is kind] for kind in Kind}
    # A compiler names the cause first and a stack trace names it last. What lies between mostly follows from those.
    errors = sentences.from_both_ends(by_kind[Kind.ERROR])
    errors.sort(key=lambda line: -line.severity)
    # A log ends with its failure.
    details = by_kind[Kind.DETAIL][::-1]
    return by_kind[Kind.TITLE] + errors + by_kind[Kind.PROSE] + details


def _focus(lines: list[Line]) -> tuple[str, ...]:
    titles = _texts(lines, Kind.TITLE)
    written = _texts(lines, Kind.PROSE)
    questions = [sentence for sentence in written if sentences.is_question(sentence)]
    # Where there is no title, a report begins by saying what is wrong.
    opening = [] if titles else written[:1]
    errors = _distinct(_texts(lines, Kind.ERROR), _ERRORS_IN_FOCUS)
    return tuple(_distinct(titles + errors + questions + opening, _MOST_IN_FOCUS))


def _gist(lines: list[Line]) -> str:
    errors = _distinct(_texts(lines, Kind.ERROR), _ERRORS_IN_GIST)
    body = errors + _texts(lines, Kind.PROSE) or _texts(lines, Kind.DETAIL)
    return " ".join(_texts(lines, Kind.TITLE) + body)[:_GIST_LENGTH]


def _distinct(texts: list[str], most: int) -> list[str]:
    """The first few texts that do not say the same as an earlier one."""
    words_by_text: dict[str, frozenset[str]] = {}
    for text in texts:
        words = word_overlap.words(text)
        if all(word_overlap.overlap(words, earlier) < _SAME_LINE for earlier in words_by_text.values()):
            words_by_text[text] = words
        if len(words_by_text) == most:
            break
    return list(words_by_text)


def _texts(lines: Iterable[Line], kind: Kind) -> list[str]:
    return [line.text for line in lines if line.kind is kind]
