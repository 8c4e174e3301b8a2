"""The step that forgets, and the comparison of what it destroyed with what its preview showed."""

import inspect
from typing import Any

from bench.machines import commands, secrecy
from bench.machines.findings import Finding
from bench.machines.ledger import Forgetting, Note
from bench.machines.machine import Holdings, Machine
from bench.machines.versions import Version, canaries_of
from bench.machines.world import World
from cm_core import Forgotten, Memory


def forget(world: World, machine: Machine) -> None:
    if machine.deleted and world.happens(0.25):
        note, note_id = commands.pick_deleted(world, machine)
    else:
        target = world.pick(machine)
        note = target.note
        note_id = world.id_of(machine, target)
    forget_note(world, machine, note, note_id, with_copies=world.happens(0.35))


def forget_note(world: World, machine: Machine, note: Note, note_id: str, with_copies: bool) -> None:
    world.tell(f"note {note.number} as {note_id}, copies={with_copies}")
    preview = machine.memory.forget(note_id)
    # Release 0.1.0 has no `included`.
    included = [listed.path for listed in getattr(preview, "included", [])]
    paths = {machine.relative(path) for path in [*preview.paths, *included]}
    copies = {machine.relative(listed.path) for listed in preview.copies}
    mentions = {machine.relative(listed.path) for listed in preview.mentions}
    keep = _choose_to_keep(world, preview) if with_copies else []
    kept_copies = {machine.relative(path) for path in keep}
    going = copies - kept_copies if with_copies else set()
    staying = (copies | mentions) - going
    world.tell(f"paths {sorted(paths)}, copies that go {sorted(going)}, listed as kept {sorted(staying)}")

    before = machine.look()
    options: dict[str, Any] = {"keep": keep} if keep else {}
    machine.memory.forget(note_id, yes=True, copies=with_copies, **options)
    after = machine.look()

    forgetting = _what_may_be_gone(world, note, before, after, paths, going)
    secrecy.keep_hidden_without(world, machine, forgetting.erased)
    machine.knowledge.forgettings.add(forgetting)
    _check_copies_went(world, after, going - staying)
    _check_what_stayed(world, note, before, after, staying)
    _check_backups(world, machine, note, copies, going)


def _choose_to_keep(world: World, preview: Forgotten) -> list[str]:
    if "keep" not in inspect.signature(Memory.forget).parameters or not world.happens(0.5):
        return []
    share = world.chance.random()
    paths = sorted({copy.path for copy in preview.copies if copy.kind != "backup"})
    return paths[: round(share * len(paths))]


def _what_may_be_gone(
    world: World, note: Note, before: Holdings, after: Holdings, paths: set[str], going: set[str]
) -> Forgetting:
    """Another note may have gone only as a listed copy, or as a listed and deleted relative of this one."""
    owner = world.ledger.owner
    present = {owner(file) for file in before.files}
    remaining = {owner(version) for version in after.versions}
    erased = {note}
    excused: set[Note] = set()
    for version in before.versions - after.versions:
        other = owner(version)
        if other is None or other is note:
            continue
        is_earlier_name = other in note.kin and other not in present and version.path in paths
        if version.path in going or is_earlier_name:
            if other in remaining:
                excused.add(other)
            else:
                erased.add(other)
    for erased_note in erased:
        if any(namesake.was_deleted for namesake in erased_note.namesakes):
            excused |= erased_note.namesakes - present
    return Forgetting(frozenset(erased), frozenset(excused), before.canaries)


def _check_what_stayed(world: World, note: Note, before: Holdings, after: Holdings, staying: set[str]) -> None:
    owner = world.ledger.owner
    text = canaries_of(version for version in before.versions if owner(version) is note)
    listed = [version for version in before.versions | after.versions if version.path in staying]
    listed_notes = {owner(version) for version in listed}
    for version in sorted(after.versions, key=_order):
        holder = owner(version)
        if holder is note and version.path in staying:
            note.spared = (note.spared or set()) | version.canaries
        elif holder and holder is not note and holder not in listed_notes and version.canaries & text:
            detail = f"{version.path} of {holder} has {min(version.canaries & text)} of {note}, and was not listed"
            world.noticed.append(Finding("forgotten", "not-listed", detail, (note.number, holder.number)))


def _check_copies_went(world: World, after: Holdings, going: set[str]) -> None:
    # A deleted copy's path may be another note's by now, and that note has been checked like any other.
    for file in after.files:
        holder = world.ledger.owner(file)
        if holder and file.path in going and not _shares_path(world, holder, file.path):
            detail = f"{file.path} of {holder} was listed as a copy to erase, and is still there"
            world.noticed.append(Finding("forgotten", "copy-stayed", detail, (holder.number,)))


def _check_backups(world: World, machine: Machine, note: Note, listed: set[str], going: set[str]) -> None:
    for backup in machine.backups:
        name = str(backup.file)
        if not backup.file.exists():
            if name not in going:
                world.noticed.append(Finding("kept", "backup-gone", f"forgetting {note} deleted {name} unasked"))
        elif backup.canaries & note.canaries and (name in going or name not in listed):
            detail = f"{name} has {note}, and was not listed as kept"
            world.noticed.append(Finding("forgotten", "in-backup", detail))
    machine.backups = [backup for backup in machine.backups if backup.file.exists()]


def _shares_path(world: World, note: Note, path: str) -> bool:
    return any(path in other.paths for other in world.ledger.notes if other is not note)


def _order(version: Version) -> tuple[str, str]:
    return version.path, version.text
