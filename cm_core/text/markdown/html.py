"""A note's Markdown as HTML in which nothing runs or loads."""

import re
from collections.abc import Callable
from html import escape
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from cm_core.text.markdown import links

# Takes a link's folded target, and gives the address of that note if there is one.
Resolve = Callable[[str], str | None]

_WIKILINK = re.compile(r"!?\[\[([^\[\]\n]{1,400})\]\]")
_OUTSIDE = re.compile(r"(?i)https?://|mailto:")
_TASK = re.compile(r"(?<=<li>)(\s*<p>)?\[([ xX])\] ")


def render(markdown: str, resolve: Resolve, *, inline: bool = False) -> str:
    html: str = (_PARSER.renderInline if inline else _PARSER.render)(markdown, {"resolve": resolve})
    return _TASK.sub(lambda found: (found[1] or "") + ("☐ " if found[2] == " " else "☑ "), html)


def _wikilink(state: StateInline, silent: bool) -> bool:
    if not (found := _WIKILINK.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.push("wikilink", "", 0).content = found[1]
    state.pos = found.end()
    return True


def _show_wikilink(renderer: Any, tokens: list[Token], at: int, options: Any, env: dict[str, Resolve]) -> str:
    typed = tokens[at].content
    return _opening(f"[[{typed}]]", env) + escape(typed.rpartition("|")[2].lstrip("#")) + "</a>"


def _show_link(renderer: Any, tokens: list[Token], at: int, options: Any, env: dict[str, Resolve]) -> str:
    if _OUTSIDE.match(address := str(tokens[at].attrs["href"])):
        return f'<a href="{escape(address)}" target="_blank" rel="noopener noreferrer">'
    return _opening(f"[](<{address}>)", env)


def _opening(link: str, env: dict[str, Resolve]) -> str:
    address = next(map(env["resolve"], links.find(link, {})), None)
    return f'<a href="{escape(address)}">' if address else '<a class="missing">'


def _show_image(renderer: Any, tokens: list[Token], at: int, options: Any, env: Any) -> str:
    return f'<span class="image">![{escape(tokens[at].content)}]({escape(str(tokens[at].attrs["src"])[:200])})</span>'


# With no HTML of its own, and no style attributes, which the page's policy forbids.
_PARSER = MarkdownIt("commonmark", {"html": False, "breaks": True}).enable(["table", "strikethrough"])
_PARSER.inline.ruler.before("link", "wikilink", _wikilink)
_PARSER.add_render_rule("wikilink", _show_wikilink)
_PARSER.add_render_rule("link_open", _show_link)
_PARSER.add_render_rule("image", _show_image)
_PARSER.add_render_rule("th_open", lambda *_: "<th>")
_PARSER.add_render_rule("td_open", lambda *_: "<td>")
