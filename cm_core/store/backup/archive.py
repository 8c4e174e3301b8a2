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
from cm_core.store import dialogue, files, steps
from cm_core.store.backup import manifest, missing_notes, ownership, remotes
from cm_core.store.backup.manifest import read_manifest
from cm_core.store.backup.ownership import backups_in
from cm_core.store.catalog.catalog import open_catalog
from cm_core.store.git import hand_edits, ignored_notes
from cm_core.store.git.repository import OWN_REFS, Repository, repositories
from cm_core.store.history import erasing_messages, merge_commits
from cm_core.store.local import forgotten_sentences, search_log, vault_presence
from cm_core.store.workspace import SETTINGS, VAULT, Workspace

DIALOGUE = "dialogue/"
STEPS = "dialogue/steps/"
# The name in the archive of each repository's bundle, by the repository's prefix.
BUNDLES = {"": "notes.bundle", VAULT: "vault.bundle", DIALOGUE: "dialogue.bundle", STEPS: "steps.bundle"}
_GIT_FOLDERS = {"": ".git", VAULT: ".vault.git", DIALOGUE: "dialogue/.git", STEPS: "dialogue/steps/.git"}
_BUNDLED_REFS = ("--branches", "--tags", f"--glob={OWN_REFS}*")
# The folder in the archive that holds the files of `.cm/`.
_LOCAL = "local/"
_BACKUPS_TO_KEEP = 7
# The first two would outlive a forget in a backup. The others are made anew by a restore.
_LEFT_OUT = (search_log.FILE, forgotten_sentences.FILE, vault_presence.FILE, remotes.FILE)


def write_in(workspace: Workspace, folder: Path, *, keep: int | None = _BACKUPS_TO_KEEP) -> tuple[Path, list[Notice]]:
    """Writes a backup into a folder, and deletes all but the newest `keep` of ours there. Returns it, and warnings."""
    target = folder / ownership.new_name(workspace)
    warnings = write(workspace, target)
    if keep:
        newest_first = [file for file in reversed(backups_in(workspace, folder)) if file != target]
        for old in newest_first[keep - 1 :]:
            old.unlink(missing_ok=True)
    return target, warnings


def write(workspace: Workspace, target: Path) -> list[Notice]:
    """Writes a backup. The file appears only after it has been unpacked again and found whole. Returns warnings."""
    with open_catalog(workspace) as catalog, workspace.lock_history():
        warnings = hand_edits.commit(catalog)
        missing = missing_notes.find(workspace, hand_edits.uncommitted(catalog))
        missing_count = sum(len(paths) for paths in missing.values())
        files.make_folders(target.parent)
        with tempfile.TemporaryDirectory(prefix=".cm-backup-", dir=target.parent) as scratch:
            packed = Path(scratch, "archive.zip")
            with open(packed, "wb", opener=_open_for_owner_only) as stream:
                with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
                    _pack(workspace, archive, Path(scratch), missing_count)
                stream.flush()
                os.fsync(stream.fileno())
            unpack(packed, Path(scratch, "check"))
            packed.replace(target)
        files.settle(target)
        ownership.record(workspace, target)
    return warnings + missing_notes.warnings(workspace, missing)


def unpack(file: Path, folder: Path) -> dict[str, Repository]:
    """Lays out the repositories and `.cm/` in a new folder, and returns the repositories by their prefixes.

    Git checks each object on the way. The notes' files are left to `check_out`.
    """
    heads = read_manifest(file)["heads"]
    repositories = {}
    files.make_folders(folder)
    try:
        with zipfile.ZipFile(file) as archive:
            for prefix, bundle_name in BUNDLES.items():
                if bundle_name in heads:
                    git_folder = folder / _GIT_FOLDERS[prefix]
                    repositories[prefix] = Repository(git_folder, git_folder.parent)
                    _unbundle(archive, bundle_name, repositories[prefix], *heads[bundle_name])
            _unpack_local_files(archive, folder / ".cm")
        if SETTINGS not in repositories[""].tree("HEAD"):
            raise KeyError(SETTINGS)
    except (zipfile.BadZipFile, zlib.error, KeyError, TypeError, Unavailable) as error:
        raise StoreError(f"The backup {file} is damaged: {reason(error)}.") from error
    return repositories


