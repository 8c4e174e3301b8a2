"""Steps that change notes through the product."""

from bench.machines.findings import Finding
from bench.machines.ledger import Note
from bench.machines.machine import Machine
from bench.machines.versions import canaries_in
from bench.machines.world import RUNBOOK, NotPossible, World, is_plain
from cm_core import Conflict, NotFound


def add(world: World, machine: Machine) -> None:
    note = world.ledger.new_note("added")
    text = world.paragraphs(note)
    if world.happens(0.45):
        text += f"\n\n{RUNBOOK}"
    title = f"About {world.canary(note)}" if world.happens(0.5) else None
    is_private = world.happens(0.15)
    relevance = world.chance.choice(["critical", "medium", "medium"])
    note_type = world.chance.choice(["decision", "lesson", "convention", "thought"])
    world.tell(f"note {note.number}, private={is_private}")
    added = machine.memory.add(text, title=title, private=is_private, relevance=relevance, type=note_type)
    note.given_id = added.id
    world.tell(f"at {machine.relative(added.path)}")
    if is_private:
        machine.knowledge.mark(note, is_private=True)


def episode(world: World, machine: Machine) -> None:
    note = world.ledger.new_note("episode")
    world.tell(f"note {note.number}")
    note.given_id = machine.memory.episode(world.sentence(note), reward=-0.5, reflection=world.sentence(note)).id


def update(world: World, machine: Machine) -> None:
    target = world.pick(machine, is_plain)
    world.tell(str(target))
    with world.removing_from(machine, target):
        machine.memory.update(world.id_of(machine, target), content=world.reworded(target))


def append(world: World, machine: Machine) -> None:
    target = world.pick(machine, is_plain)
    world.tell(str(target))
    machine.memory.update(world.id_of(machine, target), append=world.line(target.note))


def make_private(world: World, machine: Machine) -> None:
    target = world.pick(machine, lambda candidate: not candidate.file.says_private)
    world.tell(str(target))
    machine.memory.update(world.id_of(machine, target), private=True)
    machine.knowledge.mark(target.note, is_private=True)


def make_public(world: World, machine: Machine) -> None:
    target = world.pick(machine, lambda candidate: is_plain(candidate) and candidate.file.says_private)
    world.tell(str(target))
    machine.memory.update(world.id_of(machine, target), private=False)
    machine.knowledge.mark(target.note, is_private=False)


def supersede(world: World, machine: Machine) -> None:
    old = world.pick(machine, lambda candidate: is_plain(candidate) and candidate.file.value("status") != "superseded")
    old_id = world.id_of(machine, old)
    note = world.ledger.new_note(f"successor of note {old.note.number}")
    world.tell(f"{old} by note {note.number}")
    try:
        note.given_id = machine.memory.add(world.paragraphs(note), supersedes=old_id).id
    except Conflict:
        # It has a successor, though a hand edit or a merge has left its file without the status.
        if any(relative.was_superseded for relative in {old.note, *old.note.kin}):
            raise NotPossible from None
        raise
    old.note.was_superseded = True
    if machine.knowledge.is_marked_private(old.note):
        machine.knowledge.mark(note, is_private=True)


def merge(world: World, machine: Machine) -> None:
    kept = world.pick(machine, is_plain)
    same_note = [target for target in world.targets(machine) if target.note is kept.note]
    conflict_notes = [target for target in same_note if target.file.is_conflict_note]
    if conflict_notes:
        gone = conflict_notes[0]
    else:
        gone = world.pick(machine, lambda candidate: is_plain(candidate) and candidate.note is not kept.note)
    gone_id = world.id_of(machine, gone)
    world.tell(f"{gone} into {kept}")
    would_publish = machine.ignores(gone.file.path) and not machine.ignores(kept.file.path)
    try:
        with world.removing_from(machine, gone):
            machine.memory.merge(world.id_of(machine, kept), gone_id)
    except Conflict as error:
        if not would_publish:
            raise
        world.tell(f"refused: {error}")
        return
    kept.note.borrowed |= gone.file.canaries
    if gone.note is not kept.note:
        record_deletion(machine, gone.note, gone_id)
        if machine.knowledge.is_marked_private(gone.note):
            machine.knowledge.mark(kept.note, is_private=True)


