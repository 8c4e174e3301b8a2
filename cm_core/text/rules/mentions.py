"""Finds the commands, options, paths and pieces of code that a text names literally."""

import re
from dataclasses import dataclass, field

from cm_core.text.rules import shell
from cm_core.text.rules.activities import AMBIGUOUS, PROGRAMS, SPOKEN_NAMES, SUBCOMMANDS

_TOKEN = re.compile(r"`[^`\n]+`|[^\s,;\"'„“”‘’`]+")
_OPTION = re.compile(r"--?[A-Za-z][\w-]*(?:=\S+)?")
_SUFFIXES = (
    "c cfg conf cpp cs css csv env go gradle h html ini ipynb java js json jsx kt lock md mod pem php prisma proto py "
    "rb rs scss sh snap sql sum svg swift tf tfstate tfvars toml ts tsx txt vue xml yaml yml"
)
_FILE = re.compile(rf"[\w*.-]*[\w*]\.(?:{'|'.join(_SUFFIXES.split())})|\.[a-z][\w.*-]+|\*\.\w+")
_PATH = re.compile(r"[\w.*~/@-]*/[\w.*/@-]*")
_NOT_PATHS = frozenset(["and/or", "und/oder", "ci/cd", "i/o", "w/o", "w/", "/", "node.js", "next.js", "vue.js"])
_CODE = re.compile(r"@[a-z][\w-]+|![a-z]+|[A-Za-z_]\w+(?:\.[A-Za-z_]\w+)+(?:\(\)?)?|[A-Za-z_]\w+\(\)?")
_FOLDER_WORD = re.compile(r"(?i)folders?|director(?:y|ies)|dir|ordner|verzeichnis")
_GERMAN_FOLDER = re.compile(r"(?i)([\w.]+)-(?:ordner|verzeichnis)\w*")
_NOT_FOLDER_NAMES = frozenset(["a", "the", "this", "that", "any", "im", "dem", "den", "der", "das", "diesem", "root"])
# The words after which an ambiguous name is that of a program.
_BEFORE_PROGRAM = re.compile(
    "use|using|run|call|bare|plain|via|with|through|over|of|prefer|mit|nutzen|verwenden|statt|über"
)
# After these, it is one only if nothing follows: "never make", but not "never make a mess".
_NEGATION = re.compile("not|never|no|nicht|nie|kein")
_ARGUMENT = re.compile(r"\.|\d{3}|\w+:[\w:]+")
_MOST_ARGUMENTS = 4


@dataclass
class Mentions:
    # Each is a program and its arguments.
    commands: list[list[str]] = field(default_factory=list)
    # The programs as they were written, such as pip3.
    spellings: list[str] = field(default_factory=list)
    # Those that stand apart from any command.
    options: list[str] = field(default_factory=list)
    paths: list[str] = field(default_factory=list)
    code: list[str] = field(default_factory=list)
    # The other words, in their order.
    prose: list[str] = field(default_factory=list)


def find(text: str) -> Mentions:
    tokens = [_trimmed(token) for token in _TOKEN.findall(text)]
    mentions = Mentions()
    position = 0
    while position < len(tokens):
        token = tokens[position]
        previous = tokens[position - 1].lower() if position else ""
        position += 1
        if token.startswith("`"):
            _read_code_span(token.strip("` "), mentions)
            continue
        following = tokens[position : position + _MOST_ARGUMENTS]
        arguments = _leading_arguments(following)
        programs = _programs(token, previous, following)
        # "The pre-commit hooks" are not the program.
        if programs and not "".join(following[:1]).lower().startswith("hook"):
            mentions.commands += [shell.program_words(program) + arguments for program in programs]
            mentions.spellings += programs
            position += len(arguments)
        elif folder := _named_folder(token, previous, following):
            mentions.paths.append(f"{folder}/")
        elif not _read_literal(token, mentions):
            mentions.prose.append(token)
    return mentions


def _trimmed(token: str) -> str:
    """Takes off the sentence's punctuation. The dot of `git add .` stays, like the brackets of `eval()`."""
    if token.startswith("`") or token == ".":
        return token
    token = token.lstrip("([").rstrip(".:!?")
    return token if "(" in token else token.rstrip(")]")


def _programs(token: str, previous: str, following: list[str]) -> list[str]:
    """The programs that a word names: one, or several as in `npm/yarn`."""
    names = [SPOKEN_NAMES.get(name, name) for name in token.lower().removeprefix("./").split("/")]
    if not all(shell.program_words(name)[0] in PROGRAMS for name in names):
        return []
    if names[0] in AMBIGUOUS and not _leading_arguments(following):
        is_language = token[0].isupper() and names[0] != "black"
        is_negated_alone = _NEGATION.fullmatch(previous) and not following
        if is_language or not (_BEFORE_PROGRAM.fullmatch(previous) or is_negated_alone):
            return []
    return names


def _leading_arguments(tokens: list[str]) -> list[str]:
    arguments: list[str] = []
    for token in tokens:
        # In "git commit -s", all belong to the command. In "docker run -it and", the last word does not.
        is_subcommand = token in SUBCOMMANDS and not any(word.startswith("-") for word in arguments)
        is_wrapped = arguments[-1:] in (["run"], ["exec"], ["-m"]) and token in PROGRAMS
        if not (is_subcommand or is_wrapped or _OPTION.fullmatch(token) or _ARGUMENT.fullmatch(token)):
            break
        arguments.append(token)
    return arguments


def _named_folder(token: str, previous: str, following: list[str]) -> str:
    """The name in "the vendor folder", "im Ordner vendor" and "der vendor-Ordner"."""
    if german := _GERMAN_FOLDER.fullmatch(token):
        return german[1]
    if token.lower() in _NOT_FOLDER_NAMES or not re.fullmatch(r"[\w.-]+", token):
        return ""
    is_before = bool(following) and _FOLDER_WORD.fullmatch(following[0])
    if is_before or (previous in ("ordner", "verzeichnis") and token.lower() not in ("nie", "nicht", "niemals")):
        return token
    return ""


def _read_literal(word: str, mentions: Mentions) -> bool:
    """Adds a word that is an option, a path or code. Returns whether it was one."""
    if word.lower() in _NOT_PATHS:
        return False
    if _OPTION.fullmatch(word):
        mentions.options.append(word)
    elif word.startswith(".") and word[1:] in _SUFFIXES.split():
        mentions.paths.append(f"*{word}")
    elif _PATH.fullmatch(word) or _FILE.fullmatch(word):
        mentions.paths.append(word.removeprefix("./").removeprefix("~/"))
    elif word in ("node_modules", "__pycache__"):
        mentions.paths.append(f"{word}/")
    elif _CODE.fullmatch(word):
        mentions.code.append(word.removesuffix(")"))
    else:
        return False
    return True


def _read_code_span(span: str, mentions: Mentions) -> None:
    words = span.split()
    if not words:
        return
    program = shell.program_words(words[0])
    looks_like_command = len(words) > 1 and re.fullmatch(r"[a-z./][\w./-]*", words[0]) and not set("=(*{") & set(span)
    if (program[0] in PROGRAMS and not words[0].endswith("/")) or looks_like_command:
        # A placeholder, such as <name>, stands for any argument.
        arguments = [word for word in words[1:] if re.fullmatch(r"[\w./:=@-]+", word)]
        mentions.commands.append(program + arguments[:_MOST_ARGUMENTS])
        mentions.spellings.append(words[0])
        if program[0] not in PROGRAMS:
            mentions.code.append(span)
    elif len(words) > 1:
        mentions.code.append(span)
    elif not _read_literal(span, mentions):
        mentions.prose.append(span)
