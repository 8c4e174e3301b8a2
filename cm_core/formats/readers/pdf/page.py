"""Reads one page."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

from cm_core.formats.readers.content.blocks import Block, Kind, LeftOut, Paragraph, Picture, Text, paragraph
from cm_core.formats.readers.layout import flow, ruled_tables, scans
from cm_core.formats.readers.layout.columns import Item
from cm_core.formats.readers.layout.hyphens import Hyphens
from cm_core.formats.readers.layout.items import Box, Nearby, Placed, Word, clusters
from cm_core.formats.readers.ocr import pixels, reading, tesseract
from cm_core.formats.readers.ocr.reading import Reading
from cm_core.formats.readers.pdf import (
    annotations,
    characters,
    checkboxes,
    equations,
    fields,
    figures,
    fractions,
    graphics,
    scanned,
    words,
)
from cm_core.formats.readers.pdf.annotations import Remark
from cm_core.formats.readers.pdf.sheet import Sheet

_FROM_TEXT_LAYER = "[Read by OCR when it was scanned, which may have made mistakes.]"
_PIXELS_PER_POINT = 300 / 72
_MOST_RULES = 6000
# A longer turned passage is a note in the margin or a watermark, and no heading of a table. In points.
_LONGEST_TURNED_HEADING = 110


class Outcome(Enum):
    TEXT = auto()
    TEXT_LAYER = auto()
    OCR = auto()
    # OCR was needed, and is not there or not allowed.
    SCAN_NOT_READ = auto()
    FONT_NOT_READ = auto()
    OCR_FAILED = auto()
    OCR_FOUND_NOTHING = auto()


@dataclass(frozen=True)
class Result:
    outcome: Outcome
    blocks: Sequence[Block]
    reading: Reading | None = None
    # Why OCR failed.
    reason: str = ""


class Page:
    def __init__(self, sheet: Sheet, hyphens: Hyphens) -> None:
        self._sheet = sheet
        self._hyphens = hyphens
        self._pieces = characters.pieces(sheet)
        self._graphics = graphics.of(sheet)
        self._annotations = annotations.of(sheet)

    @property
    def has_text(self) -> bool:
        return bool(self._pieces or self._annotations.fields or self._annotations.remarks)

    def read(self, *, may_use_ocr: bool) -> Result:
        sheet, pieces, drawn = self._sheet, self._pieces, self._graphics
        if scanned.is_undecodable(pieces):
            self._pieces = []
            return self._read_by_ocr(may_use_ocr, is_font=True)
        if scanned.has_text_layer(sheet, pieces, drawn):
            blocks = self._blocks(with_figures=False, is_text_layer=True)
            return Result(Outcome.TEXT_LAYER, [paragraph(_FROM_TEXT_LAYER), *blocks])
        if scanned.is_scan(sheet, pieces, drawn):
            return self._read_by_ocr(may_use_ocr, is_font=False)
        if may_use_ocr and scanned.is_drawn_text(pieces, drawn):
            result = self._read_by_ocr(may_use_ocr, is_font=False)
            if result.outcome is Outcome.OCR:
                return result
        return Result(Outcome.TEXT, self._blocks(with_figures=True))

    def _read_by_ocr(self, may_use_ocr: bool, *, is_font: bool) -> Result:
        """The page's own text, such as a stamp, follows what OCR reads."""
        own = self._blocks(with_figures=False)
        unread = [Paragraph([LeftOut(Kind.UNREADABLE_PAGE if is_font else Kind.SCANNED_PAGE)]), *own]
        without = () if is_font else self._graphics.texts
        # To see that a page is blank takes fewer pixels.
        image = self._sheet.pixels(self._sheet.box, self._scale(is_font) if may_use_ocr else 1.5, without)
        if pixels.is_blank(image):
            return Result(Outcome.TEXT, own)
        if not may_use_ocr:
            return Result(Outcome.FONT_NOT_READ if is_font else Outcome.SCAN_NOT_READ, unread)
        try:
            found = reading.read(image)
        except tesseract.Failed as error:
            return Result(Outcome.OCR_FAILED, unread, reason=str(error))
        if found.lines:
            return Result(Outcome.OCR, [*scans.blocks(found, self._hyphens), *own], found)
        if found.is_illegible or is_font:
            return Result(Outcome.OCR_FOUND_NOTHING, unread)
        return Result(Outcome.OCR_FOUND_NOTHING, [Paragraph([Picture()]), *own])

    def _scale(self, is_font: bool) -> float:
        """A scan gains nothing from more pixels than it has."""
        if is_font or not self._graphics.bitmaps:
            return _PIXELS_PER_POINT
        return max(bitmap.pixels_per_point for bitmap in self._graphics.bitmaps) or 1

    def _blocks(self, *, with_figures: bool, is_text_layer: bool = False) -> list[Block]:
        page = self._sheet.box
        found = words.Words(self._sheet, self._pieces, self._graphics, self._annotations)
        found.read(trusts_invisible_text=is_text_layer)
        short = [word for word in found.turned if max(word.box.width, word.box.height) <= _LONGEST_TURNED_HEADING]
        apart = [word for word in found.turned if word not in short]
        level = found.level + [words.on_a_line(word) for word in short]
        if is_text_layer:
            level = scans.evened(level)
        self._hyphens.learn(" ".join(word.text for word in level))

        level, remarks = _with_remarks(page, level, self._annotations.remarks)
        printed = Nearby(page, ((word.box, word) for word in level))
        level += fields.as_words(self._annotations.fields, printed, len(level))
        if with_figures:
            blocks = self._with_figures(level, remarks, printed, found.strikes)
        else:
            blocks = flow.blocks([*level, *remarks], self._hyphens, has_headings=False)
        return blocks + [Paragraph([Text(word.text, word.style), *word.extras]) for word in apart]

    def _with_figures(
        self, level: list[Word], remarks: Sequence[Placed], printed: Nearby[Word], strikes: set[Box]
    ) -> list[Block]:
        page = self._sheet.box
        groups = self._connected_rules(strikes)
        grids = [rules for rules in groups if len(rules) > 1]
        widgets = Nearby(page, ((field.box, field) for field in self._annotations.fields))
        boxes = list(checkboxes.drawn(self._sheet, self._graphics, grids, printed))
        level = level + fields.as_words([box for box in boxes if not widgets.touching(box.box)], printed, len(level))
        waves = [wave for wave in self._graphics.waves if wave.box in strikes]
        drawn = self._graphics.without([*(box.box for box in boxes), *(wave.box for wave in waves)])

        level = fractions.on_one_line(page, level, [rules[0] for rules in groups if len(rules) == 1])
        items: list[Item] = [*figures.with_drawings(page, drawn, grids, equations.marked(level)), *remarks]
        items += figures.picture_markers(self._sheet, drawn, printed)
        items = flow.with_ruled_tables(page, items, grids, self._hyphens)
        level_rules = flow.without_underlines(page, [rule for rules in groups for rule in rules], level)
        return flow.blocks(items, self._hyphens, level_rules)

    def _connected_rules(self, strikes: set[Box]) -> list[list[Box]]:
        panels = Nearby(self._sheet.box, ((panel, panel) for panel in self._graphics.panels))
        rules = [rule.box for rule in self._graphics.rules if rule.box not in strikes]
        rules += [rule for rule in self._graphics.white_rules if panels.touching(rule.grown(1))]
        rules = list(dict.fromkeys(rules))
        if len(rules) > _MOST_RULES:
            return []
        return clusters(self._sheet.box, rules, ruled_tables.SAME_LINE / 2)


