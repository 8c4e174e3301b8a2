"""Plays rounds: fresh homes, random steps, and the checks after each."""

import math
import random
import shutil
import time
import traceback
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from bench.machines import forgetting, homes, invariants, routes, syncing
from bench.machines.findings import INVARIANTS, Finding, Report
from bench.machines.leaks import Prober
from bench.machines.machine import HAS_REVIEW, Machine
from bench.machines.provider import Provider
from bench.machines.review import checks
from bench.machines.steps import MAY_BE_REFUSED, WEIGHTS, Step
from bench.machines.world import NotPossible, World
from cm_core import BadInput, ContextMemoryError

_ROUTES_A_PROBE = 10
# These checks are slow, so they follow only some steps.
_CHANCE_OF_HISTORY_CHECK = 0.1
_CHANCE_OF_REVIEW_CHECK = 0.2
_CHANCE_OF_PROBE = 0.05
_CHANCE_OF_PROBE_AT_THE_END = 0.3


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
    steps_a_seed = math.ceil(steps / len(seeds))
    for seed in seeds:
        for number, start in enumerate(range(0, steps_a_seed, round_steps), 1):
            has_daemon = index_every > 0 and (seed + number) % index_every == 0
            yield Plan(seed, number, min(round_steps, steps_a_seed - start), has_daemon)


def play_all(plans: list[Plan], options: Options, report: Report) -> None:
    with Provider() as provider:
        with homes.fresh_world("routes", False, provider, report) as world:
            prober = Prober(routes.all_routes(), provider, random.Random(0))
            if "private" in options.checks:
                prober.prove_callable(world, world.machines[0])
                print(f"{len(prober.routes)} routes to agents, providers and exports can be called.", flush=True)
        for round_plan in plans:
            with homes.fresh_world(str(round_plan), round_plan.has_daemon, provider, report) as world:
                Round(round_plan, world, prober, options).play()
            if report.findings and options.stops_early:
                return


class Round:
    def __init__(self, plan: Plan, world: World, prober: Prober, options: Options) -> None:
        self.plan = plan
        self.world = world
        self.prober = prober
        self.options = options
        self.reported: set[object] = set()
        self.is_over = False
        prober.chance.seed(f"checks of {plan}")
        prober.due.clear()
        prober.provider.embedded.clear()

    def play(self) -> None:
        world = self.world
        while len(world.log) < self.plan.steps and not self.is_over:
            (step,) = world.chance.choices(list(WEIGHTS), list(WEIGHTS.values()))
            self.take(step, world.chance.choice(world.machines))
        # In the end every machine hears of everything.
        for machine in [*world.machines, *world.machines[:-1]]:
            if not self.is_over:
                self.take(syncing.last_sync, machine)
        if self.reported:
            print(f"The steps of {self.plan}:", *world.log, sep="\n    ")
            self._keep_folders()
        print(f"{self.plan}: {len(world.log)} steps, {len(self.reported)} findings.", flush=True)

    def take(self, step: Step, machine: Machine) -> None:
        """Takes one step on a machine, if it is possible there, and checks the machine afterwards."""
        world = self.world
        world.story = []
        world.offered = set()
        world.noticed = []
        changed = list(machine.changed)
        began = time.monotonic()
        try:
            step(world, machine)
        except NotPossible:
            machine.changed = changed
            return
        except Exception as error:
            self._note_failure(step, error)
        if step not in (syncing.sync, syncing.last_sync):
            machine.has_news = True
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
        if isinstance(error, BadInput) and step in MAY_BE_REFUSED:
            world.report.counts["refusals"] += 1
        elif isinstance(error, ContextMemoryError):
            world.noticed.append(Finding("works", "refused", f"{step.__name__}: {error}"))
            # After half a sync or half a forget, the ledger cannot know what the machine has.
            self.is_over = step in (syncing.sync, syncing.last_sync, syncing.restore_backup, forgetting.forget)
        else:
            world.noticed.append(Finding("works", "crashed", traceback.format_exc()))
            self.is_over = True

    def _acknowledge(self, machine: Machine) -> None:
        """Records that the machine now has what the step has written."""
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
        world = self.world
        chance = self.prober.chance
        has_synced = step in (syncing.sync, syncing.last_sync)
        yield from invariants.nothing_is_misplaced(world, machine)
        yield from invariants.ids_have_one_file(world, machine)
        yield from invariants.nothing_is_lost(world, machine)
        yield from invariants.backups_stay(world)
        yield from invariants.forgotten_is_gone(world, machine)
        if has_synced:
            yield from invariants.remote_is_clean(world)
        if chance.random() < _CHANCE_OF_HISTORY_CHECK:
            yield from invariants.history_shows_it(world, machine, chance)
        if HAS_REVIEW:
            yield from checks.said_rules_are_gone(world, machine)
            if step is syncing.last_sync or chance.random() < _CHANCE_OF_REVIEW_CHECK:
                yield from self.review_findings(machine)
        if "private" in self.options.checks:
            yield from invariants.spans_name_nothing(world, machine)
            yield from self.prober.glance(world, machine)
            chance_of_probe = _CHANCE_OF_PROBE_AT_THE_END if step is syncing.last_sync else _CHANCE_OF_PROBE
            if chance.random() < chance_of_probe:
                yield from self.prober.probe(world, machine, _ROUTES_A_PROBE)

    def review_findings(self, machine: Machine) -> Iterator[Finding]:
        yield from checks.inbox_is_right(self.world, machine)
        yield from checks.rivals_are_visible(self.world, machine, self.prober.chance)
        yield from checks.rules_arrive_clean(self.world, machine, self.prober.chance)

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
