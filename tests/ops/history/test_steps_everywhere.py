"""Forget, sync, backups and exports cover steps, also beside the first release."""

import pytest
from support import cm, first_release, folder_of, git, holders_of, write
from support.transcripts import Transcript, stored_steps

from cm_core import Memory
from cm_core.model.errors import NotFound

SENTENCE = "The gate code of the old warehouse is tulip"


@pytest.fixture
def work(place):
    return Transcript(place.folder).user("Open the gate.").command("unlatch GATE-STEP").assistant("It is open.")


def forked(work):
    fork = Transcript(work.file.parent)
    write(fork.file, work.file.read_text().replace(work.id, fork.id))
    return fork.user("Now shut it.").command("latch")


def commands(memory, work):
    return [step.command for step in stored_steps(memory, work.id)]


def test_forget_refuses_the_start_of_an_id_and_names_the_whole(memory, place):
    for name in ("11111111-aaaa", "11111111-bbbb"):
        memory.import_(Transcript(place.folder, id=name).user("Fix the cart").file)
    message = memory.messages(conversation="11111111-aaaa").messages[0]
    hints = {"11111111-a": "11111111-aaaa", message.id[:-5]: message.id, "11111111": "cm log --list"}
    for typed, hint in hints.items():
        with pytest.raises(NotFound, match=f"needs the exact id.*{hint}"):
            memory.forget(typed, yes=True)
    assert memory.messages().total == 2


def test_a_forgotten_conversation_takes_its_steps_along_for_good(memory, place, work):
    memory._capture_transcript(work.id, work.file)
    memory.backup(place.folder / "kept.zip")
    assert any("dialogue/steps/" in path for path in memory.forget(work.id).paths)

    memory.forget(work.id, yes=True)
    fork = forked(work)
    memory._capture_transcript(fork.id, fork.file)
    memory.import_(work.file)

    assert commands(memory, fork) == ["latch"]
    assert holders_of("GATE-STEP", place.home, place.state) == []


def test_a_step_that_repeats_a_forgotten_text_is_a_copy(memory, place, work):
    work.user(SENTENCE).command(f'cm add "{SENTENCE}"')
    memory.import_(work.file)
    message = memory.messages().messages[-1]
    assert [copy.kind for copy in memory.forget(message.id).copies] == ["step"]

    memory.forget(message.id, yes=True, copies=True)
    work.user("Forget that.").command(f'cm search "{SENTENCE}"').todos(open=[SENTENCE])
    memory._capture_transcript(work.id, work.file)

    assert commands(memory, work) == ["unlatch GATE-STEP"]
    assert holders_of("tulip", place.home, place.state) == []


def test_one_step_can_be_forgotten(memory, place, work):
    memory.import_(work.command("latch").file)
    memory.forget(f"{work.id}#{stored_steps(memory, work.id)[0].id}", yes=True)
    memory.import_(work.file)
    memory.import_(forked(work).file)

    assert commands(memory, work) == ["latch"]
    assert holders_of("GATE-STEP", place.home, place.state) == []


def test_a_backup_an_export_and_a_copy_of_the_folder_have_the_steps(memory, place, work):
    memory.import_(work.todos(open=["Shut it"]).command("latch", "Error: stuck", exit_status=2).file)
    Memory("restored").restore_backup(memory.backup().path)
    Memory("exported").import_(memory.export("json", place.folder / "memory.json").path)
    Memory("copied").import_(folder_of(memory))

    assert len(stored_steps(memory, work.id)) == 3
    for name in ("restored", "exported", "copied"):
        assert stored_steps(Memory(name), work.id) == stored_steps(memory, work.id)


def test_steps_sync_with_the_dialogue_and_are_forgotten_everywhere(machines, place, work):
    a, b = machines
    remote = place.folder / "dialogue.git"
    git(place.folder, "init", "--bare", remote)
    a.memory.import_(work.file)
    other = Transcript(place.folder).user("Paint it.").command("paint")
    b.memory.import_(other.file)
    for machine in (a, b, a):
        assert machine.sync(dialogue_remote=str(remote)).pushed
    assert commands(a.memory, other) == ["paint"]
    assert commands(b.memory, work) == ["unlatch GATE-STEP"]
    assert holders_of("GATE-STEP", place.folder / "remote.git") == []

    a.memory.forget(work.id, yes=True)
    assert not a.sync().pushed
    assert a.sync(yes=True).pushed
    assert b.sync().pushed

    assert holders_of("GATE-STEP", a.root, b.root, remote) == []
    assert commands(b.memory, other) == ["paint"]


@pytest.mark.thorough
def test_the_first_release_syncs_on_and_its_tombstone_erases_steps(memory, place, work):
    remote = place.folder / "dialogue.git"
    git(place.folder, "init", "--bare", remote)
    old_here = first_release.installed() | {"CM_WORKSPACE": memory.init().workspace}
    old_elsewhere = old_here | {"CM_HOME": str(place.folder / "b"), "CM_STATE": str(place.folder / "b-state")}
    other = Transcript(place.folder).user("Paint it.").command("brush PAINT-STEP")
    memory.import_(work.file)
    memory.import_(other.file)
    # It commits the dialogue of this home, and must leave the steps out.
    cm("sync", "--dialogue-remote", remote, env=old_here)
    memory.sync()
    assert holders_of("GATE-STEP", remote)

    cm("sync", "--dialogue-remote", remote, env=old_elsewhere)
    cm("forget", work.id, "--yes", env=old_elsewhere)
    assert cm("sync", "--yes", env=old_elsewhere)["pushed"]
    assert memory.sync(yes=True).pushed
    assert holders_of("GATE-STEP", place.home, place.state, remote) == []

    cm("forget", other.id, "--yes", env=old_here)
    assert commands(memory, other) == []
    memory._capture_transcript(other.id, other.file)
    memory._finish_captures()
    assert holders_of("PAINT-STEP", place.home, place.state) == []
