"""Turns documents into Markdown, for `cm ingest`.

To add a format, write a function from the file's bytes and name to `Parsed` in a module of this package, and add a
line to `all_readers`. Import a library inside the function that needs it: it may not be installed.
"""

import io
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import PurePath

from cm_core.formats import zips
from cm_core.formats.readers.parsed import Parsed
from cm_core.formats.zips import HAS_PASSWORD
from cm_core.model.errors import BadInput, reason
from cm_core.model.vocab import MAX_UNPACKED_BYTES

# How much of a file's start is searched for a signature.
_START_BYTES = 2000
_MAX_REASON_LENGTH = 200
_MAX_MIME_TYPE_BYTES = 100

# The container of the older Office formats, and the streams in it that tell them apart. The first that is there
# counts, since a document may have a workbook embedded in it.
_OLE_MAGIC = b"\xd0\xcf\x11\xe0"
_OLE_STREAMS = ("__properties_version1", "EncryptedPackage", "WordDocument", "PowerPoint Document", "Workbook", "Book")
_PNG_MAGIC = b"\x89PNG\r\n\x1a\n"

_PDF = rb"(?:\A|\A[^a-z]{1,1000})%PDF-\d"
_IMAGE = rb"\A(?:\xff\xd8\xff|\x89PNG|GIF8[79]a|II\*\0|MM\0\*|RIFF....WEBP|BM....\0\0\0\0|....ftypavif)"
# A script may not state the type.
_OPEN_DOCUMENT = rb"\Azip (?:\S*opendocument\.(?:text|presentation|graphics)|(?=.* content\.xml) .*META-INF/manifest)"
_FLAT_OPEN_DOCUMENT = rb"\A\W*(?:<\?xml[^>]*>\s*)?<office:document\s"
_RTF = rb"\A(?:\xef\xbb\xbf)?\s*\{\\rtf"
_HTML = rb"(?i)\A\W*(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html)"
_MAIL = (
    rb"\A(?=(?:[\w-]+:.*\n(?:[ \t].*\n)*)*?(?i:message-id|mime-version|received):)(?i:from|received|return-path|mime-)"
)
_TEMPLATE_SUFFIXES = ".php .vue .svelte .jinja .jinja2 .j2 .erb .ejs .hbs .twig .jsp .cshtml .tmpl .astro"


@dataclass(frozen=True)
class Reader:
    # The format's name in messages.
    label: str
    read: Callable[[bytes, str], Parsed]
    # Separated by spaces.
    suffixes: str
    # A pattern that recognises the format in what `_fingerprint` returns.
    signature: bytes = b""
    is_binary: bool = False


@cache
def all_readers() -> tuple[Reader, ...]:
    """Every format that is read. Where two signatures match, the first wins."""
    # Only the process that reads documents needs these modules.
    from cm_core.formats.readers import data, images, mail, notebook, pdf, plain
    from cm_core.formats.readers.ooxml.slides import deck
    from cm_core.formats.readers.ooxml.word import document
    from cm_core.formats.readers.opendocument import document as open_document
    from cm_core.formats.readers.rtf import document as rtf
    from cm_core.formats.readers.sheets import ods, separated
    from cm_core.formats.readers.sheets.excel import xls, xlsb, xlsx
    from cm_core.formats.readers.web import epub, html

    binary = partial(Reader, is_binary=True)
    return (
        binary("PDF", pdf.read, ".pdf", _PDF),
        binary(
            "Word",
            partial(document.read, read_included=read),
            ".docx .docm .dotx .dotm",
            rb"\Azip.* word/document\d*\.xml",
        ),
        binary("PowerPoint", deck.read, ".pptx .pptm .ppsx .ppsm .potx .potm", rb"\Azip.* ppt/presentation\.xml"),
        binary("Excel", xlsb.read, ".xlsb", rb"\Azip.* xl/workbook\.bin"),
        binary("Excel", xlsx.read, ".xlsx .xlsm .xltx .xltm", rb"\Azip.* xl/workbook\."),
        binary("Excel", xls.read, ".xls", rb"\Aole.* (?:Workbook|Book) "),
        binary("OpenDocument", ods.read, ".ods .ots", rb"\Azip \S*opendocument\.spreadsheet"),
        binary(
            "OpenDocument",
            open_document.read,
            ".odt .ott .odm .odp .otp .odg .otg",
            _OPEN_DOCUMENT,
        ),
        binary("EPUB", epub.read, ".epub", rb"\Azip.* META-INF/container\.xml"),
        binary("Outlook", partial(mail.outlook, read_attachment=read), ".msg", rb"\Aole.* __properties_version1"),
        binary("image", images.read, ".jpg .jpeg .png .gif .tif .tiff .webp .bmp .avif", _IMAGE),
        binary("HEIC", images.refuse_heic, ".heic .heif", rb"(?s)\A....ftyp(?:hei[cxms]|hev[cx]|mif1|msf1)"),
        binary("RTF", rtf.read, ".rtf", _RTF),
        Reader("OpenDocument", open_document.read, ".fodt .fodp .fodg .fods", _FLAT_OPEN_DOCUMENT),
        Reader("HTML", html.read, ".html .htm .xhtml", _HTML),
        Reader("e-mail", partial(mail.internet, read_attachment=read), ".eml", _MAIL),
        Reader("notebook", notebook.read, ".ipynb"),
        Reader("template", plain.text, _TEMPLATE_SUFFIXES),
        Reader("table", separated.read, ".csv .tsv .tab"),
        Reader("Markdown", plain.markdown, ".md .markdown .mdx"),
        Reader("JSON", data.json_text, ".json .jsonl .ndjson .geojson"),
        Reader("YAML", data.yaml_text, ".yaml .yml"),
        Reader("XML", data.xml_text, ".xml .xsd .svg .rss .atom", rb"\A\W*<\?xml "),
        # The last one reads whatever no other does.
        Reader("text", plain.text, ""),
    )


