"""What is drawn in a text, on a slide or above a sheet: text boxes, pictures, charts, equations and controls."""

from collections.abc import Callable, Iterable
from functools import cached_property

from cm_core.formats.readers.content import mathml, paragraphs, plain_text
from cm_core.formats.readers.content.blocks import Aside, Block, Inline, Kind, LeftOut, Paragraph, Picture, Text
from cm_core.formats.readers.content.text_document import WATERMARK
from cm_core.formats.readers.opendocument import charts
from cm_core.formats.readers.opendocument.file import File
from cm_core.formats.readers.opendocument.list_styles import ListStyle
from cm_core.formats.readers.opendocument.styles import Look, Styles
from cm_core.formats.readers.sheets.sheet import check_box
from cm_core.formats.readers.sheets.xml_elements import Element, attribute, is_on, name_of

_DRAW = "{urn:oasis:names:tc:opendocument:xmlns:drawing:1.0}"
_SCENE = "{urn:oasis:names:tc:opendocument:xmlns:dr3d:1.0}scene"
_PRESENTATION_STYLE = "{urn:oasis:names:tc:opendocument:xmlns:presentation:1.0}style-name"
# A group, and a link around a shape.
GROUPS = ("g", "a")
_TEXT = ("{*}p", "{*}h", "{*}list", "{*}table")
_OBJECTS = ("{*}object", "{*}object-ole", "{*}applet", "{*}floating-frame")
# Without text or an arrowhead, these only frame or divide what is around them.
_DECORATIONS = {
    *("rect", "line", "frame", "page-thumbnail", "rectangle", "round-rectangle", "mso-spt32", "mso-spt202"),
    *("ooxml-rect", "ooxml-roundRect", "ooxml-line", "ooxml-straightConnector1"),
}
# A picture in one of these formats comes with a copy in pixels.
_OUTLINE_FORMATS = (".svg", ".pdf")

ReadText = Callable[[Iterable[Element], Look, ListStyle], list[Block]]


def is_shape(element: Element) -> bool:
    return bool(element.tag.startswith(_DRAW) or element.tag == _SCENE)


def description_of(shape: Element) -> str:
    """The title and the alternative text that the author gave."""
    texts = dict.fromkeys(shape.findtext(name, "").strip() for name in ("{*}title", "{*}desc"))
    return ": ".join(filter(None, texts))


