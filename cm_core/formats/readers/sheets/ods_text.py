"""The styles of an ODS file, and the text in its cells, comments and shapes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from cm_core.formats.readers.content import symbol_fonts
from cm_core.formats.readers.content.blocks import Inline, Paragraph, Text
from cm_core.formats.readers.sheets.cells import PLAIN_FONT, Font
from cm_core.formats.readers.sheets.xml_elements import Element, attribute, name_of

_MAX_ANCESTORS = 50


@dataclass(frozen=True)
class _Definition:
    parent: str
    # Of its text and its table, by their names without a namespace.
    settings: dict[str, str]


class Styles:
    def __init__(self) -> None:
        self._definitions: dict[str, _Definition] = {}
        self._fonts: dict[tuple[str, Font], Font] = {}

    def add(self, style: Element) -> None:
        settings: dict[str, str] = {}
        for properties in style.iterchildren("{*}text-properties", "{*}table-properties"):
            settings |= {str(key).rpartition("}")[2]: str(value) for key, value in properties.items()}
        settings["master-page-name"] = attribute(style, "master-page-name")
        definition = _Definition(attribute(style, "parent-style-name"), settings)
        self._definitions[attribute(style, "name")] = definition
        # A condition names a style as it is displayed.
        self._definitions.setdefault(attribute(style, "display-name") or attribute(style, "name"), definition)

    def setting(self, style_name: str, name: str) -> str:
        for _ in range(_MAX_ANCESTORS):
            definition = self._definitions.get(style_name)
            if not definition:
                break
            if value := definition.settings.get(name):
                return value
            style_name = definition.parent
        return ""

    def font(self, style_name: str, around: Font = PLAIN_FONT) -> Font:
        """What the style does not set stays as it is around it."""
        key = (style_name, around)
        if key not in self._fonts:
            self._fonts[key] = self._font(style_name, around)
        return self._fonts[key]

    def _font(self, style_name: str, around: Font) -> Font:
        style = around.style
        # LibreOffice may write either without the other.
        lines = [self.setting(style_name, f"text-line-through-{name}") for name in ("style", "type")]
        if line := lines[0] or lines[1]:
            style = replace(style, struck=line != "none")
        if position := self.setting(style_name, "text-position"):
            height = position.split()[0]
            is_lowered = height == "sub" or height.startswith("-")
            is_moved = bool(height.strip("-0.%"))
            style = replace(style, raised=is_moved and not is_lowered, lowered=is_moved and is_lowered)
        name = self.setting(style_name, "font-name") or self.setting(style_name, "font-family").strip("'")
        return Font(name or around.name, style)


def paragraphs(element: Element, styles: Styles, font: Font = PLAIN_FONT) -> list[Paragraph]:
    """Its own, and those in its lists."""
    found = []
    for child in element:
        name = name_of(child)
        if name in ("p", "h"):
            found.append(Paragraph(list(_inlines(child, styles, font))))
        elif name in ("list", "list-item", "text-box"):
            found += paragraphs(child, styles, font)
    return found


def _inlines(element: Element, styles: Styles, around: Font) -> Iterator[Inline]:
    font = styles.font(attribute(element, "style-name"), around)
    if name_of(element) == "a":
        font = Font(font.name, replace(font.style, link=attribute(element, "href")))
    yield from symbol_fonts.inlines(element.text or "", font.name, font.style)
    for child in element:
        name = name_of(child)
        if name in ("s", "tab", "line-break"):
            yield Text(" ", font.style)
        elif name not in ("annotation", "frame", "ruby-text"):
            yield from _inlines(child, styles, font)
        yield from symbol_fonts.inlines(child.tail or "", font.name, font.style)
