"""Steps that move a whole workspace: sync, backup, and restoring one."""

import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path

from bench.machines import secrecy, versions
from bench.machines.findings import Finding
from bench.machines.machine import HAS_REVIEW, Backup, Machine
from bench.machines.review import checks
from bench.machines.world import NotPossible, World


def sync(world: World, machine: Machine) -> None:
    if len(world.log) < machine.offline_until:
        raise NotPossible
    is_idle = not (machine.has_news or machine.is_behind)
    if is_idle and world.happens(0.9):
        raise NotPossible
    exchange(world, machine, yes=world.happens(0.6))


def last_sync(world: World, machine: Machine) -> None:
    exchange(world, machine, yes=True)


def exchange(world: World, machine: Machine, *, yes: bool) -> None:
    world.tell(f"yes={yes}")
    remote = None if machine.knows_remote else str(world.remote)
    synced = machine.memory.sync(remote=remote, yes=yes)
    world.tell(f"pulled {synced.pulled}, pushed={synced.pushed}")
    world.story += synced.warnings
    world.report.counts["conflicts"] += len(synced.conflicts)
    if not machine.knows_remote:
        # A machine that joins takes over the workspace's id, and with it other ids for its paths.
        machine.deleted = {note: note_id for note, note_id in machine.deleted.items() if note_id == note.given_id}
    machine.knows_remote = True
    machine.uncommitted.clear()
    secrecy.keep_hidden_without(world, machine, world.remote_knowledge.erased)
    world.ledger.pass_on(world.remote_knowledge, machine.knowledge)
    _spare_what_is_named(world, machine, synced.warnings)
    _record_splits(world, machine, synced.warnings)
    if synced.pushed:
        if HAS_REVIEW:
            world.noticed += checks.answers_agree(world, machine, had_news=machine.has_news)
        for other in world.machines:
            if machine.has_news:
                other.is_behind = True
        machine.has_news = False
        world.ledger.pass_on(machine.knowledge, world.remote_knowledge)
        machine.changed.clear()
    elif yes:
        world.noticed.append(Finding("works", "not-pushed", f"sync with yes did not push: {synced.warnings}"))
    machine.is_behind = False


def go_offline(world: World, machine: Machine) -> None:
    if any(len(world.log) < other.offline_until for other in world.machines):
        raise NotPossible
    machine.offline_until = len(world.log) + world.chance.randint(20, 70)
    world.tell(f"until step {machine.offline_until}")


def backup(world: World, machine: Machine) -> None:
    file = Path(machine.memory.backup().path)
    world.tell(file.name)
    machine.backups = [earlier for earlier in machine.backups if earlier.file.exists() and earlier.file != file]
    machine.backups.append(Backup(file, machine.knowledge.copy(), machine.holdings.canaries))


def restore_backup(world: World, machine: Machine) -> None:
    """The workspace is lost, and with it whatever was neither pushed nor in the backup."""
    if not machine.backups:
        raise NotPossible
    chosen = world.chance.choice(machine.backups)
    world.tell(chosen.file.name)
    if machine.has_daemon:
        machine.memory.stop_daemon()
    shutil.rmtree(machine.workspace)
    machine.knowledge = chosen.knowledge.copy()
    machine.knows_remote = False
    machine.index_checked_for = 0
    machine.uncommitted.clear()
    machine.deleted.clear()
    machine.memory.restore_backup(chosen.file)
    if machine.has_daemon:
        machine.memory.index()


def _record_splits(world: World, machine: Machine, warnings: Sequence[str]) -> None:
    for file in versions.on_disk(machine.workspace):
        note = world.ledger.owner(file)
        is_announced = any(f"{file.path} is now {file.id}" in warning for warning in warnings)
        if note and is_announced and machine.ignores(file.path):
            note.was_split = True
            world.report.counts["ignored notes given a new id"] += 1


def _spare_what_is_named(world: World, machine: Machine, warnings: Sequence[str]) -> None:
    """A machine that cannot tell whether a file is the forgotten note keeps it, and says so."""
    erased = machine.knowledge.erased
    # This reads the sentences as a person would. It also runs on release 0.1.0, whose warnings have no codes.
    on_forgetting = [warning for warning in warnings if "forg" in warning.lower()]
    on_history = [warning for warning in on_forgetting if "kept in the history" in warning]
    named = _named_in(on_forgetting, versions.on_disk(machine.workspace))
    if on_history:
        named += _named_in(on_history, machine.look().history)
    for file in named:
        note = world.ledger.owner(file)
        if note is None or note not in erased:
            continue
        leaves_no_doubt = note.given_id is not None and file.id == note.given_id and not note.was_copied
        if not leaves_no_doubt:
            note.spared = (note.spared or set()) | file.canaries
            world.report.counts["files kept with a warning"] += 1


def _named_in(warnings: list[str], files: Iterable[versions.Version]) -> list[versions.Version]:
    return [file for file in files if any(file.path in warning for warning in warnings)]
