"""Reads a note's YAML header as text, and edits it in place.

Loading and dumping would drop comments, reorder keys and turn `1.10` into `1.1`. So every scalar stays
a string, and an edit replaces only the characters of the value that changes.
"""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

import yaml
from frontmatter.default_handlers import YAMLHandler

from cm_core.model.errors import BadInput
from cm_core.model.vocab import MAX_HEADER_BYTES
from cm_core.text.encoding import line_end

Value = str | bool | float | list[str] | None

_FAST_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_FRAMING_EVENTS = (yaml.StreamStartEvent, yaml.StreamEndEvent, yaml.DocumentStartEvent, yaml.DocumentEndEvent)
_MAX_DEPTH = 20
# The line of the file in which the YAML starts, below the opening fence.
_FIRST_LINE = 2
_LINE_END = re.compile(r"\r\n?|\n")
_LEADING_COMMENTS = re.compile(r"\A(\s*#.*\n|\s*\n)*")
_KEY_LINE = re.compile(r"^[^\s#:-][^:\n]{0,80}:(?:\s|$)", re.MULTILINE)
# What can be written without quotes: a day or a time, and simple text that YAML would not take for something else.
_ISO_TIME = re.compile(r"\d{4}-\d\d-\d\d(T\d\d:\d\d:\d\dZ)?")
_PLAIN_TEXT = re.compile(r"[^\W\d_][\w ./()+'-]*(?<! )")
_NOT_TEXT_WHEN_PLAIN = frozenset(("null", "true", "false", "yes", "no", "on", "off", "y", "n"))
# JSON leaves these as they are, but YAML does not allow them, or takes them for the end of a line.
_NEEDS_ESCAPE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


class BrokenHeader(BadInput):
    def __init__(self, line: int, problem: str) -> None:
        super().__init__(f"line {line}: {problem}")
        self.line = line
        self.problem = problem


@dataclass(frozen=True)
class Header:
    """A header's values, and where it is in the file.

    `start` and `end` enclose the YAML, and the note's text starts at `body`. All three are 0 if there is no header.
    """

    values: dict[str, Any] = field(default_factory=dict)
    start: int = 0
    end: int = 0
    body: int = 0
    broken: BrokenHeader | None = None


class _Bounds(NamedTuple):
    """The offsets that `Header` has."""

    start: int
    end: int
    body: int


@dataclass(frozen=True)
class _Node:
    """A value, and where it is written in the YAML."""

    value: Any
    start: int
    end: int
    # "block" or "flow" for a list or a mapping. For a scalar its quote, "|" or ">", or "" if it is plain.
    style: str = ""
    # A list's items, or a mapping's keys and values in turn.
    children: tuple["_Node", ...] = ()


def read(text: str) -> Header:
    """Reads the header at the start of a file. Of a broken one, it reads what it can."""
    bounds = _find_bounds(text)
    if not bounds:
        return Header()
    start, end, body = bounds
    source = text[start:end].replace("\r\n", "\n").replace("\r", "\n")
    try:
        root = _parse(source, _FAST_LOADER)
    except BrokenHeader as broken:
        starts_with_key = _KEY_LINE.match(_LEADING_COMMENTS.sub("", source))
        if not starts_with_key:
            return Header()
        return Header(_salvage(source[:MAX_HEADER_BYTES]), start, end, body, broken)
    if root is None:
        return Header({}, start, end, body)
    if not isinstance(root.value, dict):
        # Prose between two rules is no header.
        return Header()
    return Header(root.value, start, end, body)


def render(values: Mapping[str, Value]) -> str:
    """A new header, with its fences. Empty values are left out."""
    lines = [f"{key}: {_as_yaml(value)}\n" for key, value in values.items() if value not in (None, "", [])]
    source = f"---\n{''.join(lines)}---\n"
    _check_size(source)
    return source


def splice(text: str, changes: Mapping[str, Value]) -> str:
    """The text with these keys set, or removed where the value is None. No other character changes."""
    header = read(text)
    if header.broken:
        raise header.broken
    newline = line_end(text)
    if not header.body:
        return render(changes).replace("\n", newline) + text

    source = text[header.start : header.end]
    expected = dict(header.values)
    for key, value in changes.items():
        if value is None:
            expected.pop(key, None)
            source = _remove_key(source, key)
        elif expected.get(key) != _as_read(value):
            expected[key] = _as_read(value)
            source = _set_key(source, key, value, newline)
    _check_size(source)
    edited = text[: header.start] + source + text[header.end :]

    # YAML has more forms than the edit knows. Reading the result again shows whether it did what was meant.
    result = read(edited)
    if result.broken or result.values != expected:
        raise BrokenHeader(_FIRST_LINE, "this header cannot be edited in place. Write it with one `key: value` a line")
    return edited


