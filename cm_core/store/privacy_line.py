"""Reads a header's `private` line. A slip in it, even one that makes it no header, must not publish the note."""

import re

from cm_core.model.vocab import MAX_HEADER_BYTES
from cm_core.store import fields
from cm_core.text.markdown.header import Header

_UNSEEN = r"\s\u200b-\u200d\u2060\ufeff"
_OPENING = re.compile(rf"[{_UNSEEN}]*[-–—]{{3}}")
_CLOSING = re.compile(r"[\r\n]---")
_LINE = re.compile(rf"""(?i)[{_UNSEEN}"'{{-]*(?:cm_)?private[{_UNSEEN}"']*(?:[:：=]|\s)[{_UNSEEN}"'\[]*(.*)""")


def says_private(text: str, head: Header, read: bool | None) -> bool:
    """`read` is the value that the header has under our key."""
    if read:
        return True
    if read is False and not head.broken:
        return fields.flag(head.values.get("private")) is True
    typed = _typed_values(text)
    if head.broken:
        return any(fields.flag(value) is not False for value in typed)
    # In a sound header, any word but a no is meant as a yes.
    own = [value for key, value in head.values.items() if key.casefold() == "private"]
    if any(value not in ("", "null", "~", []) and fields.flag(value) is not False for value in own):
        return True
    return any(map(fields.flag, typed))


def _typed_values(text: str) -> list[str]:
    """The first word after each `private` in what was meant as the header."""
    if not (opening := _OPENING.match(text)):
        return []
    source = _CLOSING.split(text[opening.end() : MAX_HEADER_BYTES], maxsplit=1)[0]
    if "private" not in source.lower():
        return []
    lines = filter(None, map(_LINE.match, re.split(r"[\r\n]", source)))
    return [re.split(r"\W", line[1], maxsplit=1)[0] for line in lines]
