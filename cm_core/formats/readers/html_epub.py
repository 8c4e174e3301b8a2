"""HTML and EPUB, and the call to markitdown's converters, which the Office readers use too."""

import io
import re
from typing import Any, NamedTuple

from cm_core.model.vocab import MAX_UNPACKED_BYTES
from cm_core.text.markdown import structure

_DATE_IN_META = re.compile(
    r"(?i)<meta\b(?=[^<>]*(?:published_time|datePublished|[\"'.]date[\"']))[^<>]*content=[\"']([^\"']+)"
)
_DATE_IN_BODY = re.compile(r"(?i)(?:<time\b[^<>]*datetime=|\"datePublished\":\s*)[\"']([^\"']+)")
_DATE_IN_EPUB = re.compile(r"(?m)^\*\*Date:\*\* (.*)")
_DECLARED_CHARSET = re.compile(rb"(?i)<meta[^>]+charset=[\"']?([\w-]+)")
# A picture leaves its description. Its address would be fetched by whatever shows the note.
_IMAGE_OR_ANCHOR = re.compile(r"!\[([^\]]*)\]\([^)]*\)|\[\W?\]\(#[^)]*\)")

# How far from the start a page's charset and a book's date are looked for.
_HTML_HEAD_BYTES = 4000
_EPUB_HEAD_LENGTH = 5000
# More than deflate can reach, since `zips.check` has already judged the archive.
_MAX_COMPRESSION_RATIO = 1100


class Converted(NamedTuple):
    title: str
    text: str


def convert(converter_name: str, data: bytes, **options: Any) -> Converted:
    """Runs one of markitdown's converters. Left to choose, markitdown may take one that fetches addresses."""
    import markitdown.converters
    from markitdown import ArchiveLimits, StreamInfo

    limits = ArchiveLimits(MAX_UNPACKED_BYTES, 2 * MAX_UNPACKED_BYTES, max_compression_ratio=_MAX_COMPRESSION_RATIO)
    # Escaped, `retry_after_ms` would not be found.
    options |= {"escape_underscores": False, "escape_asterisks": False, "table_infer_header": True, "strict": True}
    converter = getattr(markitdown.converters, converter_name)()
    result = converter.convert(io.BytesIO(data), StreamInfo(), archive_limits=limits, **options)
    return Converted(str(result.title or ""), _tidy(result.markdown))


def _tidy(markdown: str) -> str:
    """Takes out pictures, the anchors of headings and runs of empty lines."""
    lines = []
    for line, is_code in structure.lines(markdown):
        lines.append(line if is_code else _IMAGE_OR_ANCHOR.sub(r"\1", line))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()