class Shapes:
    def __init__(self, file: File, styles: Styles, read_text: ReadText) -> None:
        self._file = file
        self._styles = styles
        self._read_text = read_text
        self._controls: dict[str, Inline] = {}

    def add_controls(self, forms: Element) -> None:
        """A form's controls are listed apart from the shapes that place them."""
        for control in forms.iterfind(".//{*}form/*"):
            if shown := _control(control):
                # A control is a box of its own, so it does not run into its neighbours.
                self._controls[attribute(control, "id")] = Text(f" {shown} ")

    def content(self, shape: Element) -> paragraphs.Content:
        """What stands in the shape's place in a line, and the blocks that follow it."""
        if is_on(shape, "placeholder"):
            return []
        found = self._group(shape) if name_of(shape) in GROUPS else self._single(shape)
        if self.is_hidden(shape):
            return paragraphs.hidden([item for item in found if item != LeftOut(Kind.DRAWING)])
        if WATERMARK.lower() in attribute(shape, "name").lower() and all(isinstance(item, Block) for item in found):
            return [Aside(WATERMARK, paragraphs.as_blocks(found))]
        return found

    def is_hidden(self, shape: Element) -> bool:
        return attribute(shape, "display") == "none" or attribute(shape, "layer") in self._hidden_layers

    def fill(self, settings: dict[str, str], description: str = "") -> list[Picture]:
        """The picture with which a style fills a shape or a page, if it does."""
        if settings.get("fill") != "bitmap":
            return []
        image = self._fill_images.get(settings.get("fill-image-name", ""))
        return [Picture(description) if image is None else self._file.picture(image, description)]

    @cached_property
    def _hidden_layers(self) -> set[str]:
        layers = self._file.styles.iterfind("{*}master-styles/{*}layer-set/{*}layer")
        return {attribute(layer, "name") for layer in layers if attribute(layer, "display") == "none"}

    @cached_property
    def _fill_images(self) -> dict[str, Element]:
        return {attribute(image, "name"): image for image in self._file.styles.iterfind("{*}styles/{*}fill-image")}

    def _group(self, group: Element) -> paragraphs.Content:
        description = description_of(group)
        found: list[Inline | Block] = [LeftOut(Kind.DRAWING, description)] if description else []
        for shape in filter(is_shape, group):
            found += self.content(shape)
        return found

    def _single(self, shape: Element) -> paragraphs.Content:
        description = description_of(shape)
        if name_of(shape) == "control":
            return [self._controls.get(attribute(shape, "control"), LeftOut(Kind.EMBEDDED_OBJECT, "form control"))]
        # An object, a recording or a table comes with a picture of itself.
        for placeholder in shape.iterchildren(*_OBJECTS):
            return self._object(placeholder, description)
        if shape.find("{*}plugin") is not None:
            return [LeftOut(Kind.RECORDING, description)]
        images = sorted(shape.iterchildren("{*}image"), key=_is_in_outlines)
        if images and shape.find("{*}table") is None:
            return [self._file.picture(images[0], description), *self._text(shape, shape.iterfind("{*}image[1]/{*}p"))]

        text = self._text(shape, shape.findall("{*}text-box/*") or shape.iterchildren(*_TEXT))
        settings = self._styles.settings(*_style_of(shape))
        if picture := self.fill(settings, description):
            return [*picture, *text]
        return (
            text
            if text or (_is_decoration(shape, settings) and not description)
            else [LeftOut(Kind.DRAWING, description)]
        )

    def _text(self, shape: Element, elements: Iterable[Element]) -> list[Block]:
        style = _style_of(shape)
        return self._read_text(elements, self._styles.look(*style), self._styles.list_style(*style))

    def _object(self, placeholder: Element, description: str) -> paragraphs.Content:
        from lxml import etree

        root = self._file.embedded(placeholder)
        if name_of(root) == "math":
            return [mathml.equation(etree.tostring(root, with_tail=False))]
        if (chart := root.find("{*}body/{*}chart/{*}chart")) is not None:
            marker, *values = charts.blocks(chart, root, description)
            return [*marker.inlines, *values] if isinstance(marker, Paragraph) else [marker, *values]
        return [LeftOut(Kind.EMBEDDED_OBJECT, description)]


def _style_of(shape: Element) -> tuple[str, str]:
    """Its family and its name."""
    if name := shape.get(_PRESENTATION_STYLE):
        return "presentation", name
    return "graphic", attribute(shape, "style-name")


def _is_in_outlines(image: Element) -> bool:
    return attribute(image, "href").lower().endswith(_OUTLINE_FORMATS)


def _is_decoration(shape: Element, settings: dict[str, str]) -> bool:
    kind = name_of(shape)
    for geometry in shape.iterchildren("{*}enhanced-geometry"):
        kind = attribute(geometry, "type")
    if kind == "connector" and attribute(shape, "type") == "line":
        kind = "line"
    has_arrowhead = settings.get("marker-start") or settings.get("marker-end")
    return kind in _DECORATIONS and not has_arrowhead


def _control(control: Element) -> str:
    label = attribute(control, "label")
    if name_of(control) in ("checkbox", "radio"):
        is_checked = attribute(control, "current-state") == "checked" or is_on(control, "current-selected")
        return " ".join(plain_text.lines([check_box(label, is_checked=is_checked)]))
    chosen = [attribute(option, "label") for option in control if is_on(option, "current-selected")]
    return label or attribute(control, "current-value") or ", ".join(chosen)
