"""Decides whether a note's header says that it is private.

A typing mistake must not publish a note. So this reads more leniently than YAML does, and even reads a header that
the mistake has turned into plain text.
"""

import re

from cm_core.model.vocab import MAX_HEADER_BYTES
from cm_core.store import fields
from cm_core.text.markdown.header import Header

# White space, and the characters that have no width.
_UNSEEN = r"\s\u200b-\u200d\u2060\ufeff"
_OPENING = re.compile(rf"[{_UNSEEN}]*[-–—]{{3}}")
_CLOSING = re.compile(r"[\r\n]---")
# `private` as a key, however it is quoted or punctuated. The group is the rest of the line.
_LINE = re.compile(rf"""(?i)[{_UNSEEN}"'{{-]*(?:cm_)?private[{_UNSEEN}"']*(?:[:：=]|\s)[{_UNSEEN}"'\[]*(.*)""")


def says_private(text: str, head: Header, parsed_flag: bool | None) -> bool:
    """Whether the file marks itself as private. `parsed_flag` is what `fields.ours` has read as `private`."""
    if parsed_flag:
        return True
    if parsed_flag is False and not head.broken:
        # The no may be that of `cm_private`, and a person's own `private: true` overrules it.
        return fields.flag(head.values.get("private")) is True
    typed_words = _typed_words(text)
    if head.broken:
        return any(fields.flag(word) is not False for word in typed_words)
    # In a sound header, any value but a no is meant as a yes.
    for key, value in head.values.items():
        if key.casefold() == "private" and value not in fields.EMPTY_VALUES and fields.flag(value) is not False:
            return True
    return any(fields.flag(word) for word in typed_words)


def _typed_words(text: str) -> list[str]:
    """The first word after each `private` in what was meant as the header."""
    opening = _OPENING.match(text)
    if not opening:
        return []
    after_opening = text[opening.end() : MAX_HEADER_BYTES]
    header_text = _CLOSING.split(after_opening, maxsplit=1)[0]
    if "private" not in header_text.lower():
        return []
    words = []
    for line in re.split(r"[\r\n]", header_text):
        if match := _LINE.match(line):
            first_word = re.split(r"\W", match[1], maxsplit=1)[0]
            words.append(first_word)
    return words
