"""The hints about a workspace's files and errors, worded in advance, in a file that a hook reads in a moment.

The file is a cache in `work/<workspace>/` in the state folder, with the tables of `sql/tool_index.sql`. Unlike the
prepared rules, it is too large to make anew, so `tool_index_writer.py` updates it. Three things keep it true:

- A small *seal* says that it is up to date. The seal lies beside the prepared rules, and so is discarded with them.
- The seal has the stamps of the workspace's folders, which show a file that has come or gone.
- Each hint has the stamps of the files that it was made from, so a change by hand counts at once.

This module imports nothing that takes time. That is also why it uses `_sqlite3`, and not the package around it.
"""

import marshal
import os

from cm_core.store.local import file_stamps, prepared_rules
from cm_core.store.local.file_stamps import Stamps
from cm_core.version import VERSION

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sqlite3 import Connection
    from typing import Any

# The ways in which a hint is found: a note names a path, a task changed a file, an error was mended, a note quotes an
# error. The last finds any note's caveats by its id.
NAMED = "named"
CHANGED = "changed"
MENDED = "mended"
QUOTED = "quoted"
NOTE = "note"

# What has become of a path.
MISSING = "missing"
MOVED = "moved"

# Raise this when the tables change, or a hint's fields or wording, or the fingerprints of errors.
_LAYOUT = 1
# A hook waits so long for a process that is writing.
_BUSY_SECONDS = 0.2
# SQLite takes only so many values in one query.
_TERMS_PER_QUERY = 900


class NotPrepared(Exception):
    """The index is missing or out of date in something that the answer needs."""


class Hint:
    """One line for the agent, about a note, a task or a fix."""

    def __init__(
        self,
        *,
        id: str,
        line: str = "",
        keys: list[str] | None = None,
        later: list[tuple[str, str]] | None = None,
        named_paths: list[str] | None = None,
        branch: str = "",
        commit: str = "",
        error: str = "",
        conversation: str = "",
        subagent: str = "",
        at: float = 0,
    ) -> None:
        # Of a note, or of the message that concludes a task.
        self.id = id
        self.line = line
        # An agent that has had any of these has had the hint. It arrives under the first.
        self.keys = keys or []
        # The id and the line of each statement that may have replaced the note.
        self.later = later or []
        # These three decide which caveats it has.
        self.named_paths = named_paths or []
        self.branch = branch
        self.commit = commit
        # The telling lines of a fix's error, or the fingerprint of the error that a note quotes.
        self.error = error
        # Who did the work, and when, in seconds since 1970.
        self.conversation = conversation
        self.subagent = subagent
        self.at = at
        self.stamps: Stamps = {}


class PreparedPlace:
    """What a path that a hint names means in one checkout. The table `places` explains the fields."""

    def __init__(self, named: str, path: str, on_disk: bool, change: str = "", earlier: str = "") -> None:
        self.named = named
        self.path = path
        self.on_disk = bool(on_disk)
        self.change = change
        self.earlier = earlier