def check_out(repository: Repository, root: Path) -> None:
    """Writes the committed files, shared and local, into a folder. A file that is there already stays as it is."""
    committed = repository.tree("HEAD") | ignored_notes.tree(repository)
    missing = {path: blob for path, blob in committed.items() if not os.path.lexists(root / path)}
    data_by_blob = dict(repository.blobs(set(missing.values())))
    merge_commits.write_safely(root, {path: data_by_blob[blob] for path, blob in missing.items()})


def install(workspace: Workspace, folder: Path, backup_manifest: dict[str, Any]) -> None:
    """Makes the folder into which an archive was unpacked the workspace's. The caller holds the lock."""
    local = folder / workspace.local.name
    if not ownership.is_from_here(workspace, backup_manifest):
        # It lists the backups of another machine, or of the workspace that this is a copy of.
        (local / ownership.LEDGER).unlink(missing_ok=True)
    if workspace.vault and BUNDLES[VAULT] in backup_manifest["heads"]:
        vault_presence.accept(workspace.vault, local / vault_presence.FILE)
    remotes.offer(local, backup_manifest.get("remotes"))
    folder.replace(workspace.path)


def _open_for_owner_only(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _belongs_in_a_backup(name: str) -> bool:
    """Whether a file of `.cm/` goes into a backup, and comes out of one."""
    return name not in _LEFT_OUT and not name.endswith(files.TEMPORARY)


def _pack(workspace: Workspace, archive: zipfile.ZipFile, scratch: Path, missing_count: int) -> None:
    # The branch and its commit, by the name of the bundle.
    heads = {}
    erasing_messages.erase_steps(workspace)
    with dialogue.lock(workspace):
        dialogue.commit(workspace)
        steps.commit(workspace)
    with workspace.lock():
        by_prefix = repositories(workspace) | {DIALOGUE: dialogue.repository(workspace)}
        if steps.exist(workspace):
            by_prefix[STEPS] = steps.repository(workspace)
        for prefix, repository in by_prefix.items():
            if head := repository.head():
                repository.run("bundle", "create", str(scratch / BUNDLES[prefix]), *_BUNDLED_REFS)
                heads[BUNDLES[prefix]] = [repository.branch(), head]
        _pack_local_files(archive, workspace.local)
    for bundle_name in heads:
        archive.write(scratch / bundle_name, bundle_name, zipfile.ZIP_STORED)
    backup_manifest = {
        "format": FORMAT,
        **ownership.identity(workspace),
        "notes_folder": workspace.notes_folder,
        "heads": heads,
        "remotes": remotes.for_manifest(workspace),
        # Only their number: a file's name would outlive a forget here.
        "lacking": missing_count,
    }
    archive.writestr(manifest.FILE, json.dumps(backup_manifest, indent=2))


def _pack_local_files(archive: zipfile.ZipFile, local: Path) -> None:
    for file in sorted(local.rglob("*")):
        with suppress(FileNotFoundError):
            if file.is_file() and not file.is_symlink() and _belongs_in_a_backup(file.name):
                archive.writestr(_LOCAL + file.relative_to(local).as_posix(), file.read_bytes())


def _unpack_local_files(archive: zipfile.ZipFile, local: Path) -> None:
    contents = {}
    for name in archive.namelist():
        if name.startswith(_LOCAL) and merge_commits.is_safe_path(name) and _belongs_in_a_backup(Path(name).name):
            contents[local / name.removeprefix(_LOCAL)] = archive.read(name)
    files.write_all(contents)


def _unbundle(archive: zipfile.ZipFile, bundle_name: str, repository: Repository, branch: str, head: str) -> None:
    """Creates the repository from a bundle in the archive, and checks that its branch ends in `head`."""
    repository.create()
    bundle = repository.folder / bundle_name
    with archive.open(bundle_name) as source, bundle.open("wb") as copy:
        shutil.copyfileobj(source, copy)
    repository.run("fetch", "--quiet", "--update-head-ok", str(bundle), "refs/*:refs/*")
    bundle.unlink()
    repository.run("symbolic-ref", "--", "HEAD", branch)
    if repository.head() != head:
        raise Unavailable(f"{bundle_name} does not end in the commit that the manifest names")
    repository.run("read-tree", "HEAD")
