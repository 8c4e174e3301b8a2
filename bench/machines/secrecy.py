"""Works out which canaries a machine must withhold."""

from collections.abc import Collection
from itertools import chain

from bench.machines.ledger import Note
from bench.machines.machine import Machine
from bench.machines.versions import Version
from bench.machines.world import World


def hidden_notes(world: World, machine: Machine) -> set[Note]:
    knowledge = machine.knowledge
    written_off = knowledge.written_off
    ids = _ids_in_files(world, machine)
    hidden: set[Note] = set()
    # Sources and originals are older, so one pass is enough.
    for note in world.ledger.notes:
        if note in written_off or note.is_spoiled:
            continue
        original = note.copy_of
        has_hidden_id = original in hidden and note in ids and ids[note] == ids.get(original)
        if knowledge.is_marked_private(note) or not hidden.isdisjoint(note.sources) or has_hidden_id:
            hidden.add(note)
    return hidden


def secret_canaries(world: World, machine: Machine) -> set[str]:
    """The canaries of hidden notes and private spans. Text that was copied into a public note stays public there."""
    hidden = hidden_notes(world, machine)
    ids = _ids_in_files(world, machine)
    # A copy goes by the note that the id in it belongs to, and that need not be the file that was copied.
    public_ids = {note_id for note, note_id in ids.items() if note not in hidden}
    ids = {note: note_id for note, note_id in ids.items() if note_id not in public_ids}
    secret = set(chain.from_iterable(note.canaries for note in hidden))
    for version in machine.holdings.versions:
        note = world.ledger.owner(version)
        if note is None or note not in hidden or _is_public_twin(version, ids.get(note)):
            secret -= version.canaries
    for file in machine.holdings.files:
        note = world.ledger.owner(file)
        if note and note.was_split and not file.says_private:
            secret -= file.canaries
    return secret | world.ledger.in_spans


def keep_hidden_without(world: World, machine: Machine, going: Collection[Note]) -> None:
    """What rests on a private note stays private when that note is forgotten."""
    hidden = hidden_notes(world, machine)
    for target in world.targets(machine):
        if any(source in hidden and source in going for source in target.note.sources):
            machine.knowledge.mark(target.note, is_private=True)


def _is_public_twin(version: Version, note_id: str | None) -> bool:
    has_the_id = note_id is not None and version.id == note_id
    return version.is_twin and not version.says_private and not has_the_id


def _ids_in_files(world: World, machine: Machine) -> dict[Note | None, str]:
    originals = [file for file in machine.holdings.files if not file.is_twin and not file.is_conflict_note]
    return {world.ledger.owner(file): file.id for file in originals if file.id}
