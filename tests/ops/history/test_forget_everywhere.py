"""Forget finds a text wherever git holds it, and shows what else has it."""

import shutil
from pathlib import Path

import pytest
from support import contents, folder_of, git, holders_of, ids, run, titles, write
from support.machines import sync_all

from cm_core import BadInput, Conflict, ContextMemoryError

TEXT = "The quokka of Zanzibar eats marmalade."
DIARY = "".join(f"On day {n} we walked along the coast and counted {n} gulls.\n" for n in range(30))


@pytest.fixture
def folder(memory):
    memory.add("Something that stays")
    return folder_of(memory)


def test_a_note_that_is_only_on_another_branch(memory, folder, place):
    git(folder, "switch", "-c", "side")
    note = memory.add(TEXT)
    other = memory.add("Other work on the side")
    git(folder, "switch", "main")
    assert memory.forget(note.id, yes=True).paths == [note.path]
    assert holders_of("quokka", place.folder) == []
    git(folder, "switch", "side")
    assert memory.get(other.id)


@pytest.mark.parametrize("has_reflog", [True, False])
def test_a_note_that_a_reset_undid_and_the_work_beside_it(memory, folder, place, has_reflog):
    note = memory.add(TEXT)
    other = memory.add("Undone too, and still wanted")
    git(folder, "reset", "--hard", "HEAD~2")
    if not has_reflog:
        git(folder, "reflog", "expire", "--expire=now", "--all")
    memory.forget(note.id, yes=True)
    assert holders_of("quokka", place.folder) == []
    assert memory.get(memory.restore(other.id).id).content == "Undone too, and still wanted"


@pytest.mark.parametrize("gone", ["HEAD~1", "HEAD^{tree}", "HEAD:Draft.md"])
def test_what_a_killed_pruning_has_left_of_old_commits(memory, folder, place, gone):
    note = memory.add(TEXT)
    for text in ("A quokka", "Two quokkas"):
        write(folder / "Draft.md", text)
        git(folder, "add", "Draft.md")
        git(folder, "commit", "--message", "Draft")
    name = git(folder, "rev-parse", gone).strip()
    git(folder, "commit-graph", "write", "--reachable")
    git(folder, "reset", "--hard", "HEAD~2")
    git(folder, "reflog", "expire", "--expire=now", "--all")
    (folder / ".git" / "objects" / name[:2] / name[2:]).unlink()
    memory.forget(note.id, yes=True)
    assert holders_of("quokka", place.folder) == []
    assert git(folder, "fsck") == ""


def test_a_version_in_a_dropped_stash_or_in_the_index(memory, folder, place):
    note = memory.add("Harmless")
    file = Path(note.path)
    write(file, file.read_text() + TEXT)
    git(folder, "stash")
    git(folder, "stash", "drop")
    write(file, file.read_text() + "A staged quokka")
    git(folder, "add", file)
    memory.forget(note.id, yes=True)
    assert holders_of("quokka", place.folder) == []
    assert git(folder, "status", "--porcelain") == ""


def test_a_worktree_is_a_reason_to_refuse_until_it_is_gone(memory, folder, place):
    note = memory.add(TEXT)
    git(folder, "worktree", "add", "--detach", place.folder / "look")
    assert "worktree" in memory.forget(note.id).warnings[0]
    before = contents(folder)
    with pytest.raises(Conflict, match=r"worktree \S+/look"):
        memory.forget(note.id, yes=True)
    assert contents(folder) == before
    shutil.rmtree(place.folder / "look")
    memory.forget(note.id, yes=True)
    assert holders_of("quokka", place.folder) == []


def test_a_merge_under_way_is_a_reason_to_refuse(memory, folder):
    note = memory.add(TEXT)
    git(folder, "switch", "-c", "side")
    memory.add("On the side")
    git(folder, "switch", "main")
    git(folder, "merge", "--no-ff", "--no-commit", "side")
    with pytest.raises(ContextMemoryError, match="merge or rebase is under way"):
        memory.forget(note.id, yes=True)
    assert memory.get(note.id).content == TEXT


def test_what_git_brings_back_goes_again_before_it_is_pushed(machines, place):
    a, b = machines
    note = a.memory.add(TEXT)
    sync_all(a, b)
    a.memory.forget(note.id, yes=True)
    a.sync(yes=True)
    a.git("fetch", b.folder, "main")
    a.git("merge", "--no-edit", "FETCH_HEAD")
    assert holders_of("quokka", a.root)
    a.sync()
    assert holders_of("quokka", a.root, place.folder / "remote.git") == []


