"""RTF, and the title and date of any office document."""

import html
import io
import re

from cm_core.formats import zips
from cm_core.formats.readers.parsed import Parsed, Part, day_of
from cm_core.text import naming

_RTF_DAY = re.compile(r"tim\\yr(\d{4})\\mo(\d+)\\dy(\d+)")
_METADATA_DAY = re.compile(r"<(?:dcterms:created|dcterms:modified|dc:date|meta:creation-date)\b[^>]*>([^<]+)")
_METADATA_TITLE = re.compile(r"<dc:title\b[^>/]*>([^<]+)")

_MAX_MEMBER_BYTES = 1_000_000
# How far from the start an RTF file's dates are looked for.
_RTF_HEAD_LENGTH = 100_000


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


def opening_heading(text: str) -> str:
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
