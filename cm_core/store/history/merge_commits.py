"""Brings another history's commit into the files. Conflict markers never reach them. The caller holds the lock."""

import tempfile
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from cm_core.model import relations, vocab
from cm_core.model.errors import BadInput, Conflict
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.store import files, note_writing, notefile, scan
from cm_core.store.git import ignored_notes
from cm_core.store.git.repository import NOTHING, Commit, Repository, object_name, repositories
from cm_core.store.history import merge_notes
from cm_core.store.history.pairing import Blobs, MergePlan
from cm_core.store.notefile import NoteFile
from cm_core.store.workspace import SETTINGS, VAULT, Workspace
from cm_core.text import encoding, naming
from cm_core.text.markdown.header import Value

Contents = dict[str, bytes | None]
# For a path that both sides changed: takes it and the bytes of base, ours and theirs, and gives the files to write.
Resolve = Callable[[str, bytes | None, bytes | None, bytes | None], Contents]


def merge(
    repository: Repository, theirs: str, author: str, resolve: Resolve, notes: MergePlan | None = None
) -> list[str]:
    """Returns the paths that changed. `notes` has the plan for the notes. Other files go by their paths."""
    ours = repository.head()
    base = ours and repository.text("merge-base", ours, theirs, allow=[1])
    if base == theirs:
        return []
    old, left, right = (repository.tree(commit or None) for commit in (base, ours, theirs))
    paths = [path for path in sorted({*left, *right}) if notes is None or not scan.is_note(path)]
    wanted, contested = _three_way(paths, old, left, right)
    if notes:
        wanted, contested = wanted | notes.wanted, contested | notes.contested
    loaded = dict(repository.blobs(set(filter(None, wanted.values()))))
    contents = {path: loaded[blob] if blob else None for path, blob in wanted.items()}
    for path, blobs in contested.items():
        contents |= resolve(path, *(repository.blob(blob) if blob else None for blob in blobs))
    contents = {path: data for path, data in contents.items() if object_name(data) != left.get(path, NOTHING)}
    _write(repository, contents, left)
    if ours and base != ours:
        tracked = {path: data for path, data in contents.items() if is_plain(path)}
        repository.commit([Commit("Merge what the remote has", author, int(time.time()), tracked, theirs)])
    else:
        repository.stage({path: object_name(data) for path, data in contents.items() if is_plain(path)})
        repository.run("update-ref", repository.branch(), theirs, ours or NOTHING)
    return list(contents)


def _write(repository: Repository, contents: Contents, committed: dict[str, str]) -> None:
    """A file that `.gitignore` covers is this machine's own, and stays as it is. New patterns count at once."""
    root = repository.work_tree
    present = [path for path in contents if is_plain(path) and (root / path).is_file()]
    local = ignored_notes.covered(repository, present)
    _check_untouched(root, {path: data for path, data in contents.items() if path not in local}, committed)
    if ".gitignore" in contents:
        put(root, {".gitignore": contents[".gitignore"]})
        local |= ignored_notes.covered(repository, present)
    put(root, {path: data for path, data in contents.items() if path not in local})


def put(root: Path, contents: Mapping[str, bytes | None]) -> None:
    """Write files that came from elsewhere. None of them may steer git or Obsidian, or leave the folder."""
    safe = {root / path: data for path, data in contents.items() if is_plain(path) and not scan.is_hidden(path)}
    for file in safe:
        if file.resolve() != root.resolve() / file.relative_to(root):
            raise Conflict(f"{file} is behind a symbolic link. Make it a real folder or file, then try again.")
    files.write_all(safe)


def is_plain(path: str) -> bool:
    return not path.startswith(VAULT) and not {"", ".", "..", ".git"} & set(path.lower().split("/"))


