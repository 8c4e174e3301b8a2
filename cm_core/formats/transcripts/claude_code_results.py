"""Reads what Claude Code says of a tool call that has ended: a command's exit status, or a subagent's report."""

import html
import re
import textwrap
from dataclasses import dataclass
from typing import Any

from cm_core.formats.transcripts.fields import as_dict, as_text, blocks_of, joined, result_text, texts_in

_EXIT_CODE = re.compile(r"(?:Error: )?Exit code:? (-?\d{1,10})\b\s*")
# Earlier versions have no fields for a call that did not run, so only their wording tells.
_DID_NOT_RUN = re.compile(
    r"(?:Error: )?(?:<tool_use_error>|The user doesn't want to|User rejected|Rejected\.|\[Request interrupted|\[Tool "
    r"|Permission (?:to use|for this)|Claude requested permissions?|PreToolUse:|Hook PreToolUse|Blocked by hook"
    r"|\w+ operation blocked by hook|InputValidationError|Tool permission request|Sibling tool call|Cancelled: "
    r"|This (?:\w+ )?command (?:requires|contains|uses)|Command contains |Contains \w+|Interrupted by user"
    r"|[^\n]* was blocked\. For security|[^\n]*requires? (?:explicit |manual )?approval)"
)
_INTERRUPTED = re.compile(r"\[Request interrupted by user|Command was (?:aborted|interrupted)|Command timed out")
_IN_BACKGROUND = re.compile(r"Command (?:running in background|was manually backgrounded|did not complete within)")
# From this version on, an error with no exit code is not that of a command which has run.
_FIRST_VERSION_WITH_EXIT_CODES = (2, 1)
# The status of a command that was ended by Ctrl-C.
_STATUS_AFTER_INTERRUPT = 130

_LAUNCHED = re.compile(r"Async agent launched|Spawned successfully|\(Subagent completed but returned no output")
_HAND_BACK = re.compile(r"\A.*?^\[Subagent hand-back\].*?The report follows:\n", re.DOTALL | re.MULTILINE)
_TRAILER = re.compile(r"^agentId: ([\w-]+) \(|^<usage>", re.MULTILINE)
_NOTIFICATION = re.compile(r"^<(task|agent)-notification>(.*?)</\1-notification>", re.DOTALL | re.MULTILINE)
_TASK_ID = re.compile(r"<(?:task|agent)-id>([^<]+)<")
_RESULT = re.compile(r"<result>(.*)</result>", re.DOTALL)


@dataclass(frozen=True)
class Ending:
    """How a command has ended. One that was interrupted, or runs in the background, has no exit status."""

    exit_status: int | None
    output: str = ""


@dataclass(frozen=True)
class Report:
    agent: str
    text: str


def has_worked(record: dict[str, Any], result: dict[str, Any]) -> bool:
    """Whether a call of any tool has done its work."""
    if result.get("is_error") or _was_refused(record):
        return False
    # A transcript that was converted may have lost `is_error`.
    return not result_text(result).startswith(("<tool_use_error>", "The user doesn't want to"))


def ending_of(record: dict[str, Any], result: dict[str, Any]) -> Ending | None:
    """How a command has ended, or None if it was not allowed to run."""
    text = result_text(result)
    details = as_dict(record.get("toolUseResult"))
    output = text or joined([as_text(details.get("stdout")), as_text(details.get("stderr"))])
    exit_code = _EXIT_CODE.match(text)
    if has_worked(record, result):
        if details.get("interrupted") or details.get("backgroundTaskId") or _IN_BACKGROUND.match(text):
            return Ending(None)
        if not exit_code or "is_error" in result or details:
            return Ending(0, output)
    if _was_refused(record):
        return None
    if not exit_code and (_DID_NOT_RUN.match(text) or _always_gives_exit_codes(record)):
        # A command that has timed out may have none.
        return Ending(None) if _INTERRUPTED.match(text) else None
    exit_status = int(exit_code[1]) if exit_code else 1
    if details.get("interrupted") or exit_status == _STATUS_AFTER_INTERRUPT or _INTERRUPTED.search(text):
        return Ending(None)
    if exit_code:
        output = text[exit_code.end() :] or joined([as_text(details.get("stdout")), as_text(details.get("stderr"))])
    return Ending(exit_status, output)


def _was_refused(record: dict[str, Any]) -> bool:
    """Whether the user, a rule or a hook has refused the call, as far as the line's fields say so."""
    if record.get("toolDenialKind") or record.get("userFeedback"):
        return True
    if as_text(record.get("toolUseResult")).startswith("User rejected"):
        return True
    return as_dict(record.get("permissionDecision")).get("decision") == "reject"


def _always_gives_exit_codes(record: dict[str, Any]) -> bool:
    version = re.match(r"(\d{1,4})\.(\d{1,4})\.", as_text(record.get("version")))
    return version is not None and (int(version[1]), int(version[2])) >= _FIRST_VERSION_WITH_EXIT_CODES


def report_in_result(record: dict[str, Any], result: dict[str, Any]) -> Report | None:
    """The report of a subagent that has run in the foreground."""
    details = as_dict(record.get("toolUseResult"))
    text = result_text(result)
    if details.get("status", "completed") != "completed" or _LAUNCHED.match(text):
        return None
    agent = as_text(details.get("agentId"))
    is_indented = bool(_HAND_BACK.match(text))
    text = _HAND_BACK.sub("", text)
    if trailer := _TRAILER.search(text):
        agent = agent or trailer[1]
        text = text[: trailer.start()]
    if is_indented:
        text = textwrap.dedent(text)
    text = joined(texts_in(blocks_of(details.get("content")))) or text.strip()
    return Report(agent or as_text(result.get("tool_use_id")), text)


def reports_in_notifications(text: str) -> list[Report]:
    """The reports of subagents that have run in the background. A command's notification has no result."""
    reports = []
    for _, notification in _NOTIFICATION.findall(text):
        agent = _TASK_ID.search(notification)
        result = _RESULT.search(notification)
        if agent and result and "<status>completed<" in notification:
            reports.append(Report(agent[1], html.unescape(result[1]).strip()))
    return reports
