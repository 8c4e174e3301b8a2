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
from cm_core.store import notefile
from cm_core.store.history.version_graph import VersionGraph
from cm_core.store.history.versions import CommitNode, Version
from cm_core.store.workspace import TOMBSTONES

if TYPE_CHECKING:
    from cm_core.store.history.lineage import Lineage

# The subject of the commit with which a machine records another one's tombstones.
TAKING_OVER = "Take over tombstones"
# Stands where an id would, for files that are no notes or have no id of their own.
_OF_FILES = "files"

_ONLY, _OLD = "only", "version-"


@dataclass
class Tombstones:
    """`old_ids` and `old_versions` were written by release 0.1. `keys` gives each version's note, and `only`."""

    ids: set[str] = field(default_factory=set)
    keys: dict[str, tuple[str, bool]] = field(default_factory=dict)
    old_ids: set[str] = field(default_factory=set)
    old_versions: set[str] = field(default_factory=set)

    @classmethod
    def named(cls, names: Iterable[str]) -> "Tombstones":
        found, described = cls(), set()
        for name in sorted(names):
            note_id, *rest = name.split(".")
            if note_id.startswith(_OLD):
                found.old_versions.add(note_id)
            elif not rest:
                found.ids.add(note_id)
            elif name != note_id + vocab.WAS_PRIVATE:
                found.keys.setdefault(rest[0], (note_id, rest[1:] == [_ONLY]))
                described.add(note_id)
        found.old_ids = found.ids - described
        return found


def for_note(note_id: str, lineages: Iterable["Lineage"], *, is_private: bool) -> set[str]:
    """Versions that carry a random id need no name of their own. One has it anyway, to tell this from release 0.1."""
    names: set[str] = set()
    for found in lineages:
        shared = found.shared
        names.update(f"{note_id}.{version.key}.{_ONLY}" for version in shared)
        own = sorted(found.versions - shared, key=lambda version: version.order)
        named = own[:1] + [version for version in own if not version.has_random_id(note_id)]
        names.update(f"{note_id}.{key}" for version in named for key in found.graph.keys(version))
    plain = {note_id, note_id + vocab.WAS_PRIVATE} if is_private else {note_id}
    return plain | (names or {f"{note_id}.none.{_ONLY}"})


def for_file(graphs: Iterable[VersionGraph], path: str) -> set[str]:
    """For one that is no note."""
    versions = (each for graph in graphs for each in graph.versions if graph.path_of(each) == path)
    return {f"{_OF_FILES}.{version.key}" for version in versions}


def for_the_rest(names: set[str], versions: Iterable[Version]) -> set[str]:
    """For those that go only by inference, such as an unchanged copy. Another machine might not infer the same."""
    named = Tombstones.named(names)
    unnamed = (each for each in versions if each.key not in named.keys)
    inferred = (each for each in unnamed if not (each.claims.id in named.ids and each.has_random_id(each.claims.id)))
    return {f"{_OF_FILES}.{version.key}.{_ONLY}" for version in inferred}


def among(paths: Iterable[str]) -> set[str]:
    """The names of the tombstones among a commit's files. A sync service's copy of one is none."""
    names = (path.removeprefix(TOMBSTONES) for path in paths if path.startswith(TOMBSTONES))
    return {name for name in names if all(map(vocab.ID.fullmatch, name.split(".")))}


def old_name(version: Version) -> str:
    return notefile.stable_id("version", version.path, version.blob)


class Horizon:
    """What the machine that wrote a tombstone had in its history at that time. `main` holds the tombstones."""

    def __init__(self, main: VersionGraph) -> None:
        self._written: dict[str, list[CommitNode]] = defaultdict(list)
        self._before: dict[CommitNode, set[object]] = {}
        for version in (each for each in main.versions if each.path.startswith(TOMBSTONES)):
            commits = (step for step in version.commits if step.subject != TAKING_OVER and len(step.parents) < 2)
            self._written[version.path.removeprefix(TOMBSTONES)] += commits

    def includes(self, graph: VersionGraph, version: Version, name: str) -> bool:
        if not self._written[name]:
            return True
        first = min(self._written[name], key=lambda step: (step.time, step.number))
        if graph.repository.prefix:
            # A vault's commits are in a repository of their own.
            return version.commits[0].time <= first.time
        if first not in self._before:
            self._before[first] = {step.identity for step in _leading_to(first)}
        return version.commits[0].identity in self._before[first]


def _leading_to(last: CommitNode) -> Iterator[CommitNode]:
    seen, waiting = {last}, [last]
    while waiting:
        step = waiting.pop()
        yield step
        waiting += (parent for parent in step.parents if parent not in seen)
        seen.update(step.parents)
