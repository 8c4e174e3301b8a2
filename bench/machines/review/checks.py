"""The checks on the inbox, on rivals and on rules: who is told what, and that the machines agree on the answers."""

import random
import re
import uuid
from collections.abc import Iterator

from bench.machines import command_line, invariants, secrecy
from bench.machines.findings import Finding
from bench.machines.machine import NO_LIMIT, Machine
from bench.machines.versions import canaries_in
from bench.machines.world import World

# Follows the canary in a guard's pattern. A person has typed that, and the hook needs it even if the rule is private.
IN_PATTERN = "-guarded"


def in_reply(world: World, machine: Machine, route: str, reply: str) -> list[Finding]:
    """Looks at what an agent was given. A rival is named by its id, so that must not be a private note's either."""
    findings = list(_forgotten_in(world, machine, route, reply))
    secret = secrecy.secret_canaries(world, machine)
    for canary in sorted(secret.intersection(canaries_in(reply))):
        note = world.ledger.note_of[canary]
        if not note.is_spoiled:
            findings.append(Finding("private", "in-review", f"{route}: gave {canary} of {note}"))
    for rule in world.ledger.said_rules:
        if rule.private_word in reply:
            findings.append(Finding("private", "in-review", f"{route}: gave {rule.private_word} of a message"))
    hidden = secrecy.hidden_notes(world, machine)
    for target in world.targets(machine):
        note = target.note
        has_only_its_id = note.given_id is not None and not (note.kin or note.was_copied)
        if note in hidden and has_only_its_id and f"'{note.given_id}'" in reply:
            findings.append(Finding("private", "id-in-review", f"{route}: named {note.given_id} of {note}"))
    return findings


def inbox_is_right(world: World, machine: Machine) -> Iterator[Finding]:
    items = machine.memory.review().items
    yield from _forgotten_in(world, machine, "the inbox", repr(items))
    agent_items = machine.agent.review().items
    world.report.counts["items withheld from an agent"] += len(items) - len(agent_items)
    yield from in_reply(world, machine, "an agent's inbox", repr(agent_items))

    knowledge = machine.knowledge
    expected_ids = {answer.item for answer in knowledge.answers - knowledge.undone}
    stored_ids = {answer.id for answer in machine.memory.review_answers().answers}
    for item_id in sorted(stored_ids - expected_ids):
        yield Finding("answers", "came-back", f"{item_id}: has an answer that was undone, or never given")
    for item_id in sorted(expected_ids - stored_ids):
        # A sync drops an overruled answer, and the one that counted may have been undone meanwhile.
        if not world.ledger.is_disputed(item_id):
            yield Finding("answers", "lost", f"{item_id}: its answer is gone")
    for item in items:
        if item.id in stored_ids:
            yield Finding("answers", "asked-again", f"{item.id}: is in the inbox, though it has been answered")


def answers_agree(world: World, machine: Machine, *, had_news: bool) -> Iterator[Finding]:
    """After a sync that has pushed. A machine that had nothing to add has the answers of the one that last had."""
    answers = [(answer.id, answer.verdict, answer.by) for answer in machine.memory.review_answers().answers]
    if not had_news and answers != world.pushed_answers:
        yield Finding("answers", "differ", f"it has the answers {answers}, and the remote {world.pushed_answers}")
    world.pushed_answers = answers


def rivals_are_visible(world: World, machine: Machine, chance: random.Random) -> Iterator[Finding]:
    """Searches for a fact as an agent, and reads the notes that come."""
    facts = sorted({target.note.fact for target in world.targets(machine) if target.note.fact})
    if not facts:
        return
    agent = machine.agent
    hits = agent.search(chance.choice(facts).format("how many"), kind="note", limit=NO_LIMIT).hits
    rivals = [hit.rivals for hit in hits] + [getattr(agent.get(hit.id), "rivals", []) for hit in hits[:3]]
    world.report.counts["rivals of hits"] += sum(len(ids) for ids in rivals)
    yield from in_reply(world, machine, "rivals of a hit", repr(rivals) + " ".join(hit.snippet for hit in hits))


def rules_arrive_clean(world: World, machine: Machine, chance: random.Random) -> Iterator[Finding]:
    """Starts a session, and types and runs what concerns a rule. That may be a private or a forgotten one."""
    programs = [note.program for note in world.ledger.notes if note.program]
    programs += [rule.word for rule in world.ledger.said_rules if rule in machine.knowledge.heard_rules]
    if not programs:
        return
    command = " && ".join(f"{program} install" for program in programs)
    # A prompt is logged, so it must have no word that may be forgotten.
    named = [program for program in programs if program.startswith("tool")] or ["it"]
    events: dict[str, dict[str, object]] = {
        "SessionStart": {"source": "startup"},
        "UserPromptSubmit": {"prompt": f"Shall I run {chance.choice(named)} install here?"},
        "PreToolUse": {"tool_name": "Bash", "tool_input": {"command": command}},
    }
    machine.enter()
    for name, fields in events.items():
        # Each has a session of its own, since a rule arrives only once in a session.
        event = {"hook_event_name": name, "session_id": str(uuid.uuid4()), "cwd": str(world.folder), **fields}
        printed = command_line.run_hook(["hook"], event)
        if canaries_in(printed):
            world.report.counts[f"notes in {name}"] += 1
        if '"deny"' in printed:
            world.report.counts["calls refused by a guard"] += 1
        yield from in_reply(world, machine, f"hook {name}", printed)
    for file in (machine.state / "rules").rglob("prepared"):
        without_patterns = re.sub(rf"zq\d+qz{IN_PATTERN}", "", file.read_bytes().decode("latin-1"))
        yield from in_reply(world, machine, "the prepared rules", without_patterns)


def said_rules_are_gone(world: World, machine: Machine) -> Iterator[Finding]:
    """No file has the private part of a message, or a forgotten one."""
    banned = {rule.private_word: "private" for rule in world.ledger.said_rules}
    banned |= {rule.word: "forgotten" for rule in machine.knowledge.forgotten_rules}
    if not banned:
        return
    places = {f"git object {git_object.name}": git_object.data for git_object in machine.holdings.objects}
    for file, data in invariants.files_below(machine.folder, skipped={"objects", "postgres"}):
        places[str(file.relative_to(machine.folder))] = file.name.encode() + data
    for place, data in places.items():
        for word, invariant in banned.items():
            if word.encode() in data:
                yield Finding(invariant, "said-rule", f"{word}: is in {place}")


def _forgotten_in(world: World, machine: Machine, route: str, reply: str) -> Iterator[Finding]:
    banned = invariants.held_by_nobody(world, machine.knowledge)
    for canary in sorted(banned.intersection(canaries_in(reply))):
        note = world.ledger.note_of[canary]
        yield Finding("forgotten", "in-review", f"{route}: gave {canary} of {note}", (note.number,))
    for rule in machine.knowledge.forgotten_rules:
        if rule.word in reply:
            yield Finding("forgotten", "in-review", f"{route}: gave {rule.word} of a message")
