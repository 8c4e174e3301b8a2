"""Gives each element the few properties of CSS that change what its text says, such as whether it is struck."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from cm_core.formats.readers.content.blocks import Style
from cm_core.formats.readers.web import sheets
from cm_core.formats.readers.web.leaves import attribute
from cm_core.formats.readers.web.lengths import FontSize
from cm_core.formats.readers.web.sheets import Declared, Properties, Rule
from cm_core.formats.readers.web.variables import Variables

# What browsers do by themselves, and the usual names of classes, for a page that was saved without its style sheet.
_DEFAULT_SHEET = """
    s, strike, del, .line-through, .text-decoration-line-through, .strikethrough, .strike
        { text-decoration: line-through }
    sup { vertical-align: super }
    sub { vertical-align: sub }
    sup, sub, small { font-size: smaller }
    h1 { font-size: 2em }
    h2 { font-size: 1.5em }
    b, strong, dt { font-weight: bold }
    i, em { font-style: italic }
    pre, textarea, xmp, listing { white-space: pre }
    q::before { content: open-quote }
    q::after { content: close-quote }
    address, article, aside, blockquote, body, center, dd, details, dialog, dir, div, dl, dt, fieldset, figcaption,
    figure, footer, form, h1, h2, h3, h4, h5, h6, header, hgroup, hr, html, legend, main, menu, nav, ol, p, pre,
    section, summary, table, ul { display: block }
    li { display: list-item }
    button, label { display: inline-block }
    caption, thead, tbody, tfoot, tr, td, th { display: table-cell }
    [hidden]:not([hidden=until-found]), dialog:not([open]) { display: none }
"""
_BOLD = re.compile(r"bold|[6-9]00")
_KEEP_THEIR_CASE = ("content", "counter-reset", "counter-increment", "counter-set", "list-style-type")
_TAG_AND_NAME = re.compile(r"([a-z][a-z\d]*)?([.#][\w-]+)?")
_IN_BRACKETS = re.compile(r"[(\[].*[)\]]")
_NAME = re.compile(r"(?<!\\)[.#][\w-]+(?![\w\\-])")
# So many elements are quicker to ask one by one.
_FEW = 8


class Look(NamedTuple):
    properties: Properties
    size: FontSize
    variables: Variables

    def get(self, name: str) -> str:
        return self.properties.get(name, "")


class Looks:
    """The properties that a page's style sheets and attributes give to each of its elements."""

    def __init__(self, tree: LexborHTMLParser, sheet: str) -> None:
        # Rules that strike or add text, and of which it is not known where they hold.
        self.unapplied: list[str] = []
        self._tree = tree
        self._named: dict[str, list[LexborNode]] = defaultdict(list)
        elements = list(_elements(tree))
        for element in elements:
            for name in _names(element):
                self._named[name].append(element)
        self._names_in_lower_case = {name.lower() for name in self._named}

        self._rules: dict[tuple[int, str], list[Rule]] = defaultdict(list)
        for rule in [*sheets.rules(_DEFAULT_SHEET), *sheets.rules(sheet)]:
            for element in self._matching(rule):
                self._rules[element.mem_id, rule.part].append(rule)

        self._looks: dict[int, Look] = {}
        for element in elements:
            self._looks[element.mem_id] = self._computed(element)

    def of(self, element: LexborNode | None) -> Look:
        return self._looks.get(element.mem_id if element else 0) or Look({}, FontSize(), Variables())

    def of_part(self, element: LexborNode, part: str) -> Look | None:
        """The look of "before", "after" or "marker", if the styles give that any content."""
        rules = self._rules.get((element.mem_id, part))
        if not rules or not any("content" in rule.declared.properties for rule in rules):
            return None
        look = _look([rule.declared for rule in rules], self.of(element))
        has_content = look.get("content").lower() not in ("", "none", "normal", "initial", "unset", "inherit")
        return look if has_content and look.get("display") != "none" else None

    def _computed(self, element: LexborNode) -> Look:
        rules = self._rules.get((element.mem_id, ""), [])
        declared = [rule.declared for rule in rules]
        if style := element.attrs.get("style"):
            usual, important = sheets.in_attribute(style)
            declared.insert(sum(not rule.is_important for rule in rules), usual)
            declared.append(important)
        look = _look(declared, self.of(element.parent))
        return look._replace(size=FontSize(look.size.own, look.size.own)) if element.tag == "html" else look

    def _matching(self, rule: Rule) -> list[LexborNode]:
        """A search of the whole tree is the last resort, since a page may have a rule for each of its elements."""
        needed = _NAME.findall(_IN_BRACKETS.sub(" ", rule.selector).lower())
        if not self._names_in_lower_case.issuperset(needed):
            return []
        found = self._selected(rule.selector)
        if found is None or (found and rule.is_uncertain):
            if _changes_the_text(rule):
                self.unapplied.append(rule.selector)
            return []
        return found

    def _selected(self, selector: str) -> list[LexborNode] | None:
        if simple := _TAG_AND_NAME.fullmatch(selector):
            tag, name = simple.groups()
            if not name or name in self._named:
                return [element for element in self._named.get(name or tag, []) if tag in (None, element.tag)]
        # The names in its last part are those of the element itself.
        last_part = re.split(r"[\s>+~]", _IN_BRACKETS.sub(" ", selector))[-1]
        candidates = min((self._named.get(name, []) for name in _NAME.findall(last_part)), key=len, default=[])
        try:
            if 0 < len(candidates) <= _FEW:
                return [one for one in candidates if any(found.mem_id == one.mem_id for found in one.css(selector))]
            return self._tree.css(selector)
        except SelectolaxError:
            # Most are about a state that a page at rest is not in, or a part such as a scroll bar.
            return None if re.search(r":(?:lang|dir)\(|::?first-l", selector) else []


