"""PDF, through pdfium, which keeps more of a paper's words than the alternatives."""

import re

from cm_core.formats.readers.parsed import Parsed, Part, day_of
from cm_core.model.errors import BadInput


def read(data: bytes, name: str) -> Parsed:
    import pypdfium2

    try:
        document = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if "password" in str(error).lower():
            raise BadInput("It is protected by a password. Save a copy without one.") from error
        raise
    with document:
        about, texts = document.get_metadata_dict(), []
        for page in document:
            # pdfium marks a hyphen at a line's end with one of these.
            texts.append(re.sub("[\x02\ufffe]", "", page.get_textpage().get_text_range()).replace("\r\n", "\n").strip())
            page.close()
    if not any(texts):
        raise BadInput("It has no text, so it is probably a scan. Run OCR on it first, for example with ocrmypdf.")
    blank = [str(number) for number, text in enumerate(texts, 1) if not text]
    return Parsed(
        [Part(text, str(number)) for number, text in enumerate(texts, 1) if text],
        "page",
        about.get("Title", ""),
        day_of(about.get("CreationDate"), about.get("ModDate")),
        gaps=[f"These pages have no text, and may be scans: {', '.join(blank)}."] if blank else [],
    )