def entries(source: str) -> dict[str, str]:
    """The YAML's text, cut at its keys. A comment goes with the key above it, or under "" at the very top."""
    starts = {"": 0}
    for key_node in _top_nodes(source)[::2]:
        starts[str(key_node.value)] = _line_start(source, key_node.start)
    keys = sorted(starts, key=lambda key: starts[key])
    ends = [starts[key] for key in keys[1:]] + [len(source)]
    return {key: source[starts[key] : end] for key, end in zip(keys, ends, strict=True)}


def _check_size(source: str) -> None:
    if len(source.encode()) > MAX_HEADER_BYTES:
        raise BadInput("A note's header holds at most 64 KB. Shorten the title, the tags or the properties.")


def _find_bounds(text: str) -> _Bounds | None:
    if not text.startswith("---"):
        return None
    fence = YAMLHandler.FM_BOUNDARY
    assert fence is not None
    # A lone carriage return ends a line too. The length, and so each offset, stays the same.
    text = re.sub(r"\r(?!\n)", "\n", text)
    if not fence.match(text) or "\n" not in text:
        return None
    start = text.index("\n") + 1
    closing = fence.search(text, start)
    if not closing:
        return None
    end_of_fence = text.find("\n", closing.start())
    body = end_of_fence + 1 if end_of_fence >= 0 else len(text)
    return _Bounds(start, closing.start(), body)


def _parse(source: str, loader: Any) -> _Node | None:
    """The YAML as a tree, or None if it has only comments. Raises BrokenHeader."""
    if len(source.encode()) > MAX_HEADER_BYTES:
        raise BrokenHeader(1, "the header is larger than 64 KB")
    try:
        events = (event for event in yaml.parse(source, loader) if not isinstance(event, _FRAMING_EVENTS))
        first = next(events, None)
        if first is None:
            return None
        root = _read_node(first, events, depth=0)
        if extra := next(events, None):
            raise BrokenHeader(_line_in_file(extra.start_mark), "the header goes on after its end")
    except yaml.MarkedYAMLError as error:
        raise _explain(error) from error
    except (yaml.YAMLError, ValueError) as error:
        raise BrokenHeader(_FIRST_LINE, "the header holds a character that YAML does not allow") from error
    return root


def _explain(error: yaml.MarkedYAMLError) -> BrokenHeader:
    """A quote or a bracket that is never closed is reported where it opens, and not where the parser gave up."""
    context = error.context or ""
    mark = error.problem_mark
    if error.context_mark and ("scanning" in context or "flow" in context):
        mark = error.context_mark
    problem = " ".join(filter(None, (error.problem, context)))
    return BrokenHeader(_line_in_file(mark), f"the header is not valid YAML ({problem})")


def _line_in_file(mark: Any) -> int:
    """The parser's marks count from 0, and start after the opening fence."""
    return _FIRST_LINE + int(mark.line) if mark else _FIRST_LINE


def _read_node(event: Any, events: Iterator[Any], depth: int) -> _Node:
    """Reads the value that starts with this event, and takes the events that belong to it."""
    start = event.start_mark.index
    if isinstance(event, yaml.AliasEvent):
        raise BrokenHeader(_line_in_file(event.start_mark), "YAML aliases (*name) are not read. Write the value out")
    if isinstance(event, yaml.ScalarEvent):
        end = event.end_mark.index if event.end_mark else start
        return _Node(event.value, start, end, event.style or "")
    if depth > _MAX_DEPTH:
        raise BrokenHeader(_line_in_file(event.start_mark), f"the header is nested more than {_MAX_DEPTH} levels deep")

    children = []
    inner = next(events)
    while not isinstance(inner, yaml.CollectionEndEvent):
        children.append(_read_node(inner, events, depth + 1))
        inner = next(events)
    values = [child.value for child in children]
    value: Any = values
    if isinstance(event, yaml.MappingStartEvent):
        keys = [str(key) for key in values[::2]]
        value = dict(zip(keys, values[1::2], strict=True))
    # A block has no closing bracket, so it ends with its last child.
    end = inner.end_mark.index if event.flow_style and inner.end_mark else children[-1].end
    return _Node(value, start, end, "flow" if event.flow_style else "block", tuple(children))


def _salvage(source: str) -> dict[str, Any]:
    """The entries that are valid on their own, so that a typo costs a note neither its id nor `private`."""
    cuts = [match.start() for match in _KEY_LINE.finditer(source)]
    values: dict[str, Any] = {}
    for start, end in pairwise([*cuts, len(source)]):
        entry = source[start:end]
        first_line = entry.partition("\n")[0]
        values |= _values_if_valid(entry) or _values_if_valid(first_line)
    return values


def _values_if_valid(source: str) -> dict[str, Any]:
    try:
        root = _parse(source, _FAST_LOADER)
    except BrokenHeader:
        return {}
    return root.value if root and isinstance(root.value, dict) else {}


