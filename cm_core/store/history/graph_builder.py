"""Goes through a repository's commits, and links each version of a file to the versions that it came from."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator

from cm_core.store import scan
from cm_core.store.git.repository import Repository, object_name
from cm_core.store.history.commit_reader import Diff, claims_of, read_commits, read_diffs
from cm_core.store.history.versions import Claims, CommitNode, Snapshot, Version, descendants, is_unique
from cm_core.text import word_overlap

# Gives a value that two versions share if one is the other, moved. Gives None where it cannot tell.
_MoveKey = Callable[[Version], Hashable]

_EMPTY_BLOB = object_name(b"")
# The subject of a commit that `cm restore` has made.
_RESTORE_SUBJECT = re.compile(r"Restore ([a-z0-9-]+)")
_LEAST_SHARE_OF_WORDS_IN_AN_EDIT = 0.5


def keeps_enough_words(earlier: str, later: str) -> bool:
    """False if the text was replaced as a whole, as when a file is deleted and made anew between two commits."""
    return word_overlap.share_kept(earlier, later) >= _LEAST_SHARE_OF_WORDS_IN_AN_EDIT


class GraphBuilder:
    """Makes the contents of a `VersionGraph`, whose methods `text` and `path_ids` it is given."""

    def __init__(
        self, repository: Repository, text: Callable[[Version], str], path_ids: Callable[[str], Iterable[str]]
    ) -> None:
        self.commits: dict[str, CommitNode] = {}
        self.versions: list[Version] = []
        self.versions_by_id: dict[str, list[Version]] = defaultdict(list)
        self.snapshots: dict[str, Snapshot] = {}
        self._repository = repository
        self._text = text
        self._path_ids = path_ids
        self._claims_by_blob: dict[str, Claims] = {}
        # By path, blob and the identity of the commit.
        self._version_by_origin: dict[Hashable, Version] = {}
        # Each deleted version is listed under its ids, and under the pair of its path and blob.
        self._deleted: dict[Hashable, list[Version]] = defaultdict(list)

    def read(self, revisions: list[str], tips: set[str]) -> None:
        """Adds the commits of these revisions. A snapshot is dropped after its last child, unless it is of a tip."""
        self.commits = read_commits(self._repository, revisions)
        diffs = read_diffs(self._repository, self.commits.values())
        self._read_claims(diffs.values())
        children_to_come: Counter[str] = Counter()
        for commit in self.commits.values():
            for parent in commit.parents:
                children_to_come[parent.hash] += 1
        for commit in self.commits.values():
            parents = [self.snapshots[parent.hash] for parent in commit.parents]
            for parent in commit.parents:
                children_to_come[parent.hash] -= 1
                if children_to_come[parent.hash] == 0 and parent.hash not in tips:
                    del self.snapshots[parent.hash]
            diff = diffs.get(commit.hash, {})
            if len(parents) > 1:
                self._add_merge(commit, diff, parents)
            else:
                self._add_commit(commit, diff, parents[0] if parents else Snapshot())
            self.snapshots[commit.hash] = self._snapshot_after(commit, parents)

    def link_with_local(self, local: Snapshot) -> None:
        """Links the versions of each note that has moved between the shared history and the local one."""
        departures: dict[Hashable, Version] = {}
        for version in self.versions:
            if version.is_blank or not scan.is_note(version.path):
                continue
            for commit in version.removed_in:
                for key in _departure_keys(version, commit, from_local=local.knows(version)):
                    departures[key] = version
        for version in self.versions:
            if version.earlier:
                continue
            for key in _departure_keys(version, version.commits[0], from_local=not local.knows(version)):
                source = departures.get(key)
                if source and not source.later and source not in descendants([version]):
                    version.link_to([source])

    def _read_claims(self, diffs: Iterable[Diff]) -> None:
        note_blobs = set()
        for diff in diffs:
            for path, blob in diff.items():
                if blob and scan.is_note(path):
                    note_blobs.add(blob)
        self._claims_by_blob = {blob: claims_of(data) for blob, data in self._repository.blobs(note_blobs)}

    def _snapshot_after(self, commit: CommitNode, parents: list[Snapshot]) -> Snapshot:
        files = parents[0].files if parents else {}
        if parents and commit.parents[0].hash in self.snapshots:
            # Another commit still needs these. Otherwise they are taken over, which spares a copy for each commit.
            files = dict(files)
        for path, (_, after) in commit.changes.items():
            if after:
                files[path] = after
            else:
                files.pop(path, None)
        history_bits = 1 << commit.number
        for parent in parents:
            history_bits |= parent.history_bits
        return Snapshot(files, history_bits)

    def _add_commit(self, commit: CommitNode, diff: Diff, parent: Snapshot) -> None:
        """Adds the versions of a commit that is not a merge."""
        old = {path: parent.files[path] for path in diff if path in parent.files}
        new = {path: self._add_version(commit, path, blob) for path, blob in diff.items() if blob}
        commit.changes = {path: (old.get(path), new.get(path)) for path in diff}
        sources = self._find_sources(old, new)
        continued = set(sources.values())
        for version in old.values():
            if version not in continued:
                self._record_deletion(version, commit, parent)

        def continued_first(version: Version) -> tuple[bool, int, str]:
            """In this order, a copy that is made in the same commit is seen to be one."""
            return version not in sources, len(version.path), version.path

        linked: set[Version] = set()
        for version in sorted(new.values(), key=continued_first):
            source = sources.get(version)
            files_with_its_id = []
            for other in self._others_with_its_id(version, source):
                if other in linked or (parent.holds(other) and other.path not in diff):
                    files_with_its_id.append(other)
            if source:
                self._link(version, [source], shares_its_id=bool(files_with_its_id))
            else:
                self._link_new_file(version, commit, parent, files_with_its_id)
            linked.add(version)

    def _link_new_file(
        self, version: Version, commit: CommitNode, parent: Snapshot, files_with_its_id: list[Version]
    ) -> None:
        """Links a version that continues no file of the parent. It is a restored note, a copy or a new note."""
        deleted = self._deleted_version_restored_by(version, commit, parent)
        # The original can come back beside a copy of it.
        is_original_back = deleted and not deleted.is_copy and all(other.is_copy for other in files_with_its_id)
        if files_with_its_id and not is_original_back:
            self._link(version, [], shares_its_id=True)
        elif deleted:
            self._link(version, [deleted])
        else:
            self._link(version, [])

    def _others_with_its_id(self, version: Version, source: Version | None) -> list[Version]:
        """The other versions with the id in this one. There are none to consider if its source had that id already."""
        if not version.claims.id or (source and source.claims.id == version.claims.id):
            return []
        return [other for other in self._with_id(version.claims.id) if other is not version]

    def _find_sources(self, old: dict[str, Version], new: dict[str, Version]) -> dict[Version, Version]:
        """For each new version of one commit, the old one that it comes from. The surest evidence is used first."""
        sources: dict[Version, Version] = {}
        if not old:
            return sources
        unused = dict(old)

        def pair(version: Version, source: Version) -> None:
            sources[version] = unused.pop(source.path)

        # Edits that keep the path and the id.
        for path, version in new.items():
            if path in old and version.claims.id and version.claims.id == old[path].claims.id:
                pair(version, old[path])
        # Moves.
        for move_key in (_name_and_bytes_of, _bytes_of, _id_of):
            unpaired = [version for version in new.values() if version not in sources]
            for source, version in _unambiguous_matches(unused.values(), unpaired, move_key):
                in_its_place = new.get(source.path)
                if source.claims.id or not in_its_place:
                    pair(version, source)
                    continue
                # Moved and then replaced, or copied and then extended? What lies between the two is in doubt.
                old_text = self._text(source)
                new_text = self._text(in_its_place)
                if not keeps_enough_words(old_text, new_text):
                    pair(version, source)
                elif word_overlap.lines_kept(old_text, new_text) < 1:
                    del unused[source.path]
        # Edits that keep only the path.
        for path, version in new.items():
            if version not in sources and path in unused and self._may_follow(unused[path], version):
                pair(version, unused[path])
        return sources

    def _may_follow(self, earlier: Version, version: Version) -> bool:
        """Whether two versions at one path may be one note. Another note's id means that the file was overwritten."""
        note_id = version.claims.id
        if not note_id or not is_unique(note_id) or note_id == earlier.last_unique_id:
            return True
        if earlier.is_blank:
            return True
        is_new_id = self._with_id(note_id) == [version]
        return is_new_id and (earlier.is_copy or earlier.last_unique_id is None)

    def _deleted_version_restored_by(self, version: Version, commit: CommitNode, parent: Snapshot) -> Version | None:
        """The version that was deleted, if this one brings its note back."""
        candidates = list(self._deleted.get((version.path, version.blob), []))
        restore_subject = _RESTORE_SUBJECT.match(commit.subject)
        if restore_subject and scan.is_note(version.path):
            candidates += self._deleted.get(restore_subject[1], [])
        for deleted in self._deleted.get(version.claims.id, []):
            if deleted.claims.id == version.claims.id:
                candidates.append(deleted)
        for deleted in reversed(candidates):
            # What another machine has made of it meanwhile does not count.
            if parent.reaches_any(deleted.removed_in) and not any(parent.knows(later) for later in deleted.later):
                return deleted
        return None

    def _add_merge(self, commit: CommitNode, diff: Diff, parents: list[Snapshot]) -> None:
        """Adds the versions of a merge commit."""
        first_parent = parents[0]
        paths = _differing_paths(parents) | diff.keys()
        # For each path, the merge takes a parent's version, or writes a new blob, or has no file.
        taken: dict[str, Version] = {}
        written: dict[str, str] = {}
        not_taken: list[Version] = []
        for path in sorted(paths):
            in_parents = [parent.files[path] for parent in parents if path in parent.files]
            blob = _blob_after(path, diff, first_parent)
            same = [version for version in in_parents if version.blob == blob]
            if same:
                # A version that one side has written since they parted is preferred.
                taken[path] = min(same, key=lambda version: _is_known_to_all(version, parents))
            elif blob:
                written[path] = blob
            for version in dict.fromkeys(in_parents):
                if version is not taken.get(path):
                    not_taken.append(version)

        sources: dict[str, list[Version]] = {path: [] for path in written}
        for version in not_taken:
            # If both sides knew it, the side that changed or deleted it has recorded that already.
            is_recorded = _is_known_to_all(version, parents)
            if is_recorded and version.path not in written:
                continue
            if target := self._path_merged_into(version, taken, written, parents):
                if target not in sources:
                    sources[target] = [taken[target]]
                sources[target].append(version)
            elif not is_recorded:
                self._record_deletion(version, commit, first_parent)

        for path, earlier in sources.items():
            taken[path] = self._add_version(commit, path, written.get(path) or taken[path].blob)
            self._link(taken[path], earlier)
        for path in paths:
            before = first_parent.files.get(path)
            after = taken.get(path)
            if after is not before:
                commit.changes[path] = (before, after)

    def _path_merged_into(
        self, version: Version, taken: dict[str, Version], written: dict[str, str], parents: list[Snapshot]
    ) -> str | None:
        """The path, among those taken or written, at which a merge continues a version that it does not take."""
        if version.path in taken and taken[version.path].blob == version.blob:
            return version.path
        its_side = next(parent for parent in parents if parent.holds(version))
        for parent in parents:
            for other in self._related_files(version, parent):
                if not its_side.holds(other) and (other.path in written or taken.get(other.path) is other):
                    return other.path
        return version.path if version.path in written else None

    def _related_files(self, version: Version, snapshot: Snapshot) -> list[Version]:
        """The other files of a commit that may be the same note, the one at the same path first."""
        related = descendants(version.roots)
        if is_unique(version.claims.id) and not version.is_copy:
            related.update(other for other in self._with_id(version.claims.id) if not other.is_copy)
        files = [other for other in related if other is not version and snapshot.holds(other)]
        return sorted(files, key=lambda other: (other.path != version.path, other.path))

    def _add_version(self, commit: CommitNode, path: str, blob: str) -> Version:
        """The version that a commit writes. A commit and its rewritten twin get the same one."""
        origin = (path, blob, commit.identity)
        if twin := self._version_by_origin.get(origin):
            twin.commits.append(commit)
            return twin
        claims = self._claims_by_blob[blob] if scan.is_note(path) else Claims(is_empty=blob == _EMPTY_BLOB)
        version = Version(path, blob, claims, [commit])
        self._version_by_origin[origin] = version
        self.versions.append(version)
        if claims.id:
            self.versions_by_id[claims.id].append(version)
        return version

    def _link(self, version: Version, sources: list[Version], *, shares_its_id: bool = False) -> None:
        """Links a version to its sources, and fills in what it inherits from them.

        `shares_its_id` says that the id is new in this file, and that another file has it too.
        """
        version.link_to(sources)
        if len(version.commits) > 1:
            # It was filled in when the first of its twin commits was read.
            return
        version.roots = _roots_of(sources)
        if not version.roots and not version.claims.is_empty:
            version.roots = frozenset([version])
        if is_unique(version.claims.id):
            version.last_unique_id = version.claims.id
        elif sources:
            version.last_unique_id = sources[0].last_unique_id
        sources_with_its_id = [source for source in sources if source.claims.id == version.claims.id]
        if version.claims.id and sources_with_its_id:
            version.is_copy = all(source.is_copy for source in sources_with_its_id)
        else:
            version.is_copy = shares_its_id

    def _record_deletion(self, version: Version, commit: CommitNode, parent: Snapshot) -> None:
        for copy in self._with_id(version.claims.id):
            if copy.is_copy and copy.blob == version.blob and parent.holds(copy) and copy.path not in commit.changes:
                # Copied in one commit and deleted in the next: it has only moved.
                copy.link_to([version])
                copy.roots = version.roots
                copy.is_copy = version.is_copy
                return
        version.removed_in.append(commit)
        if not scan.is_note(version.path) or version.is_blank:
            return
        if version.claims.id and not version.is_copy:
            self._deleted[version.claims.id].append(version)
        else:
            for note_id in self._path_ids(version.path):
                self._deleted[note_id].append(version)
        self._deleted[version.path, version.blob].append(version)

    def _with_id(self, note_id: str | None) -> list[Version]:
        return self.versions_by_id.get(note_id or "", [])


