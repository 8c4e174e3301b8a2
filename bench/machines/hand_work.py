"""Steps that a person takes in an editor or a file manager."""

import re

from bench.machines.commands import record_deletion
from bench.machines.ledger import IGNORED_FOLDER, Note
from bench.machines.machine import Machine, pattern_for
from bench.machines.versions import TWIN
from bench.machines.world import RUNBOOK, Target, World, is_plain

_TEMPLATE = "---\ntags: [meeting]\n---\n## Agenda\n\n## Decisions\n\n## Notes\n\n"
# Few, so that different notes meet at one path.
_COMMON_NAMES = ("Todo", "Ideas", "Meeting", "Runbook")


def write_in_obsidian(world: World, machine: Machine) -> None:
    """An empty or templated Untitled.md, then text, then mostly a name."""
    is_templated = world.happens(0.3)
    start = _TEMPLATE if is_templated else ""
    note = world.ledger.new_note("begun as a template" if is_templated else "begun as an empty file")
    path = _free_path(machine, "Untitled")
    world.tell(f"{note} at {path}")
    _write(machine, path, start)
    _maybe_commit(world, machine)
    world.tell("text")
    _write(machine, path, f"{start}{world.paragraphs(note)}\n")
    note.paths.add(path)
    _maybe_commit(world, machine)
    if world.happens(0.85):
        _move(world, machine, path, _new_path(world, machine))
        _maybe_commit(world, machine)


def leave_empty_file(world: World, machine: Machine) -> None:
    path = _free_path(machine, world.chance.choice(["Untitled", "Empty"]))
    note = world.ledger.new_note("left empty")
    note.paths.add(path)
    world.tell(path)
    _write(machine, path, world.chance.choice(["", _TEMPLATE]))
    _maybe_commit(world, machine)


def write_runbook(world: World, machine: Machine) -> None:
    note = world.ledger.new_note("runbook")
    path = _new_path(world, machine)
    world.tell(f"note {note.number} at {path}")
    _write(machine, path, f"{world.line(note)}\n\n{RUNBOOK}")
    _maybe_commit(world, machine)


def replace_by_look_alike(world: World, machine: Machine) -> None:
    old = world.pick(machine, lambda candidate: RUNBOOK in candidate.file.body + "\n")
    note = world.ledger.new_note(f"look-alike of note {old.note.number}")
    path = _new_path(world, machine)
    _delete(world, machine, old)
    text = f"{world.sentence(note)}\n\n{RUNBOOK}"
    if old.note.given_id:
        note.given_id = machine.memory.add(text).id
        world.tell(f"add note {note.number} as {note.given_id}")
    else:
        world.tell(f"write note {note.number} at {path}")
        _write(machine, path, text)
    _maybe_commit(world, machine)


def edit(world: World, machine: Machine) -> None:
    target = world.pick(machine, is_plain)
    world.tell(str(target))
    _commit_earlier_work(world, machine, target.file.path)
    is_appending = world.happens(0.6)
    body = _extended(world, target, most_paragraphs=1) if is_appending else world.reworded(target)
    with world.removing_from(machine, target):
        _write(machine, target.file.path, target.file.header + body)
    _maybe_commit(world, machine)


def delete_file(world: World, machine: Machine) -> None:
    _delete(world, machine, world.pick(machine))
    _maybe_commit(world, machine)


def rename(world: World, machine: Machine) -> None:
    target = world.pick(machine, lambda candidate: not machine.ignores(candidate.file.path))
    world.tell(str(target))
    _commit_earlier_work(world, machine, target.file.path)
    _move(world, machine, target.file.path, _new_path(world, machine))
    _maybe_commit(world, machine)


def rename_and_extend(world: World, machine: Machine) -> None:
    """Without an id in the file, this is a deletion and a new note."""
    target = world.pick(machine, lambda candidate: is_plain(candidate) and not machine.ignores(candidate.file.path))
    world.tell(str(target))
    _commit_earlier_work(world, machine, target.file.path)
    path = _new_path(world, machine)
    if target.file.id:
        _move(world, machine, target.file.path, path)
        _write(machine, path, target.file.header + _extended(world, target, most_paragraphs=9))
    else:
        with world.removing_from(machine, target):
            _move(world, machine, target.file.path, path)
        target.note.was_deleted = True
        _write_offspring(world, machine, target, path, "new name")
    _maybe_commit(world, machine)


def copy_file(world: World, machine: Machine) -> None:
    target = world.pick(machine, lambda candidate: is_plain(candidate) and not machine.ignores(candidate.file.path))
    world.tell(str(target))
    _commit_earlier_work(world, machine, target.file.path)
    target.note.was_copied = True
    if world.happens(0.5):
        path = f"{TWIN} {len(world.log)}.md"
        world.tell(f"unchanged to {path}")
        _write(machine, path, target.file.text)
    else:
        note = _write_offspring(world, machine, target, _new_path(world, machine), "edited copy")
        note.copy_of = target.note
        note.was_copied = True
        if target.file.id:
            namesakes = target.note.namesakes | {target.note, note}
            for namesake in namesakes:
                namesake.namesakes = namesakes
    machine.uncommitted.add(target.file.path)
    _maybe_commit(world, machine)


