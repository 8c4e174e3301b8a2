"""Works out what a paragraph or a run of text looks like, through the styles that it inherits from."""

from dataclasses import dataclass

from cm_core.formats.readers.content import paragraphs
from cm_core.formats.readers.content.blocks import Style
from cm_core.formats.readers.ooxml.tree import MISSING, Node

# Styles may be based on each other in a circle.
_LONGEST_CHAIN = 30

Settings = dict[str, Node]


@dataclass(frozen=True)
class Context:
    """What text takes over from the elements around it."""

    table_style: str = ""
    paragraph_style: str = ""
    is_deleted: bool = False
    link: str = ""


@dataclass(frozen=True)
class Look:
    style: Style
    font: str
    is_hidden: bool


class Styles:
    def __init__(self, root: Node) -> None:
        self._styles = {style.get("w:styleId"): style for style in root.all("w:style")}
        self._defaults = _by_tag(root.child("w:docDefaults", "w:rPrDefault", "w:rPr"))
        self._inherited: dict[tuple[str, str], Settings] = {}
        self._default_paragraph_style = ""
        for style_id, style in self._styles.items():
            if style.get("w:type") == "paragraph" and style.flag("w:default"):
                self._default_paragraph_style = style_id

    def of_paragraph(self, paragraph: Node) -> str:
        return paragraph.child("w:pPr", "w:pStyle").value or self._default_paragraph_style

    def name(self, style_id: str) -> str:
        return (self._styles.get(style_id, MISSING).child("w:name").value or style_id).lower()

    def chain(self, style_id: str) -> list[Node]:
        """The style, the one that it is based on, and so on."""
        styles: list[Node] = []
        while style_id in self._styles and len(styles) < _LONGEST_CHAIN:
            styles.append(self._styles[style_id])
            style_id = styles[-1].child("w:basedOn").value
        return styles

    def heading_level(self, paragraph: Node) -> int:
        """0 for a paragraph that is no heading."""
        style_id = self.of_paragraph(paragraph)
        if level := paragraphs.level_of_style(self.name(style_id)):
            return level
        outline = paragraph.child("w:pPr", "w:outlineLvl") or self._settings(style_id, "w:pPr").get("w:outlineLvl")
        return paragraphs.level_of_outline(outline.number("w:val", default=-1) if outline else None)

    def look(self, properties: Node, context: Context) -> Look:
        direct = _by_tag(properties)
        style_ids = (context.table_style, context.paragraph_style, direct.get("w:rStyle", MISSING).value)
        layers = [self._settings(style_id, "w:rPr") for style_id in style_ids]
        nearest = self._defaults | layers[0] | layers[1] | layers[2] | direct

        def is_toggled(tag: str) -> bool:
            """Bold by a character style within a bold paragraph style is not bold, and so on for the others."""
            if tag not in nearest or tag in direct:
                return direct.get(tag, MISSING).is_on
            times = sum(layer.get(tag, MISSING).is_on for layer in layers)
            return times % 2 == 1 or self._defaults.get(tag, MISSING).is_on

        position = nearest.get("w:vertAlign", MISSING).value
        shift = _shift(nearest, self._defaults | layers[1])
        style = Style(
            bold=is_toggled("w:b"),
            italic=is_toggled("w:i"),
            struck=context.is_deleted or is_toggled("w:strike") or nearest.get("w:dstrike", MISSING).is_on,
            raised=position == "superscript" or shift > 0,
            lowered=position == "subscript" or shift < 0,
            link=context.link,
        )
        return Look(style, _font([direct, *reversed(layers)]), is_toggled("w:vanish"))

    def _settings(self, style_id: str, tag: str) -> Settings:
        if (style_id, tag) not in self._inherited:
            settings: Settings = {}
            for style in reversed(self.chain(style_id)):
                settings |= _by_tag(style.child(tag))
            self._inherited[style_id, tag] = settings
        return self._inherited[style_id, tag]


def _by_tag(properties: Node) -> Settings:
    return {setting.tag: setting for setting in properties.children}


def _font(layers: list[Settings]) -> str:
    """A layer may name only the font for other scripts. That of the theme is never one of symbols."""
    for layer in layers:
        fonts = layer.get("w:rFonts", MISSING)
        if font := fonts.get("w:asciiTheme") or fonts.get("w:ascii"):
            return font
    return ""


def _shift(run: Settings, paragraph: Settings) -> int:
    shift = run.get("w:position", MISSING).number("w:val") - paragraph.get("w:position", MISSING).number("w:val")
    size = run.get("w:sz", MISSING).number("w:val", 20)
    return paragraphs.index_shift(shift, size)
