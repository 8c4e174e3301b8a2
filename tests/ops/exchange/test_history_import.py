"""`cm import claude-code` brings each earlier conversation into the workspace of its project."""

import os
import shutil
from datetime import UTC, datetime

import pytest
from support import cm, contents, first_release, git, holders_of, run, write
from support.claude_history import folder_for, remember, repository, said_in, topic
from support.transcripts import Transcript

from cm_core import BadInput, Memory
from cm_core.formats.histories.clients import HISTORIES
from cm_core.model.notice_codes import Code


@pytest.fixture
def shop(place):
    return repository(place.folder / "shop")


def texts_in(project=None, name=None):
    return sorted(message.text for message in Memory(name, folder=project).messages().messages)


def codes_of(result):
    return [warning.code for warning in result.warnings]


def add_worktree(repository, folder):
    git(repository, "-c", "user.name=A", "-c", "user.email=a@b", "commit", "-q", "--allow-empty", "-m", "Begin")
    git(repository, "worktree", "add", "-q", folder)
    return folder


def test_each_conversation_goes_where_a_hook_would_have_put_it(place, shop, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(place.folder / "elsewhere"))
    twins = [repository(place.folder / "a-b"), repository(place.folder / "a/b")]
    linked = write(place.folder / "papers/x.txt", "").parent
    cm("link", "reading", cwd=linked)
    plain = write(place.folder / "plain/x.txt", "").parent
    removed_worktree = add_worktree(shop, place.folder / "spike")
    shutil.rmtree(removed_worktree)
    moving = said_in(shop, "top")
    moving.cwd = str(twins[0])
    write(moving.file, moving.file.read_text() + '{"cut off\n')
    moving.user("after a cd")
    said_in(shop / "gone/deeper", "subfolder")
    said_in(add_worktree(shop, place.folder / "hotfix"), "worktree")
    said_in(removed_worktree, "removed worktree")
    said_in(twins[0], "hyphen")
    said_in(twins[1], "slash")
    said_in(linked, "linked", branch="HEAD")
    said_in(plain, "plain", branch="HEAD")
    said_in(place.folder / "old", "vanished")
    said_in(place.folder / "old/src", "vanished too")
    said_in(place.folder / "context-memory-k3_x9a1b", "our own provider")
    damaged = write(folder_for(shop) / "damaged.jsonl", b"\x00\xff not JSON\n")
    before = contents(place.folder / "elsewhere")

    steps = []
    one = Memory(folder=shop, progress=steps.append).import_("claude-code")
    assert texts_in(shop) == ["after a cd", "removed worktree", "subfolder", "top", "worktree"]
    assert (one.conversations, one.messages) == (4, 5)
    assert [item.path for item in one.skipped] == [str(damaged), str(moving.file)]
    assert (steps[-1].task, steps[-1].total) == ("Importing conversations", 4)
    assert texts_in(twins[0]) == []

    everything = Memory(folder=plain).import_("claude-code", all=True)
    assert [texts_in(twin) for twin in twins] == [["hyphen"], ["slash"]]
    assert texts_in(name="reading") == ["linked"]
    assert texts_in(name="global") == ["plain"]
    (vanished,) = everything.warnings
    assert texts_in(name=vanished.facts["workspace"]) == ["vanished", "vanished too"]
    assert not holders_of("our own provider", place.home)
    assert contents(place.folder / "elsewhere") == before


def test_the_conversations_of_a_worktree_elsewhere_are_near_the_project(place, shop):
    conversation = said_in(add_worktree(shop, place.folder / "hotfix"), "worktree")
    said_in(repository(place.folder / "other"), "another project")
    assert list(HISTORIES["claude-code"].files_near(shop)) == [conversation.file]


def test_a_second_import_reads_only_what_has_changed_and_a_dry_run_nothing(place, shop):
    growing = said_in(shop, "first")
    resting = said_in(shop, "resting")
    remember(shop, "cache.md", topic("Cache", "It is in Valkey."))
    memory = Memory(folder=shop)
    assert (
        "Would import 2 conversations, 1 note into shop-" in run("import", "claude-code", "--dry-run", cwd=shop).stdout
    )
    assert not list(place.home.glob("shop-*"))

    memory.import_("claude-code")
    growing.user("second")
    status = resting.file.stat()
    resting.file.write_text(Transcript(place.folder, shop, id=resting.id).user("unread!").file.read_text())
    os.utime(resting.file, ns=(status.st_atime_ns, status.st_mtime_ns))
    again = memory.import_("claude-code")
    assert (again.conversations, again.messages, again.nodes, again.repeated) == (1, 1, 0, 3)
    assert texts_in(shop) == ["first", "resting", "second"]

    shutil.rmtree(next(place.home.glob("shop-*")) / "dialogue")
    assert memory.import_("claude-code").messages == 3


