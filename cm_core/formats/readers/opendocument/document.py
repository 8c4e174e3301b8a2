"""Reads an OpenDocument file as a text, a presentation, a drawing or a spreadsheet, whichever its body is."""

from cm_core.formats.readers.opendocument import deck, pages
from cm_core.formats.readers.opendocument.file import File
from cm_core.formats.readers.parsed import Parsed
from cm_core.formats.readers.sheets import ods
from cm_core.formats.readers.sheets.xml_elements import name_of
from cm_core.model.errors import BadInput

_READERS = {"text": pages.read, "presentation": deck.read, "drawing": deck.read}


def read(data: bytes, name: str) -> Parsed:
    file = File(data)
    for body in file.content.iterfind("{*}body/*"):
        if name_of(body) in _READERS:
            return _READERS[name_of(body)](file, body)
        if name_of(body) == "spreadsheet":
            return ods.read(data, name)
    raise BadInput("It is damaged, or is no OpenDocument text, presentation or drawing.")
