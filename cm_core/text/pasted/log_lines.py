"""Reads single lines of a log or a stack trace: what changes from run to run, and what tells of an error."""

import re
import textwrap
from typing import NamedTuple

from cm_core.text.pasted import sentences

# The severities of a line: it speaks of trouble, it calls itself an error, or it also says which.
POSSIBLE = 1
DECLARED = 2
CERTAIN = 3

# In characters. The patterns here are not meant for longer lines, and could be slow on them.
_LONGEST_LINE = 400
# Of a long log, at most this many lines are read closely.
_MOST_SUSPECTS = 400
_WITHOUT_DIGITS = str.maketrans("", "", "0123456789")

_COLOUR = re.compile(r"(?:\x1b|␛|\\x1b|\\u001b|\\033|\^\[)\[[\d;?]*[A-Za-z]|\[\d[\d;]*[mK](?![a-zB]*\])")
_MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
_DAY = (
    rf"(?:\d{{4}}[-/]\d\d[-/]\d\d[T ]|\d\d[./]\d\d[./]\d{{4}},? "
    rf"|\d\d/{_MONTH}/\d{{4}}:|{_MONTH} +\d\d? |[IWEF]\d{{4}} )"
)
_UUID = r"\b[\da-fA-F]{8}(?:-[\da-fA-F]{4}){3}-[\da-fA-F]{12}\b"
_HASH = r"\b(?=[a-f]*\d)(?=\d*[a-f])[\da-f]{7,}\b"
_ADDRESS = r"\b\d{1,3}(?:\.\d{1,3}){3}\b"
# The addresses that every machine has name nothing.
_NAME = re.compile(rf"{_UUID}|{_HASH}|(?!127\.|0\.){_ADDRESS}")
# Each match is replaced by its first group, which is the part that stays the same.
_CHANGING = [
    # A time with seconds, with its day and its zone.
    rf"()(?<![\w:]){_DAY}?\d\d?:\d\d:\d\d(?:[.,]\d+)?(?:Z| ?[+-]\d\d:?\d\d| (?:UTC|GMT|CES?T|[AP]M)\b)?",
    f"(){_UUID}",
    # An address in memory. Eight digits that begin with 8 or C are one of Windows' error codes.
    r"()\+?\b0x(?![8cC][\da-fA-F]{7}\b)[\da-fA-F]{2,}\b",
    # The random end of a pod's name.
    r"()-(?=[a-z]*\d)[a-z\d]{8,10}-[a-z\d]{5}\b",
    # A hash, or a number that is longer than a ticket's.
    rf"()(?:\bsha\d+[:-])?(?:{_HASH}|\b\d{{9,}}\b)",
    # An address on the network, with its port if that was picked at random.
    rf"(){_ADDRESS}(?::[3-6]\d{{4}}\b|(?=:\d))",
    r"()\b(?:10|127|172|192)(?:\.\d{1,3}){3}\b",
    # The folders of an absolute path, all but the last. Those of a temporary one go altogether.
    r"()(?:(?<![\w.:/])(?:/private)?/(?:tmp|var/tmp|var/folders)|\b[A-Z]:\\[^\s:]{0,200}?\\Temp)"
    r"[/\\](?:[^\s/\\]+[/\\])*(?:tmp\w+)?",
    r"()(?:(?<![\w.:/~])~?/|\bfile:///|\b[A-Z]:\\)(?:[\w.@+-]+[/\\])+(?=[\w.@+-]+[/\\][\w.])",
    # A line and a column.
    r"(\.[A-Za-z]\w{0,5}|<\w+>)(?::\d+(?::\d+)?\b|\(\d+(?:,\d+)?\)|:\[\d+,\d+\])",
    r"(?i)(),? \b(?:on |at |in )?(?:line|zeile|column|col|spalte|position|pid|goroutine|thread)[ :=#]+\d+\b",
    r"(\w)\[\d{3,}\](?=:)",
    # How long something took, or how large it was.
    r"()(?<![\w.])\d+\.\d+ ?(?:[mµun]?s|[kKMG]i?B(?:/s)?)\b",
]
_CHANGING_PATTERNS = [re.compile(pattern) for pattern in _CHANGING]

