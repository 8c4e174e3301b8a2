"""The few properties of CSS that change what a text says, such as whether it is struck or shown at all."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache, lru_cache
from typing import Any, NamedTuple

import tinycss2
from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from cm_core.formats.readers.content.blocks import Style

Properties = dict[str, str]

_SHORTHANDS = {"text-decoration": "text-decoration-line", "list-style": "list-style-type"}
_WANTED = {"display", "visibility", "vertical-align", "font-weight", "font-style", "white-space", *_SHORTHANDS.values()}
# What browsers do by themselves, and the usual names of classes, for a page that was saved without its style sheet.
_DEFAULT_SHEET = """
    s, strike, del, .line-through, .text-decoration-line-through, .strikethrough, .strike
        { text-decoration: line-through }
    sup { vertical-align: super }
    sub { vertical-align: sub }
    b, strong, dt { font-weight: bold }
    i, em { font-style: italic }
    pre, textarea, xmp, listing { white-space: pre }
    [hidden]:not([hidden=until-found]), dialog:not([open]) { display: none }
"""
# A page is read as a wide screen shows it.
_OTHER_MEDIA = re.compile(r"(?i)\A(?!.*(?:screen|all))\s*(?:only )?(?:print|speech|amzn)|\bnot\b|max-|prefers-|<")
_BOLD = re.compile(r"bold|[6-9]00")


class _Rule(NamedTuple):
    """Of two rules for one property, the one that sorts later wins."""

    is_important: bool
    is_authors: bool
    specificity: tuple[int, int, int]
    position: int
    selector: str
    properties: Properties


class Looks:
    """The properties that a page's style sheets and attributes give to each of its elements."""

    def __init__(self, tree: LexborHTMLParser, sheets: Iterable[str]) -> None:
        self._usual: dict[int, Properties] = {}
        self._important: dict[int, Properties] = {}
        rules = [*_default_rules(), *_rules("\n".join(sheets), is_authors=True)]
        for rule in sorted(rules, key=lambda rule: rule[:4]):
            by_element = self._important if rule.is_important else self._usual
            for element in _matching(tree, rule.selector):
                by_element.setdefault(element.mem_id, {}).update(rule.properties)

    def of(self, element: LexborNode) -> Properties:
        usual, important = _in_attribute(element.attrs.get("style") or "")
        identity = element.mem_id
        return self._usual.get(identity, {}) | usual | self._important.get(identity, {}) | important


def is_hidden(properties: Properties) -> bool:
    return properties.get("display") == "none" or properties.get("visibility") in ("hidden", "collapse")


def styled(inherited: Style, properties: Properties) -> Style:
    """A line through an element also runs through all that is in it, whatever those say."""
    if not properties:
        return inherited
    style = inherited
    if "line-through" in properties.get("text-decoration-line", ""):
        style = replace(style, struck=True)
    if properties.get("vertical-align") == "super":
        style = replace(style, raised=True)
    if properties.get("vertical-align") == "sub":
        style = replace(style, lowered=True)
    if "font-weight" in properties:
        style = replace(style, bold=bool(_BOLD.match(properties["font-weight"])))
    if "font-style" in properties:
        style = replace(style, italic=properties["font-style"] == "italic")
    return style


def suits_a_screen(media: str) -> bool:
    return not _OTHER_MEDIA.search(media)


@cache
def _default_rules() -> list[_Rule]:
    return _rules(_DEFAULT_SHEET, is_authors=False)


# The chapters of a book share their style sheet.
@lru_cache(maxsize=4)
def _rules(sheet: str, *, is_authors: bool) -> list[_Rule]:
    rules = []
    parsed = tinycss2.parse_stylesheet(sheet, skip_comments=True, skip_whitespace=True)
    for position, rule in enumerate(_applying(parsed)):
        for is_important, properties in enumerate(_declared(rule.content)):
            for selector in _selectors(rule.prelude) if properties else ():
                specificity = _specificity(selector)
                rules.append(_Rule(bool(is_important), is_authors, specificity, position, selector, properties))
    return rules


def _applying(rules: Iterable[Any]) -> Iterator[Any]:
    """The plain rules, with those in the blocks that hold on a screen."""
    for rule in rules:
        if rule.type == "qualified-rule":
            yield rule
        elif rule.type == "at-rule" and rule.lower_at_keyword in ("media", "layer", "supports") and rule.content:
            condition = tinycss2.serialize(rule.prelude)
            if suits_a_screen(condition):
                yield from _applying(tinycss2.parse_rule_list(rule.content, skip_comments=True, skip_whitespace=True))


@lru_cache(maxsize=1000)
def _in_attribute(declarations: str) -> tuple[Properties, Properties]:
    return _declared(declarations)


def _declared(declarations: Any) -> tuple[Properties, Properties]:
    """The usual properties, and the important ones."""
    usual: Properties = {}
    important: Properties = {}
    for declaration in tinycss2.parse_blocks_contents(declarations, skip_comments=True, skip_whitespace=True):
        if declaration.type != "declaration":
            continue
        name = _SHORTHANDS.get(declaration.lower_name, declaration.lower_name)
        if name in _WANTED:
            properties = important if declaration.important else usual
            properties[name] = tinycss2.serialize(declaration.value).strip().lower()
    return usual, important


def _selectors(prelude: Iterable[Any]) -> list[str]:
    tokens_by_selector: list[list[Any]] = [[]]
    for token in prelude:
        if token == ",":
            tokens_by_selector.append([])
        else:
            tokens_by_selector[-1].append(token)
    return [tinycss2.serialize(tokens).strip() for tokens in tokens_by_selector]


def _specificity(selector: str) -> tuple[int, int, int]:
    ids = selector.count("#")
    classes = len(re.findall(r"(?<!\\)[.\[:]", selector))
    tags = len(re.findall(r"(?:^|[\s>+~])[A-Za-z]", selector))
    return ids, classes, tags


def _matching(tree: LexborHTMLParser, selector: str) -> list[LexborNode]:
    try:
        return tree.css(selector)
    except SelectolaxError:
        # Such as ::before, which is no element.
        return []
