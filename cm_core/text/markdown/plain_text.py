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
# Known tags only, since List<String> is text.
_MARKUP = re.compile(
    r"(?i)</?(?:a|b|i|u|p|br|hr|em|div|span|sub|sup|img|kbd|mark|small|strong|center|details|summary|ul|ol|li|h\d"
    r"|table|t[rdh]|code|pre)(?:\s[^<>]*)?/?>|<!--.*?-->"
    r"|^\[[ x]\] |^\[![\w-]+\][+-]? ?|==(?=\w)(?<![^\s=]==)|(?<=\w)==(?!\S)"
)


def of(markdown: str) -> str:
    blocks, row = list[str](), list[str]()
    tokens = _PARSER.parse(_WIKILINK.sub(r"\1", markdown) if "[[" in markdown else markdown)
    for before, token in zip([None, *tokens], tokens, strict=False):
        if token.type == "inline":
            (row if before and before.tag in ("td", "th") else blocks).append("".join(_inline(token)).strip())
        elif token.type == "tr_close":
            blocks.append("; ".join(row))
            row = []
        elif token.type in ("fence", "code_block"):
            blocks.append(token.content.rstrip())
    lines = (re.sub(r"(?<=\S) {2,}", " ", _EMOJI.sub("", block)).strip() for block in blocks)
    return "\n\n".join(filter(None, lines))


def properties(values: Mapping[str, Any]) -> list[str]:
    """As the items of a list."""
    return [f"- {name}: {text}" for name, value in values.items() if (text := flat(value))]


def flat(value: Any) -> str:
    if isinstance(value, str):
        return " ".join(value.split())
    return ", ".join(filter(None, map(flat, value.values() if isinstance(value, dict) else value)))


def _inline(token: Token) -> Iterator[str]:
    for child in token.children or ():
        if child.type == "code_inline":
            yield child.content
        else:
            yield " " if child.type.endswith("break") else _MARKUP.sub("", child.content)
