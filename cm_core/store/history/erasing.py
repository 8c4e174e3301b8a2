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
from cm_core.store.history import erasure_plan, lineage, rewrite
from cm_core.store.history.erasure_plan import ErasurePlan
from cm_core.store.history.versions import is_random, is_unique
from cm_core.store.workspace import TOMBSTONES, Workspace


@dataclass
class Erased:
    """`ids` are the notes that had files. `refs` are those of the main repository that were rewritten."""

    ids: list[str] = field(default_factory=list)
    refs: set[str] = field(default_factory=set)
    warnings: list[Notice] = field(default_factory=list)


def erase(
    workspace: Workspace,
    names: set[str],
    plans: list[ErasurePlan],
    client: str,
    message: str,
    *,
    more_files: Collection[str] = (),
    remote_ref: str = "",
) -> Erased:
    """Write these tombstones, and carry out the verdicts on them. The index is the caller's to purge.

    `more_files` go too, though git does not have them. Of the refs of remotes, only `remote_ref` is kept.
    """
    if reason := obstacle(plans):
        raise Conflict(reason)
    names = names | unfinished(workspace)
    files.write(_marker(workspace), json.dumps(sorted(names)).encode())
    erased = Erased()
    with changing(workspace, client) as change:
        erased.ids = _remove_files(change, plans, more_files)
        _part_from_kept_files(change, names, plans)
        for name in names:
            change.write(TOMBSTONES + name, b"", change.read(TOMBSTONES + name))
        change.message = message
    erased.warnings += change.warnings
    with workspace.lock():
        if refused := commit_queue.flush(workspace):
            raise Unavailable(f"The history still holds the text. {refused[0]} Run the same command again then.")
        _rewrite(workspace, names, plans, remote_ref, erased)
    return erased


def obstacle(plans: list[ErasurePlan]) -> Notice | None:
    """Why the history cannot be rewritten now."""
    for each in (each for each in plans if each.changed):
        repository = each.graph.repository
        try:
            repository.branch()
        except Unavailable as error:
            return Notice(Code.GIT_IS_BUSY, error=error)
        if "refs/stash" in repository.refs():
            return Notice(Code.STASH_IN_THE_WAY, folder=repository.work_tree)
        for folder, commit in leftovers.worktrees(repository).items():
            reached = set(repository.text("rev-list", commit).split())
            if any(step.name in reached for version in each.changed for step in version.commits):
                return Notice(Code.WORKTREE_IN_THE_WAY, folder=folder)
    return None


def prepare(workspace: Workspace) -> None:
    """Commit what is pending, or raise if the history cannot be changed now."""
    try:
        causes = [warning.facts["reason"] for warning in hand_edits.commit_in(workspace)]
    except Unavailable as error:
        causes = [str(error)]
    if causes:
        raise Unavailable(f"Nothing was done, because git takes no commit now: {causes[0]}.")


def unfinished(workspace: Workspace) -> set[str]:
    """The tombstones whose erasing has begun."""
    return set(json.loads(files.read(_marker(workspace)) or b"[]"))


def finish(workspace: Workspace) -> None:
    _marker(workspace).unlink(missing_ok=True)


def _remove_files(change: Change, plans: list[ErasurePlan], more_files: Collection[str]) -> list[str]:
    catalog = change.catalog
    catalog.refresh()
    paths = {*more_files, *(path for each in plans for path in each.files(each.erased))}
    going = [entry for entry in map(catalog.at, sorted(paths)) if entry]
    parents = {entry.note.id: entry.note.parent for entry in going}
    ids = {*parents, *(note_id for each in plans for note_id in each.ids)}
    for path in paths:
        change.write(path, None, change.read(path))
    # Privacy is worked out from the files as they still are.
    for note_id in sorted(ids):
        holder = catalog.entry(note_id)
        # With an id that was made from a path, another note may answer to it by now.
        if holder is None or holder.path in paths or is_unique(note_id):
            linking.detach(change, note_id, parents.get(note_id))
    return sorted(parents)


def _part_from_kept_files(change: Change, names: set[str], plans: list[ErasurePlan]) -> None:
    """A copy that stays must not take over the forgotten id. Git may not have it yet."""
    copies = {path for each in plans for path in each.files(set(each.renamed))}
    copies.update(entry.path for note_id in filter(is_random, names) for entry in change.catalog.claiming(note_id))
    for file in filter(None, map(change.at, sorted(copies))):
        change.put(file.path, note_writing.edit(file, {"id": None}), file)


def _rewrite(workspace: Workspace, names: set[str], shown: list[ErasurePlan], remote_ref: str, erased: Erased) -> None:
    for each in (each for each in shown if each.graph.repository.head()):
        repository = each.graph.repository
        # What git would still let a person bring back is rewritten, and not thrown away with the reflog.
        leftovers.set_aside(repository, leftovers.undone(repository, *leftovers.unreferenced(repository)))
        leftovers.drop_remote_refs(repository, remote_ref)
        leftovers.drop_reflogs(repository)
    # The histories are read again, since they have the new commit, and may have a save that came in between.
    for each in erasure_plan.plan_erasure(lineage.complete_graphs(workspace), names):
        repository = each.graph.repository
        if not repository.head():
            continue
        changed = rewrite.erase_from(each, repository.refs())
        if not repository.prefix:
            erased.refs = changed
        erased.warnings += _clear_out(each)


def _clear_out(done: ErasurePlan) -> list[Notice]:
    """Drop the old objects. Returns a warning if git holds on to one."""
    repository = done.graph.repository
    kept = {version.blob for version in done.graph.versions if version not in done.changed}
    blobs = {version.blob for version in done.erased if not version.claims.is_empty} - kept
    leftovers.unstage(repository, {version.blob for version in done.changed}, repository.tree(repository.head()))
    leftovers.drop_merged(repository)
    leftovers.drop_reflogs(repository)
    leftovers.prune(repository)
    if left := leftovers.still_there(repository, blobs):
        return [Notice(Code.OBJECT_REMAINS, object=left[0], folder=repository.folder)]
    return []


def _marker(workspace: Workspace) -> Path:
    return workspace.local / "forgetting.json"
