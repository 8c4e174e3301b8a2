"""Finds the paragraphs and tables among words that have only their place on a page, as in a PDF or a scan.

`items` has what lies on a page. `flow` puts that in reading order: it cuts the page into `columns`, those into `rows`,
and makes `paragraphs` of them, or `aligned_tables` of the `table_runs`, with their `headings` and `spanning_cells`.
`ruled_tables` are found beforehand, by their lines. `hyphens` joins the words that a line's end has divided. `scans`
does all that for what OCR has read.
"""
