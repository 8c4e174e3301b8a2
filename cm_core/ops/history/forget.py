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
    WORKING_MEMORY,
    Places,
)
from cm_core.ops.history.forget_target import Target
from cm_core.ops.reader import Reader, reading
from cm_core.store import dialogue
from cm_core.store.backup import archive
from cm_core.store.git import repository
from cm_core.store.history import erasing, erasing_messages, erasure_plan, tombstones
from cm_core.store.history.erasure_plan import ErasurePlan
from cm_core.store.local import forget_previews, forgotten_sentences, working_memory_file
from cm_core.store.local.forget_previews import Shown
from cm_core.store.workspace import Workspace


@dataclass(frozen=True)
class _Order:
    """The tombstones for a target and some of its copies, what they mean, and the files that go."""

    names: set[str]
    plans: list[ErasurePlan]
    files: set[str]


@dataclass(frozen=True)
class _Choice:
    """`included` go unless they are left out, and `offered` only if asked for. `unseen` came after the preview."""

    included: list[Copy]
    offered: list[Copy]
    left_out: list[Copy]
    unseen: list[Copy]
    going: list[Copy]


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
    target = forget_target.find(caller, id := id.strip())
    workspace = target.workspace
    shown = forget_previews.recall(workspace, id) if yes else None
    if shown and target.marks and not any(mark in shown for mark in target.marks):
        raise Conflict(Notice(Code.PREVIEW_OUTDATED, id=id))
    with reading(caller, workspace, refresh=True) as reader:
        found = _other_places(reader, target)
        choice = _choose(caller, target, found, shown, with_copies=copies, keep=keep)
        own = _order(reader, target, [each for each in choice.going if each in choice.included])
        order = _order(reader, target, choice.going) if copies else own
    _refuse_to_keep_in_vain(workspace, order, choice.left_out)
    listed = choice.included + choice.offered
    kept = [each for each in listed if each not in choice.going and not _is_in(workspace, order, each)]
    if yes:
        warnings = _erase(caller, id, target, order, choice.going)
        forget_previews.discard(workspace, id)
    else:
        obstacle = erasing.obstacle(order.plans)
        warnings = [obstacle] if obstacle else []
        forget_previews.remember(workspace, id, [*target.marks, *(each.id or each.path for each in listed)])
    warnings += _side_effects(id, target, order)
    warnings += (Notice(Code.NOT_IN_PREVIEW, path=each.path) for each in choice.unseen if each in kept)
    if yes and kept:
        warnings.append(Notice(Code.COPIES_REMAIN))
    return Forgotten(
        id=id,
        workspace=workspace.name,
        title=target.title,
        erased=yes,
        paths=_paths(target, own),
        commits=_commits(own),
        included=[each for each in choice.included if each not in kept],
        copies=[each for each in choice.included if each in kept] + choice.offered,
        kept=kept,
        mentions=list(found.mentions.values()),
        remaining=_out_of_reach(workspace),
        warnings=warnings,
    )


def _other_places(reader: Reader, target: Target) -> Places:
    found = Places()
    if target.traces:
        ids = target.ids | {each.id for each in target.included if each.id}
        found = forget_copies.find(reader, target.traces, ids, _order(reader, target, target.included).plans)
    for each in target.suspected:
        found.add(each, is_copy=True)
    backups = forget_copies.backups(target.workspace, *target.period)
    return Places(found.copies | backups.copies, found.mentions | backups.mentions)


def _choose(
    caller: Caller, target: Target, found: Places, shown: Shown | None, *, with_copies: bool, keep: str | Sequence[str]
) -> _Choice:
    # A checkpoint is our own pointer to these messages.
    included = [*target.included, *(each for each in found.copies.values() if each.kind == CHECKPOINT)]
    offered = [each for each in found.copies.values() if each.kind != CHECKPOINT]
    left_out = _left_out(caller, keep, [*included, *offered, *found.mentions.values()])
    wanted = [each for each in (included + offered if with_copies else included) if each not in left_out]
    unseen = [each for each in wanted if shown and (each.id or each.path) not in shown]
    return _Choice(included, offered, left_out, unseen, going=[each for each in wanted if each not in unseen])


def _side_effects(name: str, target: Target, order: _Order) -> Iterator[Notice]:
    for each in order.plans:
        for file in map(target.workspace.locate, each.files(set(each.renamed))):
            yield Notice(Code.SAME_ID_STAYS, path=file)
    if target.traces is None:
        yield Notice(Code.FORGOTTEN_BEFORE)
    if target.message_tombstones and "#" not in name:
        yield Notice(Code.CONVERSATION_CLOSED)


def _left_out(caller: Caller, keep: str | Sequence[str], listed: list[Copy]) -> list[Copy]:
    found = []
    for name in [keep] if isinstance(keep, str) else keep:
        meant = [each for each in listed if each.id == name or each.path in (name, str(caller.locate(name)))]
        if not meant:
            raise BadInput(f"{name} is not among the copies, so it cannot be left out. Nothing was erased.")
        found += meant
    return found


