"""A workbook's note says what its sheets show, in each of the formats."""

import re
import struct
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import samples
from support.documents import workbooks
from support.documents.workbooks import binary

from cm_core.formats import readers
from cm_core.model.errors import BadInput

DATA = Path(__file__).parents[2] / "data"
FILES = {
    "xlsx": workbooks.showcase(),
    "xlsb": binary.showcase(),
    "xls": (DATA / "sheets/showcase.xls").read_bytes(),
    "ods": (DATA / "sheets/showcase.ods").read_bytes(),
}
SHEET = "xl/worksheets/sheet1.xml"


def read(data):
    return readers.read(data, "download")


def case(path):
    return read((DATA / "cases" / path).read_bytes())


def sheets_of(parsed):
    return {part.place: part.text for part in parsed.parts}


def with_rows(rows, after="", members=None):
    """An XLSX file with this XML in its one sheet."""
    stored = workbooks.members_of(samples.xlsx(A=[["a"]]))
    stored[SHEET] = re.sub("<sheetData>.*</sheetData>", f"<sheetData>{rows}</sheetData>{after}", stored[SHEET].decode())
    return workbooks.zipped(stored | (members or {}))


def with_ods_rows(rows):
    stored = workbooks.members_of(FILES["ods"])
    table = f'<table:table table:name="A">{rows}</table:table>'
    stored["content.xml"] = re.sub("(?s)<table:table .*</table:table>", table, stored["content.xml"].decode())
    return workbooks.zipped(stored)


@pytest.fixture(scope="module", params=FILES)
def showcase(request):
    return read(FILES[request.param])


def test_values_are_as_the_sheet_shows_them(showcase):
    assert sheets_of(showcase)["Values"].splitlines()[2:] == [
        "| percent | 12.5% |",
        "| price | 90.00 CHF |",
        "| hours | 37:30 |",
        "| code | 007 |",
        "| loss | (1,234.50) |",
        "| day | 2024-01-02 |",
        "| concealed | [Left out: hidden passage] |",
        "| error | #DIV/0! |",
        "| truth | TRUE |",
    ]


@pytest.mark.parametrize(
    "shown",
    [
        "Plan for May\n\n[Hidden columns: Cost]\n\n| Team | Service | Port | Cost |",
        "| Payments | refunds | 8420 [Comment",
        "Ada: moves in June] | 6 |",
        "| ~~Search~~ | due ~~4 May~~ 9 May | ~~30~~ |",
        "| 10⁶ | H₂O |",
        "| [Docs](https://example.com/docs) | ✓ |",
        "| Legacy | ftp | 21 |  | [Hidden row] |",
        "[Page header: Confidential]",
    ],
)
def test_what_a_cell_shows_beyond_its_value_is_kept(showcase, shown):
    assert shown in sheets_of(showcase)["Plan"]


def test_what_is_hidden_is_marked_and_reported(showcase):
    assert sheets_of(showcase)["Old"].startswith("[Hidden sheet]\n\n| Former | prices |")
    assert 'hides all or part of the sheets "Plan", "Old"' in showcase.gaps[0]


@pytest.mark.parametrize("suffix", ["xlsx", "xls", "ods"])
def test_what_lies_above_the_cells_is_read_or_marked(suffix):
    parsed = read(FILES[suffix])
    assert "At E2: [Left out: picture" in sheets_of(parsed)["Extras"]
    assert "At E5: Figures are provisional\n\nAt E15: [Left out: chart" in sheets_of(parsed)["Extras"]
    assert "[Left out: chart" in sheets_of(parsed)["Trend"]
    assert "|" not in sheets_of(parsed)["Trend"]
    assert parsed.left_out == {"chart": 2, "picture": 1, "hidden passage": 1}
    assert 'Conditional formats in the sheet "Plan"' in parsed.gaps[1]


def test_the_case_of_number_formats():
    values = [line.split(" | ")[1] for line in case("sheet-formats/rates.xlsx").text.splitlines()[2:]]
    assert values == ["12.5% |", "100% |", "90.00 CHF |", "37:30 |"]


def test_the_case_of_formulas_without_a_result():
    parsed = case("sheet-formulas/sums.xlsx")
    assert "| Bolts | 4 | 3 | `=B2*C2` |" in parsed.text
    assert "| #N/A | #DIV/0! |" in parsed.text
    assert "no stored result" in parsed.gaps[0]


