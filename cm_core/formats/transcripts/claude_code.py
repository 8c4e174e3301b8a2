"""Reads Claude Code's transcripts: it pairs each tool call with its result, and follows the to-do list."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import Any

from cm_core.formats.messages import Said, time_of
from cm_core.formats.transcripts import claude_code_results as results
from cm_core.formats.transcripts import claude_code_turns as turns
from cm_core.formats.transcripts.fields import as_dict, as_text, blocks_of, dicts, result_text, texts_in
from cm_core.formats.transcripts.reader import Did, TranscriptReader, report_of
from cm_core.model.results.work import CHANGE, COMMAND, PLAN, READ, WorkStep
from cm_core.text.rules.calls import COMMAND_TOOLS, EDITING_TOOLS

_KINDS = {
    **dict.fromkeys(("Read", "NotebookRead"), READ),
    **dict.fromkeys(EDITING_TOOLS, CHANGE),
    **dict.fromkeys(COMMAND_TOOLS, COMMAND),
    **dict.fromkeys(("TodoWrite", "TaskCreate", "TaskUpdate"), PLAN),
}
_SUBAGENT_TOOLS = ("Agent", "Task")
_CLOSED = ("completed", "deleted", "cancelled")
_NEW_TASK = re.compile(r"Task #(\w+) created")
# Claude's own ids of calls are longer. A converted transcript may number its calls anew in each turn.
_SHORTEST_UNIQUE_ID = 16
# Calls that were interrupted never get a result, and must not pile up.
_MOST_OPEN_CALLS = 100


@dataclass(frozen=True)
class _Call:
    """A call that waits for its result."""

    tool: str
    arguments: dict[str, Any]
    did: Did
    offset: int


@dataclass
class _Task:
    """An item of the to-do list, and the lines that have made it what it is."""

    subject: str
    worded_at: str
    offsets: list[int]
    is_open: bool = True


class ClaudeCodeReader(TranscriptReader):
    def __init__(self, default_conversation: str) -> None:
        super().__init__(default_conversation)
        self._calls: dict[str, _Call] = {}
        self._tasks: dict[str, _Task] = {}
        self._first_folder = ""
        self._offset_of_first_folder = 0

    @staticmethod
    def recognises(first_record: dict[str, Any]) -> bool:
        return True

    def read(self, record: dict[str, Any], offset: int) -> Iterator[Said | Did]:
        if not self._first_folder:
            self._first_folder = as_text(record.get("cwd"))
            self._offset_of_first_folder = offset
        conversation = str(record.get("sessionId") or self.default_conversation)
        for block in dicts(as_dict(record.get("message")).get("content")):
            if block.get("type") == "tool_result":
                yield from self._end_call(record, block, offset)
            elif block.get("type") == "tool_use":
                self._begin_call(record, block, conversation, offset)
        for text in _notifications(record):
            for report in results.reports_in_notifications(text):
                yield report_of(conversation, report.agent, report.text, time_of(record.get("timestamp")))
        if turn := turns.turn_in(record):
            yield Said(
                conversation=conversation,
                speaker=turn.speaker,
                text=turn.text,
                id=str(record["uuid"]) if record.get("uuid") else None,
                at=time_of(record.get("timestamp")),
            )

    def needed_offsets(self) -> Collection[int]:
        offsets = {self._offset_of_first_folder}
        offsets.update(call.offset for call in self._calls.values())
        for task in self._tasks.values():
            if task.is_open:
                offsets.update(task.offsets)
        return offsets

    def _begin_call(self, record: dict[str, Any], block: dict[str, Any], conversation: str, offset: int) -> None:
        tool = as_text(block.get("name"))
        call_id = as_text(block.get("id"))
        if not call_id or (tool not in _KINDS and tool not in _SUBAGENT_TOOLS):
            return
        step_id = call_id
        if len(call_id) < _SHORTEST_UNIQUE_ID and record.get("uuid"):
            step_id = f"{call_id}-{record['uuid']}"
        subagent = None
        if record.get("isSidechain"):
            # Versions that wrote a subagent's lines into the session's own file gave it no id.
            subagent = as_text(record.get("agentId")) or "sidechain"
        step = WorkStep(
            id=step_id,
            at=str(record.get("timestamp") or ""),
            kind=_KINDS.get(tool, ""),
            branch=as_text(record.get("gitBranch")) or None,
            subagent=subagent,
        )
        did = Did(
            conversation=conversation, step=step, folder=as_text(record.get("cwd")), first_folder=self._first_folder
        )
        self._calls[call_id] = _Call(tool, as_dict(block.get("input")), did, offset)
        if len(self._calls) > _MOST_OPEN_CALLS:
            del self._calls[next(iter(self._calls))]

    def _end_call(self, record: dict[str, Any], result: dict[str, Any], offset: int) -> Iterator[Said | Did]:
        call = self._calls.pop(as_text(result.get("tool_use_id")), None)
        if call is None:
            return
        step = call.did.step
        if step.kind == COMMAND:
            yield from _command(call, record, result)
        elif not results.has_worked(record, result):
            return
        elif call.tool in _SUBAGENT_TOOLS:
            report = results.report_in_result(record, result)
            if report and report.text:
                yield report_of(call.did.conversation, report.agent, report.text, time_of(record.get("timestamp")))
        elif step.kind == PLAN:
            yield from self._plan_after(call, record, result, offset)
        elif path := as_text(call.arguments.get("file_path") or call.arguments.get("notebook_path")):
            yield replace(call.did, step=replace(step, path=path))

    def _plan_after(self, call: _Call, record: dict[str, Any], result: dict[str, Any], offset: int) -> Iterator[Did]:
        """What is left to do after a call that may change the to-do list. It yields nothing if that is the same."""
        arguments = call.arguments
        step = call.did.step
        if call.tool == "TodoWrite":
            items = [item for item in dicts(arguments.get("todos")) if item.get("status") not in _CLOSED]
            yield replace(call.did, step=replace(step, open_items=[as_text(item.get("content")) for item in items]))
            return
        before = self._open_tasks()
        if call.tool == "TaskCreate":
            created = _NEW_TASK.match(result_text(result))
            details = as_dict(as_dict(record.get("toolUseResult")).get("task"))
            task_id = created[1] if created else str(details.get("id"))
            self._tasks[task_id] = _Task(as_text(arguments.get("subject")), step.at, [call.offset, offset])
        elif task := self._tasks.get(str(arguments.get("taskId"))):
            if subject := as_text(arguments.get("subject")):
                task.subject = subject
                task.worded_at = step.at
            task.offsets += [call.offset, offset]
            if "status" in arguments:
                task.is_open = arguments["status"] not in _CLOSED
        after = self._open_tasks()
        if after != before:
            times = tuple(task.worded_at for task in self._tasks.values() if task.is_open)
            yield replace(call.did, step=replace(step, open_items=after), item_times=times)

    def _open_tasks(self) -> list[str]:
        return [task.subject for task in self._tasks.values() if task.is_open]


def _command(call: _Call, record: dict[str, Any], result: dict[str, Any]) -> Iterator[Did]:
    command = as_text(call.arguments.get("command"))
    ending = results.ending_of(record, result)
    if not command or ending is None:
        return
    is_in_background = call.tool == "Monitor" or call.arguments.get("run_in_background") is True
    exit_status = None if is_in_background else ending.exit_status
    step = replace(call.did.step, command=command, exit_status=exit_status)
    yield replace(call.did, step=step, output=ending.output)


def _notifications(record: dict[str, Any]) -> list[str]:
    """The texts of a line that may tell of a task in the background. What a person has typed or pasted does not."""
    attachment = as_dict(record.get("attachment"))
    if attachment.get("commandMode") == "task-notification":
        return texts_in(blocks_of(attachment.get("prompt")))
    if record.get("type") != "user" or as_dict(record.get("origin")).get("kind") == "human":
        return []
    texts = texts_in(blocks_of(as_dict(record.get("message")).get("content")))
    return [text for text in texts if text.startswith(("<task-notification>", "<agent-notification>", "<system-"))]
