"""Whose backups are touched, what a backup lacks, and the remotes that it names."""

import json
import shlex
import shutil
import zipfile
from pathlib import Path

import pytest
from support import cm, eventually, first_release, folder_of, git, write

from cm_core import Conflict, Memory
from cm_core.config.home import Home
from cm_core.store.backup.manifest import read_manifest
from cm_core.store.backup.ownership import doubtful_backups, known_backups
from cm_core.store.backup.remotes import offered_remotes
from cm_core.store.workspace import Workspace

SENTENCE = "The quokka is on leave until March."


@pytest.fixture
def shared(place):
    place.configure(f'[backup]\nfolder = "{place.folder}/nas"\n')
    return place.folder / "nas"


@pytest.fixture
def elsewhere(place, shared):
    """The variables of a second machine, which backs up into the same folder."""
    write(place.folder / "b/config.toml", (place.home / "config.toml").read_text())
    return {"CM_HOME": str(place.folder / "b"), "CM_STATE": str(place.folder / "b-state"), "CM_WORKSPACE": "project"}


@pytest.fixture
def old(place):
    return first_release.installed() | {"CM_WORKSPACE": "project"}


def opened(name="project", home=None):
    return Workspace.open(Home.find(home), name)


def backed_up(memory, times=1):
    return [Path(memory.backup().path) for _ in range(times)]


def by_command(env, *arguments):
    return Path(cm("backup", *arguments, env=env)["path"])


def bare(place, name):
    git(place.folder, "init", "--bare", "--initial-branch=main", name)
    return str(place.folder / name)


def with_manifest(file, **changes):
    target = Path.cwd() / "changed.zip"
    with zipfile.ZipFile(file) as source, zipfile.ZipFile(target, "w") as copy:
        for name in source.namelist():
            data = source.read(name)
            copy.writestr(name, json.dumps(json.loads(data) | changes) if name == "manifest.json" else data)
    return target


def test_two_machines_with_one_folder_touch_only_their_own(memory, place, shared, elsewhere):
    added = memory.add(SENTENCE)
    remote = bare(place, "remote.git")
    memory.sync(remote=remote)
    cm("sync", "--remote", remote, env=elsewhere)
    theirs = by_command(elsewhere)
    assert "There is none" in json.dumps(cm("doctor", "-w", "project", env={"CM_CACHE": str(place.folder / "empty")}))
    ours = backed_up(memory, 8)
    assert sorted(shared.iterdir()) == sorted([theirs, *ours[1:]])
    memory.forget(added.id, yes=True, copies=True)
    assert sorted(shared.iterdir()) == sorted([theirs, *known_backups(opened())])
    assert len(known_backups(opened())) == 1
    with pytest.raises(Conflict, match="exists"):
        memory.backup(theirs)


@pytest.mark.small_models
def test_another_machines_backup_of_today_does_not_stand_for_ours(memory, elsewhere):
    cm("add", "Theirs", env=elsewhere)
    by_command(elsewhere)
    memory.add("Ours")
    memory.start_daemon()
    eventually(lambda: known_backups(opened()))


def test_backups_from_before_joining_a_remote_stay_ours(memory, place, elsewhere):
    cm("add", "Theirs", env=elsewhere)
    remote = bare(place, "remote.git")
    cm("sync", "--remote", remote, env=elsewhere)
    memory.add("Ours")
    before = backed_up(memory)
    first_id = opened().id
    memory.sync(remote=remote)
    assert opened().id != first_id
    assert before + backed_up(memory) == known_backups(opened())


def test_a_copy_under_another_name_has_backups_of_its_own(memory):
    memory.add("Text")
    original = backed_up(memory, 2)
    copy = Memory("copy")
    copy.restore_backup(original[-1])
    assert known_backups(opened("copy")) == []
    assert backed_up(copy) == known_backups(opened("copy"))
    assert known_backups(opened()) == original


def test_a_new_workspace_of_an_old_name_leaves_the_old_backups(memory):
    memory.add("Text")
    (earlier,) = backed_up(memory)
    shutil.rmtree(folder_of(memory))
    memory.add("Another")
    assert backed_up(memory, 8)[1:] == known_backups(opened())
    assert earlier.exists()


def test_a_restore_keeps_the_list_of_backups_only_on_their_machine(memory, place, elsewhere):
    memory.add("Text")
    made = [Path(memory.backup("usb/first.zip").path), *backed_up(memory)]
    shutil.rmtree(folder_of(memory))
    memory.restore_backup(made[1])
    cm("backup", "restore", made[1], env=elsewhere)
    assert known_backups(opened()) == sorted(made)
    assert known_backups(opened(home=place.folder / "b")) == []


def test_a_backup_on_a_drive_that_was_away_is_known_again(memory, place):
    memory.add("Text")
    carried = Path(memory.backup("usb").path)
    away = carried.parent.rename(place.folder / "away")
    memory.backup()
    away.rename(carried.parent)
    assert carried in known_backups(opened())


