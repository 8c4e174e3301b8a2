"""Finds the versions of one note in a history, through renames and after its deletion."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from cm_core.store import scan
from cm_core.store.git import leftovers
from cm_core.store.git.log import Edit, Logged
from cm_core.store.git.repository import OWN_REFS, prefix_of, repositories
from cm_core.store.history.version_graph import VersionGraph
from cm_core.store.history.versions import CommitNode, Version, ancestors, descendants, is_unique
from cm_core.store.notefile import NoteFile
from cm_core.store.workspace import Workspace
from cm_core.text import word_overlap

# With a version's key, this names a deleted note whose id, made from its path, has since gone to another file there.
_VERSION_ID_PREFIX = "past-"
# Two texts that share this much of their words may be one note.
_SIMILAR_OVERLAP = 0.6
# It is below the age of every copy.
_AGE_OF_THE_ORIGINAL = -1
# A shorter text stands in another note by chance.
_LEAST_DISTINCTIVE_CHARACTERS = 20


@dataclass(frozen=True)
class Lineage:
    """All versions of one note in one repository. `latest` is the version that it has, or had last."""

    graph: VersionGraph
    latest: Version
    versions: set[Version]

    @classmethod
    def around(cls, graph: VersionGraph, start: Version, *more: Version) -> "Lineage":
        """The lineage of the note that these versions belong to."""
        versions = ancestors(descendants([start, *more]))
        while branches := _deleted_branches(graph, start, versions):
            versions |= ancestors(branches)
        live = [version for version in descendants([start]) if graph.is_live(version)]
        if live and not graph.is_live(start):
            return cls(graph, live[0], versions)
        return cls(graph, start, versions)

    @property
    def shared(self) -> set[Version]:
        """The versions with which another note began too, such as a template that two machines filled in."""
        forks = [version for version in self.versions if self._leads_to_another_note(version)]
        blanks = {version for version in self.versions if version.is_blank}
        return ancestors(forks) | blanks

    def without_shared(self) -> "Lineage":
        """This lineage without the versions whose text is in another note's history too."""
        shared_texts = {version for version in self.shared if not version.is_blank}
        return replace(self, versions=self.versions - shared_texts)

    @property
    def survivor(self) -> Version | None:
        """Its file, or one that another machine has made from an earlier version, and that may be the same note."""
        graph = self.graph
        for base in sorted(ancestors([self.latest]), key=lambda version: -version.order):
            for version in descendants([base]):
                if not graph.is_live(version):
                    continue
                if graph.is_one_note(base, self.latest, version) or not graph.may_be_template(base):
                    return version
        return None

    @property
    def last(self) -> Version:
        """The note's final version. It differs from `latest` if a deleted note was found by an earlier version."""
        return _final_version(self.graph, self.latest)

    @property
    def removal(self) -> CommitNode | None:
        """The commit that deleted the note, if one did."""
        return self.latest.removed_in[0] if self.latest.removed_in else None

    def latest_file(self, note_id: str | None = None) -> NoteFile:
        """Reads the latest version as a note."""
        return self.graph.note(self.latest, note_id)

    def log(self) -> list[Logged]:
        """The commits that changed this note, with its edits only. A merge counts only if it made a new version."""
        edits: dict[CommitNode, list[Edit]] = defaultdict(list)
        for version in sorted(self.versions, key=lambda version: version.order):
            file = (version.path, version.blob)
            # After a deletion the file is new, whatever it came from.
            replaced = [(earlier.path, earlier.blob) for earlier in version.earlier if not earlier.removed_in]
            if file not in replaced:
                before = replaced[0] if replaced else None
                edits[version.commits[0]].append(Edit(before, file))
            if version.removed_in:
                edits[version.removed_in[0]].append(Edit(file, None))
        return [Logged(commit.hash, commit.time, commit.author, commit.subject, edits[commit]) for commit in edits]

    def probable_predecessors(self) -> Iterator[tuple["Lineage", bool]]:
        """The deleted files that may be this note before a rename with an edit.

        Each comes with whether this note took over all of its text.
        """
        graph = self.graph
        if self.latest.is_copy:
            # It has taken over the id of the note that it was copied from.
            for original in namesakes(graph, self.latest.claims.id or "", self):
                share_kept = word_overlap.lines_kept(graph.note(original).body, graph.text(self.latest))
                yield Lineage.around(graph, original), share_kept == 1
        roots: set[Version] = set()
        for version in self.versions:
            roots |= version.roots
        for root in roots:
            yield from self._deleted_when_it_began(root)

    def _deleted_when_it_began(self, root: Version) -> Iterator[tuple["Lineage", bool]]:
        """The probable predecessors among the files that were deleted by the commit which wrote this first version."""
        commit = root.commits[0]
        for deleted, _ in commit.changes.values():
            if deleted is None or commit not in deleted.removed_in or not self._could_be_predecessor(deleted):
                continue
            old_text = self.graph.text(deleted)
            new_text = self.graph.text(root)
            has_all_lines = word_overlap.lines_kept(old_text, new_text) == 1
            is_contained = has_all_lines and len(old_text) >= _LEAST_DISTINCTIVE_CHARACTERS
            if is_contained or _are_similar(old_text, new_text):
                yield Lineage.around(self.graph, deleted), is_contained

    def _could_be_predecessor(self, version: Version) -> bool:
        if version.later or version.is_blank or version.last_unique_id or version in self.versions:
            return False
        return scan.is_note(version.path)

    def _leads_to_another_note(self, version: Version) -> bool:
        return any(later not in self.versions and self.graph.head.knows(later) for later in version.later)


