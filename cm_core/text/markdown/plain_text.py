"""Markdown as plain text. Markup and emoji go, unless they say something, as `~~`, a step's number and a tick do."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from markdown_it.token import Token

from cm_core.text.markdown import parser, shown

# Without `text_join`, an escaped character stays a token of its own, and so is never taken for markup.
_PARSER = parser.new().disable("text_join")
# Ticks, crosses, warnings, ratings, traffic lights, arrows and signs of arithmetic.
_TELLING_SYMBOLS = "☐-☒✅✓-✘❌❎❓❗⚠⛔🚫🛑👍👎★☆⭐♀♂♭-♯🔴🟠🟡🟢➔-➿⬅-⬇❶-➓"
_EMOJI = re.compile(
    f"(?![{_TELLING_SYMBOLS}])"
    "[\U0001f000-\U0001faff\u2600-\u27bf\u231a\u231b\u23e9-\u23fa\u2b05-\u2b07\u2b1b\u2b1c\u2b50\u2b55\u203c\u2049\u2139"
    "\u25b6\u25c0\U000e0020-\U000e007f]\u200d?|[\ufe0f\u20e3]\u200d?"
)
# HTML, and Obsidian's highlights. Only known tags count, since List<String> is text.
_MARKUP = re.compile(
    r"(?i)</?(?:a|b|i|u|em|span|img|kbd|mark|small|strong|code)(?:\s[^<>]*)?/?>|<!--(?:(?!<!--).)*?-->"
    r"|==(?=\w)(?<![^\s=]==)|(?<=\w)==(?!\S)"
)
# Without a space in their place, the numbers in two cells would become one.
_BLOCK_TAG = re.compile(
    r"(?i)</?(?:p|hr|div|center|details|summary|ul|ol|li|h\d|table|thead|tbody|t[rdh]|pre)(?:\s[^<>]*)?/?>"
)
_BETWEEN_CELLS = re.compile(r"(?i)</t[dh]>\s*(?=<t[dh][\s>])")
_CALLOUT = re.compile(r"^\[!([\w-]+)\][+-]? ?")
_CELL_SEPARATOR = "; "
_FIXED_TEXTS = {"softbreak": " ", "hardbreak": " ", "s_open": "~~", "s_close": "~~"}


def of(markdown: str) -> str:
    """The plain text, with an empty line between its blocks."""
    blocks = [re.sub(r"(?<=\S) {2,}", " ", block).strip() for block in _blocks(shown.of(markdown))]
    return "\n\n".join(block for block in blocks if block)


def properties(values: Mapping[str, Any]) -> list[str]:
    """A note's properties as the items of a list. Empty ones are left out."""
    texts = {name: flat(value) for name, value in values.items()}
    return [f"- {name}: {text}" for name, text in texts.items() if text]


def flat(value: Any) -> str:
    """A property's value in one line, with commas between its items."""
    if isinstance(value, str):
        return " ".join(value.split())
    items = value.values() if isinstance(value, dict) else value
    texts = [flat(item) for item in items]
    return ", ".join(text for text in texts if text)


def _blocks(markdown: str) -> Iterator[str]:
    """The text of each paragraph, heading, block of code and row of a table."""
    cells: list[str] = []
    # The numbers of the items that begin with the next block.
    numbers = ""
    previous_tag = ""
    for token in _PARSER.parse(markdown):
        if "number" in token.meta:
            numbers += f"{token.meta['number']}{token.markup} "
        elif token.type == "inline" and previous_tag in ("td", "th"):
            cells.append(_cell_text(token))
        elif token.type == "inline":
            yield numbers + _EMOJI.sub("", _inline_text(token)).strip()
            numbers = ""
        elif token.type == "tr_close":
            yield _CELL_SEPARATOR.join(cells) if any(cells) else ""
            cells = []
        elif token.type in ("fence", "code_block", "list_item_close"):
            yield numbers + token.content.rstrip()
            numbers = ""
        previous_tag = token.tag


def _cell_text(token: Token) -> str:
    """A symbol that stands alone in a cell is its whole meaning."""
    text = _inline_text(token)
    return _EMOJI.sub("", text).strip() or text


def _inline_text(token: Token) -> str:
    pieces = []
    for child in token.children or ():
        if child.type == "text":
            pieces.append(_without_markup(child.content))
        elif child.type == "wikilink":
            pieces.append(parser.wikilink_label(child))
        else:
            pieces.append(_FIXED_TEXTS.get(child.type, child.content))
    return _CALLOUT.sub(lambda callout: f"{callout[1].capitalize()}: ", "".join(pieces).strip())


def _without_markup(text: str) -> str:
    text = _BETWEEN_CELLS.sub(_CELL_SEPARATOR, text)
    return _MARKUP.sub("", _BLOCK_TAG.sub(" ", text))
