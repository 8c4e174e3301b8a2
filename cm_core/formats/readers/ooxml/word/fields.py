"""Fields, such as a link, a date or a form's check box. Each has an instruction, and most store their result."""

import re
from dataclasses import dataclass, field

from cm_core.formats.readers.content import symbol_fonts
from cm_core.formats.readers.content.blocks import Inline, Kind, LeftOut, Style, Text
from cm_core.formats.readers.ooxml.tree import Node

_ARGUMENT = re.compile(r'"([^"]*)"|(\S+)')
# These show nothing where they stand, or only the number of the page.
_SILENT = re.compile(r"|ADDIN|ADVANCE|ASK|FORMTEXT|NEXT(?:IF)?|(?:NUM)?PAGES?|PRINT|PRIVATE|RD|SET|SKIPIF|T[AC]|XE")
_CODE = re.compile(r"0x[0-9A-Fa-f]{1,4}|[1-9]\d{0,3}")
_SURROGATES = range(0xD800, 0xE000)


@dataclass
class _Field:
    form: Node
    instruction: list[str] = field(default_factory=list)
    has_result: bool = False
    shows_text: bool = False
    link: str = ""


class Fields:
    """The fields that have begun and not ended. They can lie within each other, and span paragraphs."""

    def __init__(self) -> None:
        self._open: list[_Field] = []

    @property
    def link(self) -> str:
        return self._open[-1].link if self._open else ""

    def begin(self, form: Node) -> None:
        self._open.append(_Field(form, link=self.link))

    def instruct(self, text: str) -> None:
        if self._open:
            self._open[-1].instruction.append(text)

    def begin_result(self) -> None:
        if not self._open or self._open[-1].has_result:
            return
        current = self._open[-1]
        current.has_result = True
        name, *arguments = _words(current)
        if name == "HYPERLINK" and arguments and not arguments[0].startswith("\\"):
            current.link = address(arguments[0].replace("\\\\", "\\"), _switch(arguments, r"\l"))

    def is_shown(self) -> bool:
        """Whether what comes now is shown. The result of a field within another one's instruction is not."""
        for current in self._open[-2:]:
            current.shows_text = True
        return not self._is_within_instruction()

    def end(self, style: Style) -> list[Inline]:
        """What the field shows apart from a stored result."""
        if not self._open:
            return []
        is_shown = not self._is_within_instruction()
        ended = self._open.pop()
        if not is_shown or (ended.has_result and ended.shows_text):
            return []
        return _computed(ended, style)

    def end_paragraph(self) -> None:
        """A field that is never ended must not hide the rest of the document."""
        while self._open and not self._open[-1].has_result:
            self._open.pop()

    def _is_within_instruction(self) -> bool:
        return len(self._open) > 1 and not self._open[-2].has_result


def address(target: str, anchor: str) -> str:
    return f"{target}#{anchor}" if target and anchor else target


def symbol(code: int, font: str, style: Style) -> list[Inline]:
    if not 0x20 <= code <= 0xFFFF or code in _SURROGATES:
        return [LeftOut(Kind.SYMBOL)]
    return symbol_fonts.inlines(chr(code), font, style)


def _words(current: _Field) -> list[str]:
    name, *arguments = [quoted or bare for quoted, bare in _ARGUMENT.findall("".join(current.instruction))] or [""]
    return [name.upper(), *arguments]


def _switch(arguments: list[str], name: str) -> str:
    return arguments[arguments.index(name) + 1] if name in arguments[:-1] else ""


def _computed(ended: _Field, style: Style) -> list[Inline]:
    name, *arguments = _words(ended)
    if box := ended.form.child("w:checkBox"):
        is_checked = (box.child("w:checked") or box.child("w:default")).is_on
        return [Text("☒" if is_checked else "☐", style)]
    if choices := ended.form.child("w:ddList"):
        chosen = (choices.child("w:result") or choices.child("w:default")).number("w:val")
        return [Text(entry.value, style) for entry in choices.all("w:listEntry")[chosen : chosen + 1]]
    if name == "SYMBOL" and arguments and _CODE.fullmatch(arguments[0]):
        return symbol(int(arguments[0], 0), _switch(arguments, r"\f"), style)
    if name in ("MACROBUTTON", "GOTOBUTTON"):
        return [Text(" ".join(arguments[1:]), style)]
    if name == "EQ":
        return [LeftOut(Kind.EQUATION)]
    if ended.has_result or _SILENT.fullmatch(name):
        return []
    return [LeftOut(Kind.FIELD, " ".join([name, *arguments[:1]]))]
