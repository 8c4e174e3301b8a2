"""Takes the bulk out of a command line: here-documents, inline scripts, and text that is written to a file.

What is left says what was done, and holds no file's contents. `text/rules/shell.py` cannot do this, since it returns
the words of a command and not the way in which they were written. In doubt, text is left out.
"""

import re
import shlex
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, pairwise

from cm_core.text.rules import shell

LEFT_OUT = "…"

# Only the start of a command is kept, so there is no need to read a longer one to its end.
_MOST_TOKENS = 600
# A quoted argument that is longer is a text or a program, and no name or pattern.
_LONGEST_QUOTATION = 200
# How deep commands within quotes are looked into, as in `ssh host "bash -c '...'"`.
_DEEPEST_NESTING = 3

_HERE_DOCUMENT = re.compile(r"""(?<!<)<<(-?)[ \t]*(?:'([^'\n]+)'|"([^"\n]+)"|\\?([^\W\d][\w.-]*))""")
_MARK = re.compile(r"""\\.|\$\(|['"()]|<<+|(?<!\S)#""")
_CLOSING_MARKS = {"'": "'", '"': '"', "(": ")", "$(": ")"}
# A quotation that is not closed runs to the end.
_TOKEN = re.compile(
    r"""(?P<space>(?:[^\S\n]|\\\n)+)
    |(?P<comment>\#[^\n]*)
    |(?P<redirection>\d*(?:<<<|<<-?|>>|>\||[<>]&[\d-]+|[<>])|&>>?)
    |(?P<separator>&&|\|\||\|&|[;&|\n()`])
    |(?P<word>(?:\$'(?:[^'\\]|\\.?)*+'?|'[^']*'?|"(?:[^"\\]|\\.?)*+"?|\\.?|[^\s;&|()`<>'"\\])++)""",
    re.VERBOSE | re.DOTALL,
)
_ASSIGNMENT = re.compile(r"\$?\w+\+?=")
_NO_FILES = ("/dev/null", "/dev/stderr", "/dev/stdout")

_PRINTERS = ("echo", "printf", "yes", "write-output", "set-content", "add-content")
_SHELLS = ("sh", "bash", "zsh", "dash", "fish")
# The options after which a program takes a script, or the contents of a file.
_SCRIPT_OPTIONS = {
    r"python|py|pypy3?|ipython3?": r"-[a-zA-Z]*c",
    r"node|nodejs|bun|tsx|ts-node": r"-e|-p|-pe|--eval|--print",
    r"deno": r"eval",
    r"perl|ruby": r"-[\w.]*[eE]",
    r"rscript|r|julia|lua|luajit|elixir|osascript|groovy|scala|mysql|mariadb|mongosh": r"-e|--eval|--execute",
    r"php": r"-r",
    r"psql|duckdb|manage\.py|django-admin|sh|bash|zsh|dash|fish": r"-[a-z]*c|--command",
    r"pwsh|powershell": r"(?i:-c|-command|-encodedcommand)",
    r"rails": r"runner",
}
# The script is an operand of these.
_SCRIPT_TAKERS = ("awk", "gawk", "mawk", "sqlite3", "ed", "ex", "jq", "yq", "sd")
# A script of sed's that only picks or deletes lines by their numbers.
_LINE_RANGES = re.compile(r"(?:[\d$]+(?:,\+?[\d$]+)?[pdq];? ?)+")


@dataclass
class _Token:
    kind: str
    text: str

    @property
    def value(self) -> str:
        """A word without its quotes. One that is too long to be kept, or is not closed, stays as it is."""
        if self.is_quoted and len(self.text) <= _LONGEST_QUOTATION:
            with suppress(ValueError):
                return "".join(shlex.split(self.text))
        return self.text

    @property
    def is_quoted(self) -> bool:
        return "'" in self.text or '"' in self.text


def without_bulk(command: str) -> str:
    """The command on one line, with `…` in the place of each script and text. It is neither masked nor cut."""
    return _shortened(command, 0)


