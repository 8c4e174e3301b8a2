"""The title and the date that an Office or OpenDocument file states."""

import html
import io
import re

from cm_core.formats import zips
from cm_core.formats.readers.parsed import latest_day

_METADATA_DAY = re.compile(r"<(?:dcterms:created|dcterms:modified|dc:date|meta:creation-date)\b[^>]*>([^<]+)")
_METADATA_TITLE = re.compile(r"<dc:title\b[^>/]*>([^<]+)")

_MAX_MEMBER_BYTES = 1_000_000


def title_and_day(data: bytes) -> tuple[str, str]:
    """What an Office or OpenDocument file states."""
    metadata = _member_text(data, "docProps/core.xml") or _member_text(data, "meta.xml")
    stated_title = _METADATA_TITLE.search(metadata)
    title = html.unescape(stated_title[1]) if stated_title else ""
    days = _METADATA_DAY.findall(metadata)
    return title, latest_day(days)


def _member_text(data: bytes, name: str) -> str:
    """The start of one XML file in a zip archive, or "" if there is no such file or no archive."""
    if not data.startswith(zips.MAGIC):
        return ""
    with zips.opened(io.BytesIO(data)) as archive:
        if name not in archive.namelist():
            return ""
        return archive.open(name).read(_MAX_MEMBER_BYTES).decode(errors="replace")
