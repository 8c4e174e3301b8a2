"""Works out whether what was done on a branch has reached the default branch, by a merge, a squash or a rebase."""

from cm_core.store.project.cache import Cache
from cm_core.store.project.file_history import split_fields
from cm_core.store.project.refs import Move, Refs, is_branch_name, is_commit_id
from cm_core.store.project.work_tree import WorkTree

# A squashed or rebased branch is looked for among so many commits after the one from which it began.
_MOST_LATER_COMMITS = 2000
_MOST_PATCHES = 200
_NO_ANSWER = 1

# For each file that a commit changes, the id of its new contents.
Contents = dict[str, str]


class Branches:
    def __init__(self, tree: WorkTree, refs: Refs, cache: Cache) -> None:
        self._tree = tree
        self._refs = refs
        self._cache = cache
        self._default_tips: list[str] = []
        for tips in refs.default_tips.values():
            self._default_tips.extend(tip for tip in tips if tip not in self._default_tips)

    def is_unmerged(self, branch: str, commit: str | None) -> bool:
        """`commit` was checked out when the work was done. Where nothing can be told, the answer is False."""
        if commit and not is_commit_id(commit):
            commit = None
        tips = self._refs.tips(branch)
        if not tips:
            return self._is_abandoned(branch, commit)
        moves = self._refs.moves_of(branch)
        if commit and _is_from_before(branch, commit, moves) and self._is_merged(commit):
            return False
        if _has_no_commits(branch, moves):
            return tips[0] == moves[-1].new
        # A branch can go on after it was merged. What was learned before that is merged.
        first_commit = _first_commit_after(commit, moves)
        if first_commit and first_commit != tips[0] and self._is_merged(first_commit):
            return False
        return self._is_merged(tips[0]) is False

    def _is_abandoned(self, branch: str, commit: str | None) -> bool:
        """Whether a branch that no longer exists is known to have had commits that were never merged."""
        new_name = self._refs.new_name_of(branch)
        if new_name and is_branch_name(new_name) and self._refs.tips(new_name):
            return self._refs.is_side_branch(new_name) and self.is_unmerged(new_name, commit)
        last_commit = self._refs.last_tip_of(branch) or commit
        return last_commit is not None and self._is_merged(last_commit) is False

    def _is_merged(self, commit: str) -> bool | None:
        """Whether the default branch has the commit or its changes. None if git lacks what it needs to tell."""
        return self._cache.answer(("merged", commit, self._default_tips), lambda: self._ask_if_merged(commit))

    def _ask_if_merged(self, commit: str) -> bool | None:
        verified = self._tree.git_words("rev-parse", "--quiet", "--verify", f"{commit}^{{commit}}", allow=[_NO_ANSWER])
        if not verified:
            return None
        commit = verified[0]
        bases = self._tree.git_words("merge-base", commit, *self._default_tips, allow=[_NO_ANSWER])
        if not bases:
            # In a shallow clone, the two may meet below the commits that it has.
            return None
        return bases[0] == commit or self._was_copied(bases[0], commit)

    def _was_copied(self, base: str, tip: str) -> bool:
        """Whether the changes from `base` to `tip` were squashed or rebased onto the default branch."""
        whole_branch = f"{tip} {base}"
        changed = self._contents([whole_branch]).get(tip)
        later_commits = self._tree.git_words("rev-list", "--no-merges", *self._default_tips, f"^{base}", "--")
        if not changed or not later_commits:
            return False
        later_contents = self._contents(later_commits[-_MOST_LATER_COMMITS:])
        versions: set[tuple[str, str]] = set()
        for contents in later_contents.values():
            versions.update(contents.items())
        if versions.issuperset(changed.items()):
            return True

        # The default branch has changed the same files meanwhile, so the changed lines are compared.
        if not {path for path, _ in versions}.issuperset(changed):
            return False
        candidates = [commit for commit, contents in later_contents.items() if contents.keys() <= changed.keys()]
        later_patches = self._patch_ids(candidates[-_MOST_PATCHES:])
        if later_patches & self._patch_ids([whole_branch]):
            return True
        own_commits = self._tree.git_words("rev-list", "--no-merges", f"--max-count={_MOST_PATCHES}", f"{base}..{tip}")
        own_patches = self._patch_ids(own_commits)
        return bool(own_patches) and own_patches <= later_patches

    def _contents(self, commits: list[str]) -> dict[str, Contents]:
        """Returns what each commit changes. One that is followed by a space and another is compared with that."""
        contents_by_commit: dict[str, Contents] = {}
        contents: Contents = {}
        fields = iter(split_fields(self._differences(commits, "-z", "--raw")))
        for field in fields:
            if field.startswith(":"):
                # The two modes, the two objects, and the status.
                _, _, _, new_object, _ = field.split()
                contents[next(fields)] = new_object
            else:
                contents = contents_by_commit.setdefault(field, {})
        return contents_by_commit

    def _patch_ids(self, commits: list[str]) -> set[str]:
        """Returns a hash of each commit's changed lines, which does not depend on the lines around them."""
        patches = self._differences(commits, "--patch", "--unified=0")
        lines = self._tree.git("patch-id", "--stable", stdin=patches).decode().splitlines()
        return {line.split()[0] for line in lines}

    def _differences(self, commits: list[str], *options: str) -> bytes:
        stdin = "".join(f"{commit}\n" for commit in commits).encode()
        return self._tree.git("diff-tree", "--stdin", "-r", "--no-renames", *options, stdin=stdin)


def _is_own_commit(move: Move) -> bool:
    return move.reason.startswith(("commit", "cherry-pick", "revert", "am"))


def _has_no_commits(branch: str, moves: list[Move]) -> bool:
    """Whether a branch was begun here and nothing has been committed on it.

    The default branch has all of its commits then, although the work on it is not merged.
    """
    return _was_begun_here(branch, moves) and all(_only_catches_up(move) for move in moves[1:])


def _is_from_before(branch: str, commit: str, moves: list[Move]) -> bool:
    """Whether the branch was never at this commit, which is then from an earlier branch of the same name."""
    return _was_begun_here(branch, moves) and not any(move.new.startswith(commit) for move in moves)


def _was_begun_here(branch: str, moves: list[Move]) -> bool:
    """Whether the reflog has a branch's whole life, which that of a copy of a remote's branch has not."""
    if not moves or not moves[0].reason.startswith("branch: Created from"):
        return False
    return not moves[0].reason.endswith(f"/{branch}")


def _only_catches_up(move: Move) -> bool:
    """Whether a branch without commits was renamed, or was brought up to date with the default branch."""
    return move.reason.startswith(("Branch: renamed", "rebase", "merge main:", "merge master:", "merge origin/ma"))


def _first_commit_after(commit: str | None, moves: list[Move]) -> str | None:
    """Returns the commit that was made next on a branch, and so holds the work that was under way at `commit`."""
    has_passed = False
    for move in moves:
        if has_passed and _is_own_commit(move) and is_commit_id(move.new):
            return move.new
        if commit and move.new.startswith(commit):
            has_passed = True
    return None
