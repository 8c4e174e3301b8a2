"""Turns RTF's tables of lists into Word's rules for numbering."""

from cm_core.formats.readers.ooxml.tree import MISSING, Node, element, setting
from cm_core.formats.readers.ooxml.word.lists import Lists
from cm_core.formats.readers.ooxml.word.styles import Styles
from cm_core.formats.readers.rtf.formatting import ParagraphFormat
from cm_core.formats.readers.rtf.preamble import Preamble
from cm_core.formats.readers.rtf.syntax import Group

_NUMBER_FORMATS = {
    1: "upperRoman",
    2: "lowerRoman",
    3: "upperLetter",
    4: "lowerLetter",
    5: "ordinal",
    22: "decimalZero",
    23: "bullet",
    255: "none",
}
# In a level's text, the characters from 0 to 8 stand for the numbers of the levels.
_PLACEHOLDERS = str.maketrans({level: f"%{level + 1}" for level in range(9)})


def read(root: Group, preamble: Preamble) -> Lists:
    definitions = [_definition(group, preamble) for group in root.group("listtable").groups("list")]
    instances = [_instance(group, preamble) for group in root.group("listoverridetable").groups("listoverride")]
    return Lists(element("w:numbering", *definitions, *instances), Styles(MISSING), language="")


def as_in_word(paragraph: ParagraphFormat) -> Node:
    """A paragraph at the same place in the same list."""
    place = element("w:numPr", setting("w:numId", paragraph.list_id), setting("w:ilvl", paragraph.list_level))
    return element("w:p", element("w:pPr", place))


def _definition(group: Group, preamble: Preamble) -> Node:
    levels = [_level(number, level, preamble) for number, level in enumerate(group.groups("listlevel"))]
    return element("w:abstractNum", *levels, attributes={"w:abstractNumId": group.words().get("listid")})


def _instance(group: Group, preamble: Preamble) -> Node:
    overrides = []
    for number, override in enumerate(group.groups("lfolevel")):
        words = override.group("listlevel").words() | override.words()
        changes = [_level(number, level, preamble) for level in override.groups("listlevel")]
        if "listoverridestartat" in words:
            changes.append(setting("w:startOverride", words.get("levelstartat", 1)))
        overrides.append(element("w:lvlOverride", *changes, attributes={"w:ilvl": number}))
    words = group.words()
    definition = setting("w:abstractNumId", words.get("listid"))
    return element("w:num", definition, *overrides, attributes={"w:numId": words.get("ls")})


def _level(number: int, level: Group, preamble: Preamble) -> Node:
    words = level.words()
    font = preamble.font(words.get("f"))
    # Its first character is its length.
    text = level.group("leveltext").text(font.codec).removesuffix(";")[1:]
    rules = [
        setting("w:start", words.get("levelstartat", 1)),
        setting("w:numFmt", _NUMBER_FORMATS.get(words.get("levelnfc", 0), "decimal")),
        setting("w:lvlText", text.translate(_PLACEHOLDERS)),
        setting("w:isLgl", words.get("levellegal", 0)),
        setting("w:lvlRestart", 0 if words.get("levelnorestart") else number),
        element("w:rPr", element("w:rFonts", attributes={"w:ascii": font.name})),
        element("w:pPr", element("w:ind", attributes={"w:left": words.get("li")})),
    ]
    return element("w:lvl", *rules, attributes={"w:ilvl": number})
