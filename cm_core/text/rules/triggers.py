"""Works out from a rule's words which tool calls it concerns, as patterns for `calls.py`.

A prohibition concerns what it forbids, and "before you commit" concerns a commit. A choice, such as "we use pnpm",
concerns the programs that do the same job. A call that does what the rule asks for needs no reminder.
"""

import re
from dataclasses import dataclass

from cm_core.text.rules import activities, clauses, mentions, shell
from cm_core.text.rules.calls import CODE, COMMAND, PATH, Call
from cm_core.text.rules.clauses import Clause, Role
from cm_core.text.rules.mentions import Mentions
from cm_core.text.stopwords import STOP_WORDS

# Its kind and its text.
Pattern = tuple[str, str]

_CHOOSES = re.compile(
    r"(?i)\b(?:us(?:e|es|ed|ing)|prefer\w*|only|with|via|through|is|stick|switched|moved|on"
    r"|(?:be)?nutz\w+|verwende\w*|nimm|nehmen|nur|mit|über|per|ist|ausschließlich|bevorzug\w+)\b"
)
_USES = re.compile(r"(?i)\b(?:us(?:e|ing)|import\w*|(?:be)?nutz\w+|verwende\w*)\b")
# These forbid a thing by its name alone: "no lodash", "jQuery ist verboten".
_REJECTS_NAME = re.compile(
    r"(?i)^(?:no|not|avoid|instead of|rather than|kein\w*|statt|anstatt|(?:never|nie|nicht) \S+$|\S+$)\b"
    r"|\b(?:banned|forbidden|verboten|tabu)\b"
)
_READS = re.compile(r"(?i)\b(?:read(?!.only)|open|print|cat|look|lies|lesen|öffne\w*|ausgeben)\b")
_RUNS = re.compile(r"(?i)\b(?:run\w*|execut\w+|call|start\w*|ausführ\w*|führe?|aufruf\w*)\b")
# "Never use pip for dependencies" forbids all of pip, while "never publish to npm" does not forbid all of npm.
_JOBS = frozenset(job for job, _ in activities.ALTERNATIVES) | {"production"}
_RUNS_NAME = re.compile(r"\b(?:run|execute|[Ff]ühre? (?:nie|niemals)) (?P<program>[a-z][\w-]+)(?: (?P<next>[\w-]+))?")
_EDITS = re.compile(r"(?i)\b(?:edit|modif|chang|touch|writ|änder|bearbeit|anfass)\w*")
_IN_PLACE = re.compile(r"\b(?:in|under|inside|unter) ([a-z][\w-]+)")
_SCRIPT_SUFFIXES = (".sh", ".py", ".js", ".rb", ".ts")
_READERS = "cat|less|head|tail|grep|rg|sed|source|bat"
# What a prohibition says beside the name of the thing that it forbids.
_FILLING = """
never don't don’t dont avoid stop use using used import add please ever instead rather place anymore longer allowed
forbidden banned new code project repo library package module statements calls type types production anywhere nie
niemals kein keine keinen bitte mehr statt anstatt anstelle benutzen benutze nutzen nutze verwenden verwende verboten
tabu projekt
"""
_FILLING_WORDS = frozenset(_FILLING.split()) | STOP_WORDS
# With more names than this, a prohibition is prose, and not a list of libraries or programs.
_MOST_NAMES = 3
# How these words stand in code. Any other name is looked for where it is imported or called.
_KEYWORD_CODE = {"any": (": any", "as any", "<any>"), "var": ("var ",), "goto": ("goto ",), "todo": ("TODO",)}


@dataclass(frozen=True)
class Triggers:
    # The calls at which the agent is reminded of the rule.
    concerned: list[Pattern]
    # The commands and paths among them that plainly break it. They are suggested for a guard.
    forbidden: list[Pattern]


