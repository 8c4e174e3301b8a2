"""Reads a text document: its body, and the headers and footers of the pages that it uses."""

from collections.abc import Iterator

from cm_core.formats.readers.content import text_document
from cm_core.formats.readers.opendocument.file import File
from cm_core.formats.readers.opendocument.review import Review
from cm_core.formats.readers.opendocument.story import Story
from cm_core.formats.readers.opendocument.styles import Styles
from cm_core.formats.readers.parsed import Parsed
from cm_core.formats.readers.sheets.xml_elements import Element, attribute, name_of

_MARGINS = {"header": text_document.HEADER, "footer": text_document.FOOTER}
_PAGES = ("-first", "", "-left")
_DEFAULT_MASTER = "Standard"


def read(file: File, body: Element) -> Parsed:
    styles = Styles.of(file.styles, file.content)
    masters = list(_used_masters(file, body, styles))
    review = Review(body, *masters)
    story = Story(file, styles, review, is_text_document=True)
    for forms in body.iterchildren("{*}forms"):
        story.shapes.add_controls(forms)
    blocks = story.blocks(body)

    margins = text_document.Margins()
    margin_story = Story(file, Styles.of(file.styles, file.styles), review, is_text_document=True)
    for master in masters:
        for label, margin in _shown_margins(master):
            has_page_number = margin.find(".//{*}page-number") is not None
            margins.add(label, margin_story.blocks(margin), has_page_number=has_page_number)
    comments = [story.runs.comment(annotation) for annotation in review.remaining_comments()]
    title, day = file.title_and_day()
    return text_document.document(blocks, margins, title, day, comments)


def _used_masters(file: File, body: Element, styles: Styles) -> Iterator[Element]:
    """A paragraph's or a table's style can begin a page with another master, which may name the one that follows it."""
    unused = {attribute(page, "name"): page for page in file.styles.iterfind("{*}master-styles/{*}master-page")}
    names = [_master_of(block, styles) for block in body.iter("{*}p", "{*}h", "{*}table") if _is_in_flow(block)]
    if not names or not names[0]:
        names.insert(0, _DEFAULT_MASTER if _DEFAULT_MASTER in unused else next(iter(unused), ""))
    for name in names:
        while name in unused:
            master = unused.pop(name)
            yield master
            name = attribute(master, "next-style-name")


def _is_in_flow(block: Element) -> bool:
    return next(block.iterancestors("{*}tracked-changes", "{*}frame", "{*}custom-shape", "{*}forms"), None) is None


def _master_of(block: Element, styles: Styles) -> str:
    family = "table" if name_of(block) == "table" else "paragraph"
    return styles.settings(family, attribute(block, "style-name")).get("master-page-name", "")


def _shown_margins(master: Element) -> Iterator[tuple[str, Element]]:
    for name, label in _MARGINS.items():
        for pages in _PAGES:
            for margin in master.iterchildren(f"{{*}}{name}{pages}"):
                if attribute(margin, "display") != "false":
                    yield label, margin
