"""Tells a scan from a page that has pictures on it."""

from collections.abc import Sequence

import numpy as np

from cm_core.formats.readers.layout.items import Box
from cm_core.formats.readers.ocr import pixels
from cm_core.formats.readers.pdf.characters import UNKNOWN, Piece
from cm_core.formats.readers.pdf.graphics import Graphics
from cm_core.formats.readers.pdf.sheet import Sheet

# Shares of the page's area.
_WHOLE_PAGE = 0.7
_PART_OF_PAGE = 0.2
# The share of the page's height in which headers and page numbers stand.
_MARGIN = 0.13
_MOST_WORDS_IN_A_STAMP = 30
_MOST_WORDS_IN_MARGINS = 120
_GRID = 50
_LEAST_OUTLINES = 40
_MOST_UNKNOWN_SHARE = 0.15


def has_text_layer(sheet: Sheet, pieces: Sequence[Piece], graphics: Graphics) -> bool:
    """Whether another program's OCR has laid invisible text over a picture."""
    invisible = [piece for piece in pieces if piece.pen.is_invisible]
    if not invisible or not graphics.bitmaps:
        return False
    return 2 * len(invisible) >= len(pieces) and _covered_share(sheet.box, graphics) >= _PART_OF_PAGE


def is_scan(sheet: Sheet, pieces: Sequence[Piece], graphics: Graphics) -> bool:
    """Whether the page is a picture, with at most a stamp, a header or a page number as text."""
    if not graphics.bitmaps:
        return False
    page = sheet.box
    covered = _covered_share(page, graphics)
    words = [piece for piece in pieces if piece.follows_space]
    body = Box(0.06 * page.width, _MARGIN * page.height, 0.94 * page.width, (1 - _MARGIN) * page.height)
    in_body = sum(body.holds(word.box().centre) for word in words)
    if not words:
        return covered >= _PART_OF_PAGE / 4
    if len(words) > _MOST_WORDS_IN_MARGINS or in_body > _MOST_WORDS_IN_A_STAMP:
        return False
    if covered < (_WHOLE_PAGE if in_body else _PART_OF_PAGE):
        return False
    is_upright = page.height >= page.width
    if is_upright and not in_body and covered >= _WHOLE_PAGE:
        return True
    # A slide's background may have a logo, but not many lines.
    least_share = pixels.SHARE_OF_ONE_LINE if is_upright else 0.08 if in_body else 0.02
    image = sheet.pixels(page, pixels.WIDTH_OF_A_GLANCE / page.width, without=graphics.texts)
    return pixels.share_of_written_rows(image) >= least_share


def is_drawn_text(pieces: Sequence[Piece], graphics: Graphics) -> bool:
    """Whether the letters may have been turned into outlines, as for a printer."""
    small = sum(max(curve.width, curve.height) < 30 for curve in graphics.curves)
    return small >= max(_LEAST_OUTLINES, 10 * len(pieces))


def is_undecodable(pieces: Sequence[Piece]) -> bool:
    text = "".join(piece.text for piece in pieces)
    return text.count(UNKNOWN) > max(_MOST_UNKNOWN_SHARE * len(text), 3)


def _covered_share(page: Box, graphics: Graphics) -> float:
    covered = np.zeros((_GRID * 20, _GRID), dtype=bool)
    rows, columns = covered.shape[0] / max(page.height, 1), covered.shape[1] / max(page.width, 1)
    for bitmap in graphics.bitmaps:
        left, top, right, bottom = bitmap.box
        covered[round(top * rows) : round(bottom * rows), round(left * columns) : round(right * columns)] = True
    return float(covered.mean())
