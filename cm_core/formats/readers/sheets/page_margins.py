"""What a sheet prints at the top and the bottom of each page, such as "Confidential"."""

import re

from cm_core.formats.readers.content.blocks import Aside, Paragraph, Style, Text

HEADER = "Page header"
FOOTER = "Page footer"
# Stands for a field, such as the page's number or the file's name.
FIELD = "\ufffc"

_EXCEL_CODE = re.compile(r'&("[^"]*"|K[0-9A-Fa-f+-]{6}|\d+|.)')
_EXCEL_FIELDS = "PNDTFAZ"
_PAGE_NUMBER = re.compile(rf"(?i)(?:(?:page|seite)\s*)?{FIELD}(?:\s*(?:of|von|/)\s*{FIELD})?")


def aside(label: str, runs: list[Text]) -> list[Aside]:
    """There is none if the margin has only fields."""
    kept = [Text(_PAGE_NUMBER.sub("", run.text), run.style) for run in runs]
    if not any(character.isalnum() for run in kept for character in run.text):
        return []
    return [Aside(label, [Paragraph(kept)])]


def of_excel(label: str, coded: str) -> list[Aside]:
    """Excel mixes the text with codes, such as &C for the centre and &S for striking out."""
    first, *rest = _EXCEL_CODE.split(coded)
    runs = [Text(first)]
    for code, text in zip(rest[::2], rest[1::2], strict=True):
        style = runs[-1].style
        if code in "LCR":
            runs.append(Text(f" {text}"))
        elif code in "SXY":
            runs.append(Text(text, _switched(style, code)))
        else:
            sign = FIELD if code in _EXCEL_FIELDS else "&" if code == "&" else ""
            runs[-1] = Text(runs[-1].text + sign + text, style)
    return aside(label, runs)


def _switched(style: Style, code: str) -> Style:
    return Style(
        struck=style.struck != (code == "S"),
        raised=style.raised != (code == "X"),
        lowered=style.lowered != (code == "Y"),
    )
