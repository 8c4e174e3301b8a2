"""An e-book: its chapters in reading order, with the book's own style sheets and pictures."""

import io
import posixpath
from functools import partial
from urllib.parse import unquote
from xml.etree import ElementTree
from zipfile import ZipFile

from cm_core.formats import zips
from cm_core.formats.readers.content.blocks import Block, ListItem, Paragraph, Picture, paragraph
from cm_core.formats.readers.content.writer import Writer
from cm_core.formats.readers.parsed import Parsed, Part, day_of
from cm_core.formats.readers.web import html
from cm_core.model.errors import BadInput

_FACTS = {"creator": "Author", "publisher": "Publisher", "identifier": "Identifier", "description": "Description"}
_ENCRYPTION = "META-INF/encryption.xml"


def read(data: bytes, name: str) -> Parsed:
    with zips.opened(io.BytesIO(data)) as archive:
        container = ElementTree.fromstring(archive.read("META-INF/container.xml"))
        package_path = container.findall(".//{*}rootfile")[0].attrib["full-path"]
        package = ElementTree.fromstring(archive.read(package_path))
        chapters = _chapter_paths(package, package_path)
        if not _encrypted_paths(archive).isdisjoint(chapters):
            raise BadInput("It is protected against copying (DRM), so its text is encrypted.")
        present = set(archive.namelist())
        writer = Writer()
        texts = []
        # Chapters share their styles, and so their doubts.
        first_chapters: dict[str, str] = {}
        gaps = [f"The chapter {path} is missing from the book." for path in chapters if path not in present]
        for path in filter(present.__contains__, chapters):
            blocks, doubts = _chapter(archive, path)
            texts.append(writer.markdown(blocks))
            for doubt in doubts:
                first_chapters.setdefault(doubt, path)
        gaps += [f"{path}: {doubt}" for doubt, path in first_chapters.items()]

    if not any(texts):
        raise BadInput("It holds no text.")
    text = "\n\n".join(filter(None, [writer.markdown(_facts(package)), *texts]))
    title = " ".join(_stated(package, "title")[:1])
    return Parsed([Part(text)], title=title, day=day_of(*_stated(package, "date")), left_out=writer.left_out, gaps=gaps)


def _chapter_paths(package: ElementTree.Element, package_path: str) -> list[str]:
    addresses = {item.get("id"): item.get("href", "") for item in package.iterfind("{*}manifest/{*}item")}
    paths = []
    for reference in package.iterfind("{*}spine/{*}itemref"):
        chapter_id = reference.get("idref", "")
        paths.append(_resolved(package_path, addresses.get(chapter_id, chapter_id)))
    return list(dict.fromkeys(paths))


def _encrypted_paths(archive: ZipFile) -> set[str]:
    """A book without DRM may list its fonts here."""
    if _ENCRYPTION not in archive.namelist():
        return set()
    references = ElementTree.fromstring(archive.read(_ENCRYPTION)).iterfind(".//{*}CipherReference")
    return {unquote(reference.get("URI", "")) for reference in references}


def _chapter(archive: ZipFile, path: str) -> tuple[list[Block], list[str]]:
    """Its blocks, and what may have been misread."""
    from cm_core.formats.readers.web import page

    data = archive.read(path)
    if path.lower().endswith((".jpg", ".jpeg", ".png", ".gif")):
        return [Paragraph([Picture(data=data)])], []
    chapter = page.read(html.from_xhtml(html.decoded(data)), partial(_fetch, archive, path))
    return chapter.blocks, chapter.gaps


def _fetch(archive: ZipFile, base_path: str, address: str) -> bytes:
    try:
        return archive.read(_resolved(base_path, address))
    except KeyError:
        return b""


def _resolved(base_path: str, address: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(base_path), unquote(address.partition("#")[0])))


def _facts(package: ElementTree.Element) -> list[Block]:
    from cm_core.formats.readers.web import page

    facts: list[Block] = []
    for element, label in _FACTS.items():
        values = ", ".join(_stated(package, element))
        if values and element == "description":
            # Shops write it in HTML.
            facts.append(ListItem(page.read(f"{label}: {values}").blocks))
        elif values:
            facts.append(ListItem([paragraph(f"{label}: {values}")]))
    return facts


def _stated(package: ElementTree.Element, name: str) -> list[str]:
    texts = [(element.text or "").strip() for element in package.iterfind(f"{{*}}metadata//{{*}}{name}")]
    return [text for text in texts if text]
