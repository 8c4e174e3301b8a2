"""A chart as a marker with its title, and tables of its values."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from cm_core.formats.readers.content.blocks import Block, Cell, Kind, LeftOut, Paragraph, Table, paragraph

# An axis has round numbers, so its own format would round the values.
EXACT_PERCENT = "0.0#####%"

# A text for each point, by its position.
Points = dict[int, str]


@dataclass(frozen=True)
class Series:
    name: str
    categories: Points
    values: Points
    # The title of the axis with the categories.
    category_title: str = ""


def blocks(title: str, description: str, all_series: Iterable[Series]) -> list[Block]:
    marker = LeftOut(Kind.CHART, ": ".join(dict.fromkeys(filter(None, [title, description]))))
    return [Paragraph([marker]), *_tables(all_series)]


def series_name(own_name: str, axis_title: str) -> str:
    """The axis often has the unit."""
    if own_name and axis_title and own_name != axis_title:
        return f"{own_name} ({axis_title})"
    return own_name or axis_title


def _tables(all_series: Iterable[Series]) -> Iterator[Table]:
    """Series with the same categories share a table."""
    groups: dict[tuple[tuple[int, str], ...], list[Series]] = {}
    for series in all_series:
        if series.values:
            groups.setdefault(tuple(series.categories.items()), []).append(series)
    for group in groups.values():
        rows = [[group[0].category_title or "Category", *(series.name for series in group)]]
        for position in sorted({position for series in group for position in (*series.categories, *series.values)}):
            category = group[0].categories.get(position, "") if group[0].categories else str(position + 1)
            rows.append([category, *(series.values.get(position, "") for series in group)])
        yield Table([[Cell([paragraph(text)]) for text in row] for row in rows])
