"""Reads the boxes of a printed form, which are only drawn, and no longer fields."""

from collections.abc import Iterator, Sequence

import numpy as np

from cm_core.formats.readers.layout.items import Box, Nearby, Word, around, clusters
from cm_core.formats.readers.pdf.fields import CHECKED, UNCHECKED, Field
from cm_core.formats.readers.pdf.graphics import Graphics
from cm_core.formats.readers.pdf.sheet import Sheet

# In points.
_SMALLEST = 5
_LARGEST = 22
_FARTHEST_LABEL = 30
# In multiples of the label's size.
_LARGEST_BULLET = 0.6
_PIXELS_ACROSS = 24
# More are a chart's points, or letters that were turned into outlines.
_MOST = 400
_CONTRAST_OF_A_TICK = 70
_DARKEST_EMPTY = 225


def drawn(sheet: Sheet, graphics: Graphics, grids: Sequence[Sequence[Box]], words: Nearby[Word]) -> Iterator[Field]:
    """Each small square or ring beside a text, if it is empty or has a mark in it."""
    frames = [around(rules) for rules in grids if len(rules) >= 4]
    squares = [box for box in (*frames, *graphics.frames, *graphics.panels) if _is_small_square(box)]
    rings = [box for box in graphics.rings if _is_small_square(box)]
    if len(squares) + len(rings) > _MOST:
        return
    for shapes in clusters(sheet.box, squares + rings, 0):
        box = around(shapes)
        if not _is_small_square(box) or not _has_label(box, words):
            continue
        # A ring with anything but a dot in it is an icon.
        inner = [curve for curve in graphics.curves if box.holds(curve.centre) and curve.width < 0.8 * box.width]
        is_icon = shapes[0] in rings and not set(inner) <= set(graphics.dots)
        if not is_icon and (state := _state(sheet, box)):
            yield Field(box, state, name="", tooltip="", is_switch=True)


def _is_small_square(box: Box) -> bool:
    return _SMALLEST <= box.width <= _LARGEST and abs(box.width - box.height) < 0.12 * box.width


def _has_label(box: Box, words: Nearby[Word]) -> bool:
    y = box.centre[1]
    beside = words.touching(Box(box.left - _FARTHEST_LABEL, y, box.right + _FARTHEST_LABEL, y))
    is_label = any(box.width > _LARGEST_BULLET * word.size for word in beside)
    return is_label and not any(word.box.touches(box.grown(-1.5)) for word in beside)


def _state(sheet: Sheet, box: Box) -> str:
    """Nothing for a patch of one colour, as in a chart's legend."""
    inside = box.grown(-0.22 * box.width)
    tones = np.asarray(sheet.pixels(inside, _PIXELS_ACROSS / inside.width), dtype=np.int16)
    if tones.max() - tones.min() >= _CONTRAST_OF_A_TICK:
        return CHECKED
    return UNCHECKED if tones.min() >= _DARKEST_EMPTY else ""
