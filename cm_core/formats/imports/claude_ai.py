"""A conversation in Claude.ai's export: a list of the messages of all its branches, each made of blocks."""

from collections.abc import Iterator
from typing import Any

from cm_core.formats.imports.records import require_text
from cm_core.formats.imports.turns import Document, Edit, Gap, Gaps, Turn

_PARENT = "parent_message_uuid"
_DOCUMENT_TOOLS = ("artifacts", "create_file", "str_replace")
_PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".heic")


def turns(stored: dict[str, Any], gaps: Gaps) -> Iterator[Turn]:
    """The messages that the user last saw, with their attachments and artifacts."""
    listed = stored["chat_messages"] if "chat_messages" in stored else stored["messages"]
    branch = _current_branch(listed, stored.get("current_leaf_message_uuid"))
    gaps[Gap.ABANDONED] += len(listed) - len(branch)
    documents: dict[str, Document] = {}
    with_words = 0
    for position, message in enumerate(branch):
        words = [*_written(message, documents, gaps), *_pasted(message)]
        # A message with no id is known by its place among those with words, as it was in the first release.
        has_words = any(str(paragraph).strip() for paragraph in words)
        fallback_id = str(with_words) if has_words else f"file-{position}"
        with_words += has_words
        sender = require_text(message.get("sender") or message["role"])
        speaker = "user" if sender == "human" else sender
        paragraphs = [*_left_out(message, gaps), *words]
        yield Turn(speaker, message.get("uuid") or fallback_id, message.get("created_at"), paragraphs)


def _current_branch(listed: list[dict[str, Any]], leaf_id: object) -> list[dict[str, Any]]:
    """The messages from the first to the current one, which is the latest unless the export names it."""
    positions = {message["uuid"]: position for position, message in enumerate(listed) if message.get("uuid")}
    if not any(message.get(_PARENT) in positions for message in listed):
        # Older exports do not say what a message answers.
        return listed
    root_ids = (None, listed[0].get(_PARENT))
    parent_ids = {message.get(_PARENT) for message in listed}
    leaves = [position for position, message in enumerate(listed) if message.get("uuid", "") not in parent_ids]
    latest = max(reversed(leaves), key=lambda leaf: str(listed[leaf].get("created_at")), default=len(listed) - 1)

    position = positions.get(leaf_id, latest)
    branch: dict[int, dict[str, Any]] = {}
    while position >= 0 and position not in branch:
        message = branch[position] = listed[position]
        parent_id = message.get(_PARENT, "")
        if parent_id not in positions and parent_id in root_ids:
            break
        # Where the parent is missing from the export, what came before must not be lost.
        position = positions.get(parent_id, position - 1)
    return list(reversed(branch.values()))


def _written(message: dict[str, Any], documents: dict[str, Document], gaps: Gaps) -> list[str | Edit]:
    content = message.get("content") or ()
    if isinstance(content, str):
        return [content]
    blocks = [_block_text(block, documents, gaps) for block in content]
    return [block for block in blocks if block] or [require_text(message.get("text") or "")]


def _block_text(block: dict[str, Any], documents: dict[str, Document], gaps: Gaps) -> str | Edit:
    kind = block.get("type")
    if kind in ("text", "voice_note"):
        return str(block.get("text") or "") + _sources(block)
    if kind == "tool_use" and block.get("name") in _DOCUMENT_TOOLS and isinstance(block.get("input"), dict):
        return _document_text(block["input"], documents)
    if kind == "tool_use":
        gaps[Gap.TOOL] += 1
    elif kind == "thinking":
        gaps[Gap.THINKING] += 1
    elif kind not in ("tool_result", "token_budget", "image", "document"):
        gaps[Gap.UNKNOWN] += 1
    return ""


def _sources(block: dict[str, Any]) -> str:
    citations = block.get("citations") or ()
    addresses = [citation.get("url") or (citation.get("details") or {}).get("url") for citation in citations]
    listed = ", ".join(dict.fromkeys(filter(None, addresses)))
    return f" ({listed})" if listed else ""


def _document_text(arguments: dict[str, Any], documents: dict[str, Document]) -> str | Edit:
    """An artifact or a file that Claude wrote, or its change to one."""
    key = str(arguments.get("id") or arguments.get("path"))
    title = arguments.get("title") or str(arguments.get("path") or "Artifact").rpartition("/")[2]
    document = documents.setdefault(key, Document(title, None))
    if whole := arguments.get("content") or arguments.get("file_text"):
        documents[key] = Document(arguments.get("title") or document.title, require_text(whole))
        return f"[{documents[key].title}]\n{whole}"
    old = require_text(arguments.get("old_str") or "")
    new = require_text(arguments.get("new_str") or "")
    if not old and not new:
        return ""
    if old and document.text and old in document.text:
        return document.edit(document.text.replace(old, new, 1), new)
    # Claude's call has failed too, and left the document as it was.
    return Edit(document, new)


def _pasted(message: dict[str, Any]) -> Iterator[str]:
    """A long paste arrives as an attachment, and is often what the conversation is about."""
    for attachment in message.get("attachments") or ():
        if pasted := attachment.get("extracted_content"):
            yield f"[{attachment.get('file_name') or 'Attachment'}]\n{pasted}"


def _left_out(message: dict[str, Any], gaps: Gaps) -> Iterator[str]:
    """A marker for each file of which the export has only the name."""
    attachments = message.get("attachments") or []
    files = [*attachments, *(message.get("files_v2") or message.get("files") or ())]
    read = {attachment.get("file_name") for attachment in attachments if attachment.get("extracted_content")}
    for name in dict.fromkeys(file.get("file_name") for file in files):
        if name not in read:
            yield gaps.marker(Gap.PICTURE if str(name).lower().endswith(_PICTURE_SUFFIXES) else Gap.FILE, name)
    for block in message.get("content") or ():
        if isinstance(block, dict) and block.get("type") in ("image", "document") and not files:
            yield gaps.marker(Gap.PICTURE if block["type"] == "image" else Gap.FILE)
