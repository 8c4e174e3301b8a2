"""Lets a person turn a rule into a guard, which refuses the tool calls that match its patterns."""

from collections.abc import Sequence
from dataclasses import replace

from cm_core.model.errors import BadInput, NotFound
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.results.guards import Guard, Guards, RefusedCall
from cm_core.ops import lookup
from cm_core.ops.agent import hook_upgrade
from cm_core.ops.agent.clients import codex
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import operation
from cm_core.ops.reader import reading
from cm_core.ops.rules import past_calls, reminders, tool_calls
from cm_core.ops.rules.past_calls import PastCall
from cm_core.store import answers
from cm_core.store.local import guard_file
from cm_core.store.local.guard_file import Patterns
from cm_core.store.workspace import Workspace
from cm_core.text import encoding, naming
from cm_core.text.privacy import secrets
from cm_core.text.privacy.private_spans import without_private
from cm_core.text.rules import calls, shell, triggers

_MOST_PATTERNS = 20
_LONGEST_PATTERN = 300
# Whoever types one of these expects a regular expression, and would get a guard that never matches.
_REGEX_CHARACTERS = "\\^$()[]?"
_LONGEST_SHOWN_CALL = 200
# Only this much of a rule is read for a suggestion.
_LONGEST_RULE = 2000
# Over REST, nothing says that it is the person at this machine who asks.
_REMOTE_CLIENTS = ("web", "mcp")


@operation
def guard(
    caller: Caller,
    rule: str | None = None,
    *,
    commands: Sequence[str] = (),
    paths: Sequence[str] = (),
    off: bool = False,
    dry_run: bool = False,
    trying: str | None = None,
) -> Guards:
    """Make a guard of a rule on this machine, or switch it `off`. With no rule, list the guards.

    A guard refuses an agent's tool call that runs one of `commands`, or changes one of `paths`. Without either, it
    keeps its patterns, or gets those that the rule's words suggest. The result has the project's recent calls that it
    would have refused. `dry_run` shows those and changes nothing. So does `trying`, for one command or path.
    """
    given = _checked(Patterns(_as_list(commands), _as_list(paths)))
    has_patterns = bool(given.commands or given.paths)
    if rule is None and (off or has_patterns):
        raise BadInput("Name the rule by its id. cm guard lists the guards, and cm recent --type convention the rules.")
    if off and (has_patterns or trying is not None):
        raise BadInput("A guard is switched off as a whole. To change its patterns, switch it on with the new ones.")
    if rule is not None or dry_run:
        _refuse_unless_person(caller)

    warnings: list[Notice] = []
    if rule is None:
        guards = _listed(caller, warnings)
    elif off:
        return Guards(guards=[_switch_off(caller, rule.strip(), dry_run)], calls_checked=0, warnings=[])
    else:
        guards = [_switch_on(caller, rule, given, warnings, pretends=dry_run or trying is not None)]
    if any(listed.on for listed in guards) and not codex.asks_before_tool_calls():
        warnings += hook_upgrade.tool_hook_warnings()

    checked_calls = []
    if trying is not None:
        checked_calls = [_tried_call(caller, trying)]
    elif rule is not None or dry_run:
        checked_calls = past_calls.recent(caller.folder)
    guards = [_with_matches(listed, checked_calls) for listed in guards]
    return Guards(guards=guards, calls_checked=len(checked_calls), warnings=warnings)


def _refuse_unless_person(caller: Caller) -> None:
    if caller.is_agent or caller.client in _REMOTE_CLIENTS:
        raise BadInput("Only a person can switch a guard on or off, or see what it would have refused. Ask the user.")


def _listed(caller: Caller, warnings: list[Notice]) -> list[Guard]:
    guards = []
    for workspace in caller.scopes(warnings):
        for rule_id, patterns in guard_file.load(workspace).items():
            guards.append(_described(caller, workspace, rule_id, patterns, warnings, on=True))
    return guards


def _switch_on(caller: Caller, rule: str, given: Patterns, warnings: list[Notice], *, pretends: bool) -> Guard:
    try:
        workspace, file = lookup.find(caller, rule)
    except NotFound as error:
        if "#" in rule or answers.kind_of(rule) == answers.RULE:
            raise NotFound("Only a saved rule can become a guard. First accept the proposal in cm review.") from error
        raise
    note = file.note
    with reading(caller, workspace) as reader:
        if not reminders.is_rule(reader, note):
            raise BadInput(f"{note.id} is no current note of the type convention, so it cannot become a guard.")
    present = guard_file.load(workspace).get(note.id)
    patterns = given
    if not given.commands and not given.paths:
        patterns = present or _suggested(note.id, without_private(reminders.text_of(note)))
    if not pretends:
        with guard_file.editing(workspace) as guards:
            guards[note.id] = patterns
    return _described(caller, workspace, note.id, patterns, warnings, on=not pretends or patterns == present)


