"""A chart as a marker with its title, and the values that are stored with it."""

import math
import re
from collections.abc import Iterator

from cm_core.formats.readers.content import chart_values
from cm_core.formats.readers.content.blocks import Block, paragraph
from cm_core.formats.readers.content.chart_values import Points, Series
from cm_core.formats.readers.opendocument import tables
from cm_core.formats.readers.opendocument.styles import Styles
from cm_core.formats.readers.sheets import number_formats
from cm_core.formats.readers.sheets.sheet import column_number
from cm_core.formats.readers.sheets.xml_elements import Element, attribute, name_of

_OWN_TABLE = "local-table."
_CELL_ADDRESS = re.compile(r"\.\$?([A-Z]{1,3})\$?([1-9]\d{0,6})")
# By the kind of a number's style.
_FORMATS = {"percentage-style": chart_values.EXACT_PERCENT, "date-style": "yyyy-mm-dd", "time-style": "[h]:mm:ss"}


def blocks(chart: Element, root: Element, description: str) -> list[Block]:
    notes = [_text(chart.find(f"{{*}}{name}")) for name in ("subtitle", "footer")]
    notes += [_text(shape) for shape in chart if "drawing" in shape.tag]
    series = _Chart(chart, root).series()
    return [*chart_values.blocks(_title(chart), description, series), *map(paragraph, filter(None, notes))]


class _Chart:
    def __init__(self, chart: Element, root: Element) -> None:
        self._chart = chart
        self._styles = Styles.of(root, root)
        self._number_styles = {
            attribute(style, "name"): name_of(style) for style in root.iterfind("{*}automatic-styles/*")
        }
        self._rows = [list(tables.places_of(row)) for own in chart.iterfind("{*}table") for row in tables.rows_of(own)]
        self._axes = chart.findall("{*}plot-area/{*}axis")

    def series(self) -> Iterator[Series]:
        all_series = self._chart.findall("{*}plot-area/{*}series")
        if not all(attribute(series, "values-cell-range-address").startswith(_OWN_TABLE) for series in all_series):
            yield from self._columns(all_series[0])
            return
        for number, series in enumerate(all_series, 1):
            yield from self._own_series(series, number)

    def _own_series(self, series: Element, number: int) -> Iterator[Series]:
        x_axis, y_axis = self._axis("x"), self._axis("y", attribute(series, "attached-axis"))
        own_name = " ".join(self._points(attribute(series, "label-cell-address")).values())
        name = chart_values.series_name(own_name, _title(y_axis))
        values = self._points(attribute(series, "values-cell-range-address"), self._format_of_values(series, y_axis))
        # A scatter chart has its x values here. A bubble chart has its y and its x values, and the sizes as its values.
        domains = [attribute(domain, "cell-range-address") for domain in series.iterfind("{*}domain")]
        labels = [attribute(source, "cell-range-address") for source in self._chart.iter("{*}categories")]
        categories = self._points(["", *labels, *domains][-1], self._format(x_axis))
        if len(domains) > 1:
            yield Series(name or f"Series {number}", categories, self._points(domains[0]), _title(x_axis))
            name = f"{name} size".strip()
        yield Series(name or f"Series {number}", categories, values, _title(x_axis))

    def _columns(self, first_series: Element) -> Iterator[Series]:
        """The values come from a sheet or from a table in the text, and the chart has a copy of those cells."""
        header, *rows = self._rows or [[]]
        x_axis, y_axis = self._axis("x"), self._axis("y")
        categories = _points([row[0] for row in rows if row], self._format(x_axis))
        values_format = self._format_of_values(first_series, y_axis)
        for column, heading in enumerate(header[1:], 1):
            values = _points([row[column] if column < len(row) else None for row in rows], values_format)
            yield Series(chart_values.series_name(_text(heading), _title(y_axis)), categories, values, _title(x_axis))

    def _axis(self, dimension: str, name: str = "") -> Element | None:
        axes = [axis for axis in self._axes if attribute(axis, "dimension") == dimension]
        return next((axis for axis in axes if not name or attribute(axis, "name") == name), None)

    def _settings(self, owner: Element | None) -> dict[str, str]:
        return {} if owner is None else self._styles.settings("chart", attribute(owner, "style-name"))

    def _format(self, owner: Element | None) -> str:
        return _FORMATS.get(self._number_styles.get(self._settings(owner).get("data-style-name", ""), ""), "")

    def _format_of_values(self, series: Element, axis: Element | None) -> str:
        """A percent sign on the axis may also mean each value's share of the total, and then does not count."""
        is_share = self._settings(series.getparent()).get("percentage") == "true"
        return self._format(series) or ("" if is_share else self._format(axis))

    def _points(self, address: str, code: str = "") -> Points:
        corners = [(int(row) - 1, column_number(column)) for column, row in _CELL_ADDRESS.findall(address)]
        if not corners:
            return {}
        (top, left), (bottom, right) = corners[0], corners[-1]
        return _points([cell for row in self._rows[top : bottom + 1] for cell in row[left : right + 1]], code)


def _points(cells: list[Element | None], code: str) -> Points:
    texts = ["" if cell is None else _value(cell, code) for cell in cells]
    return {position: text for position, text in enumerate(texts) if text}


def _value(cell: Element, code: str) -> str:
    try:
        number = float(attribute(cell, "value"))
    except ValueError:
        return _text(cell)
    return number_formats.shown(number, code or number_formats.GENERAL) if math.isfinite(number) else ""


def _title(owner: Element | None) -> str:
    return "" if owner is None else _text(owner.find("{*}title"))


def _text(element: Element | None) -> str:
    """A category of several levels has them as a list too, which is left aside."""
    if element is None:
        return ""
    lines = element.findall("{*}p") or element.findall(".//{*}p")
    pieces = [piece for line in lines for piece in (*_pieces(line), " ")]
    return " ".join("".join(pieces).split())


def _pieces(element: Element) -> Iterator[str]:
    yield element.text or ("" if len(element) else " ")
    for child in element:
        yield from _pieces(child)
        yield child.tail or ""
