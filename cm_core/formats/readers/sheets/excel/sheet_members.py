"""What XLSX and XLSB files store alike, in members beside a sheet's own."""

from collections import defaultdict

from cm_core.formats.readers.content.blocks import Aside, comment, paragraph
from cm_core.formats.readers.ooxml.package import Member
from cm_core.formats.readers.sheets.excel import drawings
from cm_core.formats.readers.sheets.sheet import Place, Sheet, area_at
from cm_core.model.errors import BadInput


def find(workbook: Member, relationship_id: str, sheet: Sheet) -> Member | None:
    """A module of macros is listed as a sheet, but has no member."""
    if not relationship_id:
        return None
    member = workbook.target(relationship_id)
    if not member:
        raise BadInput(f'It is damaged: the sheet "{sheet.name}" is missing.')
    return member


def add_related(sheet: Sheet, member: Member, workbook: Member) -> None:
    """Call it after the ordinary comments have been read: a thread replaces the copy that it has among them."""
    sheet.comments.update(_threads(member, workbook))
    sheet.floating += drawings.of(member)


def _threads(member: Member, workbook: Member) -> dict[Place, list[Aside]]:
    people = workbook.first_related("person").root.all("person")
    names = {person.get("id"): person.get("displayName") for person in people}
    threads = defaultdict(list)
    for entry in member.first_related("threadedComment").root.all("threadedComment"):
        author = names.get(entry.get("personId"), "")
        aside = comment(author, [paragraph(entry.child("text").text)], is_resolved=entry.flag("done"))
        threads[area_at(entry.get("ref")).first].append(aside)
    return threads
