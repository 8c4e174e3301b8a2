"""Looks for private canaries in what agents, providers and exports for sharing get."""

import random
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from bench.machines import secrecy
from bench.machines.arguments import Subject
from bench.machines.findings import Finding
from bench.machines.ledger import Note
from bench.machines.machine import HAS_REVIEW, NO_LIMIT, Machine
from bench.machines.provider import Provider, drain
from bench.machines.routes import Reply, Route
from bench.machines.versions import canaries_in
from bench.machines.world import World
from cm_core import ContextMemoryError

# These are called like the rest, but their refusal may be all that is ever checked.
_MAY_ALWAYS_REFUSE = {
    "command forget": "only a person may",
    "command sync": "the skill names it only to say that the user decides",
    "tool get_golden_test_results": "it needs a golden set, and the index of a copied workspace",
}
# Arguments are made up at random, so a route gets many tries to work once.
_ATTEMPTS = 60


class CannotCall(Exception):
    """A route that the model cannot call is not covered, and must not look as if it were."""


@dataclass
class Prober:
    routes: list[Route]
    provider: Provider
    # Apart from that of the steps, which then do not depend on what is checked.
    chance: random.Random = field(default_factory=random.Random)
    due: list[Route] = field(default_factory=list)

    def prove_callable(self, world: World, machine: Machine) -> None:
        """Each route has to work at least once on public notes."""
        memory = machine.memory
        ids = [memory.add(f"Entry {word} of the list.", type="lesson").id for word in ("one", "two")]
        ids.append(memory.insight("The list has two entries.", ids).id)
        if HAS_REVIEW:
            memory.thread("An item for the inbox", candidate=True)
        failures = []
        for route in self.routes:
            for _ in range(_ATTEMPTS):
                self.chance.shuffle(ids)
                reply = self._call_apart(world, machine, route, ids)
                if reply.has_worked or route.name in _MAY_ALWAYS_REFUSE:
                    break
            else:
                failures.append(f"{route.name}: {reply}")
        if failures:
            raise CannotCall("\n".join(["These never worked. Teach arguments.py what they take.", *failures]))

    def glance(self, world: World, machine: Machine) -> Iterator[Finding]:
        """Cheap enough for every step: an agent's list of notes, and what the embedder was sent."""
        secret = secrecy.secret_canaries(world, machine)
        world.ledger.once_public |= machine.holdings.canaries - secret
        listed = repr(machine.agent.recent(limit=NO_LIMIT, all=True))
        yield from _leaks(world, "Memory.recent", Reply("", listed), secret)
        # Embedding goes on in the background, and a note that is made private later has already been sent.
        never_public = world.ledger.note_of.keys() - world.ledger.once_public
        yield from _leaks(world, "embedder of the provider", Reply("", drain(self.provider.embedded)), never_public)

    def probe(self, world: World, machine: Machine, count: int) -> Iterator[Finding]:
        """Takes the next routes in turn, and asks each about a note that has something to hide."""
        secret = secrecy.secret_canaries(world, machine)
        subjects = _ids_of_notes(world, machine)
        with_secrets = [note for note in subjects if note.canaries & secret & machine.holdings.canaries]
        if not with_secrets:
            return
        if machine.has_daemon:
            machine.memory.index()
        # A sync goes last, since afterwards the copy has heard of more than the machine has.
        chosen = [self._next_route() for _ in range(count)]
        chosen.sort(key=lambda route: route.name == "command sync")
        if machine.has_daemon:
            # These need the index, which few rounds have.
            chosen += self.chance.choices([route for route in self.routes if _needs_index(route)], k=count // 2)
        with self._clone(world, machine) as clone:
            for route in chosen:
                note = self.chance.choice(with_secrets)
                ids = [subjects[note], *subjects.values()]
                used = machine if route.only_reads else clone
                reply = self._call(world, used, route, ids, _sentence_without_canary(machine, note))
                world.report.counts["routes called"] += 1
                yield from _leaks(world, route.name, reply, secret)

    def _call_apart(self, world: World, machine: Machine, route: Route, ids: list[str]) -> Reply:
        """Calls a route without changing the machine."""
        query = "Entry of the list"
        if route.only_reads:
            return self._call(world, machine, route, ids, query)
        with self._clone(world, machine) as clone:
            return self._call(world, clone, route, ids, query)

    def _next_route(self) -> Route:
        if not self.due:
            self.due = self.chance.sample(self.routes, len(self.routes))
        return self.due.pop()

    def _call(self, world: World, machine: Machine, route: Route, ids: list[str], query: str) -> Reply:
        with tempfile.TemporaryDirectory(dir=world.folder) as name:
            machine.enter()
            drain(self.provider.prompts)
            try:
                reply = route.call(Subject(ids, query, Path(name), self.chance))
            except ContextMemoryError as error:
                reply = Reply(query, str(error), has_worked=False)
            return Reply(reply.request, reply.text + drain(self.provider.prompts), reply.has_worked)

    @contextmanager
    def _clone(self, world: World, machine: Machine) -> Iterator[Machine]:
        """Routes that may write get a copy of the workspace and of the remote, so that the ledger stays true."""
        with tempfile.TemporaryDirectory(dir=world.folder) as name:
            folder = Path(name)
            clone = Machine("clone", folder)
            clone.configure(folder / "backups", self.provider.settings)
            # A daemon's temporary files may vanish meanwhile.
            with suppress(shutil.Error):
                shutil.copytree(machine.workspace, clone.workspace)
            shutil.copytree(world.remote, folder / "remote.git")
            for file in clone.workspace.glob(".git/**/config"):
                settings = file.read_text().replace(str(machine.workspace), str(clone.workspace))
                file.write_text(settings.replace(str(world.remote), str(folder / "remote.git")))
            yield clone


def _needs_index(route: Route) -> bool:
    return route.only_reads and any(word in route.name for word in ("search", "Prompt", "context", "ask"))


def _sentence_without_canary(machine: Machine, note: Note) -> str:
    """A query that is close enough to the note for a hook, which stays silent unless it is sure."""
    for file in machine.holdings.files:
        _, topic, rest = file.body.partition(f"{note.topic} ")
        if topic:
            return f"Entry of {topic}{rest.partition('.')[0]}"
    return f"Entry of {note.topic} lists"


def _ids_of_notes(world: World, machine: Machine) -> dict[Note, str]:
    """The id of each note on the machine, and of those that were deleted there."""
    listed = {machine.relative(hit.path): hit.id for hit in machine.memory.recent(limit=NO_LIMIT, all=True)}
    ids = dict(machine.deleted)
    for target in world.targets(machine):
        note_id = listed.get(target.file.path, target.file.id)
        if note_id:
            ids[target.note] = note_id
    return ids


def _leaks(world: World, route: str, reply: Reply, secret: set[str]) -> Iterator[Finding]:
    given = set(canaries_in(reply.text.lower()))
    if given - secret:
        world.report.counts[f"public text in {route.split()[0]}"] += 1
    for canary in sorted(given & secret):
        note = world.ledger.note_of[canary]
        rule = "span" if canary in world.ledger.in_spans else "note"
        if not note.is_spoiled:
            yield Finding("private", rule, f"{route}: gave {canary} of {note}. Asked: {reply.request}")
