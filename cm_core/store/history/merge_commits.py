"""Brings another history's commit into the files. Conflict markers never reach them. The caller holds the lock."""

import time
from collections.abc import Callable, Mapping
from pathlib import Path

from cm_core.config import spellings
from cm_core.model.errors import Conflict
from cm_core.store import files, scan
from cm_core.store.git import ignored_notes
from cm_core.store.git.import_stream import Commit
from cm_core.store.git.repository import NOTHING, Repository, object_name
from cm_core.store.history.pairing import Blobs, MergePlan
from cm_core.store.workspace import VAULT

# The bytes that each path is to get, or None to delete the file.
Contents = dict[str, bytes | None]
# For a path that both sides changed: takes it and the bytes of base, ours and theirs, and gives the files to write.
Resolve = Callable[[str, bytes | None, bytes | None, bytes | None], Contents]

# The exit status of `git merge-base` for two histories that have nothing in common.
NO_COMMON_ANCESTOR = 1
_UNSAFE_PATH_PARTS = {"", ".", "..", ".git"}


def merge(
    repository: Repository, theirs: str, author: str, resolve: Resolve, note_plan: MergePlan | None = None
) -> list[str]:
    """Merges their commit into the files and the branch. Returns the paths that changed.

    The notes follow `note_plan`, if there is one. All other files are matched by their paths.
    """
    ours = repository.head()
    base = repository.text("merge-base", ours, theirs, allow=[NO_COMMON_ANCESTOR]) if ours else None
    if base == theirs:
        return []
    base_tree = repository.tree(base or None)
    our_tree = repository.tree(ours)
    their_tree = repository.tree(theirs)

    wanted: dict[str, str | None] = {}
    contested: dict[str, Blobs] = {}
    for path in sorted(our_tree.keys() | their_tree.keys()):
        if note_plan and scan.is_note(path):
            continue
        blobs = Blobs(base_tree.get(path), our_tree.get(path), their_tree.get(path))
        if blobs.is_contested:
            contested[path] = blobs
        elif blobs.preferred != blobs.ours:
            wanted[path] = blobs.preferred
    if note_plan:
        wanted |= note_plan.wanted
        contested |= note_plan.contested

    merged = _merged_contents(repository, wanted, contested, resolve)
    changed = {path: data for path, data in merged.items() if object_name(data) != our_tree.get(path, NOTHING)}
    _write_files(repository, changed, our_tree)
    tracked = {path: data for path, data in changed.items() if is_safe_path(path)}
    if ours and base != ours:
        repository.commit([Commit("Merge what the remote has", author, int(time.time()), tracked, theirs)])
    else:
        # We have no commit that they lack, so the branch only moves forward.
        repository.stage({path: object_name(data) for path, data in tracked.items()})
        repository.run("update-ref", repository.branch(), theirs, ours or NOTHING)
    return list(changed)


def write_safely(root: Path, contents: Mapping[str, bytes | None]) -> None:
    """Writes files that came from elsewhere. None of them may steer git or Obsidian, or leave the folder."""
    safe = {root / path: data for path, data in contents.items() if _may_be_written(path)}
    for file in safe:
        if file.resolve() != root.resolve() / file.relative_to(root):
            raise Conflict(f"{file} is behind a symbolic link. Make it a real folder or file, then try again.")
    _refuse_namesakes(root, contents)
    for old_path, new_path in _respelled(root, contents).items():
        # Removing the old path would remove the new file.
        del safe[root / old_path]
        _respell(root, old_path, new_path)
    files.write_all(safe)


def is_safe_path(path: str) -> bool:
    """Whether a path from elsewhere stays inside the folder, and outside `.git` and the vault."""
    return not path.startswith(VAULT) and _UNSAFE_PATH_PARTS.isdisjoint(path.lower().split("/"))


def _may_be_written(path: str) -> bool:
    return is_safe_path(path) and not scan.is_hidden(path)


