"""Finds the top of a code repository and its git folders, without starting git.

The hook at a tool call uses this, so it imports nothing that takes time.
"""

import os

# What is learned on one of these is never said to be unmerged.
MAIN_LINES = ("main", "master", "trunk")
# One of these is the default branch of a repository that has none of the above.
OTHER_DEFAULT_BRANCHES = ("develop", "dev", "default")
# The remotes on which a branch counts as merged.
REMOTES = ("origin", "upstream")


def top_around(folder: str) -> str | None:
    """Returns the top of the checkout in which a folder lies, if any."""
    while not os.path.exists(f"{folder}/.git"):
        if folder == os.path.dirname(folder):
            return None
        folder = os.path.dirname(folder)
    return folder


def of_checkout(top: str) -> str:
    """Returns the git folder of the checkout that has this top. It need not exist."""
    git = os.path.join(top, ".git")
    if os.path.isfile(git):
        # In a worktree or a submodule, this file names the folder.
        return os.path.join(top, _path_in(git).removeprefix("gitdir:").strip())
    return git


def common(git_folder: str) -> str:
    """Returns the git folder that a checkout shares with the other checkouts of its repository."""
    shared = _path_in(f"{git_folder}/commondir")
    return os.path.join(git_folder, shared) if shared else git_folder


def worktrees(common_folder: str) -> list[str]:
    """Returns the tops of the further checkouts that git has on record, even of deleted ones."""
    records = f"{common_folder}/worktrees"
    try:
        names = os.listdir(records)
    except OSError:
        return []
    tops = []
    for name in names:
        if git_file := _path_in(f"{records}/{name}/gitdir"):
            tops.append(os.path.dirname(os.path.realpath(os.path.join(records, name, git_file))))
    return tops


def branch_in_head(git_folder: str) -> str:
    """Returns the branch that the file HEAD names, or "". `store/project/refs.py` also knows rebases and reftables."""
    return _path_in(f"{git_folder}/HEAD").partition("refs/heads/")[2]


def with_real_folder(file: str) -> str:
    """Resolves the links in a file's folder. The file itself may be a link that git tracks."""
    return os.path.join(os.path.realpath(os.path.dirname(file)), os.path.basename(file))


def _path_in(file: str) -> str:
    """Returns the text of one of git's files that hold a path, or "" if it cannot be read or is no path."""
    try:
        with open(file, "rb", buffering=0) as stream:
            text = os.fsdecode(stream.read()).strip()
    except (OSError, ValueError):
        return ""
    return "" if "\0" in text else text