class ToolIndex:
    """Reads the file. Any failure of SQLite is a `NotPrepared`."""

    def __init__(self, file: str) -> None:
        self._file = file
        self._database: Connection | None = None

    def hints(self, kind: str, terms: list[str], most: int, words: str = "") -> list[Hint]:
        """The highest in rank first."""
        ranked = []
        query = """
            SELECT rank, hint, fields, stamps FROM lookups
            JOIN hints ON number = hint JOIN sources ON name = source
            WHERE kind = ? AND term = ? AND words = ? ORDER BY rank DESC, hint DESC LIMIT ?
        """
        for term in terms:
            ranked += self._rows(query, kind, term, words, most)
        hints = []
        for _, _, fields, stamps in sorted(set(ranked), reverse=True)[:most]:
            hint = Hint(**marshal.loads(fields))
            hint.stamps = marshal.loads(stamps)
            hints.append(hint)
        return hints

    def errors_with(self, kind: str, words: set[str]) -> list[tuple[str, str]]:
        """The term and the words of each error whose words are all among these."""
        errors = []
        terms = list(words)
        for start in range(0, len(terms), _TERMS_PER_QUERY):
            batch = terms[start : start + _TERMS_PER_QUERY]
            placeholders = ",".join("?" for _ in batch)
            query = f"SELECT DISTINCT term, words FROM lookups WHERE kind = ? AND term IN ({placeholders})"
            errors += self._rows(query, kind, *batch)
        return [(term, needed) for term, needed in errors if words.issuperset(needed.split())]

    def checkout(self, top: str) -> tuple[int, str] | None:
        """When the places in this checkout were last checked, and the stamp that git's index had then."""
        return next(iter(self._rows("SELECT at, index_stamp FROM checkouts WHERE top = ?", top)), None)

    def names_of(self, top: str, path: str) -> list[str]:
        """The spellings by which hints mean this file."""
        return [named for (named,) in self._rows("SELECT named FROM places WHERE top = ? AND path = ?", top, path)]

    def paths_on_disk(self, top: str) -> list[str]:
        return [path for (path,) in self._rows("SELECT DISTINCT path FROM places WHERE top = ? AND on_disk", top)]

    def place(self, top: str, named: str) -> PreparedPlace | None:
        query = "SELECT named, path, on_disk, change, earlier FROM places WHERE top = ? AND named = ?"
        rows = self._rows(query, top, named)
        return PreparedPlace(*rows[0]) if rows else None

    def is_unmerged(self, top: str, branch: str, commit: str, stamp: str) -> bool | None:
        """None unless git has been asked while the branches had this stamp."""
        query = "SELECT is_unmerged FROM branches WHERE top = ? AND branch = ? AND revision = ? AND stamp = ?"
        rows = self._rows(query, top, branch, commit, stamp)
        return bool(rows[0][0]) if rows else None

    def close(self) -> None:
        if self._database:
            self._database.close()
            self._database = None

    def _rows(self, query: str, *values: object) -> "list[Any]":
        import _sqlite3

        try:
            if self._database is None:
                if not os.path.exists(self._file):
                    raise NotPrepared
                self._database = _sqlite3.connect(self._file, timeout=_BUSY_SECONDS)
            return self._database.execute(query, values).fetchall()
        except _sqlite3.Error as error:
            raise NotPrepared from error


class Seal:
    """`frame` is the text before and after quoted lines. An index without hints need not be opened."""

    def __init__(self, *, frame: tuple[str, str], has_hints: bool) -> None:
        self.frame = frame
        self.has_hints = has_hints


def load_seal(state: str, workspace: str) -> Seal | None:
    """Returns None if the index may be out of date."""
    try:
        with open(f"{prepared_rules.folder_of(state, workspace)}/{prepared_rules.SEAL}", "rb", buffering=0) as stream:
            validity, stamps, fields = marshal.loads(stream.read())
        if validity == (prepared_rules.validity(), _LAYOUT) and file_stamps.are_unchanged(stamps):
            return Seal(**fields)
    except (OSError, EOFError, ValueError, TypeError, AttributeError):
        return None
    return None


def save_seal(reserved: str, seal: Seal, folder_stamps: Stamps) -> None:
    """`reserved` is from `prepared_rules.reserve`. If the catalog has changed since, nothing is saved."""
    try:
        with open(reserved, "r+b") as stream:
            stream.write(marshal.dumps(((prepared_rules.validity(), _LAYOUT), folder_stamps, vars(seal))))
        os.replace(reserved, f"{os.path.dirname(reserved)}/{prepared_rules.SEAL}")
    except FileNotFoundError:
        return


def file_of(state: str, workspace: str) -> str:
    return f"{_folder_of(state, workspace)}/{VERSION}-{_LAYOUT}.sqlite"


def discard(state: str | os.PathLike[str], workspace: str) -> None:
    """Deletes the index, those that other versions made, and its seal."""
    folder = _folder_of(os.fspath(state), workspace)
    try:
        names = os.listdir(folder)
    except OSError:
        return
    for name in names:
        try:
            os.unlink(f"{folder}/{name}")
        except FileNotFoundError:
            continue
    if names:
        prepared_rules.discard(state, workspace)


def _folder_of(state: str, workspace: str) -> str:
    return f"{state}/work/{workspace}"
