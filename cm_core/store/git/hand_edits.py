"""Commits what people changed in the files themselves."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import PurePosixPath

from cm_core.config import spellings
from cm_core.model.errors import BadInput
from cm_core.model.notice import Notice
from cm_core.store import files, notefile, scan
from cm_core.store.catalog.catalog import Catalog, open_catalog
from cm_core.store.git import commit_queue, ignored_notes
from cm_core.store.git.repository import repositories
from cm_core.store.workspace import Workspace
from cm_core.text import encoding
from cm_core.text.privacy import secrets

_BYTES_PER_COMMIT = 50_000_000


def committed(workspace: Workspace) -> dict[str, str]:
    """The blob of each file as it was last committed, in the shared history or the local one."""
    blobs = {}
    for prefix, repository in repositories(workspace).items():
        tree = repository.tree(repository.head()) | ignored_notes.tree(repository)
        for path, blob in tree.items():
            blobs[prefix + path] = blob
    return blobs


def uncommitted(catalog: Catalog) -> list[str]:
    """The paths that differ from the last commit. The catalog must be fresh."""
    workspace = catalog.workspace
    revisions = catalog.revisions()
    blobs = committed(workspace)
    # A file's revision is the start of its blob's name.
    paths = [path for path, revision in revisions.items() if not blobs.get(path, "").startswith(revision)]
    unlisted = [path for path in blobs if path not in revisions and scan.is_managed(path)]
    # A file that is only ignored, or in a folder that cannot be read, was not deleted.
    deleted = {path for path in unlisted if commit_queue.is_gone(workspace.locate(path))}
    former_spellings = _former_spellings(workspace, set(unlisted) - deleted, revisions)
    return sorted([*paths, *deleted, *former_spellings])


def _former_spellings(workspace: Workspace, paths: Iterable[str], listed: Collection[str]) -> Iterator[str]:
    """The paths that still lead to a file only because the disk takes them for its new name, as "A.md" for "a.md"."""
    unlisted = [path for path in paths if path not in listed]
    if not unlisted:
        return
    listed_by_fold = {spellings.folded(path): path for path in listed}
    for path in unlisted:
        new_path = listed_by_fold.get(spellings.folded(path))
        if new_path and spellings.is_one_file(workspace.location(path), workspace.location(new_path)):
            yield path


def commit_in(workspace: Workspace) -> list[Notice]:
    """Like `commit`, for a caller that has no catalog open."""
    with open_catalog(workspace) as catalog:
        return commit(catalog)


def commit(catalog: Catalog) -> list[Notice]:
    """Commits every hand edit, after whatever is still queued. Files with a secret are left out. Returns warnings."""
    workspace = catalog.workspace
    with workspace.lock():
        commit_queue.recover(workspace)
        catalog.refresh()
        if warnings := commit_queue.flush(workspace):
            return warnings
        for repository in repositories(workspace).values():
            if repository.exists:
                # This raises during a merge, when the files are git's and not a person's.
                repository.branch()
            ignored_notes.follow_gitignore(repository)
        batch: dict[str, bytes | None] = {}
        batch_bytes = 0
        paths = uncommitted(catalog)
        former_spellings = set(_former_spellings(workspace, paths, catalog.revisions()))
        for path in paths:
            with suppress(BadInput, OSError):
                data = None if path in former_spellings else files.read(workspace.locate(path))
                if data is None or not _holds_secret(workspace, path, data):
                    batch[path] = data
                    batch_bytes += len(data or b"")
            if batch_bytes > _BYTES_PER_COMMIT:
                enqueue(workspace, batch)
                warnings = commit_queue.flush(workspace)
                batch = {}
                batch_bytes = 0
        # A drive that went away during the scan must not be recorded as a deletion.
        workspace.check()
        enqueue(workspace, batch)
        if batch:
            catalog.drop_public_departures()
        return commit_queue.flush(workspace) or warnings


def enqueue(workspace: Workspace, contents: dict[str, bytes | None]) -> None:
    """Queues a commit that records these files as changed by hand."""
    paths = list(contents)
    description = PurePosixPath(paths[0]).name if len(paths) == 1 else f"{len(paths)} files"
    masked_description, _ = secrets.mask(description)
    action = "Edit" if any(data is not None for data in contents.values()) else "Delete"
    commit_queue.enqueue(workspace, f"{action} {masked_description} by hand", commit_queue.HAND_EDIT, contents)


def _holds_secret(workspace: Workspace, path: str, data: bytes) -> bool:
    if scan.is_note(path):
        return notefile.parse(workspace, path, data, modified="").holds_secret
    return bool(secrets.find(encoding.text_of(data)))
