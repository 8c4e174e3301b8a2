"""The looks of an XLSX file's cells, and its texts with their fonts."""

import re

from cm_core.formats.readers.content.blocks import Style
from cm_core.formats.readers.sheets import number_formats
from cm_core.formats.readers.sheets.cells import PLAIN_FONT, Font, Look, Run
from cm_core.formats.readers.sheets.xml_elements import Element, name_of, streamed

# How a character that XML cannot hold is stored.
_ESCAPE = re.compile(r"(?:_x[0-9A-Fa-f]{4}_)+")


class Styles:
    def __init__(self, xml: bytes, *, is_1904: bool) -> None:
        # Both by their positions, as the sheets spell them.
        self.looks: dict[str, Look] = {}
        self.meaningful_conditions: set[str] = set()
        for root in streamed(xml, "styleSheet"):
            self._read_looks(root, is_1904)
            self._read_conditions(root)

    def _read_looks(self, root: Element, is_1904: bool) -> None:
        codes = {code.get("numFmtId"): code.get("formatCode") for code in root.iterfind("{*}numFmts/{*}numFmt")}
        fonts = {str(position): _font(font) for position, font in enumerate(root.iterfind("{*}fonts/*"))}
        for position, look in enumerate(root.iterfind("{*}cellXfs/*")):
            if name_of(look) == "AlternateContent":
                look = next(look.iter("{*}xf"), look)
            format_id = look.get("numFmtId") or "0"
            code = codes.get(format_id) or number_formats.built_in(int(format_id))
            self.looks[str(position)] = Look(fonts.get(look.get("fontId", "0"), PLAIN_FONT), code, is_1904)

    def _read_conditions(self, root: Element) -> None:
        for position, change in enumerate(root.iterfind("{*}dxfs/*")):
            if changes_meaning(change):
                self.meaningful_conditions.add(str(position))


def changes_meaning(conditional_format: Element) -> bool:
    return _font(conditional_format).style.struck or conditional_format.find(".//{*}numFmt") is not None


def rich_text(element: Element) -> str | list[Run]:
    """The text of a cell or a comment. Its phonetic guides are not part of it."""
    runs: list[Run] = []
    for child in element:
        name = name_of(child)
        if name == "t":
            runs.append((unescaped(child.text or ""), None))
        elif name == "r":
            properties = child.find("{*}rPr")
            runs.append((unescaped(child.findtext("{*}t", "")), None if properties is None else _font(properties)))
    if len(runs) == 1 and runs[0][1] is None:
        return runs[0][0]
    return runs


def unescaped(text: str) -> str:
    if "_x" not in text:
        return text
    return _ESCAPE.sub(_characters, text)


def _characters(escapes: re.Match[str]) -> str:
    units = bytes.fromhex(escapes[0].replace("_x", "").replace("_", ""))
    return units.decode("utf-16-be", "replace")


def _font(element: Element) -> Font:
    settings = {name_of(setting): setting.get("val", "true") for setting in element.iterdescendants()}
    style = Style(
        struck=settings.get("strike") in ("1", "true"),
        raised=settings.get("vertAlign") == "superscript",
        lowered=settings.get("vertAlign") == "subscript",
    )
    return Font(settings.get("name") or settings.get("rFont", ""), style)