def test_the_case_of_a_comment():
    assert "| 900 [Comment by R: Only valid until the lease ends in June.] |" in case("office-comments/rent.xlsx").text


def test_the_zero_that_a_script_stores_is_not_taken_for_a_result():
    assert "| 4 | =A2+1 |" in read(samples.xlsx(A=[["n", "next"], [4, "=A2+1"]])).text


def test_a_calculated_zero_or_empty_text_is_a_result():
    workbook = workbooks.members_of(samples.xlsx(A=[["a"]]))["xl/workbook.xml"].replace(b'fullCalcOnLoad="1"', b"")
    cells = '<c><f>1-1</f><v>0</v></c><c t="str"><f>""</f><v></v></c>'
    parsed = read(with_rows(f"<row>{cells}</row>", members={"xl/workbook.xml": workbook}))
    assert (parsed.text, parsed.gaps) == ("| 0 |\n| --- |", [])


def test_a_shared_formula_is_shown_as_each_cell_has_it():
    formula = "LOG10(A1)+$A$1+SUM(A:A)+'Q1 A1'!A$1+LEN(\"A1\")"
    first = f'<row r="1"><c r="B1"><f t="shared" si="0" ref="B1:C2">{formula}</f></c></row>'
    second = '<row r="2"><c r="C2"><f t="shared" si="0"/></c></row>'
    assert "=LOG10(B2)+$A$1+SUM(B:B)+'Q1 A1'!B$1+LEN(\"A1\")" in read(with_rows(first + second)).text


def test_an_ods_file_from_a_script_gives_its_values_and_formulas():
    cells = (
        '<table:table-cell office:value-type="percentage" office:value="0.125"/>'
        '<table:table-cell office:value-type="currency" office:currency="CHF" office:value="90">'
        "<text:p>90</text:p></table:table-cell>"
        '<table:table-cell table:formula="of:=SUM([.A1:.B1])"/>'
    )
    parsed = read(with_ods_rows(f"<table:table-row>{cells}</table:table-row>"))
    assert parsed.text.startswith("| 12.5% | 90 CHF | =SUM(A1:B1) |")
    assert "no stored result" in parsed.gaps[0]


def test_an_xls_file_from_a_script_gives_its_formula():
    formula_and_result = rb"(?s)(\x06\x00.\x00[\x09\x0a]\x00\x01\x00..).{8}"
    without_result = re.sub(formula_and_result, lambda match: match[1] + struct.pack("<B5xH", 3, 0xFFFF), FILES["xls"])
    assert "| error | =1.0/0.0 |" in read(without_result).text


def test_a_thread_of_comments_replaces_its_copy_for_older_programs():
    stored = workbooks.members_of(FILES["xlsx"])
    for member, kind in [
        ("xl/worksheets/_rels/sheet2.xml.rels", "threadedComment"),
        ("xl/_rels/workbook.xml.rels", "person"),
    ]:
        link = f'<Relationship Id="new" Type="x/{kind}" Target="/{kind}.xml"/></Relationships>'
        stored[member] = stored[member].replace(b"</Relationships>", link.encode())
    stored["person.xml"] = '<list><person id="1" displayName="Bo"/><person id="2" displayName="Cy"/></list>'
    stored["threadedComment.xml"] = (
        '<all><threadedComment ref="C4" personId="1" done="1"><text>Sure?</text></threadedComment>'
        '<threadedComment ref="C4" personId="2"><text>Yes</text></threadedComment></all>'
    )
    assert "| 8420 [Resolved comment by Bo: Sure?] [Comment by Cy: Yes] |" in read(workbooks.zipped(stored)).text


def test_a_comment_outside_the_data_names_its_place():
    def fill(book):
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["Rent", 900])
        sheet.write_comment("A1", "Net", {"author": "Ada"})
        sheet.write_comment("F9", "Check", {"author": "Bo"})

    text = read(workbooks.made(fill)).text
    assert text.endswith("| 900 |\n\nAt A1 (Rent): [Comment by Ada: Net]\n\nAt F9: [Comment by Bo: Check]")


