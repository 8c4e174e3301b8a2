"""Excel's workbooks in XML: XLSX, XLSM and their templates."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

from cm_core.formats.readers.content.blocks import Kind, LeftOut
from cm_core.formats.readers.ooxml.package import Member, Package
from cm_core.formats.readers.parsed import Parsed
from cm_core.formats.readers.sheets import cells, formulas, page_margins, workbooks
from cm_core.formats.readers.sheets.cells import PLAIN_LOOK, Look, Run
from cm_core.formats.readers.sheets.excel import sheet_members
from cm_core.formats.readers.sheets.excel.xlsx_styles import Styles, changes_meaning, rich_text, unescaped
from cm_core.formats.readers.sheets.sheet import SPARKLINES, Place, Sheet, Value, area_at, column_number
from cm_core.formats.readers.sheets.xml_elements import Element, attribute, is_on, name_of, streamed

_MARGINS = [f"{pages}{margin}" for pages in ("odd", "even", "first") for margin in ("Header", "Footer")]
_column_number = cache(column_number)


@dataclass(frozen=True)
class _Book:
    styles: Styles
    strings: list[str | list[Run]]
    # A script cannot calculate. It stores no result, or 0, and asks Excel to calculate when it opens the file.
    awaits_calculation: bool


def read(data: bytes, name: str) -> Parsed:
    return workbooks.document(_sheets(Package(data).main("xl/workbook.xml")), data)


def _sheets(workbook: Member) -> Iterator[Sheet]:
    is_1904 = workbook.root.child("workbookPr").flag("date1904")
    book = _Book(
        Styles(_part(workbook, "styles"), is_1904=is_1904),
        [rich_text(string) for string in streamed(_part(workbook, "sharedStrings"), "si")],
        awaits_calculation=workbook.root.child("calcPr").flag("fullCalcOnLoad"),
    )
    for entry in workbook.root.child("sheets").all("sheet"):
        sheet = Sheet(unescaped(entry.get("name")), is_hidden=entry.get("state", "visible") != "visible")
        if member := sheet_members.find(workbook, entry.get("r:id"), sheet):
            _SheetReader(book, sheet, member).read()
            _read_comments(sheet, member)
            sheet_members.add_related(sheet, member, workbook)
            yield sheet


def _part(workbook: Member, kind: str) -> bytes:
    """Some programs leave out the link to it."""
    member = workbook.first_related(kind) or workbook.package.member(f"xl/{kind}.xml")
    return member.data


class _SheetReader:
    def __init__(self, book: _Book, sheet: Sheet, member: Member) -> None:
        self._book = book
        self._sheet = sheet
        self._member = member
        self._row = -1
        self._shared_formulas: dict[str | None, tuple[str, Place]] = {}

    def read(self) -> None:
        readers = {
            "row": self._read_row,
            "col": self._read_column,
            "mergeCell": self._read_merged_cell,
            "hyperlink": self._read_link,
            "cfRule": self._read_condition,
            "sparklineGroup": self._read_sparklines,
            **dict.fromkeys(_MARGINS, self._read_margin),
        }
        for element in streamed(self._member.package.read(self._member.name), *readers):
            # The anchor of an embedded object also has a "row" and a "col".
            if "spreadsheetDrawing" not in str(element.tag):
                readers[name_of(element)](element)

    def _read_row(self, row: Element) -> None:
        self._row = int(row.get("r") or self._row + 2) - 1
        if row.get("hidden") in ("1", "true") or row.get("ht") == "0":
            self._sheet.hidden_rows.add(self._row)
        values = self._sheet.rows.setdefault(self._row, {})
        column = -1
        for cell in row:
            address = cell.get("r")
            column = _column_number(address.rstrip("0123456789")) if address else column + 1
            if len(cell) and (value := self._value(cell, column)):
                values[column] = value

    def _value(self, cell: Element, column: int) -> Value:
        look = self._book.styles.looks.get(cell.get("s", "0"), PLAIN_LOOK)
        stored = None
        formula = None
        for child in cell:
            tag = str(child.tag)
            if tag.endswith("}v"):
                stored = child.text or ""
            elif tag.endswith("}f"):
                formula = child
            elif tag.endswith("}is"):
                return look.text(rich_text(child))
        kind = cell.get("t")
        if formula is not None and (shown_formula := self._in_place_of_result(formula, column, kind, stored)):
            self._sheet.formulas_without_result += 1
            return look.font.applied(shown_formula)
        if stored == "#VALUE!" and cell.get("vm"):
            # A picture within the cell, or a linked type such as a share. The error is for older programs.
            return [LeftOut(Kind.EMBEDDED_OBJECT, "picture or linked data in a cell")]
        return self._stored_value(stored, kind, look) if stored else ""

    def _stored_value(self, stored: str, kind: str | None, look: Look) -> Value:
        if kind == "s":
            return look.text(self._book.strings[int(stored)])
        if kind == "b":
            return look.truth(stored in ("1", "true"))
        if kind == "e":
            return look.font.applied(stored)
        if kind == "d":
            return look.font.applied(stored.removesuffix("Z").removesuffix("T00:00:00").replace("T", " "))
        if kind in (None, "n"):
            with suppress(ValueError):
                return look.number(float(stored))
        return look.text(unescaped(stored))

    def _in_place_of_result(self, formula: Element, column: int, kind: str | None, stored: str | None) -> str:
        """The formula, or "" if its result is stored."""
        text = formula.text or ""
        place = Place(self._row, column)
        if text and formula.get("t") == "shared":
            self._shared_formulas[formula.get("si")] = (text, place)

        is_placeholder = stored in ("", "0") and self._book.awaits_calculation
        if (stored or (stored == "" and kind == "str")) and not is_placeholder:
            self._sheet.add_link_of_formula(place, text)
            return ""
        if not text and formula.get("si") in self._shared_formulas:
            text = formulas.moved(*self._shared_formulas[formula.get("si")], place)
        return formulas.shown(text or "?")

    def _read_column(self, column: Element) -> None:
        if is_on(column, "hidden") or column.get("width") == "0":
            self._sheet.hide_columns(int(column.get("min", "1")) - 1, int(column.get("max", "1")) - 1)

    def _read_merged_cell(self, merged: Element) -> None:
        self._sheet.merged.append(area_at(merged.get("ref", "")))

    def _read_link(self, link: Element) -> None:
        address = self._member.address(attribute(link, "id"))
        self._sheet.add_link(area_at(link.get("ref", "")), address, link.get("location"))

    def _read_condition(self, rule: Element) -> None:
        if rule.get("dxfId") in self._book.styles.meaningful_conditions or changes_meaning(rule):
            self._sheet.has_conditional_meaning = True

    def _read_sparklines(self, _: Element) -> None:
        self._sheet.floating.append(SPARKLINES)

    def _read_margin(self, margin: Element) -> None:
        label = page_margins.HEADER if name_of(margin).endswith("Header") else page_margins.FOOTER
        self._sheet.page_margins += page_margins.of_excel(label, unescaped(margin.text or ""))


def _read_comments(sheet: Sheet, member: Member) -> None:
    authors: dict[str, str] = {}
    for element in streamed(member.first_related("comments").data, "author", "comment"):
        if name_of(element) == "author":
            authors[str(len(authors))] = element.text or ""
            continue
        for text in element.iterfind("{*}text"):
            place = area_at(element.get("ref", "")).first
            author = authors.get(element.get("authorId", ""), "")
            sheet.comments[place].append(cells.comment_of(author, rich_text(text)))