def insight(world: World, machine: Machine) -> None:
    picked = [world.pick(machine) for _ in range(world.chance.randint(1, 2))]
    sources = list(dict.fromkeys(picked))
    source_ids = [world.id_of(machine, source) for source in sources]
    note = world.ledger.new_note("insight")
    note.sources = [source.note for source in sources]
    world.tell(f"note {note.number} from {' and '.join(map(str, sources))}")
    note.given_id = machine.memory.insight(world.sentence(note), source_ids).id


def relate(world: World, machine: Machine) -> None:
    start = world.pick(machine)
    end = world.pick(machine, lambda candidate: candidate.note is not start.note)
    world.tell(f"{start} to {end}")
    machine.memory.relate(world.id_of(machine, start), "depends_on", world.id_of(machine, end))


def delete(world: World, machine: Machine) -> None:
    target = world.pick(machine)
    note_id = world.id_of(machine, target)
    world.tell(str(target))
    with world.removing_from(machine, target):
        machine.memory.delete(note_id)
    record_deletion(machine, target.note, note_id)


def restore(world: World, machine: Machine) -> None:
    note, note_id = pick_deleted(world, machine)
    world.tell(f"note {note.number} as {note_id}")
    restored = machine.memory.restore(note_id)
    del machine.deleted[note]
    machine.changed.append(note)
    _check_restored(world, machine, note, restored.path)


def restore_to(world: World, machine: Machine) -> None:
    # Which of a copied file's versions an old commit means is anybody's guess.
    target = world.pick(machine, lambda candidate: not candidate.note.kin and not candidate.note.was_copied)
    note_id = world.id_of(machine, target)
    changes = machine.memory.history(note_id, diff=True).changes
    with_text = [change for change in changes if "\n+Entry" in (change.diff or "")]
    if not with_text:
        raise NotPossible
    change = with_text[int(world.chance.random() * len(with_text))]
    world.tell(f"{target} to {change.commit[:8]}")
    try:
        with world.removing_from(machine, target):
            restored = machine.memory.restore(note_id, to=change.commit)
    except NotFound:
        # A history may suggest that a similar note was this one's earlier name. Restoring that is rightly refused.
        if target.note.canaries.isdisjoint(canaries_in(change.diff or "")):
            raise NotPossible from None
        raise
    _check_restored(world, machine, target.note, restored.path)


def record_deletion(machine: Machine, note: Note, note_id: str) -> None:
    note.was_deleted = True
    machine.deleted[note] = note_id


def pick_deleted(world: World, machine: Machine) -> tuple[Note, str]:
    """A deleted note whose id can mean no other: none shares its path, or began as its copy."""
    present = {world.ledger.owner(file) for file in machine.holdings.files}
    written_off = machine.knowledge.written_off
    candidates = []
    for note, note_id in machine.deleted.items():
        shares_path = any(note.paths & other.paths for other in world.ledger.notes if other is not note)
        is_ambiguous = bool(note.kin) or note.was_split or (note_id != note.given_id and shares_path)
        is_here = bool(note.canaries & machine.knowledge.canaries) and note not in written_off
        if is_here and note not in present and not is_ambiguous and not note.is_spoiled:
            candidates.append((note, note_id))
    if not candidates:
        raise NotPossible
    return world.chance.choice(candidates)


def _check_restored(world: World, machine: Machine, note: Note, path: str) -> None:
    owner = world.ledger.owner(machine.read(machine.relative(path)))
    if owner and owner is not note:
        detail = f"restoring {note} wrote the text of {owner}"
        world.noticed.append(Finding("kept", "misplaced", detail, (note.number, owner.number)))
