"""Replaces the markers in ChatGPT's answers by what the user saw: names, links and sources."""

import json
import re
from contextlib import suppress
from typing import Any

from cm_core.formats.imports.turns import Gap, Gaps

# A kind and its arguments, between characters from Unicode's private area.
_MARKER = re.compile("\ue200([^\ue200\ue201]*)\ue201")
_SEPARATOR = "\ue202"
# An answer that was stopped may end within a marker.
_REMAINS = re.compile("\ue200\\w*\ue202[^\ue200\ue201\n]*$|[\ue200-\ue206]")
_OLDER_CITATION = re.compile(r"【\d+(?::\d+)?†[^【】]{0,200}】|:{1,2}contentReference\[oaicite:\d+\]\{index=\d+\}")
_CITATIONS = ("cite", "filecite", "navlist", "memcite")
_PICTURES = ("i", "image_group")
# Such as turn0search3, which points into the results of a tool.
_POINTER = re.compile(r"turn\d+[a-z]+\d+")


def replaced(text: str, metadata: dict[str, Any], gaps: Gaps) -> str:
    references = {reference.get("matched_text"): reference for reference in metadata.get("content_references") or ()}
    for citation in metadata.get("citations") or ():
        marker = text[citation.get("start_ix") or 0 : citation.get("end_ix") or 0]
        references.setdefault(marker, citation.get("metadata") or {})

    text = _MARKER.sub(lambda marker: _shown(marker[1], references.get(marker[0], {}), gaps), text)
    text = _OLDER_CITATION.sub(lambda marker: _sources(references.get(marker[0], {})), text)
    return _REMAINS.sub("", text)


def _shown(marker: str, reference: dict[str, Any], gaps: Gaps) -> str:
    kind, *arguments = marker.split(_SEPARATOR)
    if kind in _CITATIONS or not arguments:
        return _sources(reference)
    if kind in _PICTURES:
        return gaps.marker(Gap.PICTURE)
    if arguments[0].startswith(("[", "{")):
        return _named_in(arguments[0]) or gaps.marker(Gap.WIDGET)
    # A link, a video or the like: its label, and its address or a pointer to that.
    words = [argument for argument in arguments if not _POINTER.fullmatch(argument)]
    if not words:
        return _sources(reference) or gaps.marker(Gap.WIDGET)
    addresses = [word for word in words[1:] if "://" in word] or _addresses(reference)
    return f"{words[0]} ({addresses[0]})" if addresses else words[0]


def _named_in(payload: str) -> str:
    """The name of an entity, the names of products, or the formula in a widget."""
    with suppress(ValueError, TypeError, IndexError):
        match json.loads(payload):
            case [_, str() as name, *_]:
                return name
            case {"selections": selections}:
                return ", ".join(selection[1] for selection in selections)
            case dict() as widgets:
                contents = [widget.get("content") for widget in widgets.values() if isinstance(widget, dict)]
                return " ".join(content for content in contents if isinstance(content, str))
    return ""


def _sources(reference: dict[str, Any]) -> str:
    """What a citation points to, if the export says so."""
    names = _addresses(reference) or [reference.get("name", "")]
    listed = ", ".join(name for name in names if name and isinstance(name, str))
    return f" ({listed})" if listed else ""


def _addresses(reference: dict[str, Any]) -> list[str]:
    pages = [reference, reference.get("item") or {}, *(reference.get("items") or ())]
    return list(dict.fromkeys(page["url"] for page in pages if page.get("url")))
