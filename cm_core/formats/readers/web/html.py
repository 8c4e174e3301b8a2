"""A saved web page."""

import re
from contextlib import suppress

from cm_core.formats.readers import plain
from cm_core.formats.readers.content.writer import Writer
from cm_core.formats.readers.parsed import Parsed, Part, day_of
from cm_core.text import encoding

_DATE_IN_META = re.compile(
    r"(?i)<meta\b(?=[^<>]*(?:published_time|datePublished|[\"'.]date[\"']))[^<>]*content=[\"']([^\"']+)"
)
_DATE_IN_BODY = re.compile(r"(?i)(?:<time\b[^<>]*datetime=|\"datePublished\":\s*)[\"']([^\"']+)")
_DECLARED_CHARSET = re.compile(rb"(?i)<(?:meta[^>]+charset|\?xml[^>]+encoding)=[\"']?([\w-]+)")
_CLOSED_AT_ONCE = re.compile(r"<(?!br\b)([\w:-]+)(\s[^<>]*)?/>")
# How far from the start a page's charset is looked for.
_HEAD_BYTES = 4000


def read(data: bytes, name: str) -> Parsed:
    from cm_core.formats.readers.web import page

    source = decoded(data)
    if name.lower().endswith(".xhtml") or source.lstrip().startswith("<?xml"):
        source = from_xhtml(source)
    title, blocks, gaps = page.read(source)
    writer = Writer()
    day = day_of(*_DATE_IN_META.findall(source), *_DATE_IN_BODY.findall(source))
    return Parsed([Part(writer.markdown(blocks))], title=title, day=day, left_out=writer.left_out, gaps=gaps)


def from_xhtml(source: str) -> str:
    """In HTML, <title/> and <s/> are never closed, and would take in the rest of the page."""
    return _CLOSED_AT_ONCE.sub(r"<\1\2></\1>", source)


def decoded(data: bytes) -> str:
    """The declared charset counts only where the bytes are no Unicode, since editors convert a file and leave it."""
    declared = _DECLARED_CHARSET.search(data[:_HEAD_BYTES])
    # Pages that declare ISO-8859-1 mean Windows-1252, as browsers know.
    if declared and declared[1].lower() != b"iso-8859-1":
        _, stored_as = encoding.decode(data)
        if stored_as.codec == "cp1252":
            with suppress(LookupError, ValueError):
                return encoding.clean(data.decode(declared[1].decode()))
    return plain.decoded(data)
