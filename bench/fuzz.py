"""Fuzzes our own parsers: python -m bench.fuzz TARGET [libFuzzer's flags, such as -max_total_time=60]

It needs `pip install atheris`. tests/project/test_fuzz_targets.py runs the same targets on the seeds, without it.
"""

import io
import json
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from cm_core.formats import imports
from cm_core.formats.imports.records import Source
from cm_core.model import relations
from cm_core.model.errors import BadInput
from cm_core.store import dialogue
from cm_core.text import encoding
from cm_core.text.markdown import header, html, links


def splice(data: bytes) -> None:
    """An edit of a header changes the keys that it names, and nothing else."""
    text = encoding.text_of(data)
    before = header.read(text)
    new_values: dict[str, Any] = {"tags": ["a", "b c"], "title": 'A: "b"'}
    with suppress(BadInput):
        edited = header.splice(text, {**new_values, "status": None})
        after = header.read(edited)
        other_values = {key: value for key, value in before.values.items() if key != "status"}
        assert edited[after.body :] == text[before.body :]
        assert after.values == other_values | new_values


def wikilinks(data: bytes) -> None:
    """Any text gives links that can be resolved, and HTML without scripts."""
    text = encoding.clean(encoding.text_of(data))
    for target in links.find(text, header.read(text).values):
        assert target
        assert "\n" not in target
        links.pick(target, "a/b.md", ["a/b.md", f"{target}.md"])
    assert "<script" not in html.render(text, lambda target: "/note/a")


def messages(data: bytes) -> None:
    """Whatever stands before a whole line, that line is read."""
    whole = b'\n{"conversation": "c", "id": "last", "speaker": "s", "at": "2026-01-01T00:00:00Z", "text": "t"}\n'
    read = [message for _, _, message in dialogue.parse(data + whole) if message]
    for message in read:
        json.dumps(vars(message), ensure_ascii=False, allow_nan=True).encode()
        assert all(isinstance(value, str) for value in (message.at, message.text, message.speaker))
    _, detected = encoding.decode(data + whole)
    # In an encoding such as UTF-16, our line's bytes are no line.
    if detected.codec in ("utf-8", "cp1252"):
        assert read[-1].message_id == "last"


def relation_lists(data: bytes) -> None:
    """What can be read can be written and read again."""
    with suppress(BadInput):
        entries = relations.parse(encoding.text_of(data))
        written = relations.render(entries) or b""
        assert len(relations.parse(written.decode())) == len(entries)


def importers(data: bytes) -> None:
    """Each importer gives records and reasons, or refuses the file."""
    source = Source("file", "file", lambda: io.BytesIO(data), len(data), "2026-01-01T00:00:00Z")
    for _, importer in imports.IMPORTERS:
        with suppress(BadInput):
            list(importer(source))


_MESSAGE = '{"conversation": "c", "id": "1", "speaker": "s", "at": "2026-01-01T00:00:00Z", "text": "t", "metadata": {}}'
# Each target, and the inputs from which the fuzzer starts.
TARGETS: dict[str, tuple[Callable[[bytes], None], list[str]]] = {
    "splice": (splice, ["---\n# c\ntitle: 'x'\ntags:\n  - a # d\nstatus: |\n  b\nz: {a: [1]}\n---\nText"]),
    "wikilinks": (wikilinks, ['---\na: "[[b|c]]"\nd: [[e]]\n---\n[[../f#g]] [h](<i j.md>) `[[k]]` ![[l]] <b>']),
    "messages": (messages, [_MESSAGE]),
    "relations": (relation_lists, ['[{"relation": "fixes", "to": "a", "weight": 1e3, "note": "\\u00e4"}]']),
    "importers": (
        importers,
        [
            _MESSAGE,
            '[{"id": "c", "create_time": 1.7e9, "current_node": "a", "mapping": {"a": {"parent": null, "message": '
            '{"author": {"role": "user"}, "create_time": 17, "content": {"parts": ["t"]}}}}}]',
            '[{"uuid": "c", "chat_messages": [{"sender": "human", "text": "t", '
            '"created_at": "2025-01-02T03:04:05+01:00"}]}]',
            '{"type": "entity", "name": "a", "entityType": "b", "observations": ["c"]}\n'
            '{"type": "relation", "from": "a", "to": "a", "relationType": "d e"}',
            '{"type": "user", "timestamp": 1e12, "message": {"content": [{"type": "text", "text": "t"}]}}',
            '{"nodes": {"a-1": {"title": "t", "tags": ["x"], "created": "1001-01-02T00:00+09:00", "temporal": {}}}, '
            '"tree": {"root_children": [{"id": "a-1", "children": [{"id": "b"}]}]}, '
            '"history": [{"node_id": "a-1"}], "relations": [{}]}',
            '{"version": 1, "notes": [{"id": "a", "content": "c"}], "relations": [{"from": "a", "to": "b"}], '
            '"working_memory": [{"id": "w", "content": "c", "importance": 0.5, "used": "u"}], "labels": [{}]}',
        ],
    ),
}


def main() -> None:
    import atheris

    target, seeds = TARGETS[sys.argv[1]]
    atheris.instrument_all()
    with tempfile.TemporaryDirectory() as corpus:
        for number, seed in enumerate(seeds):
            Path(corpus, str(number)).write_text(seed)
        atheris.Setup([sys.argv[0], corpus, "-timeout=10", *sys.argv[2:]], target)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
