"""Collects what lies on top of a page: comments, marks, links and the fields of a form."""

import ctypes
from dataclasses import dataclass, field
from typing import Any

from pypdfium2 import raw

from cm_core.formats.readers.content.blocks import Aside, Inline, Kind, LeftOut, comment, paragraph
from cm_core.formats.readers.layout.items import Box, around
from cm_core.formats.readers.pdf import fields
from cm_core.formats.readers.pdf.fields import Field
from cm_core.formats.readers.pdf.sheet import Sheet, string

_NOT_SHOWN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
_DRAWN = (raw.FPDF_ANNOT_INK, raw.FPDF_ANNOT_LINE, raw.FPDF_ANNOT_POLYLINE, raw.FPDF_ANNOT_POLYGON)
_PATCHES = (raw.FPDF_ANNOT_SQUARE, raw.FPDF_ANNOT_HIGHLIGHT, raw.FPDF_ANNOT_REDACT, raw.FPDF_ANNOT_INK)
_RECORDINGS = (raw.FPDF_ANNOT_SOUND, raw.FPDF_ANNOT_MOVIE, raw.FPDF_ANNOT_SCREEN, raw.FPDF_ANNOT_RICHMEDIA)
# A stroke of the pen is a line if it is no higher than this many points.
_FLAT = 6


@dataclass(frozen=True)
class Remark:
    """It follows the text that it covers, or else the text that is next to it."""

    box: Box
    inline: Inline
    # Whether it is written on the page, and so has a place of its own.
    stands_alone: bool = False


@dataclass
class Annotations:
    remarks: list[Remark] = field(default_factory=list)
    struck: list[Box] = field(default_factory=list)
    # Level lines, which strike the text that they run through.
    lines: list[Box] = field(default_factory=list)
    # What may black out the text below it.
    patches: list[Box] = field(default_factory=list)
    links: list[tuple[Box, str]] = field(default_factory=list)
    fields: list[Field] = field(default_factory=list)


def of(sheet: Sheet) -> Annotations:
    found = Annotations()
    for index in range(raw.FPDFPage_GetAnnotCount(sheet.page)):
        annotation = raw.FPDFPage_GetAnnot(sheet.page, index)
        if annotation and not raw.FPDFAnnot_GetFlags(annotation) & _NOT_SHOWN:
            _add(found, sheet, annotation)
        raw.FPDFPage_CloseAnnot(annotation)
    return found


def _add(found: Annotations, sheet: Sheet, annotation: Any) -> None:
    kind = raw.FPDFAnnot_GetSubtype(annotation)
    boxes = _boxes(sheet, annotation)
    box = around(boxes)
    if kind == raw.FPDF_ANNOT_POPUP:
        # It only shows another annotation's text.
        return
    if kind == raw.FPDF_ANNOT_WIDGET:
        if widget := fields.of(sheet, annotation, box):
            found.fields.append(widget)
        return
    if kind == raw.FPDF_ANNOT_LINK:
        action = raw.FPDFLink_GetAction(raw.FPDFAnnot_GetLink(annotation))
        if action and (link := string(raw.FPDFAction_GetURIPath, sheet.page.pdf, action, codec="utf-8")):
            found.links += [(part, link) for part in boxes]
        return

    if kind in _PATCHES:
        found.patches += boxes
    text = _value(annotation, "Contents") or _rich_text(annotation)
    if kind == raw.FPDF_ANNOT_STRIKEOUT:
        found.struck += boxes
    elif kind in _DRAWN and box.height <= _FLAT < box.width:
        found.lines.append(box)
    elif marker := _marker(annotation, kind, text):
        found.remarks.append(Remark(box, marker, stands_alone=True))
    if text and kind != raw.FPDF_ANNOT_STAMP:
        aside = comment(_value(annotation, "T").rstrip(","), [paragraph(text)])
        if kind == raw.FPDF_ANNOT_CARET:
            aside = Aside(aside.label.replace("Comment", "Inserted", 1), aside.blocks)
        found.remarks.append(Remark(boxes[-1], aside, stands_alone=kind == raw.FPDF_ANNOT_FREETEXT))


def _marker(annotation: Any, kind: int, text: str) -> Inline | None:
    if kind == raw.FPDF_ANNOT_STAMP:
        name = _value(annotation, "Name")
        words = text or _value(annotation, "Subj") or (name if name.isalpha() else "")
        return Aside("Stamp", [paragraph(words)]) if words else LeftOut(Kind.PICTURE, "Stamp")
    if kind == raw.FPDF_ANNOT_FILEATTACHMENT:
        attachment = raw.FPDFAnnot_GetFileAttachment(annotation)
        return LeftOut(Kind.ATTACHMENT, string(raw.FPDFAttachment_GetName, attachment) if attachment else "")
    if kind in _DRAWN:
        return LeftOut(Kind.DRAWING)
    if kind in _RECORDINGS:
        return LeftOut(Kind.RECORDING)
    if kind == raw.FPDF_ANNOT_THREED:
        return LeftOut(Kind.EMBEDDED_OBJECT)
    return None


def _value(annotation: Any, key: str) -> str:
    return string(raw.FPDFAnnot_GetStringValue, annotation, key.encode()).strip()


def _rich_text(annotation: Any) -> str:
    markup = _value(annotation, "RC")
    if not markup:
        return ""
    from html.parser import HTMLParser

    texts: list[str] = []
    parser = HTMLParser()
    parser.handle_data = texts.append  # type: ignore[method-assign,assignment]
    parser.feed(markup.replace("</p>", " </p>"))
    return "".join(texts).strip()


def _boxes(sheet: Sheet, annotation: Any) -> list[Box]:
    """One for each line of the text that it marks, or else its own."""
    boxes = []
    corners = raw.FS_QUADPOINTSF()
    for index in range(raw.FPDFAnnot_CountAttachmentPoints(annotation)):
        raw.FPDFAnnot_GetAttachmentPoints(annotation, index, ctypes.byref(corners))
        xs = (corners.x1, corners.x2, corners.x3, corners.x4)
        ys = (corners.y1, corners.y2, corners.y3, corners.y4)
        boxes.append(sheet.box_of(min(xs), min(ys), max(xs), max(ys)))
    if not boxes:
        rectangle = raw.FS_RECTF()
        raw.FPDFAnnot_GetRect(annotation, rectangle)
        boxes.append(sheet.box_of(rectangle.left, rectangle.bottom, rectangle.right, rectangle.top))
    return [box.within(sheet.box) if box.touches(sheet.box) else Box(0, 0, 0, 0) for box in boxes]
