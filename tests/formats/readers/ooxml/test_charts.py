"""A chart gives its title and its values."""

import pytest
from support import samples
from support.documents.ooxml import line, xml

from cm_core.formats.readers.content.writer import Writer
from cm_core.formats.readers.ooxml import charts
from cm_core.formats.readers.ooxml.package import Package

PERCENT = '<c:numFmt formatCode="0%" sourceLinked="0"/>'


def points(*values):
    return "".join(f'<c:pt idx="{number}"><c:v>{text}</c:v></c:pt>' for number, text in enumerate(values) if text)


def numbers(tag, *values, code="General"):
    cache = f"<c:numCache><c:formatCode>{code}</c:formatCode>{points(*values)}</c:numCache>"
    return f"<c:{tag}><c:numRef>{cache}</c:numRef></c:{tag}>"


def series(name, *content):
    return f"<c:ser><c:tx><c:strRef><c:strCache>{points(name)}</c:strCache></c:strRef></c:tx>{''.join(content)}</c:ser>"


def title(text):
    return f"<c:title><c:tx><c:rich>{line(text)}</c:rich></c:tx></c:title>"


def chart(plot, y_axis=""):
    area = (
        f'<c:barChart>{plot}<c:axId val="1"/><c:axId val="2"/></c:barChart><c:valAx><c:axId val="2"/>{y_axis}</c:valAx>'
    )
    return xml("c:chartSpace", f"<c:chart>{title('Churn')}<c:plotArea>{area}</c:plotArea></c:chart>")


def lines_of(content):
    member = Package(samples.zipped({"chart.xml": content})).member("chart.xml")
    return [text for text in Writer().markdown(charts.blocks(member)).splitlines() if text and "---" not in text]


def test_series_stand_side_by_side_and_a_gap_stays_a_gap():
    levels = f"<c:cat><c:lvl>{points('Q1', 'Q2')}</c:lvl><c:lvl>{points('2024')}</c:lvl></c:cat>"
    plot = series("EU", levels, numbers("val", "", "4.4000000000000004")) + series("US", levels, numbers("val", 1, 2))
    assert lines_of(chart(plot, title("users"))) == [
        '[Left out: chart "Churn"]',
        "| Category | EU (users) | US (users) |",
        "| 2024 Q1 |  | 1 |",
        "| 2024 Q2 | 4.4 | 2 |",
    ]


@pytest.mark.parametrize(
    ("code", "of_plot", "of_axis", "expected"),
    [
        ("0.0%", "", "", "12.5%"),
        ("General", "", PERCENT, "12.5%"),
        ("General", '<c:dLbls><c:numFmt formatCode="0.00%"/><c:showVal val="1"/></c:dLbls>', "", "12.50%"),
        ("General", f'<c:dLbls>{PERCENT}<c:showPercent val="1"/></c:dLbls>', "", "0.125"),
        ("General", '<c:grouping val="percentStacked"/>', PERCENT, "0.125"),
    ],
)
def test_values_have_the_format_that_the_chart_shows(code, of_plot, of_axis, expected):
    plot = series("EU", numbers("cat", 45292, code="m/d/yyyy"), numbers("val", 0.125, code=code)) + of_plot
    assert lines_of(chart(plot, of_axis))[-1] == f"| 2024-01-01 | {expected} |"


def test_series_with_their_own_x_values_get_their_own_tables():
    plot = series("a", numbers("xVal", 1), numbers("yVal", 5)) + series("b", numbers("xVal", 2), numbers("yVal", 6))
    assert lines_of(chart(plot))[1:] == ["| Category | a |", "| 1 | 5 |", "| Category | b |", "| 2 | 6 |"]


def test_a_waterfall_chart_gives_its_values():
    data = '<cx:strDim><cx:lvl><cx:pt idx="0">Tax</cx:pt></cx:lvl></cx:strDim>'
    data += '<cx:numDim><cx:lvl formatCode="0%"><cx:pt idx="0">-0.19</cx:pt></cx:lvl></cx:numDim>'
    plot = '<cx:series><cx:tx><cx:txData><cx:v>Margin</cx:v></cx:txData></cx:tx><cx:dataId val="0"/></cx:series>'
    content = f'<cx:chartData><cx:data id="0">{data}</cx:data></cx:chartData><cx:chart>{plot}</cx:chart>'
    assert lines_of(xml("cx:chartSpace", content))[1:] == ["| Category | Margin |", "| Tax | -19% |"]


def test_a_broken_chart_costs_only_a_marker():
    assert lines_of(chart("")[:-9]) == ["[Left out: chart]"]
