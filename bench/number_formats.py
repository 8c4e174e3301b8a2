"""How often a number reads as LibreOffice shows it: python -m bench.number_formats

It needs `soffice`. Dates are not compared, since we write them as in ISO 8601. Neither are spaces.
"""

import csv
import subprocess
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

from cm_core.formats.readers.sheets.number_formats import shown

_CODES = [
    *["0.000", "#,##0.0", "0.000%", "0.0E+00", "0.0E-0", "# ???/???", "# ?/4", "000000", "00\\-00", "#.0#", "0,.0"],
    *['#,##0 "pcs"', '"CHF "#,##0.00', "[$£-809]#,##0;[Red]\\-[$£-809]#,##0", "#,##0.00\\ [$kr-41D]", "€ 0.00"],
    *['0.00,,," bn"', '#,##0_);(#,##0);"nil"', "\\+0%;\\-0%;0%", "[<1]0.00;[<100]0.0;#,##0", '[<0]"loss";"gain"'],
    *['_(* #,##0_);_(* \\(#,##0\\);_(* "-"_);_(@_)', '0.0"x"', "0.00;0.00", "[Green]▲0.0;[Red]▼0.0", "#,##0.00-"],
]
_VALUES = [0, 3, -3, 0.5, -0.004, 0.0725, 99.995, 1005, -48210.75, 7654321.125]
_TIME_CODES = ["[h]:mm", "[hh]:mm:ss", "[m]", "[m]:ss", "hh:mm", "h AM/PM", "m:ss.00"]
_TIME_VALUES = [0.25, 0.7512, 2.3125, 0.0104, 41.66]
_AS_SHOWN_IN_UTF_8 = "csv:Text - txt - csv (StarCalc):44,34,76"


def by_libreoffice(pairs: list[tuple[str, float]], folder: Path) -> list[str]:
    import xlsxwriter

    with xlsxwriter.Workbook(folder / "pairs.xlsx") as book:
        sheet = book.add_worksheet()
        for row, (code, value) in enumerate(pairs):
            sheet.write(row, 0, value, book.add_format({"num_format": code}))
            sheet.write(row, 1, row)
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = ["soffice", "--headless", profile, "--convert-to", _AS_SHOWN_IN_UTF_8, "pairs.xlsx"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    with (folder / "pairs.csv").open(encoding="utf-8") as stream:
        return [row[0] for row in csv.reader(stream)]


def main() -> None:
    pairs: list[tuple[str, float]] = [*product(_CODES, _VALUES), *product(_TIME_CODES, _TIME_VALUES)]
    with TemporaryDirectory() as folder:
        expected = by_libreoffice(pairs, Path(folder))
    alike = 0
    for (code, value), theirs in zip(pairs, expected, strict=True):
        ours = shown(value, code)
        if "".join(ours.split()) == "".join(theirs.split()):
            alike += 1
        else:
            print(f"{value} as {code}: {ours!r}, but LibreOffice has {theirs!r}")
    print(f"{alike} of {len(pairs)} are alike")


if __name__ == "__main__":
    main()
