"""Picks the lines of a failed command's output that say what went wrong.

The result has one line for each error. Its details and the test or function in which it arose are indented below it:

    expect(received).toBe(expected)
      Expected: 3
      Received: 2
      in cart › counts the items
"""

import re
from itertools import pairwise

from cm_core.text.pasted import log_lines, sentences
from cm_core.text.work import checkers, purposes, quoted_source

INDENT = "  "
# Begins the line that names the test or the function.
PLACE = f"{INDENT}in "

# Of a long output, only so many characters at the start and at the end are read, and so many lines closely.
_CHARACTERS_AT_EACH_END = 15_000
_MOST_SUSPECTS = 40
_LONGEST_LINE = 400
_LONGEST_KEPT_LINE = 240
_LONGEST_RESULT = 900
_MOST_ERRORS = 3
_MOST_DETAILS = 3
# The details of an error are within so many lines after it, and its place within so many before or after.
_LINES_WITH_DETAILS = 6
_LINES_WITH_PLACE = 80
# A line that merely speaks of trouble counts only among the last ones. Further up, it may be any text.
_LAST_LINES = 6

_EXIT_LINE = re.compile(r"\s*Exit code -?\d+\s*")
# A client or a wrapper may put the status before the error, in the same line.
_STATUS_BEFORE_ERROR = re.compile(
    r"(?i)(?:error: )?(?:(?:command|process|script) (?:failed|exited) )?(?:with |\()?(?:non-zero )?"
    r"(?:exit (?:code|status)|(?<=with )(?:code|status)):? -?\d+\)?(?:[:.,]| -) +(?=\S)"
    r"|(?:fehler: )?befehl (?:ist )?(?:mit [\w-]+ \d+ fehlgeschlagen|fehlgeschlagen mit [\w-]+ \d+): +(?=\S)"
)
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]")
_PYTEST_MARK = re.compile(r"E {3}(?= *[^ ])(?! *\[ *\d+%\])")
_PYTEST_SUMMARY = re.compile(r"(?:FAILED|ERROR) \S+?(?:::(?:\S+::)?(\w+)\S*)? - (.+)")
# Rust says what is wrong beside the marks under the source.
_RUST_LABEL = re.compile(r"\s*\|[ |-]*\^+ (expected .+)")
_NPM_LEVEL = re.compile(r"npm (?:ERR!|error) ?")
# As in "cart.go:12:5: undefined: Total", "cart.ts(12,5): error" and "  12:5  error  Unexpected any".
_DIAGNOSTIC = re.compile(r"\s*(?:\S+\.\w+(?::\d+(?::\d+)?:|\(\d+,\d+\):|:\d+:\d+ -) +\S|\d+:\d+ +error )")
# As in "bash: line 1: uv: command not found" and git's " ! [rejected]".
_FROM_PROGRAM = re.compile(r"[\w./()+-]+(?:\[\d+\])?:(?:\d+:|\(\S+\):)? | ?! \[")
# `log_lines` takes "Error: step 3 failed" for a summary, even if it goes on to give the cause.
_FAILED_WITH_CAUSE = re.compile(r"(?:Error|ERROR|error|FATAL)\b.*\bfailed\b[^:]*: \S+ \S+ \S")
_SURE_ERROR = re.compile(r"[\w.]*(?:Error|Exception): |(?:error|fatal|panic)(?:\[\w+\])?: |npm (?:ERR!|error) ")
# Jest states the error in the first line below this heading, and may show a difference below that.
_JEST_HEADING = re.compile(r"\s*● (?!Console)")
_JEST_DIFFERENCE = re.compile(r"\s*\+ Received +\+ \d+$")
_LONGEST_DIFFERING_VALUE = 80
# The name of a field, with what is wrong with it in the next line.
_FIELD_NAME = re.compile(r"[a-z_][\w.]{2,40}$")
# Rust and Ruff give the place below the error.
_ARROW = re.compile(r"\s*--> \S+:\d+")
_COMPLAINT = re.compile(
    r"(?i)\b(?:must|needs?|requires?|required|unbound|unrecognized|already|no (?:rule|module|matching)|[ia](?:s|re) not"
    r"|not (?:set|an?|installed|running|something)|\w+ first"
    r"|keine berechtigung|fehlt|muss|bereits|(?:kann|existiert|ist) nicht|nicht (?:gesetzt|installiert|erlaubt))\b"
)
# What tools print around any error. `log_lines` knows more of these.
_BOILERPLATE = re.compile(
    r"(?i)^\W*(?:hint|help|note|warning|info)\b|: (?:note|warning)\b|\bwhile importing test module|^\W*traceback"
    r"|^\W*(?:\d+ )?(?:tests?|test suites?|test files|test result|tests run)\b\W+(?:\d|failed)|<<< (?:failure|error)"
    r"|\bld returned\b|\bcompilation (?:aborted|terminated|error|failure)|\baborting due to|^emitted 'error'|\[help 1\]"
    r"|\blifecycle script|\bcommand failed\b|^npm \S+ (?:code|errno|path|command|syscall|workspace|location) "
    r"|^\W*fail(?:ed)?:?\s+\S+(?:\s+[(>\d].*)?$|\.\.\. (?:failed|error)$|^\S+:\d+: \w+$|^[=_!-]{3}|^not ok |^\s*[●✕✖×]"
    r"|^\[signal |\btest failed\b|^error \S+(?:\.py|::\S+)$|\bexit(?:ed)?(?: with)? (?:code|status):? \d+\W*$"
    r"|\bfailed to push some refs\b|\bfehler beim versenden einiger referenzen\b"
)
_COMPARISON = re.compile(r"(?i)\s*(?:expect\(.*\)\.|assertion\b|assert |expected values to )")
_DETAIL = re.compile(
    r"(?i)\s*(?:(?:expected|received|actual|left|right|want|got|symbol)\b[\w ]{0,12}[:`]|peer \S+@|\S+ [!=]==? \S+$)"
)
# The next line belongs to an error that ends like this.
_CONTINUES = re.compile(r"(?::|\|-|validation errors? for \w+)$")
_TEST_TITLE = re.compile(
    r"_{3,} (?:ERROR at \w+ of )?(?:\w+\.)?(\w+)(?:\[.*)? _{3,}$|\s*(?:--- )?(?:FAIL|ERROR): (\w+) \("
    r"|\s*● (?!Test suite|Console)(.+)|\s*FAIL +\S+ > (.+)|\s*not ok \d+ - (.+)|thread '(?:\w+::)*(?!main')(\w+)'"
)
_PYTHON_FRAME = re.compile(r'\s*File ".*, in (\w+)$')
# A step of a trace in JavaScript, Java or Go, where the innermost comes first.
_OTHER_FRAME = re.compile(r"\s+at (?:async |new )?(?:\S+[./])?([\w$]+) ?\(|[\w./-]+\.((?:\(\*\w+\)\.)?\w+)\(.*\)$")
_LIBRARY = re.compile(
    r"-packages/|/lib/python|node_modules|\(node:|at (?:java|jdk|org\.junit)\.|^(?:runtime|testing)\."
)


