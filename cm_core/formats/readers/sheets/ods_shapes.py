"""What lies above the cells of an ODS sheet: charts, pictures, text boxes, check boxes and objects."""

from collections.abc import Iterator

from cm_core.formats.readers.content.blocks import Block, Kind, LeftOut, Paragraph, paragraph
from cm_core.formats.readers.ooxml import graphics
from cm_core.formats.readers.ooxml.package import Package
from cm_core.formats.readers.sheets import ods_text
from cm_core.formats.readers.sheets.sheet import Floating, Place, check_box
from cm_core.formats.readers.sheets.xml_elements import Element, attribute, is_on, name_of, streamed
from cm_core.model.errors import BadInput

_ANY_SHAPE = "{urn:oasis:names:tc:opendocument:xmlns:drawing:1.0}*"
# Without text, these only frame or divide what is around them.
_DECORATIONS = ("rect", "line", "frame")


class Shapes:
    def __init__(self, package: Package, styles: ods_text.Styles) -> None:
        self._package = package
        self._styles = styles
        self._controls: dict[str, Paragraph] = {}

    def add_controls(self, forms: Element) -> None:
        """A form's controls are listed apart from the shapes that place them."""
        for control in forms.iterfind("{*}form/*"):
            label = attribute(control, "label") or attribute(control, "current-value")
            is_checked = attribute(control, "current-state") == "checked" or is_on(control, "current-selected")
            if name_of(control) in ("checkbox", "radio"):
                self._controls[attribute(control, "id")] = check_box(label, is_checked=is_checked)
            elif label:
                self._controls[attribute(control, "id")] = paragraph(label)

    def among(self, parent: Element, place: Place | None) -> Iterator[Floating]:
        for shape in parent.iterchildren(_ANY_SHAPE):
            # A group, or a link around a shape.
            if name_of(shape) in ("g", "a"):
                yield from self.among(shape, place)
            else:
                yield Floating(self._blocks(shape), place)

    def _blocks(self, shape: Element) -> list[Block]:
        description = ": ".join(filter(None, [shape.findtext("{*}title"), shape.findtext("{*}desc")]))
        if name_of(shape) == "control":
            unknown = Paragraph([LeftOut(Kind.EMBEDDED_OBJECT, "form control")])
            return [self._controls.get(attribute(shape, "control"), unknown)]
        # An object comes with a picture of itself.
        for content in shape.iterchildren("{*}object", "{*}object-ole", "{*}plugin"):
            return [Paragraph([self._object(attribute(content, "href"), description)])]
        for image in shape.iterchildren("{*}image"):
            return [Paragraph([graphics.picture_of(self._package.member(attribute(image, "href")), description)])]
        paragraphs = ods_text.paragraphs(shape, self._styles)
        if any(text.strip() for line in shape.iter("{*}p") for text in line.itertext()):
            return [*paragraphs]
        return [] if name_of(shape) in _DECORATIONS else [Paragraph([LeftOut(Kind.DRAWING, description)])]

    def _object(self, folder: str, description: str) -> LeftOut:
        try:
            for body in streamed(self._package.member(f"{folder}/content.xml").data, "body", "math"):
                if name_of(body) == "math":
                    return LeftOut(Kind.EQUATION, description)
                for chart in body.iterfind("{*}chart/{*}chart"):
                    title = " ".join(str(text) for line in chart.iterfind("{*}title") for text in line.itertext())
                    return LeftOut(Kind.CHART, title.strip() or description)
        except (BadInput, SyntaxError):
            pass
        return LeftOut(Kind.EMBEDDED_OBJECT, description)
