"""Finds the versions of one note in a history, through renames and after its deletion."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from cm_core.store import scan
from cm_core.store.git import leftovers, repository
from cm_core.store.git.log import Edit, Logged
from cm_core.store.history.version_graph import VersionGraph
from cm_core.store.history.versions import CommitNode, Version, ancestors, descendants, is_unique
from cm_core.store.workspace import Workspace
from cm_core.text import word_overlap

# Names a note in the history whose id, made from its path, has since gone to another file at that path.
_BY_VERSION = "past-"
_ALIKE = 0.6
# An age, below that of every copy.
_OF_THE_ORIGINAL = -1
# A shorter text stands in another note by chance.
_TELLING_CHARACTERS = 20


@dataclass(frozen=True)
class Lineage:
    """One note in one repository. `latest` is the version that it has, or had last."""

    graph: VersionGraph
    latest: Version
    versions: set[Version]

    @classmethod
    def around(cls, graph: VersionGraph, latest: Version, *more: Version) -> "Lineage":
        versions = ancestors(descendants([latest, *more]))
        while branches := _ended_branches(graph, latest, versions):
            versions |= ancestors(branches)
        live = [version for version in descendants([latest]) if graph.is_live(version)]
        return cls(graph, latest if graph.is_live(latest) or not live else live[0], versions)

    @property
    def shared(self) -> set[Version]:
        """The versions with which another note began too, such as a template that two machines filled in."""
        forks = (
            version
            for version in self.versions
            if any(later not in self.versions and self.graph.head.knows(later) for later in version.later)
        )
        return ancestors(forks) | {version for version in self.versions if version.is_blank}

    def without_shared(self) -> "Lineage":
        return replace(self, versions=self.versions - {each for each in self.shared if not each.is_blank})

    @property
    def survivor(self) -> Version | None:
        """Its file, or one that has gone on from an earlier version on another machine, and may be the same note."""
        graph = self.graph
        for base in sorted(ancestors([self.latest]), key=lambda version: -version.order):
            for version in filter(graph.is_live, descendants([base])):
                if graph.is_one_note(base, self.latest, version) or not graph.may_be_template(base):
                    return version
        return None

    @property
    def last(self) -> Version:
        """The latest version, also where the lineage was found by an earlier one."""
        return _last_from(self.graph, self.latest)

    @property
    def removal(self) -> CommitNode | None:
        return next(iter(self.latest.removed_in), None)

    def commits(self) -> list[Logged]:
        """With the edits of this note only. A merge counts only where it made a version of its own."""
        edits: dict[CommitNode, list[Edit]] = {}
        for version in sorted(self.versions, key=lambda each: each.order):
            before = next(((each.path, each.blob) for each in version.earlier if not each.removed_in), None)
            edit = Edit(before, (version.path, version.blob))
            if all((each.path, each.blob) != edit.after or each.removed_in for each in version.earlier):
                edits.setdefault(version.commits[0], []).append(edit)
            for step in version.removed_in[:1]:
                edits.setdefault(step, []).append(Edit((version.path, version.blob), None))
        return [Logged(step.name, step.time, step.author, step.subject, made) for step, made in edits.items()]

    def probably_earlier(self) -> Iterator[tuple["Lineage", bool]]:
        """Deleted files that may be this note before a rename with an edit, and whether it has all of their text."""
        for original in namesakes(self.graph, self.latest.claims.id or "", self) if self.latest.is_copy else ():
            # It has taken over the id of the note that it was copied from.
            body, own = self.graph.note(original).body, self.graph.text(self.latest)
            yield Lineage.around(self.graph, original), word_overlap.lines_kept(body, own) == 1
        for root in {root for version in self.versions for root in version.roots}:
            step = root.commits[0]
            for before, _ in step.changes.values():
                if before is None or step not in before.removed_in or not self._could_be_it(before):
                    continue
                earlier, later = self.graph.text(before), self.graph.text(root)
                is_contained = word_overlap.lines_kept(earlier, later) == 1 and len(earlier) >= _TELLING_CHARACTERS
                if (
                    is_contained
                    or word_overlap.overlap(word_overlap.words(earlier), word_overlap.words(later)) >= _ALIKE
                ):
                    yield Lineage.around(self.graph, before), is_contained

    def _could_be_it(self, version: Version) -> bool:
        is_another = version.later or version.is_blank or version.last_unique_id or version in self.versions
        return scan.is_note(version.path) and not is_another


def current_graphs(workspace: Workspace) -> list[VersionGraph]:
    """For each of the workspace's repositories: the current branch, and what we keep beside it."""
    return [
        VersionGraph(workspace, each, f"--glob={repository.OWN_REFS}*")
        for each in repository.repositories(workspace).values()
    ]


def complete_graphs(workspace: Workspace) -> list[VersionGraph]:
    """For each of the workspace's repositories: every commit that git still has."""
    return [
        VersionGraph(workspace, each, "--all", "--reflog", *leftovers.unreferenced(each))
        for each in repository.repositories(workspace).values()
    ]


