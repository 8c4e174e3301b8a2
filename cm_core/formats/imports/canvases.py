"""Follows the documents that ChatGPT writes in its canvas. An export has only the calls that made and changed them."""

import json
import re
from typing import Any

from cm_core.formats.imports import chatgpt_markers
from cm_core.formats.imports.records import require_text
from cm_core.formats.imports.turns import Document, Edit, Gaps

_EVERYTHING = re.compile(r"(?:\(\?s\))?(?:\^|\\A)?(?:\.|\[\\s\\S\])[*+](?:\$|\\Z)?")
_ESCAPE_OR_CLASS = re.compile(r"\\.|\[(?:\\.|[^\]\\]){1,40}\]|\(\?", re.DOTALL)
_REPETITION = re.compile(r"[*+?{]\??")
# A pattern comes from the file, and one with more choices than this could take hours on a long text.
_MOST_STEPS = 10**9
_MOST_ALTERNATIVES = 4


class Canvases:
    """Those of one conversation."""

    def __init__(self, gaps: Gaps) -> None:
        self._gaps = gaps
        self._by_id: dict[object, Document] = {}
        self._current = Document("Canvas", None)

    def create(self, call: str, canvas_id: object) -> str:
        try:
            stated = json.loads(call, strict=False)
            self._current = Document(str(stated.get("name", "Canvas")), self._shown(stated["content"]))
        except (ValueError, KeyError, TypeError, AttributeError):
            self._current = Document("Canvas", None)
            return self._shown(call)
        if canvas_id:
            self._by_id[canvas_id] = self._current
        return f"[{self._current.title}]\n{self._current.text}"

    def update(self, call: str, canvas_id: object) -> str | Edit:
        document = self._current = self._by_id.get(canvas_id, self._current)
        try:
            updates = json.loads(call, strict=False)["updates"]
            replacements = [self._shown(update["replacement"]) for update in updates]
            text = document.text
            for update, replacement in zip(updates, replacements, strict=True):
                text = _updated(text, update, replacement)
        except (ValueError, KeyError, TypeError):
            return document.edit(None, call)
        return document.edit(text, "\n\n".join(replacements))

    def _shown(self, text: object) -> str:
        return chatgpt_markers.replaced(require_text(text), {}, self._gaps)


def _updated(text: str | None, update: dict[str, Any], replacement: str) -> str | None:
    """The text after one update, or None if that is not known, as when the user has edited the canvas by hand."""
    pattern = require_text(update["pattern"])
    if _EVERYTHING.fullmatch(pattern):
        return replacement
    if text is None or not _is_quick(pattern, len(text)):
        return None
    try:
        matches = re.compile(pattern, re.DOTALL)
        most = 0 if update.get("multiple") else 1
        refers_to_group = matches.groups and re.search(r"\\(\d|g<)", replacement)
        template = replacement if refers_to_group else replacement.replace("\\", r"\\")
        updated, count = matches.subn(template, text, count=most)
    except (re.error, IndexError, OverflowError):
        return None
    return updated if count else None


def _is_quick(pattern: str, length: int) -> bool:
    """Whether a search ends soon, whatever the text is. Each repetition can multiply its steps by the length."""
    outline = _ESCAPE_OR_CLASS.sub("x", pattern)
    if re.search(r"\)[*+{]", outline) or outline.count("|") > _MOST_ALTERNATIVES:
        return False
    return bool(max(length, 2) ** (len(_REPETITION.findall(outline)) + 1) <= _MOST_STEPS)