def of_rule(rule: str) -> Triggers:
    parts = clauses.split(rule)
    wanted = [part for part in parts if part.role is Role.WANTED]
    wanted_commands = []
    for part in wanted:
        wanted_commands += mentions.find(part.text).commands

    forbidden: list[Pattern] = []
    possible: list[Pattern] = []
    for part in parts:
        if part.role is Role.FORBIDDEN:
            forbidden += _forbidden_by(part, _allowed_options(parts) + _other_spellings(part, wanted), wanted_commands)
            possible += _hinted_at_by(part)
    alternatives = _alternatives(wanted, forbidden)
    concerned = forbidden + alternatives
    if not forbidden:
        for part in parts:
            if part.role is Role.OCCASION:
                concerned += _occasions_in(part, rule)
    if not concerned and not possible:
        for part in wanted:
            concerned += _governed_by(part, wanted_commands)
    if not concerned and not possible:
        concerned = _files_of_languages(rule)
    concerned += possible
    suggested = [pattern for pattern in forbidden or alternatives if pattern[0] != CODE]
    return Triggers(list(dict.fromkeys(concerned)), list(dict.fromkeys(suggested)))


# What is forbidden.


def _forbidden_by(clause: Clause, allowed: list[str], wanted_commands: list[list[str]]) -> list[Pattern]:
    patterns = []
    for kind, text in _named_by(clause):
        if kind == COMMAND:
            exceptions = allowed + _exceptions(text, wanted_commands)
            text = " ".join([text, *(f"!{word}" for word in exceptions)])
        patterns.append((kind, text))
    return patterns


def _allowed_options(parts: list[Clause]) -> list[str]:
    """The options in "never without --dry-run", and in "no force push, use --force-with-lease"."""
    options = []
    for part in parts:
        if part.role in (Role.REQUIRED, Role.WANTED):
            options += mentions.find(part.text).options
    return options


def _other_spellings(forbidding: Clause, wanted: list[Clause]) -> list[str]:
    """`python3` in "python3, never python". Patterns take both for one program, so the wanted one is an exception."""
    forbidden = mentions.find(forbidding.text).spellings
    programs = [shell.program_words(spelling)[0] for spelling in forbidden]
    spellings = []
    for clause in wanted:
        for spelling in mentions.find(clause.text).spellings:
            if spelling not in forbidden and shell.program_words(spelling)[0] in programs:
                spellings.append(spelling)
    return spellings


def _exceptions(forbidden: str, wanted_commands: list[list[str]]) -> list[str]:
    """The words by which what the rule asks for differs from a command that it forbids.

    That is `uv` if it forbids `pytest` and asks for `uv run pytest`, and `ci` for `npm` and `npm ci`.
    """
    forbidden_program, *forbidden_words = forbidden.split()
    exceptions = []
    for program, *arguments in wanted_commands:
        if program != forbidden_program:
            if forbidden_program in arguments or arguments[-1:] in (["run"], ["exec"]):
                exceptions.append(program)
            continue
        wanted_call = Call("Bash", {"command": " ".join([program, *arguments])}, folder="/", project="/")
        if arguments and arguments[-1] not in forbidden_words and wanted_call.matches(COMMAND, forbidden):
            exceptions.append(arguments[-1])
    return exceptions


def _hinted_at_by(clause: Clause) -> list[Pattern]:
    """The calls that may break a prohibition. They deserve a reminder, and are too unsure for a guard."""
    named = mentions.find(clause.text)
    subjects = [activity.subject for activity in activities.named_in(" ".join(named.prose))]
    if "committing" in subjects and (named.paths or named.code or len(subjects) > 1):
        return [(COMMAND, "git add .|-A|--all"), (COMMAND, "git commit")]
    patterns: list[Pattern] = []
    for command in named.commands:
        if len(command) == 1:
            # A program such as unittest is also a library.
            patterns += [(CODE, f"import {command[0]}"), (CODE, f"from {command[0]} import")]
    if named.commands or named.paths or named.options or named.code:
        return patterns
    if not subjects:
        patterns += _unknown_program_or_folder(clause.text)
    if patterns:
        return patterns
    if not _USES.search(clause.text) and (subjects or not _REJECTS_NAME.search(clause.text)):
        return []
    words = [word.lower() for word in named.prose]
    names = [word for word in words if word not in _FILLING_WORDS and re.fullmatch(r"[a-z][\w-]+", word)]
    if words[-1:] == ["any"] or "any type" in " ".join(words) or "`any`" in clause.text:
        names.append("any")
    if len(names) > _MOST_NAMES:
        names = names[:1] if _USES.search(clause.text) else []
    for name in names:
        patterns += _uses_of(name)
    return patterns