# What programs put before each line: Docker's step, a quotation mark, a level that says nothing.
_PREFIX = re.compile(
    r"(?:[\s>|│╷╵×]+|#\d+ (?:\d+\.\d+ )?|\d+\.\d{3} |\[[\s\d.]*\]"
    r"|\[?(?:INFO|DEBUG|TRACE)\b\s*\]?:?|##\[\w+\]|[\w.-]+-\d +\|)*"
)
_LOGGED = re.compile(
    rf"\[?{_DAY}?\d\d:\d\d:\d\d|#\d+ |##\["
    r"|\[(?:INFO|DEBUG|TRACE|WARN\w*|ERROR)\b|(?:INFO|DEBUG|TRACE|WARN)\b|npm \w+ "
)
_LOST_BREAK = re.compile(r'(?:\\r)?\\n(?:\\t)?| (?=\[?\d{4}-\d\d-\d\d[T ]\d|File "|at [\w$.]+ ?\(|Caused by: )')
_ERROR_LEVEL = re.compile(r"(?:(?:\[(?:ERROR|FATAL)\]|npm (?:ERR!|error)|E\s)\s*)+")

# The name of an exception or an error code.
_NAMED_ERROR = re.compile(
    r"(?<!\S)(?:\w+\.)+[A-Z]\w+: "
    r"|\w(?:Error|Exception|Failure|Violation|Timeout|Denied|NotFound|Exceeded|Killed|BackOff|Fault)\b"
    r"|\b(?:E(?:CONN|ADDR|ACCES|NO[ESTM]|PIPE|PERM|EXIST|MFILE|TIMEDOUT|RESOLVE|AI_|BUSY|INVAL|RR_)[A-Z_]*"
    r"|SIG(?:SEGV|KILL|ABRT|BUS|ILL)|(?:TS|CS|E|ORA-|LNK|MSB)\d{4,5})\b"
)
# A line that declares itself an error, as compilers and most commands do.
_DECLARED_ERROR = re.compile(
    r"(?i:\b(?:error|fatal|panic|err|fehler|caused by|assertion failure)(?:\[\w+\])?:|\bpanicked\b|##\[error\])"
    r"|\b(?:ERROR|FATAL|CRITICAL|SEVERE|PANIC)\b|\bERR!|(?<!\S)E:|^E "
)
_TROUBLE = re.compile(
    r"(?i)\b(?:error|exception|fail(?:s|ed|ure|ing)?|cannot|can't|could not|couldn't|unable to|does not|doesn't"
    r"|denied|refus(?:ed|ing)|rejected|forbidden|unauthorized|no such|no space|missing|mismatch|conflict|deadlock"
    r"|not (?:found|allowed|permitted|defined|supported|available)"
    r"|invalid|illegal|unknown|unexpected|undefined|unresolved|unsupported"
    r"|timed out|(?<!-)timeout|exceeded|expired|too (?:many|long|large)|out of|overflow"
    r"|killed|abort(?:ed|ing)|crash(?:ed)?|segmentation fault|(?:code|status):? 1[2-4]\d"
    r"|fehler\w*|fehlgeschlagen|verweigert|nicht (?:gefunden|möglich)|konnte nicht|ungültig\w*)\b"
)
_HARMLESS = re.compile(r"(?i)warn(?:ing|ung)?\b|\bdebug\b|\bdeprecat|\bnotice\b|\bhint:|\bPASSED\b|\.\.\. ok$|^✓")
# What a tool says after any failure, whatever the cause.
_SUMMARY = re.compile(
    r"(?i)\bexit(?:ed)?(?: with)?(?: a non-zero)? (?:code|status):? (?:[0-2]|101)\b"
    r"|(?<!port )(?<![:.])\b\d+ (?:failed|errors?|failures?|problems?)\b"
    r"|\b(?:failures|errors): \d|\bbuild (?:failure|failed)\b|\bfinished: failure|\bjob failed(?!.*code 1[2-4]\d)"
    r"|\bprevious errors?\b"
    r"|\bcomplete log\b|\bfull (?:stack trace|debug)|\bfor more (?:information|details)|\bre-?run\b.*\bwith\b"
    r"|\bduring handling of\b|\bdirect cause of\b|\*\*\* .*Error \d|\bdid not complete successfully"
    r"|\bELIFECYCLE\b|^\W*(?:failures?|errors?|fail(?:ed)?)\W*$"
)
# In characters. A longer line goes on to say what has failed.
_LONGEST_SUMMARY = 140
# A step of a stack trace, as it reads without its line number.
_FRAME = re.compile(
    r'at (?:async |new )?[^\s(]+(?: ?\(.*\).*)?$|File "[^"]+"|\S+\.\w+(?:: in \w+)?$|\d+: [\w<][\w<>]*::'
    r"|\.\.\. \d+ (?:more|common frames)|Traceback \(most recent|raise \w+(?:\(|$)|throw \w"
)


