"""The checks on files, repositories and the index. `leaks` has those on what callers are given."""

import os
import random
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path

from bench.machines import versions
from bench.machines.findings import Finding
from bench.machines.ledger import Knowledge
from bench.machines.machine import NO_LIMIT, Machine
from bench.machines.versions import GitObject, Version, canaries_in
from bench.machines.world import World


def nothing_is_lost(world: World, machine: Machine) -> Iterator[Finding]:
    in_files = _in_their_own_notes(world, machine.holdings.files)
    in_history = _in_their_own_notes(world, machine.holdings.history)
    written_off = machine.knowledge.written_off
    for canary in sorted(machine.knowledge.canaries - in_files):
        note = world.ledger.note_of[canary]
        if note in written_off:
            continue
        if canary not in in_history:
            yield Finding("kept", "lost", f"{canary} of {note} is in neither its file nor its history", (note.number,))
        elif canary not in world.ledger.removed:
            detail = f"{canary} of {note} left its file, and nobody took it out"
            yield Finding("kept", "dropped", detail, (note.number,))


def nothing_is_misplaced(world: World, machine: Machine) -> Iterator[Finding]:
    by_id = {note.given_id: note for note in world.ledger.notes if note.given_id}
    for version in sorted(machine.holdings.versions, key=lambda version: (version.path, version.text)):
        host = world.ledger.owner(version)
        if host is None:
            continue
        for canary in sorted(version.canaries - world.ledger.may_hold(host)):
            note = world.ledger.note_of[canary]
            detail = f"{canary} of {note} is in {host}, at {version.path}"
            yield Finding("kept", "misplaced", detail, (note.number, host.number))
        named = by_id.get(version.id or "")
        if named and named is not host and named not in host.kin:
            detail = f"the text of {host} has the id of {named}, at {version.path}"
            yield Finding("kept", "misplaced", detail, (named.number, host.number))


def history_shows_it(world: World, machine: Machine, chance: random.Random) -> Iterator[Finding]:
    """That git has the text is not enough: the product must find it under the note's id. Asks about one note."""
    earlier = machine.knowledge.canaries - _in_their_own_notes(world, machine.holdings.files)
    candidates = []
    for target in world.targets(machine):
        is_alone = not (target.note.kin or target.note.was_copied or target.file.is_conflict_note)
        if is_alone and target.note.canaries & earlier and target.file.path not in machine.uncommitted:
            candidates.append(target)
    if not candidates:
        return
    target = chance.choice(candidates)
    note_id = machine.id_of(target.file)
    if note_id is None:
        return
    changes = machine.memory.history(note_id, limit=NO_LIMIT, diff=True).changes
    shown = canaries_in("".join(change.diff or "" for change in changes))
    world.report.counts["histories read"] += 1
    for canary in sorted((target.note.canaries & earlier).difference(shown)):
        detail = f"{canary} of {target.note} is not in the history of {note_id}"
        yield Finding("kept", "not-in-history", detail, (target.note.number,))


def backups_stay(world: World) -> Iterator[Finding]:
    """No machine deletes another's backup. A machine's own steps record those that they rotate or replace."""
    for machine in world.machines:
        for backup in list(machine.backups):
            if not backup.file.exists():
                machine.backups.remove(backup)
                yield Finding("kept", "backup-gone", f"another machine deleted {backup.file.name} of {machine.name}")


def ids_have_one_file(world: World, machine: Machine) -> Iterator[Finding]:
    claims: dict[str, list[Version]] = {}
    for file in machine.holdings.files:
        if file.id and not file.is_twin:
            claims.setdefault(file.id, []).append(file)
    for note_id, files in claims.items():
        notes = [note for note in map(world.ledger.owner, files) if note]
        are_copies = len(set(notes)) == len(files) and all(note.namesakes >= set(notes) for note in notes)
        if len(files) > 1 and not are_copies:
            detail = f"{note_id} of {' and '.join(map(str, notes))} has the files {[file.path for file in files]}"
            yield Finding("one-file", "two-files", detail, tuple(note.number for note in notes))


