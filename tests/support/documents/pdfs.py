"""Small PDFs, written operator by operator. A page is 600 by 800 points, and its origin is at the bottom left."""

import zlib

_FONTS = (
    "/F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >> "
    "/Mono << /Type /Font /Subtype /Type1 /BaseFont /Courier >> "
    "/Ligatures << /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding << /Differences [65 /fi] >> >> "
    "/Symbol << /Type /Font /Subtype /Type1 /BaseFont /Symbol >> "
    "/Bullets << /Type /Font /Subtype /Type1 /BaseFont /OpenSymbol /Encoding << /Differences [65 /uniF0B7] >> "
    "/FirstChar 65 /LastChar 65 /Widths [400] >> "
    "/Small << /Type /Font /Subtype /Type3 /FontBBox [0 -200 400 800] /FontMatrix [.001 0 0 .001 0 0] "
    "/FirstChar 65 /LastChar 66 /Widths [400 400] /Encoding << /Differences [65 /three /two] >> "
    "/CharProcs << /three 900 0 R /two 901 0 R >> /ToUnicode 902 0 R >> "
    "/Nameless << /Type /Font /Subtype /Type0 /BaseFont /Nameless /Encoding /Identity-H /DescendantFonts [<< "
    "/Type /Font /Subtype /CIDFontType2 /BaseFont /Nameless /CIDToGIDMap /Identity /DW 500 "
    "/CIDSystemInfo << /Registry (Adobe) /Ordering (Identity) /Supplement 0 >> >>] >>"
)
# The two characters of the font Small are a raised and a lowered block.
_GLYPHS = "".join(
    f"{number} 0 obj\n<< >>\nstream\n400 0 0 {foot} 350 {foot + 400} d1 0 {foot} 350 400 re f\nendstream\nendobj\n"
    for number, foot in ((900, 350), (901, -150))
)
_GLYPHS += "902 0 obj\n<< >>\nstream\n2 beginbfchar <41> <0033> <42> <0032> endbfchar\nendstream\nendobj\n"


def text(x, y, words, size=10, font="F"):
    escaped = words.replace("\\", "\\\\").replace("(", "\\(").replace(")", "\\)")
    return f"BT /{font} {size} Tf {x} {y} Td ({escaped}) Tj ET\n"


def lines(*texts, x=50, y=700, font="F"):
    return "".join(text(x, y - 12 * number, words, font=font) for number, words in enumerate(texts))


def cells(rows, x=50, y=700, width=100, height=20):
    drawn = ""
    for down, row in enumerate(rows):
        drawn += "".join(text(x + width * across, y - height * down, value) for across, value in enumerate(row))
    return drawn


def rule(x1, y1, x2, y2):
    return f"0.5 w {x1} {y1} m {x2} {y2} l S\n"


def image(picture, x=0, y=0, width=600, height=800):
    pixels = zlib.compress(picture.convert("L").tobytes()).hex()
    header = f"/W {picture.width} /H {picture.height} /CS /G /BPC 8 /F [/AHx /Fl]"
    return f"q {width} 0 0 {height} {x} {y} cm BI {header} ID {pixels}> EI Q\n"


def document(*pages, annotations=(), page="", catalog="", is_form=False):
    """The annotations, each the inside of a dictionary, are on the first page. `page` and `catalog` add to those."""
    references = " ".join(f"{number} 0 R" for number in range(3, 3 + len(annotations)))
    if is_form:
        catalog += f"/AcroForm << /Fields [{references}] >>"
    objects = [f"<< /Type /Catalog /Pages 2 0 R {catalog} >>", ""]
    objects += [f"<< /Type /Annot {annotation} >>" for annotation in annotations]
    kids = []
    for content in pages:
        objects.append(f"<< /Length {len(content)} >>\nstream\n{content}\nendstream")
        entries = f"/Contents {len(objects)} 0 R /Annots [{'' if kids else references}] {page}"
        objects.append(f"<< /Type /Page /Parent 2 0 R /Resources << /Font << {_FONTS} >> >> {entries} >>")
        kids.append(f"{len(objects)} 0 R")
    objects[1] = f"<< /Type /Pages /MediaBox [0 0 600 800] /Kids [{' '.join(kids)}] /Count {len(kids)} >>"
    body = "".join(f"{number} 0 obj\n{content}\nendobj\n" for number, content in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}{_GLYPHS}trailer\n<< /Root 1 0 R >>\n%%EOF\n".encode("cp1252")
