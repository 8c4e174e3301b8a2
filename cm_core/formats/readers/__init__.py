"""Turns documents into Markdown. A format is one function, and one line in `READERS`."""

import importlib
import io
import re
from dataclasses import dataclass
from pathlib import PurePath

from cm_core.formats import zips
from cm_core.formats.readers.parsed import Parsed
from cm_core.model.errors import BadInput, reason
from cm_core.model.vocab import MAX_UNPACKED_BYTES


@dataclass(frozen=True)
class Reader:
    """`function` takes the bytes and the file's name. `signature` is a pattern for what `_fingerprint` gives."""

    label: str
    function: str
    suffixes: str
    signature: bytes = b""
    is_binary: bool = False


_OLE = b"\xd0\xcf\x11\xe0"
_PDF = rb"(?:\A|\A[^a-z]{1,1000})%PDF-\d"
_IMAGE = rb"\A(?:\xff\xd8\xff|\x89PNG|GIF8[79]a|II\*\0|MM\0\*|RIFF....WEBP|BM....\0\0\0\0|....ftypavif)"
_MAIL = (
    rb"\A(?=(?:[\w-]+:.*\n(?:[ \t].*\n)*)*?(?i:message-id|mime-version|received):)(?i:from|received|return-path|mime-)"
)
READERS = (
    Reader("PDF", "pdf.read", ".pdf", _PDF, True),
    Reader("Word", "office.word", ".docx .docm .dotx", rb"\Azip.* word/document\d*\.xml", True),
    Reader("PowerPoint", "office.slides", ".pptx .pptm", rb"\Azip.* ppt/presentation\.xml", True),
    Reader("Excel", "tables.workbook", ".xlsx .xlsm .xlsb", rb"\Azip.* xl/workbook\.", True),
    Reader("Excel", "tables.workbook", ".xls", rb"\Aole.* (?:Workbook|Book) ", True),
    Reader("OpenDocument", "tables.workbook", ".ods", rb"\Azip \S*opendocument\.spreadsheet", True),
    Reader("OpenDocument", "office.open_document", ".odt", rb"\Azip \S*opendocument\.text", True),
    Reader("EPUB", "html_epub.epub", ".epub", rb"\Azip.* META-INF/container\.xml", True),
    Reader("Outlook", "mail.outlook", ".msg", rb"\Aole.* __properties_version1", True),
    Reader("image", "images.read", ".jpg .jpeg .png .gif .tif .tiff .webp .bmp .avif", _IMAGE, True),
    Reader("RTF", "office.rich_text", ".rtf", rb"\A\{\\rtf", True),
    Reader("HTML", "html_epub.html", ".html .htm .xhtml", rb"(?i)\A\W*(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html)"),
    Reader("e-mail", "mail.internet", ".eml", _MAIL),
    Reader("notebook", "plain.notebook", ".ipynb"),
    Reader(
        "template", "plain.text", ".php .vue .svelte .jinja .jinja2 .j2 .erb .ejs .hbs .twig .jsp .cshtml .tmpl .astro"
    ),
    Reader("table", "tables.separated", ".csv .tsv .tab"),
    Reader("Markdown", "plain.markdown", ".md .markdown .mdx"),
    Reader("JSON", "data.json_text", ".json .jsonl .ndjson .geojson"),
    Reader("YAML", "data.yaml_text", ".yaml .yml"),
    Reader("XML", "data.xml_text", ".xml .xsd .svg .rss .atom", rb"\A\W*<\?xml "),
)
_TEXT = Reader("text", "plain.text", "")


def read(data: bytes, name: str) -> Parsed:
    """Raises BadInput, with the reason, for whatever cannot be read."""
    if not data.strip():
        raise BadInput("The file is empty.")
    reader = _choose(data, name)
    module, _, function = reader.function.partition(".")
    try:
        parsed: Parsed = getattr(importlib.import_module(f"{__name__}.{module}"), function)(data, name)
    except BadInput:
        raise
    except ImportError as error:
        raise BadInput(
            f'Reading {reader.label} needs more packages: pip install "context-memory[documents]"'
        ) from error
    except RecursionError as error:
        raise BadInput("It is nested too deeply.") from error
    except MemoryError as error:
        raise BadInput("Reading it would take too much memory.") from error
    except Exception as error:
        raise BadInput(f"This {reader.label} file is damaged or too large ({reason(error)[:200]}).") from error
    if not parsed.description and not any(part.text.strip() for part in parsed.parts):
        raise BadInput("It holds no text.")
    return parsed


def _choose(data: bytes, name: str) -> Reader:
    """A binary format goes by the content, since names lie. Among text formats the name comes first."""
    fingerprint, suffix = _fingerprint(data), PurePath(name).suffix.lower()
    named = next((each for each in READERS if suffix in each.suffixes.split()), None)
    found = next((each for each in READERS if each.signature and re.search(each.signature, fingerprint)), None)
    if found and (found.is_binary or not named or named.is_binary):
        return found
    if data.startswith(_OLE):
        if b" EncryptedPackage " in fingerprint:
            raise BadInput("It is protected by a password. Save a copy without one.")
        raise BadInput("This older Office format is not read. Save it as DOCX, PPTX or PDF.")
    if data.startswith(zips.MAGIC):
        raise BadInput("This archive is no document. Unpack it, or if it is an export of chats, use cm import.")
    if named and named.is_binary:
        # Many programs export a text table under this name.
        if suffix == ".xls" and re.match(rb"[^\n]*[\t;,]", data) and b"\0\0" not in data[:2000]:
            return _choose(data, "table.csv")
        raise BadInput(f"It is named as {named.label}, but is damaged or something else.")
    return named or _TEXT


def _fingerprint(data: bytes) -> bytes:
    """The first bytes, or for a container the names in it."""
    if data.startswith(zips.MAGIC):
        with zips.opened(io.BytesIO(data)) as archive:
            zips.check(archive.infolist(), MAX_UNPACKED_BYTES)
            names = archive.namelist()
            try:
                kind = archive.open("mimetype").read(100).strip() if "mimetype" in names else b""
            except Exception as error:
                raise BadInput(f"This zip archive is damaged ({reason(error)}).") from error
        return b" ".join([b"zip", kind, *(name.encode(errors="replace") for name in names)])
    if data.startswith(_OLE):
        streams = (
            "__properties_version1",
            "EncryptedPackage",
            "WordDocument",
            "PowerPoint Document",
            "Workbook",
            "Book",
        )
        # The first that is there, since a document may have a workbook embedded in it.
        return next((f"ole {name} ".encode() for name in streams if name.encode("utf-16-le") in data), b"ole")
    return data[:2000].replace(b"\r\n", b"\n") if data[:1] != b"\x89" else data[:8]
