"""Reads the slides of a presentation, or the pages of a drawing."""

import math
import re
from collections.abc import Iterable, Iterator

from cm_core.formats.readers.content import slides
from cm_core.formats.readers.content.blocks import Aside, Block, Kind, LeftOut, Paragraph
from cm_core.formats.readers.content.paragraphs import as_blocks
from cm_core.formats.readers.content.reading_order import Box
from cm_core.formats.readers.opendocument import units
from cm_core.formats.readers.opendocument.file import File
from cm_core.formats.readers.opendocument.review import Review
from cm_core.formats.readers.opendocument.shapes import GROUPS, description_of, is_shape
from cm_core.formats.readers.opendocument.story import Story
from cm_core.formats.readers.opendocument.styles import Styles
from cm_core.formats.readers.parsed import Parsed
from cm_core.formats.readers.sheets.xml_elements import Element, attribute, name_of

_MARGIN_LABELS = {"header": "Header", "date-time": "Date", "footer": "Footer"}
_MARGINS = (*_MARGIN_LABELS, "page-number")
# These hold a prompt such as "<number>".
_SILENT_FIELDS = dict.fromkeys(("page-number", "page-count", "page-name"), "")
_ROTATION = re.compile(r"rotate *\( *(-?\d{1,9}(?:\.\d+)?(?:[eE]-\d+)?)")
_TRANSLATION = re.compile(r"translate *\( *([^\s,)]+)[\s,]+([^\s,)]+)")


def read(file: File, body: Element) -> Parsed:
    unit = "slide" if name_of(body) == "presentation" else "page"
    title, day = file.title_and_day()
    return slides.document(body.iterchildren("{*}page"), _Deck(file, body).blocks, title, day, unit)


class _Deck:
    def __init__(self, file: File, body: Element) -> None:
        self._slides = _Pages(file, Styles.of(file.styles, file.content))
        self._templates = _Pages(file, Styles.of(file.styles, file.styles))
        masters = file.styles.iterfind("{*}master-styles/{*}master-page")
        self._masters = {attribute(master, "name"): master for master in masters}
        self._given_masters: set[str] = set()
        declarations = body.iterchildren(*(f"{{*}}{role}-decl" for role in _MARGIN_LABELS))
        self._declared_texts = {attribute(declared, "name"): declared.text or "" for declared in declarations}

    def blocks(self, page: Element) -> list[Block]:
        texts = {role: self._declared_texts.get(attribute(page, f"use-{role}-name"), "") for role in _MARGIN_LABELS}
        self._slides.begin(page, texts)
        self._templates.begin(page, texts)
        settings = self._slides.settings(page)
        shapes = [shape for shape in page if is_shape(shape)]

        found = slides.as_title(self._slides.blocks(shape for shape in shapes if _role(shape) == "title"))
        if settings.get("visibility") == "hidden":
            found.append(slides.HIDDEN)
        found += self._slides.backdrop(page)
        found += self._slides.blocks(shape for shape in shapes if _role(shape) not in ("title", *_MARGINS))
        found += self._margins(page, settings)
        if settings.get("background-objects-visible") != "false":
            found += self._template(attribute(page, "master-page-name"))
        found += self._slides.comments(page)
        notes = [shape for shape in page.iterfind("{*}notes/*") if is_shape(shape) and _role(shape) not in _MARGINS]
        return found + slides.as_notes(self._slides.blocks(notes))

    def _margins(self, page: Element, settings: dict[str, str]) -> Iterator[Block]:
        """A slide has its own footer, or switches that of its master on."""
        master = self._masters.get(attribute(page, "master-page-name"), ())
        for role, label in _MARGIN_LABELS.items():
            text = self._slides.blocks(shape for shape in page if _role(shape) == role)
            if not text and settings.get(f"display-{role}") == "true":
                text = self._templates.blocks(shape for shape in master if _role(shape) == role)
            yield Paragraph([Aside(label, text)])

    def _template(self, name: str) -> Iterator[Block]:
        """It is given on the first slide that shows it."""
        if name in self._masters and name not in self._given_masters:
            self._given_masters.add(name)
            master = self._masters[name]
            fixed = [shape for shape in master if is_shape(shape) and not _role(shape)]
            shown = [block for block in self._templates.blocks(fixed) if block is not slides.FIGURE]
            yield slides.as_template(self._templates.backdrop(master) + shown)


