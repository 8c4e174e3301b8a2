"""Makes words of a page's characters, as they are shown: struck, linked, or not at all."""

import math
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import groupby, pairwise

from PIL import Image

from cm_core.formats.readers.content.blocks import PLAIN, Kind, LeftOut, Style
from cm_core.formats.readers.layout.items import ASCENT, DESCENT, Box, Nearby, Word, around
from cm_core.formats.readers.layout.rows import RIGHT_TO_LEFT
from cm_core.formats.readers.ocr.pixels import WHITE
from cm_core.formats.readers.pdf import characters, spelling
from cm_core.formats.readers.pdf.annotations import Annotations
from cm_core.formats.readers.pdf.characters import Piece
from cm_core.formats.readers.pdf.graphics import Graphics, Shape
from cm_core.formats.readers.pdf.sheet import Sheet

_HIDDEN = (LeftOut(Kind.HIDDEN_TEXT),)
# How far above the baseline a line strikes the text, in multiples of the font's size. An underline is below it.
_LOWEST_STRIKE = 0.12
_HIGHEST_STRIKE = 0.58
_TALLEST_WAVY_STRIKE = 0.6
_TOP_LAYER = 1 << 60
_LEAST_CONTRAST = 12
_LIGHTEST_BLACK = 60
_SCALE = 1.5
# In points. Nobody is meant to read smaller text.
_SMALLEST_SIZE = 1.1
_LONGEST_UNDERSCORE = 12
_LEAST_LEADING_DOTS = 6
# TeX draws an accent and its letter separately.
_ACCENTS = dict(zip("¨´`ˆ˜ˇ˚¸", "\u0308\u0301\u0300\u0302\u0303\u030c\u030a\u0327", strict=True))