def read(data: bytes, name: str) -> Parsed:
    """Reads a document in any format. Raises BadInput, with the reason, for whatever cannot be read."""
    if not data.strip():
        raise BadInput("The file is empty.")
    reader = _choose_reader(data, name)
    try:
        parsed = _with_guesses(reader, data, name)
    except BadInput:
        raise
    except ImportError as error:
        message = f'Reading {reader.label} needs more packages: pip install "context-memory[documents]"'
        raise BadInput(message) from error
    except RecursionError as error:
        raise BadInput("It is nested too deeply.") from error
    except MemoryError as error:
        raise BadInput("Reading it would take too much memory.") from error
    except Exception as error:
        cause = reason(error)[:_MAX_REASON_LENGTH]
        raise BadInput(f"This {reader.label} file is damaged or too large ({cause}).") from error
    if not parsed.description and not any(part.text.strip() for part in parsed.parts):
        raise BadInput("It holds no text.")
    return parsed


def _with_guesses(reader: Reader, data: bytes, name: str) -> Parsed:
    from cm_core.formats.readers import plain

    with plain.noting_guesses() as guesses:
        parsed = reader.read(data, name)
    return replace(parsed, gaps=[*guesses, *parsed.gaps])


def _choose_reader(data: bytes, name: str) -> Reader:
    """A binary format goes by the content, since names can be wrong. Among text formats the name comes first."""
    fingerprint = _fingerprint(data)
    suffix = PurePath(name).suffix.lower()
    by_name = _reader_for_suffix(suffix)
    by_content = _reader_for_fingerprint(fingerprint)
    if by_content and (by_content.is_binary or not by_name or by_name.is_binary):
        return by_content
    if data.startswith(_OLE_MAGIC):
        if b" EncryptedPackage " in fingerprint:
            raise BadInput(HAS_PASSWORD)
        if fingerprint == b"ole" and by_name and by_name.is_binary:
            raise BadInput(f"This {by_name.label} file is damaged or cut short.")
        raise BadInput("This older Office format is not read. Save it as DOCX, PPTX or PDF.")
    if data.startswith(zips.MAGIC):
        raise BadInput("This archive is no document. Unpack it, or if it is an export of chats, use cm import.")
    if by_name and by_name.is_binary:
        # Many programs export a text table under this name.
        if suffix == ".xls" and _looks_like_text_table(data):
            return _choose_reader(data, "table.csv")
        raise BadInput(f"It is named as {by_name.label}, but is damaged or something else.")
    return by_name or all_readers()[-1]


def _reader_for_suffix(suffix: str) -> Reader | None:
    for reader in all_readers():
        if suffix in reader.suffixes.split():
            return reader
    return None


def _reader_for_fingerprint(fingerprint: bytes) -> Reader | None:
    for reader in all_readers():
        if reader.signature and re.search(reader.signature, fingerprint):
            return reader
    return None


def _looks_like_text_table(data: bytes) -> bool:
    return bool(re.match(rb"[^\n]*[\t;,]", data)) and b"\0\0" not in data[:_START_BYTES]


def _fingerprint(data: bytes) -> bytes:
    """What signatures are searched in: the first bytes, or for a container the names in it."""
    if data.startswith(zips.MAGIC):
        return _zip_fingerprint(data)
    if data.startswith(_OLE_MAGIC):
        return _ole_fingerprint(data)
    if data[:1] == _PNG_MAGIC[:1]:
        # The pixels must not match another format's signature by chance.
        return data[: len(_PNG_MAGIC)]
    return data[:_START_BYTES].replace(b"\r\n", b"\n")


def _zip_fingerprint(data: bytes) -> bytes:
    """The word "zip", the type that the archive states, and the names of its members."""
    mime_type = b""
    with zips.opened(io.BytesIO(data)) as archive:
        zips.check(archive.infolist(), MAX_UNPACKED_BYTES)
        names = archive.namelist()
        if "mimetype" in names:
            try:
                mime_type = archive.open("mimetype").read(_MAX_MIME_TYPE_BYTES).strip()
            except Exception as error:
                raise BadInput(f"This zip archive is damaged ({reason(error)}).") from error
    encoded_names = [name.encode(errors="replace") for name in names]
    return b" ".join([b"zip", mime_type, *encoded_names])


def _ole_fingerprint(data: bytes) -> bytes:
    for stream in _OLE_STREAMS:
        if stream.encode("utf-16-le") in data:
            return f"ole {stream} ".encode()
    return b"ole"
