"""Writes runs of styled text as Markdown."""

import re
from collections.abc import Sequence
from itertools import groupby
from operator import attrgetter
from urllib.parse import quote

from cm_core.formats.readers.content import literal
from cm_core.formats.readers.content.blocks import Style, Text
from cm_core.text.markdown import superscripts

# From the outermost to the innermost.
_LAYERS = ("link", "struck", "bold", "italic")
_MARKS = {"struck": "~~", "bold": "**", "italic": "*"}
# Such a link leads nowhere outside its document, or is a program or a whole file.
_USELESS_LINK = re.compile(r"(?i)#|javascript:|vbscript:|data:")
_BREAKS_A_LINK = re.compile(r"[\s()<>\\]")


def markdown(runs: Sequence[Text]) -> str:
    return _with_layers([run for run in runs if run.text], _LAYERS)


def _with_layers(runs: Sequence[Text], layers: Sequence[str]) -> str:
    """Programs cut text into runs at will, so neighbours of the same style share their marks."""
    if not layers:
        return _characters(runs)
    layer, *inner_layers = layers
    values = []
    texts = []
    for value, group in groupby(runs, attrgetter(f"style.{layer}")):
        values.append(value)
        texts.append(_with_layers(list(group), inner_layers))

    marked = []
    for value, before, text, after in zip(values, ["", *texts], texts, [*texts[1:], ""], strict=False):
        if not value:
            marked.append(text)
        elif layer == "link":
            marked.append(_linked(text, value))
        elif layer == "struck" or _stands_alone(before, text, after):
            marked.append(_between(_MARKS[layer], text))
        else:
            marked.append(text)
    return "".join(marked)


def _stands_alone(before: str, text: str, after: str) -> bool:
    """Emphasis on a part of a word is dropped: its marks would hide the word from a search and a key from masking."""
    starts_apart = text[:1].isspace() or not re.match(r"[\w-]", before[-1:])
    ends_apart = text[-1:].isspace() or not re.match(r"[\w-]", after[:1])
    return starts_apart and ends_apart and any(map(str.isalnum, text))


def _characters(runs: Sequence[Text]) -> str:
    pieces = []
    for _, group in groupby(runs, attrgetter("style.raised", "style.lowered", "style.code")):
        alike = list(group)
        text = "".join(run.text for run in alike).replace("\0", "")
        pieces.append(_as_shown(text, alike[0].style))
    return literal.joined(pieces)


def _as_shown(text: str, style: Style) -> str:
    if style.raised:
        text = superscripts.raised(text)
    elif style.lowered:
        text = superscripts.lowered(text)
    if not style.code or not text.strip():
        return literal.words(text)
    return _in_place_of_core(text, literal.code(" ".join(text.split())))


def _between(mark: str, text: str) -> str:
    """Marks each line by itself, so that it is still marked when it is quoted alone."""
    lines = []
    for line in text.split("\n"):
        core = line.strip()
        lines.append(_in_place_of_core(line, f"{mark}{core}{mark}") if core else line)
    return "\n".join(lines)


def _linked(text: str, address: str) -> str:
    address = address.strip()
    label = " ".join(text.split())
    if not label or not address or _USELESS_LINK.match(address) or label == address.removeprefix("mailto:"):
        return text
    if label.count("[") != label.count("]"):
        label = re.sub(r"[\[\]]", r"\\\g<0>", label)
    address = _BREAKS_A_LINK.sub(lambda match: quote(match[0]), address)
    return _in_place_of_core(text, f"[{label}]({address})")


def _in_place_of_core(text: str, replacement: str) -> str:
    """Marks must touch their text, so the white space around it stays outside."""
    return text.replace(text.strip(), replacement, 1)
