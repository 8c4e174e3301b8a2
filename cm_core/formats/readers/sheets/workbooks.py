"""Makes a document of a workbook's sheets, and says what it could not show."""

from collections.abc import Iterable, Sequence

from cm_core.formats.readers import office_metadata
from cm_core.formats.readers.content.writer import Writer
from cm_core.formats.readers.parsed import Parsed, Part
from cm_core.formats.readers.sheets import layout
from cm_core.formats.readers.sheets.sheet import Sheet

_MAX_SHEETS_NAMED = 10


def document(sheets: Iterable[Sheet], data: bytes) -> Parsed:
    writer = Writer()
    written = [(sheet, layout.write(sheet, writer)) for sheet in sheets]
    written = [(sheet, result) for sheet, result in written if result.text]
    description = ""
    parts = []
    for sheet, result in written:
        if len(written) == 1:
            description = result.caption
            parts.append(Part(result.text, place=sheet.name))
        else:
            parts.append(Part(result.text_with_caption, place=sheet.name))
    title, day = office_metadata.title_and_day(data)
    gaps = _gaps(written)
    return Parsed(parts, "sheet", title, day, description, left_out=writer.left_out, gaps=gaps)


def _gaps(written: Sequence[tuple[Sheet, layout.Written]]) -> list[str]:
    gaps = []
    if names := _named(sheet for sheet, _ in written if sheet.formulas_without_result):
        gaps.append(
            f"Formulas in {names} have no stored result, so the note has the formulas themselves. "
            "To get the results, open the file in a spreadsheet program and save it."
        )
    if names := _named(sheet for sheet, result in written if result.has_hidden_content):
        gaps.append(f"The workbook hides all or part of {names}. That is in the note too, and is marked as hidden.")
    if names := _named(sheet for sheet, _ in written if sheet.has_conditional_meaning):
        gaps.append(f"Conditional formats in {names} were not applied. They may strike cells out or change numbers.")
    return gaps


def _named(sheets: Iterable[Sheet]) -> str:
    names = [f'"{sheet.name}"' for sheet in sheets]
    if not names:
        return ""
    if len(names) > _MAX_SHEETS_NAMED:
        return f"{len(names)} sheets"
    return f"the sheet {names[0]}" if len(names) == 1 else f"the sheets {', '.join(names)}"