@dataclass
class Resolver:
    """Merges a workspace's own kinds of files."""

    workspace: Workspace
    # The paths that one side deleted and the other changed.
    survivors: list[str] = field(default_factory=list)
    conflicts: list[str] = field(default_factory=list)
    warnings: list[Notice] = field(default_factory=list)

    def __call__(self, path: str, base: bytes | None, ours: bytes | None, theirs: bytes | None) -> Contents:
        old, left, right = (encoding.text_of(data or b"") for data in (base, ours, theirs))
        if relations.source_of(path):
            try:
                return {path: relations.render(merge_notes.merge_relations(*map(relations.parse, (old, left, right))))}
            except BadInput:
                pass
        if ours is None or theirs is None:
            self.warnings.append(Notice(Code.DELETED_AND_CHANGED, path=path))
            self.survivors.append(path)
            return {path: theirs if ours is None else ours}
        if scan.is_note(path):
            return self._notes(path, base, ours, theirs)
        if path == SETTINGS and base is None:
            # A machine that joins takes over the workspace's id.
            return {path: theirs}
        if (
            b"\0" not in ours + theirs
            and (merged := self._lines(old, left, right, path.endswith("ignore"))) is not None
        ):
            return {path: merged.encode()}
        beside = str(PurePosixPath(path).with_stem(f"{PurePosixPath(path).stem}.conflict-{object_name(theirs)[:6]}"))
        self.warnings.append(Notice(Code.FILE_CHANGED_TWICE, path=path, other=beside))
        return {path: ours, beside: theirs}

    def _notes(self, path: str, base: bytes | None, ours: bytes, theirs: bytes) -> Contents:
        old, left, right = (notefile.parse(self.workspace, path, data or b"", "") for data in (base, ours, theirs))
        text, is_whole = merge_notes.merge_texts(old.text, left.text, right.text, self._lines)
        merged = notefile.parse(self.workspace, path, encoding.decode(ours)[1].encode(text), "")
        # One side may have made it public, but not what the other side has since written into a private note.
        is_private = any(
            side.note.private and (not old.note.private or side.body != old.body) for side in (left, right)
        )
        has_lost_spans = not is_whole and right.has_spans and not merged.has_spans
        if (is_private or has_lost_spans) and not merged.note.private:
            merged = notefile.parse(self.workspace, path, note_writing.made_private(merged), "")
        if is_whole:
            return {path: merged.data}
        # The other version refers to it by its id, which has to survive a rename.
        anchored = merged.data if merged.header.broken else note_writing.edit(merged, {"id": merged.note.id})
        return {path: anchored} | self._aside(merged, right)

    def _aside(self, original: NoteFile, other: NoteFile) -> Contents:
        note_id = notefile.stable_id(vocab.id_prefix(other.note.type), original.note.id, other.note.revision)
        values: dict[str, Value] = {"id": note_id, "title": other.note.title, "conflict_of": original.note.id}
        # It must not undo a correction, or publish what one side made private.
        values |= {"private": True} if original.note.private else {}
        values |= (
            {"status": original.note.status, "valid_until": original.note.valid_until}
            if original.note.status != "active"
            else {}
        )
        if other.header.broken:
            data = note_writing.render({"private": other.note.private or None, **values}, encoding.clean(other.text))
        else:
            data = note_writing.edit(other, values)
        self.conflicts.append(original.note.id)
        self.warnings.append(Notice(Code.NOTE_CHANGED_TWICE, id=original.note.id, other=note_id))
        return {f"nodes/{naming.file_name(note_id, other.note.title)}": data}

    def _lines(self, base: str, ours: str, theirs: str, keep_both: bool = False) -> str | None:
        repository = repositories(self.workspace)[""]
        with tempfile.TemporaryDirectory(dir=repository.folder) as folder:
            names = [Path(folder, name) for name in ("ours", "base", "theirs")]
            for file, text in zip(names, (ours, base, theirs), strict=True):
                file.write_bytes(text.encode())
            ways = ["--union"] if keep_both else ["--ours", "--theirs"]
            results = {repository.run("merge-file", "--stdout", way, *map(str, names)) for way in ways}
        # Where it matters which side is favoured, there is a conflict.
        return results.pop().decode() if len(results) == 1 else None


def _three_way(
    paths: list[str], base: dict[str, str], ours: dict[str, str], theirs: dict[str, str]
) -> tuple[dict[str, str | None], dict[str, Blobs]]:
    """The blob that each path is to get, and the paths that both sides changed."""
    wanted, contested = {}, {}
    for path in paths:
        before, first, second = blobs = (base.get(path), ours.get(path), theirs.get(path))
        if len(set(blobs)) == 3:
            contested[path] = blobs
        if (kept := second if first == before else first) != first:
            wanted[path] = kept
    return wanted, contested


def _check_untouched(root: Path, contents: Contents, committed: dict[str, str]) -> None:
    for path in (path for path in contents if is_plain(path) and not scan.is_hidden(path)):
        on_disk = object_name(files.read(root / path))
        if on_disk not in (committed.get(path, NOTHING), object_name(contents[path])):
            raise Conflict(
                f"{root / path} has changes that are not committed, and the remote has changed it too. Nothing was "
                "merged. See cm status, then sync again."
            )
