"""Forgetting erases a note from the files, the history and the index of one machine."""

import json
from pathlib import Path
from unittest.mock import Mock

import pytest
from support import cm, contents, folder_of, git, holders_of, ids, titles, write

from cm_core import Conflict, Memory, NotFound
from cm_core.store.history import rewrite

WORDS = ("Zanzibar", "zanzibar", "quokka", "Xylophon", "marmalade")


def traces(place):
    holders = []
    for word in WORDS:
        holders += holders_of(word, place.folder)
    return holders


def test_without_yes_it_only_shows(memory):
    added = memory.add("The quokka lives in Zanzibar")
    before = contents(folder_of(memory) / ".git")
    shown = cm("forget", added.id, "-w", "project")
    assert shown["erased"] is False
    assert shown["paths"] == [added.path]
    assert shown["commits"] == 1
    assert shown["remaining"]
    assert contents(folder_of(memory) / ".git") == before


@pytest.mark.small_models
def test_nothing_of_a_forgotten_note_is_left_and_all_else_is(memory, place):
    kept = memory.add("Releases go out on Tuesdays.")
    elsewhere = Memory("other")
    elsewhere.add("Another workspace")
    elsewhere.index()
    added = memory.add("The quokka sleeps all day.", title="Zanzibar diary")
    child = memory.add("A child", parent=added.id)
    memory.relate(kept.id, "documents", added.id, note="about marmalade")
    memory.relate(kept.id, "fixes", child.id)
    memory.index()
    memory.update(added.id, content="It eats marmalade now.", title="Xylophon")
    Path(added.path).rename(Path(added.path).with_name("Zanzibar by hand.md"))
    memory.index()
    git(folder_of(memory), "tag", "-a", "v1", "-m", "A tag")
    assert memory.search("marmalade")[0].id == added.id
    assert traces(place)
    assert memory.forget(added.id, yes=True).erased
    assert traces(place) == []
    assert (folder_of(memory) / "forgotten" / added.id).read_bytes() == b""
    assert git(folder_of(memory), "status", "--porcelain") == ""
    assert git(folder_of(memory), "fsck") == ""
    assert ids(memory.neighbors(kept.id).neighbors) == [child.id]
    assert memory.history(kept.id).changes[-1].summary == f"Add {kept.id}: {kept.title}"
    assert memory.search("release day")[0].id == kept.id
    assert memory.index().embedded == 0
    assert elsewhere.index().embedded == 0
    for request in (memory.get, memory.restore, memory.history):
        with pytest.raises(NotFound, match="forgotten"):
            request(added.id)


@pytest.mark.small_models
def test_a_deleted_note_can_be_forgotten_while_the_daemon_is_down(memory, place):
    added = memory.add("The quokka lives in Zanzibar")
    memory.index()
    memory.stop_daemon()
    memory.delete(added.id)
    memory.forget(added.id, yes=True)
    assert traces(place) == []


def test_a_vaults_file_with_no_header_is_erased_through_its_rename(memory, place):
    file = write(place.folder / "vault/Zanzibar.md", "The quokka sleeps.\n" * 5)
    other = write(file.with_name("Other.md"), "Stays")
    memory.init(path=file.parent)
    file = file.rename(file.with_name("Diary.md"))
    memory.forget(next(hit.id for hit in memory.recent() if hit.title == "Diary"), yes=True)
    assert traces(place) == []
    assert list(file.parent.iterdir()) == [other]
    write(file, "A new diary")
    assert memory.get(memory.recent()[0].id).content == "A new diary"


def test_copies_are_listed_and_erased_only_if_confirmed(memory, place):
    text = "The quokka of Zanzibar eats marmalade."
    added = memory.add(text, title="Xylophon diary")
    copy = memory.add(f"As noted: {text}", title="Copy")
    deleted = memory.add(text, title="Deleted")
    memory.delete(deleted.id)
    mention = memory.add("See [[Xylophon diary]]", title="Mention")
    write(folder_of(memory) / "eval/labels.jsonl", f'{{"hit": "{text}"}}\n')
    backup = Path(memory.backup().path)
    shown = memory.forget(added.id)
    assert {(c.kind, c.id) for c in shown.copies} == {
        ("note", copy.id),
        ("deleted note", deleted.id),
        ("labels", None),
        ("backup", None),
    }
    assert ids(shown.mentions) == [mention.id]
    memory.forget(added.id, yes=True, copies=True)
    assert holders_of("quokka", place.folder) == []
    assert titles(memory.recent()) == ["Mention"]
    (new,) = backup.parent.iterdir()
    assert new != backup
    assert Memory("again").restore_backup(new).nodes == 1


def test_an_interrupted_forget_is_reported_and_finished(memory, place, monkeypatch):
    added = memory.add("The quokka lives in Zanzibar")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(rewrite, "erase_from", Mock(side_effect=KeyboardInterrupt))
        memory.forget(added.id, yes=True)
    assert "interrupted" in memory.status().problems[0].message
    memory.forget(added.id, yes=True)
    assert traces(place) == []
    assert memory.status().problems == []


def test_a_stash_is_not_destroyed(memory):
    added = memory.add("Text")
    git(write(Path(added.path), "Changed").parent, "stash")
    with pytest.raises(Conflict, match="stash"):
        memory.forget(added.id, yes=True)
    assert memory.get(added.id).content == "Text"


def test_a_short_text_in_a_merged_note_is_a_copy_and_backups_can_follow_later(memory):
    short = memory.add("PIN quokka 4711", title="Door")
    other = memory.add("Other")
    backup = Path(memory.backup().path)
    memory.merge(other.id, short.id)
    assert [copy.id for copy in memory.forget(short.id, yes=True).copies] == [other.id, None]
    memory.forget(short.id, yes=True, copies=True)
    assert not backup.exists()


def test_the_messages_and_working_memory_that_repeat_a_note_are_offered(memory, place):
    text = "The quokka of Zanzibar eats marmalade."
    added = memory.add(text)
    message = memory.log(f"Remember: {text}", conversation="chat")
    item = memory.keep_in_mind(text)
    memory.log("Something else", conversation="chat")
    memory.session("monday", conversations="chat", end=True)
    assert {copy.id for copy in memory.forget(added.id).copies} == {message.id, item.added_id}
    memory.forget(added.id, yes=True, copies=True)
    assert traces(place) == []
    assert memory.status().messages == 1


@pytest.mark.small_models
def test_a_message_and_a_conversation_are_erased_and_do_not_come_back(memory, place):
    lines = [("one", 1, "The quokka sleeps."), ("one", 2, "Lunch is at noon."), ("zanzibar", 1, "More marmalade.")]
    records = []
    for conversation, number, text in lines:
        record = {"conversation": conversation, "id": number, "speaker": "Ada", "text": text, "at": "2026-01-01"}
        records.append(json.dumps(record))
    source = write(Path.home() / "chat.jsonl", "\n".join(records))
    memory.import_(source)
    insight = memory.insight("It rests.", ["one#1", "one#2"])
    memory.index()
    memory.stop_daemon()
    assert ids(memory.forget("one#1", yes=True).copies) == [insight.id]
    memory.forget("zanzibar", yes=True)
    assert memory.import_(source).messages == 0
    source.unlink()
    assert traces(place) == []
    assert ids(memory.search("lunch", kind="message")) == ["one#2"]
    assert "one#1" in memory.get(insight.id).needs_regrounding
