"""Works out what text looks like, through the styles that it inherits from."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from cm_core.formats.readers.content.blocks import PLAIN, Style
from cm_core.formats.readers.opendocument import list_styles
from cm_core.formats.readers.opendocument.list_styles import ListStyle
from cm_core.formats.readers.sheets.xml_elements import Element, attribute, name_of

# The elements that `Styles.add` takes.
DEFINITIONS = ("style", "font-face", "list-style", "outline-style")
# Styles may be based on each other in a circle.
_LONGEST_CHAIN = 50
_BOLD = re.compile(r"bold|[6-9]00")
# How far text is moved off the line, and its size, both in percent.
_POSITION = re.compile(r"(?P<height>super|sub|[-+]?\d*\.?\d+)%?(?:\s+(?P<size>\d*\.?\d+)%)?")
_NAMED_HEIGHTS = {"super": 33.0, "sub": -33.0}
_LEAST_HEIGHT = 20
_FULL_SIZE = 100


@dataclass(frozen=True)
class Look:
    style: Style = PLAIN
    font: str = ""
    is_hidden: bool = False
    # By a tracked change, whatever the styles say.
    is_deleted: bool = False

    @property
    def of_inner_text(self) -> "Look":
        """What a footnote or a text box takes over from the text in which it is anchored."""
        return Look(is_deleted=self.is_deleted)


PLAIN_LOOK = Look()
DELETED = Look(is_deleted=True)


@dataclass(frozen=True)
class _Definition:
    # As it is displayed. A style that only holds the direct formatting of some text has none.
    name: str
    parent: str
    # Its attributes and those of its properties, by their names without a namespace.
    settings: dict[str, str]
    # That of a shape's text.
    list_style: ListStyle


class Styles:
    """A style is known by its family, such as "paragraph", and its name."""

    def __init__(self, *, has_emphasis: bool = True) -> None:
        self.lists: dict[str, ListStyle] = {}
        # The list style that numbers the headings.
        self.outline_name = ""
        self._has_emphasis = has_emphasis
        self._definitions: dict[tuple[str, str], _Definition] = {}
        self._font_families: dict[str, str] = {}
        self._settings: dict[tuple[str, str], dict[str, str]] = {}
        self._looks: dict[tuple[str, str, Look], Look] = {}

    @classmethod
    def of(cls, named: Element, automatic: Element) -> "Styles":
        """From two roots. The content and the master pages each have automatic styles, whose names may be the same."""
        styles = cls()
        paths = [(named, "font-face-decls"), (named, "styles"), (automatic, "font-face-decls")]
        for root, group in [*paths, (automatic, "automatic-styles")]:
            for element in root.iterfind(f"{{*}}{group}/*"):
                styles.add(element)
        return styles

    def add(self, element: Element) -> None:
        name = attribute(element, "name")
        match name_of(element):
            case "style":
                definition = _definition(element)
                self._definitions[attribute(element, "family"), name] = definition
                # A condition in a sheet names a style as it is displayed.
                self._definitions.setdefault((attribute(element, "family"), definition.name or name), definition)
            case "font-face":
                self._font_families[name] = attribute(element, "font-family").strip("'\"")
            case "list-style":
                self.lists[name] = list_styles.levels(element)
            case "outline-style":
                self.outline_name = name or "Outline"
                self.lists[self.outline_name] = list_styles.levels(element)

    def settings(self, family: str, name: str) -> dict[str, str]:
        """Its own, and those that it inherits."""
        if (family, name) not in self._settings:
            settings: dict[str, str] = {}
            for definition in self._chain(family, name):
                settings = definition.settings | settings
            self._settings[family, name] = settings
        return self._settings[family, name]

    def shown_name(self, family: str, name: str) -> str:
        """In lower case."""
        last = name
        for definition in self._chain(family, name):
            last = definition.name or definition.parent
            if definition.name:
                break
        return last.replace("_20_", " ").lower()

    def list_style(self, family: str, name: str) -> ListStyle:
        return next((found.list_style for found in self._chain(family, name) if found.list_style), {})

    def look(self, family: str, name: str, around: Look = PLAIN_LOOK) -> Look:
        """What the style does not set stays as it is around it."""
        key = (family, name, around)
        if key not in self._looks:
            self._looks[key] = self._look(self.settings(family, name), around)
        return self._looks[key]

    def _chain(self, family: str, name: str) -> Iterator[_Definition]:
        for _ in range(_LONGEST_CHAIN):
            definition = self._definitions.get((family, name))
            if not definition:
                return
            yield definition
            name = definition.parent

    def _look(self, settings: dict[str, str], around: Look) -> Look:
        style = around.style
        # LibreOffice may write either without the other.
        if line := settings.get("text-line-through-style") or settings.get("text-line-through-type"):
            style = replace(style, struck=line != "none")
        if position := settings.get("text-position"):
            height = _height(position)
            style = replace(style, raised=height > 0, lowered=height < 0)
        if self._has_emphasis and "font-weight" in settings:
            style = replace(style, bold=bool(_BOLD.fullmatch(settings["font-weight"])))
        if self._has_emphasis and "font-style" in settings:
            style = replace(style, italic=settings["font-style"] != "normal")
        font = settings.get("font-name", around.font)
        is_hidden = settings["display"] == "none" if "display" in settings else around.is_hidden
        return Look(style, self._font_families.get(font) or font, is_hidden, around.is_deleted)


def _definition(style: Element) -> _Definition:
    settings: dict[str, str] = {}
    for element in (style, *(child for child in style if name_of(child).endswith("-properties"))):
        settings |= {str(key).rpartition("}")[2]: str(value) for key, value in element.items()}
    if "font-family" in settings:
        settings.setdefault("font-name", settings["font-family"].strip("'\""))
    is_automatic = name_of(style.getparent()) == "automatic-styles"
    name = "" if is_automatic else attribute(style, "display-name") or attribute(style, "name")
    own_list = style.find("{*}graphic-properties/{*}list-style")
    list_style = {} if own_list is None else list_styles.levels(own_list)
    return _Definition(name, attribute(style, "parent-style-name"), settings, list_style)


def _height(position: str) -> float:
    """0 for text that is no index: it has its full size, and is moved by less than a fifth of that."""
    match = _POSITION.match(position.strip())
    if not match:
        return 0
    height = _NAMED_HEIGHTS.get(match["height"]) or float(match["height"])
    is_smaller = float(match["size"] or 0) < _FULL_SIZE
    return height if is_smaller or abs(height) >= _LEAST_HEIGHT else 0