class LogLine(NamedTuple):
    # What the line says, in the same words on every run.
    message: str
    # How surely it names the cause of a failure, from 0 to `CERTAIN`.
    severity: int
    # Whether it is a step of a stack trace.
    is_frame: bool
    # Whether something that changes from run to run was removed.
    has_changing_parts: bool


def without_colours(text: str) -> str:
    """Removes a terminal's colour codes, also where the escape character was lost or spelt out on the way."""
    return _COLOUR.sub("", text)


def read(line: str) -> LogLine:
    """Takes one of the lines that `split` returns."""
    spaced = " ".join(line.split())
    constant = _without_changing_parts(spaced)
    text = constant[_end_of(_PREFIX, constant) :]
    is_frame = _FRAME.match(text) is not None
    return LogLine(
        message=text[_end_of(_ERROR_LEVEL, text) :],
        severity=0 if is_frame else _severity(constant, text),
        is_frame=is_frame,
        has_changing_parts=constant != spaced,
    )


def may_be_error(line: str) -> bool:
    """Spares most lines the time that `read` takes."""
    return any(pattern.search(line) for pattern in (_TROUBLE, _DECLARED_ERROR, _NAMED_ERROR))


def worst_errors(log: str) -> list[str]:
    """The lines of a long log that tell of an error, each once, and the most severe first."""
    # Lines that differ only in their numbers count as one, so that a flood of them cannot use up the limit.
    lines_by_words: dict[str, str] = {}
    for long_line in without_colours(log).splitlines():
        for line in split(long_line):
            lines_by_words.setdefault(line.translate(_WITHOUT_DIGITS), line)
    suspects = [line for line in lines_by_words.values() if may_be_error(line)]
    severities = {line: read(line).severity for line in sentences.from_both_ends(suspects)[:_MOST_SUSPECTS]}
    errors = [line for line, severity in severities.items() if severity]
    return sorted(errors, key=lambda line: -severities[line])


def names_in(text: str) -> list[str]:
    """The hashes, UUIDs and network addresses, each once. Most change from run to run, but a note may be about one."""
    # The pattern also matches the digits of other scripts, as in the number of a section in Thai.
    names = [name for name in _NAME.findall(text) if name.isascii()]
    return list(dict.fromkeys(names))


def has_prefix(line: str) -> bool:
    """Whether a program has put a time, a level or a step's number before the line."""
    return _LOGGED.match(line) is not None


def is_printed(line: str) -> bool:
    """Whether a program has surely printed it, even if it reads like a sentence."""
    return has_prefix(line) or _DECLARED_ERROR.match(line) is not None


def split(line: str) -> list[str]:
    """Cuts a line that is too long. A log may have lost its line breaks, or have them spelt out as in JSON."""
    if len(line) <= _LONGEST_LINE:
        return [line.strip()]
    lines = []
    for piece in _LOST_BREAK.split(line):
        for sentence in sentences.split(piece):
            lines += textwrap.wrap(sentence.strip(), _LONGEST_LINE, break_on_hyphens=False)
    return lines


def _without_changing_parts(line: str) -> str:
    """Removes times, addresses, hashes, line numbers and the folders that differ between machines."""
    for pattern in _CHANGING_PATTERNS:
        line = pattern.sub(r"\1", line)
    return " ".join(line.split())


def _severity(line: str, without_prefix: str) -> int:
    if len(without_prefix) < _LONGEST_SUMMARY and _SUMMARY.search(without_prefix):
        return 0
    declaration = _DECLARED_ERROR.search(line) or _DECLARED_ERROR.match(without_prefix)
    if not declaration and _HARMLESS.search(line):
        return 0
    is_trouble = _TROUBLE.search(declaration.string, declaration.end()) if declaration else _TROUBLE.search(line)
    if _NAMED_ERROR.search(without_prefix) or (declaration and is_trouble):
        return CERTAIN
    if declaration:
        return DECLARED
    return POSSIBLE if is_trouble else 0


def _end_of(pattern: re.Pattern[str], text: str) -> int:
    match = pattern.match(text)
    return match.end() if match else 0
