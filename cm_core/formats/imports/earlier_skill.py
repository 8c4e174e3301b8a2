"""The earlier Context Memory skill: its workspace folder, and its JSON export."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from cm_core.config.home import short_hash
from cm_core.formats.imports.records import NoteRecord, Placed, Record, RelationRecord, Source, each_of, text_of
from cm_core.formats.json_stream import JsonStream
from cm_core.model import vocab
from cm_core.model.errors import BadInput, reason
from cm_core.text import dates, naming
from cm_core.text.markdown import header
from cm_core.text.markdown.header import Value

# It repeats the index at the top of each file, and does not keep that up to date.
_PREAMBLE = re.compile(r"\A# .*\n\s*(?:\*\*[\w ]+:\*\*.*\n\s*)+---[ \t]*\n\s*")
_ENTRIES_IN_A_HEADER = 100


def folder(sources: Mapping[str, Source]) -> Iterator[Placed]:
    parts = {
        name: _loaded(sources[f"{name}.json"]) for name in ("tree", "relations", "history") if f"{name}.json" in sources
    }
    nodes = _loaded(sources["index.json"]).get("nodes")
    for name, source in sources.items():
        if isinstance(nodes, dict) and (found := re.fullmatch(r"nodes/([^/]+)\.md", name)):
            # With its last write winning, it could lose a note from its index and keep the file.
            about = nodes.get(found[1], {"created": source.modified})
            nodes[found[1]] = about | {"content": source.text()} if isinstance(about, dict) else about
    yield from _records(sources["index.json"], sources.get("relations.json"), parts | {"nodes": nodes})


def export(source: Source) -> Iterator[Placed]:
    yield from _records(source, source, _loaded(source))


def _loaded(source: Source) -> dict[str, Any]:
    try:
        with source.reading() as text:
            return dict(JsonStream(text).value())
    except (BadInput, TypeError, ValueError) as error:
        raise BadInput(f"{source.label} cannot be read: {reason(error)}. Mend it, then import again.") from error


def _records(index: Source, edges: Source | None, stored: dict[str, Any]) -> Iterator[Placed]:
    if not isinstance(nodes := stored.get("nodes"), dict):
        raise BadInput(f'{index.label} has no "nodes".')
    past: dict[str, list[str]] = defaultdict(list)
    for entry in (each for each in _listed(stored.get("history"), "entries") if isinstance(each, dict)):
        said = " ".join(f"{entry.get('action')}: {entry.get('details')}".split())
        past[str(entry.get("node_id"))].append(f"{_time(entry.get('timestamp')) or index.modified} {said[:300]}")
    parents = _parents(_listed(stored.get("tree"), "root_children"))
    yield from each_of(index, nodes.items(), lambda node: [_note(node[0], node[1], parents, past)])
    yield from each_of(edges or index, _listed(stored.get("relations"), "edges"), _relation)
    if rest := sorted(f"- {line} ({node})\n" for node, lines in past.items() for line in lines):
        note_id, times = f"log-{short_hash(rest[0], 10)}", {"created": rest[0][2:22], "updated": rest[-1][2:22]}
        head = header.render({"id": note_id, "title": "The earlier skill's other history", "type": "changelog"} | times)
        yield index.label, None, NoteRecord(text=head + "".join(rest), id=note_id)


def _note(note_id: str, node: dict[str, Any], parents: dict[str, str], past: dict[str, list[str]]) -> NoteRecord:
    content, timed = text_of(node.get("content", "")).replace("\r\n", "\n"), node.get("temporal") or {}
    values: dict[str, Value] = {"id": note_id, "title": str(node.get("title") or naming.default_title(content))}
    kind = str(node.get("type") or vocab.TYPE_OF_UNTYPED_FILE)
    values["type" if kind in vocab.TYPES else "cm_type"] = kind
    values["tags"] = naming.normal_tags(node.get("tags") or ())
    values |= {name: str(node.get(name) or "") for name in ("status", "relevance", "confidence")}
    values["parent"] = str(node.get("parent") or parents.get(note_id, ""))
    values |= {name: _time(node.get(name) or node.get("created")) for name in ("created", "updated")}
    values |= {name: str(timed.get(name) or "") for name in ("source_date", "valid_from", "valid_until")}
    values["temporal_confidence"] = str(timed.get("temporal_confidence") or "").replace("unknown", "")
    lines = past[note_id]
    values["earlier_history"], lines[:] = lines[-_ENTRIES_IN_A_HEADER:], lines[:-_ENTRIES_IN_A_HEADER]
    return NoteRecord(text=header.render(values) + _PREAMBLE.sub("", content).rstrip("\n") + "\n", id=note_id)


def _relation(edge: dict[str, Any]) -> Iterator[Record]:
    entry = {"relation": edge["relation"], "to": text_of(edge["to"]), "note": edge.get("note") or ""}
    yield RelationRecord(text_of(edge["from"]), entry | ({"created": at} if (at := _time(edge.get("created"))) else {}))


def _parents(branches: list[Any]) -> dict[str, str]:
    found = {}
    for branch in branches:
        for child in (each for each in _listed(branch, "children") if isinstance(each, dict)):
            found[str(child.get("id"))] = str(branch.get("id"))
            branches.append(child)
    return found


def _listed(stored: Any, key: str) -> list[Any]:
    found = stored.get(key) if isinstance(stored, dict) else stored
    return list(found) if isinstance(found, list) else []


def _time(typed: object) -> str:
    with suppress(BadInput):
        return dates.parse_time(str(typed))
    return ""
