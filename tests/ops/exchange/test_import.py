"""Importing our own exports, chats, folders and the data of other tools."""

import json
import os
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support import KEY, cm, contents, data, folder_of, git, holders_of, samples, write

from cm_core import BadInput, Memory, StoreError


def dialogue_of(memory):
    return [(message.conversation, message.speaker, message.text) for message in memory.messages().messages]


def everything(memory):
    """What two equal workspaces have in common."""
    folder = folder_of(memory)
    notes = (memory.get(hit.id) for hit in memory.recent(limit=1000, all=True))
    return (
        {n.id: replace(n, workspace="", revision="", path=os.path.relpath(n.path, folder)) for n in notes},
        {name: json.loads(text) for name, text in contents(folder / "relations").items()},
        {name: json.loads(text) for name, text in contents(folder / "eval").items()},
        [replace(message, path="") for message in memory.messages().messages],
        memory.working_memory().items,
    )


TEXT = st.text(st.characters(codec="utf-8", exclude_characters="\0"), min_size=1, max_size=30).filter(
    lambda text: text.strip().strip("\ufeff").strip()
) | st.sampled_from(["---\nid: x\n---\n", "007", "# Title\n\n[[other]] #tag", "a\r\nb"])


@settings(max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(notes=st.lists(st.tuples(TEXT, TEXT, st.booleans()), min_size=2, max_size=4), typed=TEXT, message=TEXT)
def test_export_then_import_into_an_empty_home_gives_an_equal_workspace(place, notes, typed, message):
    first, second = (Memory("w", home=place.folder / os.urandom(4).hex()) for _ in range(2))
    ids = [first.add(f"{text} {n}", title=title, private=private).id for n, (text, title, private) in enumerate(notes)]
    first.relate(ids[0], "USES", ids[1], weight=0.5, note=typed, properties={"since": [1, message]})
    first.add("The new fact.", supersedes=ids[0], parent=ids[1], properties={"version": "1.10"})
    first.insight("What follows.", [first.log(message, conversation="Chat: 1", metadata={"a": typed}).id])
    first.keep_in_mind(typed, importance=0.3)
    write(folder_of(first) / "Ideen/other.md", f"## Part\n\n{typed}".encode("utf-16"))
    write(folder_of(first) / "own.md", "---\r\n# comment\r\nstatus: draft\r\nrating: 007\r\n---\r\nText")
    write(folder_of(first) / "eval/queries/q1.json", json.dumps({"query": typed.replace("\r", "")}))
    file = first.export("json", place.folder / "out.json").path
    assert second.import_(file).skipped == []
    assert everything(second) == everything(first)
    again = second.import_(file)
    assert again.nodes == 0
    assert again.relations == 0
    assert again.messages == 0
    assert again.skipped == []


def test_an_import_keeps_what_is_there_unless_told_to_overwrite(memory, place):
    note = memory.add("Port 8080.", title="Port")
    gone = memory.add("The quokka plan.")
    memory.export("all", "out")
    memory.update(note.id, content="Port 9090.")
    memory.forget(gone.id, yes=True)
    assert "--overwrite" in memory.import_("out").skipped[0].reason
    assert memory.get(note.id).content == "Port 9090."
    assert cm("import", "out", "--overwrite", "-w", "project")["nodes"] == 1
    assert memory.get(note.id).content == "Port 8080."
    assert not holders_of("quokka", place.home)


def test_an_export_cannot_write_outside_its_workspace_or_bring_a_secret(memory, place):
    files = ["../../escape.md", "/etc/escape.md", ".git/hooks/x.md", "memory.toml"]
    notes = [{"id": f"n{n}", "file": file, "content": f"{n} {KEY}"} for n, file in enumerate(files)]
    notes += [{"id": "../x", "content": "x"}, {"content": 5}]
    labels = [{"file": "eval/../memory.toml", "content": {}}]
    write(place.folder / "in.json", json.dumps({"format": "context-memory", "notes": notes, "labels": labels}))
    result = memory.import_("in.json")
    assert result.nodes == 4
    assert sorted(skipped.line for skipped in result.skipped) == [1, 5, 6]
    assert all(Path(hit.path).is_relative_to(folder_of(memory) / "nodes") for hit in memory.recent())
    assert not holders_of(KEY, place.home)


@pytest.mark.parametrize("name", ["webshop", "export.json"])
def test_the_earlier_skills_notes_arrive_whole(memory, name):
    before = contents(data("legacy"))
    result = memory.import_(data("legacy") / name)
    assert result.nodes == 5
    assert result.relations == 3
    assert result.skipped == []
    assert memory.status().nodes == 5
    old = memory.get("dec-002")
    new = memory.get("dec-001")
    assert old.status == "superseded"
    assert old.valid_until == "2026-03-31"
    assert old.parent == "arch-001"
    assert old.content == "Card payments go through Stripe Checkout."
    assert old.superseded_by[0].id == "dec-001"
    assert new.source_date == "2026-03-02"
    assert new.created == "2026-12-25T05:37:04Z"
    assert new.tags == ["anbieter", "zahlung"]
    assert memory.import_(data("legacy") / name).repeated == 8
    assert contents(data("legacy")) == before


def earlier_folder(folder, title):
    nodes = {
        "dec-001": {"title": title, "type": "decision", "created": f"2025-01-0{len(title) % 9 + 1}T10:00:00+00:00"}
    }
    nodes["bug-001"] = {"title": f"Bug in {title}", "type": "bug", "parent": "dec-001"}
    log = [
        {"timestamp": "2025-01-02T10:00:00+00:00", "action": "add", "node_id": n, "details": n} for n in (*nodes, "x")
    ]
    write(folder / "index.json", json.dumps({"nodes": nodes}))
    write(folder / "history.json", json.dumps({"entries": log}))
    write(
        folder / "relations.json",
        json.dumps({"edges": [{"from": "bug-001", "to": "dec-001", "relation": "caused_by"}]}),
    )
    for note_id in nodes:
        write(folder / f"nodes/{note_id}.md", f"# {title}\n\n**Type:** x  \n\n---\n\n{title} {note_id}")
    return folder


def test_an_earlier_folder_in_the_home_is_kept_and_its_name_taken_over(place):
    folder = earlier_folder(place.home / "shop", "Queue")
    before = contents(folder)
    with pytest.raises(StoreError, match="cm import"):
        Memory("shop").recent()
    assert cm("import", folder)["workspace"] == "shop"
    assert contents(place.home / "shop.legacy") == before
    past = Memory("shop").history("dec-001").changes
    assert [(change.author, change.summary) for change in past][1:] == [("earlier skill", "add: dec-001")]
    # As if it had been killed just after the rename.
    shutil.rmtree(folder)
    assert cm("import", folder)["relations"] == 1
    assert Memory("shop").status().nodes == 2


def test_two_earlier_projects_with_the_same_ids_both_arrive(memory, place):
    for title in ("Queue", "Database", "Database"):
        memory.import_(earlier_folder(place.folder / title, title))
    notes = {hit.title: memory.get(hit.id) for hit in memory.recent()}
    assert len(notes) == 4
    assert notes["Bug in Database"].parent == notes["Database"].id
    assert notes["Database"].id != "dec-001"
    assert [relation.title for relation in notes["Database"].relations] == ["Bug in Database"]


@pytest.mark.parametrize("make", [samples.chatgpt, samples.claude])
@pytest.mark.parametrize("packing", ["zip", "folder", "utf-16"])
def test_a_chat_export_arrives_in_order(memory, place, make, packing):
    first = [make("c1", "Wie geht's, Köln?", f"Use {KEY}", "Danke")]
    second = [make("c2", "Hi")]
    files = {
        "conversations-000.json": json.dumps(first),
        "conversations-001.json": json.dumps(second),
        "user.json": "{}",
    }
    if packing == "zip":
        write(place.folder / "in", samples.zipped(files))
    elif packing == "folder":
        for name, text in files.items():
            write(place.folder / "in" / name, text)
    else:
        write(place.folder / "in", json.dumps(first + second, indent=2, ensure_ascii=False).encode("utf-16"))
    assert memory.import_("in").messages == 4
    assert memory.import_("in").repeated == 4
    turns = [(message.speaker, message.text) for message in memory.messages("c1").messages]
    assert turns == [("user", "Wie geht's, Köln?"), ("assistant", "Use [REDACTED:openai-key]"), ("user", "Danke")]
    assert {conversation.title for conversation in memory.conversations().conversations} == {"About c1", "About c2"}


def test_a_bad_record_is_named_by_position_and_a_cut_file_can_be_imported_again(memory, place):
    records = [samples.chatgpt("a", "One"), {"mapping": 5}, samples.chatgpt("b", "Two"), samples.chatgpt("c", "Three")]
    file = write(place.folder / "conversations.json", json.dumps(records)[:-40])
    result = memory.import_(file)
    assert result.messages == 2
    assert [skipped.line for skipped in result.skipped] == [2, 4]
    assert memory.import_(write(file, json.dumps(records))).messages == 1


def test_bombs_and_unknown_files_are_refused_by_name(memory, place):
    bomb = samples.zipped({"conversations.json": b"[" + b" " * 60_000_000})
    for content, why in ((bomb, "zip bomb"), ("[" * 500_000, "nested"), (bomb[:99], "damaged"), ("Hello", "cm ingest")):
        with pytest.raises(BadInput, match=why):
            memory.import_(write(place.folder / "in", content))
    assert not place.home.exists()


def test_the_mcp_servers_graph_becomes_entities_and_merges(memory, place):
    lines = [
        {"type": "relation", "from": "Ada L", "to": "ACME", "relationType": "works at"},
        {"type": "entity", "name": "Ada L", "entityType": "person", "observations": ["Likes tea"]},
        {"type": "entity", "name": "ACME", "entityType": "organization", "observations": []},
        {"type": "relation", "from": "Ada L", "to": "Nobody", "relationType": "knows"},
    ]
    result = memory.import_(write(place.folder / "memory.jsonl", "\n".join(map(json.dumps, lines))))
    assert result.nodes == 2
    assert result.relations == 1
    assert [skipped.line for skipped in result.skipped] == [4]
    lines[1]["observations"] = ["Likes tea", "Speaks French"]
    assert memory.import_(write(place.folder / "memory.json", "\n".join(map(json.dumps, lines)))).nodes == 1
    ada = memory.get(memory.entity("Ada L", label="Person").id)
    assert ada.content.split("\n\n") == ["- Likes tea", "- Speaks French"]
    assert [(relation.relation, relation.title) for relation in ada.relations] == [("works_at", "ACME")]


def test_a_claude_code_project_folder_brings_transcripts_and_auto_memory(memory, place):
    turn = {"type": "user", "uuid": "u1", "sessionId": "s1", "message": {"content": "Use pnpm."}}
    write(place.folder / "p/s1.jsonl", json.dumps(turn))
    write(place.folder / "p/memory/MEMORY.md", "# Memory\n\n- [Tests](feedback_tests.md) — no mocks\n")
    write(place.folder / "p/memory/feedback_tests.md", "---\nname: No mocks\ntype: feedback\n---\nUse a real database.")
    memory.import_("p")
    assert [(hit.title, hit.type) for hit in memory.recent()] == [("No mocks", "lesson")]
    assert dialogue_of(memory) == [("s1", "user", "Use pnpm.")]


def test_a_folder_of_markdown_keeps_its_links_and_dates(memory, place):
    os.utime(write(place.folder / "Brain/People/Jörg.md", "Köln".encode("cp1252")), (1.6e9, 1.6e9))
    write(place.folder / "Brain/Plan.md", "---\ntags: [a]\nversion: 1.10\n---\nAsk [[People/Jörg]].")
    write(place.folder / "Brain/.trash/Old.md", "Deleted")
    assert memory.import_("Brain").nodes == 2
    assert memory.import_("Brain").repeated == 2
    notes = {hit.title: memory.get(hit.id) for hit in memory.recent()}
    assert notes["Jörg"].content == "Köln"
    assert notes["Jörg"].date == "2020-09-13"
    assert notes["Jörg"].relations[0].title == "Plan"
    assert notes["Plan"].properties == {"version": "1.10"}
    assert git(folder_of(memory), "log", "-1", "--format=%s").strip() == "Import Brain"


def test_two_folders_of_one_name_both_arrive_and_what_is_left_out_is_named(memory, place):
    for project in ("one", "two", "two"):
        write(place.folder / project / "notes/db.markdown", f"The database of {project}.")
        write(place.folder / project / "notes/photo.png", "x")
        result = memory.import_(f"{project}/notes")
        assert result.skipped == []
        assert "photo.png" in result.warnings[0]
    assert sorted(hit.snippet for hit in memory.recent()) == ["The database of one.", "The database of two."]


def test_what_the_assistant_wrote_as_a_document_is_kept(memory, place):
    canvas = samples.chatgpt("a", "Write it\ue200cite\ue202turn0\ue201.", '{"name": "Plan", "content": "Step 1"}')
    artifact = samples.claude("b", "Here")
    canvas["mapping"]["1"]["message"]["recipient"] = "canmore.create_textdoc"
    artifact["chat_messages"][0]["content"].append(
        {"type": "tool_use", "name": "artifacts", "input": {"content": "Step 2"}}
    )
    memory.import_(write(place.folder / "conversations.json", json.dumps([canvas, artifact])))
    assert [text for _, _, text in dialogue_of(memory)] == ["Write it.", "[Plan]\nStep 1", "Here\n\n[Artifact]\nStep 2"]


def test_the_real_vault_arrives_whole_and_survives_an_export(memory):
    result = memory.import_(data("vault"))
    copy = Memory("copy")
    assert result.nodes == 103
    assert result.skipped == []
    assert memory.import_(data("vault")).nodes == 0
    assert copy.import_(memory.export("json", "out.json").path).nodes == 103
    assert sorted(hit.title for hit in copy.recent(limit=200)) == sorted(hit.title for hit in memory.recent(limit=200))