def current_graphs(workspace: Workspace) -> list[VersionGraph]:
    """A graph for each of the workspace's repositories, of the current branch and the refs that we keep beside it."""
    our_refs = f"--glob={OWN_REFS}*"
    return [VersionGraph(workspace, repository, our_refs) for repository in repositories(workspace).values()]


def complete_graphs(workspace: Workspace) -> list[VersionGraph]:
    """A graph for each of the workspace's repositories, of every commit that git still has."""
    graphs = []
    for repository in repositories(workspace).values():
        unreferenced = leftovers.unreferenced(repository)
        graphs.append(VersionGraph(workspace, repository, "--all", "--reflog", *unreferenced))
    return graphs


def find(graph: VersionGraph, note_id: str, path: str | None = None) -> Lineage | None:
    """The lineage of the note with this id. `path` is where the note is now, if it is not deleted.

    A forgotten id never leads to another deleted note.
    """
    originals = []
    if is_unique(note_id):
        originals = [version for version in graph.versions_with_id(note_id) if not version.is_copy]
    if path is None:
        if graph.workspace.has_forgotten(note_id):
            return None
        candidates = _copies_that_took_over(graph, note_id, originals) or originals or _versions_called(graph, note_id)
    else:
        current = _committed_at(graph, path)
        candidates = [current] if current else originals
    if not candidates:
        return None
    latest = _most_recent(graph, candidates)
    if latest.is_copy or graph.workspace.has_forgotten(note_id):
        # The other versions with this id are not this note's.
        return Lineage.around(graph, latest)
    return Lineage.around(graph, latest, *originals)


def find_in_all(graphs: list[VersionGraph], note_id: str, path: str | None = None) -> list[Lineage]:
    """The note's lineage in each repository that it has been in."""
    lineages = []
    for graph in graphs:
        if lineage := find(graph, note_id, path):
            lineages.append(lineage)
    return lineages


def namesakes(graph: VersionGraph, note_id: str, excluded: Lineage | None) -> list[Version]:
    """The last versions of the deleted notes that have had this id, apart from the `excluded` note."""
    last_versions = []
    for version in graph.versions:
        if not version.removed_in or version.later or version.is_blank:
            continue
        if excluded and version in excluded.versions:
            continue
        if graph.answers_to(version, note_id):
            last_versions.append(version)
    return last_versions


def id_of_deleted(graph: VersionGraph, version: Version) -> str:
    """The id by which `find` gives the note of a version, where that note has no file."""
    last = _final_version(graph, version)
    if not scan.is_note(last.path):
        return version_id(last.key)
    if last.claims.id and not last.is_copy:
        note_id = last.claims.id
    else:
        path_ids = list(graph.path_ids(last.path))
        note_id = path_ids[-1]
    if graph.at(last.path) and not is_unique(note_id):
        # The id now belongs to the file that stands at that path.
        return version_id(last.key)
    lineage = find(graph, note_id)
    if lineage and version in lineage.versions and not graph.is_live(lineage.latest):
        return note_id
    return version_id(last.key)