def test_claude_codes_folders_can_be_named_and_so_can_a_file_that_is_called_like_it(place, shop):
    other = repository(place.folder / "other")
    said_in(shop, "bicycles")
    said_in(other, "boats")
    assert Memory(folder=other).import_(folder_for(shop)).messages == 1
    assert (texts_in(shop), texts_in(other)) == (["bicycles"], [])
    assert Memory(folder=shop).import_("~/.claude/projects").messages == 1
    assert texts_in(other) == ["boats"]
    assert Memory("archive").import_(folder_for(other)).workspace == "archive"
    assert texts_in(name="archive") == ["boats"]
    assert codes_of(Memory(folder=repository(place.folder / "new")).import_("claude-code")) == [Code.NO_HISTORY_HERE]

    write(shop / "claude-code/tips.md", "Press Escape twice.")
    said_in(shop, "bells")
    folder = Memory(folder=shop).import_("claude-code")
    assert (folder.nodes, folder.messages, codes_of(folder)) == (1, 0, [Code.FILE_NAMED_LIKE_CLIENT])
    assert Memory(folder=shop).import_("claude-code", history=True).messages == 1
    with pytest.raises(BadInput, match="claude-code"):
        Memory(folder=shop).import_("main.py", dry_run=True)


def test_what_was_said_off_the_record_stays_out(place, shop):
    memory = Memory(folder=shop)
    conversation = said_in(shop, "before", start="2026-01-01T10:00:00")
    conversation.time = None
    memory.capture(False)
    conversation.user("a secret plan")
    said_in(place.folder / "shop-hotfix", "a secret in a worktree that is gone")
    for result in (memory.import_("claude-code", all=True), Memory("other").import_(folder_for(shop))):
        assert (result.messages, codes_of(result)) == (0, [Code.HISTORY_SKIPPED_WHILE_OFF])

    memory.capture(True)
    conversation.time = datetime.now(UTC)
    conversation.user("after")
    assert codes_of(memory.import_("claude-code", all=True)) == [Code.HISTORY_OFF_THE_RECORD]
    assert texts_in(shop) == ["after", "before"]
    assert not holders_of("a secret", place.home)


def test_after_a_pause_of_the_first_release_all_before_its_end_stays_out(place, shop):
    said_in(shop, "long ago", start="2026-01-01T10:00:00")
    os.utime(remember(shop, "old.md", "Noted long ago."), (1.7e9, 1.7e9))
    for switch in ("off", "on"):
        assert run("capture", switch, cwd=shop, env=first_release.installed()).returncode == 0
    said_in(shop, "later", start="2099-01-01T10:00:00")
    os.utime(remember(shop, "new.md", "Noted later."), (4e9, 4e9))

    result = Memory(folder=shop).import_("claude-code")
    assert (texts_in(shop), result.nodes) == (["later"], 1)
    assert codes_of(result) == [Code.HISTORY_BEFORE_CAPTURE_ON]
    assert not holders_of("long ago", place.home)


def test_what_is_forgotten_stays_so_even_in_a_fork_or_after_the_folder_has_been_linked_elsewhere(place, shop):
    memory = Memory(folder=shop)
    whole = said_in(shop, "the platypus")
    partly = said_in(shop, "the wombat").user("harmless")
    memory.import_("claude-code")
    wombat = next(message for message in memory.messages(partly.id).messages if "wombat" in message.text)
    for target in (whole.id, wombat.id):
        memory.forget(target, yes=True)
    fork = said_in(shop, "forked")
    write(fork.file, whole.file.read_text().replace(whole.id, fork.id) + fork.file.read_text())
    whole.user("more on the platypus")
    partly.user("also harmless")
    memory.import_("claude-code")
    assert texts_in(shop) == ["also harmless", "forked", "harmless"]

    cm("link", "team", cwd=shop)
    Memory(folder=shop).import_("claude-code")
    assert not holders_of("platypus", place.home) + holders_of("wombat", place.home)
