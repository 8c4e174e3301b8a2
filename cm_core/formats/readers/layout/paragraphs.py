"""Makes paragraphs, headings, lists and code of lines."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median

from cm_core.formats.readers.content.blocks import PLAIN, Block, Code, Heading, Inline, ListItem, Paragraph, Text
from cm_core.formats.readers.layout.hyphens import Hyphens
from cm_core.formats.readers.layout.rows import Row, style_between

_BULLET = re.compile("[•◦▪▫■●○‣⁃∙·➢➤►▶⮚❖*+–-]")
_NUMBER = re.compile(r"\d{1,3}[.)]|\(?(?:[a-z]|[ivx]{2,4})\)|\(\d{1,3}\)|[a-z]\.")
# These are labels only before a tab. Word's second level of bullets is the letter o.
_LABEL_BEFORE_A_TAB = re.compile(r"\d{1,2}(?:\.\d{1,2}){0,4}\.?|\(?(?:[A-Z]|[IVX]{2,4}|[ivx]{2,4})[.)]|[o\ufffd]")
_ENDS_A_SENTENCE = (".", ":", "!", "?")
_WITHOUT_SPACES = re.compile("[\u3000-\u30ff\u4e00-\u9fff\uff00-\uffef]")
# In a note of several pages, the levels above are the document's and the page's.
_HEADING_LEVEL = 3
_HEADING_SIZE = 1.18
_LONGEST_HEADING = 120
# A shorter line has probably ended because its author wanted that.
_SHORTEST_WRAPPED_LINE = 28
_SHORTEST_WRAPPED_BEFORE_A_CAPITAL = 45
# Distances between baselines, in multiples of the font's size.
_SINGLE_SPACING = 1.2
_WIDEST_SPACING = 2.4


def is_label(text: str) -> bool:
    """Whether this is a list's bullet or number, such as "3." or "b)"."""
    return bool(_BULLET.fullmatch(text) or _NUMBER.fullmatch(text))


def blocks(rows: Sequence[Row], body_size: float, hyphens: Hyphens) -> Iterator[tuple[float, Block]]:
    """Each block with the place of its top."""
    # Where the labels of the list's levels stand.
    indents: list[float] = []
    for lines in _groups(rows):
        first = lines[0]
        is_large = max(first.words, key=lambda word: len(word.text)).size >= _HEADING_SIZE * body_size
        block: Block
        if _is_indented_code(lines):
            block = _code(lines)
        elif (
            is_large
            and len(lines) <= 2
            and sum(len(line.text) for line in lines) <= _LONGEST_HEADING
            and _is_only_text(lines)
        ):
            block = Heading(_HEADING_LEVEL, joined(lines, hyphens))
        elif starts_item(first):
            indents = [left for left in indents if left < first.box.left - first.size] + [first.box.left]
            block = _list_item(lines, len(indents) - 1, hyphens)
        else:
            indents = []
            block = Paragraph(joined(lines, hyphens))
        yield first.box.top, block


def joined(lines: Sequence[Row], hyphens: Hyphens) -> list[Inline]:
    right = max(line.box.right for line in lines)
    inlines = lines[0].inlines()
    for before, line in pairwise(lines):
        following = line.inlines()
        if not hyphens.join(inlines, following):
            inlines += [_line_break(before, line, right), *following]
    return inlines


def _line_break(before: Row, line: Row, right: float) -> Text:
    if not _wraps(before, line, right) or before.text.endswith("-"):
        return Text("\n")
    if _WITHOUT_SPACES.match(before.text[-1:]) and _WITHOUT_SPACES.match(line.text):
        return Text("")
    return Text(" ", style_between(before.words[-1].style, line.words[0].style))


def _wraps(before: Row, line: Row, right: float) -> bool:
    """Whether the line begins only because the one before had no room for its first word."""
    shortest = _SHORTEST_WRAPPED_LINE if line.text[:1].islower() else _SHORTEST_WRAPPED_BEFORE_A_CAPITAL
    if len(before.text) < shortest or _has_columns(before) or _is_monospaced(before):
        return False
    if before.text.endswith(":") and _is_monospaced(line):
        return False
    return right - before.box.right < line.words[0].box.width + line.size


