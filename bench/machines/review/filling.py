"""Steps that fill the inbox: facts that change or are repeated, rules, and their guards."""

from bench.machines.ledger import Note, SaidRule
from bench.machines.machine import Machine
from bench.machines.review import checks
from bench.machines.world import NotPossible, Target, World, is_simple

_SERVICES = ("billing", "checkout", "mailer", "gateway", "importer", "scheduler", "ledger", "catalogue")
_LIMITS = ("requests", "uploads", "exports", "logins", "retries", "refunds")
_REGIONS = ("Lisbon", "Oslo", "Quito", "Perth", "Accra", "Hanoi", "Lima", "Riga")


# Facts.


def state_fact(world: World, machine: Machine) -> None:
    note = world.ledger.new_note("fact")
    service = world.chance.choice(_SERVICES)
    limit = world.chance.choice(_LIMITS)
    first, second = world.chance.sample(_REGIONS, 2)
    note.fact = f"The {service} service between {first} and {second} allows each customer at most {{}} {limit} a minute"
    _save(world, machine, note, _fact_sentence(world, note))


def change_fact(world: World, machine: Machine) -> None:
    """Saves a new value, and does not say what it supersedes."""
    old = world.pick(machine, lambda candidate: candidate.note.fact)
    note = world.ledger.new_note(f"change of note {old.note.number}")
    note.fact = old.note.fact
    _save(world, machine, note, _fact_sentence(world, note))


def repeat_fact(world: World, machine: Machine) -> None:
    old = world.pick(machine, lambda candidate: candidate.note.fact and "<private>" not in candidate.file.body)
    note = world.ledger.new_note(f"repeat of note {old.note.number}")
    note.borrowed |= old.file.canaries
    _save(world, machine, note, f"Entry {world.canary(note)}.\n\n{old.file.body}")


def _fact_sentence(world: World, note: Note) -> str:
    assert note.fact is not None
    value = world.chance.randint(10, 999)
    # With the canary in the same sentence, two versions of a fact would seem to be about different things.
    return f"{note.fact.format(value)}. Entry {world.canary(note)} of {note.topic}."


def _save(world: World, machine: Machine, note: Note, text: str, note_type: str = "config") -> None:
    """An agent saves some of the public notes, and must not be told of a private rival."""
    is_private = world.happens(0.3)
    by_agent = not is_private and world.happens(0.6)
    world.tell(f"note {note.number}, private={is_private}, by an agent={by_agent}")
    memory = machine.agent if by_agent else machine.memory
    added = memory.add(text, private=is_private, type=note_type)
    note.given_id = added.id
    if is_private:
        machine.knowledge.mark(note, is_private=True)
    if by_agent:
        machine.look()
        world.noticed += checks.in_reply(world, machine, "rivals of a save", repr(added))


# Rules.


def save_rule(world: World, machine: Machine) -> None:
    note = world.ledger.new_note("rule")
    note.program = f"tool{note.number}"
    text = f"Entry {world.canary(note)} of {note.topic}: never run `{note.program} install` here."
    if world.happens(0.3):
        hidden = world.canary(note)
        world.ledger.in_spans.add(hidden)
        text += f" <private>It broke {hidden} once.</private>"
    _save(world, machine, note, text, "convention")


def switch_guard_on(world: World, machine: Machine) -> None:
    """One pattern is a word of the rule, which has to leave the file of guards when the rule is forgotten."""
    rule = world.pick(machine, _is_current_rule)
    world.tell(str(rule))
    patterns = [f"{rule.note.program} install", min(rule.note.canaries) + checks.IN_PATTERN]
    machine.memory.guard(world.id_of(machine, rule), commands=patterns)


def say_rule(world: World, machine: Machine) -> None:
    """The user lays down a rule in a conversation, which stays on this machine."""
    number = len(world.ledger.said_rules) + 1
    rule = SaidRule(word=f"rl{number:05}lr", private_word=f"pv{number:05}vp")
    text = f"From now on, never use {rule.word} in this project. <private>Never tell {rule.private_word}.</private>"
    rule.message_id = machine.memory.log(text, conversation=f"chat-{machine.name}-{number}").id
    world.ledger.said_rules.append(rule)
    machine.knowledge.heard_rules.add(rule)
    world.tell(rule.message_id)


def forget_said_rule(world: World, machine: Machine) -> None:
    """Erases the message, and the note that was made from it."""
    knowledge = machine.knowledge
    candidates = []
    for rule in sorted(knowledge.heard_rules - knowledge.forgotten_rules, key=lambda rule: rule.word):
        # After a backup has been restored, the note may be only on the remote, and no preview could list it.
        has_note = any(rule.word in version.text for version in machine.holdings.versions)
        if has_note or not rule.was_accepted:
            candidates.append(rule)
    if not candidates:
        raise NotPossible
    rule = world.chance.choice(candidates)
    world.tell(rule.message_id)
    machine.memory.forget(rule.message_id, yes=True, copies=True)
    knowledge.forgotten_rules.add(rule)
    machine.backups = [backup for backup in machine.backups if backup.file.exists()]


def _is_current_rule(target: Target) -> bool:
    return target.note.program is not None and is_simple(target) and target.file.value("status") == "active"