class Words:
    """`level` has the upright words, and `turned` each passage that runs in another direction."""

    def __init__(self, sheet: Sheet, pieces: Sequence[Piece], graphics: Graphics, annotations: Annotations) -> None:
        self._sheet = sheet
        self._page_and_beyond = sheet.box._replace(right=math.inf)
        self._pieces = pieces
        self._layers = graphics.layers
        lines = [rule for rule in graphics.rules if rule.box.width > rule.box.height]
        lines += [Shape(box, _TOP_LAYER) for box in annotations.lines]
        self._texts = graphics.texts
        self._waves = Nearby(sheet.box, ((wave.box, wave) for wave in graphics.waves))
        self._lines = Nearby(sheet.box, ((line.box, line) for line in lines))
        self._short_lines = Nearby(
            sheet.box, ((line.box, line.box) for line in lines if line.box.width < _LONGEST_UNDERSCORE)
        )
        self._covers = Nearby(sheet.box, ((cover.box, cover) for cover in graphics.covers))
        self._patches = Nearby(sheet.box, ((box, box) for box in (*graphics.panels, *annotations.patches)))
        self._struck = Nearby(sheet.box, ((box, box) for box in annotations.struck))
        self._links = Nearby(sheet.box, ((link[0], link) for link in annotations.links))
        self._is_plain = not (lines or graphics.waves or graphics.covers or annotations.struck or annotations.links)
        # The lines that strike text, and so are no rules of a table.
        self.strikes: set[Box] = set()
        self.level: list[Word] = []
        self.turned: list[Word] = []

    def read(self, *, trusts_invisible_text: bool) -> None:
        for is_level, group in groupby(self._pieces, lambda piece: piece.pen.is_level):
            words: list[Word] = []
            for piece in group:
                words += self._of_piece(piece, len(self.level) + len(words), trusts_invisible_text)
            if is_level:
                self.level += _joined(words)
            else:
                self.turned += _passages(_joined(words))
        whole = spelling.without_letter_spacing(spelling.with_underscores(self.level, self._short_lines))
        self.level = list(_without_leaders(_with_line_ends(list(whole))))

    def _of_piece(self, piece: Piece, order: int, trusts_invisible_text: bool) -> Iterator[Word]:
        box = piece.box()
        pen = piece.pen
        styles: Sequence[Style | None]
        # A line that is too long for the page was not meant to be hidden.
        if not box.touches(self._page_and_beyond):
            styles = [None] * len(piece.boxes)
        elif pen.is_invisible and trusts_invisible_text:
            styles = [PLAIN] * len(piece.boxes)
        elif self._cannot_be_seen(piece, box):
            styles = [None] * len(piece.boxes)
        else:
            styles = self._styles(piece, box)
        start = 0
        for style, alike in groupby(styles):
            stop = start + len(list(alike))
            text = "".join(piece.characters[start:stop]) if style else ""
            place = box if stop - start == len(styles) else piece.box(start, stop)
            follows_space = piece.follows_space and not start
            extras = () if style else _HIDDEN
            yield Word(
                text,
                place,
                piece.baseline,
                pen.size,
                order,
                style or PLAIN,
                follows_space,
                pen.is_monospaced,
                extras,
                is_mathematical=pen.is_mathematical or characters.has_styled_letters(text),
            )
            start = stop

    def _styles(self, piece: Piece, box: Box) -> list[Style | None]:
        """Each character's style, or None if it is covered."""
        if self._is_plain:
            return [PLAIN] * len(piece.boxes)
        layer = self._layers.get(piece.pen.address, 0)
        covers = [cover.box for cover in self._covers.touching(box) if cover.layer > layer]
        struck = self._struck.touching(box)
        links = self._links.touching(box)
        lines = [line.box for line in self._lines.touching(box) if self._strikes(line, piece, layer)]
        lines += [wave.box for wave in self._waves.touching(box) if self._is_wavy_strike(wave, piece, layer)]
        if not (covers or struck or links or lines):
            return [PLAIN] * len(piece.boxes)
        styles: list[Style | None] = []
        for character in piece.boxes:
            x = character.centre[0]
            centre = (x, box.centre[1]) if piece.pen.is_level else character.centre
            through = [line for line in lines if line.left <= x <= line.right]
            self.strikes.update(through)
            is_struck = bool(through) or any(area.holds(centre) for area in struck)
            link = next((address for area, address in links if area.holds(centre)), "")
            is_covered = any(cover.holds(centre) and cover.height > box.height / 2 for cover in covers)
            styles.append(None if is_covered else Style(struck=is_struck, link=link))
        return styles

    def _strikes(self, line: Shape, piece: Piece, layer: int) -> bool:
        size = piece.pen.size
        y = line.box.centre[1]
        if not piece.pen.is_level or not _LOWEST_STRIKE <= (piece.baseline - y) / size <= _HIGHEST_STRIKE:
            return False
        if line.layer > layer and line.box.width < 0.7 * self._sheet.box.width and line.box.height < size / 2:
            return True
        # A line behind the text, or across the page, is a strike only if it is there for that text.
        ends = [Box(x - 1.5 * size, y, x + 1.5 * size, y) for x in (line.box.left, line.box.right)]
        return all(self._nearby_pieces.touching(end) for end in ends)

    def _is_wavy_strike(self, wave: Shape, piece: Piece, layer: int) -> bool:
        """Unlike a band of colour or a frame, a wave is now dark and now light along its middle."""
        if wave.box.height > _TALLEST_WAVY_STRIKE * piece.pen.size or not self._strikes(wave, piece, layer):
            return False
        y = wave.box.centre[1]
        tones = self._tones(Box(wave.box.left + 1.5, y, wave.box.right - 1.5, y), self._pixels_without_text)
        return tones[-1] - tones[0] > _LEAST_CONTRAST

    @cached_property
    def _pixels_without_text(self) -> Image.Image:
        return self._sheet.pixels(self._sheet.box, _SCALE, without=self._texts)

    @cached_property
    def _nearby_pieces(self) -> Nearby[Piece]:
        return Nearby(self._sheet.box, ((piece.box(), piece) for piece in self._pieces))

    @cached_property
    def _pixels(self) -> Image.Image:
        return self._sheet.pixels(self._sheet.box, _SCALE, annotated=True)

    def _cannot_be_seen(self, piece: Piece, box: Box) -> bool:
        if piece.pen.size < _SMALLEST_SIZE:
            return True
        if piece.pen.is_invisible or piece.pen.is_white:
            return self._shows_nothing(box)
        return self._is_blacked_out(piece, box)

    def _is_blacked_out(self, piece: Piece, box: Box) -> bool:
        """Whether the text is as dark as what lies under or over it."""
        if not any(patch.holds(box.centre) for patch in self._patches.touching(box)):
            return False
        core = box.grown(-0.25 * min(box.width, box.height))
        return any(map(str.isalnum, piece.text)) and self._tones(core, self._pixels)[-1] < _LIGHTEST_BLACK

    def _shows_nothing(self, box: Box) -> bool:
        tones = self._tones(box, self._pixels)
        return tones[-1] - tones[0] < _LEAST_CONTRAST

    def _tones(self, box: Box, pixels: Image.Image) -> list[int]:
        """Those that occur in this part of the page, from the darkest."""
        if not box.touches(self._sheet.box):
            return [WHITE]
        scale = pixels.width / self._sheet.box.width
        left, top, right, bottom = (round(edge * scale) for edge in box.within(self._sheet.box))
        counts = pixels.crop((left, top, max(left, right) + 1, bottom + 1)).histogram()
        return [tone for tone, count in enumerate(counts) if count]


