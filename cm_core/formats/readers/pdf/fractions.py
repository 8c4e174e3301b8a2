"""Writes a fraction or a root on one line. Read row by row, its parts would end up in other sentences."""

from collections.abc import Sequence
from dataclasses import replace

from cm_core.formats.readers.content.blocks import Text
from cm_core.formats.readers.layout.items import Box, Nearby, Word, around
from cm_core.formats.readers.layout.rows import Row, rows_of

# In points.
_LONGEST_BAR = 300
_REACH = 12


def on_one_line(page: Box, words: Sequence[Word], lone_rules: Sequence[Box]) -> list[Word]:
    bars = [rule for rule in lone_rules if rule.height < rule.width <= _LONGEST_BAR]
    remaining = {id(word): word for word in words}
    nearby = Nearby(page, ((word.box, word) for word in words if bars))
    # A fraction within another comes first.
    for bar in sorted(bars, key=lambda bar: bar.width):
        near = [word for word in nearby.touching(bar.grown(_REACH)) if id(word) in remaining]
        if found := _root(bar, near) or _fraction(bar, near):
            fraction, halves = found
            for word in halves:
                del remaining[id(word)]
            remaining[id(fraction)] = fraction
            nearby.add(fraction.box, fraction)
    return list(remaining.values())


def _root(bar: Box, near: Sequence[Word]) -> tuple[Word, list[Word]] | None:
    y = bar.centre[1]
    signs = [word for word in near if word.text == "√" and abs(word.box.right - bar.left) < 0.3 * word.size]
    below = [
        word for word in near if bar.left < word.box.centre[0] < bar.right and 0 < word.baseline - y < 1.3 * word.size
    ]
    if not signs or not below or any(word.extras for word in below):
        return None
    main = Row(below).main_word
    box = main.box._replace(left=signs[0].box.left, right=bar.right)
    return replace(main, text=f"√{_half(below)}", box=box, follows_space=signs[0].follows_space), [signs[0], *below]


def _fraction(bar: Box, near: Sequence[Word]) -> tuple[Word, list[Word]] | None:
    y = bar.centre[1]
    stacked = [word for word in near if word.box.left < bar.right - 1 and word.box.right > bar.left + 1]
    above = [word for word in stacked if -0.7 * word.size < word.box.bottom - y < 0.15 * word.size]
    below = [word for word in stacked if -0.25 * word.size < word.box.top - y < 0.7 * word.size]
    # An underline lies below its line, and a fraction's bar halfway up the line that it is part of.
    beside = [word for word in near if word not in stacked and 0.15 < (word.baseline - y) / word.size < 0.45]
    if not above or not below or not beside or any(word.extras for word in stacked):
        return None
    neighbour = beside[0]
    boxes = [around(word.box for word in half) for half in (above, below)]
    is_centred = all(abs(box.centre[0] - bar.centre[0]) < 0.3 * neighbour.size for box in boxes)
    if not is_centred or abs(max(box.width for box in boxes) - bar.width) > neighbour.size:
        return None
    box = neighbour.box._replace(left=bar.left, right=bar.right)
    text = f"{_half(above)}/{_half(below)}"
    fraction = replace(neighbour, text=f"({text})", box=box, order=above[0].order, follows_space=True, extras=())
    return fraction, above + below


def _half(words: Sequence[Word]) -> str:
    pieces = []
    for row in rows_of(words):
        for run in row.inlines():
            if isinstance(run, Text):
                operator = "^" if run.style.raised else "_" if run.style.lowered else ""
                pieces.append(f"{operator}({run.text})" if operator and len(run.text) > 1 else operator + run.text)
    text = "".join(pieces)
    return text if text.isalnum() else f"({text})"
