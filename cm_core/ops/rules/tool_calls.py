"""Decides which guard refuses a tool call, and which rules concern it. `ops/work/tool_hooks.py` makes the answer.

It works on the prepared rules alone, and imports nothing that takes time.
"""

import os

from cm_core.config import git_folders
from cm_core.model.hook_names import BEFORE_TOOL, CLAUDE_CODE
from cm_core.store.local import prepared_rules
from cm_core.store.local.prepared_rules import Prepared, Reminder
from cm_core.store.local.work.budget import RULE, Budget
from cm_core.text.rules.calls import Call

_MOST_REMINDERS = 3


class Request:
    """A tool call, from the fields of Claude Code's event."""

    def __init__(self, fields: dict[str, object]) -> None:
        self.event = str(fields.get("hook_event_name") or BEFORE_TOOL)
        self.client = str(fields.get("client") or CLAUDE_CODE)
        self.session = str(fields.get("session_id") or "")
        # A subagent has a context of its own, and has not seen the reminders of the others.
        self.subagent = str(fields.get("agent_id") or "")
        self.transcript = os.path.expanduser(str(fields.get("transcript_path") or ""))
        self.folder = os.path.abspath(str(fields.get("cwd") or "."))
        self.tool = str(fields.get("tool_name"))
        self.arguments = fields.get("tool_input")
        # These two are set after the call.
        self.output = str(fields.get("error") or "")
        self.was_interrupted = bool(fields.get("is_interrupt"))
        response = fields.get("tool_response")
        if isinstance(response, dict):
            self.output += f"{response.get('stdout') or ''}\n{response.get('stderr') or ''}"
            self.was_interrupted |= bool(response.get("interrupted"))
        elif isinstance(response, str) and not self.output:
            self.output = response


class Verdict:
    """At most one of the two has a text. `reminder` is all that the agent is told."""

    def __init__(self, *, refusal: str = "", reminder: str = "") -> None:
        self.refusal = refusal
        self.reminder = reminder


def refusal_of(call: Call, scopes: list[Prepared]) -> str:
    """The reason for which a guard refuses the call, if one does. `scopes` has the workspace's rules and `global`'s."""
    for scope in scopes:
        for refusal in scope.refusals:
            if call.matches_any(refusal.patterns):
                return refusal.reason
    return ""


def concerned_by(call: Call, scopes: list[Prepared]) -> list[Reminder]:
    reminders = prepared_rules.reminders_of(scopes) if scopes else []
    return [reminder for reminder in reminders if call.matches_any(reminder.patterns)]


def new_among(concerned: list[Reminder], local: str, budget: Budget) -> list[Reminder]:
    """The first few that the agent has not had at a tool call. `local` is the workspace's `.cm/`."""
    from cm_core.store.local.shown_rules import ShownProposals

    shown_proposals = ShownProposals(local, budget.session)
    new = []
    for reminder in concerned:
        if budget.has_had(reminder.key) or reminder.rule.id in budget.loaded:
            continue
        # The hint about a file has quoted the whole of a short rule.
        was_hinted = not reminder.is_passage and budget.has_had(key_of_hinted(reminder.rule.id))
        if not was_hinted and shown_proposals.allows(reminder):
            new.append(reminder)
    return new[:_MOST_REMINDERS]


def record(reminder: Reminder, tokens: int, local: str, budget: Budget) -> bool:
    """Records that a reminder arrives. Returns False if it must not, since it does not fit or has just arrived."""
    from cm_core.store.local.shown_rules import ShownProposals

    shown_proposals = ShownProposals(local, budget.session)
    if not shown_proposals.allows(reminder):
        return False
    ids = [statement.id for statement in reminder.statements]
    also = [key_of_reminded(statement_id) for statement_id in ids]
    is_sent = budget.spend(BEFORE_TOOL, RULE, ids, tokens, keys=[reminder.key], also=also)
    return is_sent and shown_proposals.record(reminder.statements)


def key_of_reminded(note_id: str) -> str:
    """The budget's key for a note that has arrived as a rule at a tool call, and so needs no hint."""
    return f"reminded {note_id}"


def key_of_hinted(note_id: str) -> str:
    """The reverse. A rule that came in a briefing or with a prompt does come again at the call that it concerns."""
    return f"hinted {note_id}"


def call_in(folder: str, tool: str, arguments: object, *, branch: str | None = None) -> Call:
    """The call that a tool makes in a folder. `branch` is by default the one that is checked out there."""
    if branch is None:
        repository = git_folders.top_around(folder)
        branch = git_folders.branch_in_head(git_folders.of_checkout(repository)) if repository else ""
    return Call(tool, arguments, folder=folder, project=project_around(folder).rstrip("/"), branch=branch)


def project_around(folder: str) -> str:
    """The folder from which the project's paths are counted."""
    repository = git_folders.top_around(folder)
    if repository and os.environ.get("CLAUDE_PROJECT_DIR"):
        # After a `cd` into a submodule, paths are still those of the project.
        started_in = os.path.abspath(os.environ["CLAUDE_PROJECT_DIR"])
        if repository.startswith(f"{started_in}/") and os.path.exists(f"{started_in}/.git"):
            return started_in
    return repository or os.environ.get("CLAUDE_PROJECT_DIR") or folder
