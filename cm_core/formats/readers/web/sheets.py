"""Reads style sheets into flat rules, with only the properties that change what a text says."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import tinycss2

from cm_core.model.errors import BadInput

Properties = dict[str, str]

_OTHER_NAMES = {
    "text-decoration": "text-decoration-line",
    "list-style": "list-style-type",
    "margin-inline-start": "margin-left",
    "margin-inline-end": "margin-right",
    "padding-inline-start": "padding-left",
    "padding-inline-end": "padding-right",
}
_WANTED = {
    *("display", "visibility", "opacity", "white-space", "float", "position", "top", "bottom", "transform"),
    *("vertical-align", "font-weight", "font-style", "font-size", "font-family", "font-variant-position"),
    *("font-feature-settings", "content", "counter-reset", "counter-increment", "counter-set", *_OTHER_NAMES.values()),
}
# A page is read as a wide screen shows it.
_OTHER_MEDIA = re.compile(r"(?i)\A(?!.*(?:screen|all))\s*(?:only )?(?:print|speech|amzn)|\bnot\b|max-|prefers-|<")
_PSEUDO_ELEMENT = re.compile(r"(?i)(?<!\\)::?(before|after|marker)\Z")
_WEIGHS_NOTHING = re.compile(r":where\((?:[^()]|\([^()]*\))*\)|:(?:is|not|has)(?=\()|\\.")
_IMPORT = re.compile(r"""(?i)@import\s*(?:url\(\s*)?["']?([^"'()\s;]+)["']?\s*\)?([^;{}@]*);""")
_COMMENT = re.compile(r"(?s)/\*.*?(?:\*/|\Z)")
# Each level of nesting can multiply the selectors.
_MAX_SELECTORS_LENGTH = 100_000


class Declared(NamedTuple):
    properties: Properties
    variables: Properties


class Rule(NamedTuple):
    is_important: bool
    is_outside_layers: bool
    specificity: tuple[int, int, int]
    selector: str
    # "before", "after" or "marker", and empty for the element itself.
    part: str
    declared: Declared
    # Whether it holds depends on what is not worked out here, such as the width of a container.
    is_uncertain: bool


class _Surroundings(NamedTuple):
    selectors: Sequence[str] = ()
    is_in_layer: bool = False
    is_uncertain: bool = False


# The chapters of a book share their style sheet.
@lru_cache(maxsize=4)
def rules(sheet: str) -> list[Rule]:
    """Of two rules for one property, the later one wins."""
    parsed = tinycss2.parse_stylesheet(sheet, skip_comments=True, skip_whitespace=True)
    return sorted(_flattened(parsed, _Surroundings()), key=lambda rule: rule[:3])


@lru_cache(maxsize=1000)
def in_attribute(declarations: str) -> tuple[Declared, Declared]:
    """What is declared as usual, and what as important."""
    return _declared(_contents(declarations))


def imports(sheet: str) -> list[str]:
    """The addresses of the sheets that this one takes in."""
    return [address for address, media in _IMPORT.findall(_COMMENT.sub("", sheet)) if suits_a_screen(media)]


def suits_a_screen(media: str) -> bool:
    return not _OTHER_MEDIA.search(media)


def tokens(value: str) -> list[Any]:
    return _without_spaces(tinycss2.parse_component_value_list(value, skip_comments=True))


def between_commas(listed: Iterable[Any]) -> list[str]:
    groups: list[list[Any]] = [[]]
    for token in listed:
        if token == ",":
            groups.append([])
        else:
            groups[-1].append(token)
    return [tinycss2.serialize(group).strip() for group in groups]


def _without_spaces(listed: Iterable[Any]) -> list[Any]:
    return [token for token in listed if token.type != "whitespace"]


def _contents(block: Any) -> list[Any]:
    return list(tinycss2.parse_blocks_contents(block, skip_comments=True, skip_whitespace=True))


def _flattened(contents: list[Any], around: _Surroundings) -> Iterator[Rule]:
    for is_important, declared in enumerate(_declared(contents)):
        for selector in around.selectors if any(declared) else ():
            yield _rule(selector, declared, around, is_important=bool(is_important))
    for rule in contents:
        if inside := _inside(rule, around):
            yield from _flattened(_contents(rule.content), inside)


def _inside(rule: Any, around: _Surroundings) -> _Surroundings | None:
    """None for what is no block of rules, or does not hold on a screen."""
    if rule.type == "qualified-rule":
        return around._replace(selectors=_nested(between_commas(rule.prelude), around.selectors))
    if rule.type != "at-rule" or not rule.content:
        return None
    match rule.lower_at_keyword:
        case "layer":
            return around._replace(is_in_layer=True)
        case "container" | "scope":
            return around._replace(is_uncertain=True)
        case "media" | "supports" if suits_a_screen(tinycss2.serialize(rule.prelude)):
            return around
    return None


def _nested(selectors: list[str], parents: Sequence[str]) -> list[str]:
    if not parents:
        return selectors
    whole = []
    length = 0
    for selector in selectors:
        relative = selector if re.search(r"(?<!\\)&", selector) else f"& {selector}"
        first, *others = re.split(r"(?<!\\)&", relative)
        for parent in parents:
            length += len(relative) + len(parent) * len(others)
            if length > _MAX_SELECTORS_LENGTH:
                raise BadInput("Its styles are nested too deeply.")
            start = f"{first}:is({parent})" if first else parent
            whole.append(start + f":is({parent})".join(others))
    return whole


def _rule(selector: str, declared: Declared, around: _Surroundings, *, is_important: bool) -> Rule:
    part = ""
    if pseudo_element := _PSEUDO_ELEMENT.search(selector):
        part = pseudo_element[1].lower()
        selector = selector[: pseudo_element.start()]
        if selector[-1:] in " >+~":
            selector += "*"
    specificity = _specificity(selector)
    return Rule(is_important, not around.is_in_layer, specificity, selector, part, declared, around.is_uncertain)


def _specificity(selector: str) -> tuple[int, int, int]:
    selector = _WEIGHS_NOTHING.sub("", selector)
    ids = selector.count("#")
    classes = len(re.findall(r"[.\[:]", selector))
    tags = len(re.findall(r"(?:^|[\s>+~(])[A-Za-z]", selector))
    return ids, classes, tags


def _declared(contents: Iterable[Any]) -> tuple[Declared, Declared]:
    usual, important = Declared({}, {}), Declared({}, {})
    for declaration in contents:
        if declaration.type != "declaration":
            continue
        declared = important if declaration.important else usual
        if declaration.name.startswith("--"):
            declared.variables[declaration.name] = tinycss2.serialize(declaration.value).strip()
        else:
            declared.properties.update(_longhands(declaration.lower_name, declaration.value))
    return usual, important


def _longhands(name: str, value: list[Any]) -> Properties:
    name = _OTHER_NAMES.get(name, name)
    if name in _WANTED:
        return {name: tinycss2.serialize(value).strip()}
    if name == "font":
        sizes = [token for token in value if token.type in ("dimension", "percentage")]
        return {"font-size": sizes[0].serialize()} if sizes else {}
    if name not in ("margin", "padding", "margin-inline", "padding-inline"):
        return {}
    sides = [token.serialize() for token in _without_spaces(value)] or ["0"]
    if name.endswith("-inline"):
        name, left, right = name.removesuffix("-inline"), sides[0], sides[-1]
    else:
        right = sides[:2][-1]
        left = sides[3] if sides[3:] else right
    return {f"{name}-left": left, f"{name}-right": right}