def _switch_off(caller: Caller, rule_id: str, dry_run: bool) -> Guard:
    """It needs only the id, since the rule itself may be gone."""
    for workspace in caller.scopes():
        if patterns := guard_file.load(workspace).get(rule_id):
            if not dry_run:
                with guard_file.editing(workspace) as guards:
                    guards.pop(rule_id, None)
            return _described(caller, workspace, rule_id, patterns, [], on=dry_run)
    raise NotFound(f'"{naming.shorten(rule_id, _LONGEST_SHOWN_CALL)}" has no guard here. cm guard lists those that do.')


def _described(
    caller: Caller, workspace: Workspace, rule_id: str, patterns: Patterns, warnings: list[Notice], *, on: bool
) -> Guard:
    with reading(caller, workspace) as reader:
        file = reader.load(rule_id)
        note = file.note if file else None
        if note is None or not reminders.is_rule(reader, note):
            warnings.append(Notice(Code.GUARD_OUTLIVES_RULE, id=rule_id))
        elif note.private:
            warnings.append(Notice(Code.GUARD_OF_PRIVATE_RULE, id=rule_id))
    if note is None and caller.is_agent:
        # The rule may be private, and the patterns have its words.
        patterns = Patterns([], [])
    return Guard(
        id=rule_id,
        rule=note.title if note else None,
        workspace=workspace.name,
        on=on,
        commands=patterns.commands,
        paths=patterns.paths,
        matches=[],
    )


# Patterns.


def _suggested(rule_id: str, text: str) -> Patterns:
    forbidden = triggers.of_rule(text[:_LONGEST_RULE]).forbidden[:_MOST_PATTERNS]
    if not forbidden:
        raise BadInput(
            f"The words of {rule_id} name no command or path that it forbids. "
            f'Give a pattern, as in: cm guard {rule_id} --command "pip install"'
        )
    commands = [pattern for kind, pattern in forbidden if kind == calls.COMMAND]
    paths = [pattern for kind, pattern in forbidden if kind == calls.PATH]
    return Patterns(commands, paths)


def _as_list(patterns: Sequence[str]) -> list[str]:
    if isinstance(patterns, str):
        patterns = [patterns]
    return list(dict.fromkeys(" ".join(encoding.clean(pattern).split()) for pattern in patterns))


def _checked(patterns: Patterns) -> Patterns:
    """Refuses what would match every call or none, and spells each program as the matching does."""
    every_pattern = patterns.commands + patterns.paths
    if len(every_pattern) > _MOST_PATTERNS or any(len(pattern) > _LONGEST_PATTERN for pattern in every_pattern):
        raise BadInput(f"A guard has at most {_MOST_PATTERNS} patterns, each of at most {_LONGEST_PATTERN} characters.")
    for pattern in every_pattern:
        if not any(character.isalnum() for character in pattern):
            raise BadInput(f'The pattern "{pattern}" names nothing. Name a program, such as "pip install", or a path.')
        if secrets.find(pattern):
            raise BadInput("A pattern seems to hold a secret. Name the program or the path without it.")
    for pattern in patterns.commands:
        if any(character in pattern for character in _REGEX_CHARACTERS):
            raise BadInput(
                f'"{pattern}" looks like a regular expression. A pattern is a program and words, '
                'with * for any characters and | between alternatives, as in "git push --force|-f".'
            )
        if pattern.startswith(("-", "!")) or any(word in ("|", "&&", "||", ";") for word in pattern.split()):
            raise BadInput(f'"{pattern}" must be one program and its words. For any program, begin with *.')
    commands = [_with_usual_program(pattern) for pattern in patterns.commands]
    # A leading "./" means the top of the project, as "/" does.
    paths = [pattern[1:] if pattern.startswith("./") else pattern for pattern in patterns.paths]
    return Patterns(commands, paths)


def _with_usual_program(pattern: str) -> str:
    programs, *words = pattern.replace('"', "").replace("'", "").split()
    if "|" in programs:
        names = [shell.program_words(program)[0] for program in programs.split("|")]
        return " ".join(["|".join(dict.fromkeys(names)), *words])
    return " ".join(shell.program_words(programs) + words)


# What it would have refused.


def _tried_call(caller: Caller, text: str) -> PastCall:
    """One word with a dot or a slash in it is tried as the path of an edit, unless it is plainly run."""
    text = text.strip()
    is_path = len(text.split()) == 1 and ("/" in text or "." in text) and not text.startswith("./")
    if is_path:
        return PastCall("Edit", "", tool_calls.call_in(str(caller.folder), "Edit", {"file_path": text}))
    return PastCall("Bash", "", tool_calls.call_in(str(caller.folder), "Bash", {"command": text}))


def _with_matches(listed: Guard, checked_calls: list[PastCall]) -> Guard:
    patterns = reminders.as_call_patterns(Patterns(listed.commands, listed.paths))
    matches = []
    for past in checked_calls:
        if past.call.matches_any(patterns):
            masked, _ = secrets.mask(without_private(encoding.clean(past.call.text)))
            shown = naming.shorten(" ".join(masked.split()), _LONGEST_SHOWN_CALL)
            matches.append(RefusedCall(tool=past.tool, text=shown, date=past.date))
    return replace(listed, matches=matches)
