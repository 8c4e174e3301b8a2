"""Which workspace a command uses, and how one is made."""

import pytest
from support import cm, contents, git, write

from cm_core import BadInput, Memory, StoreError


@pytest.fixture
def repository(place):
    folder = write(place.folder / "shop/src/main.py", "").parent.parent
    git(folder, "init")
    git(folder, "add", ".")
    git(folder, "commit", "-m", "Start")
    return folder


def name_at(folder):
    return Memory(folder=folder).workspace


def test_the_flag_beats_the_variable_which_beats_the_repository(repository, monkeypatch):
    assert Memory().workspace == "global"
    assert name_at(repository / "src").startswith("shop-")
    monkeypatch.setenv("CM_WORKSPACE", "variable")
    assert name_at(repository) == "variable"
    assert cm("status", "-w", "flag", cwd=repository)["workspace"] == "flag"


def test_nothing_is_written_into_the_code_repository(repository):
    before = contents(repository)
    cm("add", "Text", cwd=repository)
    cm("link", "other", cwd=repository)
    assert contents(repository) == before


def test_worktrees_clones_and_moves_keep_the_memory(repository, place):
    name = Memory(folder=repository).add("Text").workspace
    git(repository, "worktree", "add", place.folder / "tree")
    assert name_at(place.folder / "tree") == name
    git(repository, "remote", "add", "origin", "git@example.com:Team/shop.git")
    moved = repository.rename(place.folder / "moved")
    assert name_at(moved) == name
    git(place.folder, "clone", moved, "clone")
    git(place.folder / "clone", "remote", "set-url", "origin", "https://me:pw@example.com/team/shop")
    assert name_at(place.folder / "clone") == name


def test_two_repositories_of_one_name_are_apart(repository, place):
    git(write(place.folder / "else/shop/x", "").parent, "init")
    assert name_at(repository) != name_at(place.folder / "else/shop")


def test_link_binds_a_folder_and_those_below(place):
    below = write(place.folder / "papers/2026/x", "").parent
    cm("link", "thesis", cwd=below.parent)
    assert name_at(below) == "thesis"


def test_init_creates_and_lists(place):
    assert cm("init", "shop")["path"] == str(place.home / "shop")
    assert cm("init", "--list") == {"workspaces": [{"workspace": "shop", "path": str(place.home / "shop")}]}


def test_a_vault_takes_new_notes_in_the_chosen_folder(place):
    vault = write(place.folder / "vault/A.md", "Text").parent
    cm("init", "brain", "--path", "vault", "--folder", "Inbox/AI")
    assert cm("add", "New", cwd=vault)["path"].startswith(f"{vault}/Inbox/AI/")
    with pytest.raises(BadInput, match="already attached"):
        Memory("second").init(path=vault)
    with pytest.raises(BadInput, match="inside the vault"):
        Memory("brain").init(folder="../out")


@pytest.mark.parametrize("name", ["../x", "a/b", ".hidden", "", "config.toml"])
def test_a_name_cannot_leave_the_home(name):
    with pytest.raises(BadInput, match="cannot name a workspace"):
        Memory(name).add("Text")


def test_a_folder_of_the_earlier_skill_is_never_written_to(place):
    folder = write(place.home / "old/index.json", "{}").parent
    with pytest.raises(StoreError, match="cm import"):
        Memory("old").add("Text")
    assert [file.name for file in folder.iterdir()] == ["index.json"]


def test_a_new_process_follows_a_change_of_remote(place):
    cm("add", "This makes the state folder, in which git's answers are kept.")
    names = []
    git(place.folder, "init", "shop")
    for address in ("git@example.com:team/one", "git@example.com:team/two", "git@example.com:team/one"):
        git(place.folder / "shop", "config", "remote.origin.url", address)
        names.append(cm("status", cwd=place.folder / "shop")["workspace"])
    assert names[0] != names[1]
    assert names[0] == names[2]
    assert cm("status", cwd=place.folder / "shop")["workspace"] == names[0]
    assert list((place.state / "origins").iterdir())
