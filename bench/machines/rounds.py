"""Plays rounds: fresh homes, random steps, and the checks after each."""

import os
import random
import shutil
import tempfile
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

from bench.machines import commands, forgetting, hand_work, invariants, routes, syncing, versions
from bench.machines.findings import INVARIANTS, Finding, Report
from bench.machines.leaks import Prober
from bench.machines.machine import Machine
from bench.machines.provider import Provider
from bench.machines.world import NotPossible, World
from cm_core import BadInput, ContextMemoryError, Unavailable
from cm_core.client.daemon import Daemon

Step = Callable[[World, Machine], None]

WEIGHTS: dict[Step, float] = {
    commands.add: 7,
    commands.update: 4,
    commands.append: 8,
    commands.make_private: 2,
    commands.make_public: 1,
    commands.supersede: 2.5,
    commands.merge: 2.5,
    commands.insight: 3,
    commands.relate: 2,
    commands.delete: 2,
    commands.restore: 3,
    commands.restore_to: 2.5,
    forgetting.forget: 4,
    syncing.sync: 24,
    syncing.go_offline: 1.5,
    syncing.backup: 1.5,
    syncing.restore_backup: 1.5,
    hand_work.write_in_obsidian: 6,
    hand_work.leave_empty_file: 0.5,
    hand_work.write_runbook: 2,
    hand_work.replace_by_look_alike: 4,
    hand_work.edit: 4,
    hand_work.delete_file: 1,
    hand_work.rename: 3,
    hand_work.rename_and_extend: 4,
    hand_work.copy_file: 2,
    hand_work.type_private: 2,
    hand_work.remove_private_line: 0.5,
    hand_work.write_in_ignored_folder: 1.5,
    hand_work.ignore_note: 1,
    hand_work.commit: 1,
}
# Whether these are allowed depends on relations between notes, which the ledger does not follow.
_MAY_BE_REFUSED = (commands.merge, commands.supersede, commands.insight)
_ROUTES_A_PROBE = 3


@dataclass(frozen=True)
class Options:
    checks: frozenset[str]
    stops_early: bool
    keep: Path | None


@dataclass(frozen=True)
class Plan:
    seed: int
    number: int
    steps: int
    has_daemon: bool

    def __str__(self) -> str:
        return f"seed {self.seed}, round {self.number}"


