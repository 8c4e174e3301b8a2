"""Puts words on lines, and writes a line with its spaces and its raised and lowered parts."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from statistics import median

from cm_core.formats.readers.content.blocks import PLAIN, Inline, Style, Text
from cm_core.formats.readers.layout.items import Box, Word, around

# All of these are in multiples of the font's size.
WIDE_GAP = 0.8
_WIDE_GAP_IN_MONOSPACE = 1.1
_WIDEST_JUSTIFIED_GAP = 2.0
_SPACE = 0.17
_FARTHEST_OFF_THE_LINE = 0.56
_LEAST_RISE = 0.15
_LEAST_DROP = 0.08
_FARTHEST_FROM_ITS_WORD = 0.4

RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")


@dataclass(frozen=True)
class Row:
    """Words that stand side by side, from the left."""

    words: Sequence[Word]

    @cached_property
    def box(self) -> Box:
        return around(word.box for word in self.words)

    @cached_property
    def main_word(self) -> Word:
        """A word of the usual size, which stands on the line."""
        sizes = sorted(word.size for word in self.words for _ in word.text or " ")
        # In so short a row, an exponent may have most of the characters.
        usual = sizes[-1] if len(sizes) < 12 else sizes[len(sizes) // 2]
        return max((word for word in self.words if word.size == usual), key=lambda word: len(word.text))

    @property
    def size(self) -> float:
        return self.main_word.size

    @property
    def baseline(self) -> float:
        return self.main_word.baseline

    @cached_property
    def text(self) -> str:
        pieces = [self.words[0].text]
        for before, word in pairwise(self.words):
            pieces.append(" " + word.text if _is_spaced(before, word) else word.text)
        return "".join(pieces)

    @cached_property
    def phrases(self) -> list["Row"]:
        """The row, cut at each gap that is too wide for a space."""
        groups = [[self.words[0]]]
        right = self.words[0].box.right
        for before, word in pairwise(self.words):
            is_code = before.is_monospaced and word.is_monospaced
            widest_space = (_WIDE_GAP_IN_MONOSPACE if is_code else WIDE_GAP) * max(before.size, word.size)
            if word.box.left - right > (_SPACE * word.size if before.ends_line else widest_space):
                groups.append([])
            groups[-1].append(word)
            right = max(right, word.box.right)
        if len(groups) == 1 or self._is_justified():
            return [self]
        return [Row(group) for group in groups]

    def inlines(self) -> list[Inline]:
        words = self._with_raised_parts()
        gaps = [_is_spaced(before, word) for before, word in pairwise(words)]
        for start, stop in self._read_from_the_right():
            words[start:stop] = reversed(words[start:stop])
            gaps[start : stop - 1] = reversed(gaps[start : stop - 1])
        inlines: list[Inline] = [Text(words[0].text, words[0].style), *words[0].extras]
        for (before, word), is_spaced in zip(pairwise(words), gaps, strict=True):
            if is_spaced:
                inlines.append(Text(" ", style_between(before.style, word.style)))
            inlines += [Text(word.text, word.style), *word.extras]
        return inlines

    def _read_from_the_right(self) -> list[tuple[int, int]]:
        """Where the passages in Hebrew or Arabic start and stop."""
        letters = len(RIGHT_TO_LEFT.findall(self.text))
        if not letters:
            return []
        if 2 * letters > len(self.text):
            return [(0, len(self.words))]
        directions = "".join("<" if RIGHT_TO_LEFT.search(word.text) else ">" for word in self.words)
        return [passage.span() for passage in re.finditer("<+", directions)]

    def _is_justified(self) -> bool:
        gaps = [word.box.left - before.box.right for before, word in pairwise(self.words)]
        is_even = len(gaps) >= 2 and max(gaps) < 1.35 * median(gaps) and max(gaps) < _WIDEST_JUSTIFIED_GAP * self.size
        if not is_even or any(word.ends_line for word in self.words[:-1]):
            return False
        return 2 * sum(word.text[:1].islower() for word in self.words) >= len(self.words)

    def _with_raised_parts(self) -> list[Word]:
        words = list(self.words)
        if words[0].is_estimated or all(word.baseline == words[0].baseline for word in words):
            return words
        host = None
        for number, word in enumerate(self.words):
            if number and not _is_close(self.words[number - 1], word):
                host = None
            style = self._style_beside(word, host) if host else None
            following = self.words[number + 1 : number + 2]
            if not style and following and _is_close(word, following[0]):
                style = self._style_beside(word, following[0])
            if style:
                words[number] = replace(word, style=style)
            else:
                host = word
        return words

    def _style_beside(self, word: Word, host: Word) -> Style | None:
        """The word's style, if it is raised or lowered against its neighbour."""
        rise = (host.baseline - word.baseline) / host.size
        is_smaller = word.size < 0.92 * host.size
        # The E in the name TeX is lowered at full size, and so is a value that was typed into a form.
        is_short_number = word.size < 1.05 * host.size and word.text.lstrip("-−+").isdigit() and abs(rise) > 0.22
        is_shifted = is_short_number and abs(host.baseline - self.baseline) < abs(word.baseline - self.baseline)
        if not word.text or not host.text or not (is_smaller or is_shifted):
            return None
        if rise > _LEAST_RISE:
            return replace(word.style, raised=True)
        if rise < -_LEAST_DROP:
            return replace(word.style, lowered=True)
        return None


def rows_of(words: Iterable[Word]) -> list[Row]:
    """From the top. The baselines with the most text set the lines, and what is raised or lowered joins the nearest."""
    by_baseline: dict[float, list[Word]] = defaultdict(list)
    for word in words:
        by_baseline[word.baseline].append(word)
    baselines: list[float] = []
    lines: dict[float, list[Word]] = {}
    for baseline in sorted(by_baseline, key=lambda baseline: -_weight(by_baseline[baseline])):
        group = sorted(by_baseline[baseline], key=lambda word: -word.size)
        position = bisect_left(baselines, baseline)
        neighbours = sorted(baselines[max(position - 1, 0) : position + 1], key=lambda other: abs(other - baseline))
        if neighbours and _is_on_line_of(group[0], lines[neighbours[0]][0]):
            lines[neighbours[0]] += group
        else:
            baselines.insert(position, baseline)
            lines[baseline] = group
    return [Row(sorted(lines[baseline], key=lambda word: word.box.left)) for baseline in baselines]


def _weight(words: Sequence[Word]) -> float:
    return sum(len(word.text) * word.size**2 for word in words)


def style_between(before: Style, after: Style) -> Style:
    """The style of a space, so that a struck passage or a link stays in one piece."""
    if before == after:
        return before
    return replace(PLAIN, struck=before.struck and after.struck, link=before.link if before.link == after.link else "")


def _is_on_line_of(word: Word, other: Word) -> bool:
    smaller, larger = sorted((word.size, other.size))
    # A large initial must not gather several lines.
    return abs(word.baseline - other.baseline) <= _FARTHEST_OFF_THE_LINE * min(larger, 1.7 * smaller)


def _is_spaced(before: Word, word: Word) -> bool:
    return word.follows_space or word.box.left - before.box.right > _SPACE * max(before.size, word.size)


def _is_close(before: Word, word: Word) -> bool:
    return word.box.left - before.box.right < _FARTHEST_FROM_ITS_WORD * max(before.size, word.size)
