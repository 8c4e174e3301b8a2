"""Our own files, after an editor has changed their encoding and line endings."""

from dataclasses import replace

import pytest
from support import folder_of, write


def dialogue_of(memory):
    return [(message.conversation, message.speaker, message.text) for message in memory.messages().messages]


@pytest.mark.parametrize("codec", ["utf-8-sig", "utf-16", "cp1252"])
def test_our_own_files_are_read_however_an_editor_saved_them(memory, place, codec):
    other = memory.add("Other.").id
    memory.log("Grüße 007", conversation="c")
    folder = folder_of(memory)
    write(folder / "a.md", "---\nid: a\ntitle: Köln\nversion: 1.10\n---\nText 007\n")
    write(folder / "relations/a.json", f'[\n{{"relation": "fixes", "to": "{other}", "note": "für"}}\n]\n')
    write(folder / "memory.toml", (folder / "memory.toml").read_text() + "# Schön\n")
    place.configure("# Schön\n[daemon]\nidle_minutes = 5\n")
    note_before = replace(memory.get("a"), revision="", created="", updated="")
    messages_before = dialogue_of(memory)
    for file in [
        *folder.glob("dialogue/*/*/*"),
        place.home / "config.toml",
        *(folder / n for n in ("a.md", "relations/a.json", "memory.toml")),
    ]:
        text = file.read_text().replace("\n", "\r\n")
        if file.suffix != ".md":
            text += "\r\n"
        write(file, text.encode(codec))
    assert replace(memory.get("a"), revision="", created="", updated="") == note_before
    assert dialogue_of(memory) == messages_before
    memory.log("Später", conversation="c")
    assert [text for _, _, text in dialogue_of(memory)] == ["Grüße 007", "Später"]
    assert memory.status().problems == []
