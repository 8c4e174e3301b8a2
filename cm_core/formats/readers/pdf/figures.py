"""Finds a page's pictures, charts and drawings, and puts a marker in the place of each."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from cm_core.formats.readers import ocr
from cm_core.formats.readers.content.blocks import Aside, Inline, Kind, LeftOut, Paragraph, Picture, paragraph
from cm_core.formats.readers.layout.columns import Item
from cm_core.formats.readers.layout.items import ASCENT, DESCENT, Box, Nearby, Placed, Word, around, clusters
from cm_core.formats.readers.layout.paragraphs import is_label
from cm_core.formats.readers.layout.rows import Row, rows_of
from cm_core.formats.readers.ocr import pictures, pixels
from cm_core.formats.readers.pdf.graphics import Graphics
from cm_core.formats.readers.pdf.sheet import Sheet

# In points.
_LARGEST_BULLET = 6.5
_LARGEST_SQUARE_BULLET = 5
_LARGEST_ICON = 24
_SMALLEST_FIGURE = 40
_LABELS_REACH = 28
_SAME_FIGURE = 5
_MOST_PIXELS_PER_POINT = 300 / 72

_MOST_CURVES = 1500
_MOST_WORDS_IN_A_LABEL = 6
_NUMBER = re.compile(r"[-−+$€]?\d[\d.,]*[%kM]?")


@dataclass(frozen=True)
class _Figure:
    box: Box
    is_chart: bool
    parts: int


def picture_markers(sheet: Sheet, graphics: Graphics, words: Nearby[Word]) -> list[Item]:
    """A picture that is stored in strips or tiles counts once."""
    items = []
    scale = min(max((bitmap.pixels_per_point for bitmap in graphics.bitmaps), default=1), _MOST_PIXELS_PER_POINT)
    for tiles in clusters(sheet.box, _thinned([bitmap.box for bitmap in graphics.bitmaps]), 0.5):
        box = around(tiles)
        if min(box.width, box.height) <= _LARGEST_BULLET:
            continue
        data = b""
        is_large = max(box.width, box.height) > _SMALLEST_FIGURE
        if is_large and pictures.is_worth_reading(round(box.width * scale), round(box.height * scale)):
            data = pixels.as_file(sheet.pixels(box, scale, without=graphics.texts)) if ocr.is_available() else b""
        items.append(_placed(box, [Picture(data=data)], words))
    return items


def with_drawings(page: Box, graphics: Graphics, grids: list[list[Box]], words: Sequence[Word]) -> list[Item]:
    """The words and the markers. A chart takes its labels along, and its axes out of `grids`."""
    if not graphics.curves and not graphics.panels:
        return list(words)
    nearby = Nearby(page, ((word.box, word) for word in words))
    markers = [bullet for panel in graphics.panels if _is_tiny(panel) for bullet in _icon(panel, nearby)]
    taken: set[int] = set()
    for figure in _figures(page, graphics, grids, nearby):
        box = figure.box
        if max(box.width, box.height) <= _LARGEST_ICON:
            markers += _icon(box, nearby)
            continue
        labels = [label for label in _labels(page, figure, nearby) if id(label.words[0]) not in taken]
        numbers = sum(bool(_NUMBER.fullmatch(word.text)) for label in labels for word in label.words)
        inlines: list[Inline] = [LeftOut(Kind.CHART if figure.is_chart or numbers >= 3 else Kind.DRAWING)]
        if labels:
            taken.update(id(word) for label in labels for word in label.words)
            grids[:] = [rules for rules in grids if not box.grown(_SAME_FIGURE).holds(around(rules).centre)]
            inlines.append(Aside("Its labels", [Paragraph(_listed(labels))]))
            markers.append(Placed(box, [Paragraph(inlines)]))
        else:
            markers.append(_placed(box, inlines, nearby))
    return [*(word for word in words if id(word) not in taken), *markers]


def _listed(labels: Sequence[Row]) -> list[Inline]:
    inlines = labels[0].inlines()
    for label in labels[1:]:
        inlines += [*paragraph("; ").inlines, *label.inlines()]
    return inlines


def _thinned(boxes: Sequence[Box]) -> list[Box]:
    """A map has so many that telling its parts apart would take long, and tell nothing."""
    return [around(boxes)] if len(boxes) > _MOST_CURVES else list(dict.fromkeys(boxes))


def _figures(page: Box, graphics: Graphics, grids: Sequence[Sequence[Box]], words: Nearby[Word]) -> Iterator[_Figure]:
    bars = [_with_grid_lines(box, graphics, words) for box in _bars(graphics.panels, words)]
    marks = _thinned(graphics.curves) + bars
    nearby_marks = Nearby(page, ((mark, mark) for mark in marks))
    axes = []
    for rules in grids:
        frame = around(rules)
        inside = [mark for mark in nearby_marks.touching(frame) if frame.holds(mark.centre)]
        if inside and min(frame.width, frame.height) >= _SMALLEST_FIGURE and _is_plot(frame, inside, words):
            axes.append(frame)
    for group in clusters(page, marks + axes, _SAME_FIGURE):
        yield _Figure(around(group), is_chart=not set(bars).isdisjoint(group), parts=len(group))


def _is_plot(frame: Box, marks: Sequence[Box], words: Nearby[Word]) -> bool:
    """Whether the rules are a chart's axes, and not a table with icons or a logo in it."""
    count = len(_within(frame, words))
    has_large_mark = any(mark.area > 0.1 * frame.area or mark.width > 0.6 * frame.width for mark in marks)
    return (has_large_mark and count <= 30) or (len(marks) >= 5 and count <= len(marks) / 4)


