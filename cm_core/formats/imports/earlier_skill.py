"""The earlier Context Memory skill: its workspace folder, and its JSON export."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping
from typing import Any

from cm_core.config.home import short_hash
from cm_core.formats.imports.records import (
    NoteRecord,
    Placed,
    Record,
    RelationRecord,
    Source,
    convert_each,
    require_text,
)
from cm_core.formats.json_stream import JsonStream
from cm_core.model import vocab
from cm_core.model.errors import BadInput, reason
from cm_core.text import dates, naming
from cm_core.text.markdown import header
from cm_core.text.markdown.header import Value

# The skill repeats its index at the top of each file, and does not keep that up to date.
_PREAMBLE = re.compile(r"\A# .*\n\s*(?:\*\*[\w ]+:\*\*.*\n\s*)+---[ \t]*\n\s*")
# Older entries of a note's history go into one changelog.
_MAX_HISTORY_IN_HEADER = 100
_MAX_HISTORY_ENTRY_LENGTH = 300
_TIME_LENGTH = len("2026-01-31T12:00:00Z")
_CHANGELOG_HASH_LENGTH = 10


def folder(sources: Mapping[str, Source]) -> Iterator[Placed]:
    """Reads a workspace folder, whose files together hold what its export does."""
    stored: dict[str, Any] = {}
    for part in ("tree", "relations", "history"):
        if f"{part}.json" in sources:
            stored[part] = _load(sources[f"{part}.json"])
    stored["nodes"] = _load(sources["index.json"]).get("nodes")
    if isinstance(stored["nodes"], dict):
        _add_contents(stored["nodes"], sources)
    yield from _records(sources["index.json"], sources.get("relations.json"), stored)


def export(source: Source) -> Iterator[Placed]:
    yield from _records(source, source, _load(source))


def _load(source: Source) -> dict[str, Any]:
    try:
        with source.reading() as text:
            return dict(JsonStream(text).value())
    except (BadInput, TypeError, ValueError) as error:
        raise BadInput(f"{source.label} cannot be read: {reason(error)}. Mend it, then import again.") from error


def _add_contents(nodes: dict[str, Any], sources: Mapping[str, Source]) -> None:
    """Adds the text of each file in nodes/ to its entry of the index."""
    for name, source in sources.items():
        if match := re.fullmatch(r"nodes/([^/]+)\.md", name):
            # When two writes met, the skill could lose a note from its index and keep the file.
            node = nodes.setdefault(match[1], {"created": source.modified})
            if isinstance(node, dict):
                node["content"] = source.text()


def _records(index: Source, edges: Source | None, stored: dict[str, Any]) -> Iterator[Placed]:
    nodes = stored.get("nodes")
    if not isinstance(nodes, dict):
        raise BadInput(f'{index.label} has no "nodes".')
    history = _history_by_note(stored.get("history"), default_time=index.modified)
    parents = _parents(stored.get("tree"))

    def convert_node(item: tuple[str, Any]) -> Iterator[Record]:
        note_id, node = item
        yield _note(note_id, node, parents.get(note_id, ""), history)

    yield from convert_each(index, nodes.items(), convert_node)
    yield from convert_each(edges or index, _list_in(stored.get("relations"), "edges"), _relation)
    if any(history.values()):
        yield index.label, None, _changelog(history)


def _history_by_note(stored: Any, default_time: str) -> dict[str, list[str]]:
    """A line for each entry of the history, which starts with its time."""
    history: dict[str, list[str]] = defaultdict(list)
    for entry in _list_in(stored, "entries"):
        if not isinstance(entry, dict):
            continue
        time = _time(entry.get("timestamp")) or default_time
        change = " ".join(f"{entry.get('action')}: {entry.get('details')}".split())
        history[str(entry.get("node_id"))].append(f"{time} {change[:_MAX_HISTORY_ENTRY_LENGTH]}")
    return history


def _note(note_id: str, node: dict[str, Any], parent_in_tree: str, history: dict[str, list[str]]) -> NoteRecord:
    """Converts one node. The lines that go into its header are taken out of `history`."""
    content = require_text(node.get("content", "")).replace("\r\n", "\n")
    values: dict[str, Value] = {"id": note_id, "title": str(node.get("title") or naming.default_title(content))}
    note_type = str(node.get("type") or vocab.TYPE_OF_UNTYPED_FILE)
    values["type" if note_type in vocab.TYPES else "cm_type"] = note_type
    values["tags"] = naming.normal_tags(node.get("tags") or ())
    for name in ("status", "relevance", "confidence"):
        values[name] = str(node.get(name) or "")
    values["parent"] = str(node.get("parent") or parent_in_tree)
    for name in ("created", "updated"):
        values[name] = _time(node.get(name) or node.get("created"))
    temporal = node.get("temporal") or {}
    for name in ("source_date", "valid_from", "valid_until"):
        values[name] = str(temporal.get(name) or "")
    values["temporal_confidence"] = str(temporal.get("temporal_confidence") or "").replace("unknown", "")
    values["earlier_history"] = history[note_id][-_MAX_HISTORY_IN_HEADER:]
    del history[note_id][-_MAX_HISTORY_IN_HEADER:]
    body = _PREAMBLE.sub("", content).rstrip("\n")
    return NoteRecord(text=f"{header.render(values)}{body}\n", id=note_id)


def _changelog(history: dict[str, list[str]]) -> NoteRecord:
    """One note for the history that went into no header, such as that of deleted notes."""
    items = []
    for note_id, lines in history.items():
        items += [f"- {line} ({note_id})\n" for line in lines]
    items.sort()
    changelog_id = f"log-{short_hash(items[0], _CHANGELOG_HASH_LENGTH)}"
    values = {
        "id": changelog_id,
        "title": "The earlier skill's other history",
        "type": "changelog",
        "created": items[0].removeprefix("- ")[:_TIME_LENGTH],
        "updated": items[-1].removeprefix("- ")[:_TIME_LENGTH],
    }
    return NoteRecord(text=header.render(values) + "".join(items), id=changelog_id)


def _relation(edge: dict[str, Any]) -> Iterator[Record]:
    entry = {"relation": edge["relation"], "to": require_text(edge["to"]), "note": edge.get("note") or ""}
    if created := _time(edge.get("created")):
        entry["created"] = created
    yield RelationRecord(require_text(edge["from"]), entry)


def _parents(tree: Any) -> dict[str, str]:
    """The id of each node's parent in the tree."""
    parents = {}
    branches = deque(_list_in(tree, "root_children"))
    while branches:
        branch = branches.popleft()
        for child in _list_in(branch, "children"):
            if isinstance(child, dict):
                parents[str(child.get("id"))] = str(branch.get("id"))
                branches.append(child)
    return parents


def _list_in(stored: Any, key: str) -> list[Any]:
    """A list that is stored under this key, or by itself. Anything else counts as empty."""
    value = stored.get(key) if isinstance(stored, dict) else stored
    return value if isinstance(value, list) else []


def _time(typed: object) -> str:
    """The time in UTC, or "" if this is none."""
    try:
        return dates.parse_time(str(typed))
    except BadInput:
        return ""
