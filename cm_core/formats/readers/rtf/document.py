"""Reads an RTF file."""

from dataclasses import replace

from cm_core.formats.readers.content import text_document
from cm_core.formats.readers.parsed import Parsed
from cm_core.formats.readers.rtf import lists, syntax, wrapped_html
from cm_core.formats.readers.rtf.flow import Flow, Shared
from cm_core.formats.readers.rtf.preamble import Preamble


def read(data: bytes, name: str) -> Parsed:
    file = syntax.parse(data)
    preamble = Preamble(file.root)
    shared = Shared(preamble, lists.read(file.root, preamble))
    gaps = []
    if "fromhtml" in preamble.words:
        from cm_core.formats.readers.web import page

        unwrapped = page.read(wrapped_html.page(file.root, preamble))
        body = unwrapped.blocks
        gaps += unwrapped.gaps
    else:
        body = Flow(shared).blocks(file.root)

    if file.is_cut_off:
        gaps.append("The file ends too early, so some of its text may be missing.")
    if file.has_more_after_its_end:
        gaps.append("The file goes on after the document's end, and that part was left out.")
    parsed = text_document.document(body, shared.margins, preamble.title(), preamble.day())
    if "\ufffd" in parsed.text:
        gaps.append("Some of its characters could not be decoded. To get them, save it as DOCX.")
    return replace(parsed, gaps=gaps)
