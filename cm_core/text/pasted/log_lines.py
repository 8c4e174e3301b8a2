"""Reads single lines of a log or a stack trace: what changes from run to run, and what tells of an error."""

import re

# The severities of a line: it speaks of trouble, it calls itself an error, or it also says which.
POSSIBLE = 1
DECLARED = 2
CERTAIN = 3

_COLOUR = re.compile(r"(?:\x1b|␛|\\x1b|\\u001b|\\033|\^\[)?\[[\d;]*[mK](?![A-Za-z]*\])|\x1b\[[\d;?]*[A-Za-z]")
_MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
_DAY = (
    rf"(?:\d{{4}}[-/]\d\d[-/]\d\d[T ]|\d\d[./]\d\d[./]\d{{4}},? "
    rf"|\d\d/{_MONTH}/\d{{4}}:|{_MONTH} +\d\d? |[IWEF]\d{{4}} )"
)
# Each match is replaced by its first group, which is the part that stays the same.
_CHANGING = [
    # A time with seconds, with its day and its zone.
    rf"()(?<![\w:]){_DAY}?\d\d?:\d\d:\d\d(?:[.,]\d+)?(?:Z| ?[+-]\d\d:?\d\d| (?:UTC|GMT|CES?T|[AP]M)\b)?",
    r"()\b[\da-fA-F]{8}(?:-[\da-fA-F]{4}){3}-[\da-fA-F]{12}\b",
    # An address in memory. Eight digits that begin with 8 or C are one of Windows' error codes.
    r"()\+?\b0x(?![8cC][\da-fA-F]{7}\b)[\da-fA-F]{2,}\b",
    # A hash or a long number.
    r"()(?:\bsha\d+[:-])?\b(?=[a-f]*\d)[\da-f]{7,}\b",
    # The random end of a pod's name.
    r"()-(?=[a-z]*\d)[a-z\d]{8,10}-[a-z\d]{5}\b",
    r"()\b\d{1,3}(?:\.\d{1,3}){3}(?::[3-6]\d{4}\b|(?=:\d))",
    r"()\b(?:10|127|172|192)(?:\.\d{1,3}){3}\b",
    # The folders of an absolute path, all but the last. Those of a temporary one go altogether.
    r"()(?:(?<![\w.:/])(?:/private)?/(?:tmp|var/tmp|var/folders)|\b[A-Z]:\\[^\s:]{0,200}?\\Temp)"
    r"[/\\](?:[^\s/\\]+[/\\])*(?:tmp\w+)?",
    r"()(?:(?<![\w.:/~])~?/|\bfile:///|\b[A-Z]:\\)(?:[\w.@+-]+[/\\])+(?=[\w.@+-]+[/\\][\w.])",
    # A line and a column.
    r"(\.[A-Za-z]\w{0,5}|<\w+>)(?::\d+(?::\d+)?\b|\(\d+(?:,\d+)?\)|:\[\d+,\d+\])",
    r"(?i)(),? \b(?:on |at |in )?(?:line|zeile|column|col|spalte|position|pid|goroutine|thread)[ :=#]+\d+\b",
    r"(\w)\[\d{3,}\](?=:)",
    # How long something took, how large it was, and how far it had got.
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
    r"^(?:E\s+)?(?:\w+\.)+[A-Z]\w+: "
    r"|\w(?:Error|Exception|Failure|Violation|Timeout|Denied|NotFound|Exceeded|Killed|BackOff|Fault)\b"
    r"|\b(?:E(?:CONN|ADDR|ACCES|NO[ESTM]|PIPE|PERM|EXIST|MFILE|TIMEDOUT|RESOLVE|AI_|BUSY|INVAL|RR_)[A-Z_]*"
    r"|SIG(?:SEGV|KILL|ABRT|BUS|ILL)|(?:TS|CS|E|ORA-|LNK|MSB)\d{4,5})\b"
)
# A line that declares itself an error, as compilers and most commands do.
_DECLARED_ERROR = re.compile(
    r"(?i:\b(?:error|fatal|panic|err|fehler|caused by|assertion failure)(?:\[\w+\])?:|\bpanicked\b|##\[error\])"
    r"|\b(?:ERROR|FATAL|CRITICAL|SEVERE|PANIC)\b|\bERR!|^E[: ]"
)
_TROUBLE = re.compile(
    r"(?i)\b(?:error|exception|fail(?:s|ed|ure|ing)?|cannot|can't|could not|couldn't|unable to|denied|refus(?:ed|ing)"
    r"|rejected|forbidden|unauthorized|not (?:found|allowed|permitted|defined|supported|available)|no such|no space"
    r"|does not|doesn't|invalid|illegal|unknown|unexpected|undefined|unresolved|unsupported|missing"
    r"|mismatch|conflict|deadlock"
    r"|timed out|exceeded|expired|too (?:many|long|large)|out of|overflow|killed|abort(?:ed|ing)|crash(?:ed)?"
    r"|segmentation fault|fehler\w*|fehlgeschlagen|verweigert|nicht (?:gefunden|möglich)|konnte nicht|ungültig\w*)\b"
)
_WARNING = re.compile(r"(?i)warn(?:ing|ung)?\b|\bdeprecat|\bnotice\b|\bhint:|\bPASSED\b|\.\.\. ok$|^✓")
# What a tool says after any failure, whatever the cause.
_SUMMARY = re.compile(
    r"(?i)\bexit(?:ed)?(?: with)?(?: a non-zero)? (?:code|status):? (?:[0-2]|101)\b"
    r"|\b\d+ (?:failed|errors?|failures?|problems?)\b"
    r"|\b(?:failures|errors): \d|\bbuild (?:failure|failed)\b|\bfinished: failure|\bjob failed|\bprevious errors?\b"
    r"|\bcomplete log\b|\bfull (?:stack trace|debug)|\bfor more (?:information|details)|\bre-?run\b.*\bwith\b"
    r"|\bduring handling of\b|\bdirect cause of\b|\*\*\* .*Error \d|\bdid not complete successfully"
    r"|\bELIFECYCLE\b|^\W*(?:failures?|errors?|fail(?:ed)?)\W*$"
)
_LONGEST_SUMMARY = 140
_FRAME = re.compile(
    r'at (?:async |new )?[\w$.<>/\[\]-]+ ?(?:\(.*\)|:\d+.*)|File "[^"]+", line \d|#\d+ +0x'
    r"|\S+\.\w+:\d+(?: \+0x\w+|: in \w+)$"
    r"|\.\.\. \d+ (?:more|common frames)|Traceback \(most recent|\d+: +[\w<][\w<>]*::|raise \w|throw (?:new|err)"
)


