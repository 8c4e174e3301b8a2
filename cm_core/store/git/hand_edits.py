"""Commits what people changed in the files themselves."""

from contextlib import suppress
from pathlib import PurePosixPath

from cm_core.model.errors import BadInput
from cm_core.model.notice import Notice
from cm_core.store import files, notefile, scan
from cm_core.store.catalog import catalog as catalogs
from cm_core.store.catalog.catalog import Catalog
from cm_core.store.git import commit_queue, ignored_notes
from cm_core.store.git.repository import repositories
from cm_core.store.workspace import Workspace
from cm_core.text import encoding
from cm_core.text.privacy import secrets

_BYTES_PER_COMMIT = 50_000_000


def committed(workspace: Workspace) -> dict[str, str]:
    """The blob of each file as it was last committed, in the shared history or the local one."""
    return {
        prefix + path: name
        for prefix, repository in repositories(workspace).items()
        for path, name in (repository.tree(repository.head()) | ignored_notes.tree(repository)).items()
    }


def uncommitted(catalog: Catalog) -> list[str]:
    """The paths that differ from the last commit. The catalog must be fresh."""
    workspace, revisions = catalog.workspace, catalog.revisions()
    blobs = committed(workspace)
    changed = [path for path, revision in revisions.items() if not blobs.get(path, "").startswith(revision)]
    # A file that is only ignored, or in a folder that cannot be read, was not deleted.
    missing = (path for path in blobs if path not in revisions and scan.is_managed(path))
    return sorted([*changed, *(path for path in missing if commit_queue.is_gone(workspace.locate(path)))])


def commit_in(workspace: Workspace) -> list[Notice]:
    with catalogs.opened(workspace) as catalog:
        return commit(catalog)


def commit(catalog: Catalog) -> list[Notice]:
    """Commit every hand edit, after whatever is still queued. Returns warnings."""
    workspace = catalog.workspace
    with workspace.lock():
        commit_queue.recover(workspace)
        catalog.refresh()
        if warnings := commit_queue.flush(workspace):
            return warnings
        for repository in repositories(workspace).values():
            if repository.exists:
                # During a merge the files are git's, not a person's.
                repository.branch()
            ignored_notes.follow_gitignore(repository)
        batch: dict[str, bytes | None] = {}
        size = 0
        for path in uncommitted(catalog):
            with suppress(BadInput, OSError):
                data = files.read(workspace.locate(path))
                if data is None or not _holds_secret(workspace, path, data):
                    batch[path] = data
                    size += len(data or b"")
            if size > _BYTES_PER_COMMIT:
                enqueue(workspace, batch)
                warnings, batch, size = commit_queue.flush(workspace), {}, 0
        # A drive that went away during the scan must not be recorded as a deletion.
        workspace.check()
        enqueue(workspace, batch)
        if batch:
            catalog.drop_public_departures()
        return commit_queue.flush(workspace) or warnings


def enqueue(workspace: Workspace, contents: dict[str, bytes | None]) -> None:
    what = PurePosixPath(next(iter(contents))).name if len(contents) == 1 else f"{len(contents)} files"
    verb = "Edit" if any(data is not None for data in contents.values()) else "Delete"
    commit_queue.enqueue(workspace, f"{verb} {secrets.mask(what)[0]} by hand", commit_queue.HAND_EDIT, contents)


def _holds_secret(workspace: Workspace, path: str, data: bytes) -> bool:
    if scan.is_note(path):
        return notefile.parse(workspace, path, data, modified="").holds_secret
    return bool(secrets.find(encoding.text_of(data)))