def test_a_check_box_stands_in_its_row():
    def text(position, content):
        return f'<c r="{position}" t="inlineStr"><is><t>{content}</t><rPh><t>reading</t></rPh></is></c>'

    rows = f"<row>{text('A1', 'Task')}{text('B1', 'State')}</row><row>{text('A2', 'Pay_x000A_rent')}</row>"
    box = (
        '<xml xmlns:v="v" xmlns:x="x"><v:shape><v:textbox><div>Done<br></div></v:textbox>'
        '<x:ClientData ObjectType="Checkbox"><x:Anchor>1, 0, 1, 0, 2, 0, 2, 0</x:Anchor><x:Checked>1</x:Checked>'
        "</x:ClientData></v:shape></xml>"
    )
    links = workbooks.relationships(("vmlDrawing", "/box.vml"), ("oleObject", "/object.bin"))
    parsed = read(with_rows(rows, members={"xl/worksheets/_rels/sheet1.xml.rels": links, "box.vml": box}))
    assert parsed.text.endswith("| Pay rent | ☒ Done |\n\n[Left out: embedded object]")


def test_a_broken_drawing_costs_only_a_marker():
    parsed = read(workbooks.zipped(workbooks.members_of(FILES["xlsx"]) | {"xl/drawings/drawing1.xml": "<cut"}))
    assert sheets_of(parsed)["Extras"].endswith("| Feb | 4 |\n\n[Left out: drawing]")


def test_days_are_counted_from_1904_where_the_workbook_says_so():
    def fill(book):
        book.add_worksheet().write("A1", 43831, book.add_format({"num_format": 14}))

    assert "2024-01-02" in read(workbooks.made(fill, date_1904=True)).text


def test_a_cell_in_the_far_corner_is_read():
    corners = '<row r="1"><c r="A1"><v>1</v></c></row><row r="1048576"><c r="XFD1048576"><v>2</v></c></row>'
    assert "|  | 2 |" in read(with_rows(corners, '<mergeCells><mergeCell ref="B2:XFC1048575"/></mergeCells>')).text


def test_a_cell_that_is_repeated_over_the_whole_sheet_is_refused():
    cell = '<table:table-cell table:number-columns-repeated="16384"><text:p>a</text:p></table:table-cell>'
    with pytest.raises(BadInput, match="too large"):
        read(with_ods_rows(f'<table:table-row table:number-rows-repeated="1048576">{cell}</table:table-row>'))


def test_an_entity_is_not_resolved(tmp_path):
    (tmp_path / "other").write_text("outside")
    declaration = f'<!DOCTYPE sst [<!ENTITY e SYSTEM "{(tmp_path / "other").as_uri()}">]>'
    strings = {"xl/sharedStrings.xml": f"{declaration}<sst><si><t>inside &e;</t></si></sst>"}
    assert read(with_rows('<row><c t="s"><v>0</v></c></row>', members=strings)).text.startswith("| inside |")


def test_a_missing_sheet_is_named():
    stored = workbooks.members_of(FILES["xlsx"])
    del stored[SHEET]
    with pytest.raises(BadInput, match='"Values" is missing'):
        read(workbooks.zipped(stored))


def test_an_encrypted_workbook_is_refused_as_such():
    # The record that says so takes the place of the second one.
    start = FILES["xls"].index(b"\x09\x08\x10\x00\x00\x06\x05\x00") + 20
    xls = FILES["xls"][:start] + b"\x2f\x00" + FILES["xls"][start + 2 :]
    ods = workbooks.zipped(workbooks.members_of(FILES["ods"]) | {"META-INF/manifest.xml": "<encryption-data/>"})
    for data in (xls, ods):
        with pytest.raises(BadInput, match="password"):
            read(data)


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.integers(0, 600), st.integers(0, 255))
def test_a_damaged_record_spares_the_other_sheets_or_is_refused(position, byte):
    stored = workbooks.members_of(FILES["xlsb"])
    plan = stored["xl/worksheets/Plan.bin"]
    stored["xl/worksheets/Plan.bin"] = plan[:position] + bytes([byte]) + plan[position + 1 :]
    try:
        assert "| percent | 12.5% |" in read(workbooks.zipped(stored)).text
    except BadInput as error:
        assert "damaged" in str(error)
