"""Finds the parts that carry a pasted text, so that its boilerplate cannot drown them in a search."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache
from itertools import groupby, takewhile
from typing import NamedTuple

from cm_core.text import word_overlap
from cm_core.text.pasted import log_lines, sentences
from cm_core.text.stopwords import STOP_WORDS

# Lengths in characters. Up to the first, plain sentences are searched as one question.
_LONGEST_QUESTION = 400
_LONGEST_TITLE = 300
_GIST_LENGTH = 500

# Each part of the focus, and the gist, costs a run of the embedder.
_MOST_IN_FOCUS = 4
_ERRORS_IN_FOCUS = 3
_ERRORS_IN_GIST = 2
# Two lines that share this much of their words say the same.
_SAME_LINE = 0.7

# A sentence has this many words, and of those these shares are plain words and stop words.
_LEAST_WORDS = 3
_PLAIN_SHARE = 0.6
_STOP_SHARE = 0.2
# A paragraph with this many lines is a program's output, unless most of them are sentences.
_LEAST_LINES_OF_OUTPUT = 5

_COMMENT = re.compile(r"<!--[^<]*?-->")
# Around a block of code, in Markdown or in Jira.
_FENCE = re.compile(r"(?:```+|~~~+)[^`]*$|\{(?:code|noformat)\b[^}]*\}$")
# What a template puts around the answers: headings, labels, boxes to tick, and commands for a bot.
_TEMPLATE = re.compile(r"#{1,6} |h\d\. |[-*] \[[ xX]\]|\*\*[^*]+\*\*:?$|[\w /]{1,40}:$|_No response_|/\w+ [~@]")
# Such as "User Agent: ..." and "- OS: Debian 12".
_FIELD = re.compile(r"(?:[-*] )?\**[^\W\d][\w /-]{1,30}\**:\**\s")
_PLAIN_WORD = re.compile(r"[(\"']?[^\W\d_][^\W\d_A-Z]*(?:['’-][^\W\d_]+)*[)\"']?[.,;:!?]*")
_TITLE_LABEL = re.compile(r"(?i)# (?=\w)|\**(?:title|titel|summary|subject|betreff)\**:\** ")
_BEFORE_COMMAND = ("$", "+", ">")
# The words with which people hand over any failure, and with which templates ask about it.
_ASKING_ENGLISH = """
hi hello hey everyone team please thanks help fix take look check see get getting got keep keeps still here following
below above idea ideas going go goes wrong happened happen happens happening mean means cause reproduce expected
fail fails failed failing broken red error errors problem issue bug log output trace ci job build pipeline run branch
"""
_ASKING_GERMAN = """
hallo moin zusammen bitte danke hilfe helfen kannst könnt schau schauen ansehen anschauen rein mal beheben fixen
bekomme schon wieder folgende folgender folgenden idee los passiert bedeutet ursache lässt nachstellen erwartet
schlägt fehl fehlgeschlagen kaputt rot fehler fehlermeldung ausgabe
"""
_ASKING_FOR_HELP = frozenset((_ASKING_ENGLISH + _ASKING_GERMAN).split())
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

    @property
    def has_errors(self) -> bool:
        return any(line.severity for line in self.lines)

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
    return Outline(tuple(ordered), _focus(ordered), _gist(ordered))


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
            is_request = raw_line in ends and raw_line.endswith((".", "?", "!", ":")) and _is_sentence(raw_line)
            yield from _read_line(raw_line, is_output=is_output and not is_request)


def _title_index(raw_lines: list[str]) -> int | None:
    """The title is the first line, or the next where that one only hands over, as "Please look at this:" does."""
    indexes = [index for index, raw_line in enumerate(raw_lines) if raw_line][:3]
    # The last line is no title, since nothing follows it.
    candidates = indexes[:-1]
    for index in candidates:
        if _TITLE_LABEL.match(raw_lines[index]):
            return index
    if candidates and (raw_lines[0].endswith((":", ",")) or not _has_subject(raw_lines[0])):
        candidates = candidates[1:]
    if candidates and _begins_with_title(raw_lines[candidates[0] :]):
        return candidates[0]
    return None


def _begins_with_title(raw_lines: list[str]) -> bool:
    first, second = raw_lines[:2]
    if len(first) > _LONGEST_TITLE or not _has_subject(first) or first.endswith((":", ",")):
        return False
    if _TEMPLATE.match(first) or _FENCE.match(first):
        return False
    if first.startswith(_BEFORE_COMMAND) or log_lines.has_prefix(first):
        return False
    if not second or _TEMPLATE.match(second):
        return True
    # With no empty line below it, a title shows by its missing full stop.
    paragraph = list(takewhile(bool, raw_lines))
    is_unfinished = not first.endswith((".", "?", "!"))
    return is_unfinished and second[0].isupper() and _has_plain_words(first) and not _is_output(paragraph)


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
    written = [line for line in paragraph if _is_sentence(line) and not log_lines.has_prefix(line)]
    return 2 * len(written) < len(paragraph)


def _read_line(raw_line: str, *, is_output: bool) -> Iterator[Line]:
    text, severity, is_frame, _ = log_lines.read(raw_line)
    if not _LETTERS.search(text):
        return
    is_output = is_output or log_lines.has_prefix(raw_line)
    if severity >= log_lines.DECLARED or (severity and is_output):
        yield Line(text, Kind.ERROR, severity)
    elif is_output or is_frame:
        yield Line(text, Kind.DETAIL)
    elif _TEMPLATE.match(raw_line) and not _is_telling_heading(raw_line):
        return
    elif _is_prose(text):
        for sentence in filter(_has_subject, sentences.split(text)):
            yield Line(sentence, Kind.PROSE)
    elif severity:
        yield Line(text, Kind.ERROR, severity)
    else:
        yield Line(text, Kind.DETAIL)


def _is_telling_heading(raw_line: str) -> bool:
    """Whether it is a heading that says more than a template's "Steps to reproduce"."""
    return raw_line.startswith("#") and len(_subject_words(raw_line)) >= _LEAST_WORDS


def _subject_words(text: str) -> frozenset[str]:
    return word_overlap.words(text) - STOP_WORDS - _ASKING_FOR_HELP


def _has_subject(text: str) -> bool:
    """False for "Hi all", "What happened?" and "The build fails, can you take a look?"."""
    return bool(_subject_words(text))


def _is_prose(text: str) -> bool:
    """In a field such as "Browser: Firefox 128", only a whole sentence is."""
    if field := _FIELD.match(text):
        return _is_sentence(text[field.end() :])
    return _has_plain_words(text)


def _has_plain_words(text: str) -> bool:
    words = text.split()
    plain_words = [word for word in words if _PLAIN_WORD.fullmatch(word)]
    return len(plain_words) >= _PLAIN_SHARE * len(words)


def _is_sentence(text: str) -> bool:
    words = text.lower().split()
    stop_words = [word for word in words if word.strip(".,?!:") in STOP_WORDS]
    if len(words) < _LEAST_WORDS or not stop_words or not _has_plain_words(text):
        return False
    return len(stop_words) >= _STOP_SHARE * len(words) or text.endswith((".", "?", "!"))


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
    prose = _texts(lines, Kind.PROSE)
    questions = [sentence for sentence in prose if sentence.endswith("?")]
    # Where there is no title, a report begins by saying what is wrong.
    opening = [] if titles else prose[:1]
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