def telling_lines(output: str, command: str = "") -> str:
    """Returns the few lines that say what went wrong, and none of a file. It is empty if no error is named.

    If the `command` shows that it has printed a file, then only what surely is an error is kept.
    """
    raw_lines = _bounded_lines(output)
    from_pytest = [position for position, line in enumerate(raw_lines) if _PYTEST_MARK.match(line)]
    lines = _without_source(raw_lines)
    if purposes.prints_files(command) and not (from_pytest and purposes.purposes_of(command)):
        from_pytest = []
        lines = _only(lines, _surely_errors(lines, command))
    if from_pytest:
        # The rest of its report is source, the values of variables, and what the tests have printed.
        errors = _described(raw_lines, _only(lines, from_pytest), _pytest_errors(lines, from_pytest))
    else:
        errors = _from_pytest_summary(lines) or _described(raw_lines, lines, _error_positions(lines))
    return _joined(errors)


def hidden_error(command: str, output: str) -> str:
    """The telling lines of a command that has failed behind a pipe, as in `pytest | tail`, and so has ended with 0.

    Only a test runner, a compiler or a linter counts. Any other program may have worked, and printed a log.
    """
    if purposes.hides_status(command) and checkers.prints_only_checks(command) and checkers.reports_failure(output):
        return telling_lines(output, command)
    return ""


def is_diagnostic(line: str) -> bool:
    """Whether a compiler or a linter says this about a place in a file."""
    return _DIAGNOSTIC.match(line) is not None


def speaks_of_trouble(text: str) -> bool:
    return log_lines.may_be_error(text) or _COMPLAINT.search(text) is not None


