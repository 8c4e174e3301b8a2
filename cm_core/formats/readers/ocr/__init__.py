"""Reads the text in scans and pictures with Tesseract, where that is installed.

`tesseract` runs the program, on pixels that `pixels` has prepared and `strokes` has freed of rules. `reading` finds out
which way is up, and tells text from noise. `pictures` does that for the pictures within a document.
"""

from cm_core.formats.readers.ocr.pictures import Pictures
from cm_core.formats.readers.ocr.tesseract import HOW_TO_INSTALL, is_available, missing_languages

NEEDED_FOR_A_SCAN = f"It is a scan, and reading that needs OCR. {HOW_TO_INSTALL}"

__all__ = ["HOW_TO_INSTALL", "NEEDED_FOR_A_SCAN", "Pictures", "is_available", "missing_languages"]
