"""The text in a slide's shapes, in charts and in diagrams (DrawingML)."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from cm_core.formats.readers.content import symbol_fonts
from cm_core.formats.readers.content.blocks import Block, Inline, ListItem, Paragraph, Style, Text, has_content
from cm_core.formats.readers.content.numbering import Numerals, bullet_label, numeral
from cm_core.formats.readers.ooxml import equations
from cm_core.formats.readers.ooxml.package import Member
from cm_core.formats.readers.ooxml.tree import MISSING, Node

_BULLETS = ("a:buNone", "a:buAutoNum", "a:buChar", "a:buBlip")
_NUMERALS = {"alpha": Numerals.REPEATED_LETTERS, "roman": Numerals.ROMAN}
_PUNCTUATION = {"ParenBoth": "({})", "ParenR": "{})", "Plain": "{}", "Minus": "{} -"}
# How a control character is stored.
_ESCAPED_BREAK = re.compile(r"_x000[ABD]_")


@dataclass(frozen=True)
class _Count:
    scheme: str
    start: int
    number: int


def blocks(body: Node, member: Member, inherited: Sequence[Node] = ()) -> list[Block]:
    """`inherited` has the lists of styles that apply after the text's own, the nearest first."""
    style_lists = [body.child("a:lstStyle"), *inherited]
    counts: dict[int, _Count] = {}
    found: list[Block] = []
    for paragraph in body.all("a:p"):
        level = paragraph.child("a:pPr").number("lvl")
        defaults = [styles.child(f"a:lvl{level + 1}pPr") for styles in style_lists]
        inlines = list(_inlines(paragraph, member, [default.child("a:defRPr") for default in defaults]))
        # An empty paragraph shows no number, and uses none up.
        if not has_content(inlines):
            continue
        settings = [paragraph.child("a:pPr"), *defaults]
        bullet = _nearest(settings, *_BULLETS)
        counts = _counted(counts, level, bullet)
        if bullet.tag == "a:buAutoNum":
            found.append(ListItem([Paragraph(inlines)], _label(counts[level]), level))
        elif level or (bullet and bullet.tag != "a:buNone"):
            sign = symbol_fonts.shown(bullet.get("char"), _nearest(settings, "a:buFont").get("typeface"))
            found.append(ListItem([Paragraph(inlines)], bullet_label(sign), level))
        else:
            found.append(Paragraph(inlines))
    return found


def _nearest(settings: Sequence[Node], *tags: str) -> Node:
    for setting in settings:
        for node in setting.all(*tags):
            return node
    return MISSING


def _counted(counts: dict[int, _Count], level: int, bullet: Node) -> dict[int, _Count]:
    """A count goes on past deeper paragraphs. Any other paragraph that is not numbered in the same way ends it."""
    kept = {other: count for other, count in counts.items() if other < level}
    if bullet.tag == "a:buAutoNum":
        scheme = bullet.get("type")
        start = bullet.number("startAt", 1)
        last = counts.get(level)
        number = last.number + 1 if last and (last.scheme, last.start) == (scheme, start) else start
        kept[level] = _Count(scheme, start, number)
    return kept


def _label(count: _Count) -> str:
    """A scheme has a name such as "romanUcParenR"."""
    numerals = _NUMERALS.get(count.scheme[:5], Numerals.ARABIC)
    number = numeral(count.number, numerals, is_upper="Uc" in count.scheme)
    for ending, pattern in _PUNCTUATION.items():
        if count.scheme.endswith(ending):
            return pattern.format(number)
    return f"{number}."


def _inlines(paragraph: Node, member: Member, defaults: Sequence[Node]) -> Iterator[Inline]:
    for node in paragraph.below("a:r", "a:fld", "a:br", "m:oMath"):
        if node.tag == "a:br":
            yield Text("\n")
        elif node.tag == "m:oMath":
            yield equations.of(node)
        elif node.get("type") != "slidenum":
            looks = [node.child("a:rPr"), *filter(None, defaults)]
            yield from _run(node.child("a:t").text, looks, member)


def _run(text: str, looks: Sequence[Node], member: Member) -> list[Inline]:
    look = Node("a:rPr", {})
    for other in reversed(looks):
        look.attributes |= other.attributes
    baseline = look.get("baseline")
    is_off_the_line = bool(re.search("[1-9]", baseline))
    style = Style(
        bold=look.flag("b"),
        italic=look.flag("i"),
        struck=look.get("strike", "noStrike") != "noStrike",
        raised=is_off_the_line and not baseline.startswith("-"),
        lowered=is_off_the_line and baseline.startswith("-"),
        link=member.address(looks[0].child("a:hlinkClick").get("r:id")),
    )
    # The font for symbols applies only to those in the private area.
    symbol_font = _nearest(looks, "a:sym").get("typeface")
    text = re.sub("[\uf020-\uf0ff]+", lambda match: symbol_fonts.shown(match[0], symbol_font), text)
    return symbol_fonts.inlines(_ESCAPED_BREAK.sub("\n", text), _nearest(looks, "a:latin").get("typeface"), style)
