"""Git is not asked the same thing twice, and yet whatever a person does with git is seen at once."""

from pathlib import Path

import pytest
from support import folder_of, git, write

from cm_core.store.git.repository import Repository


@pytest.fixture
def folder(memory):
    memory.add("First")
    memory.add("Second")
    return folder_of(memory)


@pytest.fixture
def repository(folder):
    return Repository(folder / ".git", folder)


@pytest.fixture
def commands(monkeypatch):
    """The git commands that the product has run."""
    started = []
    command = Repository.command

    def recording(repository, *arguments):
        started.append(arguments[0])
        return command(repository, *arguments)

    monkeypatch.setattr(Repository, "command", recording)
    return started


def last_committer(folder):
    return git(folder, "log", "-1", "--format=%cn").strip()


def test_git_is_asked_only_once_while_nothing_changes(repository, commands):
    first_answer = repository.tree(repository.head())
    commands.clear()
    assert repository.tree(repository.head()) == first_answer
    assert commands == []


@pytest.mark.parametrize("is_packed", [False, True])
@pytest.mark.parametrize(
    "by_hand",
    ["commit --allow-empty -m More", "reset --hard HEAD~", "checkout -b other HEAD~", "checkout --detach HEAD~"],
)
def test_the_head_follows_git_that_is_run_by_hand(repository, folder, by_hand, is_packed):
    if is_packed:
        git(folder, "pack-refs", "--all")
    before = repository.head()
    git(folder, *by_hand.split())
    if is_packed:
        git(folder, "pack-refs", "--all")
    assert repository.head() != before
    assert repository.head() == git(folder, "rev-parse", "HEAD").strip()


def test_a_ref_is_seen_to_come_and_to_go(repository, folder):
    assert repository.resolve("refs/tags/mark") is None
    git(folder, "tag", "mark")
    git(folder, "pack-refs", "--all")
    assert repository.resolve("refs/tags/mark") == repository.head()
    git(folder, "tag", "--delete", "mark")
    assert repository.resolve("refs/tags/mark") is None


def test_a_chain_of_symbolic_refs_is_followed_to_its_end(repository, folder):
    git(folder, "symbolic-ref", "refs/heads/alias", "refs/heads/main")
    git(folder, "symbolic-ref", "HEAD", "refs/heads/alias")
    repository.head()
    git(folder, "commit", "--allow-empty", "-m", "More")
    assert repository.head() == git(folder, "rev-parse", "main").strip()


@pytest.mark.parametrize("scope", ["--local", "--global"])
def test_the_next_commit_has_the_users_new_name(memory, folder, scope):
    git(folder, "config", scope, "user.name", "Ada")
    memory.add("Third")
    assert last_committer(folder) == "Ada"


def test_the_next_commit_has_the_new_name_from_an_included_file(memory, folder):
    write(Path.home() / ".gitconfig", "[include]\npath = identity\n")
    for name in ("Ada", "Grace"):
        write(Path.home() / "identity", f"[user]\nname = {name}\n")
        memory.add(f"Saved by {name}")
        assert last_committer(folder) == name


def test_a_sync_with_no_news_neither_fetches_nor_writes_settings(machines, commands):
    machine = machines[0]
    machine.sync()
    settings = (machine.folder / ".git/config").stat()
    commands.clear()
    assert machine.sync().pushed
    assert "fetch" not in commands
    assert (machine.folder / ".git/config").stat().st_mtime_ns == settings.st_mtime_ns
