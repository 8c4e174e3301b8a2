"""No free program writes all of XLSB, so it is put together record by record."""

import struct

from support.documents.workbooks import VALUES, relationships, zipped


def showcase():
    """The first two sheets of the XLSX `showcase`, and the hidden one."""
    names = [("Values", 0), ("Plan", 0), ("Old", 1)]
    sheets = [_record(156, "II", state, n + 1, _text(f"r{n}"), _text(name)) for n, (name, state) in enumerate(names)]
    links = [("worksheet", f"worksheets/{name}.bin") for name, _ in names]
    note = _record(635, "I4I16x", 0, 3, 3, 2, 2) + _record(637, "B", 0, _text("Ada:\nmoves in June")) + _record(636)
    main_type = "application/vnd.ms-excel.sheet.binary.macroEnabled.main"
    return zipped(
        {
            "[Content_Types].xml": '<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">'
            f'<Default Extension="bin" ContentType="{main_type}"/></Types>',
            "_rels/.rels": relationships(("officeDocument", "xl/workbook.bin")),
            "xl/workbook.bin": _group(131, _group(143, *sheets)),
            "xl/_rels/workbook.bin.rels": relationships(
                *links, ("styles", "styles.bin"), ("sharedStrings", "sharedStrings.bin")
            ),
            "xl/styles.bin": _styles(),
            "xl/sharedStrings.bin": _group(
                159,
                _rich_string("due 4 May 9 May", (4, 1), (9, 0)),
                _rich_string("106", (2, 2)),
                _rich_string("H2O", (1, 3), (2, 0)),
            ),
            "xl/worksheets/Values.bin": _group(129, _values()),
            "xl/worksheets/Plan.bin": _group(129, _plan()),
            "xl/worksheets/_rels/Plan.bin.rels": relationships(
                ("hyperlink", "https://example.com/docs"), ("comments", "../comments1.bin")
            ),
            "xl/comments1.bin": _group(628, _group(630, _record(632, "", _text("Ada"))), _group(633, note)),
            "xl/worksheets/Old.bin": _group(129, _group(145, _row(0, "Former", "prices"))),
        }
    )


def _styles():
    codes = [_record(44, "H", 164 + number, _text(code)) for number, (_, _, code) in enumerate(VALUES)]
    fonts = [(0, 0, "Arial"), (8, 0, "Arial"), (0, 1, "Arial"), (0, 2, "Arial"), (0, 0, "Wingdings")]
    font_records = [_record(43, "4H13x", 220, flags, 400, position, _text(name)) for flags, position, name in fonts]
    looks = [(0, 0), (0, 1), (0, 4), *((164 + number, 0) for number in range(len(VALUES)))]
    look_records = [_record(47, "3H8xH", 0, code, font, 3) for code, font in looks]
    base = _group(626, _record(47, "3H10x", 0xFFFF, 0, 0))
    return _group(278, _group(615, *codes), _group(611, *font_records), base, _group(617, *look_records))


def _values():
    rows = [_row(0, "What", "Shown")]
    for number, (label, value, _) in enumerate(VALUES):
        rows.append(_row(number + 1, label) + _record(5, "IId", 1, 3 + number, value))
    rows.append(_row(9, "error") + _record(3, "IIB", 1, 0, 7))
    rows.append(_row(10, "truth") + _record(4, "IIB", 1, 0, 1))
    return _group(145, *rows)


def _plan():
    rows = [
        _row(0, "Plan for May"),
        _row(1, "Team", "Service", "Port", "Cost"),
        _row(2, "Payments", "charges", 8410, 5),
        # In hundredths, and as the start of a float in a cell that does not name its column.
        _row(3, "", "refunds") + _record(2, "IIi", 2, 0, 842000 << 2 | 3) + _record(13, "II", 0, 0x40180000),
        _row(4) + _record(6, "II", 0, 1, _text("Search")) + _record(7, "3I", 1, 0, 0) + _record(5, "IId", 2, 1, 30),
        _row(5) + _record(7, "3I", 0, 0, 1) + _record(7, "3I", 1, 0, 2),
        _row(6, "Docs") + _record(6, "II", 1, 2, _text("ü")),
        _row(7, "Legacy", "ftp", 21, flags=0x10),
    ]
    return b"".join(
        [
            _group(390, _record(60, "4IH", 3, 3, 2000, 0, 1)),
            _group(145, *rows),
            _group(177, _record(176, "4I", 0, 0, 0, 2), _record(176, "4I", 2, 3, 0, 0)),
            _record(494, "4I", 6, 6, 0, 0, _text("r0"), _text("") * 3),
            _group(479, start=b"\0\0" + _text("&CConfidential&RPage &P of &N") + b"\xff" * 20),
        ]
    )


def _row(number, *values, flags=0):
    records = _record(0, "IIHxBxI", number, 0, 300, flags, 0)
    for column, value in enumerate(values):
        if isinstance(value, int):
            records += _record(2, "IIi", column, 0, value << 2 | 2)
        else:
            records += _record(6, "II", column, 0, _text(value))
    return records


def _rich_string(text, *runs):
    packed_runs = [struct.pack("<HH", *run) for run in runs]
    return _record(19, "B", 1, _text(text), struct.pack("<I", len(runs)), *packed_runs)


def _group(kind, *records, start=b""):
    return _record(kind, "", start) + b"".join(records) + _record(kind + 1)


def _record(kind, layout="", *fields):
    """The numbers are packed by `layout`, and the bytes follow them."""
    numbers = [field for field in fields if not isinstance(field, bytes)]
    body = struct.pack(f"<{layout}", *numbers) + b"".join(fields[len(numbers) :])
    return _seven_bits(kind) + _seven_bits(len(body)) + body


def _seven_bits(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128, number >> 7])


def _text(text):
    return struct.pack("<I", len(text)) + text.encode("utf-16-le")