def _bars(panels: Sequence[Box], words: Nearby[Word]) -> Iterator[Box]:
    """The box around each group of equally thick rectangles that start on one line, and differ in length."""
    groups: dict[tuple[str, int, int], set[Box]] = defaultdict(set)
    for panel in panels:
        if not any(not _NUMBER.fullmatch(word.text) for word in _within(panel, words)):
            groups["upright", round(panel.bottom), round(panel.width)].add(panel)
            groups["level", round(panel.left), round(panel.height)].add(panel)
    for (direction, _, _), group in groups.items():
        lengths = {round(bar.height if direction == "upright" else bar.width) for bar in group}
        places = {round(bar.left if direction == "upright" else bar.top) for bar in group}
        is_bare = len(lengths) >= 3 or not any(_within(bar, words) for bar in group)
        is_varied = len(lengths) >= max(2, len(group) / 4) and len(places) >= 2 and max(lengths) > _LARGEST_ICON
        if is_varied and is_bare and (len(lengths) >= 3 or direction == "upright"):
            yield around(group)


def _with_grid_lines(bars: Box, graphics: Graphics, words: Nearby[Word]) -> Box:
    """The scale stands at the end of those, which may be far from the first bar."""
    level = [rule.box for rule in graphics.rules if rule.box.width > bars.width]
    ends = {(round(line.left), round(line.right)) for line in level if line.touches(bars)}
    whole = bars
    for line in sorted(level, key=lambda line: abs(line.top - bars.bottom)):
        is_next = (round(line.left), round(line.right)) in ends and line.touches(whole.grown(bars.height / 2))
        if is_next and line.top <= bars.bottom + 1:
            whole = around([whole, line])
    return whole if all(_NUMBER.fullmatch(word.text) for word in _within(whole, words)) else bars


def _is_tiny(box: Box) -> bool:
    return min(box.width, box.height) > 2 and max(box.width, box.height) <= _LARGEST_SQUARE_BULLET


def _within(box: Box, words: Nearby[Word]) -> list[Word]:
    return [word for word in words.touching(box) if box.holds(word.box.centre)]


def _labels(page: Box, figure: _Figure, words: Nearby[Word]) -> list[Row]:
    """The short texts in and around a figure. None, if it is only an ornament behind or beside the page's text."""
    box = figure.box
    if min(box.width, box.height) < _SMALLEST_FIGURE:
        return []
    reach = box.grown(_LABELS_REACH)
    strip = Box(page.left, reach.top, page.right, reach.bottom)
    rows = rows_of(_within(strip, words))
    phrases = [phrase for row in rows for phrase in row.phrases]
    inside = [phrase for phrase in phrases if box.holds(phrase.box.centre)]
    if sum(map(_is_sentence, inside)) > 1:
        return []
    listed = {id(word) for row in rows if is_label(row.words[0].text) for word in row.words}
    near = [phrase for phrase in phrases if reach.touches(phrase.box) and not _is_sentence(phrase)]
    near = [phrase for phrase in near if phrase in inside or id(phrase.words[0]) not in listed]
    has_scale = sum(bool(_NUMBER.fullmatch(phrase.words[0].text)) for phrase in near) >= 3
    is_diagram = figure.parts >= 3 and box.area < 0.4 * page.area and page.grown(-_LABELS_REACH).within(box) == box
    if not (figure.is_chart or has_scale or is_diagram):
        return []
    return [phrase for phrase in near if phrase in inside or _is_scale(phrase) or _is_name(phrase)]


def _is_name(phrase: Row) -> bool:
    return len(phrase.words) <= 3 and not phrase.text.endswith((".", ":"))


def _is_scale(phrase: Row) -> bool:
    return all(_NUMBER.fullmatch(word.text) for word in phrase.words)


def _is_sentence(phrase: Row) -> bool:
    return len(phrase.words) > _MOST_WORDS_IN_A_LABEL and not _is_scale(phrase)


def _icon(box: Box, words: Nearby[Word]) -> list[Item]:
    """A dot before a text is a bullet. Anything larger may be a tick in a table."""
    if _within(box.grown(1), words):
        return []
    if max(box.width, box.height) > _LARGEST_BULLET:
        return [_placed(box, [LeftOut(Kind.DRAWING)], words)]
    following = words.touching(Box(box.right + 1, box.centre[1], box.right + _LARGEST_ICON, box.centre[1]))
    if not following or min(box.width, box.height) < 0.8 * max(box.width, box.height):
        return []
    word = following[0]
    return [Word("•", word.box._replace(left=box.left, right=box.right), word.baseline, word.size, word.order)]


def _placed(box: Box, inlines: Sequence[Inline], words: Nearby[Word]) -> Item:
    if max(box.width, box.height) <= _LARGEST_ICON:
        beside = words.touching(Box(-math.inf, box.centre[1], math.inf, box.centre[1]))
        nearest = min(beside, key=lambda word: abs(word.box.left - box.left), default=None)
        if nearest:
            size, baseline = nearest.size, nearest.baseline
            place = Box(box.left, baseline - ASCENT * size, box.right, baseline + DESCENT * size)
            return Word("", place, baseline, size, nearest.order, extras=tuple(inlines))
    if _within(box, words):
        # A background must not hold the columns on it together.
        box = Box(box.left, box.top, box.left, box.top)
    return Placed(box, [Paragraph(inlines)])
