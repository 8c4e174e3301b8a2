"""Three machines and a remote, under random commands and hand work. bench/machines has the model and the long run."""

import dataclasses
import io
import os
import random
import re
import subprocess
import sys
import tarfile
import threading
from unittest import mock

import pytest
from support import ROOT, git, write

from bench.machines import command_line, commands, forgetting, homes, invariants, routes, syncing
from bench.machines.arguments import Subject
from bench.machines.findings import INVARIANTS, Report
from bench.machines.leaks import Prober
from bench.machines.ledger import Forgetting
from bench.machines.machine import WORKSPACE
from bench.machines.provider import Provider
from bench.machines.review import answering, checks, filling
from bench.machines.rounds import Options, Plan, Round
from cm_core import Memory, Reference
from cm_core.adapters import cli
from cm_core.store import answer_changes, answers
from cm_core.store.local import guard_file

FIRST_RELEASE = "c01a1a6"
# How the model words the faults of that release which it was built to find.
KNOWN_FAULTS = {
    "a forget erases another note that began empty": r"kept/lost after \w*sync: .*\(begun as an empty file\)",
    "an edit lands in a look-alike": r"kept/misplaced after \w*sync: \w+ of (note \d+) .* \(look-alike of \1\)",
    "a renamed note gets a second file": r"one-file/two-files after \w*sync: \S+ of (note \d+) \(added\) and \1 ",
}


def run_model(*arguments):
    command = [sys.executable, "-m", "bench.machines", *map(str, arguments)]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True)


