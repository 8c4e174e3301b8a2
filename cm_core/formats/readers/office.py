"""Word, PowerPoint, OpenDocument text and RTF."""

import html
import io
import re
from collections.abc import Iterator

from cm_core.formats import zips
from cm_core.formats.readers import html_epub
from cm_core.formats.readers.parsed import Parsed, Part, day_of
from cm_core.formats.zips import HAS_PASSWORD
from cm_core.model.errors import BadInput
from cm_core.text import naming

# Comments are part of what a document says.
_WORD_STYLES = "p[style-name='Title'] => h1:fresh\ncomment-reference => sup"
_WORD_TEXT_RUN = re.compile(r"<w:t(?: [^>]*)?>([^<]*)")
_SLIDE_START = re.compile(r"(?m)^<!-- Slide number: (\d+) -->$")
_RTF_DAY = re.compile(r"tim\\yr(\d{4})\\mo(\d+)\\dy(\d+)")
_METADATA_DAY = re.compile(r"<(?:dcterms:created|dcterms:modified|dc:date|meta:creation-date)\b[^>]*>([^<]+)")
_METADATA_TITLE = re.compile(r"<dc:title\b[^>/]*>([^<]+)")

# How many of a Word file's page headers are read, and how many of its footers.
_MAX_PAGE_HEADERS = 6
_MAX_DESCRIPTION_LENGTH = 2000
_MAX_MEMBER_BYTES = 1_000_000
# How far from the start an RTF file's dates are looked for.
_RTF_HEAD_LENGTH = 100_000


def word(data: bytes, name: str) -> Parsed:
    text = html_epub.convert("DocxConverter", data, style_map=_WORD_STYLES).text
    title, day = title_and_day(data)
    # The converter leaves out what stands at the top and the bottom of each page.
    description = " · ".join(dict.fromkeys(_header_and_footer_lines(data)))[:_MAX_DESCRIPTION_LENGTH]
    return Parsed([Part(text)], description=description, title=title or _opening_heading(text), day=day)


def slides(data: bytes, name: str) -> Parsed:
    _, *numbers_and_texts = _SLIDE_START.split(html_epub.convert("PptxConverter", data).text)
    texts = dict(zip(numbers_and_texts[::2], numbers_and_texts[1::2], strict=True))
    parts = []
    blank_slides = []
    for number, text in texts.items():
        text = text.replace("\v", "\n").strip()
        if text:
            parts.append(Part(text, place=number, title=naming.first_heading(text, deepest=1) or ""))
        else:
            blank_slides.append(number)
    gaps = []
    if blank_slides:
        gaps.append(f"These slides have no text: {', '.join(blank_slides)}.")
    title, day = title_and_day(data)
    return Parsed(parts, unit="slide", title=title, day=day, gaps=gaps)


def open_document(data: bytes, name: str) -> Parsed:
    from odfdo import Document

    if "encryption-data" in _member_text(data, "META-INF/manifest.xml"):
        raise BadInput(HAS_PASSWORD)
    title, day = title_and_day(data)
    markdown = str(Document(io.BytesIO(data)).to_markdown())
    # odfdo escapes these everywhere, and `retry\_after\_ms` would not be found.
    text = re.sub(r"\\([_*~.+-])", r"\1", markdown)
    return Parsed([Part(text.strip())], title=title or _opening_heading(text), day=day)


def rich_text(data: bytes, name: str) -> Parsed:
    from striprtf.striprtf import rtf_to_text

    # RTF writes other characters as escapes, and its default code page is this one.
    source = data.decode("cp1252", "replace")
    days = [f"{year}-{month:0>2}-{day:0>2}" for year, month, day in _RTF_DAY.findall(source[:_RTF_HEAD_LENGTH])]
    text: str = rtf_to_text(source, errors="replace")  # type: ignore[no-untyped-call]
    # An emoji comes as the two halves of a surrogate pair, which this joins.
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return Parsed([Part(text.strip())], day=day_of(*sorted(days, reverse=True)))


def title_and_day(data: bytes) -> tuple[str, str]:
    """What an Office or OpenDocument file states. The latest day counts: the first is often that of its template."""
    metadata = _member_text(data, "docProps/core.xml") or _member_text(data, "meta.xml")
    stated_title = _METADATA_TITLE.search(metadata)
    title = html.unescape(stated_title[1]) if stated_title else ""
    days = _METADATA_DAY.findall(metadata)
    return title, day_of(*sorted(days, reverse=True))


def _header_and_footer_lines(data: bytes) -> Iterator[str]:
    """The lines in a Word file's page headers and footers, except for those that are only a page number."""
    for kind in ("header", "footer"):
        for number in range(1, _MAX_PAGE_HEADERS + 1):
            for paragraph in _member_text(data, f"word/{kind}{number}.xml").split("</w:p>"):
                line = "".join(_WORD_TEXT_RUN.findall(paragraph))
                if re.search(r"[^\W\d]", line):
                    yield html.unescape(line).strip()


def _opening_heading(text: str) -> str:
    """The heading in the first line, without markup, or ""."""
    from cm_core.text.markdown import plain_text

    first_line = text.lstrip().partition("\n")[0]
    return plain_text.of(naming.first_heading(first_line, deepest=1) or "")


def _member_text(data: bytes, name: str) -> str:
    """The start of one XML file in a zip archive, or "" if there is no such file or no archive."""
    if not data.startswith(zips.MAGIC):
        return ""
    with zips.opened(io.BytesIO(data)) as archive:
        if name not in archive.namelist():
            return ""
        return archive.open(name).read(_MAX_MEMBER_BYTES).decode(errors="replace")