def test_archives_of_the_first_release_are_ours_only_where_that_is_certain(memory, place, old):
    added = memory.add(SENTENCE)
    certain = [by_command(old), by_command(old, "--output", "usb")]
    settings = f'[backup]\nfolder = "{place.folder}/nas"\n'
    place.configure(settings)
    write(place.folder / "b/config.toml", settings)
    theirs = old | {"CM_HOME": str(place.folder / "b"), "CM_STATE": str(place.folder / "b-state")}
    cm("add", "Theirs", env=theirs)
    unclear = [by_command(theirs), by_command(old)]
    assert str(unclear[0]) in (folder_of(memory) / ".cm/backups.txt").read_text()
    assert known_backups(opened()) == sorted(certain)
    assert doubtful_backups(opened()) == unclear
    cm("backup", "restore", unclear[1], "-w", "project", env={"CM_HOME": str(place.folder / "c")})
    assert known_backups(opened(home=place.folder / "c")) == []
    backed_up(memory, 8)
    memory.forget(added.id, yes=True, copies=True)
    assert [file.exists() for file in certain + unclear] == [False, False, True, True]


def test_the_first_release_restores_our_archives_and_does_not_rotate_them(memory, shared, elsewhere, old):
    memory.add("Text")
    ours = backed_up(memory, 7)
    assert cm("backup", "restore", ours[0], env=old | elsewhere)["nodes"] == 1
    by_command(old | elsewhere)
    assert all(file.exists() for file in ours)


def test_a_restore_offers_the_remotes_and_connects_to_none(memory, place):
    memory.add("Text")
    memory.log("Said", conversation="chat")
    remotes = [bare(place, "my notes.git"), bare(place, "dialogue.git")]
    memory.sync(remote=remotes[0], dialogue_remote=remotes[1])
    (warning,) = Memory("again").restore_backup(memory.backup().path).warnings
    command = warning.partition("run: ")[2]
    assert shlex.split(command) == [
        "cm",
        "sync",
        "--remote",
        remotes[0],
        "--dialogue-remote",
        remotes[1],
        "-w",
        "again",
    ]
    assert git(place.home / "again", "remote") == ""
    assert offered_remotes(opened("again")) == command
    assert remotes[1] in Memory("third").restore_backup(Memory("again").backup().path).warnings[0]
    assert cm(*shlex.split(command)[1:])["pushed"]
    assert offered_remotes(opened("again")) is None


@pytest.mark.parametrize(
    ("url", "named"),
    [
        ("https://me:quokka@example.com/m.git", "https://example.com/m.git"),
        ("https://quokka@example.com/m.git?token=quokka", "https://example.com/m.git"),
        ("https://me:qu/ok@ka@example.com/m.git", "https://example.com/m.git"),
        ("ssh://git:quokka@example.com:22/m.git", "ssh://git@example.com:22/m.git"),
        ("git@example.com:me/m.git", "git@example.com:me/m.git"),
    ],
)
def test_no_credentials_are_in_an_archive(memory, url, named):
    git(folder_of(memory), "config", "remote.origin.url", url)
    assert read_manifest(Path(memory.backup().path))["remotes"] == {"notes": named}


@pytest.mark.parametrize("remotes", [{"notes": "ext::true"}, {"notes": "--yes"}, {"notes": "a\nb"}, {"notes": 1}, [1]])
def test_what_is_no_address_is_not_offered(memory, remotes):
    memory.add("Text")
    assert Memory("again").restore_backup(with_manifest(memory.backup().path, remotes=remotes)).warnings == []


def test_the_hashes_of_forgotten_sentences_are_in_no_backup(memory):
    memory.forget(memory.add(SENTENCE).id, yes=True)
    assert (folder_of(memory) / ".cm/unsaid.json").exists()
    with zipfile.ZipFile(memory.backup().path) as made:
        assert [name for name in made.namelist() if "unsaid" in name] == []


def test_a_backup_names_the_notes_that_it_lacks(memory):
    folder = folder_of(memory)
    for name in ("same.md", "edited.md"):
        write(folder / "drafts" / name, "Committed")
    assert memory.backup().warnings == []
    write(folder / ".cmignore", "drafts/\n")
    write(folder / ".gitignore", (folder / ".gitignore").read_text() + "local.md\n")
    lacking = [write(folder / name, "Not committed") for name in ("drafts/edited.md", "drafts/new.md", "local.md")]
    made = memory.backup()
    assert made.warnings == [f"The backup lacks what .cmignore hides: {lacking[0]}, {lacking[1]}."]
    assert "2 of the workspace's files" in Memory("again").restore_backup(made.path).warnings[0]
    assert (folder.with_name("again") / "local.md").read_text() == "Not committed"
