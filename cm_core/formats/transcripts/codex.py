"""Reads Codex's transcripts, which it calls rollouts. The format is no public contract, so what is unknown is skipped.

A line is `{timestamp, type, payload}`. What is said stands there twice: as a `response_item`, which is what the model
got, and as an `event_msg`, which is what the user saw. Messages are taken from the events, because to the model,
AGENTS.md and the environment are the user's words too. `codex_calls.py` finds the tool calls.
"""

import os
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from cm_core.config.home import short_hash
from cm_core.formats.messages import Said, time_of
from cm_core.formats.transcripts.codex_calls import Call, Calls
from cm_core.formats.transcripts.fields import as_dict, as_text, dicts
from cm_core.formats.transcripts.reader import Did, TranscriptReader, report_of
from cm_core.model.results.work import CHANGE, COMMAND, WorkStep
from cm_core.text.pasted import harness

# The editor's extension and the app put open files and the selection before this heading.
_CONTEXT_OF_EDITOR = re.compile(r"\A\s*# .*?^## My request(?: for Codex)?:", re.DOTALL | re.MULTILINE)
# What Codex itself sends in the user's name.
_INJECTED = re.compile(
    r"\s*(?:# AGENTS\.md instructions|<(?:environment_context|user_instructions|user_shell_command|user_action|skill"
    r"|turn_aborted|subagent_notification|hook_prompt|codex_internal_context|goal_context|recommended_plugins)[ >])"
)
# The sources that a model names for Codex's own memories. The user is not shown them.
_CITATIONS = re.compile(r"<oai-mem-citation>.*?(?:</oai-mem-citation>|\Z)", re.DOTALL)
_SWITCHED_BRANCH = re.compile(r"^Switched to (?:a new |and reset )?branch '(\S+)'$", re.MULTILINE)
# Such an id begins with its time, so that a later one sorts after an earlier.
_UUID_WITH_TIME = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f-]{21}")
# A fork's copy of its parent's lines is written within this many seconds.
_SECONDS_FOR_COPYING = 5


@dataclass(frozen=True, kw_only=True)
class Opening:
    """What the first line says."""

    # A subagent's lines belong to the conversation that started it.
    conversation: str
    thread: str = ""
    at: str = ""
    folder: str = ""
    branch: str = ""
    commit: str = ""
    is_subagent: bool = False
    # Whether Codex has run this thread for itself, as to judge an approval or to write its own memories.
    is_internal: bool = False
    # Whether a copy of another thread's lines comes first.
    has_copy: bool = False

    @classmethod
    def of(cls, record: dict[str, Any], default_conversation: str) -> "Opening":
        payload = as_dict(record.get("payload"))
        source = as_dict(payload.get("source"))
        spawn = as_dict(as_dict(source.get("subagent")).get("thread_spawn"))
        git = as_dict(payload.get("git"))
        thread = as_text(payload.get("id"))
        conversation = thread
        if spawn:
            conversation = as_text(payload.get("session_id") or spawn.get("parent_thread_id"))
        return cls(
            conversation=conversation or default_conversation,
            thread=thread,
            at=as_text(record.get("timestamp")),
            folder=as_text(payload.get("cwd")),
            branch=as_text(git.get("branch")),
            commit=as_text(git.get("commit_hash")),
            is_subagent=bool(spawn),
            is_internal=not spawn and ("subagent" in source or "internal" in source),
            has_copy=bool(payload.get("forked_from_id")) and not payload.get("history_base"),
        )


def typed_by_user(text: str) -> str:
    """Returns what a person typed of a prompt."""
    if _INJECTED.match(text):
        return ""
    return harness.without_additions(_CONTEXT_OF_EDITOR.sub("", text))


