"""Leaves out what stands between <private> tags."""

import re
from collections.abc import Iterator
from typing import Any

# A tag that stands alone in backticks is being talked about.
_TAG = re.compile(r"(?i)(?<!`)<(/?)private(?:\s[^<>]*)?>|<(/?)private(?:\s[^<>]*)?>(?!`)")


def without_private(text: str) -> str:
    """The text without its private spans. A tag that is never closed hides the rest."""
    return "".join(part for part, is_hidden in _parts(text) if not is_hidden)


def only_private(text: str) -> str:
    """What `without_private` leaves out, with a line break for each tag."""
    return "\n".join(part for part, is_hidden in _parts(text) if is_hidden)


def without_tags(text: str) -> str:
    """The whole text, for someone who may read it all."""
    return _TAG.sub("", text)


def after_cut_span(text: str) -> str:
    """What follows the last closing tag that nothing has opened, as in an output whose start has been cut off."""
    depth = 0
    start = 0
    for tag in _TAG.finditer(text):
        if not (tag[1] or tag[2]):
            depth += 1
        elif depth:
            depth -= 1
        else:
            start = tag.end()
    return text[start:]


def is_open_after(text: str) -> bool:
    """Whether what follows this text would stand inside a tag."""
    return without_private(f"{text}.") == without_private(text)


def has_private(text: str) -> bool:
    return bool(_TAG.search(text))


def values_without_private(value: Any) -> Any:
    """Like `without_private`, for the texts inside lists and dictionaries."""
    if isinstance(value, dict):
        return {name: values_without_private(inner) for name, inner in value.items()}
    if isinstance(value, list):
        return [values_without_private(item) for item in value]
    return without_private(value) if isinstance(value, str) else value


def _parts(text: str) -> Iterator[tuple[str, bool]]:
    """The text between the tags, and whether it is hidden."""
    depth = 0
    position = 0
    for tag in _TAG.finditer(text):
        yield text[position : tag.start()], depth > 0
        is_closing = tag[1] or tag[2]
        depth = max(depth - 1, 0) if is_closing else depth + 1
        position = tag.end()
    yield text[position:], depth > 0
