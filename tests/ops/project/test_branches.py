"""What was learned on a branch names it until it is merged."""

from pathlib import Path

import pytest
from support import git, run
from support.code_project import Project, count_git_calls

from cm_core import Memory
from cm_core.store.project.checkout import Checkout
from cm_core.store.project.work_tree import WorkTree

BRANCH = "feature/tax"


@pytest.fixture
def project(place):
    project = Project(place.folder / "shop", "src/cart.py", "src/tax.py")
    project.switch("-b", BRANCH)
    return project


def is_unmerged(place, folder, commit, branch=BRANCH):
    return Checkout(WorkTree.around(folder), place.state, is_hurried=False).is_unmerged(branch, commit)


def work_on_both(project):
    """Makes two commits on the branch, and one on `main` in the same file. Returns where the branch began."""
    start = project.git("rev-parse", "HEAD")
    project.change("src/cart.py", 1, "first")
    project.commit()
    project.change("src/tax.py", 1, "second")
    project.commit()
    project.switch("main")
    project.change("src/cart.py", 3, "meanwhile")
    project.commit()
    return start


@pytest.mark.parametrize(
    "merge",
    [["merge", "--no-ff", "--no-edit", BRANCH], ["merge", "--squash", BRANCH], ["cherry-pick", f"..{BRANCH}"]],
    ids=["merge", "squash", "rebase"],
)
def test_a_branch_is_merged_in_any_way_and_stays_so_when_it_is_deleted(place, project, merge):
    start = work_on_both(project)
    assert is_unmerged(place, project.folder, start)
    project.git(*merge)
    project.commit()
    project.change("src/tax.py", 1, "changed again")
    project.commit()
    assert not is_unmerged(place, project.folder, start)
    project.git("branch", "-D", BRANCH)
    assert not is_unmerged(place, project.folder, start)
    # Its name is used again.
    project.switch("-b", BRANCH)
    assert not is_unmerged(place, project.folder, start)
    assert is_unmerged(place, project.folder, project.git("rev-parse", "HEAD"))


def test_a_branch_that_was_renamed_or_abandoned_is_not_merged(place, project):
    start = work_on_both(project)
    project.git("pack-refs", "--all")
    assert is_unmerged(place, project.folder, start)
    project.switch(BRANCH)
    project.git("branch", "-m", "vat")
    project.switch("main")
    assert is_unmerged(place, project.folder, start)
    project.git("branch", "-D", "vat")
    assert is_unmerged(place, project.folder, start, branch="vat")
    assert is_unmerged(place, project.folder, start)


def test_a_branch_that_goes_on_after_a_merge_is_unmerged_only_for_later_work(place, project):
    start = work_on_both(project)
    project.git("merge", "--no-edit", BRANCH)
    project.switch(BRANCH)
    later = project.git("rev-parse", "HEAD")
    project.change("src/tax.py", 9, "third")
    project.commit()
    assert not is_unmerged(place, project.folder, start)
    assert is_unmerged(place, project.folder, later)


def test_a_clone_goes_by_its_remote_whatever_the_default_branch_is_called(place, project, monkeypatch):
    start = work_on_both(project)
    project.git("branch", "-m", "main", "stable")
    git(place.folder, "clone", "--quiet", project.folder, "clone")
    clone = place.folder / "clone"
    assert not is_unmerged(place, clone, start, branch="stable")
    assert is_unmerged(place, clone, start)
    calls = count_git_calls(place.folder, monkeypatch)
    assert is_unmerged(place, clone, start)
    assert calls() == []
    git(clone, "checkout", "--quiet", BRANCH)
    project.git("merge", "--no-edit", BRANCH)
    git(clone, "fetch", "--quiet")
    assert not is_unmerged(place, clone, start)


@pytest.mark.parametrize(("branch", "commit"), [("unknown", "a" * 12), ("--all", None), ("../../HEAD", "--help")])
def test_nothing_is_said_of_a_branch_that_the_repository_does_not_know(place, project, branch, commit):
    assert not is_unmerged(place, project.folder, commit, branch)


def test_a_note_names_its_branch_from_before_the_first_commit_until_the_merge(project):
    memory = Memory(folder=project.folder)
    note = memory.add("The tax is now rounded for each line.")
    assert f"git_branch: {BRANCH}\n" in Path(note.path).read_text()
    assert memory.get(note.id).unmerged_branch == BRANCH
    work_on_both(project)
    assert f"From a branch that is not merged: {BRANCH}" in run("recent", cwd=project.folder).stdout
    project.git("merge", "--no-edit", BRANCH)
    assert memory.recent()[0].unmerged_branch is None
    assert memory.get(memory.add("Saved on the default branch.").id).properties == {}


def test_what_holds_on_every_branch_records_none(project):
    memory = Memory(folder=project.folder)
    general = [memory.add("Never use pip here."), Memory("global", folder=project.folder).add("The VPN is slow.")]
    assert [memory.get(note.id).properties for note in general] == [{}, {}]
    assert memory.get(memory.add("Never edit src/tax.py by hand.").id).unmerged_branch == BRANCH


def test_a_worktree_has_a_branch_of_its_own(place):
    project = Project(place.folder / "old", branch="master")
    project.git("worktree", "add", "--quiet", "-b", "trial", place.folder / "trial")
    note = Memory(folder=place.folder / "trial").add("The cache can go.")
    assert Memory(folder=project.folder).get(note.id).unmerged_branch == "trial"
