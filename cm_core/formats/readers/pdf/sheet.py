"""A page, turned so that most of its text is upright."""

import ctypes
import math
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import pypdfium2
from PIL import Image
from pypdfium2 import raw

from cm_core.formats.readers.layout.items import Box

_SAMPLED_CHARACTERS = 40
_MOST_PIXELS = 12_000_000


class Sheet:
    """Places are in points from the top left."""

    def __init__(self, page: pypdfium2.PdfPage) -> None:
        self.page = page
        self.text = page.get_textpage()
        self.turn = _direction_of_text(self.text, page.get_rotation())
        if self.turn != page.get_rotation():
            # pdfium puts spaces and the order of a line right only for text that is shown upright.
            self.text.close()
            page.set_rotation(self.turn)
            self.text = page.get_textpage()
        self._left, self._bottom, self._right, self._top = page.get_bbox()
        self.box = self.box_of(self._left, self._bottom, self._right, self._top)

    def point(self, x: float, y: float) -> tuple[float, float]:
        if self.turn == 0:
            return x - self._left, self._top - y
        if self.turn == 90:
            return y - self._bottom, x - self._left
        if self.turn == 180:
            return self._right - x, y - self._bottom
        return self._top - y, self._right - x

    def box_of(self, left: float, bottom: float, right: float, top: float) -> Box:
        if not self.turn and left <= right and bottom <= top:
            # The usual case, which is met for each character.
            return Box(left - self._left, self._top - top, right - self._left, self._top - bottom)
        x1, y1 = self.point(left, top)
        x2, y2 = self.point(right, bottom)
        return Box(min(x1, x2), min(y1, y2), max(x1, x2), max(y1, y2))

    def pixels(self, box: Box, scale: float, without: Sequence[Any] = (), *, annotated: bool = False) -> Image.Image:
        """That part of the page in gray, with `scale` pixels to a point, and without these objects."""
        scale = min(scale, math.sqrt(_MOST_PIXELS / max(box.area, 1)))
        width, height = max(round(box.width * scale), 1), max(round(box.height * scale), 1)
        bitmap = pypdfium2.PdfBitmap.new_native(width, height, raw.FPDFBitmap_Gray)
        bitmap.fill_rect((255, 255, 255, 255), 0, 0, width, height)
        place = [round(length * scale) for length in (-box.left, -box.top, self.box.width, self.box.height)]
        for drawn in without:
            raw.FPDFPageObj_SetIsActive(drawn, False)
        raw.FPDF_RenderPageBitmap(bitmap, self.page, *place, 0, raw.FPDF_GRAYSCALE | annotated * raw.FPDF_ANNOT)
        for drawn in without:
            raw.FPDFPageObj_SetIsActive(drawn, True)
        image: Image.Image = bitmap.to_pil().copy()
        return image


def string(function: Callable[..., int], *arguments: object, codec: str = "utf-16-le") -> str:
    """Calls one of pdfium's functions that first tell a text's length, and then fill a buffer with it."""
    length = function(*arguments, None, 0)
    buffer = ctypes.create_string_buffer(length + 2)
    pointer = ctypes.cast(buffer, function.argtypes[-2])  # type: ignore[attr-defined]
    function(*arguments, pointer, length)
    return buffer.raw[:length].decode(codec, "replace").rstrip("\0")


def address(handle: Any) -> int:
    """Tells pdfium's objects apart, since each call wraps them anew."""
    return int.from_bytes(bytes(handle), "little")


def _direction_of_text(text: pypdfium2.PdfTextPage, otherwise: int) -> int:
    count = text.count_chars()
    matrix = raw.FS_MATRIX()
    directions: Counter[int] = Counter()
    for index in range(0, count, count // _SAMPLED_CHARACTERS + 1):
        if not raw.FPDFText_IsGenerated(text, index) and raw.FPDFText_GetMatrix(text, index, matrix):
            degrees = math.degrees(math.atan2(matrix.b, matrix.a))
            if abs(degrees - round(degrees / 90) * 90) < 10:
                directions[round(degrees / 90) * 90 % 360] += 1
    return directions.most_common(1)[0][0] if directions else otherwise
