"""Workbooks, and tables of `separated` text such as CSV.

The readers in `excel/` and `ods`, with `ods_formats`, each turn a file into `sheet`s. `workbooks` makes a document of
those. `layout` writes a sheet as a Markdown table, with the title and the header that `headers` finds. The readers
share `cells` and `number_formats` for what a cell shows, `formulas`, `page_margins`, and `xml_elements`, which streams
large XML.
"""