def plan(steps: int, seeds: list[int], round_steps: int, index_every: int) -> Iterator[Plan]:
    steps_a_seed = -(-steps // len(seeds))
    for seed in seeds:
        for number, start in enumerate(range(0, steps_a_seed, round_steps), 1):
            has_daemon = index_every > 0 and (seed + number) % index_every == 0
            yield Plan(seed, number, min(round_steps, steps_a_seed - start), has_daemon)


def play_all(plans: list[Plan], options: Options, report: Report) -> None:
    with Provider() as provider:
        with _fresh_world(Plan(0, 0, 0, has_daemon=False), provider, report) as world:
            prober = Prober(routes.all_routes(), provider, random.Random(0))
            if "private" in options.checks:
                prober.prove_callable(world, world.machines[0])
                print(f"{len(prober.routes)} routes to agents, providers and exports can be called.", flush=True)
        for each in plans:
            with _fresh_world(each, provider, report) as world:
                Round(each, world, prober, options).play()
            if report.findings and options.stops_early:
                return


class Round:
    def __init__(self, plan: Plan, world: World, prober: Prober, options: Options) -> None:
        self.plan, self.world, self.prober, self.options = plan, world, prober, options
        self.reported: set[object] = set()
        self.is_over = False
        prober.chance.seed(f"checks of {plan}")
        prober.due.clear()
        prober.provider.embedded.clear()

    def play(self) -> None:
        world = self.world
        while len(world.log) < self.plan.steps and not self.is_over:
            (step,) = world.chance.choices(list(WEIGHTS), list(WEIGHTS.values()))
            self._take(step, world.chance.choice(world.machines))
        # In the end every machine hears of everything.
        for machine in [*world.machines, *world.machines[:-1]]:
            if not self.is_over:
                self._take(last_sync, machine)
        if self.reported:
            print(f"The steps of {self.plan}:", *world.log, sep="\n    ")
            self._keep_folders()
        print(f"{self.plan}: {len(world.log)} steps, {len(self.reported)} findings.", flush=True)

    def _take(self, step: Step, machine: Machine) -> None:
        world = self.world
        world.story, world.offered, world.noticed = [], set(), []
        changed = list(machine.changed)
        began = time.monotonic()
        try:
            step(world, machine)
        except NotPossible:
            machine.changed = changed
            return
        except Exception as error:
            self._note_failure(step, error)
        world.report.steps[step.__name__] += 1
        world.report.spend(step.__name__, time.monotonic() - began)
        world.log.append(f"{len(world.log) + 1:3} {machine.name}: {step.__name__}: {'; '.join(world.story)}")
        began = time.monotonic()
        if not self.is_over:
            self._acknowledge(machine)
        for finding in world.noticed:
            self._report(finding, machine)
        if not self.is_over:
            self._check(step, machine)
        world.report.spend("checks", time.monotonic() - began)

    def _note_failure(self, step: Step, error: Exception) -> None:
        world = self.world
        world.tell(f"failed: {error}")
        world.offered.clear()
        if isinstance(error, BadInput) and step in _MAY_BE_REFUSED:
            world.report.counts["refusals"] += 1
        elif isinstance(error, ContextMemoryError):
            world.noticed.append(Finding("works", "refused", f"{step.__name__}: {error}"))
            # After half a sync or half a forget, the ledger cannot know what the machine has.
            self.is_over = step in (syncing.sync, last_sync, syncing.restore_backup, forgetting.forget)
        else:
            world.noticed.append(Finding("works", "crashed", traceback.format_exc()))
            self.is_over = True

    def _acknowledge(self, machine: Machine) -> None:
        world = self.world
        machine.knowledge.canaries |= world.offered
        for file in machine.look().files:
            note = world.ledger.owner(file)
            if note:
                note.paths.add(file.path)
            if file.canaries & world.offered and machine.ignores(file.path):
                world.ledger.local |= file.canaries & world.offered

    def _check(self, step: Step, machine: Machine) -> None:
        try:
            for finding in self._findings(step, machine):
                self._report(finding, machine)
        except Exception:
            self._report(Finding("works", "crashed", traceback.format_exc()), machine)
            self.is_over = True

    def _findings(self, step: Step, machine: Machine) -> Iterator[Finding]:
        world, chance = self.world, self.prober.chance
        has_synced = step in (syncing.sync, last_sync)
        yield from invariants.nothing_is_misplaced(world, machine)
        yield from invariants.ids_have_one_file(world, machine)
        yield from invariants.nothing_is_lost(world, machine)
        yield from invariants.backups_stay(world)
        yield from invariants.forgotten_is_gone(world, machine)
        if has_synced:
            yield from invariants.remote_is_clean(world)
        if chance.random() < 0.15:
            yield from invariants.history_shows_it(world, machine, chance)
        if "private" in self.options.checks:
            yield from self.prober.glance(world, machine)
            if step is last_sync or chance.random() < 0.25:
                yield from self.prober.probe(world, machine, _ROUTES_A_PROBE)

    def _report(self, finding: Finding, machine: Machine) -> None:
        notes = [self.world.ledger.notes[number - 1] for number in finding.notes]
        if any(note.is_spoiled for note in notes):
            return
        for note in notes:
            note.is_spoiled = True
        # A leak is reported once for each route, with which its detail begins.
        key = (finding.rule, finding.notes, finding.detail.partition(": ")[0])
        # A round that ends early has not passed, whatever is being checked.
        is_wanted = finding.invariant in self.options.checks or self.is_over
        if key in self.reported or not is_wanted:
            return
        self.reported.add(key)
        self.world.report.findings.append(finding)
        step = self.world.log[-1].split(": ")[1]
        print(f"FOUND {finding.invariant}/{finding.rule} after {step}: {finding.detail}")
        print(f"    {self.plan}, step {len(self.world.log)}, on {machine.name}. {INVARIANTS[finding.invariant]}")
        if self.options.stops_early:
            self.is_over = True

    def _keep_folders(self) -> None:
        if self.options.keep:
            kept = self.options.keep / f"seed-{self.plan.seed}-round-{self.plan.number}"
            shutil.rmtree(kept, ignore_errors=True)
            shutil.copytree(self.world.folder, kept, ignore=shutil.ignore_patterns("state"))
            print(f"The homes and the remote are in {kept}.")


def last_sync(world: World, machine: Machine) -> None:
    syncing.exchange(world, machine, yes=True)


@contextmanager
def _fresh_world(plan: Plan, provider: Provider, report: Report) -> Iterator[World]:
    with tempfile.TemporaryDirectory(prefix="cm-machines-") as name, _isolated(Path(name)):
        folder = Path(name).resolve()
        machines = [Machine(each, folder / each) for each in "abc"]
        machines[0].has_daemon = plan.has_daemon
        # For root, Postgres runs under another account, which has to get in.
        folder.chmod(0o711)
        world = World(folder, random.Random(str(plan)), machines, report)
        with _daemons_only_on([machine for machine in machines if machine.has_daemon]):
            _set_up(world, provider)
            yield world


def _set_up(world: World, provider: Provider) -> None:
    versions.git(world.remote, "init", "--bare", "--initial-branch=main", "--template=")
    for machine in world.machines:
        # As on a shared drive, the backups of all go to one folder.
        machine.configure(world.folder / "backups", provider.settings)
        machine.folder.chmod(0o711)
        machine.commit()
        joins_late = machine is world.machines[-1] and world.happens(0.3)
        if not joins_late:
            syncing.exchange(world, machine, yes=False)
        if machine.has_daemon:
            machine.memory.index()


@contextmanager
def _isolated(folder: Path) -> Iterator[None]:
    """Of the user's own settings, only the cache of downloads is used."""
    prefixes = ("CM_", "GIT_", "XDG_", "CLAUDE_")
    variables = {name: value for name, value in os.environ.items() if not name.startswith(prefixes)}
    variables |= {name: os.environ[name] for name in ("CM_CACHE", "CM_POSTGRES_BIN") if name in os.environ}
    variables["XDG_CACHE_HOME"] = os.environ.get("XDG_CACHE_HOME") or str(Path.home() / ".cache")
    variables["HOME"] = str(folder)
    with mock.patch.dict(os.environ, variables, clear=True):
        yield


@contextmanager
def _daemons_only_on(machines: list[Machine]) -> Iterator[None]:
    """Elsewhere the daemon fails to start, and the product works from the files."""
    start = Daemon.start

    def start_if_wanted(daemon: Daemon) -> None:
        if daemon.home.path not in [machine.home for machine in machines]:
            raise Unavailable("this machine runs no daemon")
        start(daemon)

    with mock.patch.object(Daemon, "start", start_if_wanted):
        try:
            yield
        finally:
            for machine in machines:
                machine.memory.stop_daemon()
