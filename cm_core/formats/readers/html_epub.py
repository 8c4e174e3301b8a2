"""HTML and EPUB, and the way to markitdown's converters."""

import io
import re
from contextlib import suppress
from typing import Any

from cm_core.formats.readers import plain
from cm_core.formats.readers.parsed import Parsed, Part, day_of
from cm_core.model.vocab import MAX_UNPACKED_BYTES
from cm_core.text import encoding
from cm_core.text.markdown import structure

_DATED = re.compile(
    r"(?i)<meta\b(?=[^<>]*(?:published_time|datePublished|[\"'.]date[\"']))[^<>]*content=[\"']([^\"']+)"
)
_TIME = re.compile(r"(?i)(?:<time\b[^<>]*datetime=|\"datePublished\":\s*)[\"']([^\"']+)")
# A picture leaves its description. Its address would be fetched by whatever shows the note.
_IMAGE_OR_ANCHOR = re.compile(r"!\[([^\]]*)\]\([^)]*\)|\[\W?\]\(#[^)]*\)")


def html(data: bytes, name: str) -> Parsed:
    title, text = from_html(source := _decoded(data))
    return Parsed([Part(text)], title=title, day=day_of(*_DATED.findall(source), *_TIME.findall(source)))


def epub(data: bytes, name: str) -> Parsed:
    title, text = converted("EpubConverter", data)
    return Parsed([Part(text)], title=title, day=day_of(*re.findall(r"(?m)^\*\*Date:\*\* (.*)", text[:5000])))


def from_html(source: str) -> tuple[str, str]:
    return converted("HtmlConverter", source.encode(errors="replace"))


def converted(converter: str, data: bytes, **options: Any) -> tuple[str, str]:
    """The title and the text. One converter, and not markitdown's own choice, which may fetch addresses."""
    import markitdown.converters
    from markitdown import ArchiveLimits, StreamInfo

    limits = ArchiveLimits(MAX_UNPACKED_BYTES, 2 * MAX_UNPACKED_BYTES, max_compression_ratio=1100)
    # Escaped, `retry_after_ms` would not be found.
    options |= {"escape_underscores": False, "escape_asterisks": False, "table_infer_header": True, "strict": True}
    instance = getattr(markitdown.converters, converter)()
    result = instance.convert(io.BytesIO(data), StreamInfo(), archive_limits=limits, **options)
    lines = (
        line if is_code else _IMAGE_OR_ANCHOR.sub(r"\1", line) for line, is_code in structure.lines(result.markdown)
    )
    return str(result.title or ""), re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()


def _decoded(data: bytes) -> str:
    """The declared charset counts only where the bytes are no UTF-8, since editors convert a file and leave it."""
    declared = re.search(rb"(?i)<meta[^>]+charset=[\"']?([\w-]+)", data[:4000])
    if declared and encoding.decode(data)[1].codec == "cp1252" and declared[1].lower() != b"iso-8859-1":
        with suppress(LookupError, ValueError):
            return encoding.clean(data.decode(declared[1].decode()))
    return plain.decoded(data)