def cut(command: str, most_characters: int) -> str:
    """The start of a command. Mask it first, since half a secret is not recognised."""
    if len(command) <= most_characters:
        return command
    return command[: most_characters - 1].rstrip() + LEFT_OUT


def without_here_documents(script: str) -> str:
    """Leaves out the lines after `<<END`, up to `END`. If that never comes, it leaves out all the rest."""
    if "<<" not in script:
        return script
    kept = []
    awaited: list[re.Match[str]] = []
    open_marks: list[str] = []
    for line in script.split("\n"):
        if not awaited:
            kept.append(line)
            awaited = _here_documents_begun_in(line, open_marks)
            continue
        may_be_indented, *spellings = awaited[0].groups()
        candidate = line.lstrip("\t") if may_be_indented else line
        if candidate.removesuffix("\r") in spellings:
            awaited.pop(0)
    return "\n".join(kept)


def _here_documents_begun_in(line: str, open_marks: list[str]) -> list[re.Match[str]]:
    """`<<` means nothing within quotes, except after `$(`. This updates the quotes and brackets that are open."""
    begun = []
    position = 0
    while mark := _MARK.search(line, position):
        position = mark.end()
        innermost = open_marks[-1] if open_marks else ""
        if innermost == "'" and mark[0].endswith("'"):
            open_marks.pop()
        elif innermost == "'":
            # Within single quotes, a backslash escapes nothing.
            position = mark.start() + 1
        elif mark[0] == _CLOSING_MARKS.get(innermost):
            open_marks.pop()
        elif mark[0] == "$(" or (mark[0] in _CLOSING_MARKS and innermost != '"'):
            open_marks.append(mark[0])
        elif innermost == '"':
            continue
        elif mark[0] == "#":
            break
        elif here_document := _HERE_DOCUMENT.match(line, mark.start()):
            begun.append(here_document)
            position = here_document.end()
    return begun


def _shortened(command: str, depth: int) -> str:
    tokens = _tokens(without_here_documents(command))
    # The part that has not been read may have a redirection.
    writes_text = len(tokens) >= _MOST_TOKENS or _may_write_text(tokens)
    for words in _simple_commands(tokens):
        for word in _bulky_words(words, writes_text, depth):
            _leave_out(word)
    return _joined(tokens)


def _tokens(script: str) -> list[_Token]:
    matches = (match for match in _TOKEN.finditer(script) if match.lastgroup != "comment")
    return [_Token(str(match.lastgroup), match[0]) for match in islice(matches, _MOST_TOKENS)]


def _may_write_text(tokens: list[_Token]) -> bool:
    """Whether what some command prints may end up in a file or in another program.

    The whole line counts, since a redirection after `}` or `done` takes the output of all commands before it.
    """
    visible = [token for token in tokens if token.kind != "space"]
    has_printer = False
    for token, following in pairwise(visible):
        if token.kind == "word" and shell.program_words(token.value)[0] in _PRINTERS:
            has_printer = True
        is_to_a_file = token.kind == "redirection" and token.text.rstrip("|").endswith(">")
        if is_to_a_file and following.value not in _NO_FILES:
            return True
        if token.text in ("|", "|&") and has_printer:
            return True
        if token.text == "<" and following.text == "(":
            return True
    return any(token.text.lower() in ("set-content", "add-content") for token in visible)


def _simple_commands(tokens: list[_Token]) -> list[list[_Token]]:
    """The words of each command, without the files of its redirections. It leaves out here-strings on the way."""
    commands: list[list[_Token]] = [[]]
    redirection = ""
    for token in tokens:
        if token.kind == "separator":
            commands.append([])
            redirection = ""
        elif token.kind == "redirection":
            # `2>&1` is complete in itself.
            redirection = "" if "&" in token.text[1:] else token.text
        elif token.kind == "word":
            if redirection.endswith("<<<"):
                token.text = LEFT_OUT
            elif not redirection:
                commands[-1].append(token)
            redirection = ""
    return commands