def _roots_of(versions: list[Version]) -> frozenset[Version]:
    if len(versions) == 1:
        # The usual case. All versions of the note then share one set.
        return versions[0].roots
    roots: frozenset[Version] = frozenset()
    for version in versions:
        roots |= version.roots
    return roots


def _differing_paths(parents: list[Snapshot]) -> set[str]:
    """The paths at which the parents of a merge do not all have the same version."""
    paths = set()
    for parent in parents[1:]:
        for path, _ in parent.files.items() ^ parents[0].files.items():
            paths.add(path)
    return paths


def _blob_after(path: str, diff: Diff, first_parent: Snapshot) -> str | None:
    if path in diff:
        return diff[path]
    if path in first_parent.files:
        return first_parent.files[path].blob
    return None


def _is_known_to_all(version: Version, parents: list[Snapshot]) -> bool:
    return all(parent.knows(version) for parent in parents)


def _departure_keys(version: Version, commit: CommitNode, *, from_local: bool) -> Iterator[Hashable]:
    """What a note's deletion from the shared or the local history has in common with its arrival in the other.

    It moves with its path, or in two commits of one time.
    """
    yield from_local, version.blob, version.path
    yield from_local, version.blob, commit.time
    if version.claims.id:
        yield from_local, version.claims.id, commit.time


