"""Markdown as plain text, without markup or emoji."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token

_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
_EMOJI = re.compile(
    "[\U0001f000-\U0001faff\u2600-\u27bf\u231a\u231b\u23e9-\u23fa\u2b05-\u2b07\u2b1b\u2b1c\u2b50\u2b55\u203c\u2049\u2139"
    "\u25b6\u25c0\U000e0020-\U000e007f]\u200d?|[\ufe0f\u20e3]\u200d?"
)
_WIKILINK = re.compile(r"!?\[\[(?:[^\[\]|]*\|)?([^\[\]]*)\]\]")
# HTML, and Obsidian's checkboxes, callouts and highlights. Only known tags count, since List<String> is text.
_MARKUP = re.compile(
    r"(?i)</?(?:a|b|i|u|p|br|hr|em|div|span|sub|sup|img|kbd|mark|small|strong|center|details|summary|ul|ol|li|h\d"
    r"|table|t[rdh]|code|pre)(?:\s[^<>]*)?/?>|<!--.*?-->"
    r"|^\[[ x]\] |^\[![\w-]+\][+-]? ?|==(?=\w)(?<![^\s=]==)|(?<=\w)==(?!\S)"
)


def of(markdown: str) -> str:
    """The plain text, with an empty line between its blocks."""
    if "[[" in markdown:
        markdown = _WIKILINK.sub(r"\1", markdown)
    blocks = []
    for block in _blocks(markdown):
        without_emoji = _EMOJI.sub("", block)
        if text := re.sub(r"(?<=\S) {2,}", " ", without_emoji).strip():
            blocks.append(text)
    return "\n\n".join(blocks)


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
    previous_tag = ""
    for token in _PARSER.parse(markdown):
        if token.type == "inline" and previous_tag in ("td", "th"):
            cells.append(_inline_text(token))
        elif token.type == "inline":
            yield _inline_text(token)
        elif token.type == "tr_close":
            yield "; ".join(cells)
            cells = []
        elif token.type in ("fence", "code_block"):
            yield token.content.rstrip()
        previous_tag = token.tag


def _inline_text(token: Token) -> str:
    pieces = []
    for child in token.children or ():
        if child.type == "code_inline":
            pieces.append(child.content)
        elif child.type in ("softbreak", "hardbreak"):
            pieces.append(" ")
        else:
            pieces.append(_MARKUP.sub("", child.content))
    return "".join(pieces).strip()
