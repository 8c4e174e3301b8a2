"""Conversations: the exports of ChatGPT and Claude.ai, and JSON Lines."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePath, PurePosixPath
from typing import Any

from cm_core.config.home import short_hash
from cm_core.formats import messages
from cm_core.formats.imports.records import Placed, Record, Source, convert_each, require_text
from cm_core.formats.json_stream import JsonStream
from cm_core.formats.messages import Said
from cm_core.formats.transcripts import claude_code_subagents
from cm_core.formats.transcripts.lines import Lines
from cm_core.model.errors import BadInput

# ChatGPT marks its citations with characters from Unicode's private area.
_CITATION = re.compile("\ue200(?:cite|filecite|navlist|i)\ue202[^\ue201]*\ue201|[\ue200-\ue206]")
_SPEAKERS = {"user": "user", "human": "user", "assistant": "assistant"}


def export(source: Source) -> Iterator[Placed]:
    """Reads a JSON list of conversations from ChatGPT or Claude.ai, or of messages in our own format."""
    with source.reading() as text:
        yield from convert_each(source, JsonStream(text).items(), _conversation)


def lines(source: Source) -> Iterator[Placed]:
    """Reads JSON Lines: our own format, and coding agents' transcripts."""
    default_conversation = PurePosixPath(source.name).stem
    reader = Lines(default_conversation)

    def convert(line: str) -> Iterator[Record]:
        for record in reader.read(line).contents:
            yield reader.in_sequence(record)

    with source.reading() as text:
        yield from convert_each(source, text, convert)
    file = PurePath(source.label)
    if claude_code_subagents.is_subagent_file(file):
        with source.open() as stream:
            last_line = claude_code_subagents.final_report(stream, file.stem, default_conversation)
        for report in last_line.contents:
            yield source.label, None, reader.in_sequence(report)


def _conversation(stored: Any) -> Iterator[Said]:
    if "mapping" in stored:
        conversation_id = stored.get("conversation_id") or stored.get("id")
        title = stored.get("title")
        turns = _chatgpt_messages(stored)
    elif "chat_messages" in stored:
        conversation_id = stored.get("uuid")
        title = stored.get("name")
        turns = _claude_messages(stored)
    elif "speaker" in stored:
        yield messages.ours(stored)
        return
    else:
        raise BadInput('this is no conversation of ChatGPT or Claude.ai, which has "mapping" or "chat_messages"')

    time = messages.time_of(stored.get("create_time") or stored.get("created_at"))
    conversation = str(conversation_id or f"chat-{short_hash(repr((title, time)))}")
    for position, message in enumerate(turns):
        metadata = message.metadata
        if position == 0:
            time = message.at or time
            if title:
                metadata = {"title": title} | metadata
        else:
            # Messages are ordered by time, and an export's times are often missing or out of step.
            time = max(time or "", message.at or "")
        message_id = message.id or str(position)
        yield replace(message, conversation=conversation, id=message_id, at=time or None, metadata=metadata)


def _chatgpt_messages(stored: dict[str, Any]) -> Iterator[Said]:
    """The messages that the user last saw, without tool calls and hidden prompts."""
    for key, message in _current_branch(stored):
        if not message or message["author"]["role"] not in _SPEAKERS:
            continue
        metadata = message.get("metadata") or {}
        if metadata.get("is_visually_hidden_from_conversation"):
            continue
        recipient = message.get("recipient")
        is_canvas = str(recipient).startswith("canmore.create")
        if not is_canvas and recipient not in (None, "all"):
            continue
        text = _chatgpt_text(message.get("content") or {})
        text = _canvas_text(text) if is_canvas else require_text(text)
        text = _CITATION.sub("", text)
        if text.strip():
            yield _message(message["author"]["role"], text, message.get("id") or key, message.get("create_time"))


def _current_branch(stored: dict[str, Any]) -> list[tuple[str, Any]]:
    """The key and the message of each node from the root to the current one. An edited prompt starts a new branch."""
    tree = stored["mapping"]
    key: Any = stored.get("current_node")
    if key not in tree:
        key = _latest_leaf(tree)
    branch: dict[str, Any] = {}
    while key in tree and key not in branch:
        branch[key] = tree[key].get("message")
        key = tree[key].get("parent")
    return list(reversed(branch.items()))


def _latest_leaf(tree: dict[str, Any]) -> str | None:
    def time_of(key: str) -> Any:
        message = tree[key].get("message") or {}
        return message.get("create_time") or 0

    # Of leaves with the same time, the last one wins.
    leaves = [key for key, node in reversed(tree.items()) if not node.get("children")]
    return max(leaves, key=time_of, default=None)


def _chatgpt_text(content: dict[str, Any]) -> Any:
    paragraphs = []
    for part in content.get("parts") or ():
        text = part.get("text") if isinstance(part, dict) else part
        if text and isinstance(text, str):
            paragraphs.append(text)
    return "\n\n".join(paragraphs) or content.get("text") or ""


def _canvas_text(call: str) -> str:
    """A document that ChatGPT wrote, which is stored as the argument of a tool call."""
    try:
        document = json.loads(call)
        return f"[{document.get('name', 'Canvas')}]\n{document['content']}"
    except (ValueError, KeyError, TypeError):
        return call


def _claude_messages(stored: dict[str, Any]) -> Iterator[Said]:
    for message in stored["chat_messages"]:
        blocks = [_claude_block_text(block) for block in message.get("content") or ()]
        paragraphs = ["\n\n".join(filter(None, blocks)) or message.get("text") or ""]
        # A long paste arrives as an attachment, and is often what the conversation is about.
        for attachment in message.get("attachments") or ():
            if pasted := attachment.get("extracted_content"):
                paragraphs.append(f"[{attachment.get('file_name') or 'Attachment'}]\n{pasted}")
        text = "\n\n".join(filter(None, paragraphs))
        if text.strip():
            yield _message(message["sender"], text, message.get("uuid"), message.get("created_at"))


def _claude_block_text(block: dict[str, Any]) -> str:
    """The text of a block, or the document that Claude wrote in it. Any other block gives ""."""
    if block.get("type") == "text":
        return str(block.get("text") or "")
    writes_document = block.get("type") == "tool_use" and block.get("name") in ("artifacts", "create_file")
    arguments = block.get("input")
    if not writes_document or not isinstance(arguments, dict):
        return ""
    document = arguments.get("content") or arguments.get("file_text") or arguments.get("new_str")
    if not document:
        return ""
    return f"[{arguments.get('title') or 'Artifact'}]\n{document}"


def _message(role: str, text: str, message_id: object, time: object) -> Said:
    """A message whose conversation is still to be filled in."""
    return Said(
        conversation="",
        speaker=_SPEAKERS.get(role, require_text(role)),
        text=text,
        id=str(message_id) if message_id else None,
        at=messages.time_of(time),
    )