def test_a_long_diary_that_quotes_the_note_is_shown_and_stays(memory):
    note = memory.add(TEXT)
    diary = memory.add(f"{DIARY}Ada told me: {TEXT}\n{DIARY}", title="Diary of the walk")
    done = memory.forget(note.id, yes=True, copies=True)
    (mention,) = done.mentions
    assert mention.id == diary.id
    assert mention.title == "Diary of the walk"
    assert mention.passage == f"Ada told me: {TEXT}"
    assert done.copies == []
    assert memory.get(diary.id)


def test_each_copy_can_be_left_out(memory):
    note = memory.add(TEXT)
    first, second = (memory.add(f"As {name} said: {TEXT}", title=f"From {name}") for name in ("Ada", "Bo"))
    printed = run("forget", note.id, "--copies", "--keep", second.id, "-w", "project").stdout
    going, staying = printed.split("These copies stay")
    assert "From Ada" in going
    assert f"> As Bo said: {TEXT}" in staying
    assert ids(memory.forget(note.id, yes=True, copies=True, keep=[second.id]).kept) == [second.id]
    assert ids(memory.recent()) == [second.id]
    assert not Path(first.path).exists()


def test_a_copy_that_came_after_the_preview_stays(memory):
    note = memory.add(TEXT)
    assert memory.forget(note.id).copies == []
    late = memory.add(f"Again: {TEXT}", title="Late")
    assert "was not in the preview" in memory.forget(note.id, yes=True, copies=True).warnings[0]
    assert memory.get(late.id)


def test_obsidians_trash_and_a_canvas_are_looked_at_too(memory, folder, place):
    note = memory.add(TEXT)
    trashed = write(folder / ".trash/Old.md", TEXT)
    canvas = write(folder / "Board.canvas", f'{{"nodes": [{{"text": "{TEXT}"}}, {{"text": "{DIARY[:50] * 9}"}}]}}')
    done = memory.forget(note.id, yes=True, copies=True)
    assert [copy.path for copy in done.copies] == [str(trashed)]
    assert [mention.path for mention in done.mentions] == [str(canvas)]
    assert not trashed.exists()
    assert canvas.exists()


def test_a_sync_services_conflict_copy_goes_with_its_note(memory, place):
    note = memory.add(TEXT)
    file = Path(note.path)
    copy = write(file.with_stem(f"{file.stem} (Ada's conflicted copy 2026-03-01)"), file.read_text() + "More\n")
    assert memory.forget(note.id, yes=True).paths == sorted([str(copy), note.path])
    assert holders_of("quokka", place.folder) == []


def test_the_conflict_note_of_a_sync_goes_with_its_note_on_every_machine(machines, place):
    a, b = machines
    note = a.memory.add("Text")
    sync_all(a, b)
    a.memory.update(note.id, content="The quokka, from here")
    b.memory.update(note.id, content="The quokka, from there")
    sync_all(a, b)
    (other,) = a.memory.forget(note.id).included
    with pytest.raises(BadInput, match="cannot be left out"):
        a.memory.forget(note.id, yes=True, keep=other.id)
    a.memory.forget(note.id, yes=True)
    sync_all(a, b, yes=True)
    assert titles(b.memory.recent()) == []
    assert holders_of("quokka", place.folder) == []


def test_a_sentence_with_quotes_is_found_in_json(memory, folder):
    text = 'The "quokka" of März eats marmalade.'
    note = memory.add(text)
    memory.relate(memory.add("One").id, "documents", memory.add("Two").id, note=text)
    (mention,) = memory.forget(note.id).mentions
    assert "/relations/" in mention.path
    assert mention.passage == text


def test_a_persons_commit_message_loses_the_sentence_or_is_listed(memory, folder):
    write(folder / "Mine.md", TEXT)
    git(folder, "add", "Mine.md")
    git(folder, "commit", "-m", f"Wrote down: {TEXT}")
    git(folder, "commit", "--allow-empty", "-m", f"By the way\n\n{TEXT}")
    (mention,) = memory.forget(memory.recent()[0].id, yes=True).mentions
    assert mention.kind == "commit message"
    assert git(folder, "log", "--format=%B").count("quokka") == 1


def test_a_note_that_was_merged_into_it_is_a_copy(memory, place):
    note = memory.add(DIARY)
    part = memory.add(TEXT)
    memory.merge(note.id, part.id)
    assert ids(memory.forget(note.id, yes=True, copies=True).copies) == [part.id]
    assert holders_of("quokka", place.folder) == []


def test_the_parts_of_a_document_are_offered_with_it(memory, place):
    file = write(place.folder / "doc.md", f"# Animals\n\n## First\n\n{TEXT}\n\n## Second\n\n{DIARY}")
    whole, *parts = memory.ingest(file, split="sections").nodes
    file.unlink()
    assert "stay public" in memory.update(whole.id, private=True).warnings[0]
    assert set(ids(memory.forget(whole.id, yes=True, copies=True).copies)) == set(ids(parts))
    assert ids(parts) != []
    assert holders_of("quokka", place.folder) == []
