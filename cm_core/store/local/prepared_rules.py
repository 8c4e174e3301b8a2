"""A workspace's rules, proposals and guards in one small file, which the hook before a tool call reads in a moment.

The file is a cache in `rules/<workspace>/` in the state folder, and has only what an agent may see. Two things keep
it true. Whoever changes the catalog calls `discard`. And the file lists the stamps of the files and folders that it
was made from, so a change by hand counts at once, even if no daemon runs.

That hook has no time to import `dataclasses`, `json` or `pathlib`. So the classes are plain ones, and the file is
written by `marshal`.
"""

import marshal
import os
import time

from cm_core.store.local.file_stamps import Stamps, are_unchanged
from cm_core.version import VERSION

# Stands before the quotation of a proposal.
UNCONFIRMED = "unconfirmed rule"

# Raise this when the classes change, or the patterns that a rule gets.
_LAYOUT = 4
_FILE = "prepared"
# The file that says that `work/tool_index.py` is up to date. It lies in the same folder, and is discarded too.
SEAL = "seal"


class Statement:
    """A rule, a proposal, or something later that may have replaced one."""

    def __init__(
        self,
        *,
        id: str,
        date: str,
        label: str,
        text: str,
        line: str,
        proposal: str = "",
        repeat: str = "",
        paths: list[str] | None = None,
        branch: str = "",
        commit: str = "",
    ) -> None:
        # Of a note, or of a message.
        self.id = id
        self.date = date
        self.label = label
        self.text = text
        # All of that as one quoted line.
        self.line = line
        # Only a proposal has these two hashes. The second changes when the user repeats it.
        self.proposal = proposal
        self.repeat = repeat
        # Only a project's note has these: the paths that it names, and the branch and commit at which it was saved.
        self.paths = paths or []
        self.branch = branch
        self.commit = commit


class Reminder:
    """A rule or a proposal, and what it concerns."""

    def __init__(
        self,
        *,
        key: str,
        statements: list[Statement],
        ids: list[str],
        patterns: list[tuple[str, str]],
        subjects: list[str],
        is_passage: bool = False,
        reversed_message: tuple[str, str] | None = None,
    ) -> None:
        # A hash that changes when the statements do.
        self.key = key
        # They arrive together and in this order: whatever may have replaced the rule, and last the rule itself.
        self.statements = statements
        # The rule's id, or those of all the messages that state the proposal.
        self.ids = ids
        # The tool calls that it concerns, as `text/rules/calls.py` reads them.
        self.patterns = patterns
        # The prompts that it concerns, as `text/rules/subjects.py` reads them.
        self.subjects = subjects
        # A long note has one reminder for the whole, which concerns nothing, and one for each of its passages.
        self.is_passage = is_passage
        # The id of the message whose rule this proposal reverses, and the words of that rule.
        self.reversed_message = reversed_message

    @property
    def rule(self) -> Statement:
        return self.statements[-1]


class Refusal:
    """A guard: the calls that it refuses, and the whole reason that the agent is given."""

    def __init__(self, *, patterns: list[tuple[str, str]], reason: str) -> None:
        self.patterns = patterns
        self.reason = reason


class Prepared:
    """`frame` is the text before and after quoted lines. `local` is the workspace's `.cm/`."""

    def __init__(
        self, *, reminders: list[Reminder], refusals: list[Refusal], frame: tuple[str, str], local: str
    ) -> None:
        self.reminders = reminders
        self.refusals = refusals
        self.frame = frame
        self.local = local


def reminders_of(scopes: list[Prepared]) -> list[Reminder]:
    """Joins those of a session's workspace and of `global`. A proposal stays in the workspace in which it was said."""
    reminders = list(scopes[0].reminders)
    for scope in scopes[1:]:
        reminders += [reminder for reminder in scope.reminders if not reminder.rule.proposal]
    return reminders


def load(state: str, workspace: str) -> Prepared | None:
    """Returns None if the file is missing, damaged or out of date."""
    try:
        with open(file_of(state, workspace), "rb", buffering=0) as stream:
            saved_validity, stamps, fields = marshal.loads(stream.read())
        if saved_validity != validity() or not are_unchanged(stamps):
            return None
        for reminder in fields["reminders"]:
            reminder["statements"] = [Statement(**statement) for statement in reminder["statements"]]
        fields["reminders"] = [Reminder(**reminder) for reminder in fields["reminders"]]
        fields["refusals"] = [Refusal(**refusal) for refusal in fields["refusals"]]
        return Prepared(**fields)
    except (OSError, EOFError, ValueError, TypeError, KeyError, AttributeError):
        return None


def reserve(state: str, workspace: str) -> str:
    """Creates an empty file for `save`, and returns its path. Call this before you read what is to be saved.

    `discard` deletes this file too. So what was read before a change cannot be saved after it.
    """
    folder = folder_of(state, workspace)
    os.makedirs(os.path.dirname(folder), 0o700, exist_ok=True)
    os.makedirs(folder, 0o700, exist_ok=True)
    reserved = f"{folder}/{os.urandom(6).hex()}"
    os.close(os.open(reserved, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600))
    return reserved


def save(reserved: str, prepared: Prepared, stamps: Stamps) -> None:
    """Raises FileNotFoundError if `discard` has been called since `reserve`."""
    reminders = []
    for reminder in prepared.reminders:
        statements = [vars(statement) for statement in reminder.statements]
        reminders.append(vars(reminder) | {"statements": statements})
    refusals = [vars(refusal) for refusal in prepared.refusals]
    fields = vars(prepared) | {"reminders": reminders, "refusals": refusals}
    with open(reserved, "r+b") as stream:
        stream.write(marshal.dumps((validity(), stamps, fields)))
    os.replace(reserved, f"{os.path.dirname(reserved)}/{_FILE}")


def discard(state: str | os.PathLike[str], workspace: str, *, only_seal: bool = False) -> None:
    """Deletes the file, and any that is being written. Call it after a change to what a reader would return.

    With `only_seal` the rules stay, and only the hints count as out of date.
    """
    folder = folder_of(os.fspath(state), workspace)
    try:
        names = os.listdir(folder)
    except OSError:
        return
    # The file itself comes last, since one that is being written can take its place meanwhile.
    for name in [*names, SEAL, _FILE]:
        if only_seal and name == _FILE:
            continue
        try:
            os.unlink(f"{folder}/{name}")
        except OSError:
            continue


def validity() -> str:
    """A rule can begin or end on any day, so a file holds for one day only."""
    return f"{VERSION} {_LAYOUT} {time.strftime('%Y-%m-%d')}"


def file_of(state: str, workspace: str) -> str:
    return f"{folder_of(state, workspace)}/{_FILE}"


def folder_of(state: str, workspace: str) -> str:
    return f"{state}/rules/{workspace}"
