"""CSV files: their header, their title and their encoding."""

import csv
import io
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import samples, write

from cm_core.formats import readers

CASES = Path(__file__).parents[2] / "data/cases"


def read(text):
    return readers.read(text.encode(), "table.csv")


def rows_of(parsed):
    header, _, *body = parsed.text.splitlines()
    return [",".join(cell.strip() for cell in line[1:-1].split("|")) for line in [header, *body]]


def test_the_case_of_a_header_with_an_empty_corner():
    parsed = read((CASES / "csv-header/costs.csv").read_text())
    assert (parsed.description, rows_of(parsed)) == ("", [",2025", "Rent,900", "Power,120"])


@pytest.mark.parametrize(
    ("saved", "description", "header"),
    [
        ("Costs\n,2025\nRent,900", "Costs", ",2025"),
        (",2024-01-01,2024-02-01\nRent,900,910", "", ",2024-01-01,2024-02-01"),
        (",10,20\nSmall,5,7", "", ",10,20"),
        ("Item,2024,2025\nRent,900,910", "", "Item,2024,2025"),
        ("Item,2024-01-01,\nRent,900,raised\nPower,120,", "", "Item,2024-01-01,"),
        ("Week,1,2,3\nAda,40,38,41", "", "Week,1,2,3"),
        ("Costs\nAs of,2024-01-01\nItem,Net,Gross\nRent,900,990", "Costs · As of 2024-01-01", "Item,Net,Gross"),
        ("Guests\nAda\nBo,vegan\nCy", "", "Guests,"),
        ("Rent,900\nPower,120", "", ","),
        ("Costs\n\nRent,900\nPower,120", "Costs", ","),
        ("Ada,,\nBo,3,4\nCy,5,6", "", ",,"),
        ("Ada,2024-01-02,\nBo,2024-02-01,late\nCy,2024-03-01,", "", ",,"),
        ("Host:,db1\nUser:,ada", "", ","),
    ],
)
def test_no_data_is_taken_for_a_title_or_a_header(saved, description, header):
    as_workbook = samples.xlsx(A=[line.split(",") for line in saved.split("\n")])
    for parsed in (read(saved), readers.read(as_workbook, "table.xlsx")):
        assert (parsed.description, rows_of(parsed)[0]) == (description, header)


@pytest.mark.parametrize(
    ("saved", "row"),
    [
        ("Price\n1,10\n25\n2,5\n", "| 1,10 |"),
        ('id,name\n="007",Bond', "| 007 | Bond |"),
        ("```csv\nid,name\n1,Ada\n```\n", "| 1 | Ada |"),
        ("id,name\n" + "1,Ada\n" * 20 + "2,B\0o", "| 2 | B\ufffdo |"),
        ("id,rule\n1,~~a~~|b", "| 1 | `~~a~~\\|b` |"),
    ],
)
def test_awkward_cells_are_read_right(saved, row):
    parsed = read(saved)
    assert row in parsed.text.splitlines()
    assert not parsed.gaps


@pytest.mark.parametrize(
    ("saved", "warning"),
    [("name,age\nAda,36\nMeier, Hans,40", "Row 3 has more cells"), ('a,b\n"Big,1\nSmall,2', "quotation mark")],
)
def test_a_row_that_may_be_misread_is_reported(saved, warning):
    assert warning in read(saved).gaps[0]


def test_a_long_text_above_the_table_stays_in_the_note():
    parsed = read("Terms apply. " * 200 + "\na,b\n1,2")
    assert (parsed.description, parsed.text.count("Terms")) == ("", 200)


@settings(max_examples=80, derandomize=True, deadline=None)
@given(st.lists(st.lists(st.sampled_from(["", "Ada", "Bo:", "7", "2024", "1.2.2024"]), max_size=4), max_size=6))
def test_each_cell_is_in_the_note_once(rows):
    rows = [*rows, ["x", "y"]]
    saved = io.StringIO()
    csv.writer(saved).writerows(rows)
    parsed = read(saved.getvalue())
    words = [word for word in f"{parsed.description} {parsed.text}".split() if word not in ("|", "---", "·")]
    assert words == [cell for row in rows for cell in row if cell]


def test_the_case_of_a_legacy_encoding():
    parsed = readers.read((CASES / "legacy-encodings/stock.csv").read_bytes(), "stock.csv")
    assert rows_of(parsed)[:2] == ["品名,数量,倉庫", "電池,40,札幌"]
    assert "encoding was guessed" in parsed.gaps[0]


@pytest.mark.parametrize("name", ["a.txt", "a.md", "a.csv", "a.yaml", "a.html", "a.py"])
def test_a_guessed_encoding_is_reported_for_each_text_format(name):
    assert "guessed to be cp1252" in readers.read("Köln".encode("cp1252"), name).gaps[0]
    assert not readers.read("Köln".encode(), name).gaps
    assert not readers.read("Köln".encode("utf-16"), name).gaps


def test_a_column_of_passwords_is_masked_and_a_policy_is_not(memory, place):
    policy = "rule,min length,reset password,requires secret\nadmins,16,every 90 days,yes\nguests,8,never,no\n"
    files = {
        "logins.csv": "Logins\nsite,password\nmail,Xk9mQ2vLp8zR4t\nshop,a*b~~Xk9",
        "logins.xlsx": samples.xlsx(A=[["site", "Password"], ["mail", "Xk9mQ2vLp8zR4t"]]),
        "policy.csv": policy,
    }
    result = memory.ingest([write(place.folder / name, content) for name, content in files.items()])
    notes = {note.title: memory.get(note.id).content for note in result.nodes}
    assert "Xk9" not in notes["logins.csv"] + notes["logins.xlsx"]
    assert "| admins | 16 | every 90 days | yes |" in notes["policy.csv"]
    assert "REDACTED" not in notes["policy.csv"]
