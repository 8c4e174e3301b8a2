"""Files that a person makes, changes, moves or deletes by hand."""

import shlex
import shutil
from pathlib import Path

import pytest
from support import KEY, contents, data, eventually, folder_of, git, ids, run, titles, write

from cm_core import Memory, StoreError


def by_keyword(memory, query):
    return [hit for hit in memory.search(query) if "keyword" in hit.channels]


def test_a_note_with_no_header_is_an_ordinary_note(live):
    file = write(folder_of(live) / "deep/Shopping list.md", "Buy marzipan #food\n")
    (hit,) = eventually(lambda: by_keyword(live, "marzipan"))
    assert hit.title == "Shopping list"
    assert hit.tags == ["food"]
    assert hit.path == str(file)
    assert live.get(hit.id).content == "Buy marzipan #food"
    assert file.read_text() == "Buy marzipan #food\n"


def test_the_watcher_commits_a_hand_edit_with_no_command_run(live):
    folder = folder_of(live)
    live.index()
    write(folder / "typed.md", "Typed in Obsidian")
    write(folder / "leak.md", KEY)
    eventually(lambda: git(folder, "log", "-1", "--format=%an: %s") == "hand edit: Edit typed.md by hand\n")
    assert git(folder, "status", "--porcelain") == "?? leak.md\n"


def test_a_broken_header_is_reported_and_the_body_is_searched(live):
    text = '---\nid: broken\ntitle: "Unclosed\n---\nThe zeppelin hangar\n'
    file = write(folder_of(live) / "broken.md", text)
    assert ids(eventually(lambda: by_keyword(live, "zeppelin"))) == ["broken"]
    assert [(problem.path, problem.line) for problem in live.status().problems] == [(str(file), 3)]
    assert file.read_text() == text


def test_of_two_files_with_one_id_the_older_keeps_it(live):
    added = live.add("The walrus protocol")
    copy = shutil.copy(added.path, Path(added.path).with_name("a copy.md"))
    eventually(lambda: len(by_keyword(live, "walrus")) == 2)
    hits = by_keyword(live, "walrus")
    assert len(set(ids(hits))) == 2
    assert live.get(added.id).path == added.path
    assert [problem.path for problem in live.status().problems] == [str(copy)]


def test_saving_by_rename_updates_one_note(live):
    file = Path(live.add("Before", title="Note").path)
    live.index()
    for name in (".note.md.swp", "note.md~", ".#note.md"):
        write(file.with_name(name), "afterwards")
    write(Path(f"{file}.tmp"), file.read_text().replace("Before", "Afterwards")).replace(file)
    assert [hit.path for hit in eventually(lambda: by_keyword(live, "afterwards"))] == [str(file)]
    assert live.status().nodes == 1


def test_a_renamed_folder_is_not_embedded_again(live):
    folder = folder_of(live)
    for number in range(20):
        write(folder / f"old/{number}.md", f"Recipe number {number} uses saffron")
    live.index()
    (folder / "old").rename(folder / "new")
    assert live.index().embedded == 0
    assert {Path(hit.path).parent.name for hit in live.search("saffron", limit=50)} == {"new"}


@pytest.mark.small_models
@pytest.mark.thorough
def test_the_index_follows_a_checkout_of_a_thousand_files(memory):
    folder = folder_of(memory)
    git(folder, "checkout", "-b", "many")
    for number in range(1000):
        write(folder / f"{number}/Same.md", "The same otter text")
    git(folder, "add", ".")
    git(folder, "commit", "-m", "Many")
    assert memory.index().nodes == 1000
    git(folder, "checkout", "main")
    eventually(lambda: not memory.search("otter"))
    git(folder, "checkout", "many")
    eventually(lambda: len(memory.search("otter", limit=1000)) == 1000)


@pytest.mark.small_models
def test_edits_made_while_the_daemon_is_down_are_caught_up(memory):
    changed = memory.add("An old pelican", title="Bird")
    gone = memory.add("A second pelican")
    memory.index()
    memory.stop_daemon()
    Path(gone.path).unlink()
    write(Path(changed.path), Path(changed.path).read_text().replace("pelican", "heron"))
    assert by_keyword(memory, "pelican") == []
    assert ids(by_keyword(memory, "heron")) == [changed.id]