def _top_nodes(source: str) -> tuple[_Node, ...]:
    """The header's keys and values in turn, for an edit."""
    # Only the pure-Python parser counts its offsets in characters.
    root = _parse(source, yaml.BaseLoader)
    return root.children if root else ()


def _entries_with_key(nodes: tuple[_Node, ...], key: str) -> list[tuple[_Node, _Node]]:
    """The key's node and the value's, for each time that the key is written."""
    pairs = zip(nodes[::2], nodes[1::2], strict=True)
    return [(key_node, value_node) for key_node, value_node in pairs if key_node.value == key]


def _remove_key(source: str, key: str) -> str:
    for key_node, value_node in reversed(_entries_with_key(_top_nodes(source), key)):
        start = _line_start(source, key_node.start)
        end = _next_line_start(source, value_node.end)
        source = source[:start] + source[end:]
    return source


def _set_key(source: str, key: str, value: Value, newline: str) -> str:
    nodes = _top_nodes(source)
    if written := _entries_with_key(nodes, key):
        # Of a key that is written twice, the last one counts.
        key_node, old = written[-1]
        return _replace_value(source, key_node, old, value, newline)
    indent = _line_before(source, nodes[0].start) if nodes else ""
    return f"{source}{indent}{key}: {_as_yaml(value)}{newline}"


def _replace_value(source: str, key_node: _Node, old: _Node, value: Value, newline: str) -> str:
    """Writes the new value in the old one's style, where that style can hold it."""
    if isinstance(value, list) and value and old.style == "block" and isinstance(old.value, list):
        return _replace_block_list(source, old, value, newline)
    was_empty = old.start == old.end
    if was_empty or old.style in ("block", "|", ">"):
        after_colon = source.index(":", key_node.end) + 1
        end = after_colon if was_empty else len(source[: old.end].rstrip())
        return f"{source[:after_colon]} {_as_yaml(value)}{source[end:]}"
    if isinstance(value, list) and old.style == "flow":
        written = _as_flow_list(source, old, value)
    else:
        written = _as_yaml(value, old.style)
    return source[: old.start] + written + source[old.end :]


def _as_flow_list(source: str, old: _Node, items: list[str]) -> str:
    """A list in brackets. Items that stay are written as they were typed."""
    typed = {child.value: source[child.start : child.end] for child in old.children if isinstance(child.value, str)}
    written = [typed.get(item) or _as_yaml(item) for item in items]
    return f"[{', '.join(written)}]"


def _replace_block_list(source: str, old: _Node, items: list[str], newline: str) -> str:
    """Edits a list with one item a line. Items that stay keep their lines, and comments between the items stay."""
    list_start = _line_start(source, old.children[0].start)
    dash = _line_before(source, old.children[0].start)
    if not dash.endswith(" "):
        dash += " "
    # The lines of each item that stays, with the comments above it.
    kept: dict[str, str] = {}
    comments = ""
    position = list_start
    for child in old.children:
        start = _line_start(source, child.start)
        end = _next_line_start(source, child.end)
        comments += source[position:start]
        if child.value in items and child.value not in kept:
            kept[child.value] = comments + source[start:end]
            comments = ""
        position = end
    written = "".join(kept.get(item) or f"{dash}{_as_yaml(item)}{newline}" for item in items)
    return source[:list_start] + written + comments + source[position:]


def _line_start(source: str, position: int) -> int:
    return max(source.rfind("\n", 0, position), source.rfind("\r", 0, position)) + 1


def _line_before(source: str, position: int) -> str:
    """What stands before this position in its line."""
    return source[_line_start(source, position) : position]


def _next_line_start(source: str, value_end: int) -> int:
    """The start of the line after a value. A value such as a block of text includes its own line end."""
    match = _LINE_END.search(source, max(value_end - 1, 0))
    return match.end() if match else len(source)


def _as_yaml(value: Value, style: str = "") -> str:
    """The value in one line. A text gets the quotes that `style` names, or those that it needs."""
    if isinstance(value, list):
        return f"[{', '.join(map(_as_yaml, value))}]"
    if not isinstance(value, str):
        return json.dumps(value)
    if style == "'" and value.isprintable():
        return "'" + value.replace("'", "''") + "'"
    if style != '"' and _needs_no_quotes(value):
        return value
    quoted = json.dumps(value, ensure_ascii=False)
    return _NEEDS_ESCAPE.sub(lambda match: f"\\u{ord(match[0]):04x}", quoted)


def _needs_no_quotes(text: str) -> bool:
    if _ISO_TIME.fullmatch(text):
        return True
    return bool(_PLAIN_TEXT.fullmatch(text)) and text.lower() not in _NOT_TEXT_WHEN_PLAIN


def _as_read(value: Value) -> Any:
    """What `read` gives for a value once it is written. Every scalar is a string there."""
    return value if isinstance(value, str | list) else json.dumps(value)
