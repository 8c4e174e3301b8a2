"""PDF, through pdfium's characters and objects.

`document` goes through the pages and looks for `damage`, and `page` reads one. `sheet` gives it upright places and
pixels. `characters` and `graphics` collect what is drawn, and `annotations` and `fields` what lies on top. `words`
works out which characters are struck, linked or hidden, `figures` what is a picture or a chart, and `scanned` whether
the page is a scan. `spelling` joins what is drawn in parts. `checkboxes` reads those of a printed form. `fractions`
puts those on one line, and `equations` marks what does not fit on one. The package `layout` then finds the paragraphs
and tables.
"""

from cm_core.formats.readers.parsed import Parsed


def read(data: bytes, name: str) -> Parsed:
    from cm_core.formats.readers.pdf import document

    return document.read(data)
