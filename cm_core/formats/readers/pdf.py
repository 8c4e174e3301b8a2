"""PDF, through pdfium, which keeps more of a paper's words than the alternatives."""

import re

from cm_core.formats.readers.parsed import Parsed, Part, day_of
from cm_core.formats.zips import HAS_PASSWORD
from cm_core.model.errors import BadInput

# pdfium puts one of these for a hyphen at the end of a line.
_HYPHEN_MARK = re.compile("[\x02\ufffe]")


def read(data: bytes, name: str) -> Parsed:
    import pypdfium2

    try:
        document = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if "password" in str(error).lower():
            raise BadInput(HAS_PASSWORD) from error
        raise
    parts = []
    blank_pages = []
    with document:
        metadata = document.get_metadata_dict()
        for number, page in enumerate(document, 1):
            text = page.get_textpage().get_text_range()
            page.close()
            text = _HYPHEN_MARK.sub("", text).replace("\r\n", "\n").strip()
            if text:
                parts.append(Part(text, place=str(number)))
            else:
                blank_pages.append(str(number))
    if not parts:
        raise BadInput("It has no text, so it is probably a scan. Run OCR on it first, for example with ocrmypdf.")
    gaps = []
    if blank_pages:
        gaps.append(f"These pages have no text, and may be scans: {', '.join(blank_pages)}.")
    day = day_of(metadata.get("CreationDate"), metadata.get("ModDate"))
    return Parsed(parts, unit="page", title=metadata.get("Title", ""), day=day, gaps=gaps)
