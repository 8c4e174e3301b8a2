"""Reads a repository's commits, and links each version of a file to the versions that it came from."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import PurePosixPath

from cm_core.model.errors import StoreError
from cm_core.store import note_writing, notefile, scan
from cm_core.store.git.repository import LOCAL_REF, Repository, object_name
from cm_core.store.history.commit_reader import Diff, claims_of, read_commits, read_diffs
from cm_core.store.history.versions import Claims, CommitNode, Snapshot, Version, descendants, is_unique
from cm_core.store.notefile import NoteFile
from cm_core.store.workspace import Workspace
from cm_core.text import encoding, word_overlap

_EMPTY = object_name(b"")
_RESTORING = re.compile(r"Restore ([a-z0-9-]+)")
_UNTITLED = re.compile(r"(?i)(untitled|unbenannt|new note|neue notiz)[ \d]*")


class VersionGraph:
    """`revisions` choose the commits, as for `git log`. `snapshot` knows HEAD, the local notes and the `tips`."""

    def __init__(
        self, workspace: Workspace, repository: Repository, *revisions: str, tips: Collection[str] = ()
    ) -> None:
        self.workspace, self.repository = workspace, repository
        self.commits: dict[str, CommitNode] = {}
        self.versions: list[Version] = []
        self._known: dict[object, Version] = {}
        self._carriers: dict[str, list[Version]] = defaultdict(list)
        self._removed: dict[object, list[Version]] = defaultdict(list)
        self._snapshots: dict[str, Snapshot] = {}
        self._texts: dict[str, str] = {}
        self._claims: dict[str, Claims] = {}
        head, local = repository.head(), repository.resolve(LOCAL_REF)
        wanted = [name for name in (head, local, *tips) if name]
        if repository.exists and (wanted or revisions):
            self._read([*wanted, *revisions], set(wanted))
        self.head, self.local = self.snapshot(head), self.snapshot(local)
        if local:
            self._link_with_local()

    def snapshot(self, commit: str | None) -> Snapshot:
        return self._snapshots[commit] if commit else Snapshot()

    def notes_in(self, commit: str) -> list[Version]:
        """The notes' versions in any commit that has been read."""
        files: dict[str, Version | None] = {}
        step: CommitNode | None = self.commits[commit]
        while step:
            for path, (_, after) in step.changes.items():
                files.setdefault(path, after)
            step = step.parents[0] if step.parents else None
        return [version for version in files.values() if version and scan.is_note(version.path)]

    def at(self, path: str) -> Version | None:
        """The version that was last committed at this path, if the file is there."""
        return self.local.files.get(path) or self.head.files.get(path)

    def is_live(self, version: Version) -> bool:
        return self.at(version.path) is version

    def versions_with_id(self, note_id: str) -> list[Version]:
        """The versions that have this id in their header."""
        return self._carriers.get(note_id, [])

    def answers_to(self, version: Version, note_id: str) -> bool:
        if version.claims.id and not version.is_copy:
            return version.claims.id == note_id
        return note_id in self.path_ids(version.path)

    def path_ids(self, path: str) -> Iterator[str]:
        """The ids that a file at this path has had, the current one last."""
        for note_id in notefile.ids_from_path(self.workspace, path) if scan.is_note(path) else ():
            yield note_id
            if not self.workspace.has_forgotten(note_id):
                return

    def path_of(self, version: Version) -> str:
        """Within the workspace. A version's own path is within its repository."""
        return self.repository.prefix + version.path

    def note(self, version: Version, note_id: str | None = None) -> NoteFile:
        return notefile.parse(self.workspace, self.path_of(version), self.repository.blob(version.blob), "", note_id)

    def text(self, version: Version) -> str:
        if version.blob not in self._texts:
            self._texts[version.blob] = encoding.text_of(self.repository.blob(version.blob))
        return self._texts[version.blob]

    def contents(self, versions: Iterable[Version]) -> Iterator[tuple[Version, bytes]]:
        by_blob = defaultdict(list)
        for version in versions:
            by_blob[version.blob].append(version)
        for blob, data in self.repository.blobs(by_blob):
            for version in by_blob[blob]:
                yield version, data

    def without_id(self, version: Version) -> bytes:
        """Raises if its header is broken."""
        return note_writing.edit(self.note(version), {"id": None})

    def keys(self, version: Version) -> set[str]:
        """A copy loses its id, in every version, on a machine that forgets its original."""
        with suppress(StoreError):
            if version.is_copy:
                return {version.key, version.key_with(object_name(self.without_id(version)))}
        return {version.key}

    def keeps_text(self, earlier: Version, later: Version) -> bool:
        """False if the text was replaced as a whole, as when a file is deleted and made anew between two commits."""
        return word_overlap.share_kept(self.text(earlier), self.text(later)) >= 0.5

    def is_one_note(self, base: Version, ours: Version, theirs: Version) -> bool:
        """Both come from `base`. They are two notes if that was only their starting point."""
        if base in (ours, theirs):
            return True
        if base.is_blank:
            return False
        has_one_id = ours.claims.id is not None and ours.claims.id == theirs.claims.id == base.claims.id
        if has_one_id or base.blob in (ours.blob, theirs.blob) or ours.path == theirs.path:
            return True
        is_renamed_twice = base.path not in (ours.path, theirs.path)
        if self.may_be_template(base) or (base.is_unedited and is_renamed_twice):
            return False
        return self.keeps_text(base, ours) and self.keeps_text(base, theirs)

    def may_be_template(self, version: Version) -> bool:
        """Whether different notes could have begun with this very version."""
        is_unnamed = bool(_UNTITLED.fullmatch(PurePosixPath(version.path).stem))
        return version.is_unedited and (is_unnamed or self.starts_several_notes(version))

    def starts_several_notes(self, version: Version) -> bool:
        return self._beginnings[version.blob] > 1

    @cached_property
    def _beginnings(self) -> Counter[str]:
        return Counter(version.blob for version in self.versions if version in version.roots)

    def _read(self, revisions: list[str], wanted: set[str]) -> None:
        self.commits = read_commits(self.repository, revisions)
        diffs = read_diffs(self.repository, self.commits.values())
        notes = {blob for diff in diffs.values() for path, blob in diff.items() if blob and scan.is_note(path)}
        self._claims = {blob: claims_of(data) for blob, data in self.repository.blobs(notes)}
        children = Counter(parent.name for step in self.commits.values() for parent in step.parents)
        for step in self.commits.values():
            parents = [self._snapshots[parent.name] for parent in step.parents]
            for parent in step.parents:
                children[parent.name] -= 1
                if not children[parent.name] and parent.name not in wanted:
                    del self._snapshots[parent.name]
            if len(parents) > 1:
                self._merge(step, diffs.get(step.name, {}), parents)
            else:
                self._edit(step, diffs.get(step.name, {}), parents[0] if parents else Snapshot())
            self._snapshots[step.name] = self._after(step, parents)

    def _after(self, step: CommitNode, parents: list[Snapshot]) -> Snapshot:
        files = parents[0].files if parents else {}
        if parents and step.parents[0].name in self._snapshots:
            # Another commit still needs these. Otherwise they are taken over, which spares a copy for each commit.
            files = dict(files)
        for path, (_, after) in step.changes.items():
            if after:
                files[path] = after
            else:
                files.pop(path, None)
        seen = 1 << step.number
        for parent in parents:
            seen |= parent.seen
        return Snapshot(files, seen)

    def _edit(self, step: CommitNode, diff: Diff, parent: Snapshot) -> None:
        old = {path: parent.files[path] for path in diff if path in parent.files}
        new = {path: self._version(step, path, blob) for path, blob in diff.items() if blob}
        step.changes = {path: (old.get(path), new.get(path)) for path in diff}
        sources = self._pair(old, new)
        continued = set(sources.values())
        for version in old.values():
            if version not in continued:
                self._remove(version, step, parent)
        # Those that go on come first, so that a copy made in the same commit is seen to be one.
        settled: set[Version] = set()
        for version in sorted(new.values(), key=lambda each: (each not in sources, len(each.path), each.path)):
            holders = [
                other
                for other in self._others_with_its_id(version, sources.get(version))
                if other in settled or (parent.holds(other) and other.path not in diff)
            ]
            back = self._back_from_deletion(version, step, parent) if version not in sources else []
            # The original can come back beside a copy of it.
            is_back = any(not each.is_copy for each in back) and all(other.is_copy for other in holders)
            is_beside_holder = bool(holders) and not is_back
            earlier = [sources[version]] if version in sources else [] if is_beside_holder else back
            self._settle(version, earlier, is_beside_holder=is_beside_holder)
            settled.add(version)

    def _others_with_its_id(self, version: Version, source: Version | None) -> list[Version]:
        """Nothing if it only goes on with the id that it had."""
        if not version.claims.id or (source and source.claims.id == version.claims.id):
            return []
        return [other for other in self.versions_with_id(version.claims.id) if other is not version]

    def _pair(self, old: dict[str, Version], new: dict[str, Version]) -> dict[Version, Version]:
        """For each new version of one commit, the old one that it comes from."""
        sources: dict[Version, Version] = {}
        if not old:
            return sources
        left = dict(old)

        def link(version: Version, source: Version) -> None:
            sources[version] = left.pop(source.path)

        for path, version in new.items():
            if path in old and version.claims.id and version.claims.id == old[path].claims.id:
                link(version, old[path])
        for likeness in (_same_name_and_bytes, _same_bytes, _same_id):
            unpaired = [version for version in new.values() if version not in sources]
            for source, version in _only_matches(left.values(), unpaired, likeness):
                in_its_place = new.get(source.path)
                # Moved and then replaced, or copied and then extended? What lies between the two is in doubt.
                if source.claims.id or not in_its_place or not self.keeps_text(source, in_its_place):
                    link(version, source)
                elif word_overlap.lines_kept(self.text(source), self.text(in_its_place)) < 1:
                    del left[source.path]
        for path, version in new.items():
            if version not in sources and path in left and self._may_follow(left[path], version):
                link(version, left[path])
        return sources

    def _may_follow(self, earlier: Version, version: Version) -> bool:
        """At one path. Another note's id there means that the file was overwritten."""
        note_id = version.claims.id
        if not note_id or not is_unique(note_id) or note_id == earlier.last_unique_id:
            return True
        is_new_id = self.versions_with_id(note_id) == [version]
        return earlier.is_blank or (is_new_id and (earlier.is_copy or earlier.last_unique_id is None))

    def _back_from_deletion(self, version: Version, step: CommitNode, parent: Snapshot) -> list[Version]:
        """The version that was deleted, if this one brings its note back."""
        restoring = _RESTORING.match(step.subject) if scan.is_note(version.path) else None
        candidates = [
            *self._removed.get((version.path, version.blob), []),
            *(self._removed.get(restoring[1], []) if restoring else []),
            *(each for each in self._removed.get(version.claims.id, []) if each.claims.id == version.claims.id),
        ]
        # What another machine has made of it meanwhile does not count.
        ended = [each for each in candidates if parent.has_any(each.removed_in)]
        return [each for each in ended if not any(map(parent.knows, each.later))][-1:]

    def _merge(self, step: CommitNode, diff: Diff, parents: list[Snapshot]) -> None:
        first = parents[0]
        differing = {path for other in parents[1:] for path, _ in other.files.items() ^ first.files.items()}
        taken: dict[str, Version] = {}
        made: dict[str, str] = {}
        dropped: dict[Version, None] = {}
        for path in sorted(differing | diff.keys()):
            had = [parent.files[path] for parent in parents if path in parent.files]
            blob = diff[path] if path in diff else had[0].blob if path in first.files else None
            same = [version for version in had if version.blob == blob]
            if same:
                taken[path] = min(same, key=lambda version: all(parent.knows(version) for parent in parents))
            elif blob:
                made[path] = blob
            dropped |= dict.fromkeys(version for version in had if version is not taken.get(path))
        sources: dict[str, list[Version]] = {path: [] for path in made}
        for version in dropped:
            # What both sides knew has had its fate on one of them.
            is_settled = all(parent.knows(version) for parent in parents)
            if is_settled and version.path not in made:
                continue
            if into := self._merged_into(version, taken, made, parents):
                sources.setdefault(into, [taken[into]] if into in taken else []).append(version)
            elif not is_settled:
                self._remove(version, step, first)
        for path, earlier in sources.items():
            taken[path] = self._version(step, path, made.get(path) or taken[path].blob)
            self._settle(taken[path], earlier)
        for path in differing | diff.keys():
            if taken.get(path) is not first.files.get(path):
                step.changes[path] = (first.files.get(path), taken.get(path))

    def _merged_into(
        self, version: Version, taken: dict[str, Version], made: dict[str, str], parents: list[Snapshot]
    ) -> str | None:
        """The path at which a merge goes on with a version that it does not take as it is."""
        if version.path in taken and taken[version.path].blob == version.blob:
            return version.path
        own_side = next(parent for parent in parents if parent.holds(version))
        for other in (other for parent in parents for other in self._kin(version, parent)):
            if not own_side.holds(other) and (other.path in made or taken.get(other.path) is other):
                return other.path
        return version.path if version.path in made else None

    def _kin(self, version: Version, snapshot: Snapshot) -> list[Version]:
        """The other files of a commit that may be the same note, the one at the same path first."""
        related = descendants(version.roots)
        if is_unique(version.claims.id) and not version.is_copy:
            related.update(other for other in self.versions_with_id(version.claims.id or "") if not other.is_copy)
        found = [other for other in related if other is not version and snapshot.holds(other)]
        return sorted(found, key=lambda other: (other.path != version.path, other.path))

    def _version(self, step: CommitNode, path: str, blob: str) -> Version:
        if twin := self._known.get((path, blob, step.identity)):
            twin.commits.append(step)
            return twin
        claims = self._claims[blob] if scan.is_note(path) else Claims(is_empty=blob == _EMPTY)
        version = self._known[path, blob, step.identity] = Version(path, blob, claims, [step])
        self.versions.append(version)
        if claims.id:
            self._carriers[claims.id].append(version)
        return version

    def _settle(self, version: Version, earlier: list[Version], *, is_beside_holder: bool = False) -> None:
        version.follows(earlier)
        if len(version.commits) > 1:
            return
        version.roots = earlier[0].roots if len(earlier) == 1 else frozenset().union(*(e.roots for e in earlier))
        if not version.roots and not version.claims.is_empty:
            version.roots = frozenset([version])
        inherited = next((each.last_unique_id for each in earlier), None)
        version.last_unique_id = version.claims.id if is_unique(version.claims.id) else inherited
        carried = [each for each in earlier if each.claims.id == version.claims.id]
        if version.claims.id and carried:
            version.is_copy = all(each.is_copy for each in carried)
        else:
            version.is_copy = is_beside_holder

    def _remove(self, version: Version, step: CommitNode, parent: Snapshot) -> None:
        for copy in self.versions_with_id(version.claims.id or ""):
            if copy.is_copy and copy.blob == version.blob and parent.holds(copy) and copy.path not in step.changes:
                # Copied in one commit and deleted in the next: it has only moved.
                copy.follows([version])
                copy.roots, copy.is_copy = version.roots, version.is_copy
                return
        version.removed_in.append(step)
        if scan.is_note(version.path) and not version.is_blank:
            ids = [version.claims.id] if version.claims.id and not version.is_copy else self.path_ids(version.path)
            for name in (*ids, (version.path, version.blob)):
                self._removed[name].append(version)

    def _link_with_local(self) -> None:
        """A note moves between the shared and the local history with its path, or in two commits of one time."""

        def names(version: Version, step: CommitNode, is_local: bool) -> Iterator[object]:
            yield is_local, version.blob, version.path
            yield is_local, version.blob, step.time
            if version.claims.id:
                yield is_local, version.claims.id, step.time

        removed: dict[object, Version] = {}
        for version in (each for each in self.versions if not each.is_blank and scan.is_note(each.path)):
            for step in version.removed_in:
                removed |= dict.fromkeys(names(version, step, self.local.knows(version)), version)
        for version in (each for each in self.versions if not each.earlier):
            for name in names(version, version.commits[0], not self.local.knows(version)):
                source = removed.get(name)
                if source and not source.later and source not in descendants([version]):
                    version.follows([source])


def _same_name_and_bytes(version: Version) -> object:
    return _same_bytes(version) and (version.path.rpartition("/")[2], version.blob)


def _same_bytes(version: Version) -> object:
    return not version.claims.is_empty and scan.is_note(version.path) and version.blob


def _same_id(version: Version) -> object:
    return version.claims.id


def _only_matches(
    old: Iterable[Version], new: Iterable[Version], likeness: Callable[[Version], object]
) -> list[tuple[Version, Version]]:
    """The pairs that are alike. Among files with no id, only if each has no other match."""
    groups: dict[object, tuple[list[Version], list[Version]]] = defaultdict(lambda: ([], []))
    for side, versions in enumerate((old, new)):
        for version in sorted(versions, key=lambda each: (each.is_copy, len(each.path), each.path)):
            if name := likeness(version):
                groups[name][side].append(version)
    return [
        (before[0], after[0])
        for before, after in groups.values()
        if before and after and (before[0].claims.id or len(before) == len(after) == 1)
    ]