def forgotten_is_gone(world: World, machine: Machine) -> Iterator[Finding]:
    knowledge = machine.knowledge
    if not knowledge.forgettings:
        return
    yield from _in_versions(world, knowledge, machine.holdings.files, "in-file")
    yield from _in_objects(world, knowledge, machine.holdings.objects, "in-git")
    banned = held_by_nobody(world, knowledge)
    is_index_due = machine.has_daemon and machine.index_checked_for != len(knowledge.forgettings)
    machine.index_checked_for = len(knowledge.forgettings)
    skipped = {"objects"} if is_index_due else {"objects", "postgres"}
    for file, data in files_below(machine.folder, skipped):
        canaries = {*canaries_in(file.name), *canaries_in(data)}
        is_index = "postgres" in file.parts
        if is_index and canaries:
            world.report.counts["index files with canaries"] += 1
        where = str(file.relative_to(machine.folder))
        yield from _still_there(world, canaries & banned, "in-index" if is_index else "in-file", where)


def spans_name_nothing(world: World, machine: Machine) -> Iterator[Finding]:
    """File names and commit messages are shown where a note's text is not."""
    for git_object in machine.holdings.objects:
        if git_object.kind == "blob":
            continue
        for canary in sorted(world.ledger.in_spans.intersection(canaries_in(git_object.data))):
            yield Finding("private", "span-as-name", f"a {git_object.kind}: {git_object.name} has {canary}")


def remote_is_clean(world: World) -> Iterator[Finding]:
    objects = versions.all_objects(world.remote)
    for git_object in objects:
        for canary in sorted(world.ledger.local.intersection(canaries_in(git_object.data))):
            note = world.ledger.note_of[canary]
            yield Finding(
                "ignored", "pushed", f"{canary} of {note} is in {git_object.kind} {git_object.name}", (note.number,)
            )
    # A host keeps what no ref reaches until its own clean-up.
    names = versions.reachable_names(world.remote)
    reachable = [git_object for git_object in objects if git_object.name in names]
    yield from _in_objects(world, world.remote_knowledge, reachable, "on-remote")


def _in_their_own_notes(world: World, note_versions: Iterable[Version]) -> set[str]:
    canaries: set[str] = set()
    for version in note_versions:
        note = world.ledger.owner(version)
        if note:
            canaries |= version.canaries & note.canaries
    return canaries


def held_by_nobody(world: World, knowledge: Knowledge) -> set[str]:
    """The forgotten canaries that no surviving note has by a merge or a copy."""
    forgotten = world.ledger.forgotten_canaries(knowledge)
    banned = set(chain.from_iterable(forgotten.values()))
    for note in world.ledger.notes:
        if note not in forgotten or note.spared is not None:
            banned -= world.ledger.may_hold(note) - note.canaries
    return banned


def _in_versions(world: World, knowledge: Knowledge, note_versions: Iterable[Version], rule: str) -> Iterator[Finding]:
    forgotten = world.ledger.forgotten_canaries(knowledge)
    for version in note_versions:
        note = world.ledger.owner(version)
        if note and note in forgotten:
            yield from _still_there(world, version.canaries & forgotten[note], rule, version.path)


def _in_objects(world: World, knowledge: Knowledge, objects: list[GitObject], rule: str) -> Iterator[Finding]:
    blobs = [
        versions.parse(f"blob {git_object.name}", git_object.data)
        for git_object in objects
        if git_object.kind == "blob"
    ]
    yield from _in_versions(world, knowledge, blobs, rule)
    banned = held_by_nobody(world, knowledge)
    for git_object in objects:
        yield from _still_there(
            world, banned.intersection(canaries_in(git_object.data)), rule, f"{git_object.kind} {git_object.name}"
        )


def _still_there(world: World, canaries: Iterable[str], rule: str, where: str) -> Iterator[Finding]:
    for canary in sorted(canaries):
        note = world.ledger.note_of[canary]
        yield Finding("forgotten", rule, f"{canary} of {note} is in {where}", (note.number,))


def files_below(top: Path, skipped: set[str]) -> Iterator[tuple[Path, bytes]]:
    """Each file with its bytes, but for those in folders with the skipped names."""
    for folder, folders, names in os.walk(top):
        folders[:] = [name for name in folders if name not in skipped]
        for name in names:
            file = Path(folder, name)
            # A daemon's files come and go.
            with suppress(FileNotFoundError):
                if file.is_file():
                    yield file, file.read_bytes()
