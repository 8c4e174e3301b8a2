"""Turns what lies on a page into blocks, in the order of reading."""

from collections.abc import Iterator, Sequence
from functools import partial
from statistics import median

from cm_core.formats.readers.content.blocks import Block, Paragraph, Text
from cm_core.formats.readers.layout import aligned_tables, columns, paragraphs, ruled_tables, table_runs
from cm_core.formats.readers.layout.columns import Item
from cm_core.formats.readers.layout.hyphens import Hyphens
from cm_core.formats.readers.layout.items import Box, Nearby, Placed, Word, around
from cm_core.formats.readers.layout.rows import rows_of

# In points.
_UNDERLINE_OVERHANG = 4


def blocks(
    items: Sequence[Item], hyphens: Hyphens, level_rules: Sequence[Box] = (), *, has_headings: bool = True
) -> list[Block]:
    sizes = [item.size for item in items if isinstance(item, Word) for _ in item.text]
    body_size = median(sizes) if sizes and has_headings else float("inf")
    found: list[Block] = []
    for region in columns.in_reading_order(items):
        placed = sorted(_blocks_of_region(region, body_size, hyphens, level_rules), key=lambda pair: pair[0])
        following = [block for _, block in placed]
        if found and following and (whole := _across_columns(found[-1], following[0], hyphens)):
            found.pop()
            following[0] = whole
        found += following
    return found


def with_ruled_tables(page: Box, items: Sequence[Item], grids: Sequence[Sequence[Box]], hyphens: Hyphens) -> list[Item]:
    """The items, with a table in place of those that lie in one. Each grid is a group of connected rules."""
    remaining = {id(item): item for item in items}
    nearby = Nearby(page, ((item.box, item) for item in items if grids))
    read_cell = partial(blocks, hyphens=hyphens, has_headings=False)
    # A table within a cell comes first.
    for rules in sorted(grids, key=lambda rules: around(rules).area):
        frame = around(rules)
        inside = [item for item in nearby.touching(frame) if id(item) in remaining and frame.holds(item.box.centre)]
        if inside and (table := ruled_tables.table(rules, inside, read_cell)):
            for item in inside:
                del remaining[id(item)]
            placed = Placed(frame, [table])
            remaining[id(placed)] = placed
            nearby.add(frame, placed)
    return list(remaining.values())


def without_underlines(page: Box, rules: Sequence[Box], words: Sequence[Word]) -> list[Box]:
    """The level rules that may lie between a table's rows."""
    nearby = Nearby(page, ((word.box, word.box) for word in words if rules))

    def is_underline(rule: Box) -> bool:
        above = nearby.touching(rule.grown(1))
        return bool(above) and abs(around(above).width - rule.width) < _UNDERLINE_OVERHANG

    return [rule for rule in rules if rule.width > rule.height and not is_underline(rule)]


def _blocks_of_region(
    items: Sequence[Item], body_size: float, hyphens: Hyphens, level_rules: Sequence[Box]
) -> Iterator[tuple[float, Block]]:
    placed = sorted((item for item in items if isinstance(item, Placed)), key=lambda item: item.box.left)
    for item in placed:
        for block in item.blocks:
            yield item.box.top, block
    rows = rows_of(item for item in items if isinstance(item, Word))
    for run, may_be_table in table_runs.runs(rows):
        if may_be_table and (table := aligned_tables.blocks(run, hyphens, level_rules)):
            yield from ((run[0].box.top, block) for block in table)
        else:
            yield from paragraphs.blocks(run, body_size, hyphens)


def _across_columns(end: Block, start: Block, hyphens: Hyphens) -> Paragraph | None:
    """The one paragraph of both, if a sentence runs on from the foot of a column to the head of the next."""
    if not isinstance(end, Paragraph) or not isinstance(start, Paragraph):
        return None
    last, first = end.inlines[-1], start.inlines[0]
    if not isinstance(last, Text) or not isinstance(first, Text) or not first.text[:1].islower():
        return None
    inlines = list(end.inlines)
    if hyphens.join(inlines, list(start.inlines)):
        return Paragraph(inlines)
    return Paragraph([*inlines, Text(" "), *start.inlines]) if last.text[-1:].isalpha() else None