def _bounded_lines(output: str) -> list[str]:
    if len(output) > 2 * _CHARACTERS_AT_EACH_END:
        start = output[:_CHARACTERS_AT_EACH_END]
        end = output[-_CHARACTERS_AT_EACH_END:]
        # Half a line of source could not be recognised as such.
        output = start.rpartition("\n")[0] + "\n" + end.partition("\n")[2]
    lines = []
    for line in log_lines.without_colours(output).split("\n"):
        # A progress bar writes over its own line.
        last_written = line.rstrip().rpartition("\r")[2]
        if status := _STATUS_BEFORE_ERROR.match(last_written):
            last_written = last_written[status.end() :]
        lines.append(_CONTROL.sub("", last_written[:_LONGEST_LINE]))
    if _EXIT_LINE.fullmatch(lines[0]):
        lines[0] = ""
    return lines


def _without_source(raw_lines: list[str]) -> list[str]:
    unmarked = []
    for line in raw_lines:
        if label := _RUST_LABEL.match(line):
            unmarked.append(label[1])
        elif mark := _PYTEST_MARK.match(line):
            unmarked.append(line[mark.end() :])
        else:
            unmarked.append(line)
    return quoted_source.without_source(_with_jest_values(unmarked))


def _with_jest_values(lines: list[str]) -> list[str]:
    """Puts the first values in which two objects differ in the place of the legend of their difference."""
    lines = list(lines)
    legends = [position for position, line in enumerate(lines) if position and _JEST_DIFFERENCE.match(line)]
    for position in legends:
        difference = [line.strip() for line in lines[position + 1 : position + _LINES_WITH_PLACE]]
        for target, sign, label in ((position - 1, "- ", "Expected"), (position, "+ ", "Received")):
            value = next((line.removeprefix(sign).strip(" ,") for line in difference if line.startswith(sign)), "")
            lines[target] = f"{label}: {value}" if 0 < len(value) <= _LONGEST_DIFFERING_VALUE else ""
    return lines


def _only(lines: list[str], positions: list[int]) -> list[str]:
    kept = [""] * len(lines)
    for position in positions:
        kept[position] = lines[position]
    return kept


def _surely_errors(lines: list[str], command: str) -> list[int]:
    """The lines that one of the command's programs or the shell has signed, and those that no mere text would have."""
    signatures = tuple(f"{program}: " for program in [*purposes.programs_in(command), "bash", "sh", "zsh"])
    does_work = bool(purposes.purposes_of(command))
    positions = []
    for position, line in enumerate(lines):
        first_word = line.partition(" ")[0].rpartition("/")[2]
        if f"{first_word} " in signatures or (does_work and (is_diagnostic(line) or _SURE_ERROR.match(line))):
            positions.append(position)
    return positions


def _pytest_errors(lines: list[str], marked: list[int]) -> list[int]:
    """The first line of each block that pytest has marked with an "E"."""
    positions = []
    is_awaited = True
    for position, previous in zip(marked, [marked[0], *marked], strict=False):
        # An empty line within a block has a bare "E", and so counts as not marked.
        if position - previous > 1 and lines[position - 1] != "E":
            is_awaited = True
        if is_awaited and lines[position] and not lines[position].lstrip().startswith('File "'):
            positions.append(position)
            is_awaited = False
    return positions


def _from_pytest_summary(lines: list[str]) -> list[list[str]]:
    """After `| tail` or `--tb=no`, only the last lines of pytest's report are left."""
    errors = []
    for line in lines:
        if summary := _PYTEST_SUMMARY.match(line):
            test, message = summary.groups()
            errors.append([message, PLACE + test] if test else [message])
    return errors


def _error_positions(lines: list[str]) -> list[int]:
    """The lines that declare an error, or else those at the end that speak of trouble."""
    filled = [position for position, line in enumerate(lines) if line.strip()]
    suspects: list[int] = []
    for position in sentences.from_both_ends(filled):
        if len(suspects) == _MOST_SUSPECTS:
            break
        if _is_suspect(lines[position]):
            suspects.append(position)
    suspects.sort()
    declared = [position for position in suspects if _declares_error(lines[position])]
    below_headings = [below for above, below in pairwise(filled) if _JEST_HEADING.match(lines[above])]
    declared = sorted({*declared, *(position for position in below_headings if lines[position].startswith(" "))})
    if not declared:
        above_arrows = [position - 1 for position in filled if position and _ARROW.match(lines[position])]
        declared = [position for position in above_arrows if lines[position][:1].isupper()]
    last_ones = [position for position in suspects if position in filled[-_LAST_LINES:]]
    return declared or [position for position in last_ones if _is_complaint(lines[position])]


