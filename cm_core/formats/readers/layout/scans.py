"""Lays out what OCR has read in a scan or a photo, and says that it is from OCR."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import median

from cm_core.formats.readers import ocr
from cm_core.formats.readers.content.blocks import Block, Paragraph, Picture, Style, paragraph
from cm_core.formats.readers.layout import flow, ruled_tables
from cm_core.formats.readers.layout.hyphens import Hyphens
from cm_core.formats.readers.layout.items import ASCENT, DESCENT, Box, Placed, Word, around, clusters
from cm_core.formats.readers.layout.rows import rows_of
from cm_core.formats.readers.ocr.reading import ILLEGIBLE, UNSURE, Reading, is_struck
from cm_core.formats.readers.ocr.tesseract import Found

# The limit is for the user's patience: so many take about an hour.
MOST_PAGES = 1000

# Places are measured as if the usual text had this size, since the layout's distances are in points.
_USUAL_POINTS = 11
_MOST_RULES = 3000
_LEAST_SQUARES_IN_A_PICTURE = 12
_SMALLEST_PICTURE = 20
# What Tesseract makes of a bullet.
_BULLETS = frozenset("e¢«»°©®")

_MARK = "[Read by OCR, which may have made mistakes.]"
_MARK_IF_UNSURE = f"[Read by OCR, which may have made mistakes. {UNSURE} follows what it was unsure of.]"


def blocks(reading: Reading, hyphens: Hyphens) -> list[Block]:
    hyphens.learn(reading.text)
    mark = _MARK_IF_UNSURE if UNSURE in reading.text else _MARK
    scale = _USUAL_POINTS / median(map(_size, reading.lines))
    words = list(_words(reading.lines, scale))
    rules = [Box(*(edge * scale for edge in rule)) for rule in reading.rules[:_MOST_RULES]]
    page = Box(0, 0, *(length * scale for length in reading.size))
    unread = [Box(*(edge * scale for edge in square)) for square in reading.unread]
    grids = [group for group in clusters(page, rules, ruled_tables.SAME_LINE / 2) if len(group) > 1]
    items = flow.with_ruled_tables(page, [*words, *_picture_markers(page, unread)], grids, hyphens)
    level_rules = flow.without_underlines(page, rules, words)
    return [paragraph(mark), *flow.blocks(items, hyphens, level_rules, has_headings=False)]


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


def _picture_markers(page: Box, unread: Sequence[Box]) -> Iterator[Placed]:
    """One for each patch that was not read: a photo, a chart, a stamp or handwriting."""
    for squares in clusters(page, unread, unread[0].width * 1.5 if unread else 0):
        box = around(squares)
        is_small = len(squares) < _LEAST_SQUARES_IN_A_PICTURE or min(box.width, box.height) < _SMALLEST_PICTURE
        is_at_edge = box.within(page.grown(-_SMALLEST_PICTURE / 2)) != box
        is_shadow = is_at_edge and sum(square.area for square in squares) < 0.15 * page.area
        if not is_small and not is_shadow:
            yield Placed(Box(box.left, box.top, box.left, box.top), [Paragraph([Picture()])])


def _words(lines: Sequence[Sequence[Found]], scale: float) -> Iterator[Word]:
    """Tesseract's boxes fit the ink, so a line's size and baseline have to be estimated."""
    sizes = [_size(line) * scale for line in lines]
    usual_size = median(sizes)
    order = 0
    for line, size in zip(lines, sizes, strict=True):
        if 0.65 * usual_size < size < 1.4 * usual_size:
            size = usual_size
        baseline = median(word.top + word.height / 2 for word in line) * scale + 0.3 * size
        for word in line:
            order += 1
            left, right = word.left * scale, (word.left + word.width) * scale
            box = Box(left, baseline - ASCENT * size, right, baseline + DESCENT * size)
            is_bullet = (
                word is line[0] and word.text.removesuffix(UNSURE) in _BULLETS and word.height * scale < 0.6 * size
            )
            style = Style(struck=is_struck(word))
            yield Word("•" if is_bullet else word.text, box, baseline, size, order, style, is_estimated=True)


def _size(line: Sequence[Found]) -> float:
    heights = sorted(word.height for word in line)
    return max(1.2 * heights[len(heights) * 2 // 3], 1)