class CodexReader(TranscriptReader):
    def __init__(self, default_conversation: str) -> None:
        super().__init__(default_conversation)
        self._opening = Opening(conversation=default_conversation)
        self._calls = Calls()
        self._folder = ""
        self._branch = ""
        # The prompt as the model got it. It is used only if no event has it, as in a file that a converter wrote.
        self._prompt_without_event: Said | None = None
        # The lines that the state rests on, by what they tell.
        self._offsets: dict[str, tuple[int, ...]] = {}

    @staticmethod
    def recognises(first_record: dict[str, Any]) -> bool:
        kinds = ("session_meta", "response_item", "event_msg", "turn_context")
        return first_record.get("type") in kinds and "payload" in first_record

    def needed_offsets(self) -> Collection[int]:
        needed = set(self._calls.needed_offsets())
        for offsets in self._offsets.values():
            needed.update(offsets)
        return sorted(needed)

    def read(self, record: dict[str, Any], offset: int) -> Iterator[Said | Did]:
        kind = record.get("type")
        payload = as_dict(record.get("payload"))
        at = as_text(record.get("timestamp"))
        if kind == "session_meta" and not self._opening.thread:
            self._opening = Opening.of(record, self.default_conversation)
            self._folder = self._opening.folder
            self._branch = self._opening.branch
        if self._opening.is_internal or self._is_copied(payload, at, offset):
            return
        if kind == "turn_context":
            self._folder = as_text(payload.get("cwd")) or self._folder
            self._offsets["folder"] = (offset,)
        if kind not in ("event_msg", "response_item"):
            return
        if payload.get("type") == "item_completed":
            payload = as_dict(payload.get("item"))

        if self._opening.is_subagent:
            # Only the line at the end of a turn has this.
            if report := as_text(payload.get("last_agent_message")):
                yield report_of(self._opening.conversation, self._opening.thread, report, time_of(at))
        elif kind == "event_msg":
            yield from self._message_of_event(payload, at, offset)
        elif "events" not in self._offsets:
            yield from self._message_without_event(payload, at, offset)
        if call := self._calls.ended_in(payload, at, offset):
            yield from self._steps_of(call)

    def _is_copied(self, payload: dict[str, Any], at: str, offset: int) -> bool:
        """Whether a line is of the thread that this one was forked from.

        Copies get new times. They would be kept twice, and even if they were forgotten or said while capture was off.
        """
        if not self._opening.has_copy or "end of copy" in self._offsets:
            return False
        turn = as_text(payload.get("turn_id"))
        is_later_turn = bool(_UUID_WITH_TIME.fullmatch(turn)) and turn > self._opening.thread
        if is_later_turn or _seconds_between(self._opening.at, at) > _SECONDS_FOR_COPYING:
            self._offsets["end of copy"] = (offset,)
            return False
        return True

    def _message_of_event(self, event: dict[str, Any], at: str, offset: int) -> Iterator[Said]:
        kind = event.get("type")
        text = as_text(event.get("message") or event.get("text")) or "\n\n".join(_texts_in(event))
        if kind in ("user_message", "UserMessage"):
            self._offsets["events"] = (offset,)
            self._prompt_without_event = None
            yield from self._said("user", text, at)
        elif kind in ("agent_message", "AgentMessage", "Plan") and self._prompt_without_event is None:
            self._offsets.setdefault("events", (offset,))
            yield from self._said("assistant", text, at)

    def _message_without_event(self, item: dict[str, Any], at: str, offset: int) -> Iterator[Said]:
        role = item.get("role")
        if role == "user":
            typed = "\n\n".join(text for text in _texts_in(item) if typed_by_user(text))
            for prompt in self._said("user", typed, at):
                self._prompt_without_event = prompt
                self._offsets["prompt"] = (offset,)
        elif role in ("assistant", None):
            # The model has begun to answer, so the prompt's event would have come by now.
            if self._prompt_without_event:
                yield self._prompt_without_event
                self._prompt_without_event = None
                del self._offsets["prompt"]
            if role == "assistant":
                yield from self._said("assistant", "\n\n".join(_texts_in(item)), at)

    def _said(self, speaker: str, text: str, at: str) -> Iterator[Said]:
        text = typed_by_user(text) if speaker == "user" else harness.without_additions(_CITATIONS.sub("", text))
        if not text:
            return
        # Earlier versions give a message no id. The text is left out, since it is not masked yet.
        message_id = short_hash(f"{speaker} {at} {len(text)}") if at else None
        yield Said(conversation=self._opening.conversation, speaker=speaker, text=text, id=message_id, at=time_of(at))

    def _steps_of(self, call: Call) -> Iterator[Did]:
        # Only the first line names a branch.
        switches = _SWITCHED_BRANCH.findall(call.output) if "git " in call.command else []
        if switches:
            self._branch = switches[-1]
            self._offsets["branch"] = call.offsets
        subagent = self._opening.thread if self._opening.is_subagent else None
        step = WorkStep(id=call.id, at=call.at, kind=call.kind, branch=self._branch or None, subagent=subagent)
        if call.kind == CHANGE:
            steps = [replace(step, id=f"{call.id}.{number}", path=path) for number, path in enumerate(call.paths, 1)]
        elif call.kind == COMMAND:
            steps = [replace(step, command=call.command, exit_status=call.exit_status)]
        else:
            steps = [replace(step, open_items=call.open_items)]
        for step in steps:
            yield Did(
                conversation=self._opening.conversation,
                step=step,
                folder=os.path.join(self._folder, call.folder) if call.folder else self._folder,
                first_folder=self._opening.folder,
                output=call.output,
            )


def _texts_in(message: dict[str, Any]) -> list[str]:
    texts = [as_text(part.get("text")) for part in dicts(message.get("content"))]
    return [text for text in texts if text]


def _seconds_between(earlier: str, later: str) -> float:
    try:
        return (datetime.fromisoformat(later) - datetime.fromisoformat(earlier)).total_seconds()
    except (ValueError, TypeError):
        return 0
