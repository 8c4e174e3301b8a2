"""Erases a note, a message or a conversation for good. This is the only operation that destroys.

The preview and the erasing work from the same tombstones, and another machine does too.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from cm_core.model.errors import BadInput, Conflict
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.results.history import Copy, Forgotten
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import operation
from cm_core.ops.history import forget_caches, forget_copies, forget_target
from cm_core.ops.history.forget_copies import (
    BACKUP,
    CHECKPOINT,
    DELETED_NOTE,
    FILE,
    LABELS,
    MESSAGE,
    STEP,
    WORKING_MEMORY,
    Places,
    name_of,
)
from cm_core.ops.history.forget_target import Target
from cm_core.ops.reader import Reader, reading
from cm_core.store import dialogue
from cm_core.store.backup import archive
from cm_core.store.git.repository import repositories, without_credentials
from cm_core.store.history import erasing, erasing_messages, erasure_plan, tombstones
from cm_core.store.history.erasure_plan import ErasurePlan
from cm_core.store.history.versions import Version
from cm_core.store.local import forget_previews, forgotten_sentences, working_memory_file
from cm_core.store.local.forget_previews import Shown
from cm_core.store.workspace import Workspace

# These kinds of copies are neither notes nor files that git has.
_KINDS_OUTSIDE_THE_HISTORY = (BACKUP, MESSAGE, STEP, WORKING_MEMORY)


@dataclass(frozen=True)
class _Erasure:
    """All that it takes to erase a target and some of its copies from the workspace's files and history."""

    tombstones: set[str]
    # What the tombstones mean in each repository.
    plans: list[ErasurePlan]
    # The paths of the files that are deleted.
    files: set[str]


@dataclass(frozen=True)
class _Selection:
    """Which copies are erased with the target."""

    # These are erased unless the user leaves them out.
    included: list[Copy]
    # These are erased only if the user asks for the copies.
    offered: list[Copy]
    # The user has named these in `keep`.
    left_out: list[Copy]
    # These would be erased, but the preview did not list them.
    not_previewed: list[Copy]
    to_erase: list[Copy]


@operation
def forget(
    caller: Caller, id: str, *, yes: bool = False, copies: bool = False, keep: str | Sequence[str] = ()
) -> Forgotten:
    """Without `yes`, only say what would be erased. With it, erase that from files, history, index and logs.

    `id` is that of a note or a message, or a conversation's name. `copies` also erases the listed copies.
    Backups among them are replaced by a new one. `keep` leaves out those with these ids or paths.
    """
    if caller.is_agent:
        raise BadInput("Only a person can have something forgotten, with cm forget.")
    id = id.strip()
    target = forget_target.find(caller, id)
    workspace = target.workspace
    previewed = forget_previews.recall(workspace, id) if yes else None
    if previewed and target.version_keys and not any(key in previewed for key in target.version_keys):
        raise Conflict(Notice(Code.PREVIEW_OUTDATED, id=id))

    with reading(caller, workspace, refresh=True) as reader:
        places = _other_places(reader, target)
        selection = _select(caller, target, places, previewed, with_copies=copies, keep=keep)
        included = [copy for copy in selection.to_erase if copy in selection.included]
        without_copies = _plan(reader, target, included)
        erasure = _plan(reader, target, selection.to_erase) if copies else without_copies
    _refuse_to_keep_in_vain(workspace, erasure, selection.left_out)
    listed = selection.included + selection.offered
    kept = [copy for copy in listed if copy not in selection.to_erase and not _is_deleted_by(erasure, workspace, copy)]

    if yes:
        warnings = _erase(caller, id, target, erasure, selection.to_erase)
        forget_previews.discard(workspace, id)
    else:
        obstacle = erasing.obstacle(erasure.plans)
        warnings = [obstacle] if obstacle else []
        listed_names = [name_of(copy) for copy in listed]
        forget_previews.remember(workspace, id, [*target.version_keys, *listed_names])
    warnings.extend(_side_effects(id, target, erasure))
    for copy in selection.not_previewed:
        if copy in kept:
            warnings.append(Notice(Code.NOT_IN_PREVIEW, path=copy.path))
    if yes and kept:
        warnings.append(Notice(Code.COPIES_REMAIN))
    return Forgotten(
        id=id,
        workspace=workspace.name,
        title=target.title,
        erased=yes,
        paths=_erased_paths(target, without_copies),
        commits=_count_commits(without_copies),
        included=[copy for copy in selection.included if copy not in kept],
        copies=[copy for copy in selection.included if copy in kept] + selection.offered,
        kept=kept,
        mentions=list(places.mentions.values()),
        remaining=_out_of_reach(workspace),
        warnings=warnings,
    )


