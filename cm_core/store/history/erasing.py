"""Erases what tombstones mean from a workspace's files and history. The caller holds the history's lock."""

import json
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from cm_core.model.errors import Conflict, Unavailable
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.store import files, linking, note_writing
from cm_core.store.change import Change, changing
from cm_core.store.git import commit_queue, hand_edits, leftovers
from cm_core.store.git.repository import Repository
from cm_core.store.history import erasure_plan, lineage, rewrite
from cm_core.store.history.erasure_plan import ErasurePlan
from cm_core.store.history.versions import is_random, is_unique
from cm_core.store.workspace import TOMBSTONES, Workspace


@dataclass
class Erased:
    """What `erase` has done."""

    # The ids of the notes that still had files.
    ids: list[str] = field(default_factory=list)
    # The refs of the main repository that were rewritten.
    refs: set[str] = field(default_factory=set)
    warnings: list[Notice] = field(default_factory=list)


def erase(
    workspace: Workspace,
    tombstones: set[str],
    plans: list[ErasurePlan],
    client: str,
    message: str,
    *,
    more_files: Collection[str] = (),
    remote_ref: str = "",
) -> Erased:
    """Writes these tombstones, and carries out the plans that were made from them.

    `more_files` are deleted too, though git does not have them. Of the refs of remotes, only `remote_ref` is kept.
    The caller then purges the index, and calls `finish`.
    """
    if reason := obstacle(plans):
        raise Conflict(reason)
    tombstones = tombstones | unfinished(workspace)
    files.write(_marker(workspace), json.dumps(sorted(tombstones)).encode())
    erased = Erased()
    with changing(workspace, client) as change:
        erased.ids = _remove_files(change, plans, more_files)
        _remove_ids_from_copies(change, tombstones, plans)
        for name in tombstones:
            change.write(TOMBSTONES + name, b"", change.read(TOMBSTONES + name))
        change.message = message
    erased.warnings += change.warnings
    with workspace.lock():
        if refusals := commit_queue.flush(workspace):
            raise Unavailable(f"The history still holds the text. {refusals[0]} Run the same command again then.")
        for plan in plans:
            _prepare_refs(plan.graph.repository, remote_ref)
        _rewrite_histories(workspace, tombstones, erased)
    return erased


def obstacle(plans: list[ErasurePlan]) -> Notice | None:
    """The reason why the history cannot be rewritten now, if there is one."""
    for plan in plans:
        if not plan.changed:
            continue
        repository = plan.graph.repository
        try:
            repository.branch()
        except Unavailable as error:
            return Notice(Code.GIT_IS_BUSY, error=error)
        if "refs/stash" in repository.refs():
            return Notice(Code.STASH_IN_THE_WAY, folder=repository.work_tree)
        for folder, checked_out in leftovers.worktrees(repository).items():
            history = repository.text("rev-list", checked_out).split()
            if not plan.changed_commits().isdisjoint(history):
                return Notice(Code.WORKTREE_IN_THE_WAY, folder=folder)
    return None


def prepare(workspace: Workspace) -> None:
    """Commits what is pending, or raises if the history cannot be changed now."""
    try:
        causes = [warning.facts.get("reason", warning) for warning in hand_edits.commit_in(workspace)]
    except Unavailable as error:
        causes = [str(error)]
    if causes:
        raise Unavailable(f"Nothing was done, because git takes no commit now: {causes[0]}.")


def unfinished(workspace: Workspace) -> set[str]:
    """The tombstones whose erasing has begun, but has not been finished."""
    return set(json.loads(files.read(_marker(workspace)) or b"[]"))


def finish(workspace: Workspace) -> None:
    """Records that the erasing is complete."""
    _marker(workspace).unlink(missing_ok=True)


def _remove_files(change: Change, plans: list[ErasurePlan], more_files: Collection[str]) -> list[str]:
    """Deletes the files, and takes their notes out of all relations. Returns the ids of the notes among the files."""
    catalog = change.catalog
    catalog.refresh()
    paths = set(more_files)
    for plan in plans:
        paths.update(plan.erased_files())
    parent_by_id = {}
    for path in sorted(paths):
        if entry := catalog.at(path):
            parent_by_id[entry.note.id] = entry.note.parent
    ids = set(parent_by_id)
    for plan in plans:
        ids |= plan.ids
    for path in paths:
        change.write(path, None, change.read(path))
    # Privacy is worked out from the files as they still are.
    for note_id in sorted(ids):
        entry = catalog.entry(note_id)
        # With an id that was made from a path, another note may answer to it by now.
        if entry is None or entry.path in paths or is_unique(note_id):
            linking.detach(change, note_id, parent_by_id.get(note_id))
    return sorted(parent_by_id)


def _remove_ids_from_copies(change: Change, tombstones: set[str], plans: list[ErasurePlan]) -> None:
    """Keeps the copies that stay from taking over the forgotten id."""
    paths: set[str] = set()
    for plan in plans:
        paths.update(plan.files_losing_their_id())
    # Git may not have a copy yet, and then no plan knows it.
    for name in tombstones:
        if is_random(name):
            paths.update(entry.path for entry in change.catalog.claiming(name))
    for path in sorted(paths):
        if file := change.at(path):
            change.put(file.path, note_writing.edit(file, {"id": None}), file)


def _prepare_refs(repository: Repository, remote_ref: str) -> None:
    """Gives refs to the commits that are to stay, and drops the reflogs and the refs of remotes."""
    if not repository.head():
        return
    # What git would still let a person bring back is rewritten, and not thrown away with the reflog.
    unreferenced = leftovers.unreferenced(repository)
    leftovers.set_aside(repository, leftovers.abandoned_tips(repository, *unreferenced))
    leftovers.drop_remote_refs(repository, remote_ref)
    leftovers.drop_reflogs(repository)


def _rewrite_histories(workspace: Workspace, tombstones: set[str], erased: Erased) -> None:
    """Rewrites every ref, and adds the outcome to `erased`."""
    # The histories are read again, since they have the new commit, and may have a save that came in between.
    for plan in erasure_plan.plan_erasure(lineage.complete_graphs(workspace), tombstones):
        repository = plan.graph.repository
        if not repository.head():
            continue
        rewritten_refs = rewrite.erase_from(plan, repository.refs())
        if not repository.prefix:
            erased.refs = rewritten_refs
        erased.warnings += _drop_old_objects(plan)


def _drop_old_objects(plan: ErasurePlan) -> list[Notice]:
    """Drops the objects that the rewrite has replaced. Returns a warning if git holds on to one."""
    repository = plan.graph.repository
    changed = plan.changed
    kept_blobs = {version.blob for version in plan.graph.versions if version not in changed}
    erased_blobs = {version.blob for version in plan.erased if not version.claims.is_empty}
    changed_blobs = {version.blob for version in changed}
    leftovers.unstage(repository, changed_blobs, repository.tree(repository.head()))
    leftovers.drop_merged(repository)
    leftovers.drop_reflogs(repository)
    leftovers.prune(repository)
    if remaining := leftovers.still_there(repository, erased_blobs - kept_blobs):
        return [Notice(Code.OBJECT_REMAINS, object=remaining[0], folder=repository.folder)]
    return []


def _marker(workspace: Workspace) -> Path:
    """The file that lists the tombstones while they are being erased."""
    return workspace.local / "forgetting.json"
