"""Marks the equations that cannot be written on one line. Read row by row, they would say something else."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from cm_core.formats.readers.content.blocks import PLAIN, Kind, LeftOut
from cm_core.formats.readers.layout.items import Word, around
from cm_core.formats.readers.layout.rows import Row, rows_of

# Signs that have limits above and below them, and the parts of tall brackets.
_TALL_SIGN = re.compile("[∏∐∑∫-∳⋀-⋃⌠⌡⎛-⎳]")
_RELATION = re.compile("[=≈≠≤≥≡∝∈]")
_MOST_ROWS = 3
_PROSE = re.compile(r"[^\W\d_]{3}")
_FUNCTION = re.compile(r"(?:lim|log|exp|sin|cos|tan|max|min|det|arg)\b")
# In multiples of the font's size.
_REACH = 1.1
_CLOSEST_LINES = 0.95


def marked(words: Sequence[Word]) -> list[Word]:
    """The words, with a marker in place of each such equation. The marker lists its symbols."""
    if not any(map(_is_mathematical, words)):
        return list(words)
    found = []
    for run in _runs(sorted(words, key=lambda word: word.order)):
        symbols = [number for number, word in enumerate(run) if not _is_short_word(word)]
        start, stop = (symbols[0], symbols[-1] + 1) if symbols else (0, 0)
        found += [*run[:start], _marker(run[start:stop]), *run[stop:]] if _is_stacked(run[start:stop]) else run
    return found


def _is_mathematical(word: Word) -> bool:
    return word.is_mathematical or bool(_TALL_SIGN.search(word.text))


def _is_short_word(word: Word) -> bool:
    """Such as the "is" before an equation."""
    return len(word.text) == 2 and word.text.isalpha() and not word.is_mathematical


def _may_be_symbol(word: Word) -> bool:
    if word.extras or (word.text.endswith(".") and word.text[:1].isalpha()):
        return False
    return word.is_mathematical or not _PROSE.search(word.text) or bool(_FUNCTION.match(word.text))


def _runs(words: Sequence[Word]) -> Iterator[list[Word]]:
    """Symbols that follow each other in the file and lie together, and each other word by itself."""
    run = [words[0]]
    box = words[0].box
    for before, word in pairwise(words):
        is_near = box.grown(_REACH * max(before.size, word.size)).touches(word.box)
        if is_near and _may_be_symbol(before) and _may_be_symbol(word):
            run.append(word)
            box = around([box, word.box])
        else:
            yield run
            run, box = [word], word.box
    yield run


def _is_stacked(run: Sequence[Word]) -> bool:
    if not any(map(_is_mathematical, run)):
        return False
    rows = rows_of(run)
    if len(rows) > _MOST_ROWS and not any(_RELATION.search(word.text) for word in run):
        # It is a table of numbers.
        return False
    if any(_TALL_SIGN.search(word.text) for word in run):
        return len(rows) > 1
    size = max(word.size for word in run)
    return any(below.baseline - above.baseline < _CLOSEST_LINES * size for above, below in pairwise(rows))


def _marker(run: Sequence[Word]) -> Word:
    """It stands on the line on which the equation begins, and so keeps its place in a sentence."""
    usual_size = Row(run).size
    first = next(word for word in run if word.size >= usual_size)
    whole = around(word.box for word in run)
    symbols = unicodedata.normalize("NFKC", " ".join(word.text for word in run))
    box = first.box._replace(left=whole.left, right=whole.right)
    return replace(first, text="", box=box, style=PLAIN, ends_line=False, extras=(LeftOut(Kind.EQUATION, symbols),))
