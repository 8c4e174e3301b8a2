"""Numbers read as a sheet shows them."""

import pytest
import xlfmt
from hypothesis import given, settings
from hypothesis import strategies as st

from cm_core.formats.readers.sheets.number_formats import built_in, shown


@pytest.mark.parametrize(
    ("value", "code", "expected"),
    [
        (0.125, "0.0%", "12.5%"),
        (90, '0.00 "CHF"', "90.00 CHF"),
        (1234.5, "#,##0.00\\ [$€-407]", "1,234.50 €"),
        (2_460_000, '0.0,,"M"', "2.5M"),
        (7, "000", "007"),
        (-5, '0;[Red](0);"none"', "(5)"),
        (0, '0;[Red](0);"none"', "none"),
        (-3, "[<1]0.00;0", "-3.00"),
        (-3, '[<0]0" less";0', "3 less"),
        (1.75, "# ?/?", "1 3/4"),
        (12345, "0.00E+00", "1.23E+04"),
        (1.1 * 1.15, "0.00", "1.27"),
        (3, '0 "days"', "3 days"),
        (0.1 + 0.2, "General", "0.3"),
        (4006381333931, "General", "4006381333931"),
        (1.5625, "[h]:mm", "37:30"),
        (-0.0625, "[h]:mm", "-1:30"),
        (0.999, "h:mm", "23:58"),
        (0.3541666666666, "h:mm AM/PM", "8:30 AM"),
        (45293.75, "m/d/yy", "2024-01-02"),
        (45293.75, "[$-407]dd\\.mm\\.yyyy\\ hh:mm;@", "2024-01-02 18:00"),
        (45293, "mmm-yy", "2024-01"),
        (45293, "dddd", "Tuesday"),
        (45293, '"Due "d mmm yyyy', "Due 2 Jan 2024"),
        (1, "d.m.yyyy", "1900-01-01"),
        (1e12, "d.m.yyyy", "1000000000000"),
        (0.5, built_in(9), "50%"),
        (45293, built_in(31), "2024-01-02"),
        (1.5, built_in(46), "36:00:00"),
    ],
)
def test_a_number_is_shown_in_its_format(value, code, expected):
    assert shown(value, code) == expected


def test_days_can_be_counted_from_1904():
    assert shown(43831, "d.m.yyyy", is_1904=True) == "2024-01-02"


@settings(max_examples=80, derandomize=True, deadline=None)
@given(st.floats(), st.text('0#?.,%/;@"\\_*[]<=$-Eedmyhs ', max_size=12))
def test_no_format_costs_the_workbook(value, code):
    assert isinstance(shown(value, code), str)


@settings(max_examples=80, derandomize=True, deadline=None)
@given(
    st.integers(-(10**14), 10**14).map(lambda number: number / 1000),
    st.sampled_from(["0", "#,##0.00", "0000", "0.0#", '0.00 "CHF";(0.0)', "$#,##0;-", "0,", "# ?/?"]),
)
def test_the_quick_way_for_amounts_gives_what_the_library_does(value, code):
    assert shown(value, code) == " ".join(xlfmt.format_value(value, code).split())