def find(graph: VersionGraph, note_id: str, path: str | None = None) -> Lineage | None:
    """`path` is where the note is now, if it is not deleted. A forgotten id never leads to another deleted note."""
    versions_with_id = (
        [each for each in graph.versions_with_id(note_id) if not each.is_copy] if is_unique(note_id) else []
    )
    if path is None:
        if graph.workspace.has_forgotten(note_id):
            return None
        candidates = (
            _heirs_to_the_id(graph, note_id, versions_with_id) or versions_with_id or _once_called(graph, note_id)
        )
    else:
        prefix = graph.repository.prefix
        current = graph.at(path.removeprefix(prefix)) if repository.prefix_of(path) == prefix else None
        candidates = [current] if current else versions_with_id
    if not candidates:
        return None
    latest = max(candidates, key=lambda version: _standing(graph, version))
    is_apart = latest.is_copy or graph.workspace.has_forgotten(note_id)
    return Lineage.around(graph, latest, *([] if is_apart else versions_with_id))


def namesakes(graph: VersionGraph, note_id: str, own: Lineage | None) -> list[Version]:
    """The last versions of the other notes, now deleted, that have had this id."""
    ended = (each for each in graph.versions if each.removed_in and not each.later and not each.is_blank)
    return [each for each in ended if graph.answers_to(each, note_id) and not (own and each in own.versions)]


def name_of(graph: VersionGraph, version: Version) -> str:
    """The id by which `find` gives the note of a version, where that note has no file."""
    last = _last_from(graph, version)
    if scan.is_note(last.path):
        note_id = last.claims.id if last.claims.id and not last.is_copy else [*graph.path_ids(last.path)][-1]
        found = None if graph.at(last.path) and not is_unique(note_id) else find(graph, note_id)
        if found and version in found.versions and not graph.is_live(found.latest):
            return note_id
    return by_version(last)


def by_version(version: Version) -> str:
    return by_key(version.key)


def by_key(key: str) -> str:
    return _BY_VERSION + key


def is_by_version(note_id: str) -> bool:
    return note_id.startswith(_BY_VERSION)


def ages(graph: VersionGraph, note_id: str, paths: Collection[str]) -> dict[str, float]:
    """For files with one id in them: lower for the original than for its copies."""
    prefix = graph.repository.prefix
    committed = {prefix + each.path: each for each in graph.versions_with_id(note_id) if graph.is_live(each)}
    found = {path: _age(version) for path, version in committed.items()}
    # A file that git has yet to see is the renamed one, or the original that has come back, if one is missing.
    vanished = [age for path, age in found.items() if path not in paths]
    if found and _OF_THE_ORIGINAL not in found.values():
        vanished.append(_OF_THE_ORIGINAL)
    new = sorted((path for path in paths if path not in found and repository.prefix_of(path) == prefix), key=len)
    return found | dict(zip(new, sorted(vanished), strict=False))


def _heirs_to_the_id(graph: VersionGraph, note_id: str, originals: list[Version]) -> list[Version]:
    """A copy answers to the id in it once the original is deleted. These were deleted after that."""
    ended = [step.number for each in originals for step in each.removed_in]
    if not ended or any(each.is_last for each in originals):
        return []
    copies = (each for each in graph.versions_with_id(note_id) if each.is_copy and not each.later)
    return [each for each in copies if any(step.number > max(ended) for step in each.removed_in)]


def _ended_branches(graph: VersionGraph, latest: Version, versions: set[Version]) -> set[Version]:
    """What another machine made of the note before it deleted it."""
    found: set[Version] = set()
    for base in (each for each in versions if len(each.later) > 1 and not each.is_blank):
        branch = descendants(each for each in base.later if each not in versions)
        ends = [each for each in branch - versions if not each.later]
        if all(end.removed_in and graph.is_one_note(base, latest, end) for end in ends):
            found |= branch - versions
    return found


def _age(version: Version) -> float:
    return min(each.order for each in ancestors([version])) if version.is_copy else _OF_THE_ORIGINAL


def _once_called(graph: VersionGraph, note_id: str) -> list[Version]:
    if is_by_version(note_id):
        return [version for version in graph.versions if version.key == note_id.removeprefix(_BY_VERSION)]
    if is_unique(note_id):
        return graph.versions_with_id(note_id)
    return [version for version in graph.versions if graph.answers_to(version, note_id)]


def _last_from(graph: VersionGraph, version: Version) -> Version:
    return max(descendants([version]), key=lambda each: _standing(graph, each))


def _standing(graph: VersionGraph, version: Version) -> tuple[bool, bool, bool, int, int]:
    """Highest for the last version that was in the files."""

    def was_here(each: Version) -> bool:
        return graph.head.knows(each) or graph.local.knows(each)

    is_last = not any(map(was_here, version.later))
    return not version.is_blank, was_here(version), is_last, version.commits[0].time, version.order
