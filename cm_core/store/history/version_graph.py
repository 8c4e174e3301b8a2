"""The versions of all files in a repository's history, and the questions that can be asked about them."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import PurePosixPath

from cm_core.model.errors import StoreError
from cm_core.store import note_ids, note_writing, notefile, scan
from cm_core.store.git.repository import LOCAL_REF, Repository, object_name
from cm_core.store.history.graph_builder import GraphBuilder, keeps_enough_words
from cm_core.store.history.versions import CommitNode, Snapshot, Version
from cm_core.store.notefile import NoteFile
from cm_core.store.workspace import Workspace
from cm_core.text import encoding

_UNTITLED = re.compile(r"(?i)(untitled|unbenannt|new note|neue notiz)[ \d]*")


class VersionGraph:
    """Every version of every file in some commits, each linked to the versions that it came from.

    It reads the history of HEAD, of the local notes (those that `.gitignore` covers) and of the commits in `tips`.
    `revisions` add further commits, as for `git log`.
    """

    def __init__(
        self, workspace: Workspace, repository: Repository, *revisions: str, tips: Collection[str] = ()
    ) -> None:
        self.workspace = workspace
        self.repository = repository
        self._text_by_blob: dict[str, str] = {}
        head = repository.head()
        local = repository.resolve(LOCAL_REF)
        all_tips = [commit for commit in (head, local, *tips) if commit]
        builder = GraphBuilder(repository, self.text, self.path_ids)
        if repository.exists and (all_tips or revisions):
            builder.read([*all_tips, *revisions], set(all_tips))
        self.commits = builder.commits
        self.versions = builder.versions
        self._versions_by_id = builder.versions_by_id
        self._snapshots = builder.snapshots
        self.head = self.snapshot(head)
        self.local = self.snapshot(local)
        if local:
            builder.link_with_local(self.local)

    def snapshot(self, commit: str | None) -> Snapshot:
        """The files of HEAD, of the local notes or of one of the `tips`. None gives an empty snapshot."""
        return self._snapshots[commit] if commit else Snapshot()

    def notes_in(self, commit_hash: str) -> list[Version]:
        """The versions of the notes in any commit that has been read."""
        files: dict[str, Version | None] = {}
        commit: CommitNode | None = self.commits[commit_hash]
        while commit:
            for path, (_, after) in commit.changes.items():
                files.setdefault(path, after)
            commit = commit.parents[0] if commit.parents else None
        return [version for version in files.values() if version and scan.is_note(version.path)]

    def at(self, path: str) -> Version | None:
        """The version that was last committed at this path, if the file is there."""
        return self.local.files.get(path) or self.head.files.get(path)

    def is_live(self, version: Version) -> bool:
        """Whether this is the version that its file has now."""
        return self.at(version.path) is version

    def versions_with_id(self, note_id: str) -> list[Version]:
        """The versions that have this id in their header, including copies."""
        return self._versions_by_id.get(note_id, [])

    def answers_to(self, version: Version, note_id: str) -> bool:
        """Whether the version goes by this id: the one in its header, or else one that is made from its path."""
        if version.claims.id and not version.is_copy:
            return version.claims.id == note_id
        return note_id in self.path_ids(version.path)

    def path_ids(self, path: str) -> Iterator[str]:
        """The ids that have been made from this path, the current one last. Each of the others was forgotten."""
        if not scan.is_note(path):
            return
        for note_id in note_ids.ids_from_path(self.workspace, path):
            yield note_id
            if not self.workspace.has_forgotten(note_id):
                return

    def path_of(self, version: Version) -> str:
        """The version's path within the workspace. `version.path` is the one within its repository."""
        return self.repository.prefix + version.path

    def note(self, version: Version, note_id: str | None = None) -> NoteFile:
        """Reads a version as a note."""
        return notefile.parse(self.workspace, self.path_of(version), self.repository.blob(version.blob), "", note_id)

    def text(self, version: Version) -> str:
        if version.blob not in self._text_by_blob:
            self._text_by_blob[version.blob] = encoding.text_of(self.repository.blob(version.blob))
        return self._text_by_blob[version.blob]

    def contents(self, versions: Iterable[Version]) -> Iterator[tuple[Version, bytes]]:
        """Each version with its bytes, read in few calls to git."""
        by_blob = defaultdict(list)
        for version in versions:
            by_blob[version.blob].append(version)
        for blob, data in self.repository.blobs(by_blob):
            for version in by_blob[blob]:
                yield version, data

    def without_id(self, version: Version) -> bytes:
        """The version's bytes without the id in its header. Raises if the header is broken."""
        return note_writing.edit(self.note(version), {"id": None})

    def keys(self, version: Version) -> set[str]:
        """The keys that a version may have on any machine.

        A copy has two, because it loses its id, in every version, on a machine that forgets its original.
        """
        if version.is_copy:
            with suppress(StoreError):
                blob_without_id = object_name(self.without_id(version))
                return {version.key, version.key_with(blob_without_id)}
        return {version.key}

    def keeps_text(self, earlier: Version, later: Version) -> bool:
        """Whether the later version is an edit of the earlier one's text, and not a replacement of all of it."""
        return keeps_enough_words(self.text(earlier), self.text(later))

    def is_one_note(self, base: Version, ours: Version, theirs: Version) -> bool:
        """Whether two versions that come from `base` are one note. They are two if it was only their starting point."""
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
        is_untitled = bool(_UNTITLED.fullmatch(PurePosixPath(version.path).stem))
        return version.is_unedited and (is_untitled or self.starts_several_notes(version))

    def starts_several_notes(self, version: Version) -> bool:
        """Whether more than one note began with the bytes of this version."""
        return self._notes_started_by_blob[version.blob] > 1

    @cached_property
    def _notes_started_by_blob(self) -> Counter[str]:
        return Counter(version.blob for version in self.versions if version in version.roots)