def type_private(world: World, machine: Machine) -> None:
    target = world.pick(machine, lambda candidate: not candidate.file.says_private)
    world.tell(str(target))
    _commit_earlier_work(world, machine, target.file.path)
    header = _without_private_line(target.file.header) or "---\n---\n"
    header = header.removesuffix("---\n") + "private: true\n---\n"
    _write(machine, target.file.path, header + target.file.body)
    machine.knowledge.mark(target.note, is_private=True)
    _maybe_commit(world, machine)


def remove_private_line(world: World, machine: Machine) -> None:
    target = world.pick(machine, lambda candidate: is_plain(candidate) and candidate.file.says_private)
    world.tell(str(target))
    _commit_earlier_work(world, machine, target.file.path)
    _write(machine, target.file.path, _without_private_line(target.file.header) + target.file.body)
    machine.knowledge.mark(target.note, is_private=False)
    _maybe_commit(world, machine)


def write_in_ignored_folder(world: World, machine: Machine) -> None:
    if not machine.ignores(IGNORED_FOLDER):
        _add_ignore_pattern(machine, IGNORED_FOLDER)
    note = world.ledger.new_note("ignored")
    path = _free_path(machine, IGNORED_FOLDER + world.chance.choice(_COMMON_NAMES))
    world.tell(f"note {note.number} at {path}")
    _write(machine, path, world.paragraphs(note) + "\n")
    _maybe_commit(world, machine)


def ignore_note(world: World, machine: Machine) -> None:
    target = world.pick(machine, lambda candidate: not machine.ignores(candidate.file.path))
    path = target.file.path
    world.tell(str(target))
    _commit_earlier_work(world, machine, path)
    world.ledger.local |= _only_here(world, machine, target)
    world.ledger.ignored_paths.add(path)
    _add_ignore_pattern(machine, path)
    _maybe_commit(world, machine)


def commit(world: World, machine: Machine) -> None:
    machine.commit()


def _only_here(world: World, machine: Machine, target: Target) -> set[str]:
    """The note's canaries that are under no other name, in no backup, and not pushed."""
    if world.ledger.was_ever_ignored(target.note):
        return set()
    canaries = (target.note.canaries & machine.knowledge.canaries) - world.remote_knowledge.canaries
    for version in machine.holdings.versions:
        if version.path != target.file.path:
            canaries -= version.canaries
    for backup in machine.backups:
        canaries -= backup.canaries
    return canaries


def _write_offspring(world: World, machine: Machine, target: Target, path: str, origin: str) -> Note:
    """A new note: a first line of its own, and then all of the target's text."""
    note = world.ledger.new_note(f"{origin} of note {target.note.number}")
    note.borrowed |= target.file.canaries
    kin = target.note.kin | {target.note, note}
    for relative in kin:
        relative.kin = kin
    world.tell(f"as note {note.number} at {path}")
    _write(machine, path, f"{target.file.header}{world.sentence(note)}\n\n{target.file.body}")
    if target.file.says_private:
        machine.knowledge.mark(note, is_private=True)
    return note


def _extended(world: World, target: Target, most_paragraphs: int) -> str:
    return target.file.body.rstrip("\n") + f"\n\n{world.paragraphs(target.note, most_paragraphs)}\n"


def _without_private_line(header: str) -> str:
    rest = re.sub(r"(?m)^private:.*\n", "", header)
    return "" if rest == "---\n---\n" else rest


def _add_ignore_pattern(machine: Machine, path: str) -> None:
    with (machine.workspace / ".gitignore").open("a") as patterns:
        patterns.write(f"{pattern_for(path)}\n")


def _new_path(world: World, machine: Machine) -> str:
    name = world.chance.choice(_COMMON_NAMES) if world.happens(0.25) else f"Page {len(world.log)}"
    return _free_path(machine, name)


def _free_path(machine: Machine, name: str) -> str:
    """Numbered as Obsidian does. A path that was vacated since the last commit would count as the same note."""
    path = f"{name}.md"
    number = 0
    while (machine.workspace / path).exists() or path in machine.uncommitted or _is_ignored_by_name(machine, path):
        number += 1
        path = f"{name} {number}.md"
    return path


def _is_ignored_by_name(machine: Machine, path: str) -> bool:
    return machine.ignores(path) and not path.startswith(IGNORED_FOLDER)


def _write(machine: Machine, path: str, text: str) -> None:
    (machine.workspace / path).parent.mkdir(exist_ok=True)
    (machine.workspace / path).write_text(text)
    machine.uncommitted.add(path)


def _move(world: World, machine: Machine, old: str, new: str) -> None:
    world.tell(f"rename to {new}")
    (machine.workspace / old).rename(machine.workspace / new)
    machine.uncommitted |= {old, new}


def _delete(world: World, machine: Machine, target: Target) -> None:
    note_id = world.id_of(machine, target)
    world.tell(f"delete {target}")
    _commit_earlier_work(world, machine, target.file.path)
    with world.removing_from(machine, target):
        (machine.workspace / target.file.path).unlink()
    machine.uncommitted.add(target.file.path)
    record_deletion(machine, target.note, note_id)


def _commit_earlier_work(world: World, machine: Machine, path: str) -> None:
    """Two steps on one file would be one edit to git, and the first would never have been acknowledged."""
    if path in machine.uncommitted:
        world.tell("commit first")
        machine.commit()


def _maybe_commit(world: World, machine: Machine) -> None:
    if world.happens(0.7):
        world.tell("commit")
        machine.commit()
