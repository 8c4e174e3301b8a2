"""The empty files in `forgotten/`, which tell every machine what to erase.

<id>                 The note is forgotten. If the id is a random one, so is every version that carries it.
<id>.<key>           So is this version, and what has come of it on a machine that had not heard yet.
<id>.<key>.only      So is this version, but another note may go on from it.
<id>.private         It was private, and so is what rests on it.
version-<hash>       Written by release 0.1, for a path with certain bytes, whichever note had them.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from cm_core.model import vocab
from cm_core.store import note_ids
from cm_core.store.history.version_graph import VersionGraph
from cm_core.store.history.versions import CommitNode, Version
from cm_core.store.workspace import TOMBSTONES

if TYPE_CHECKING:
    from cm_core.store.history.lineage import Lineage

# The subject of the commit with which a machine records another one's tombstones.
TAKE_OVER_SUBJECT = "Take over tombstones"
# Stands where an id would, for files that are not notes or have no id of their own.
_NO_ID = "files"
_ONLY = "only"
_LEGACY_PREFIX = "version-"


@dataclass(frozen=True)
class VersionTombstone:
    """What a tombstone with a key says about that version."""

    note_id: str
    # The versions that came from it are not meant.
    is_only_this: bool


@dataclass
class Tombstones:
    """What a set of tombstones says, sorted by kind. The legacy ones were written by release 0.1."""

    ids: set[str] = field(default_factory=set)
    by_key: dict[str, VersionTombstone] = field(default_factory=dict)
    legacy_ids: set[str] = field(default_factory=set)
    legacy_versions: set[str] = field(default_factory=set)

    @classmethod
    def parse(cls, names: Iterable[str]) -> "Tombstones":
        tombstones = cls()
        ids_with_a_key = set()
        for name in sorted(names):
            note_id, *suffixes = name.split(".")
            if note_id.startswith(_LEGACY_PREFIX):
                tombstones.legacy_versions.add(note_id)
            elif not suffixes:
                tombstones.ids.add(note_id)
            elif name != note_id + vocab.WAS_PRIVATE:
                key, *flags = suffixes
                tombstones.by_key.setdefault(key, VersionTombstone(note_id, is_only_this=flags == [_ONLY]))
                ids_with_a_key.add(note_id)
        tombstones.legacy_ids = tombstones.ids - ids_with_a_key
        return tombstones


def for_note(note_id: str, lineages: Iterable["Lineage"], *, is_private: bool) -> set[str]:
    """The names of the tombstones that forget a note.

    Versions that carry a random id need no tombstone of their own. But there is always one with a key, because an
    id without any is read as written by release 0.1.
    """
    names: set[str] = set()
    for lineage in lineages:
        shared = lineage.shared
        for version in shared:
            names.add(f"{note_id}.{version.key}.{_ONLY}")
        unshared = sorted(lineage.versions - shared, key=lambda version: version.order)
        for version in unshared:
            if version is unshared[0] or not version.has_random_id(note_id):
                names.update(f"{note_id}.{key}" for key in lineage.graph.keys(version))
    if not names:
        names.add(f"{note_id}.none.{_ONLY}")
    names.add(note_id)
    if is_private:
        names.add(note_id + vocab.WAS_PRIVATE)
    return names


def for_file(graphs: Iterable[VersionGraph], path: str) -> set[str]:
    """The names of the tombstones that forget a file which is not a note."""
    names = set()
    for graph in graphs:
        for version in graph.versions:
            if graph.path_of(version) == path:
                names.add(f"{_NO_ID}.{version.key}")
    return names


def for_inferred(names: set[str], erased: Iterable[Version]) -> set[str]:
    """Further tombstones, for the versions that `names` erase only by inference, such as an unchanged copy.

    Another machine might not infer the same.
    """
    tombstones = Tombstones.parse(names)
    further = set()
    for version in erased:
        if version.key in tombstones.by_key:
            continue
        if version.claims.id in tombstones.ids and version.has_random_id(version.claims.id):
            continue
        further.add(f"{_NO_ID}.{version.key}.{_ONLY}")
    return further


def among(paths: Iterable[str]) -> set[str]:
    """The names of the tombstones among a commit's files. A sync service's conflict copy of one does not count."""
    names = set()
    for path in paths:
        if not path.startswith(TOMBSTONES):
            continue
        name = path.removeprefix(TOMBSTONES)
        if all(vocab.ID.fullmatch(part) for part in name.split(".")):
            names.add(name)
    return names


def legacy_name(version: Version) -> str:
    """The name of the tombstone that release 0.1 writes for a version."""
    return note_ids.stable_id("version", version.path, version.blob)


class KnownWhenForgotten:
    """Tells which versions the machine that wrote a tombstone had in its history at that time."""

    def __init__(self, main_graph: VersionGraph) -> None:
        """`main_graph` is that of the repository which holds the tombstones."""
        self._writing_commits: dict[str, list[CommitNode]] = defaultdict(list)
        self._identities_up_to: dict[CommitNode, set[object]] = {}
        for version in main_graph.versions:
            if not version.path.startswith(TOMBSTONES):
                continue
            tombstone = version.path.removeprefix(TOMBSTONES)
            for commit in version.commits:
                is_merge = len(commit.parents) > 1
                if commit.subject != TAKE_OVER_SUBJECT and not is_merge:
                    self._writing_commits[tombstone].append(commit)

    def includes(self, graph: VersionGraph, version: Version, tombstone: str) -> bool:
        """Whether the tombstone's writer knew the version. If no commit wrote the tombstone, every version counts."""
        if not self._writing_commits[tombstone]:
            return True
        forget_commit = min(self._writing_commits[tombstone], key=lambda commit: (commit.time, commit.number))
        if graph.repository.prefix:
            # A vault's commits are in a repository of their own.
            return version.commits[0].time <= forget_commit.time
        if forget_commit not in self._identities_up_to:
            self._identities_up_to[forget_commit] = {commit.identity for commit in _history_of(forget_commit)}
        return version.commits[0].identity in self._identities_up_to[forget_commit]


def _history_of(last: CommitNode) -> Iterator[CommitNode]:
    """A commit and all of its ancestors."""
    seen = {last}
    waiting = [last]
    while waiting:
        commit = waiting.pop()
        yield commit
        for parent in commit.parents:
            if parent not in seen:
                seen.add(parent)
                waiting.append(parent)