def without_colours(text: str) -> str:
    """Removes a terminal's colour codes, also where the escape character was lost or spelt out on the way."""
    return _COLOUR.sub("", text)


def without_changing_parts(line: str) -> str:
    """Removes times, addresses, hashes, line numbers and the folders that differ between machines."""
    for pattern in _CHANGING_PATTERNS:
        line = pattern.sub(r"\1", line)
    return " ".join(line.split())


def message(line: str) -> str:
    """What a line says, in the same words on every run."""
    text = without_changing_parts(line)
    text = text[_end_of(_PREFIX, text) :]
    return text[_end_of(_ERROR_LEVEL, text) :]


def has_prefix(line: str) -> bool:
    """Whether a program has put a time, a level or a step's number before the line."""
    return _LOGGED.match(line) is not None


def split_joined(line: str) -> list[str]:
    """Cuts a log whose line breaks were lost or spelt out, as in JSON, where a time or a step of a trace begins."""
    return _LOST_BREAK.split(line)


def is_frame(line: str) -> bool:
    """Whether it is a step of a stack trace."""
    return _FRAME.search(line) is not None


def severity(line: str) -> int:
    """How surely a line of output names the cause of a failure, from 0 to `CERTAIN`."""
    if is_frame(line) or (_SUMMARY.search(line) and len(message(line)) < _LONGEST_SUMMARY):
        return 0
    is_declared = _DECLARED_ERROR.search(line)
    if _WARNING.search(line) and not is_declared:
        return 0
    is_trouble = _TROUBLE.search(line, is_declared.end() if is_declared else 0)
    if _NAMED_ERROR.search(line) or (is_declared and is_trouble):
        return CERTAIN
    if is_declared:
        return DECLARED
    return POSSIBLE if is_trouble else 0


def _end_of(pattern: re.Pattern[str], text: str) -> int:
    match = pattern.match(text)
    return match.end() if match else 0
