"""Outlook stores a mail in HTML as RTF that has the page's tags in between, as Microsoft's MS-OXRTFEX describes."""

from collections.abc import Iterator
from html import escape

from cm_core.formats.readers.rtf.preamble import Preamble
from cm_core.formats.readers.rtf.syntax import Group, Word, decoded

_NO_TEXT = ("fonttbl", "colortbl", "stylesheet", "info", "pntext", "listtext")


def page(root: Group, preamble: Preamble) -> str:
    return "".join(_pieces(root, preamble, is_only_for_rtf=False, font=None))


def _pieces(group: Group, preamble: Preamble, is_only_for_rtf: bool, font: int | None) -> Iterator[str]:
    for item in group.items:
        match item:
            case Word("htmlrtf"):
                is_only_for_rtf = item.is_on
            case Word("f", number):
                font = number
            case Group(name="htmltag"):
                yield from _tags(item, preamble.codec)
            case Group() if not item.is_optional and item.name not in _NO_TEXT:
                yield from _pieces(item, preamble, is_only_for_rtf, font)
            case Word("par") if not is_only_for_rtf:
                yield "\n"
            case bytes() | str() if not is_only_for_rtf:
                yield escape(decoded(item, preamble.font(font).codec), quote=False)


def _tags(group: Group, codec: str) -> Iterator[str]:
    for item in group.all_items():
        if isinstance(item, bytes | str):
            yield decoded(item, codec)
        elif item == Word("par"):
            yield "\n"