def _other_places(reader: Reader, target: Target) -> Places:
    """The places, beside the target itself, that have some or all of its text."""
    places = Places()
    if target.traces:
        ids = target.ids | {copy.id for copy in target.included if copy.id}
        erased_anyway = _plan(reader, target, target.included)
        places = forget_copies.find(reader, target.traces, ids, erased_anyway.plans)
    for copy in target.suspected:
        places.add(copy, is_copy=True)
    backups = forget_copies.backups(target.workspace, target.existed_from, target.existed_until)
    return Places(places.copies | backups.copies, places.mentions | backups.mentions)


def _select(
    caller: Caller,
    target: Target,
    places: Places,
    previewed: Shown | None,
    *,
    with_copies: bool,
    keep: str | Sequence[str],
) -> _Selection:
    # A checkpoint is our own pointer to these messages.
    checkpoints = [copy for copy in places.copies.values() if copy.kind == CHECKPOINT]
    included = target.included + checkpoints
    offered = [copy for copy in places.copies.values() if copy.kind != CHECKPOINT]
    left_out = _copies_named(caller, keep, [*included, *offered, *places.mentions.values()])
    candidates = included + offered if with_copies else included
    not_previewed = []
    to_erase = []
    for copy in candidates:
        if copy in left_out:
            continue
        if previewed and name_of(copy) not in previewed:
            not_previewed.append(copy)
        else:
            to_erase.append(copy)
    return _Selection(included, offered, left_out, not_previewed, to_erase)


def _copies_named(caller: Caller, keep: str | Sequence[str], listed: list[Copy]) -> list[Copy]:
    """The listed copies with the ids or paths in `keep`. Raises if a name stands for none."""
    names = [keep] if isinstance(keep, str) else keep
    named = []
    for name in names:
        matches = [copy for copy in listed if copy.id == name or copy.path in (name, str(caller.locate(name)))]
        if not matches:
            raise BadInput(f"{name} is not among the copies, so it cannot be left out. Nothing was erased.")
        named += matches
    return named


def _refuse_to_keep_in_vain(workspace: Workspace, erasure: _Erasure, left_out: list[Copy]) -> None:
    """Raises if the user wants to keep a note that is erased with the target in any case."""
    for copy in left_out:
        if copy.id and _is_deleted_by(erasure, workspace, copy):
            raise BadInput(
                f"{copy.path} is a version of a note that goes, so it cannot be left out. Nothing was erased. "
                "Save what you need of it as a new note first."
            )


def _is_deleted_by(erasure: _Erasure, workspace: Workspace, copy: Copy) -> bool:
    """Whether the copy is a present file that the erasure deletes."""
    if copy.kind in _KINDS_OUTSIDE_THE_HISTORY or copy.kind == DELETED_NOTE:
        return False
    return workspace.relative(copy.path) in erasure.files


def _plan(reader: Reader, target: Target, copies: list[Copy]) -> _Erasure:
    """Works out the erasure of the target and these copies. It changes nothing."""
    workspace = target.workspace
    names = target.tombstones | erasing.unfinished(workspace)
    files = set(target.files)
    message_marks = [f"source:{copy.id}" for copy in copies if copy.kind == MESSAGE]
    note_ids = [note.id for note in reader.marked(*message_marks) if note.type == CHECKPOINT]
    for copy in copies:
        if copy.kind in (FILE, LABELS):
            path = workspace.relative(copy.path)
            files.add(path)
            names |= tombstones.for_file(target.graphs, path)
        elif copy.id and copy.kind not in _KINDS_OUTSIDE_THE_HISTORY:
            note_ids.append(copy.id)
    for note_id in note_ids:
        names |= forget_target.tombstones_for(reader, target.graphs, note_id, is_copy=True)
        if note := reader.note(note_id):
            files.add(workspace.relative(note.path))
    plans = erasure_plan.plan_erasure(target.graphs, names)
    erased_versions: set[Version] = set()
    for plan in plans:
        erased_versions |= plan.erased
        files.update(plan.erased_files())
    if target.traces:
        names |= tombstones.for_inferred(names, erased_versions)
    return _Erasure(names, plans, files)


