"""Leaves out what stands between <private> tags."""

import re
from typing import Any

# A tag that stands alone in backticks is being talked about.
_TAG = re.compile(r"(?i)(?<!`)<(/?)private(?:\s[^<>]*)?>|<(/?)private(?:\s[^<>]*)?>(?!`)")


def without_private(text: str) -> str:
    """A tag that is never closed hides the rest."""
    kept, depth, position = [], 0, 0
    for tag in _TAG.finditer(text):
        kept += [text[position : tag.start()]] * (depth == 0)
        depth, position = max(depth + (-1 if tag[1] or tag[2] else 1), 0), tag.end()
    return "".join(kept) + text[position:] * (depth == 0)


def only_private(text: str) -> str:
    """What `without_private` leaves out, with a line break for each tag."""
    hidden, depth, position = [], 0, 0
    for tag in _TAG.finditer(text):
        hidden += [text[position : tag.start()]] * (depth > 0)
        depth, position = max(depth + (-1 if tag[1] or tag[2] else 1), 0), tag.end()
    return "\n".join(hidden + [text[position:]] * (depth > 0))


def is_open_after(text: str) -> bool:
    """Whether what follows this text would stand inside a tag."""
    return without_private(f"{text}.") == without_private(text)


def has_private(text: str) -> bool:
    return bool(_TAG.search(text))


def values_without_private(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: values_without_private(inner) for name, inner in value.items()}
    if isinstance(value, list):
        return [*map(values_without_private, value)]
    return without_private(value) if isinstance(value, str) else value
