"""Takes values out of a transcript's line. A value of another type than expected counts as missing."""

from typing import Any


def blocks_of(content: object) -> list[dict[str, Any]]:
    """A message's content is a text, or a list of blocks."""
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    return dicts(content)


def texts_in(blocks: list[dict[str, Any]]) -> list[str]:
    return [as_text(block.get("text")) for block in blocks if block.get("type") == "text"]


def result_text(result: dict[str, Any]) -> str:
    return joined(texts_in(blocks_of(result.get("content"))))


def joined(paragraphs: list[str]) -> str:
    return "\n\n".join(filter(None, paragraphs))


def dicts(value: object) -> list[dict[str, Any]]:
    if not isinstance(value, list):
        return []
    return [item for item in value if isinstance(item, dict)]


def as_dict(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def as_text(value: object) -> str:
    return value.strip() if isinstance(value, str) else ""
