"""Reads the pictures within a document, in a bounded time."""

import hashlib
import io
import time

from cm_core.config import deadlines
from cm_core.formats.readers.ocr import reading, tesseract
from cm_core.formats.readers.ocr.reading import Passage

_SECONDS_PER_DOCUMENT = 120
_SECONDS_PER_ATTEMPT = 20
# Icons and rules are smaller, in pixels.
_LEAST_HEIGHT = 24
_LEAST_PIXELS = 10_000
# Pillow would hand other formats, such as EPS, to other programs.
_FORMATS = ("PNG", "JPEG", "GIF", "TIFF", "BMP", "WEBP", "AVIF", "JPEG2000", "PPM")


class Pictures:
    """Reads the pictures of one document."""

    def __init__(self) -> None:
        self._texts: dict[bytes, list[Passage]] = {}
        self._seconds_left = deadlines.stretched(_SECONDS_PER_DOCUMENT)

    def text_of(self, data: bytes) -> list[Passage]:
        """The text in a picture's file, if it has any, can be read, and the document's time is not used up."""
        key = hashlib.sha256(data).digest()
        if key not in self._texts and self._seconds_left > 0 and tesseract.is_available():
            started = time.monotonic()
            self._texts[key] = _read(data)
            self._seconds_left -= time.monotonic() - started
        return self._texts.get(key, [])


def is_worth_reading(width: int, height: int) -> bool:
    return min(width, height) >= _LEAST_HEIGHT and width * height >= _LEAST_PIXELS


def _read(data: bytes) -> list[Passage]:
    try:
        from PIL import Image

        with Image.open(io.BytesIO(data), formats=_FORMATS) as image:
            return reading.read(image, _SECONDS_PER_ATTEMPT).passages if is_worth_reading(*image.size) else []
    except Exception:
        # Pillow raises all kinds for a broken picture, which has its marker in the note anyway.
        return []
