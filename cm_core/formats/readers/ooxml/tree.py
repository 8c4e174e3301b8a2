"""Office's XML as a tree in which a name has its usual prefix, such as "w:p", however the file spells it."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from xml.parsers import expat

from cm_core.model.errors import BadInput

# Each of these has two namespaces: the usual one, and that of the files which are saved as "Strict".
_STANDARD_PREFIXES = {
    "a": "drawingml/main",
    "c": "drawingml/chart",
    "dgm": "drawingml/diagram",
    "m": "officeDocument/math",
    "p": "presentationml/main",
    "pic": "drawingml/picture",
    "r": "officeDocument/relationships",
    "w": "wordprocessingml/main",
    "wp": "drawingml/wordprocessingDrawing",
}
_PREFIXES = {
    "http://schemas.microsoft.com/office/drawing/2010/main": "a14",
    "http://schemas.microsoft.com/office/drawing/2014/chartex": "cx",
    "http://schemas.microsoft.com/office/powerpoint/2010/main": "p14",
    "http://schemas.microsoft.com/office/powerpoint/2018/8/main": "p188",
    "http://schemas.microsoft.com/office/word/2010/wordml": "w14",
    "http://schemas.microsoft.com/office/word/2010/wordprocessingCanvas": "wpc",
    "http://schemas.microsoft.com/office/word/2010/wordprocessingGroup": "wpg",
    "http://schemas.microsoft.com/office/word/2010/wordprocessingShape": "wps",
    "http://schemas.microsoft.com/office/word/2012/wordml": "w15",
    "http://schemas.openxmlformats.org/markup-compatibility/2006": "mc",
    "urn:schemas-microsoft-com:office:office": "o",
    "urn:schemas-microsoft-com:vml": "v",
}
for _prefix, _path in _STANDARD_PREFIXES.items():
    _PREFIXES[f"http://schemas.openxmlformats.org/{_path.replace('/', '/2006/')}"] = _prefix
    _PREFIXES[f"http://purl.oclc.org/ooxml/{_path}"] = _prefix
_FALSE = ("0", "false", "off")


class Node:
    """An element. Looking for one that is not there gives `MISSING`, which is false and has nothing in it."""

    __slots__ = ("attributes", "children", "tag", "text")

    def __init__(self, tag: str, attributes: dict[str, str]) -> None:
        self.tag = tag
        self.attributes = attributes
        self.children: list[Node] = []
        self.text = ""

    def __bool__(self) -> bool:
        return self is not MISSING

    def child(self, tag: str, *deeper: str) -> "Node":
        for child in self.children:
            if child.tag == tag:
                return child.child(*deeper) if deeper else child
        return MISSING

    def all(self, *tags: str) -> list["Node"]:
        return [child for child in self.children if child.tag in tags]

    def below(self, *tags: str) -> Iterator["Node"]:
        """The elements with these names at any depth, but not those within one of them."""
        waiting = self.children[::-1]
        while waiting:
            node = waiting.pop()
            if node.tag in tags:
                yield node
            else:
                waiting += reversed(node.children)

    def first(self, *tags: str) -> "Node":
        return next(self.below(*tags), MISSING)

    def get(self, attribute: str, default: str = "") -> str:
        return self.attributes.get(attribute, default)

    def number(self, attribute: str, default: int = 0) -> int:
        try:
            return int(self.attributes[attribute])
        except (KeyError, ValueError):
            return default

    def flag(self, attribute: str, default: bool = False) -> bool:
        return self.attributes[attribute] not in _FALSE if attribute in self.attributes else default

    @property
    def value(self) -> str:
        """Most settings are an element with one attribute, "val"."""
        return self.get(self._value_attribute) or self.get("val")

    @property
    def is_on(self) -> bool:
        """A switch is on if it is there, unless its value says otherwise."""
        return bool(self) and self.value not in _FALSE

    @property
    def _value_attribute(self) -> str:
        return f"{self.tag.partition(':')[0]}:val"


MISSING = Node("", {})


def element(tag: str, *children: Node, attributes: Mapping[str, object] | None = None) -> Node:
    """For what is translated from another notation."""
    node = Node(tag, {name: str(value) for name, value in (attributes or {}).items()})
    node.children += children
    return node


def setting(tag: str, value: object) -> Node:
    return element(tag, attributes={f"{tag.partition(':')[0]}:val": value})


def parse(xml: bytes) -> Node:
    """The root. Where the file offers something in several forms, the tree has only one of them."""
    builder = _Builder()
    parser = expat.ParserCreate(namespace_separator=" ")
    parser.buffer_text = True
    parser.StartDoctypeDeclHandler = _refuse_document_type
    parser.StartNamespaceDeclHandler = builder.declare
    parser.StartElementHandler = builder.start
    parser.EndElementHandler = builder.end
    parser.CharacterDataHandler = builder.texts.append
    parser.Parse(xml, True)
    return builder.open[0].children[0]


class _Builder:
    def __init__(self) -> None:
        self.open = [Node("", {})]
        self.texts: list[str] = []
        self._understood: set[str | None] = set()

    def declare(self, prefix: str | None, namespace: str | None) -> None:
        # Each new kind of chart has a namespace of its own.
        if namespace and (namespace in _PREFIXES or namespace.endswith("/chartex")):
            self._understood.add(prefix)

    def start(self, name: str, attributes: dict[str, str]) -> None:
        self.texts.clear()
        self.open.append(Node(_prefixed(name), {_prefixed(key): value for key, value in attributes.items()}))

    def end(self, name: str) -> None:
        node = self.open.pop()
        node.text = "".join(self.texts)
        self.texts.clear()
        if node.tag == "mc:AlternateContent":
            self.open[-1].children += self._chosen_form(node).children
        else:
            self.open[-1].children.append(node)

    def _chosen_form(self, alternatives: Node) -> Node:
        for choice in alternatives.all("mc:Choice"):
            if self._understood.issuperset(choice.get("Requires").split()):
                return choice
        return alternatives.child("mc:Fallback") or alternatives.child("mc:Choice")


@lru_cache(maxsize=4096)
def _prefixed(name: str) -> str:
    """A name from a namespace that is not listed has no prefix."""
    namespace, _, local_name = name.rpartition(" ")
    return f"{_PREFIXES[namespace]}:{local_name}" if namespace in _PREFIXES else local_name


def _refuse_document_type(*_: object) -> None:
    raise BadInput("Its XML declares a document type, which Office never does and which is not expanded.")