def _written_by_fold(contents: Mapping[str, bytes | None]) -> dict[str, str]:
    written = [path for path, data in contents.items() if data is not None and _may_be_written(path)]
    return {spellings.folded(path): path for path in written}


def _refuse_namesakes(root: Path, contents: Mapping[str, bytes | None]) -> None:
    """Raises if one file would overwrite another, as "a.md" does "A.md" on a Mac."""
    written = _written_by_fold(contents)
    for path, data in contents.items():
        other = written.get(spellings.folded(path))
        if data is None or other is None or contents[other] == data:
            continue
        files.make_folders(root)
        if spellings.would_be_one_file(root, path, other):
            raise Conflict(
                f'"{path}" and "{other}" are two files, and this disk takes their names for one. '
                "Rename one of them on the machine that has both, then try again."
            )


def _respelled(root: Path, contents: Mapping[str, bytes | None]) -> dict[str, str]:
    """For each path to delete that leads to the same file as a path to write: that path."""
    written = _written_by_fold(contents)
    new_paths = {}
    for path, data in contents.items():
        new_path = written.get(spellings.folded(path))
        if data is None and new_path and spellings.is_one_file(root / path, root / new_path):
            new_paths[path] = new_path
    return new_paths


def _respell(root: Path, old_path: str, new_path: str) -> None:
    """Renames the file, and its folders too, since writing below one would leave its name as it is."""
    folder = root
    for old_name, new_name in zip(old_path.split("/"), new_path.split("/"), strict=True):
        if old_name != new_name:
            (folder / old_name).rename(folder / new_name)
        folder /= new_name


def _merged_contents(
    repository: Repository, wanted: dict[str, str | None], contested: dict[str, Blobs], resolve: Resolve
) -> Contents:
    data_by_blob = dict(repository.blobs({blob for blob in wanted.values() if blob}))
    contents = {path: data_by_blob[blob] if blob else None for path, blob in wanted.items()}
    for path, blobs in contested.items():
        base, ours, theirs = [repository.blob(blob) if blob else None for blob in blobs]
        contents |= resolve(path, base, ours, theirs)
    return contents


def _write_files(repository: Repository, contents: Contents, committed: dict[str, str]) -> None:
    """Writes the outcome of a merge. A file that `.gitignore` covers is this machine's own, and stays as it is."""
    root = repository.work_tree
    present = [path for path in contents if is_safe_path(path) and (root / path).is_file()]
    ignored = ignored_notes.covered(repository, present)
    _refuse_to_overwrite_edits(root, _without(contents, ignored), committed)
    if ".gitignore" in contents:
        # New patterns count at once.
        write_safely(root, {".gitignore": contents[".gitignore"]})
        ignored |= ignored_notes.covered(repository, present)
    write_safely(root, _without(contents, ignored))


def _without(contents: Contents, paths: set[str]) -> Contents:
    return {path: data for path, data in contents.items() if path not in paths}


def _namesakes_that_stay(root: Path, contents: Contents, committed: dict[str, str]) -> Contents:
    """The files that a merge leaves alone, and whose paths fold like one that it writes."""
    written = _written_by_fold(contents)
    untouched = [path for path in committed if path not in contents and _may_be_written(path)]
    return {path: files.read(root / path) for path in untouched if spellings.folded(path) in written}


def _refuse_to_overwrite_edits(root: Path, contents: Contents, committed: dict[str, str]) -> None:
    _refuse_namesakes(root, _namesakes_that_stay(root, contents, committed) | contents)
    old_paths = {new_path: old_path for old_path, new_path in _respelled(root, contents).items()}
    for path, data in contents.items():
        if not _may_be_written(path):
            continue
        on_disk = object_name(files.read(root / path))
        if on_disk not in (committed.get(old_paths.get(path, path), NOTHING), object_name(data)):
            raise Conflict(
                f"{root / path} has changes that are not committed, and the remote has changed it too. Nothing was "
                "merged. See cm status, then sync again."
            )