def _has_columns(row: Row) -> bool:
    return len(row.phrases) > (2 if starts_item(row) else 1)


def _groups(rows: Sequence[Row]) -> Iterator[list[Row]]:
    if not rows:
        return
    steps = [_step(before, row) for before, row in pairwise(rows)]
    spacing = min(sorted(steps)[len(steps) // 4], _WIDEST_SPACING) if len(steps) > 1 else _SINGLE_SPACING * 1.2
    right = max(row.box.right for row in rows)
    group = [rows[0]]
    for step, (before, row) in zip(steps, pairwise(rows), strict=True):
        is_set_off = step > 1.2 * max(spacing, _SINGLE_SPACING) and not _is_divided(before, row, step)
        has_other_size = abs(row.size - before.size) > 0.12 * before.size
        if is_set_off or has_other_size or _starts_paragraph(group, row, right):
            yield group
            group = []
        group.append(row)
    yield group


def _step(before: Row, row: Row) -> float:
    return (row.baseline - before.baseline) / min(before.size, row.size)


def _is_divided(before: Row, row: Row, step: float) -> bool:
    return step <= _WIDEST_SPACING and before.text.endswith("-") and row.text[:1].islower()


def _starts_paragraph(group: Sequence[Row], row: Row, right: float) -> bool:
    before = group[-1]
    is_mid_sentence = _wraps(before, row, right) and not before.text.endswith(_ENDS_A_SENTENCE)
    if _is_monospaced(before) and _is_monospaced(row):
        return False
    if _is_monospaced(before) and len(group) > 1 and all(map(_is_monospaced, group)):
        return True
    if starts_item(row):
        # A line may begin with a dash, or with the day of a German date.
        is_in_list = starts_item(group[0]) and row.box.left < group[0].words[1].box.left - row.size / 2
        return is_in_list or not is_mid_sentence or row.words[0].text == "•"
    if starts_item(group[0]):
        return row.box.left < group[0].box.left + row.size / 2 and not is_mid_sentence
    is_indented = row.size * 0.8 < row.box.left - before.box.left < row.size * 4
    return is_indented and before.text.endswith(_ENDS_A_SENTENCE)


def starts_item(row: Row) -> bool:
    if len(row.phrases) == 2 and _LABEL_BEFORE_A_TAB.fullmatch(row.phrases[0].text):
        return row.phrases[1].text[:1].isalpha() and len(row.phrases[0].words) == 1
    if len(row.words) < 2 or not is_label(row.words[0].text) or not row.text.startswith(f"{row.words[0].text} "):
        return False
    # Before a number, it may be a sign.
    return not (row.words[0].text in "+–-" and row.words[1].text[:1].isdigit())


def _list_item(lines: Sequence[Row], depth: int, hyphens: Hyphens) -> ListItem:
    label, *words = lines[0].words
    inlines = [*joined([Row(words), *lines[1:]], hyphens), *label.extras]
    is_bullet = label.text == "o" or _BULLET.fullmatch(label.text)
    return ListItem([Paragraph(inlines)], "" if is_bullet else label.text, depth)


def _is_only_text(lines: Sequence[Row]) -> bool:
    return all(word.text for line in lines for word in line.words) and any(map(str.isalpha, lines[0].text))


def _is_monospaced(row: Row) -> bool:
    return all(word.is_monospaced for word in row.words)


def _is_indented_code(lines: Sequence[Row]) -> bool:
    if any(word.style != PLAIN or word.extras or not word.is_monospaced for line in lines for word in line.words):
        return False
    lefts = [line.box.left for line in lines]
    return max(lefts) - min(lefts) > lines[0].size / 2


def _code(lines: Sequence[Row]) -> Code:
    left = min(line.box.left for line in lines)
    pitch = max(median(word.box.width / len(word.text) for line in lines for word in line.words), lines[0].size / 3)
    return Code("\n".join(" " * round((line.box.left - left) / pitch) + line.text for line in lines))
