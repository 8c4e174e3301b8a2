"""Each format of export, and which notes go into it."""

import json
import re
from pathlib import Path

import pytest
from support import contents, folder_of, run

from cm_core import BadInput, Memory

AWKWARD = ["end", 'a "quote" [x] {y} | `z` #35; <b>&', "--> %% ; \\ 🎉", "click n1 call alert()"]


@pytest.fixture
def filled(memory):
    ids = [memory.add(f"Text {n}", title=title, tags="odd").id for n, title in enumerate(AWKWARD)]
    memory.relate(ids[0], "depends_on", ids[1])
    old = memory.add("We use Redis.", type="decision", source_date="2025-01-01")
    text = "# Cache 🎉\n\nWe use **Valkey** for `List<String>`, see [[end|the end]] and [docs](http://x)."
    text += "\n\n| a | b |\n|-|-|\n| 1 | 2 |"
    memory.add(text, title="Cache", supersedes=old.id, source_date="2026-03-02")
    memory.add("My salary.", private=True)
    return memory


def test_each_export_is_what_its_readers_expect(filled, place):
    from pyld import jsonld

    assert re.search(
        r"7 notes, 2 relations.*\n.*scores \d+ of 100",
        run("export", "--format", "all", "-o", "out", "-w", "project").stdout,
    )
    files = {name.name: text.decode() for name, text in contents(place.folder / "out").items()}
    expanded = {
        node["https://schema.org/name"][0]["@value"]: node for node in jsonld.expand(json.loads(files["memory.jsonld"]))
    }
    assert expanded["end"]["urn:context-memory:relation:depends_on"] == [{"@id": expanded[AWKWARD[1]]["@id"]}]
    label = r'"(?:[^"#<>`|\\;%\[\]{}]|#\d+;|<br>)+"'
    statement = rf"    n\d+(\[{label}\]| -\.?->\|{label}\| n\d+)"
    assert all(re.fullmatch(statement, line) for line in files["graph.mmd"].splitlines()[1:])
    chunks = [json.loads(line)["text"] for line in files["chunks.jsonl"].splitlines()]
    assert "As of 2026-03-02: Cache\nWe use Valkey for List<String>, see the end and docs.\na; b\n1; 2" in chunks
    assert len(chunks) == 5
    assert not re.search("Redis|salary|🎉", "".join(chunks))
    canvas = json.loads(files["graph.canvas"])
    assert all((folder_of(filled) / card["file"]).exists() for card in canvas["nodes"])
    assert len({(card["x"], card["y"]) for card in canvas["nodes"]}) == 7
    assert len(canvas["edges"]) == 3
    assert "**superseded**" in files["memory.md"]
    assert "#### Cache" in files["memory.md"]


def test_an_export_takes_the_filters_of_search_and_stays_out_of_the_notes(filled):
    assert filled.export("json", "a", tag="odd").nodes == 4
    assert filled.export("json", "a", tag="odd").relations == 1
    then = Path(filled.export("chunks", "a", type="decision", as_of="2025-06-01").path).read_text()
    assert "Redis" in then
    assert "Valkey" not in then
    assert "salary" not in Path(Memory("project", agent=True).export("json", "a").path).read_text()
    with pytest.raises(BadInput, match="own files"):
        filled.export("markdown", folder_of(filled) / "all.md")
