"""Knows which files HEAD has, and which were deleted or renamed on the way to it.

Git is never asked about one path, which would walk the whole history for each that it never had. It is asked once what
each commit removed, and when HEAD moves, only about the commits in which the two differ. So no path from a note
reaches git's command line either.
"""

import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from cm_core.model.errors import Unavailable
from cm_core.store.local.file_stamps import stamp_of
from cm_core.store.project.cache import Cache
from cm_core.store.project.work_tree import WorkTree
from cm_core.text.paths import parts

# A file that left before so many commits is not known to have been there.
MOST_COMMITS = 20_000
_COMMITS_PER_CALL = 400
# Git compares every deleted file of a commit with every added one, up to so many of each.
_RENAME_LIMIT = "-l1000"
# Matches the paths below a folder, since "0" is the character after "/".
_BELOW = "{column} > ?1 || '/' AND {column} < ?1 || '0'"


class Removal(NamedTuple):
    """A commit has deleted a file, or has renamed it to `new_path`. A later commit has a higher `sequence`."""

    path: str
    sequence: int
    new_path: str | None


class Difference(NamedTuple):
    """One line of git's `--name-status`. The status is A, D or R, or several of them for a merge."""

    commit: str
    status: str
    path: str
    new_path: str | None


class FileHistory:
    """The files of one commit and their past. Call `update` first, except for `known_paths`."""

    def __init__(self, tree: WorkTree, cache: Cache, head: str) -> None:
        self._tree = tree
        self._cache = cache
        self._database = cache.database
        self._head = head

    def update(self, deadline: float) -> None:
        """Catches up with HEAD. Commits that are unread at the deadline wait for the next call, the oldest longest."""
        # A shallow clone can be deepened while its HEAD stays.
        state = f"{self._head} {stamp_of(f'{self._tree.common_folder}/shallow')}"
        if self._cache.fact("head") != state:
            with self._cache.transaction():
                self._move_to(state)
        while self._read_some_commits() and time.monotonic() < deadline:
            pass

    def is_read(self) -> bool:
        """Whether no commit has been left for the next `update`."""
        return self._database.execute("SELECT 1 FROM commits WHERE NOT is_read").fetchone() is None

    def known_paths(self, tail: str) -> list[str]:
        """Returns the files and folders that end like this, and that any commit which was looked at has had."""
        rows = self._database.execute("SELECT path FROM names WHERE name = ?", [parts.name_of(tail)])
        return [path for (path,) in rows if parts.ends_with(path, tail)]

    def is_in_head(self, path: str) -> bool:
        return self._database.execute("SELECT 1 FROM files WHERE path = ?", [path]).fetchone() is not None

    def files_below(self, folder: str, most: int) -> list[str]:
        query = f"SELECT path FROM files WHERE {_BELOW.format(column='path')} LIMIT ?2"
        return [path for (path,) in self._database.execute(query, (folder, most))]

    def removals_of(self, path: str) -> list[Removal]:
        """Returns each time that a file has left this path, the earliest first."""
        return self._removals("path = ? ORDER BY sequence", path)

    def removals_below(self, folder: str, most: int) -> list[Removal]:
        """Returns the latest removals of files in a folder, the latest first."""
        return self._removals(f"{_BELOW.format(column='path')} ORDER BY sequence DESC LIMIT ?2", folder, most)

    def renames_into(self, path: str) -> list[Removal]:
        """Returns the renames that have led to a file, or into a folder."""
        return self._removals(f"new_path = ?1 OR ({_BELOW.format(column='new_path')})", path)

    def staged(self) -> dict[str, str | None]:
        """Returns the files that are staged as new, each with its earlier path if it was renamed."""

        def ask() -> dict[str, str | None]:
            earlier_paths: dict[str, str | None] = {}
            for difference in self._with_renames("diff-index", "--cached", "--diff-filter=AR", self._head):
                if difference.new_path:
                    earlier_paths[difference.new_path] = difference.path
                else:
                    earlier_paths[difference.path] = None
            return earlier_paths

        return self._cache.answer(("staged", self._head, stamp_of(f"{self._tree.git_folder}/index")), ask)

    def _removals(self, condition: str, *values: object) -> list[Removal]:
        rows = self._database.execute(f"SELECT path, sequence, new_path FROM removals WHERE {condition}", values)
        return [Removal(*row) for row in rows]

    def _move_to(self, state: str) -> None:
        """Makes the tables describe HEAD. Another process may have done so while this one waited for its turn."""
        earlier_state = self._cache.fact("head")
        if earlier_state == state:
            return
        earlier_head, _, earlier_depth = earlier_state.partition(" ")
        has_moved = False
        if earlier_head and earlier_depth == state.partition(" ")[2]:
            # The earlier commit may no longer exist.
            with suppress(Unavailable):
                has_moved = self._move_from(earlier_head)
        if not has_moved:
            self._start_anew()
        self._cache.set_fact("head", state)

    def _move_from(self, earlier_head: str) -> bool:
        """Applies the difference between the two commits. Returns False if it is too large."""
        both = f"{earlier_head}...{self._head}"
        commits = self._tree.git_words("rev-list", "--left-right", f"--max-count={MOST_COMMITS}", both, "--")
        if len(commits) == MOST_COMMITS:
            return False
        listing = self._tree.git("diff-tree", "-r", "-z", "--name-status", "--no-renames", earlier_head, self._head)
        differences = list(_differences(listing))
        deleted = [[difference.path] for difference in differences if difference.status == "D"]
        self._database.executemany("DELETE FROM files WHERE path = ?", deleted)
        self._add_files([difference.path for difference in differences if difference.status == "A"])

        abandoned = [[commit.removeprefix("<")] for commit in commits if commit.startswith("<")]
        if abandoned:
            self._database.executemany("DELETE FROM commits WHERE id = ?", abandoned)
            self._database.execute("DELETE FROM removals WHERE sequence NOT IN (SELECT sequence FROM commits)")
        self._add_commits([commit.removeprefix(">") for commit in commits if commit.startswith(">")])
        return True

    def _start_anew(self) -> None:
        for table in ("files", "names", "commits", "removals"):
            self._database.execute(f"DELETE FROM {table}")
        self._add_files(split_fields(self._tree.git("ls-tree", "-r", "-z", "--name-only", self._head)))
        self._add_commits(self._tree.git_words("rev-list", f"--max-count={MOST_COMMITS}", self._head, "--"))

    def _add_files(self, paths: list[str]) -> None:
        self._database.executemany("INSERT OR IGNORE INTO files VALUES (?)", ([path] for path in paths))
        self._add_names(paths)

    def _add_names(self, paths: Iterable[str]) -> None:
        all_paths = set(paths)
        for folder in {path.rpartition("/")[0] for path in all_paths}:
            all_paths.update(parts.with_folders(folder))
        rows = sorted((parts.name_of(path), path) for path in all_paths)
        self._database.executemany("INSERT OR IGNORE INTO names VALUES (?, ?)", rows)

    def _add_commits(self, latest_first: list[str]) -> None:
        (last,) = self._database.execute("SELECT coalesce(max(sequence), 0) FROM commits").fetchone()
        rows = [(commit, sequence) for sequence, commit in enumerate(reversed(latest_first), last + 1)]
        self._database.executemany("INSERT OR IGNORE INTO commits VALUES (?, ?, 0)", rows)

    def _read_some_commits(self) -> bool:
        """Records what the latest unread commits have removed. Returns False if there were none."""
        query = "SELECT id FROM commits WHERE NOT is_read ORDER BY sequence DESC LIMIT ?"
        commits = [commit for (commit,) in self._database.execute(query, [_COMMITS_PER_CALL])]
        if not commits:
            return False
        # With -c, a merge shows only what it has done beyond its parents.
        stdin = "".join(f"{commit}\n" for commit in commits).encode()
        differences = self._with_renames("diff-tree", "--stdin", "-r", "-c", stdin=stdin)
        removed = [difference for difference in differences if difference.new_path or set(difference.status) == {"D"}]
        with self._cache.transaction():
            self._database.executemany(
                "INSERT OR IGNORE INTO removals SELECT ?, sequence, ? FROM commits WHERE id = ?",
                [(difference.path, difference.new_path, difference.commit) for difference in removed],
            )
            self._add_names(difference.path for difference in removed)
            self._database.executemany("UPDATE commits SET is_read = 1 WHERE id = ?", ([commit] for commit in commits))
        return True

    def _with_renames(self, command: str, *arguments: str, stdin: bytes = b"") -> list[Difference]:
        options = [command, "-z", "--name-status", _RENAME_LIMIT]
        try:
            listing = self._tree.git(*options, "-M", *arguments, stdin=stdin)
        except Unavailable:
            # A partial clone lacks the contents of old files. A file that was moved unchanged is found without them.
            listing = self._tree.git(*options, "-M100%", *arguments, stdin=stdin)
        return list(_differences(listing))


def split_fields(listing: bytes) -> list[str]:
    """Splits what git prints with `-z`."""
    return listing.decode(errors="replace").split("\0")[:-1]


def _differences(listing: bytes) -> Iterator[Difference]:
    """Parses `-z --name-status`. A commit's id, which is in lower case, stands before that commit's lines."""
    fields = iter(split_fields(listing))
    commit = ""
    for field in fields:
        if not field[:1].isupper():
            commit = field
        elif field.startswith("R") and field[1:].isdigit():
            yield Difference(commit, "R", path=next(fields), new_path=next(fields))
        else:
            yield Difference(commit, field, path=next(fields), new_path=None)
