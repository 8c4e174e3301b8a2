"""Reads a note's YAML header as text, and edits it in place.

Loading and dumping would drop comments, reorder keys and turn `1.10` into `1.1`. So every scalar stays
a string, and an edit replaces only the characters of the value that changes.
"""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import yaml
from frontmatter.default_handlers import YAMLHandler

from cm_core.model.errors import BadInput
from cm_core.model.vocab import MAX_HEADER_BYTES
from cm_core.text.encoding import line_end

Value = str | bool | float | list[str] | None

_FAST_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_DEEPEST = 20
_KEY_LINE = re.compile(r"^[^\s#:-][^:\n]{0,80}:(?:\s|$)", re.MULTILINE)
_ISO = re.compile(r"\d{4}-\d\d-\d\d(T\d\d:\d\d:\d\dZ)?")
_PLAIN = re.compile(r"[^\W\d_][\w ./()+'-]*(?<! )")
_NOT_TEXT_WHEN_PLAIN = frozenset(("null", "true", "false", "yes", "no", "on", "off", "y", "n"))
_NEEDS_ESCAPE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


class BrokenHeader(BadInput):
    def __init__(self, line: int, problem: str) -> None:
        super().__init__(f"line {line}: {problem}")
        self.line, self.problem = line, problem


@dataclass(frozen=True)
class Header:
    """`start` and `end` enclose the YAML. All three offsets are 0 in a file that has no header."""

    values: dict[str, Any] = field(default_factory=dict)
    start: int = 0
    end: int = 0
    body: int = 0
    broken: BrokenHeader | None = None


@dataclass(frozen=True)
class _Node:
    value: Any
    start: int
    end: int
    style: str = ""
    children: tuple["_Node", ...] = ()


def read(text: str) -> Header:
    if not (bounds := _bounds(text)):
        return Header()
    start, end, body = bounds
    source = text[start:end].replace("\r\n", "\n").replace("\r", "\n")
    try:
        root = _parse(source, _FAST_LOADER)
    except BrokenHeader as broken:
        if not _KEY_LINE.match(re.sub(r"\A(\s*#.*\n|\s*\n)*", "", source)):
            return Header()
        return Header(_salvage(source[:MAX_HEADER_BYTES]), start, end, body, broken)
    if root is None:
        return Header({}, start, end, body)
    # Prose between two rules is no header.
    return Header(root.value, start, end, body) if isinstance(root.value, dict) else Header()


def render(values: Mapping[str, Value]) -> str:
    lines = (f"{key}: {_written(value)}\n" for key, value in values.items() if value not in (None, "", []))
    return _within_limit(f"---\n{''.join(lines)}---\n")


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
        elif expected.get(key) == _as_read(value):
            continue
        else:
            expected[key] = _as_read(value)
        source = _set(source, key, value, newline)
    edited = text[: header.start] + _within_limit(source) + text[header.end :]
    if (after := read(edited)).broken or after.values != expected:
        raise BrokenHeader(2, "this header cannot be edited in place. Write it with one `key: value` a line")
    return edited


def entries(source: str) -> dict[str, str]:
    """The YAML's text, cut at its keys. A comment goes with the key above it, or under "" at the very top."""
    root = _parse(source, yaml.BaseLoader)
    starts = {"": 0} | {
        str(name.value): _line_start(source, name.start) for name in (root.children if root else ())[::2]
    }
    cuts = sorted(starts.items(), key=lambda cut: cut[1])
    ends = [start for _, start in cuts[1:]] + [len(source)]
    return {key: source[start:end] for (key, start), end in zip(cuts, ends, strict=True)}


def _within_limit(source: str) -> str:
    if len(source.encode()) > MAX_HEADER_BYTES:
        raise BadInput("A note's header holds at most 64 KB. Shorten the title, the tags or the properties.")
    return source


def _bounds(text: str) -> tuple[int, int, int] | None:
    fence = YAMLHandler.FM_BOUNDARY
    assert fence is not None
    # A copy of the same length in which a lone carriage return ends a line too.
    lines = re.sub(r"\r(?!\n)", "\n", text) if text.startswith("---") else ""
    if not fence.match(lines) or not (start := lines.find("\n") + 1):
        return None
    if not (closing := fence.search(lines, start)):
        return None
    return start, closing.start(), lines.find("\n", closing.start()) + 1 or len(text)


def _parse(source: str, loader: Any) -> _Node | None:
    if len(source.encode()) > MAX_HEADER_BYTES:
        raise BrokenHeader(1, "the header is larger than 64 KB")
    try:
        events = (event for event in yaml.parse(source, loader) if not isinstance(event, _FRAMING))
        root = _node(first, events, 0) if (first := next(events, None)) else None
        if extra := next(events, None):
            raise BrokenHeader(_line(extra.start_mark), "the header goes on after its end")
    except yaml.MarkedYAMLError as error:
        opened = error.context_mark if "scanning" in (error.context or "") or "flow" in (error.context or "") else None
        problem = " ".join(filter(None, (error.problem, error.context)))
        raise BrokenHeader(_line(opened or error.problem_mark), f"the header is not valid YAML ({problem})") from error
    except (yaml.YAMLError, ValueError) as error:
        raise BrokenHeader(2, "the header holds a character that YAML does not allow") from error
    return root


