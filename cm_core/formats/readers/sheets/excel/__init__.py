"""Excel's three formats: `xlsx` with its `xlsx_styles`, `xlsb`, and `xls` with its `xls_objects`.

The first two are zip archives that store the same things beside a sheet: see `sheet_members` and `drawings`.
"""
