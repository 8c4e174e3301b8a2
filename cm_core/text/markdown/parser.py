"""The Markdown parser behind plain text and HTML. It keeps what CommonMark alone would drop from a note."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, reference
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

# A formula, and the stars in 2*3*4 or 2**10, are not emphasis.
_VERBATIM = re.compile(r"\$\$[^$]{1,2000}\$\$|\$(?!\s)[^$\n`]{1,400}(?<![\s\\*])\$(?!\d)|(?<=\d)\*{1,2}(?=\d)")
_LINE_BREAK = re.compile(r"(?i)<br ?/?>")
_WIKILINK = re.compile(r"!?\[\[([^\[\]\n]{1,400})\]\]")


def new(*, breaks: bool = False) -> MarkdownIt:
    """Its own tokens are `wikilink` and `verbatim`. Each item of a numbered list has its number in `meta`."""
    parser = MarkdownIt("commonmark", {"html": False, "breaks": breaks}).enable(["table", "strikethrough"])
    parser.block.ruler.at("reference", _reference_but_no_footnote)
    parser.inline.ruler.before("link", "wikilink", _wikilink)
    parser.inline.ruler.before("emphasis", "verbatim", _verbatim)
    parser.inline.ruler.before("emphasis", "line_break", _line_break)
    parser.core.ruler.push("numbers", _number_items)
    return parser


def wikilink_label(token: Token) -> str:
    return token.content.rpartition("|")[2].lstrip("#")


def _reference_but_no_footnote(state: StateBlock, line: int, last_line: int, silent: bool) -> bool:
    """`[^1]: Ibid.` would pass for the address of a link, and vanish."""
    is_footnote = state.src.startswith("[^", state.bMarks[line] + state.tShift[line])
    return not is_footnote and reference(state, line, last_line, silent)


def _wikilink(state: StateInline, silent: bool) -> bool:
    return _take(_WIKILINK, "wikilink", state, silent, group=1)


def _verbatim(state: StateInline, silent: bool) -> bool:
    return _take(_VERBATIM, "verbatim", state, silent)


def _line_break(state: StateInline, silent: bool) -> bool:
    """A table's cell has no other way to break a line."""
    return _take(_LINE_BREAK, "hardbreak", state, silent)


def _take(pattern: re.Pattern[str], token_type: str, state: StateInline, silent: bool, group: int = 0) -> bool:
    """Makes a token of what the pattern matches here. With `silent`, markdown-it only asks whether there is one."""
    match = pattern.match(state.src, state.pos, state.posMax)
    if not match:
        return False
    if not silent:
        state.push(token_type, "", 0).content = match[group]
    state.pos = match.end()
    return True


def _number_items(state: StateCore) -> None:
    """An item has the number that was typed. Only a list in which all are the same counts up by itself."""
    for items in _numbered_lists(state.tokens):
        typed = [int(item.info) for item in items]
        counts_up = len(set(typed)) == 1
        for position, item in enumerate(items):
            item.meta["number"] = typed[0] + position if counts_up else typed[position]
            item.meta["jumps"] = position > 0 and item.meta["number"] != items[position - 1].meta["number"] + 1


def _numbered_lists(tokens: list[Token]) -> Iterator[list[Token]]:
    open_lists: list[list[Token]] = []
    for token in tokens:
        if token.type == "ordered_list_open":
            open_lists.append([])
        elif token.type == "ordered_list_close":
            yield open_lists.pop()
        elif token.type == "list_item_open" and token.info:
            open_lists[-1].append(token)
