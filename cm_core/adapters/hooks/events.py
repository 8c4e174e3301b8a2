"""What each event of Claude Code does. A new event is a function here and a line in `EVENTS`.

`scripts/generate` writes `hooks/hooks.json` from that table. The rest of the package is imported inside the functions,
so that the hook's timer is running by then.
"""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from cm_core.adapters.hooks.failures import log_failure
from cm_core.model.hook_names import AFTER_FAILURE, AFTER_TOOL, BEFORE_TOOL, CLAUDE_CODE
from cm_core.text.rules.calls import COMMAND_TOOLS, EDITING_TOOLS, READING_TOOLS

if TYPE_CHECKING:
    from cm_core.memory import Memory

# Kept back from the daemon, to quote its hits and print them.
_SECONDS_FOR_PRINTING = 0.05
_LEAST_SECONDS_FOR_RECALL = 0.05


class Event(NamedTuple):
    """`fields` is the JSON that Claude Code has sent. `deadline` is on the clock of `time.monotonic`."""

    name: str
    fields: dict[str, Any]
    asked_workspace: str | None
    deadline: float

    @property
    def session(self) -> str:
        return str(self.fields.get("session_id") or "unknown")

    @property
    def client(self) -> str:
        """As `cm setup` and `cm import` call it."""
        return str(self.fields.get("client") or CLAUDE_CODE)

    @property
    def transcript(self) -> Path:
        return Path(self.fields.get("transcript_path") or "").expanduser()


class Answer(NamedTuple):
    """`for_agent` goes into the agent's context, and `for_user` is shown on the screen. `refusal` stops a call."""

    for_agent: str = ""
    for_user: str = ""
    refusal: str = ""


class Handling(NamedTuple):
    """We give up after `seconds`. Claude Code gives up after `timeout`, which is at least two seconds more."""

    handle: Callable[[Event], Answer]
    seconds: float
    timeout: int
    # The tools for which Claude Code sends the event, if it is about a tool.
    tools: tuple[str, ...] = ()


def brief(event: Event) -> Answer:
    from cm_core.model.vocab import SEARCH_FIRST

    source = event.fields.get("source")
    kept_from = source if source in ("resume", "fork") else ""
    try:
        memory = _memory(event)
        if source != "compact" and not kept_from:
            _attempt(event, lambda: memory._capture_unended(event.session))
        briefing, trouble = memory._briefing(event.session, is_new=source != "compact", kept_from=kept_from)
    except BaseException as error:
        log_failure(event.name, error)
        return Answer("" if kept_from else SEARCH_FIRST)
    _attempt(event, memory._prepare_rules_and_hints)
    return Answer(briefing, trouble)


def brief_subagent(event: Event) -> Answer:
    subagent = str(event.fields.get("agent_id") or f"unknown {time.time()}")
    return Answer(_memory(event)._subagent_briefing(event.session, subagent))


def recall(event: Event) -> Answer:
    memory = _memory(event)
    prompt = event.fields["prompt"]
    if not isinstance(prompt, str):
        raise TypeError("The prompt is no text.")
    seconds = max(event.deadline - time.monotonic() - _SECONDS_FOR_PRINTING, _LEAST_SECONDS_FOR_RECALL)
    try:
        return Answer(memory._recall_for_prompt(event.session, prompt, seconds))
    except BaseException as error:
        log_failure(event.name, error)
        with suppress(Exception):
            memory._count_missed_prompt()
        return Answer()


def check_tool_call(event: Event) -> Answer:
    """`quick.py` answers these events by itself, unless the rules or the hints have to be prepared first."""
    refusal, reminder = _memory(event)._check_tool_call(event.fields)
    return Answer(reminder, refusal=refusal)


def capture(event: Event) -> Answer:
    memory = _memory(event)
    if memory._capture_transcript(event.session, event.transcript):
        memory._prepare_rules_and_hints()
    return Answer()


def capture_subagent(event: Event) -> Answer:
    # A compaction stops a subagent too, which has no type. Its last message is the summary.
    if event.fields.get("agent_type") == "":
        return Answer()
    memory = _memory(event)
    own_transcript = str(event.fields.get("agent_transcript_path") or "")
    subagent = event.fields.get("agent_id")
    if not own_transcript and isinstance(subagent, str):
        from cm_core.formats.transcripts import claude_code_subagents

        own_transcript = str(claude_code_subagents.file_of(event.transcript, subagent))
    report = event.fields.get("last_assistant_message")
    if not memory._capture_transcript(event.session, event.transcript, subagent_transcript=own_transcript):
        # Storing the report would wait for the background. It comes later, with the transcript.
        return Answer()
    if isinstance(subagent, str) and isinstance(report, str) and report.strip():
        memory._capture_report(event.session, subagent, report)
    elif own_transcript:
        memory._capture_final_report(event.session, Path(own_transcript))
    memory._prepare_rules_and_hints()
    return Answer()


def capture_and_end(event: Event) -> Answer:
    memory = _memory(event)
    try:
        if not memory._capture_transcript(event.session, event.transcript, ends=True):
            return Answer()
    except Exception as error:
        log_failure(event.name, error)
    memory._end_conversation(event.session)
    memory._prepare_rules_and_hints()
    return Answer()


EVENTS = {
    "SessionStart": Handling(brief, seconds=5, timeout=10),
    "UserPromptSubmit": Handling(recall, seconds=1, timeout=3),
    BEFORE_TOOL: Handling(check_tool_call, seconds=3, timeout=5, tools=COMMAND_TOOLS + EDITING_TOOLS + READING_TOOLS),
    AFTER_FAILURE: Handling(check_tool_call, seconds=3, timeout=5, tools=COMMAND_TOOLS),
    # A command that fails behind a pipe, as in `pytest | tail`, counts for Claude Code as one that has worked.
    AFTER_TOOL: Handling(check_tool_call, seconds=3, timeout=5, tools=("Bash",)),
    "SubagentStart": Handling(brief_subagent, seconds=3, timeout=5),
    "SubagentStop": Handling(capture_subagent, seconds=8, timeout=10),
    "Stop": Handling(capture, seconds=8, timeout=10),
    "PostCompact": Handling(capture, seconds=8, timeout=10),
    "SessionEnd": Handling(capture_and_end, seconds=8, timeout=10),
}


def _attempt(event: Event, step: Callable[[], None]) -> None:
    """Takes a step without which the briefing can still be given. That reports a damaged workspace by itself."""
    from cm_core.model.errors import StoreError

    try:
        with suppress(StoreError):
            step()
    except BaseException as error:
        log_failure(event.name, error)


def _memory(event: Event) -> "Memory":
    """That of the workspace in which the session began. This also records that the session has called a hook."""
    from cm_core.config.home import Home, absolute
    from cm_core.memory import Memory
    from cm_core.ops.agent.session_workspace import workspace_and_folder

    name, folder = workspace_and_folder(
        Home.find(),
        str(event.fields.get("session_id") or "") or None,
        asked=event.asked_workspace,
        current=absolute(event.fields.get("cwd") or "."),
        transcript=event.transcript,
        is_new=event.fields.get("source") == "startup",
    )
    memory = Memory(name, folder=folder, client="hook", agent=True)
    memory._record_hook_call(event.session, event.name, event.client, event.transcript)
    return memory
