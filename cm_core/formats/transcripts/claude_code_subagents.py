"""Finds a subagent's report at the end of its own transcript, for when neither a hook nor its session brings it."""

import json
import re
from collections import deque
from pathlib import Path, PurePath
from typing import IO, Any

from cm_core.formats.messages import time_of
from cm_core.formats.transcripts.fields import as_dict, as_text, blocks_of, joined, texts_in
from cm_core.formats.transcripts.lines import Line
from cm_core.formats.transcripts.reader import report_of
from cm_core.text import encoding

# Each block of a message has a line, and lines that are no messages may follow.
_LAST_LINES = 30
# Claude Code runs agents for its own ends, such as "acompact-3f2a91" and "aprompt_suggestion-3f2a91".
_INTERNAL_AGENT = re.compile(r"a[\w-]+-[0-9a-f]{6,}")
_WARM_UP_PROMPT = "Warmup"


def file_of(transcript: Path, subagent: str) -> Path:
    return transcript.parent / transcript.stem / "subagents" / f"agent-{subagent}.jsonl"


def is_subagent_file(file: PurePath) -> bool:
    return file.match("agent-*.jsonl") and "subagents" in file.parts


def final_report(stream: IO[bytes], file_stem: str, default_conversation: str) -> Line:
    """The subagent's last message. The line is empty if it stopped at a tool call, an announcement or an error."""
    from cm_core.text.work import narration

    first_line = stream.readline()
    last_lines = deque([first_line], maxlen=_LAST_LINES)
    last_lines.extend(stream)
    records = _last_message([_record_in(line) for line in last_lines])
    if not records or _text_of(_record_in(first_line)) == _WARM_UP_PROMPT:
        return Line([])
    last = records[-1]
    subagent = as_text(last.get("agentId")) or file_stem.removeprefix("agent-")
    text = joined([_text_of(record) for record in records])
    if not text or _INTERNAL_AGENT.fullmatch(subagent) or narration.is_narration(text):
        return Line([])
    conversation = str(last.get("sessionId") or default_conversation)
    timestamp = last.get("timestamp")
    return Line([report_of(conversation, subagent, text, time_of(timestamp))], timestamp)


def _last_message(records: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The lines of the assistant's last message, if that has ended its turn."""
    turns = [record for record in records if record.get("type") in ("user", "assistant")]
    if not turns or turns[-1]["type"] != "assistant" or turns[-1].get("isApiErrorMessage"):
        return []
    message = as_dict(turns[-1].get("message"))
    has_call = any(block.get("type") == "tool_use" for block in blocks_of(message.get("content")))
    if has_call or message.get("stop_reason") == "tool_use" or message.get("model") == "<synthetic>":
        return []
    if not message.get("id"):
        return turns[-1:]
    return [turn for turn in turns if as_dict(turn.get("message")).get("id") == message["id"]]


def _text_of(record: dict[str, Any]) -> str:
    return joined(texts_in(blocks_of(as_dict(record.get("message")).get("content"))))


def _record_in(line: bytes) -> dict[str, Any]:
    try:
        return as_dict(json.loads(encoding.text_of(line)))
    except (ValueError, RecursionError):
        return {}
