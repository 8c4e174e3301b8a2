"""Puts a marker in the place of data that no one reads: inline pictures, drawings and other encoded bytes."""

import re
from collections import Counter

from cm_core.text.markdown import structure

_PICTURE = "[Left out: picture]"
_DRAWING = "[Left out: drawing]"
_DATA = "[Left out: encoded file]"
_MARKER = re.compile(r"\[Left out: (picture|drawing|encoded file)")

_INLINE_PICTURE = re.compile(r"!\[([^\[\]\n]{0,300})\]\(<?data:(?:[^()\n]|\([^()\n]*\))*+\)?")
_PICTURE_TAG = re.compile(r"""(?i)<img\s[^<>]{0,300}?src=["']?data:[^<>]*+>""")
_SVG = re.compile(r"(?is)<svg[\s>](?:(?!</?svg[\s>]).)*+</svg>")
_SVG_TEXT = re.compile(r"(?i)<(?:text|tspan|title)(?:\s[^<>]*)?>([^<>]+)")
_DATA_ADDRESS = re.compile(r"data:[\w/+.;=-]{0,100};base64,[\w+/=%-]{100,}+")
# In one piece, or wrapped into lines. Anything shorter may be a key or a hash that someone wants to find.
_BASE64 = re.compile(r"(?<![\w+/=-])[A-Za-z\d+/=_-]{60,}+(?:\s++[A-Za-z\d+/=_-]{60,}+)*+(?:\n[A-Za-z\d+/]*+=++)?")
_MIN_ENCODED_LENGTH = 1000
# About two fifths of base64 are capitals. Paths, rules and sequences of DNA have far fewer or far more.
_SHARES_OF_CAPITALS = (0.2, 0.9)

# The blocks in which the plugins Excalidraw, Ink and tldraw keep a drawing.
_DRAWING_BLOCK = re.compile(
    r"(?m)^(?:##? Drawing\s+```(?:compressed-)?json|```(?:compressed-json|handdrawn-ink|handwritten-ink)"
    r"|```json !!!_START_OF_TLDRAW_DATA\S*)\r?\n(?:(?!```).*\n)*+(?:```|.*)"
)
_EXCALIDRAW_HEADING = re.compile(r"(?m)^(?:%%\s+)?(?:# Excalidraw Data|# Text Elements)[ \t\r]*$")
_EXCALIDRAW_ADVICE = re.compile(r"(?m)^==⚠ +Switch to EXCALIDRAW VIEW.*")
_EXCALIDRAW_MARKUP = re.compile(
    r"(?m)^(?:%%|##? (?:Excalidraw Data|Text Elements|Element Links|Embedded [Ff]iles))[ \t\r]*$"
    r"| \^[\w-]{8}\r?$|^(?:[0-9a-f]{40}|[\w-]{8}): (?=\[\[|https?:|\$\$)"
)


def without_drawing(markdown: str) -> str:
    """Of a drawing's file, what the person wrote: the text above it, and its labels, even in the plugin's comment."""
    heading = _EXCALIDRAW_HEADING.search(markdown) if "# Drawing" in markdown else None
    if not heading or not _DRAWING_BLOCK.search(markdown, heading.end()):
        return markdown
    above = _EXCALIDRAW_ADVICE.sub("", markdown[: heading.start()])
    labels = _EXCALIDRAW_MARKUP.sub("", _DRAWING_BLOCK.sub(_DRAWING, markdown[heading.start() :]))
    return f"{above.strip()}\n\n{labels.strip()}".strip()


def left_out(markdown: str) -> str:
    if "compressed-json" in markdown or "-ink" in markdown or "TLDRAW" in markdown:
        markdown = _DRAWING_BLOCK.sub(_DRAWING, markdown)
    if "<svg" in markdown:
        markdown = structure.sub_in_prose(_SVG, _svg_marker, markdown)
    if "data:" in markdown:
        markdown = structure.sub_in_prose(_INLINE_PICTURE, _picture_marker, markdown)
        markdown = structure.sub_in_prose(_PICTURE_TAG, lambda _: _PICTURE, markdown)
        markdown = _DATA_ADDRESS.sub(_DATA, markdown)
    if len(markdown) >= _MIN_ENCODED_LENGTH:
        markdown = _BASE64.sub(_data_marker, markdown)
    return markdown


def markers_in(markdown: str) -> Counter[str]:
    """How many there are of each kind."""
    return Counter(_MARKER.findall(markdown))


def _picture_marker(picture: str) -> str:
    return _described_picture(picture.removeprefix("![").partition("](")[0])


def _svg_marker(svg: str) -> str:
    return _described_picture(" ".join(_SVG_TEXT.findall(svg)))


def _described_picture(description: str) -> str:
    words = " ".join(description.split())
    return f'[Left out: picture "{words}"]' if words else _PICTURE


def _data_marker(match: re.Match[str]) -> str:
    run = match[0]
    if len(run) < _MIN_ENCODED_LENGTH:
        return run
    least, most = _SHARES_OF_CAPITALS
    share_of_capitals = sum(map(str.isupper, run)) / len(run)
    return _DATA if least < share_of_capitals < most else run
