"""Collects what a page draws besides text, and sorts it by its shape."""

import ctypes
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

from pypdfium2 import PdfMatrix, raw

from cm_core.formats.readers.layout.items import Box, around
from cm_core.formats.readers.pdf.sheet import Sheet, address

# In points.
_THICKEST_RULE = 3.0
_SHORTEST_RULE = 2.0
_STRAIGHT = 0.6
_THICKEST_DASH = 1.6
_LONGEST_DASH = 6
_WIDEST_GAP_IN_DASHES = 3
_TALLEST_WAVE = 8
_MOST_SEGMENTS = 5000
_DEEPEST_NESTING = 15
_ALMOST_WHITE = 250


@dataclass(frozen=True)
class Shape:
    box: Box
    # What has a higher one is drawn over it.
    layer: int


@dataclass(frozen=True)
class Bitmap:
    box: Box
    pixels_per_point: float


@dataclass
class Graphics:
    # Level and upright lines.
    rules: list[Shape] = field(default_factory=list)
    # White ones, which show only between shaded cells.
    white_rules: list[Box] = field(default_factory=list)
    # What may be part of a dashed or dotted line.
    dashes: list[Shape] = field(default_factory=list)
    # Flat shapes that may be wavy lines. A browser draws one as a rectangle with a pattern.
    waves: list[Shape] = field(default_factory=list)
    # Rectangles with a line around them, whose corners may be round.
    frames: list[Box] = field(default_factory=list)
    # Coloured rectangles: a cell's shade, or a chart's bar.
    panels: list[Box] = field(default_factory=list)
    # Rectangles through which nothing shows.
    covers: list[Shape] = field(default_factory=list)
    # Whatever has curves or slopes.
    curves: list[Box] = field(default_factory=list)
    # The circles among these: those with a line around them, and the filled ones.
    rings: list[Box] = field(default_factory=list)
    dots: list[Box] = field(default_factory=list)
    bitmaps: list[Bitmap] = field(default_factory=list)
    texts: list[Any] = field(default_factory=list)
    # By the address of a text object.
    layers: dict[int, int] = field(default_factory=dict)

    def without(self, areas: Sequence[Box]) -> "Graphics":
        """Without the curves that lie in these areas."""
        margins = [area.grown(2) for area in areas]
        curves = [curve for curve in self.curves if not any(curve.within(area) == curve for area in margins)]
        return replace(self, curves=curves)


@dataclass
class _Outline:
    points: list[tuple[float, float]]
    # Its level and upright stretches.
    edges: list[Box] = field(default_factory=list)
    other_length: float = 0

    @property
    def box(self) -> Box:
        xs, ys = zip(*self.points, strict=True)
        return Box(min(xs), min(ys), max(xs), max(ys))

    @property
    def is_circle(self) -> bool:
        """The points include those that steer a curve, which lie a little outside it."""
        box = self.box
        distances = [math.dist(point, box.centre) for point in self.points]
        return not self.edges and 0.47 * box.width < min(distances) and max(distances) < 0.6 * box.width

    def lead_to(self, point: tuple[float, float], *, is_curve: bool = False) -> None:
        (x1, y1), (x2, y2) = self.points[-1], point
        self.points.append(point)
        if is_curve or min(abs(x2 - x1), abs(y2 - y1)) > _STRAIGHT:
            self.other_length += math.hypot(x2 - x1, y2 - y1)
        elif max(abs(x2 - x1), abs(y2 - y1)) >= _SHORTEST_RULE:
            self.edges.append(Box(min(x1, x2), min(y1, y2), max(x1, x2), max(y1, y2)))


def of(sheet: Sheet) -> Graphics:
    graphics = Graphics()
    page = sheet.page.raw
    objects = [raw.FPDFPage_GetObject(page, index) for index in range(raw.FPDFPage_CountObjects(page))]
    for layer, (drawn, kind, outer) in enumerate(_flattened(objects, None, _DEEPEST_NESTING)):
        if kind == raw.FPDF_PAGEOBJ_TEXT:
            graphics.texts.append(drawn)
            graphics.layers[address(drawn)] = layer
            continue
        box = _bounds(sheet, drawn, outer)
        if not math.isfinite(sum(box)) or not box.touches(sheet.box):
            continue
        if kind == raw.FPDF_PAGEOBJ_IMAGE:
            _add_bitmap(graphics, drawn, Shape(box, layer), sheet.box)
        elif kind == raw.FPDF_PAGEOBJ_PATH and raw.FPDFPath_CountSegments(drawn) > _MOST_SEGMENTS:
            graphics.curves.append(box.within(sheet.box))
        elif kind == raw.FPDF_PAGEOBJ_PATH:
            _add_path(graphics, sheet, drawn, outer, layer)
    graphics.rules += _dashed_lines(graphics.dashes)
    return graphics


def _flattened(objects: Sequence[Any], outer: PdfMatrix | None, depth: int) -> Iterator[tuple[Any, int, Any]]:
    """Each object with its kind, and the matrix of the groups that it lies in."""
    for drawn in objects:
        kind = raw.FPDFPageObj_GetType(drawn)
        if kind != raw.FPDF_PAGEOBJ_FORM:
            yield drawn, kind, outer
        elif depth:
            inner = [raw.FPDFFormObj_GetObject(drawn, index) for index in range(raw.FPDFFormObj_CountObjects(drawn))]
            yield from _flattened(inner, _matrix(drawn, outer), depth - 1)


def _matrix(drawn: Any, outer: PdfMatrix | None) -> PdfMatrix:
    own = raw.FS_MATRIX()
    raw.FPDFPageObj_GetMatrix(drawn, own)
    return PdfMatrix.from_raw(own).multiply(outer) if outer else PdfMatrix.from_raw(own)


