"""A backup: one zip file with a git bundle of each repository, and `.cm/`."""

import json
import os
import shutil
import tempfile
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

from cm_core.model.errors import StoreError, Unavailable, reason
from cm_core.model.notice import Notice
from cm_core.model.vocab import FORMAT
from cm_core.store import dialogue, files
from cm_core.store.backup import manifest, missing_notes, ownership, remotes
from cm_core.store.backup.manifest import read_manifest
from cm_core.store.backup.ownership import backups_in
from cm_core.store.catalog import catalog as catalogs
from cm_core.store.git import hand_edits, ignored_notes
from cm_core.store.git.repository import OWN_REFS, Repository, repositories
from cm_core.store.history import merge_commits
from cm_core.store.local import forgotten_sentences, search_log, vault_presence
from cm_core.store.workspace import SETTINGS, VAULT, Workspace

KEPT = 7
_LOCAL = "local/"
_REFS = ("--branches", "--tags", f"--glob={OWN_REFS}*")
DIALOGUE = "dialogue/"
_BUNDLES = {"": "notes.bundle", VAULT: "vault.bundle", DIALOGUE: "dialogue.bundle"}
_GIT_FOLDERS = {"": ".git", VAULT: ".vault.git", DIALOGUE: "dialogue/.git"}
# The first two would outlive a forget in a backup. The others are made anew by a restore.
_LEFT_OUT = (search_log.FILE, forgotten_sentences.FILE, vault_presence.FILE, remotes.FILE)


def write_in(workspace: Workspace, folder: Path, *, keep: int | None = KEPT) -> tuple[Path, list[Notice]]:
    target = folder / ownership.new_name(workspace)
    warnings = write(workspace, target)
    if keep:
        newest_first = [file for file in reversed(backups_in(workspace, folder)) if file != target]
        for old in newest_first[keep - 1 :]:
            old.unlink(missing_ok=True)
    return target, warnings


def write(workspace: Workspace, target: Path) -> list[Notice]:
    """The file appears only after it has been unpacked again and found whole. Returns warnings."""
    with catalogs.opened(workspace) as catalog, workspace.lock_history():
        warnings = hand_edits.commit(catalog)
        gaps = missing_notes.find(workspace, hand_edits.uncommitted(catalog))
        files.make_folders(target.parent)
        with tempfile.TemporaryDirectory(prefix=".cm-backup-", dir=target.parent) as scratch:
            packed = Path(scratch, "archive.zip")
            with open(packed, "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as stream:
                with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
                    _pack(workspace, archive, Path(scratch), lacking=sum(map(len, gaps.values())))
                stream.flush()
                os.fsync(stream.fileno())
            unpack(packed, Path(scratch, "check"))
            packed.replace(target)
        ownership.record(workspace, target)
    return warnings + missing_notes.warnings(workspace, gaps)


def unpack(file: Path, folder: Path) -> dict[str, Repository]:
    """Lay out the repositories and `.cm/` in a new folder. Git checks each object on the way. Notes are not written."""
    about, repositories = read_manifest(file), {}
    files.make_folders(folder)
    try:
        with zipfile.ZipFile(file) as archive:
            for prefix, name in _BUNDLES.items():
                if name in about["heads"]:
                    repository = Repository(folder / _GIT_FOLDERS[prefix], (folder / _GIT_FOLDERS[prefix]).parent)
                    repositories[prefix] = _unbundle(archive, name, repository, *about["heads"][name])
            local = (name for name in archive.namelist() if name.startswith(_LOCAL) and merge_commits.is_plain(name))
            wanted = (name for name in local if _travels(Path(name).name))
            files.write_all({folder / ".cm" / name.removeprefix(_LOCAL): archive.read(name) for name in wanted})
        if SETTINGS not in repositories[""].tree("HEAD"):
            raise KeyError(SETTINGS)
    except (zipfile.BadZipFile, zlib.error, KeyError, TypeError, Unavailable) as error:
        raise StoreError(f"The backup {file} is damaged: {reason(error)}.") from error
    return repositories


def check_out(repository: Repository, root: Path) -> None:
    """A file that is there already stays as it is."""
    committed = repository.tree("HEAD") | ignored_notes.tree(repository)
    tree = {path: name for path, name in committed.items() if not os.path.lexists(root / path)}
    blobs = dict(repository.blobs(set(tree.values())))
    merge_commits.put(root, {path: blobs[name] for path, name in tree.items()})


def install(workspace: Workspace, folder: Path, about: dict[str, Any]) -> None:
    """Make the folder into which an archive was unpacked the workspace's. The caller holds the lock."""
    local = folder / workspace.local.name
    if not ownership.is_from_here(workspace, about):
        # It lists the backups of another machine, or of the workspace that this is a copy of.
        (local / ownership.LEDGER).unlink(missing_ok=True)
    if workspace.vault and _BUNDLES[VAULT] in about["heads"]:
        vault_presence.accept(workspace.vault, local / vault_presence.FILE)
    remotes.offer(local, about.get("remotes"))
    folder.replace(workspace.path)


def _travels(name: str) -> bool:
    """Whether a file of `.cm/` goes into a backup, and comes out of one."""
    return name not in _LEFT_OUT and not name.endswith(files.TEMPORARY)


def _pack(workspace: Workspace, archive: zipfile.ZipFile, scratch: Path, lacking: int) -> None:
    heads = {}
    with dialogue.lock(workspace):
        dialogue.commit(workspace)
    with workspace.lock():
        for prefix, repository in (repositories(workspace) | {DIALOGUE: dialogue.repository(workspace)}).items():
            if head := repository.head():
                repository.run("bundle", "create", str(scratch / _BUNDLES[prefix]), *_REFS)
                heads[_BUNDLES[prefix]] = [repository.branch(), head]
        for file in sorted(workspace.local.rglob("*")):
            with suppress(FileNotFoundError):
                if file.is_file() and not file.is_symlink() and _travels(file.name):
                    archive.writestr(_LOCAL + file.relative_to(workspace.local).as_posix(), file.read_bytes())
    for name in heads:
        archive.write(scratch / name, name, zipfile.ZIP_STORED)
    about = {
        "format": FORMAT,
        **ownership.identity(workspace),
        "notes_folder": workspace.notes_folder,
        "heads": heads,
        "remotes": remotes.for_manifest(workspace),
        # Only their number: a file's name would outlive a forget here.
        "lacking": lacking,
    }
    archive.writestr(manifest.FILE, json.dumps(about, indent=2))


def _unbundle(archive: zipfile.ZipFile, name: str, repository: Repository, branch: str, head: str) -> Repository:
    repository.create()
    bundle = repository.folder / name
    with archive.open(name) as source, bundle.open("wb") as copy:
        shutil.copyfileobj(source, copy)
    repository.run("fetch", "--quiet", "--update-head-ok", str(bundle), "refs/*:refs/*")
    bundle.unlink()
    repository.run("symbolic-ref", "--", "HEAD", branch)
    if repository.head() != head:
        raise Unavailable(f"{name} does not end in the commit that the manifest names")
    repository.run("read-tree", "HEAD")
    return repository