def _erase(caller: Caller, name: str, target: Target, erasure: _Erasure, copies: list[Copy]) -> list[Notice]:
    """Erases the target and these copies from every place that we can reach. Returns warnings."""
    workspace = target.workspace
    warnings: list[Notice] = []
    message_tombstones = list(target.message_tombstones)
    for copy in copies:
        if copy.id and copy.kind in (MESSAGE, STEP):
            conversation, message_id = copy.id.split("#", 1)
            message_tombstones.append(dialogue.tombstone(conversation, message_id))
    with workspace.lock_history():
        if erasure.tombstones or erasure.files:
            erasing.prepare(workspace)
            subject = "Forget notes" if target.message_tombstones else f"Forget {name}"
            erased = erasing.erase(
                workspace, erasure.tombstones, erasure.plans, caller.client, subject, more_files=erasure.files
            )
            warnings += erased.warnings
        if target.traces:
            forgotten_sentences.add(workspace, target.traces.sentences)
        if message_tombstones:
            erasing_messages.erase(workspace, message_tombstones)
        _erase_from_working_memory(workspace, copies)
        warnings += forget_caches.purge(caller, workspace)
        erasing.finish(workspace)
        if message_tombstones:
            erasing_messages.finish(workspace)
    backups = [Path(copy.path) for copy in copies if copy.kind == BACKUP]
    return warnings + _replace_backups(workspace, backups)


def _erase_from_working_memory(workspace: Workspace, copies: list[Copy]) -> None:
    ids = {copy.id for copy in copies if copy.kind == WORKING_MEMORY}
    if not ids:
        return
    with working_memory_file.lock(workspace):
        remaining = [item for item in working_memory_file.load(workspace) if item.id not in ids]
        working_memory_file.save(workspace, remaining)


def _replace_backups(workspace: Workspace, backups: list[Path]) -> list[Notice]:
    """Deletes these backups, and writes a new one into each of their folders."""
    warnings = []
    for folder in sorted({file.parent for file in backups}):
        # The new one comes first, so that there is never none.
        new_backup, _ = archive.write_in(workspace, folder, keep=None)
        warnings.append(Notice(Code.BACKUPS_REPLACED, folder=folder, name=new_backup.name))
    for file in backups:
        file.unlink(missing_ok=True)
    return warnings


def _side_effects(name: str, target: Target, erasure: _Erasure) -> Iterator[Notice]:
    """Warnings about what the forget does beside erasing."""
    for plan in erasure.plans:
        for path in plan.files_losing_their_id():
            yield Notice(Code.SAME_ID_STAYS, path=target.workspace.locate(path))
    if target.traces is None:
        yield Notice(Code.FORGOTTEN_BEFORE)
    if target.message_tombstones and "#" not in name:
        yield Notice(Code.CONVERSATION_CLOSED)


def _erased_paths(target: Target, erasure: _Erasure) -> list[str]:
    """The target's files and transcripts, and its earlier paths unless another note stands there now."""
    paths = set(erasure.files)
    for plan in erasure.plans:
        for version in plan.erased:
            if not version.is_blank and not plan.graph.at(version.path):
                paths.add(plan.graph.path_of(version))
    files = {str(target.workspace.locate(path)) for path in paths}
    return sorted(files | target.transcripts)


def _count_commits(erasure: _Erasure) -> int:
    """How many commits wrote or deleted an erased version. A commit and its rewritten twin count as one."""
    identities: set[object] = set()
    for plan in erasure.plans:
        identities.update(commit.identity for commit in plan.commits_touching_erased())
    return len(identities)


def _out_of_reach(workspace: Workspace) -> list[str]:
    """A sentence for each place that may still have the text, and that a forget cannot erase."""
    places = []
    for repository in (repositories(workspace)[""], dialogue.repository(workspace)):
        if url := repository.remote():
            places.append(f"The remote {without_credentials(url)}, until cm sync --yes. Its host may keep it longer.")
    places.append("Other clones. Those that use cm sync erase it with their next sync.")
    places.append("Backups and exports that are not listed, other workspaces, and the agents' own transcripts.")
    if workspace.home.database_url:
        places.append("The disk, log and backups of the server in CM_DATABASE_URL. Its rows are deleted.")
    if workspace.vault or (workspace.path / ".obsidian").exists():
        places.append("Obsidian's trash, file recovery and sync, and a git repository that the vault has of its own.")
    places.append("Snapshots and free space of this disk.")
    return places