def _joined(pieces: Sequence[Word]) -> list[Word]:
    """Joins the parts of each word, and of each hidden passage."""
    words: list[Word] = []
    for piece in pieces:
        last = words[-1] if words else None
        if last and last.extras and piece.extras:
            if last.baseline == piece.baseline:
                words[-1] = replace(last, box=around([last.box, piece.box]))
        elif last and _is_same_word(last, piece):
            box = around([last.box, piece.box])
            is_mathematical = last.is_mathematical or piece.is_mathematical
            words[-1] = replace(last, text=last.text + piece.text, box=box, is_mathematical=is_mathematical)
        else:
            words.append(piece)
    return [word if word.text.isascii() else replace(word, text=_tidy(word.text)) for word in words]


def _with_line_ends(words: Sequence[Word]) -> list[Word]:
    marked = list(words)
    for number, (word, following) in enumerate(pairwise(words)):
        if following.baseline - word.baseline > 0.9 * word.size and following.box.left < word.box.right:
            marked[number] = replace(word, ends_line=True)
    return marked


def _without_leaders(words: Sequence[Word]) -> Iterator[Word]:
    """The dots that lead the eye to a page number or a price are a gap between columns."""
    for is_dots, group in groupby(words, lambda word: set(word.text) == {"."}):
        alike = list(group)
        if not is_dots or sum(len(word.text) for word in alike) < _LEAST_LEADING_DOTS:
            yield from alike


def _is_same_word(start: Word, end: Word) -> bool:
    if end.follows_space or start.extras or end.extras or start.style != end.style or start.size != end.size:
        return False
    has_accent = start.text[-1] in _ACCENTS or end.text[0] in _ACCENTS
    is_on_line = abs(start.baseline - end.baseline) < (0.4 if has_accent else 0.05) * end.size
    gap = start.box.left - end.box.right if RIGHT_TO_LEFT.match(end.text) else end.box.left - start.box.right
    return is_on_line and -end.size < gap < 0.17 * end.size


def _tidy(text: str) -> str:
    letters = list(text)
    for position, letter in enumerate(letters[:-1]):
        following = letters[position + 1].replace("ı", "i")
        if letter in _ACCENTS and letter != "`" and following in "aeiouAEIOUcCnN":
            accented = unicodedata.normalize("NFC", following + _ACCENTS[letter])
            if len(accented) == 1:
                letters[position : position + 2] = ["", accented]
    return characters.tidy("".join(letters))


def _passages(words: Sequence[Word]) -> Iterator[Word]:
    """Words that run in another direction, joined as long as they follow each other."""
    groups: list[list[Word]] = []
    for word in words:
        if not groups or not _is_in_line(groups[-1][-1], word):
            groups.append([])
        groups[-1].append(word)
    for group in groups:
        first = group[0]
        text = "".join(" " + word.text if word.follows_space else word.text for word in group).strip()
        extras = tuple(extra for word in group for extra in word.extras)
        yield replace(first, text=text, box=around(word.box for word in group), follows_space=True, extras=extras)


def _is_in_line(before: Word, word: Word) -> bool:
    return before.box.grown(0.7 * word.size).touches(word.box)


def on_a_line(passage: Word) -> Word:
    """A turned passage as a word at its foot, where the row of a table's turned headings is."""
    box = passage.box
    baseline = box.bottom - DESCENT * passage.size
    return replace(passage, box=box._replace(top=baseline - ASCENT * passage.size), baseline=baseline, ends_line=True)