_FRAMING = (yaml.StreamStartEvent, yaml.StreamEndEvent, yaml.DocumentStartEvent, yaml.DocumentEndEvent)


def _line(mark: Any) -> int:
    """The line in the file: marks count from 0, and start after the opening fence."""
    return int(mark.line) + 2 if mark else 2


def _node(event: Any, events: Iterator[Any], depth: int) -> _Node:
    start = event.start_mark.index
    if isinstance(event, yaml.AliasEvent):
        raise BrokenHeader(_line(event.start_mark), "YAML aliases (*name) are not read. Write the value out")
    if isinstance(event, yaml.ScalarEvent):
        end = event.end_mark.index if event.end_mark else start
        return _Node(event.value, start, end, event.style or "")
    if depth > _DEEPEST:
        raise BrokenHeader(_line(event.start_mark), f"the header is nested more than {_DEEPEST} levels deep")
    children = []
    while not isinstance(inner := next(events), yaml.CollectionEndEvent):
        children.append(_node(inner, events, depth + 1))
    values = [child.value for child in children]
    is_list = isinstance(event, yaml.SequenceStartEvent)
    value = values if is_list else dict(zip(map(str, values[::2]), values[1::2], strict=True))
    end = inner.end_mark.index if event.flow_style and inner.end_mark else children[-1].end
    return _Node(value, start, end, "flow" if event.flow_style else "block", tuple(children))


def _salvage(source: str) -> dict[str, Any]:
    """The entries that are valid on their own, so that a typo costs a note neither its id nor `private`."""
    starts = [found.start() for found in _KEY_LINE.finditer(source)]
    values: dict[str, Any] = {}
    for start, end in zip(starts, [*starts[1:], len(source)], strict=False):
        for entry in (source[start:end], source[start:end].partition("\n")[0]):
            try:
                if (root := _parse(entry, _FAST_LOADER)) and isinstance(root.value, dict):
                    values |= root.value
                    break
            except BrokenHeader:
                continue
    return values


def _set(source: str, key: str, value: Value, newline: str) -> str:
    # Only the pure-Python parser counts its offsets in characters.
    root = _parse(source, yaml.BaseLoader)
    nodes = root.children if root else ()
    entries = [(name, old) for name, old in zip(nodes[::2], nodes[1::2], strict=True) if name.value == key]
    if value is None:
        for name, old in reversed(entries):
            source = source[: _line_start(source, name.start)] + source[_next_line(source, old.end) :]
        return source
    if not entries:
        indent = source[_line_start(source, nodes[0].start) : nodes[0].start] if nodes else ""
        return f"{source}{indent}{key}: {_written(value)}{newline}"
    name, old = entries[-1]
    if isinstance(value, list) and value and old.style == "block" and isinstance(old.value, list):
        return _set_block_list(source, old, value, newline)
    if old.style in ("block", "|", ">") or old.start == old.end:
        colon = source.index(":", name.end) + 1
        end = len(source[: old.end].rstrip()) if old.start < old.end else colon
        return f"{source[:colon]} {_written(value)}{source[end:]}"
    if isinstance(value, list) and old.style == "flow":
        typed = {child.value: source[child.start : child.end] for child in old.children if isinstance(child.value, str)}
        written = f"[{', '.join(typed.get(item) or _written(item) for item in value)}]"
    else:
        written = _written(value, old.style)
    return source[: old.start] + written + source[old.end :]


def _set_block_list(source: str, old: _Node, items: list[str], newline: str) -> str:
    """Items that stay keep their lines, and comments between the items stay."""
    first = position = _line_start(source, old.children[0].start)
    dash = source[first : old.children[0].start]
    dash = dash if dash.endswith(" ") else dash + " "
    lines: dict[str, str] = {}
    comments = ""
    for child in old.children:
        start, end = _line_start(source, child.start), _next_line(source, child.end)
        comments += source[position:start]
        if child.value in items and child.value not in lines:
            lines[child.value], comments = comments + source[start:end], ""
        position = end
    written = "".join(lines.get(item) or f"{dash}{_written(item)}{newline}" for item in items)
    return source[:first] + written + comments + source[position:]


def _line_start(source: str, position: int) -> int:
    return max(source.rfind("\n", 0, position), source.rfind("\r", 0, position)) + 1


def _next_line(source: str, position: int) -> int:
    found = re.compile(r"\r\n?|\n").search(source, max(position - 1, 0))
    return found.end() if found else len(source)


def _written(value: Value, style: str = "") -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_written, value))}]"
    if not isinstance(value, str):
        return json.dumps(value)
    if style == "'" and value.isprintable():
        return "'" + value.replace("'", "''") + "'"
    is_plain = _ISO.fullmatch(value) or (_PLAIN.fullmatch(value) and value.lower() not in _NOT_TEXT_WHEN_PLAIN)
    if is_plain and style != '"':
        return value
    return _NEEDS_ESCAPE.sub(lambda found: f"\\u{ord(found.group()):04x}", json.dumps(value, ensure_ascii=False))


def _as_read(value: Value) -> Any:
    return value if isinstance(value, str | list) else json.dumps(value)