def _unknown_program_or_folder(text: str) -> list[Pattern]:
    """What "never run flyway clean" and "never change anything in vendor" name, which only their verbs tell."""
    run = _RUNS_NAME.search(text)
    if run and run["program"] not in _FILLING_WORDS:
        words = [run["program"]]
        if run["next"] in activities.SUBCOMMANDS:
            words.append(run["next"])
        return [(COMMAND, " ".join(words))]
    place = _IN_PLACE.search(text)
    if place and _EDITS.search(text) and place[1] not in _FILLING_WORDS:
        return [(PATH, f"{place[1]}/")]
    return []


def _uses_of(name: str) -> list[Pattern]:
    """The ways to use something of which it is not known whether it is a program, a library or a function."""
    if name in _KEYWORD_CODE:
        return [(CODE, piece) for piece in _KEYWORD_CODE[name]]
    pieces = [f"import {name}", f"from {name} import", f"{name}("]
    for quote in "'\"":
        pieces += [f"from {quote}{name}", f"require({quote}{name}"]
    return [(COMMAND, name), (COMMAND, f"{activities.INSTALLERS} {name}"), *((CODE, piece) for piece in pieces)]


# What a clause names.


def _named_by(clause: Clause) -> list[Pattern]:
    """The calls that do what a clause speaks of."""
    named = mentions.find(clause.text)
    prose = " ".join(named.prose)
    spoken_of = activities.named_in(prose)
    code = [(CODE, piece) for piece in named.code]
    if named.commands:
        return _literal_commands(named, spoken_of) + code
    is_about_committing = any(activity.subject == "committing" for activity in spoken_of)
    if is_about_committing and clause.role is Role.FORBIDDEN:
        files = named.paths + _paths_of(spoken_of)
        if files:
            return [(COMMAND, f"git add|commit {_as_argument(path)}") for path in files]
    if named.paths:
        return _literal_paths(named.paths, prose)
    if code:
        return code
    commands = _commands_of(spoken_of)
    if named.options:
        options = "|".join(_with_synonyms(option) for option in named.options)
        return [(COMMAND, f"{command} {options}") for command in commands or ["*"]]
    if commands and clause.role is Role.FORBIDDEN:
        # In "never commit without tests", the test files are not forbidden.
        spoken_of = [activity for activity in spoken_of if activity.commands]
    return [(COMMAND, command) for command in commands] + [(PATH, path) for path in _paths_of(spoken_of)]


def _literal_commands(named: Mentions, spoken_of: list[activities.Activity]) -> list[Pattern]:
    patterns = []
    for command in named.commands:
        program, *arguments = command
        # In "never force push with git", the activity is more precise than the program.
        precise = []
        for pattern in _commands_of([activity for activity in spoken_of if activity.subject not in _JOBS]):
            programs, _, words_after = pattern.partition(" ")
            if words_after and program in programs.split("|"):
                precise.append(f"{program} {words_after}")
        if precise and not arguments:
            patterns += precise
            continue
        words = [program, *(_with_synonyms(word) for word in arguments + named.options)]
        if program == "git" and "push" in arguments and {"main", "master"} & set(named.prose):
            words.append(_with_synonyms("main"))
        patterns.append(" ".join(words))
    return [(COMMAND, pattern) for pattern in patterns if pattern != "git"]


def _literal_paths(paths: list[str], prose: str) -> list[Pattern]:
    patterns = []
    for path in paths:
        name = path.rpartition("/")[2]
        is_script = name.endswith(_SCRIPT_SUFFIXES) or (name and path.startswith(("bin/", "scripts/")))
        if is_script and _RUNS.search(prose):
            patterns += [(COMMAND, name.lower()), (COMMAND, f"bash|sh|python|node|ruby {name}")]
            continue
        if path.strip("/*."):
            patterns.append((PATH, path))
        if _READS.search(prose):
            patterns.append((COMMAND, f"{_READERS} {_as_argument(path)}"))
    return patterns


