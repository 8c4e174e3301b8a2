"""Word, PowerPoint, OpenDocument text and RTF."""

import html
import io
import re

from cm_core.formats import zips
from cm_core.formats.readers import html_epub
from cm_core.formats.readers.parsed import Parsed, Part, day_of
from cm_core.model.errors import BadInput
from cm_core.text import naming
from cm_core.text.markdown import plain_text

# Comments are part of what a document says.
_WORD_STYLES = "p[style-name='Title'] => h1:fresh\ncomment-reference => sup"


def word(data: bytes, name: str) -> Parsed:
    text = html_epub.converted("DocxConverter", data, style_map=_WORD_STYLES)[1]
    title, day = title_and_day(data)
    # The converter leaves out what stands at the top and the bottom of each page.
    margins = (
        _member(data, f"word/{kind}{n}.xml").decode(errors="replace")
        for kind in ("header", "footer")
        for n in range(1, 7)
    )
    lines = (
        "".join(re.findall(r"<w:t(?: [^>]*)?>([^<]*)", each)) for margin in margins for each in margin.split("</w:p>")
    )
    about = " · ".join(dict.fromkeys(html.unescape(line).strip() for line in lines if re.search(r"[^\W\d]", line)))
    return Parsed([Part(text)], description=about[:2000], title=title or _opening_heading(text), day=day)


def slides(data: bytes, name: str) -> Parsed:
    pieces = re.split(r"(?m)^<!-- Slide number: (\d+) -->$", html_epub.converted("PptxConverter", data)[1])
    texts = {number: text.replace("\v", "\n").strip() for number, text in zip(pieces[1::2], pieces[2::2], strict=True)}
    parts = [Part(text, number, naming.first_heading(text, 1) or "") for number, text in texts.items() if text]
    blank = [number for number, text in texts.items() if not text]
    title, day = title_and_day(data)
    return Parsed(parts, "slide", title, day, gaps=[f"These slides have no text: {', '.join(blank)}."] * bool(blank))


def open_document(data: bytes, name: str) -> Parsed:
    from odfdo import Document

    if b"encryption-data" in _member(data, "META-INF/manifest.xml"):
        raise BadInput("It is protected by a password. Save a copy without one.")
    title, day = title_and_day(data)
    # It escapes these everywhere, and `retry\_after\_ms` would not be found.
    text = re.sub(r"\\([_*~.+-])", r"\1", str(Document(io.BytesIO(data)).to_markdown()))
    return Parsed([Part(text.strip())], title=title or _opening_heading(text), day=day)


def rich_text(data: bytes, name: str) -> Parsed:
    from striprtf.striprtf import rtf_to_text

    source = data.decode("cp1252", "replace")
    days = [f"{y}-{m:0>2}-{d:0>2}" for y, m, d in re.findall(r"tim\\yr(\d{4})\\mo(\d+)\\dy(\d+)", source[:100_000])]
    halves: str = rtf_to_text(source, errors="replace")  # type: ignore[no-untyped-call]
    text = halves.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return Parsed([Part(text.strip())], day=day_of(*sorted(days, reverse=True)))


def title_and_day(data: bytes) -> tuple[str, str]:
    """Of an Office or OpenDocument file. The later day counts, since the first is often that of its template."""
    about = (_member(data, "docProps/core.xml") or _member(data, "meta.xml")).decode(errors="replace")
    days = re.findall(r"<(?:dcterms:created|dcterms:modified|dc:date|meta:creation-date)\b[^>]*>([^<]+)", about)
    title = re.search(r"<dc:title\b[^>/]*>([^<]+)", about)
    return html.unescape(title[1]) if title else "", day_of(*sorted(days, reverse=True))


def _opening_heading(text: str) -> str:
    return plain_text.of(naming.first_heading(text.lstrip().partition("\n")[0], 1) or "")


def _member(data: bytes, name: str) -> bytes:
    if not data.startswith(zips.MAGIC):
        return b""
    with zips.opened(io.BytesIO(data)) as archive:
        return archive.open(name).read(1_000_000) if name in archive.namelist() else b""
