"""Made-up scans, and the means to test with and without Tesseract."""

import io
import shutil

import pytest
from PIL import Image, ImageDraw, ImageFont

from cm_core.formats.readers import ocr

needs_tesseract = pytest.mark.skipif(
    bool(ocr.missing_languages()), reason="Tesseract with German and English is not installed"
)


def hide_tesseract(monkeypatch):
    which = shutil.which
    monkeypatch.setattr(shutil, "which", lambda name, **more: None if name == "tesseract" else which(name, **more))


def picture(text, size=(420, 110), mode="L", ground="white", ink="black"):
    image = Image.new(mode, size, ground)
    ImageDraw.Draw(image).multiline_text((15, 15), text, fill=ink, font=ImageFont.load_default(22), spacing=10)
    return image


def saved(image, format="PNG", **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()
