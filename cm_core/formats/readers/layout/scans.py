"""Lays out what OCR has read in a scan or a photo, and says that it is from OCR."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import median

from cm_core.formats.readers import ocr
from cm_core.formats.readers.content.blocks import Block, paragraph
from cm_core.formats.readers.layout import flow
from cm_core.formats.readers.layout.hyphens import Hyphens
from cm_core.formats.readers.layout.items import ASCENT, DESCENT, Box, Word
from cm_core.formats.readers.layout.rows import rows_of
from cm_core.formats.readers.ocr.reading import ILLEGIBLE, UNSURE, Reading
from cm_core.formats.readers.ocr.tesseract import Found

# The limit is for the user's patience: so many take about an hour.
MOST_PAGES = 1000

_MARK = "[Read by OCR, which may have made mistakes.]"
_MARK_IF_UNSURE = f"[Read by OCR, which may have made mistakes. {UNSURE} follows what it was unsure of.]"


def blocks(reading: Reading, hyphens: Hyphens) -> list[Block]:
    hyphens.learn(reading.text)
    mark = _MARK_IF_UNSURE if UNSURE in reading.text else _MARK
    return [paragraph(mark), *flow.blocks(list(_words(reading.lines)), hyphens, has_headings=False)]


def gaps(readings: Sequence[Reading]) -> list[str]:
    """What a user should know about these readings, beyond that they are from OCR."""
    sentences = []
    unsure = sum(reading.text.count(UNSURE) + reading.text.count(ILLEGIBLE) for reading in readings)
    if unsure:
        sentences.append(f"Places where OCR was unsure are marked {UNSURE} or {ILLEGIBLE}: {unsure:,}.")
    if readings and (missing := ocr.missing_languages()):
        sentences.append(f"Tesseract lacks {missing[0]}, and misreads text in it. {ocr.HOW_TO_INSTALL}")
    return sentences


def evened(words: Sequence[Word]) -> list[Word]:
    """Another program's OCR gives each word its own size and baseline, which must not pass for raised text."""
    even = []
    for row in rows_of(words):
        even += [replace(word, baseline=row.baseline, size=row.size) for word in row.words]
    return even


def _words(lines: Sequence[Sequence[Found]]) -> Iterator[Word]:
    """Tesseract's boxes fit the ink, so a line's size and baseline have to be estimated."""
    sizes = [_size(line) for line in lines]
    usual_size = median(sizes)
    order = 0
    for line, size in zip(lines, sizes, strict=True):
        if 0.65 * usual_size < size < 1.4 * usual_size:
            size = usual_size
        baseline = median(word.top + word.height / 2 for word in line) + 0.3 * size
        for word in line:
            order += 1
            box = Box(word.left, baseline - ASCENT * size, word.left + word.width, baseline + DESCENT * size)
            yield Word(word.text, box, baseline, size, order)


def _size(line: Sequence[Found]) -> float:
    heights = sorted(word.height for word in line)
    return max(1.2 * heights[len(heights) * 2 // 3], 1)