def _name_and_bytes_of(version: Version) -> tuple[str, str] | None:
    if _bytes_of(version) is None:
        return None
    file_name = version.path.rpartition("/")[2]
    return file_name, version.blob


def _bytes_of(version: Version) -> str | None:
    if version.claims.is_empty or not scan.is_note(version.path):
        return None
    return version.blob


def _id_of(version: Version) -> str | None:
    return version.claims.id


def _unambiguous_matches(
    old: Iterable[Version], new: Iterable[Version], move_key: _MoveKey
) -> list[tuple[Version, Version]]:
    """The pairs of an old and a new version with the same key. Files with no id must have no other match."""
    old_by_key = _grouped(old, move_key)
    new_by_key = _grouped(new, move_key)
    matches = []
    for key, before in old_by_key.items():
        after = new_by_key.get(key)
        if after and (before[0].claims.id or len(before) == len(after) == 1):
            matches.append((before[0], after[0]))
    return matches


def _grouped(versions: Iterable[Version], move_key: _MoveKey) -> dict[Hashable, list[Version]]:
    """The versions by their key. In each group, originals come before copies, and short paths before long ones."""
    groups: dict[Hashable, list[Version]] = defaultdict(list)
    for version in sorted(versions, key=lambda version: (version.is_copy, len(version.path), version.path)):
        if key := move_key(version):
            groups[key].append(version)
    return groups
