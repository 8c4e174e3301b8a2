"""A chart as a marker with its title, and a table of the values that are stored with it."""

import re
from collections.abc import Iterator

from cm_core.formats.readers.content import chart_values, plain_text
from cm_core.formats.readers.content.blocks import Block, paragraph
from cm_core.formats.readers.content.chart_values import Points, Series
from cm_core.formats.readers.ooxml import shape_text
from cm_core.formats.readers.ooxml.package import Member
from cm_core.formats.readers.ooxml.tree import MISSING, Node
from cm_core.formats.readers.sheets import number_formats
from cm_core.model.errors import BadInput

_GENERAL = "General"
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?(?:[Ee][-+]?\d{1,2})?")


def blocks(chart: Member, description: str = "") -> list[Block]:
    try:
        root = chart.root
        notes = [_text(body, chart) for body in chart.first_related("chartUserShapes").root.below("txBody")]
    except BadInput:
        root = MISSING
        notes = []
    title = _text(root.child("c:chart", "c:title") or root.child("cx:chart", "cx:title"), chart)
    series = [*_Chart(chart, root).series(), *_extended_series(root, chart)]
    return [*chart_values.blocks(title, description, series), *map(paragraph, notes)]


class _Chart:
    def __init__(self, member: Member, root: Node) -> None:
        self._member = member
        self._is_1904 = root.child("c:date1904").is_on
        self._area = root.child("c:chart", "c:plotArea")
        self._axes = {axis.child("c:axId").value: axis for axis in self._area.all("c:catAx", "c:dateAx", "c:valAx")}

    def series(self) -> Iterator[Series]:
        for plot in self._area.children:
            axes = [self._axes.get(axis.value, MISSING) for axis in plot.all("c:axId")]
            x_axis, y_axis, *_ = [*axes, MISSING, MISSING]
            x_title, y_title = (_text(axis.child("c:title"), self._member) for axis in (x_axis, y_axis))
            for number, series in enumerate(plot.all("c:ser"), 1):
                name = chart_values.series_name(_text(series.child("c:tx"), self._member), y_title)
                categories = self._points(series.child("c:cat") or series.child("c:xVal"), _own_format(x_axis))
                values = series.child("c:val") or series.child("c:yVal")
                values_format = _format_of_values(series, plot, y_axis)
                yield Series(name or f"Series {number}", categories, self._points(values, values_format), x_title)
                yield Series(f"{name} size".strip(), categories, self._points(series.child("c:bubbleSize")), x_title)

    def _points(self, source: Node, shown_format: str = "") -> Points:
        if levels := list(source.below("c:lvl")):
            return _nested([_texts(level) for level in levels])
        numbers = source.first("c:numCache", "c:numLit")
        if not numbers:
            return _texts(source)
        points = {}
        for point in numbers.all("c:pt"):
            code = shown_format or point.get("formatCode") or numbers.child("c:formatCode").text
            points[point.number("idx")] = _formatted(point.child("c:v").text, code, is_1904=self._is_1904)
        return points


def _own_format(owner: Node) -> str:
    """The number format of an axis or of labels, unless they take that of the data."""
    number_format = owner.child("c:numFmt")
    code = "" if number_format.flag("sourceLinked") else number_format.get("formatCode")
    return "" if code == _GENERAL else code


def _format_of_values(series: Node, plot: Node, axis: Node) -> str:
    """A percent sign on labels or an axis may also mean each value's share of the total, and then does not count."""
    labels = series.child("c:dLbls") or plot.child("c:dLbls")
    if labels.child("c:showVal").is_on and not labels.child("c:showPercent").is_on and _own_format(labels):
        return _own_format(labels)
    is_share = plot.child("c:grouping").value == "percentStacked"
    is_plain = (series.child("c:val") or series.child("c:yVal")).first("c:formatCode").text in ("", _GENERAL)
    return chart_values.EXACT_PERCENT if is_plain and not is_share and re.search("[0#] ?%", _own_format(axis)) else ""


def _extended_series(root: Node, member: Member) -> Iterator[Series]:
    """Those of the newer kinds, such as waterfall and treemap."""
    sources = {data.get("id"): data for data in root.child("cx:chartData").all("cx:data")}
    for number, series in enumerate(root.below("cx:series"), 1):
        data = sources.get(series.child("cx:dataId").value, MISSING)
        levels = [
            {point.number("idx"): point.text for point in level.children}
            for level in data.child("cx:strDim").all("cx:lvl")
        ]
        numbers = data.child("cx:numDim", "cx:lvl")
        values = {point.number("idx"): _formatted(point.text, numbers.get("formatCode")) for point in numbers.children}
        yield Series(_text(series.child("cx:tx"), member) or f"Series {number}", _nested(levels), values)


def _formatted(text: str, code: str, *, is_1904: bool = False) -> str:
    return number_formats.shown(float(text), code or _GENERAL, is_1904=is_1904) if _NUMBER.fullmatch(text) else text


def _texts(source: Node) -> Points:
    return {point.number("idx"): point.child("c:v").text for point in source.below("c:pt")}


def _nested(levels: list[Points]) -> Points:
    """Such as "2024 Q1". The innermost level comes first. An outer one is stored only where it changes."""
    current = [""] * len(levels)
    categories = {}
    for position in sorted({position for level in levels for position in level}):
        current = [level.get(position, last) for level, last in zip(levels, ["", *current[1:]], strict=True)]
        categories[position] = " ".join(filter(None, reversed(current)))
    return categories


def _text(node: Node, member: Member) -> str:
    """A title or a name, which is either typed in or taken from cells."""
    typed = node if node.child("a:p") else node.first("c:rich", "cx:rich")
    lines = list(plain_text.lines(shape_text.blocks(typed, member)))
    return " ".join(lines or [value.text for value in node.below("c:v", "cx:v")])