def _is_suspect(line: str) -> bool:
    may_be_one = is_diagnostic(line) or _COMPARISON.match(line) or speaks_of_trouble(line)
    return bool(may_be_one) and not _BOILERPLATE.search(line)


def _declares_error(line: str) -> bool:
    if is_diagnostic(line) or _COMPARISON.match(line) or _FAILED_WITH_CAUSE.search(line):
        return True
    if _NPM_LEVEL.match(line):
        return _is_complaint(_NPM_LEVEL.sub("", line))
    if _FROM_PROGRAM.match(line):
        return _is_complaint(line)
    return log_lines.read(line).severity >= log_lines.DECLARED


def _is_complaint(line: str) -> bool:
    if _BOILERPLATE.search(line) or not speaks_of_trouble(line):
        return False
    read = log_lines.read(line)
    if read.severity:
        return True
    # `log_lines` gives no severity to a summary either, which has words of trouble.
    return not read.is_frame and not log_lines.may_be_error(line)


def _described(raw_lines: list[str], lines: list[str], positions: list[int]) -> list[list[str]]:
    """Returns the lines of each error. An error that is a detail of the one before does not count by itself."""
    errors = []
    used: set[int] = set()
    for position in positions[:_MOST_SUSPECTS]:
        if position in used:
            continue
        details = _details_of(position, lines, positions)
        used.update(details)
        error = [lines[position].strip()]
        error += [INDENT + _NPM_LEVEL.sub("", lines[detail]).strip() for detail in details]
        if place := _test_around(position, raw_lines) or _function_around(position, raw_lines):
            error.append(PLACE + place)
        errors.append(error)
    return errors


def _details_of(position: int, lines: list[str], error_positions: list[int]) -> list[int]:
    details: list[int] = []
    is_continued = _CONTINUES.search(lines[position]) is not None
    for later in range(position + 1, min(position + 1 + _LINES_WITH_DETAILS, len(lines))):
        line = _NPM_LEVEL.sub("", lines[later])
        if not line.strip():
            continue
        is_field = _FIELD_NAME.match(line) and _is_indented_complaint(lines[later + 1 : later + 2])
        if is_field or _DETAIL.match(line) or (is_continued and not log_lines.read(line).is_frame):
            details.append(later)
        elif later in error_positions or _TEST_TITLE.match(line):
            break
        elif log_lines.may_be_error(line) and _is_complaint(lines[later]):
            details.append(later)
        is_continued = False
    return details[:_MOST_DETAILS]


def _is_indented_complaint(lines: list[str]) -> bool:
    return any(line.startswith(" ") and _is_complaint(line) for line in lines)


def _test_around(position: int, lines: list[str]) -> str:
    for line in reversed(lines[max(position - _LINES_WITH_PLACE, 0) : position + 1]):
        if title := _TEST_TITLE.match(line):
            return "".join(title.groups(""))
    return ""


def _function_around(position: int, lines: list[str]) -> str:
    """The innermost function of the project's own code."""
    before = reversed(lines[max(position - _LINES_WITH_PLACE, 0) : position])
    after = lines[position + 1 : position + _LINES_WITH_PLACE]
    for pattern, nearest_first in ((_PYTHON_FRAME, before), (_OTHER_FRAME, after)):
        for line in nearest_first:
            frame = pattern.match(line)
            if frame and not _LIBRARY.search(line):
                return "".join(frame.groups(""))
    return ""


def _joined(errors: list[list[str]]) -> str:
    """Each error once. Of many, both ends are kept: a compiler begins with the cause, and a log ends with it."""
    by_message: dict[str, list[str]] = {}
    for error in errors:
        message = " ".join(log_lines.read(line).message for line in error if not line.startswith(PLACE))
        by_message.setdefault(message, error)
    distinct = list(by_message.values())
    if len(distinct) > _MOST_ERRORS:
        distinct = [*distinct[: _MOST_ERRORS - 1], distinct[-1]]
    kept: list[str] = []
    for error in distinct:
        lines = [_shortened(line) for line in error]
        if not kept or len("\n".join(kept + lines)) <= _LONGEST_RESULT:
            kept += lines
    return "\n".join(kept)


def _shortened(line: str) -> str:
    """Cuts between words, since a part of a secret would not be recognised and masked."""
    indent = INDENT if line.startswith(INDENT) else ""
    text = " ".join(line.split())
    if len(text) > _LONGEST_KEPT_LINE:
        text = text[:_LONGEST_KEPT_LINE].rpartition(" ")[0] + " …"
    return indent + text
