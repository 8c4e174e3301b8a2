"""A note's Markdown as HTML in which nothing runs or loads."""

import re
from collections.abc import Callable
from html import escape
from typing import Any

from markdown_it.token import Token

from cm_core.text.markdown import links, parser

# Takes a link's folded target, and gives the address of that note if there is one.
Resolve = Callable[[str], str | None]

_EXTERNAL_ADDRESS = re.compile(r"(?i)https?://|mailto:")
_CHECKBOX = re.compile(r"(<li(?: value=\"\d+\")?>(?:\s*<p>)?)\[([ xX])\] ")
_MAX_SHOWN_ADDRESS_LENGTH = 200


def render(markdown: str, resolve: Resolve, *, inline: bool = False) -> str:
    """Renders what is `shown` of a note, or with `inline`, a single line with no paragraph around it."""
    render_with = _PARSER.renderInline if inline else _PARSER.render
    html: str = render_with(markdown, {"resolve": resolve})
    return _CHECKBOX.sub(_show_checkbox, html)


def _show_checkbox(match: re.Match[str]) -> str:
    tags, tick = match.groups()
    box = "☐" if tick == " " else "☑"
    return f"{tags}{box} "


def _show_item(renderer: Any, tokens: list[Token], index: int, options: Any, env: Any) -> str:
    """A browser counts up by itself, so it has to be told where the numbers jump."""
    item = tokens[index]
    if item.meta.get("jumps"):
        item.attrSet("value", item.meta["number"])
    return str(renderer.renderToken(tokens, index, options, env))


def _show_verbatim(renderer: Any, tokens: list[Token], index: int, options: Any, env: Any) -> str:
    return escape(tokens[index].content)


def _show_wikilink(renderer: Any, tokens: list[Token], index: int, options: Any, env: dict[str, Resolve]) -> str:
    link = tokens[index]
    return _link_to_note(f"[[{link.content}]]", env) + escape(parser.wikilink_label(link)) + "</a>"


def _show_link(renderer: Any, tokens: list[Token], index: int, options: Any, env: dict[str, Resolve]) -> str:
    address = str(tokens[index].attrs["href"])
    if _EXTERNAL_ADDRESS.match(address):
        return f'<a href="{escape(address)}" target="_blank" rel="noopener noreferrer">'
    return _link_to_note(f"[](<{address}>)", env)


def _link_to_note(link: str, env: dict[str, Resolve]) -> str:
    """The opening tag for a link that is given as Markdown."""
    targets = list(links.find(link, {}))
    address = env["resolve"](targets[0]) if targets else None
    return f'<a href="{escape(address)}">' if address else '<a class="missing">'


def _show_image(renderer: Any, tokens: list[Token], index: int, options: Any, env: Any) -> str:
    """Shows an image as its Markdown, so that nothing is fetched."""
    description = escape(tokens[index].content)
    address = escape(str(tokens[index].attrs["src"])[:_MAX_SHOWN_ADDRESS_LENGTH])
    return f'<span class="image">![{description}]({address})</span>'


# A note's own HTML is shown as text. Cells get no style attribute, which the page's policy forbids.
_PARSER = parser.new(breaks=True)
_PARSER.add_render_rule("list_item_open", _show_item)
_PARSER.add_render_rule("verbatim", _show_verbatim)
_PARSER.add_render_rule("wikilink", _show_wikilink)
_PARSER.add_render_rule("link_open", _show_link)
_PARSER.add_render_rule("image", _show_image)
_PARSER.add_render_rule("th_open", lambda *_: "<th>")
_PARSER.add_render_rule("td_open", lambda *_: "<td>")
