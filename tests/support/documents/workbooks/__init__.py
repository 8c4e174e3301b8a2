"""Small workbooks with all that a sheet can show."""

import io
import zipfile

RELATIONSHIPS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
# Each is a label, a value and its format.
VALUES = [
    ("percent", 0.125, "0.0%"),
    ("price", 90, '0.00 "CHF"'),
    ("hours", 1.5625, "[h]:mm"),
    ("code", 7, "000"),
    ("loss", -1234.5, "#,##0.00;(#,##0.00)"),
    ("day", 45293, "dd/mm/yyyy"),
    ("concealed", 42, ";;;"),
]


def made(fill, **options):
    """An XLSX file. `fill` is called with xlsxwriter's workbook."""
    import xlsxwriter

    data = io.BytesIO()
    with xlsxwriter.Workbook(data, options) as book:
        fill(book)
    return data.getvalue()


def showcase():
    """tests/data/sheets/ has this workbook as LibreOffice saves it in other formats."""
    return made(lambda book: [fill(book) for fill in (_values, _plan, _extras)])


def _values(book):
    sheet = book.add_worksheet("Values")
    sheet.write_row(0, 0, ["What", "Shown"])
    for row, (label, value, code) in enumerate(VALUES, 1):
        sheet.write(row, 0, label)
        sheet.write(row, 1, value, book.add_format({"num_format": code}))
    sheet.write("A10", "error")
    sheet.write_formula("B10", "=1/0", None, "#DIV/0!")
    sheet.write_row("A11", ["truth", True])


def _plan(book):
    struck = book.add_format({"font_strikeout": True})
    sheet = book.add_worksheet("Plan")
    sheet.merge_range("A1:C1", "Plan for May")
    sheet.write_row("A2", ["Team", "Service", "Port", "Cost"])
    sheet.merge_range("A3:A4", "Payments")
    sheet.write_row("B3", ["charges", 8410, 5])
    sheet.write_row("B4", ["refunds", 8420, 6])
    sheet.write_comment("C4", "Ada:\nmoves in June", {"author": "Ada"})
    sheet.write("A5", "Search", struck)
    sheet.write_rich_string("B5", "due ", struck, "4 May", " 9 May")
    sheet.write("C5", 30, struck)
    sheet.write_rich_string("A6", "10", book.add_format({"font_script": 1}), "6")
    sheet.write_rich_string("B6", "H", book.add_format({"font_script": 2}), "2", "O")
    sheet.write_url("A7", "https://example.com/docs", string="Docs")
    sheet.write("B7", "ü", book.add_format({"font_name": "Wingdings", "font_charset": 2}))
    sheet.write_row("A8", ["Legacy", "ftp", 21])
    sheet.set_row(7, options={"hidden": True})
    sheet.set_column("D:D", options={"hidden": True})
    sheet.set_header("&CConfidential&RPage &P of &N")
    sheet.conditional_format("A3:A7", {"type": "formula", "criteria": "=$D3=99", "format": struck})


def _extras(book):
    from PIL import Image

    sheet = book.add_worksheet("Extras")
    for row, cells in enumerate([["Month", "Sales"], ["Jan", 3], ["Feb", 4]]):
        sheet.write_row(row, 0, cells)
    picture = io.BytesIO()
    Image.new("RGB", (4, 4)).save(picture, "PNG")
    sheet.insert_image("E2", "logo.png", {"image_data": picture, "description": "Our logo"})
    sheet.insert_textbox("E5", "Figures are provisional")
    sheet.insert_chart("E15", _chart(book, "Sales by month"))
    book.add_chartsheet("Trend").set_chart(_chart(book, "The trend"))
    old = book.add_worksheet("Old")
    old.write_row(0, 0, ["Former", "prices"])
    old.hide()


def _chart(book, title):
    chart = book.add_chart({"type": "column"})
    chart.add_series({"categories": "=Extras!$A$2:$A$3", "values": "=Extras!$B$2:$B$3"})
    chart.set_title({"name": title})
    return chart


def members_of(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


def relationships(*links):
    """Each link is a kind and a target. Their ids are r0, r1 and so on."""
    entries = ""
    for number, (kind, target) in enumerate(links):
        mode = ' TargetMode="External"' if "://" in target else ""
        entries += f'<Relationship Id="r{number}" Type="{RELATIONSHIPS}/{kind}" Target="{target}"{mode}/>'
    namespace = "http://schemas.openxmlformats.org/package/2006/relationships"
    return f'<Relationships xmlns="{namespace}">{entries}</Relationships>'