def _commands_of(spoken_of: list[activities.Activity]) -> list[str]:
    # In "never deploy to production", production only says where.
    doings = [activity for activity in spoken_of if activity.commands and activity.subject != "production"]
    commands: list[str] = []
    for activity in doings or spoken_of:
        commands += activity.commands
    return commands


def _paths_of(spoken_of: list[activities.Activity]) -> list[str]:
    paths: list[str] = []
    for activity in spoken_of:
        paths += activity.paths
    return paths


def _as_argument(path: str) -> str:
    """A pattern for a file or a folder among a command's arguments."""
    if not path.endswith("/"):
        return path
    return f"{path.rstrip('/')}|{path}*|*/{path}*"


def _with_synonyms(argument: str) -> str:
    for spellings in activities.SAME_ARGUMENTS:
        if argument in spellings:
            return "|".join(spellings)
    return argument


# What is wanted.


def _occasions_in(clause: Clause, rule: str) -> list[Pattern]:
    """In "format Python files after editing", another clause says which files are meant."""
    patterns = _named_by(clause)
    if not patterns and _EDITS.search(clause.text):
        return _files_of_languages(rule)
    return patterns


def _alternatives(wanted: list[Clause], forbidden: list[Pattern]) -> list[Pattern]:
    """The programs that do the same job as one that the rule has chosen."""
    forbidden_programs = {text.split()[0] for kind, text in forbidden if kind == COMMAND}
    chosen: set[str] = set()
    for clause in wanted:
        named = mentions.find(clause.text)
        is_terse = len(named.prose) <= 1
        if (is_terse or _CHOOSES.search(clause.text)) and not named.options:
            chosen.update(command[0] for command in named.commands if _is_choice(command))
    patterns = []
    for _, programs in activities.ALTERNATIVES:
        if chosen.intersection(programs) - forbidden_programs:
            patterns += [(COMMAND, program) for program in programs if program not in chosen | forbidden_programs]
    return patterns


def _is_choice(command: list[str]) -> bool:
    """`pnpm` and `uv add` choose a program. `make test` and `pytest -x` say how to do one thing."""
    return len(command) == 1 or command[1:] in (["add"], ["install"], ["sync"], ["format"])


def _governed_by(clause: Clause, wanted_commands: list[list[str]]) -> list[Pattern]:
    """The calls for which a clause says how they are to be done, except those that already are."""
    named = mentions.find(clause.text)
    spoken_of = activities.named_in(" ".join(named.prose))
    scripts = [path for path in named.paths if path.endswith(".sh") or path.startswith(("bin/", "scripts/"))]
    patterns: list[Pattern] = []
    for program, *arguments in named.commands:
        options = [word for word in arguments if word.startswith("-")] + named.options
        subcommands = [word for word in arguments if not word.startswith("-")]
        if options:
            patterns += [(COMMAND, " ".join([program, *subcommands, f"!{option}"])) for option in options]
        elif subcommands[:1] in (["run"], ["exec"]) and subcommands[-1] in activities.PROGRAMS:
            patterns.append((COMMAND, f"{subcommands[-1]} !{program}"))
        elif not _commands_of(spoken_of) and program != "git":
            patterns.append((COMMAND, " ".join([program, *subcommands])))
    if patterns:
        return patterns
    ways = [command[0] for command in wanted_commands] + [path.rpartition("/")[2] for path in scripts] + named.options
    exceptions = "".join(f" !{way}" for way in ways if way and way != "git")
    patterns += [(COMMAND, command + exceptions) for command in _commands_of(spoken_of)]
    if not named.commands and not (patterns and scripts):
        patterns += _literal_paths(named.paths, " ".join(named.prose))
        patterns += [(PATH, path) for path in _paths_of(spoken_of)]
    return patterns


def _files_of_languages(rule: str) -> list[Pattern]:
    patterns = []
    for wording, paths in activities.LANGUAGES:
        if re.search(rf"(?i)\b(?:{wording})\b", rule):
            patterns += [(PATH, path) for path in paths]
    return patterns
