"""What the elements show that hold no running text: pictures, equations, media, and the fields of forms."""

import base64
import binascii
import re
from collections.abc import Callable

from selectolax.lexbor import LexborNode

from cm_core.formats.readers.content import mathml
from cm_core.formats.readers.content.blocks import Equation, Kind, LeftOut, Picture

# The bytes at an address within the document, such as a book's picture. Empty for any other address.
Fetch = Callable[[str], bytes]
# A string is text in the style of its surroundings.
Shown = str | Equation | LeftOut | Picture

_KINDS = {
    "canvas": Kind.DRAWING,
    "audio": Kind.RECORDING,
    "video": Kind.RECORDING,
    "embed": Kind.EMBEDDED_OBJECT,
    "frame": Kind.EMBEDDED_OBJECT,
    "iframe": Kind.EMBEDDED_OBJECT,
    "object": Kind.EMBEDDED_OBJECT,
}
TAGS = {*_KINDS, "img", "svg", "math", "script", "input", "select", "progress", "meter"}

# Spacers and the pixels that track a mail's reader.
_INVISIBLE_SIZE = re.compile(r"[0-3](?:px)?")
_INTEGER = re.compile(r"[+-]?\d{1,9}")
_INLINE_PICTURE = re.compile(r"data:image/[\w+.-]+;base64,")


def shown(element: LexborNode, fetch: Fetch) -> Shown:
    match element.tag:
        case "img":
            return _picture(element, fetch)
        case "svg":
            return _drawing(element, fetch)
        case "math":
            # This is the one entity that HTML writes and XML does not know.
            return mathml.equation((element.html or "").replace("&nbsp;", " "))
        case "script":
            return Equation(element.text()) if attribute(element, "type").startswith("math/tex") else ""
        case "input":
            return f" {_input(element)} "
        case "select":
            return f" {_choice(element)} "
        case "progress" | "meter":
            return f" {attribute(element, 'value') or '?'} of {attribute(element, 'max') or 1} "
        case tag:
            return LeftOut(_KINDS[tag or ""], label_of(element))


def attribute(element: LexborNode, name: str) -> str:
    return (element.attrs.get(name) or "").strip()


def integer(element: LexborNode, name: str, default: int) -> int:
    stated = _INTEGER.match(attribute(element, name))
    return int(stated[0]) if stated else default


def _picture(element: LexborNode, fetch: Fetch) -> Shown:
    description = attribute(element, "alt") or label_of(element)
    sizes = (attribute(element, "width"), attribute(element, "height"))
    if is_ornament(element) or any(_INVISIBLE_SIZE.fullmatch(size) for size in sizes):
        return ""
    if description and not any(map(str.isalnum, description)):
        # An emoji or a tick.
        return description
    return Picture(description, _bytes_at(attribute(element, "src"), fetch))


def _drawing(element: LexborNode, fetch: Fetch) -> Shown:
    is_icon_of_a_control = element.parent and element.parent.tag in ("a", "button", "label", "summary")
    texts = [label_of(element), *(part.text() for part in element.css("title, desc, text"))]
    description = " ".join(filter(None, texts))
    if is_ornament(element) or (is_icon_of_a_control and not description):
        return ""
    if image := element.css_first("image"):
        # E-books wrap a page that is a picture like this.
        addresses = [value for name, value in image.attributes.items() if name.endswith("href") and value]
        return Picture(description, _bytes_at("".join(addresses[:1]), fetch))
    return LeftOut(Kind.DRAWING, description)


def is_ornament(element: LexborNode) -> bool:
    return attribute(element, "aria-hidden") == "true" or attribute(element, "role") in ("presentation", "none")


def label_of(element: LexborNode) -> str:
    return attribute(element, "aria-label") or attribute(element, "title")


def _bytes_at(address: str, fetch: Fetch) -> bytes:
    if not (start := _INLINE_PICTURE.match(address)):
        return fetch(address)
    try:
        return base64.b64decode(address[start.end() :])
    except (binascii.Error, ValueError):
        return b""


def _input(element: LexborNode) -> str:
    kind = attribute(element, "type").lower()
    if kind in ("checkbox", "radio"):
        return "☒" if "checked" in element.attrs else "☐"
    if kind in ("hidden", "password"):
        return ""
    return attribute(element, "value")


def _choice(element: LexborNode) -> str:
    chosen = element.css("option[selected]")
    if not chosen and "multiple" not in element.attrs:
        chosen = element.css("option")[:1]
    return ", ".join(option.text().strip() for option in chosen)