@pytest.mark.small_models
def test_a_vault_whose_drive_is_gone_is_an_error_and_not_a_deletion(place):
    vault = write(place.folder / "drive/Note.md", "On the drive").parent
    memory = Memory("vault")
    memory.init(path=vault)
    memory.index()
    vault.rename(place.folder / "away")
    vault.mkdir()
    for operation in (memory.status, memory.index, lambda: memory.search("drive"), lambda: memory.add("Text")):
        with pytest.raises(StoreError, match="Mount its drive"):
            operation()
    memory.stop_daemon()
    assert git(place.home / "vault/.vault.git", "ls-tree", "--name-only", "HEAD") == "Note.md\n"
    assert list(vault.iterdir()) == []


def test_symbolic_links_are_reported_and_not_followed(memory, place):
    folder = folder_of(memory)
    (folder / "out.md").symlink_to(write(place.folder / "outside.md", "Outside"))
    (folder / "loop").symlink_to(folder)
    status = memory.status()
    assert status.nodes == 0
    assert [Path(problem.path).name for problem in status.problems] == ["loop", "out.md"]


@pytest.mark.parametrize("codec", ["cp1252", "utf-16", "utf-16-le", "utf-8-sig"])
def test_other_encodings_are_read_and_kept(memory, codec):
    file = write(folder_of(memory) / "a.md", "---\r\nid: a\r\n---\r\nGrüße für 5 €\r\n".encode(codec))
    assert memory.get("a").content == "Grüße für 5 €"
    memory.update("a", append="Tschüss")
    assert file.read_bytes().decode(codec).endswith("Grüße für 5 €\r\n\r\nTschüss\r\n")


def test_cmignore_and_dot_folders_hide_files(memory):
    folder = folder_of(memory)
    for name in ("drafts/a.md", ".trash/b.md", "Seen.md"):
        write(folder / name, "Text")
    write(folder / ".cmignore", "drafts/\n")
    assert titles(memory.recent()) == ["Seen"]


@pytest.mark.thorough
def test_a_real_vault_is_searchable_and_no_byte_of_it_changes(live, place):
    vault = Path(shutil.copytree(data("vault"), place.folder / "My vault"))
    git(vault, "init")
    before = contents(vault)
    assert live.init(path=vault).nodes == 103
    assert live.index().nodes == 103
    for note in live.recent(limit=1000):
        assert note.path in [hit.path for hit in live.search(note.title, limit=103)]
    for name in ("Blade Runner", "Kevin Kelly", "The Machine Stops"):
        assert titles(live.search(name))[0] == name
    assert "Sci-fi" in titles(live.neighbors("Blade Runner").neighbors)
    assert "/Templates/" not in live.search("movie template")[0].path
    status = live.status()
    assert status.problems == []
    assert status.pending == 0
    assert status.uncommitted == 0
    assert contents(vault) == before
    added = live.add("A new note")
    assert contents(vault).keys() - before.keys() == {Path("nodes") / Path(added.path).name}


@pytest.mark.parametrize(
    "opening",
    ["\n---\nprivate: true\n---", "---\nprivate: true", "---\nPrivate: true\n---", "---\nid: a\nprivate:true\n---"],
)
def test_a_slip_in_the_header_does_not_publish_a_private_note(memory, opening):
    write(folder_of(memory) / "diary.md", f"{opening}\nDear diary")
    assert len(memory.recent()) == 1
    assert len(Memory("project", agent=True).recent()) == 0


def test_a_note_that_git_ignores_is_read_and_not_committed(memory):
    folder = folder_of(memory)
    write(folder / ".gitignore", (folder / ".gitignore").read_text() + "diary/\n")
    write(folder / "diary/Monday.md", "Text")
    assert memory.init().nodes == 1
    assert "Monday" not in git(folder, "ls-tree", "-r", "HEAD")


def test_a_note_whose_successor_was_deleted_by_hand_is_named_and_can_be_revived(memory):
    old = memory.add("We use Redis.")
    Path(memory.add("We use Valkey.", supersedes=old.id).path).unlink()
    (problem,) = (problem for problem in memory.status().problems if problem.path == old.path)
    assert run(*shlex.split(problem.message.partition(": cm ")[2]), "-w", "project").returncode == 0
    assert ids(memory.recent()) == [old.id]
    assert memory.get(old.id).status == "active"
