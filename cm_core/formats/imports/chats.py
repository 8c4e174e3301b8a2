"""Conversations: the exports of ChatGPT and Claude.ai, and JSON Lines."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

from cm_core.config.home import short_hash
from cm_core.formats import messages
from cm_core.formats.imports.records import Placed, Source, each_of, text_of
from cm_core.formats.json_stream import JsonStream
from cm_core.formats.messages import Said
from cm_core.model.errors import BadInput

_CITATION = re.compile("\ue200(?:cite|filecite|navlist|i)\ue202[^\ue201]*\ue201|[\ue200-\ue206]")
_SPEAKERS = {"user": "user", "human": "user", "assistant": "assistant"}


def export(source: Source) -> Iterator[Placed]:
    with source.reading() as text:
        yield from each_of(source, JsonStream(text).items(), _conversation)


def lines(source: Source) -> Iterator[Placed]:
    """Our own format, and Claude Code's transcripts."""
    before: dict[str, tuple[str | None, str | None]] = {}

    def convert(line: str) -> Iterator[Said]:
        if line.strip() and (said := messages.parse(line, PurePosixPath(source.name).stem)):
            # A line with no time keeps its place, and with no id either, gets the same one in every run.
            last_id, last_at = before.get(said.conversation, (None, None))
            name = said.id or (None if said.at else short_hash(repr((last_id, said.speaker, said.text))))
            before[said.conversation] = name, said.at or last_at
            yield replace(said, id=name, at=said.at or last_at)

    with source.reading() as text:
        yield from each_of(source, text, convert)


def _conversation(stored: Any) -> Iterator[Said]:
    if "mapping" in stored:
        name, title, turns = stored.get("conversation_id") or stored.get("id"), stored.get("title"), _chatgpt(stored)
    elif "chat_messages" in stored:
        name, title, turns = stored.get("uuid"), stored.get("name"), _claude(stored)
    elif "speaker" in stored:
        yield messages.ours(stored)
        return
    else:
        raise BadInput('this is no conversation of ChatGPT or Claude.ai, which has "mapping" or "chat_messages"')
    at = messages.time_of(stored.get("create_time") or stored.get("created_at"))
    name, about = str(name or f"chat-{short_hash(repr((title, at)))}"), {"title": title} if title else {}
    for position, said in enumerate(turns):
        # Messages are ordered by time, and an export's times are often missing or out of step.
        at = max(at or "", said.at or "") if position else said.at or at
        metadata = about | said.metadata if position == 0 else said.metadata
        yield replace(said, conversation=name, id=said.id or str(position), at=at or None, metadata=metadata)


def _chatgpt(stored: dict[str, Any]) -> Iterator[Said]:
    """The branch that the user last saw, without tool calls and hidden prompts."""
    tree = stored["mapping"]
    last: Any = stored.get("current_node")
    if last not in tree:
        leaves = (key for key, node in reversed(tree.items()) if not node.get("children"))
        last = max(leaves, key=lambda key: (tree[key].get("message") or {}).get("create_time") or 0, default=None)
    branch: dict[str, Any] = {}
    while last in tree and last not in branch:
        branch[last] = tree[last].get("message")
        last = tree[last].get("parent")
    for key, message in reversed(branch.items()):
        if not message or (role := message["author"]["role"]) not in _SPEAKERS:
            continue
        about, content = message.get("metadata") or {}, message.get("content") or {}
        is_canvas = str(message.get("recipient")).startswith("canmore.create")
        if about.get("is_visually_hidden_from_conversation") or not (
            is_canvas or message.get("recipient") in (None, "all")
        ):
            continue
        parts = (each.get("text") if isinstance(each, dict) else each for each in content.get("parts") or ())
        text = "\n\n".join(each for each in parts if each and isinstance(each, str)) or content.get("text") or ""
        if (text := _CITATION.sub("", _canvas(text) if is_canvas else text_of(text))).strip():
            yield _said(role, text, message.get("id") or key, message.get("create_time"))


def _claude(stored: dict[str, Any]) -> Iterator[Said]:
    for message in stored["chat_messages"]:
        blocks = map(_block, message.get("content") or ())
        text = "\n\n".join(filter(None, blocks)) or message.get("text") or ""
        # A long paste arrives as an attachment, and is often what the conversation is about.
        pasted = (each for each in message.get("attachments") or () if each.get("extracted_content"))
        attached = (f"[{each.get('file_name') or 'Attachment'}]\n{each['extracted_content']}" for each in pasted)
        if (text := "\n\n".join(filter(None, [text, *attached]))).strip():
            yield _said(message["sender"], text, message.get("uuid"), message.get("created_at"))


def _canvas(call: str) -> str:
    """A document that ChatGPT wrote is the argument of a tool."""
    with suppress(ValueError, KeyError, TypeError):
        return f"[{(document := json.loads(call)).get('name', 'Canvas')}]\n{document['content']}"
    return call


def _block(block: dict[str, Any]) -> str:
    """Text, or a document that Claude wrote."""
    given = (
        block.get("input")
        if block.get("type") == "tool_use" and block.get("name") in ("artifacts", "create_file")
        else None
    )
    if isinstance(given, dict) and (written := given.get("content") or given.get("file_text") or given.get("new_str")):
        return f"[{given.get('title') or 'Artifact'}]\n{written}"
    return str(block.get("text") or "") if block.get("type") == "text" else ""


def _said(role: str, text: str, name: object, at: object) -> Said:
    speaker = _SPEAKERS.get(role, text_of(role))
    return Said(conversation="", speaker=speaker, text=text, id=str(name) if name else None, at=messages.time_of(at))
