"""A conversation in ChatGPT's export: a tree of messages, of which the user last saw one branch."""

from collections.abc import Iterator
from typing import Any

from cm_core.formats.imports import chatgpt_markers
from cm_core.formats.imports.canvases import Canvases
from cm_core.formats.imports.records import require_text
from cm_core.formats.imports.turns import Edit, Gap, Gaps, Turn

_SPEAKERS = ("user", "assistant")
_THINKING = ("thoughts", "reasoning_recap")
_INSTRUCTIONS = {"about_user_message": "About the user", "about_model_message": "How to answer"}


def turns(stored: dict[str, Any], gaps: Gaps) -> Iterator[Turn]:
    """The messages that the user last saw, with canvases and with what ChatGPT saved to its memory."""
    branch = _current_branch(stored)
    for key, node in stored["mapping"].items():
        if key not in branch and _role(node.get("message")) in _SPEAKERS:
            gaps[Gap.ABANDONED] += 1

    canvases = Canvases(gaps)
    messages = [(key, message) for key, message in branch.items() if message]
    for position, (key, message) in enumerate(messages):
        role = message["author"]["role"]
        if role == "tool":
            paragraphs: list[str | Edit] = [*_generated_pictures(message, gaps)]
        elif role in _SPEAKERS:
            following = messages[position + 1][1] if position + 1 < len(messages) else {}
            paragraphs = _paragraphs(message, following, canvases, gaps)
        else:
            continue
        speaker = "assistant" if role == "tool" else role
        yield Turn(speaker, message.get("id") or key, message.get("create_time"), paragraphs)


def standing_texts(stored: dict[str, Any]) -> dict[str, str]:
    """The custom instructions and the saved memories, by their titles. They are hidden at a conversation's start."""
    texts = {}
    for node in stored["mapping"].values():
        message = node.get("message") or {}
        content = message.get("content") or {}
        typed = _metadata(message).get("user_context_message_data") or {}
        sections = [f"{label}: {typed[key]}" for key, label in _INSTRUCTIONS.items() if typed.get(key)]
        as_sent = [content[key] for key in ("user_profile", "user_instructions") if content.get(key)]
        if sections or as_sent:
            texts["Custom instructions for ChatGPT"] = "\n\n".join(sections or as_sent)
        if memories := content.get("model_set_context"):
            texts["ChatGPT's memory"] = require_text(memories)
    return texts


def _current_branch(stored: dict[str, Any]) -> dict[str, Any]:
    """The message of each node from the root to the current one. An edited prompt starts a new branch."""
    tree = stored["mapping"]
    key: Any = stored.get("current_node")
    if key not in tree:
        key = _latest_leaf(tree)
    branch: dict[str, Any] = {}
    while key in tree and key not in branch:
        branch[key] = tree[key].get("message")
        key = tree[key].get("parent")
    return dict(reversed(branch.items()))


def _latest_leaf(tree: dict[str, Any]) -> str | None:
    def time_of(key: str) -> Any:
        message = tree[key].get("message") or {}
        return message.get("create_time") or 0

    # Of leaves with the same time, the last one wins.
    parents = {node.get("parent") for node in tree.values()}
    leaves = [key for key in reversed(tree) if key not in parents]
    return max(leaves, key=time_of, default=None)


def _paragraphs(message: dict[str, Any], following: dict[str, Any], canvases: Canvases, gaps: Gaps) -> list[str | Edit]:
    content = message.get("content") or {}
    recipient = str(message.get("recipient") or "all")
    # Only the tool's reply says which of several canvases was meant.
    canvas_id = (_metadata(following).get("canvas") or {}).get("textdoc_id")
    if recipient.startswith("canmore.create"):
        return [canvases.create(_text(content), canvas_id)]
    if recipient.startswith("canmore.update"):
        return [canvases.update(_text(content), canvas_id)]
    if recipient == "bio":
        saved = _text(content)
        return [f"[Saved to ChatGPT's memory]\n{saved}"] if saved.strip() else []
    if _metadata(message).get("is_visually_hidden_from_conversation"):
        return []
    if recipient != "all":
        gaps[Gap.TOOL] += 1
        return []
    if content.get("content_type") in _THINKING:
        gaps[Gap.THINKING] += 1
        return []
    return [*_left_out(message, gaps), chatgpt_markers.replaced(_text(content), _metadata(message), gaps)]


def _text(content: dict[str, Any]) -> str:
    paragraphs = []
    for part in content.get("parts") or ():
        text = part.get("text") if isinstance(part, dict) else part
        if text and isinstance(text, str):
            paragraphs.append(text)
    return require_text("\n\n".join(paragraphs) or content.get("text") or "")


def _left_out(message: dict[str, Any], gaps: Gaps) -> Iterator[str]:
    """A marker for each picture, recording and file. A recording needs none if its words are there."""
    files = {str(file.get("id") or file.get("name")): file for file in _metadata(message).get("attachments") or ()}
    parts = _parts_without_text(message)
    is_transcribed = bool(_text(message.get("content") or {}))
    for part in parts:
        kind = str(part.get("content_type"))
        if "image" in kind:
            file = files.pop(str(part.get("asset_pointer")).rpartition("/")[2], {})
            yield gaps.marker(Gap.PICTURE, file.get("name") or _prompt_of(part))
        elif "audio" not in kind and "video" not in kind:
            gaps[Gap.UNKNOWN] += 1
        elif is_transcribed:
            gaps[Gap.RECORDING] += 1
        else:
            yield gaps.marker(Gap.RECORDING)
    for file in files.values():
        yield gaps.marker(Gap.FILE, file.get("name"))


def _generated_pictures(reply: dict[str, Any], gaps: Gaps) -> Iterator[str]:
    """Of a tool's reply, the user sees only the pictures that it has drawn."""
    for part in _parts_without_text(reply):
        is_drawn = any((part.get("metadata") or {}).get(key) for key in ("dalle", "generation"))
        if "image" in str(part.get("content_type")) and (is_drawn or "dalle" in str(reply["author"].get("name"))):
            yield gaps.marker(Gap.PICTURE, _prompt_of(part))


def _parts_without_text(message: dict[str, Any]) -> list[dict[str, Any]]:
    parts = (message.get("content") or {}).get("parts") or ()
    return [part for part in parts if isinstance(part, dict) and "text" not in part]


def _prompt_of(picture: dict[str, Any]) -> object:
    return ((picture.get("metadata") or {}).get("dalle") or {}).get("prompt")


def _metadata(message: dict[str, Any]) -> dict[str, Any]:
    return message.get("metadata") or {}


def _role(message: dict[str, Any] | None) -> object:
    return ((message or {}).get("author") or {}).get("role")
