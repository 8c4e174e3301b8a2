"""Decides what an agent is told before it runs a command or edits a file: a guard's refusal, a reminder, or nothing.

It works on the prepared rules alone, and imports nothing that takes time. If those are out of date,
`ops/agent/before_tool.py` prepares them first.
"""

import os

from cm_core.config import quick_paths
from cm_core.store.local import known_sessions, prepared_rules
from cm_core.store.local.prepared_rules import Prepared, Reminder
from cm_core.text.rules.calls import Call

# As in `model/vocab.py`, which is slow to import.
_GLOBAL = "global"
_MOST_REMINDERS = 3
_ADVICE = "The user's rules above may concern this call. If it went against one that holds, put that right."


class Request:
    """A tool call, from the fields of Claude Code's event."""

    def __init__(self, fields: dict[str, object]) -> None:
        self.session = str(fields.get("session_id") or "")
        # A subagent has a context of its own, and has not seen the reminders of the others.
        self.subagent = str(fields.get("agent_id") or "")
        self.transcript = os.path.expanduser(str(fields.get("transcript_path") or ""))
        self.folder = os.path.abspath(str(fields.get("cwd") or "."))
        self.tool = str(fields.get("tool_name"))
        self.arguments = fields.get("tool_input")


class Verdict:
    """At most one of the two has a text."""

    def __init__(self, *, refusal: str = "", reminder: str = "") -> None:
        self.refusal = refusal
        self.reminder = reminder


def judge_if_prepared(request: Request) -> Verdict | None:
    """Returns None if the session's workspace is not known yet, or if its rules are not prepared."""
    state = quick_paths.state_folder()
    workspace = known_sessions.workspace_of(
        state, request.session, folder=request.folder, transcript=request.transcript
    )
    if workspace is None:
        return None
    scopes = []
    for name in dict.fromkeys([workspace, _GLOBAL]):
        prepared = prepared_rules.load(state, name)
        if prepared is None:
            return None
        scopes.append(prepared)
    return judge(request, scopes, state)


def judge(request: Request, scopes: list[Prepared], state: str) -> Verdict:
    """`scopes` has the rules of the session's workspace, and then those of `global`."""
    if not any(scope.reminders or scope.refusals for scope in scopes):
        return Verdict()
    call = call_in(request.folder, request.tool, request.arguments)
    for scope in scopes:
        for refusal in scope.refusals:
            if call.matches_any(refusal.patterns):
                return Verdict(refusal=refusal.reason)
    concerned = [reminder for reminder in prepared_rules.reminders_of(scopes) if call.matches_any(reminder.patterns)]
    lines = _new_lines(request, concerned, scopes[0].local, state) if concerned else []
    if not lines:
        return Verdict()
    opening, closing = scopes[0].frame
    return Verdict(reminder="\n".join([opening, *lines, _ADVICE, closing]))


def call_in(folder: str, tool: str, arguments: object, *, branch: str | None = None) -> Call:
    """The call that a tool makes in a folder. `branch` is by default the one that is checked out there."""
    repository = repository_around(folder)
    if branch is None:
        branch = _branch_of(repository) if repository else ""
    project = repository or os.environ.get("CLAUDE_PROJECT_DIR") or folder
    if repository and os.environ.get("CLAUDE_PROJECT_DIR"):
        # After a `cd` into a submodule, paths are still those of the project.
        started_in = os.path.abspath(os.environ["CLAUDE_PROJECT_DIR"])
        if repository.startswith(f"{started_in}/") and os.path.exists(f"{started_in}/.git"):
            project = started_in
    return Call(tool, arguments, folder=folder, project=project.rstrip("/"), branch=branch)


def repository_around(folder: str) -> str | None:
    """The top of the git repository that a folder is in."""
    while not os.path.exists(f"{folder}/.git"):
        if folder == os.path.dirname(folder):
            return None
        folder = os.path.dirname(folder)
    return folder


def _branch_of(repository: str) -> str:
    git = f"{repository}/.git"
    try:
        if os.path.isfile(git):
            # In a worktree, this file names the folder.
            git = os.path.join(repository, _text_in(git).removeprefix("gitdir:").strip())
        return _text_in(f"{git}/HEAD").partition("refs/heads/")[2].strip()
    except OSError:
        return ""


def _text_in(file: str) -> str:
    with open(file, "rb", buffering=0) as stream:
        return os.fsdecode(stream.read())


def _new_lines(request: Request, concerned: list[Reminder], local: str, state: str) -> list[str]:
    """Returns the lines of the reminders that the session has not had, and records that it has had them now."""
    from cm_core.store.local import shown_rules

    shown_proposals = shown_rules.ShownProposals(local, request.session)
    lines: list[str] = []
    count = 0
    for reminder in concerned:
        if count == _MOST_REMINDERS:
            break
        if not shown_proposals.allows(reminder):
            continue
        is_new = bool(reminder.rule.proposal) or shown_rules.is_first_reminder(
            state, request.session, request.subagent, reminder
        )
        if is_new and shown_proposals.record(reminder.statements):
            lines += [statement.line for statement in reminder.statements if statement.line not in lines]
            count += 1
    return lines