def _refuse_to_keep_in_vain(workspace: Workspace, order: _Order, left_out: list[Copy]) -> None:
    going = [each for each in left_out if each.id and _is_in(workspace, order, each)]
    if going:
        raise BadInput(
            f"{going[0].path} is a version of a note that goes, so it cannot be left out. Nothing was erased. "
            "Save what you need of it as a new note first."
        )


def _is_in(workspace: Workspace, order: _Order, copy: Copy) -> bool:
    is_in_the_files = copy.kind not in (BACKUP, MESSAGE, WORKING_MEMORY, DELETED_NOTE)
    return is_in_the_files and workspace.relative(copy.path) in order.files


def _order(reader: Reader, target: Target, copies: list[Copy]) -> _Order:
    workspace = target.workspace
    names, files = target.tombstones | erasing.unfinished(workspace), set(target.files)
    said = [f"source:{each.id}" for each in copies if each.kind == MESSAGE]
    notes = [note.id for note in reader.marked(*said) if note.type == CHECKPOINT]
    for each in (each for each in copies if each.kind not in (BACKUP, MESSAGE, WORKING_MEMORY)):
        if each.kind in (FILE, LABELS):
            path = workspace.relative(each.path)
            files.add(path)
            names |= tombstones.for_file(target.graphs, path)
        elif each.id:
            notes.append(each.id)
    for note_id in notes:
        names |= forget_target.tombstones_for(reader, target.graphs, note_id, is_copy=True)
        if note := reader.note(note_id):
            files.add(workspace.relative(note.path))
    plans = erasure_plan.plan_erasure(target.graphs, names)
    if target.traces:
        names |= tombstones.for_the_rest(names, (version for each in plans for version in each.erased))
    return _Order(names, plans, files.union(*(each.files(each.erased) for each in plans)))


def _paths(target: Target, order: _Order) -> list[str]:
    """Also its earlier paths, unless another note stands there now."""
    earlier = {
        each.graph.path_of(version)
        for each in order.plans
        for version in each.erased
        if not version.is_blank and not each.graph.at(version.path)
    }
    return sorted({str(target.workspace.locate(path)) for path in order.files | earlier} | target.transcripts)


def _commits(order: _Order) -> int:
    erased = (version for each in order.plans for version in each.erased)
    return len({step.identity for version in erased for step in version.touching_commits})


def _erase(caller: Caller, name: str, target: Target, order: _Order, copies: list[Copy]) -> list[Notice]:
    workspace, warnings = target.workspace, list[Notice]()
    said = [dialogue.tombstone(*each.id.split("#", 1)) for each in copies if each.id and each.kind == MESSAGE]
    buried = [*target.message_tombstones, *said]
    with workspace.lock_history():
        if order.names or order.files:
            erasing.prepare(workspace)
            message = "Forget notes" if target.message_tombstones else f"Forget {name}"
            erased = erasing.erase(workspace, order.names, order.plans, caller.client, message, more_files=order.files)
            warnings += erased.warnings
        if target.traces:
            forgotten_sentences.add(workspace, target.traces.sentences)
        if buried:
            erasing_messages.erase(workspace, buried)
        if items := {each.id for each in copies if each.kind == WORKING_MEMORY}:
            with working_memory_file.lock(workspace):
                working_memory_file.save(
                    workspace, [item for item in working_memory_file.load(workspace) if item.id not in items]
                )
        warnings += forget_caches.purge(caller, workspace)
        erasing.finish(workspace)
        if buried:
            erasing_messages.finish(workspace)
    return warnings + _replace_backups(workspace, [Path(each.path) for each in copies if each.kind == BACKUP])


def _replace_backups(workspace: Workspace, backups: list[Path]) -> list[Notice]:
    warnings = []
    for folder in sorted({file.parent for file in backups}):
        # The new one comes first, so that there is never none.
        new, _ = archive.write_in(workspace, folder, keep=None)
        warnings.append(Notice(Code.BACKUPS_REPLACED, folder=folder, name=new.name))
    for file in backups:
        file.unlink(missing_ok=True)
    return warnings


def _out_of_reach(workspace: Workspace) -> list[str]:
    urls = filter(
        None, (each.remote() for each in (repository.repositories(workspace)[""], dialogue.repository(workspace)))
    )
    remaining = [
        f"The remote {repository.without_credentials(url)}, until cm sync --yes. Its host may keep it longer."
        for url in urls
    ]
    remaining.append("Other clones. Those that use cm sync erase it with their next sync.")
    remaining.append("Backups and exports that are not listed, other workspaces, and the agents' own transcripts.")
    if workspace.home.database_url:
        remaining.append("The disk, log and backups of the server in CM_DATABASE_URL. Its rows are deleted.")
    if workspace.vault or (workspace.path / ".obsidian").exists():
        remaining.append(
            "Obsidian's trash, file recovery and sync, and a git repository that the vault has of its own."
        )
    return [*remaining, "Snapshots and free space of this disk."]