class _Pages:
    """Reads the shapes of the slides or of the masters, each of which have their own styles."""

    def __init__(self, file: File, styles: Styles) -> None:
        self._styles = styles
        self._story = Story(file, styles, Review())

    def begin(self, page: Element, margin_texts: dict[str, str]) -> None:
        self._story.runs.page_fields = _SILENT_FIELDS | margin_texts
        for forms in page.iterchildren("{*}forms"):
            self._story.shapes.add_controls(forms)

    def settings(self, page: Element) -> dict[str, str]:
        return self._styles.settings("drawing-page", attribute(page, "style-name"))

    def backdrop(self, page: Element) -> list[Block]:
        return as_blocks(self._story.shapes.fill(self.settings(page)))

    def comments(self, page: Element) -> list[Block]:
        return as_blocks([self._story.runs.comment(annotation) for annotation in page.iterchildren("{*}annotation")])

    def blocks(self, shapes: Iterable[Element]) -> list[Block]:
        return slides.with_one_figure(list(self._in_order(shapes)))

    def _in_order(self, shapes: Iterable[Element]) -> Iterator[Block]:
        return slides.in_order((_box(shape), self._shape(shape)) for shape in shapes)

    def _shape(self, shape: Element) -> list[Block]:
        if name_of(shape) in GROUPS and not self._story.shapes.is_hidden(shape):
            description = description_of(shape)
            found = as_blocks([LeftOut(Kind.DRAWING, description)] if description else [])
            found += self._in_order(filter(is_shape, shape))
        else:
            found = as_blocks(self._story.shapes.content(shape))
        found = [slides.FIGURE if block == slides.FIGURE else block for block in found]
        links = [shape, *shape.iterfind("{*}event-listeners/*")]
        return found + [slides.link(attribute(link, "href")) for link in links if ":/" in attribute(link, "href")]


def _role(shape: Element) -> str:
    """Such as "title", or "" for a shape that is no placeholder."""
    return attribute(shape, "class")


def _box(shape: Element) -> Box:
    if name_of(shape) in GROUPS:
        return _around([_box(inner) for inner in shape if is_shape(inner)])
    if attribute(shape, "x1"):
        ends = [[units.length(attribute(shape, f"{axis}{end}")) for axis in "xy"] for end in "12"]
        return _around([Box(x, y, 0, 0) for x, y in ends])
    left, top, width, height = (units.length(attribute(shape, name)) for name in ("x", "y", "width", "height"))
    transform = attribute(shape, "transform")
    if translation := _TRANSLATION.search(transform):
        # The shape is turned about its corner and then moved. What counts is where its centre ends up.
        rotation = _ROTATION.search(transform)
        angle = float(rotation[1]) if rotation else 0
        centre_x = (width * math.cos(angle) + height * math.sin(angle)) / 2
        centre_y = (height * math.cos(angle) - width * math.sin(angle)) / 2
        left += units.length(translation[1]) + round(centre_x - width / 2)
        top += units.length(translation[2]) + round(centre_y - height / 2)
    return Box(left, top, width, height)


def _around(boxes: list[Box]) -> Box:
    if not boxes:
        return Box(0, 0, 0, 0)
    left, top = min(box.left for box in boxes), min(box.top for box in boxes)
    right, bottom = max(box.left + box.width for box in boxes), max(box.top + box.height for box in boxes)
    return Box(left, top, right - left, bottom - top)
