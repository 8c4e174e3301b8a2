"""Steps that accept, dismiss and undo the items of the inbox."""

from dataclasses import dataclass

from bench.machines import commands, versions
from bench.machines.findings import Finding
from bench.machines.ledger import Answer, SaidRule
from bench.machines.machine import Machine
from bench.machines.versions import Version
from bench.machines.world import NotPossible, Target, World, is_simple
from cm_core import BadInput, Conflict, ContextMemoryError, NotFound


@dataclass(frozen=True)
class Asked:
    """An item of the inbox, with the notes that it is about."""

    id: str
    kind: str
    targets: list[Target]
    rule: SaidRule | None = None


def accept(world: World, machine: Machine) -> None:
    asked = _pick_item(world, machine)
    keeps_earlier = asked.kind == "rival" and world.happens(0.25)
    world.tell(f"keep_earlier={keeps_earlier}")
    before = _note_files(machine)
    try:
        machine.memory.review_accept(asked.id, keep_earlier=keeps_earlier)
    except BadInput as error:
        # A hand edit or a sync can leave both notes active, although one supersedes the other.
        if not any(target.note.was_superseded for target in asked.targets):
            raise
        world.tell(f"refused: {error}")
        return
    if asked.rule:
        asked.rule.was_accepted = True
    if world.happens(0.2):
        _undo_at_once(world, machine, before)
        return
    answer = _record(world, machine, asked, "reversed" if keeps_earlier else "accepted")
    if asked.kind == "rival":
        old, new = reversed(asked.targets) if keeps_earlier else asked.targets
        old.note.was_superseded = True
        _hand_on_privacy(machine, answer, source=old, heir=new)
    elif asked.kind == "duplicate":
        kept, gone = asked.targets
        kept.note.borrowed |= gone.file.canaries
        world.ledger.removed |= gone.file.canaries & gone.note.canaries
        commands.record_deletion(machine, gone.note, gone.file.id or "")
        _hand_on_privacy(machine, answer, source=gone, heir=kept)


def dismiss(world: World, machine: Machine) -> None:
    asked = _pick_item(world, machine)
    before = _note_files(machine)
    machine.memory.review_dismiss(asked.id)
    _record(world, machine, asked, "dismissed")
    if _note_files(machine) != before:
        world.noticed.append(Finding("answers", "notes-changed", f"dismissing {asked.id} changed a note"))


def undo(world: World, machine: Machine) -> None:
    """Takes back an answer that was given here or elsewhere, perhaps long ago."""
    knowledge = machine.knowledge
    item_ids = sorted({answer.item for answer in knowledge.answers - knowledge.undone})
    if not item_ids:
        raise NotPossible
    item_id = world.chance.choice(item_ids)
    world.tell(item_id)
    before = _note_files(machine)
    try:
        machine.memory.review_undo(item_id)
    except (Conflict, NotFound) as error:
        if isinstance(error, NotFound) and not world.ledger.is_disputed(item_id):
            raise
        world.tell(f"refused: {error}")
        world.report.counts["undos refused"] += 1
        if _note_files(machine) != before:
            world.noticed.append(Finding("answers", "notes-changed", f"a refused undo of {item_id} changed a note"))
        return
    world.report.counts["answers undone"] += 1
    answers = {answer for answer in knowledge.answers if answer.item == item_id}
    present = machine.look().files
    for answer in answers - knowledge.undone:
        files = [file for file in present if world.ledger.owner(file) is answer.made_private]
        if answer.made_private and not any(file.says_private for file in files):
            knowledge.mark(answer.made_private, is_private=False)
    knowledge.undone |= answers


def _pick_item(world: World, machine: Machine) -> Asked:
    """Prefers an item that another machine has answered meanwhile, and otherwise takes each kind equally often."""
    by_id = {target.file.id: target for target in world.targets(machine) if is_simple(target)}
    rules = {rule.message_id: rule for rule in world.ledger.said_rules}
    suitable = []
    for item in machine.memory.review().items:
        if item.kind == "rule" and len(item.ids) == 1 and item.ids[0] in rules:
            suitable.append(Asked(item.id, item.kind, [], rules[item.ids[0]]))
        elif item.kind in ("rival", "duplicate") and all(note_id in by_id for note_id in item.ids):
            targets = [by_id[note_id] for note_id in item.ids]
            if not any(world.ledger.was_ever_ignored(target.note) for target in targets):
                suitable.append(Asked(item.id, item.kind, targets))
    if not suitable:
        raise NotPossible
    answered_ids = {answer.item for answer in world.ledger.answers}
    contested = [asked for asked in suitable if asked.id in answered_ids]
    if contested and world.happens(0.6):
        suitable = contested
    kind = world.chance.choice(sorted({asked.kind for asked in suitable}))
    picked = world.chance.choice([asked for asked in suitable if asked.kind == kind])
    machine.changed += [target.note for target in picked.targets]
    world.tell(" and ".join([picked.id, *map(str, picked.targets)]))
    return picked


def _record(world: World, machine: Machine, asked: Asked, verdict: str) -> Answer:
    answer = Answer(asked.id, verdict)
    if any(other.item == asked.id for other in set(world.ledger.answers) - machine.knowledge.answers):
        world.report.counts["items answered on two machines"] += 1
    world.ledger.answers.append(answer)
    machine.knowledge.answers.add(answer)
    world.report.counts[f"{asked.kind} {verdict}"] += 1
    return answer


def _hand_on_privacy(machine: Machine, answer: Answer, *, source: Target, heir: Target) -> None:
    if machine.knowledge.is_marked_private(source.note) and not heir.file.says_private:
        machine.knowledge.mark(heir.note, is_private=True)
        answer.made_private = heir.note


def _undo_at_once(world: World, machine: Machine, before: list[Version]) -> None:
    """What the notes had for a moment stays in their history."""
    world.tell("undone at once")
    for file in machine.look().files:
        note = world.ledger.owner(file)
        if note:
            note.borrowed |= (file.canaries - note.canaries) & _canaries_of_deleted(before, machine)
    try:
        machine.memory.review_undo()
    except ContextMemoryError as error:
        world.noticed.append(Finding("answers", "not-undone", f"the last answer was not undone: {error}"))
        raise
    world.report.counts["answers undone"] += 1
    if _note_files(machine) != before:
        world.noticed.append(Finding("answers", "not-undone", "an undo did not give the notes their bytes back"))


def _canaries_of_deleted(before: list[Version], machine: Machine) -> set[str]:
    paths = {file.path for file in machine.holdings.files}
    return versions.canaries_of(file for file in before if file.path not in paths)


def _note_files(machine: Machine) -> list[Version]:
    return versions.on_disk(machine.workspace)