def _bounds(sheet: Sheet, drawn: Any, outer: PdfMatrix | None) -> Box:
    edges = [ctypes.c_float() for _ in range(4)]
    raw.FPDFPageObj_GetBounds(drawn, *edges)
    values = [edge.value for edge in edges]
    return sheet.box_of(*(outer.on_rect(*values) if outer else values))


def _add_bitmap(graphics: Graphics, drawn: Any, shape: Shape, page: Box) -> None:
    width, height = ctypes.c_uint(), ctypes.c_uint()
    raw.FPDFImageObj_GetImagePixelSize(drawn, width, height)
    box = shape.box
    if min(width.value, height.value) == 1 and _is_thin(box):
        # Older programs draw a rule as a stretched pixel.
        graphics.rules.append(shape)
    elif box.area:
        graphics.bitmaps.append(Bitmap(box.within(page), math.sqrt(width.value * height.value / box.area)))


def _add_path(graphics: Graphics, sheet: Sheet, drawn: Any, outer: PdfMatrix | None, layer: int) -> None:
    fill_mode, is_stroked = ctypes.c_int(), ctypes.c_int()
    raw.FPDFPath_GetDrawMode(drawn, fill_mode, is_stroked)
    is_filled = fill_mode.value != raw.FPDF_FILLMODE_NONE
    has_colour = is_filled and _shows(raw.FPDFPageObj_GetFillColor, drawn)
    has_border = bool(is_stroked.value) and _shows(raw.FPDFPageObj_GetStrokeColor, drawn)
    outlines = _outlines(sheet, drawn, _matrix(drawn, outer))
    has_curves = any(outline.other_length and not _is_thin(outline.box) for outline in outlines)
    for outline in outlines:
        box = outline.box
        if not math.isfinite(sum(box)) or not box.touches(sheet.box):
            continue
        if box.height <= _THICKEST_DASH and box.width <= _LONGEST_DASH and (has_colour or has_border):
            graphics.dashes.append(Shape(box, layer))
        if not _is_thin(box) and box.height <= min(_TALLEST_WAVE, box.width / 1.5):
            graphics.waves.append(Shape(box, layer))
        if _is_thin(box) and not (has_curves and is_filled):
            if has_colour or has_border:
                graphics.rules.append(Shape(box, layer))
            else:
                graphics.white_rules.append(box)
        elif outline.other_length > sum(edge.width + edge.height for edge in outline.edges) or _has_slopes(outline):
            if has_colour or has_border:
                graphics.curves.append(box.within(sheet.box))
                if outline.is_circle and len(outlines) == 1:
                    (graphics.dots if has_colour else graphics.rings).append(box)
        else:
            if has_border:
                graphics.frames.append(box)
                graphics.rules += [Shape(edge, layer) for edge in outline.edges]
            if has_colour:
                graphics.panels.append(box.within(sheet.box))
            if is_filled and not outer and len(outlines) == 1 and len(outline.edges) == 4 and _is_opaque(drawn):
                graphics.covers.append(Shape(box, layer))


def _dashed_lines(dashes: Sequence[Shape]) -> list[Shape]:
    """The level lines that these make. Browsers draw each dash by itself."""
    lines = [[dash] for dash in dashes[:1]]
    for before, dash in pairwise(dashes):
        if dash.box.top != before.box.top or not 0 < dash.box.left - before.box.right <= _WIDEST_GAP_IN_DASHES:
            lines.append([])
        lines[-1].append(dash)
    return [Shape(around(dash.box for dash in line), line[-1].layer) for line in lines if len(line) > 2]


def _is_thin(box: Box) -> bool:
    shorter, longer = sorted((box.width, box.height))
    return shorter <= _THICKEST_RULE and longer >= max(_SHORTEST_RULE, 2 * shorter)


def _has_slopes(outline: _Outline) -> bool:
    """Whether it is more than a box with round corners."""
    steps = [(abs(x2 - x1), abs(y2 - y1)) for (x1, y1), (x2, y2) in pairwise(outline.points)]
    return any(min(step) > _STRAIGHT and max(step) > 15 for step in steps)


def _shows(get_colour: Any, drawn: Any) -> bool:
    red, green, blue, opacity = (ctypes.c_uint() for _ in range(4))
    if not get_colour(drawn, red, green, blue, opacity):
        return True
    return opacity.value > 0 and min(red.value, green.value, blue.value) < _ALMOST_WHITE


def _is_opaque(drawn: Any) -> bool:
    is_clipped = raw.FPDFClipPath_CountPaths(raw.FPDFPageObj_GetClipPath(drawn)) > 0
    return not is_clipped and not raw.FPDFPageObj_HasTransparency(drawn)


def _outlines(sheet: Sheet, drawn: Any, matrix: PdfMatrix) -> list[_Outline]:
    outlines: list[_Outline] = []
    x, y = ctypes.c_float(), ctypes.c_float()
    for index in range(raw.FPDFPath_CountSegments(drawn)):
        segment = raw.FPDFPath_GetPathSegment(drawn, index)
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        point = sheet.point(*matrix.on_point(x.value, y.value))
        kind = raw.FPDFPathSegment_GetType(segment)
        if kind == raw.FPDF_SEGMENT_MOVETO or not outlines:
            outlines.append(_Outline([point]))
        else:
            outlines[-1].lead_to(point, is_curve=kind == raw.FPDF_SEGMENT_BEZIERTO)
        if raw.FPDFPathSegment_GetClose(segment):
            outlines[-1].lead_to(outlines[-1].points[0])
    return [outline for outline in outlines if len(outline.points) > 1]