def _with_remarks(page: Box, level: list[Word], remarks: Sequence[Remark]) -> tuple[list[Word], list[Placed]]:
    """The words with the comments on them, and what stands by itself."""
    if not remarks:
        return level, []
    nearby = Nearby(page, ((word.box, number) for number, word in enumerate(level)))
    commented = list(level)
    placed = []
    for remark in remarks:
        box = remark.box
        covered = [number for number in nearby.touching(box) if box.holds(level[number].box.centre)]
        beside = nearby.touching(Box(page.left, box.top, page.right, box.bottom))
        if remark.stands_alone or not beside:
            placed.append(Placed(Box(box.left, box.top, box.left, box.top), [Paragraph([remark.inline])]))
            continue
        number = max(covered) if covered else _end_of_nearest_phrase(level, beside, box)
        commented[number] = replace(commented[number], extras=(*commented[number].extras, remark.inline))
    return commented, placed


def _end_of_nearest_phrase(level: Sequence[Word], candidates: Sequence[int], box: Box) -> int:
    """A note that is pinned beside a line is about that line, and must not cut it in two."""

    def distance(number: int) -> float:
        x, y = level[number].box.centre
        return abs(x - box.centre[0]) + 5 * abs(y - box.centre[1])

    number = min(candidates, key=distance)
    is_caret = box.width < level[number].size and box.touches(level[number].box)
    while not is_caret and number + 1 < len(level):
        word, following = level[number], level[number + 1]
        size = max(word.size, following.size)
        if abs(following.baseline - word.baseline) > 0.6 * size or following.box.left - word.box.right > size:
            break
        number += 1
    return number