def _bulky_words(words: list[_Token], writes_text: bool, depth: int) -> list[_Token]:
    bulky = [word for word in words if word.is_quoted and _is_bulky_quotation(word, depth)]
    # Any word may be the program, as after `docker exec web` or `sudo -u app`.
    for position, word in enumerate(words):
        program = shell.program_words(word.value)[0]
        if writes_text and word.is_quoted and _ASSIGNMENT.match(word.text) and " " in word.text:
            # A text may be put into a variable first.
            bulky.append(word)
        elif writes_text and program in _PRINTERS:
            return bulky + words[position + 1 :]
        elif program in ("sed", "gsed"):
            return bulky + _sed_scripts(words[position + 1 :])
        elif program in _SCRIPT_TAKERS:
            return bulky + [argument for argument in words[position + 1 :] if argument.is_quoted]
        elif option := _script_option_of(program):
            bulky += _inline_scripts(program, option, words[position + 1 :])
    return bulky


def _is_bulky_quotation(word: _Token, depth: int) -> bool:
    """Whether a quoted word is long, or is itself a command with bulk."""
    is_long_or_unclosed = word.value == word.text
    if is_long_or_unclosed or "\n" in word.text:
        return True
    if " " not in word.text:
        return False
    if depth >= _DEEPEST_NESTING:
        return True
    inner = _Token("word", _ASSIGNMENT.sub("", word.text, count=1)).value
    return LEFT_OUT in _shortened(inner, depth + 1)


def _script_option_of(program: str) -> str | None:
    for programs, option in _SCRIPT_OPTIONS.items():
        if re.fullmatch(programs, program):
            return option
    return None


def _inline_scripts(program: str, option: str, arguments: list[_Token]) -> list[_Token]:
    scripts = []
    for position, argument in enumerate(arguments):
        if program.startswith("py") and (argument.text == "-m" or argument.text.endswith(".py")):
            # The other options are those of the module or the script, as in `python -m pytest -c pytest.ini`.
            break
        if re.fullmatch(option, argument.text):
            scripts += arguments[position + 1 : position + 2]
        elif re.match(rf"""(?:{option})[='"]""", argument.text):
            scripts.append(argument)
    if program in _SHELLS:
        return [script for script in scripts if not _is_one_command(script.value)]
    return scripts


def _is_one_command(script: str) -> bool:
    """Whether a shell's script is as plain as `pytest -x` or `cd web && npm test`."""
    plain = re.sub(r"^cd \S+ && ", "", script)
    return all(token.kind in ("word", "space") for token in _tokens(plain))


def _sed_scripts(arguments: list[_Token]) -> list[_Token]:
    """The scripts that may carry a file's text."""
    scripts = []
    operands = []
    previous = ""
    for argument in arguments:
        if re.fullmatch(r"-[a-zA-Z]*e|--expression", previous) or re.match(r"--expression=|-e.", argument.text):
            scripts.append(argument)
        elif argument.value and not argument.text.startswith("-") and not re.fullmatch(r"\.\w+", argument.value):
            # On macOS, `-i` is followed by a suffix, which may be empty.
            operands.append(argument)
        previous = argument.text
    return [script for script in scripts or operands[:1] if not _LINE_RANGES.fullmatch(script.value)]


def _leave_out(word: _Token) -> None:
    name = re.match(r"[\w$-]+\+?=(?=\$?['\"])", word.text)
    word.text = f"{name[0]}{LEFT_OUT}" if name else LEFT_OUT


def _joined(tokens: list[_Token]) -> str:
    """The tokens on one line. A line break between two commands becomes a semicolon."""
    line = ""
    for token in tokens:
        if token.kind == "space":
            line = line.rstrip() + " "
        elif token.text == "\n":
            line = line.rstrip()
            is_continued = not line or line.endswith(("&", "|", ";", "(", "{", " do", " then", " else"))
            line += " " if is_continued else "; "
        elif token.text != LEFT_OUT or not line.endswith(f" {LEFT_OUT} "):
            line += token.text.replace("\\\n", "")
    return " ".join(line.split("\n")).removesuffix("; ").strip()
