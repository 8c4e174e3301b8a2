"""Reads XML that may be too large to hold as a tree. No entity is resolved, and nothing is fetched."""

import io
from collections.abc import Iterator
from typing import Any

# lxml has no types.
Element = Any


def streamed(xml: bytes, *names: str, outside: str = "") -> Iterator[Element]:
    """The elements with these names, in any namespace. Each is emptied when the next is asked for.

    Those within an element of the name `outside` are left as they are.
    """
    from lxml import etree

    if not xml:
        return
    tags = [f"{{*}}{name}" for name in names]
    ended = etree.iterparse(io.BytesIO(xml), tag=tags, resolve_entities=False, remove_comments=True, remove_pis=True)
    for _, element in ended:
        if not outside or next(element.iterancestors(f"{{*}}{outside}"), None) is None:
            yield element
            element.clear(keep_tail=True)


def name_of(element: Element) -> str:
    """Without its namespace."""
    return str(element.tag).rpartition("}")[2]


def attribute(element: Element, name: str) -> str:
    """The first one of this name, in any namespace."""
    for key, value in element.items():
        if str(key).rpartition("}")[2] == name:
            return str(value)
    return ""


def is_on(element: Element, name: str) -> bool:
    return attribute(element, name) in ("1", "true")
