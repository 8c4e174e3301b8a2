"""An export cannot carry a note's control characters to a terminal."""

import json
import re
from pathlib import Path

import pytest
from support import folder_of, write

from cm_core import Memory
from cm_core.formats.exports import WRITERS

CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")
ESCAPES = "\x1b[2J\x1b]0;title\x07\x08\x7f\x9b31m\x85"


@pytest.fixture
def note(memory):
    other = memory.add("Another note.")
    typed = json.dumps(f"a{ESCAPES}b")
    header = "".join(f"{key}: {typed}\n" for key in ("title", "source", "colour", "type", typed))
    text = f"---\nid: odd\n{header}tags: [{typed}]\n---\nBefore{ESCAPES}after\n\n\tIndented.\n"
    write(folder_of(memory) / "odd\x9b\x7f\x1b.md", text)
    memory.relate(other.id, "fixes", "odd", note=f"a{ESCAPES}b")
    memory.log(f"Said{ESCAPES}aloud", conversation="chat")
    return memory.get("odd")


@pytest.mark.parametrize("format", WRITERS)
def test_no_export_holds_a_control_character(memory, note, format):
    text = Path(memory.export(format, "out/").path).read_bytes().decode()
    assert "odd" in text
    assert CONTROL.findall(text) == []


def test_markdown_spells_them_out_and_keeps_tabs(memory, note):
    text = Path(memory.export("markdown", "out/").path).read_text()
    assert "Before\\x1b[2J" in text
    assert "\n\tIndented.\n" in text


def test_json_stays_lossless(memory, note):
    again = Memory("again")
    again.import_(memory.export("json", "out/").path)
    assert ESCAPES in note.content
    assert again.get("odd").content == note.content
    assert again.messages().messages[0].text == memory.messages().messages[0].text