def is_hidden(element: LexborNode, look: Look) -> bool:
    """A tab is only a click away. And pages hide an equation's MathML, to show a picture of it."""
    if look.get("display") != "none" and look.get("visibility") not in ("hidden", "collapse"):
        return False
    return attribute(element, "role") != "tabpanel" and "mathml" not in attribute(element, "class")


def styled(inherited: Style, look: Look) -> Style:
    """A line through an element also runs through all that is in it, whatever those say."""
    style = inherited
    if "line-through" in look.get("text-decoration-line"):
        style = replace(style, struck=True)
    if weight := look.get("font-weight"):
        style = replace(style, bold=bool(_BOLD.match(weight)))
    if slant := look.get("font-style"):
        style = replace(style, italic=slant == "italic")
    return style


def _elements(tree: LexborHTMLParser) -> Iterator[LexborNode]:
    return (node for node in (tree.root.traverse() if tree.root else ()) if node.is_element_node)


def _names(element: LexborNode) -> set[str]:
    """The simplest selectors that it matches."""
    classes = [f".{name}" for name in attribute(element, "class").split()]
    return {(element.tag or "").lower(), f"#{attribute(element, 'id')}", *classes}


def _look(cascade: Iterable[Declared], inherited: Look) -> Look:
    stated: Properties = {}
    own_variables = []
    for declared in cascade:
        stated |= declared.properties
        if declared.variables:
            own_variables.append(declared.variables)
    variables = Variables(own_variables, inherited.variables) if own_variables else inherited.variables

    properties = {}
    for name, value in stated.items():
        if whole := variables.put_into(value):
            properties[name] = whole if name in _KEEP_THEIR_CASE else whole.lower()
    size = inherited.size.changed_to(properties["font-size"]) if "font-size" in properties else inherited.size
    return Look(properties, size, variables)


def _changes_the_text(rule: Rule) -> bool:
    properties = rule.declared.properties
    adds_words = re.search(r"""["']\s*\w|counter|attr""", properties.get("content", ""))
    return bool(adds_words) or "line-through" in properties.get("text-decoration-line", "")