def version_id(key: str) -> str:
    """An id that names a note by the key of one of its versions."""
    return _VERSION_ID_PREFIX + key


def is_version_id(note_id: str) -> bool:
    return note_id.startswith(_VERSION_ID_PREFIX)


def ages(graph: VersionGraph, note_id: str, paths: Collection[str]) -> dict[str, float]:
    """Ranks the files that have one id in them. The original gets the lowest number, and later copies higher ones."""
    age_by_path = {}
    for version in graph.versions_with_id(note_id):
        if graph.is_live(version):
            age_by_path[graph.path_of(version)] = _age(version)
    # A file that git has yet to see is the renamed one, or the original that has come back, if one is missing.
    missing_ages = [age for path, age in age_by_path.items() if path not in paths]
    if age_by_path and _AGE_OF_THE_ORIGINAL not in age_by_path.values():
        missing_ages.append(_AGE_OF_THE_ORIGINAL)
    uncommitted = [path for path in paths if path not in age_by_path and prefix_of(path) == graph.repository.prefix]
    for path, age in zip(sorted(uncommitted, key=len), sorted(missing_ages), strict=False):
        age_by_path[path] = age
    return age_by_path


def _age(version: Version) -> float:
    if not version.is_copy:
        return _AGE_OF_THE_ORIGINAL
    return min(ancestor.order for ancestor in ancestors([version]))


def _are_similar(first: str, second: str) -> bool:
    return word_overlap.overlap(word_overlap.words(first), word_overlap.words(second)) >= _SIMILAR_OVERLAP


def _committed_at(graph: VersionGraph, path: str) -> Version | None:
    """The version at a path of the workspace, if that path is in the graph's repository."""
    prefix = graph.repository.prefix
    if prefix_of(path) != prefix:
        return None
    return graph.at(path.removeprefix(prefix))


def _copies_that_took_over(graph: VersionGraph, note_id: str, originals: list[Version]) -> list[Version]:
    """The copies that were deleted after their original. In between, the id in them was theirs."""
    deletions: list[CommitNode] = []
    for original in originals:
        deletions += original.removed_in
    if not deletions or any(original.is_last for original in originals):
        return []
    last_deletion = max(commit.number for commit in deletions)
    copies = []
    for version in graph.versions_with_id(note_id):
        is_deleted_later = any(commit.number > last_deletion for commit in version.removed_in)
        if version.is_copy and not version.later and is_deleted_later:
            copies.append(version)
    return copies


def _deleted_branches(graph: VersionGraph, latest: Version, versions: set[Version]) -> set[Version]:
    """The versions, beside the given ones, that another machine made of the note before it deleted it."""
    deleted: set[Version] = set()
    for base in versions:
        if len(base.later) <= 1 or base.is_blank:
            continue
        starts = [later for later in base.later if later not in versions]
        branch = descendants(starts) - versions
        ends = [version for version in branch if not version.later]
        if all(end.removed_in and graph.is_one_note(base, latest, end) for end in ends):
            deleted |= branch
    return deleted


def _versions_called(graph: VersionGraph, note_id: str) -> list[Version]:
    """The versions that this id can stand for, whichever kind of id it is."""
    if is_version_id(note_id):
        key = note_id.removeprefix(_VERSION_ID_PREFIX)
        return [version for version in graph.versions if version.key == key]
    if is_unique(note_id):
        return graph.versions_with_id(note_id)
    return [version for version in graph.versions if graph.answers_to(version, note_id)]


def _final_version(graph: VersionGraph, version: Version) -> Version:
    return _most_recent(graph, descendants([version]))


def _most_recent(graph: VersionGraph, versions: Collection[Version]) -> Version:
    """The one that was in the files last. Blank versions, and those of other branches, come after all the others."""

    def was_in_the_files(version: Version) -> bool:
        return graph.head.knows(version) or graph.local.knows(version)

    def rank(version: Version) -> tuple[bool, bool, bool, int, int]:
        is_last = not any(was_in_the_files(later) for later in version.later)
        return not version.is_blank, was_in_the_files(version), is_last, version.commits[0].time, version.order

    return max(versions, key=rank)