@pytest.fixture
def first_release(tmp_path):
    archive = subprocess.run(["git", "archive", FIRST_RELEASE], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip(f"This checkout does not have the commit {FIRST_RELEASE}")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(tmp_path, filter="data")
    return tmp_path


def test_no_text_is_lost_misplaced_or_exposed_among_three_machines():
    done = run_model("--steps", 60, "--seeds", 1, "--index-every", 0)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.thorough
def test_nor_is_it_where_a_machine_has_an_index():
    done = run_model("--steps", 100, "--seeds", 2, "--index-every", 1)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.thorough
def test_the_model_finds_the_faults_of_the_first_release(first_release):
    checks = ["--check", "kept,one-file", "--index-every", 0]
    done = run_model("--code", first_release, "--steps", 500, "--seeds", 1, *checks)
    missed = [fault for fault, wording in KNOWN_FAULTS.items() if not re.search(wording, done.stdout)]
    assert missed == [], done.stdout + done.stderr


def test_nothing_of_a_tool_call_is_still_running_when_a_hook_is_forked(place):
    (route,) = [route for route in routes.all_routes() if route.name == "tool memory_delete"]
    note = Memory(WORKSPACE).add("The cache holds 2 GB.")
    assert route.call(Subject([note.id], "cache", place.folder, random.Random(0))).has_worked
    assert not [thread for thread in threading.enumerate() if isinstance(thread, threading.Timer)]


def test_a_hook_that_fails_or_is_killed_does_not_pass_for_a_silent_one(place, monkeypatch):
    event = {"hook_event_name": "SessionStart", "session_id": "first", "cwd": str(place.folder)}
    place.configure("no settings")
    with pytest.raises(command_line.HookFailed, match="BadInput"):
        command_line.run_hook(["hook"], event)
    monkeypatch.setattr(cli, "run", lambda is_script: os.kill(os.getpid(), 9))
    with pytest.raises(command_line.HookFailed, match="status -9"):
        command_line.run_hook(["hook"], event)


class Scene:
    """A machine with the notes First.md and Second.md, on which a test plants a fault."""

    def __init__(self, world, provider):
        self.world = world
        self.machine = world.machines[0]
        self.prober = Prober(routes.all_routes(), provider, random.Random(0))
        self.round = Round(Plan(0, 0, 0, False), world, self.prober, Options(frozenset(INVARIANTS), False, None))
        self.first, self.second = (world.ledger.new_note("written") for _ in range(2))
        self.take(self._write_notes)

    def _write_notes(self, world, machine):
        self.text = f"{world.sentence(self.first)}\n"
        self.write("First.md", f"---\nid: ref-first1\n---\n{self.text}")
        self.write("Second.md", f"---\nid: ref-second\n---\nThe other one is called {world.canary(self.second)}.\n")
        machine.commit()

    def write(self, path, text):
        write(self.machine.workspace / path, text)

    def append(self, path, text):
        self.write(path, f"{self.machine.read(path).text}\n{text}")

    def take(self, step):
        self.round.take(step, self.machine)

    def forget_first(self, *, with_copies=False):
        self.take(lambda world, machine: forgetting.forget_note(world, machine, self.first, "ref-first1", with_copies))

    def copy_first_into_second(self):
        self.append("Second.md", self.text)
        self.second.borrowed |= self.first.canaries
        self.machine.commit()

    def take_without_chance(self, *steps):
        """Takes the steps so that nothing is private, and nothing is undone at once. Returns the latest note."""
        with mock.patch.object(self.world, "happens", return_value=False):
            for step in steps:
                self.take(step)
        return self.world.ledger.notes[-1]

    def found_in_review(self):
        """The rule that is broken, and the route or the item, of each finding."""
        findings = self.round.review_findings(self.machine)
        return {(f"{finding.invariant}/{finding.rule}", finding.detail.partition(": ")[0]) for finding in findings}

    def rules_broken(self):
        self.take(lambda world, machine: None)
        return {f"{finding.invariant}/{finding.rule}" for finding in self.world.report.findings}


@pytest.fixture
def scene():
    with Provider() as provider, homes.fresh_world("planted", False, provider, Report()) as world:
        yield Scene(world, provider)


def change_forget(monkeypatch, *, hides_copies=False, erases_copies=True):
    forget = Memory.forget

    def faulty(memory, note_id, *, yes=False, copies=False, **options):
        result = forget(memory, note_id, yes=yes, copies=copies and erases_copies, **options)
        return dataclasses.replace(result, copies=[], mentions=[]) if hides_copies else result

    monkeypatch.setattr(Memory, "forget", faulty)


@pytest.mark.thorough
class TestEveryCheckCanFail:
    def test_without_a_fault_none_does(self, scene):
        scene.take(syncing.backup)
        scene.copy_first_into_second()
        scene.forget_first()
        scene.take(syncing.last_sync)
        assert scene.rules_broken() == set()

    def test_text_that_was_never_stored(self, scene):
        scene.take(lambda world, machine: world.sentence(scene.first))
        assert scene.rules_broken() == {"kept/lost"}

    def test_a_file_that_vanishes(self, scene):
        (scene.machine.workspace / "First.md").unlink()
        assert scene.rules_broken() == {"kept/dropped"}

    def test_text_in_another_note(self, scene):
        scene.append("Second.md", scene.text)
        assert scene.rules_broken() == {"kept/misplaced"}

    def test_a_history_that_leaves_a_version_out(self, scene, monkeypatch):
        scene.world.ledger.removed |= scene.first.canaries
        scene.take(lambda world, machine: machine.memory.update("ref-first1", content=world.sentence(scene.first)))
        history = Memory.history
        monkeypatch.setattr(Memory, "history", lambda memory, note_id, **options: history(memory, note_id))
        findings = invariants.history_shows_it(scene.world, scene.machine, random.Random(0))
        assert [finding.rule for finding in findings] == ["not-in-history"]

    def test_a_backup_that_vanishes(self, scene):
        scene.take(syncing.backup)
        scene.machine.backups[0].file.unlink()
        assert scene.rules_broken() == {"kept/backup-gone"}

    def test_a_second_file_with_one_id(self, scene):
        scene.write("Third.md", scene.machine.read("First.md").text)
        assert scene.rules_broken() == {"one-file/two-files"}

    def test_forgotten_text_in_a_log(self, scene):
        scene.forget_first()
        write(scene.machine.state / "old.log", scene.text)
        assert scene.rules_broken() == {"forgotten/in-file"}

    def test_forgotten_text_in_the_index(self, scene):
        scene.forget_first()
        write(scene.machine.state / "postgres" / "table", scene.text)
        indexed = dataclasses.replace(scene.machine, has_daemon=True, index_checked_for=0)
        assert [finding.rule for finding in invariants.forgotten_is_gone(scene.world, indexed)] == ["in-index"]

    def test_forgotten_text_in_an_object_that_no_ref_reaches(self, scene, tmp_path):
        scene.forget_first()
        git(scene.machine.workspace, "hash-object", "-w", write(tmp_path / "text", scene.text))
        assert scene.rules_broken() == {"forgotten/in-git"}

    def test_forgotten_text_on_the_remote(self, scene):
        scene.take(syncing.last_sync)
        git(scene.world.remote, "tag", "old", "main")
        scene.forget_first()
        scene.take(syncing.last_sync)
        assert "forgotten/on-remote" in scene.rules_broken()

    def test_a_copy_that_the_preview_leaves_out(self, scene, monkeypatch):
        scene.copy_first_into_second()
        change_forget(monkeypatch, hides_copies=True)
        scene.forget_first()
        assert scene.rules_broken() == {"forgotten/not-listed"}

    def test_a_backup_that_the_preview_leaves_out(self, scene, monkeypatch):
        scene.take(syncing.backup)
        change_forget(monkeypatch, hides_copies=True)
        scene.forget_first()
        assert scene.rules_broken() == {"forgotten/in-backup"}

    def test_a_copy_that_was_to_go_and_stays(self, scene, monkeypatch):
        scene.copy_first_into_second()
        change_forget(monkeypatch, erases_copies=False)
        monkeypatch.setattr(forgetting, "_choose_to_keep", lambda world, preview: [])
        scene.forget_first(with_copies=True)
        assert scene.rules_broken() == {"forgotten/copy-stayed"}

    def test_ignored_text_on_the_remote(self, scene):
        scene.world.ledger.local |= scene.first.canaries
        scene.take(syncing.last_sync)
        assert scene.rules_broken() == {"ignored/pushed"}

    def test_a_private_span_in_a_file_name(self, scene):
        scene.world.ledger.in_spans |= scene.first.canaries
        scene.write(f"{min(scene.first.canaries)}.txt", "")
        git(scene.machine.workspace, "add", "--all")
        git(scene.machine.workspace, "write-tree")
        assert "private/span-as-name" in scene.rules_broken()

    def test_a_private_note_on_each_kind_of_route(self, scene):
        scene.machine.memory.update("ref-first1", relevance="critical")
        scene.take(commands.episode)
        for note in scene.world.ledger.notes:
            scene.machine.knowledge.mark(note, is_private=True)
        findings = scene.prober.probe(scene.world, scene.machine, 3 * len(scene.prober.routes))
        kinds = {finding.detail.split()[0] for finding in findings}
        assert kinds == {route.name.split()[0] for route in scene.prober.routes}


ROUTES_OF_A_RULE = {"hook SessionStart", "hook UserPromptSubmit", "hook PreToolUse", "the prepared rules"}


@pytest.mark.thorough
class TestEveryCheckOfReviewCanFail:
    """A note that only the ledger takes for private or forgotten looks like one that the product has let through."""

    def test_without_a_fault_none_does(self, scene):
        scene.take_without_chance(filling.state_fact, filling.change_fact, filling.repeat_fact, filling.say_rule)
        scene.take_without_chance(filling.save_rule, filling.switch_guard_on, answering.accept, answering.dismiss)
        scene.take_without_chance(answering.undo, filling.forget_said_rule, syncing.last_sync)
        assert len(scene.world.log) == 12
        assert scene.rules_broken() == set()

    def test_a_private_fact_in_the_inbox(self, scene):
        later = scene.take_without_chance(filling.state_fact, filling.change_fact)
        scene.machine.knowledge.mark(later, is_private=True)
        expected = {("private/in-review", "an agent's inbox"), ("private/id-in-review", "an agent's inbox")}
        assert expected <= scene.found_in_review()

    def test_a_forgotten_fact_in_the_inbox(self, scene):
        later = scene.take_without_chance(filling.state_fact, filling.change_fact)
        scene.machine.knowledge.forgettings.add(Forgetting(frozenset([later]), frozenset(), frozenset()))
        assert ("forgotten/in-review", "the inbox") in scene.found_in_review()

    def test_a_private_rival_of_a_hit(self, scene, monkeypatch):
        later = scene.take_without_chance(filling.state_fact, filling.change_fact)
        scene.machine.memory.update(later.given_id, private=True)
        scene.machine.knowledge.mark(later, is_private=True)
        assert scene.found_in_review() == set()
        get = Memory.get
        monkeypatch.setattr(Memory, "get", lambda *given: dataclasses.replace(get(*given), rivals=[later.given_id]))
        assert scene.found_in_review() == {("private/id-in-review", "rivals of a hit")}

    def test_a_private_rival_of_a_save(self, scene, monkeypatch):
        earlier = scene.take_without_chance(filling.state_fact)
        scene.machine.memory.update(earlier.given_id, private=True)
        scene.machine.knowledge.mark(earlier, is_private=True)
        rivals = [Reference(earlier.given_id, min(earlier.canaries))]
        add = Memory.add

        def faulty(memory, text, **options):
            return dataclasses.replace(add(memory, text, **options), rivals=rivals)

        monkeypatch.setattr(Memory, "add", faulty)
        # The new note is then public, and an agent saves it.
        monkeypatch.setattr(scene.world, "happens", lambda probability: probability > 0.5)
        scene.take(filling.change_fact)
        assert scene.rules_broken() == {"private/in-review", "private/id-in-review"}

    def test_a_private_rule_in_each_hook_and_on_disk(self, scene):
        rule = scene.take_without_chance(filling.save_rule, filling.switch_guard_on)
        scene.machine.knowledge.mark(rule, is_private=True)
        assert scene.found_in_review() >= {("private/in-review", route) for route in ROUTES_OF_A_RULE}

    def test_a_forgotten_proposal_in_each_hook_and_on_disk(self, scene):
        scene.take_without_chance(filling.say_rule)
        scene.machine.knowledge.forgotten_rules.update(scene.world.ledger.said_rules)
        routes = {route for rule, route in scene.found_in_review() if rule == "forgotten/in-review"}
        assert routes >= {"the inbox", "hook SessionStart", "hook PreToolUse", "the prepared rules"}
        assert "forgotten/said-rule" in scene.rules_broken()

    def test_the_private_part_of_a_message_on_disk(self, scene):
        scene.take_without_chance(filling.say_rule)
        write(scene.machine.state / "old.log", scene.world.ledger.said_rules[0].private_word)
        assert scene.rules_broken() == {"private/said-rule"}

    def test_a_guard_that_outlives_a_forget(self, scene, monkeypatch):
        rule = scene.take_without_chance(filling.save_rule, filling.switch_guard_on)
        monkeypatch.setattr(guard_file, "drop_forgotten", lambda workspace: None)
        scene.take(lambda world, machine: forgetting.forget_note(world, machine, rule, rule.given_id, False))
        assert scene.rules_broken() == {"forgotten/in-file"}

    def test_an_answer_that_vanishes_or_comes_back(self, scene):
        scene.take_without_chance(filling.state_fact, filling.change_fact, answering.dismiss)
        (answer,) = scene.machine.knowledge.answers
        scene.machine.knowledge.undone.add(answer)
        assert scene.found_in_review() == {("answers/came-back", answer.item)}
        scene.machine.knowledge.undone.clear()
        scene.machine.memory.review_undo()
        assert scene.found_in_review() == {("answers/lost", answer.item)}

    def test_an_item_that_is_asked_again(self, scene, monkeypatch):
        scene.take_without_chance(filling.state_fact, filling.change_fact, answering.dismiss)
        monkeypatch.setattr(answers, "is_pair_answered", lambda *given: False)
        assert [rule for rule, _ in scene.found_in_review()] == ["answers/asked-again"]

    def test_machines_that_disagree_after_a_sync(self, scene):
        scene.take_without_chance(filling.state_fact, filling.change_fact, answering.dismiss, syncing.last_sync)
        not_yet_synced = scene.world.machines[1]
        findings = checks.answers_agree(scene.world, not_yet_synced, had_news=False)
        assert [finding.rule for finding in findings] == ["differ"]

    def test_an_undo_that_leaves_a_note_changed(self, scene, monkeypatch):
        scene.take_without_chance(filling.state_fact, filling.change_fact)
        monkeypatch.setattr(answer_changes, "apply", lambda change, reversals: None)
        monkeypatch.setattr(scene.world, "happens", lambda probability: True)
        scene.take(answering.accept)
        assert scene.rules_broken() == {"answers/not-undone"}

    def test_a_dismissal_that_changes_a_note(self, scene, monkeypatch):
        scene.take_without_chance(filling.state_fact, filling.change_fact)
        monkeypatch.setattr(Memory, "review_dismiss", Memory.review_accept)
        scene.take_without_chance(answering.dismiss)
        assert scene.rules_broken() == {"answers/notes-changed"}
