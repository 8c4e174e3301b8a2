"""After any run of writes, the live index equals one that is built from the files."""

import os
from contextlib import suppress
from dataclasses import replace
from itertools import product
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test
from support import folder_of, git, write

from cm_core import BadInput, Conflict, Memory, NotFound

WORDS = ["cache", "Häuser", "retry_after_ms", "deploy", "[[typed]]", "#ops", "3.12"]
TEXT = st.lists(st.sampled_from([*WORDS, "\n\n" + "Filler words go here. " * 14]), min_size=1, max_size=4).map(" ".join)
PICK = st.integers(0, 20)


class Writes(RuleBasedStateMachine):
    @initialize()
    def begin(self):
        self.memory = Memory(f"m{os.urandom(4).hex()}")
        self.folder = folder_of(self.memory)
        self.known = [self.memory.add(f"The {word} note.").id for word in WORDS[:2]]
        self.message_ids = [self.memory.log("The cache is full.", conversation="c").id]

    def attempt(self, work, *arguments, **options):
        """A refusal is a fine outcome too. Each write is indexed by itself, as it would be in use."""
        with suppress(BadInput, Conflict, NotFound):
            result = work(*arguments, **options)
            self.known += [hit.id for hit in self.memory.search("cache", kind="note") if hit.id not in self.known]
            return result

    def note(self, pick):
        return self.known[pick % len(self.known)]

    @rule(text=TEXT, pick=PICK, how=st.sampled_from(["title", "supersedes", "parent"]))
    def add(self, text, pick, how):
        self.attempt(self.memory.add, text, **{how: self.note(pick)})

    @rule(pick=PICK, text=TEXT, field=st.sampled_from(["content", "append", "title", "tags"]), private=st.booleans())
    def update(self, pick, text, field, private):
        self.attempt(self.memory.update, self.note(pick), private=private, **{field: text})

    @rule(pick=PICK, operation=st.sampled_from(["delete", "restore"]))
    def delete_or_restore(self, pick, operation):
        self.attempt(getattr(self.memory, operation), self.note(pick))

    @rule(one=PICK, other=PICK, relation=st.sampled_from(["depends_on", "supersedes"]), undo=st.booleans())
    def relate(self, one, other, relation, undo):
        self.attempt(self.memory.unrelate if undo else self.memory.relate, self.note(one), relation, self.note(other))

    @rule(one=PICK, other=PICK)
    def merge(self, one, other):
        self.attempt(self.memory.merge, self.note(one), self.note(other))

    @rule(text=TEXT, name=st.sampled_from("cd"))
    def say(self, text, name):
        self.attempt(self.memory.log, text, conversation=name)

    @rule(text=TEXT, layer=st.sampled_from(["insight", "episode", "thread", "entity", "thought", "keep_in_mind"]))
    def layer(self, text, layer):
        more = {"insight": {"source_ids": self.message_ids}, "episode": {"reward": 0, "reflection": text}}
        self.attempt(getattr(self.memory, layer), text[:80], **more.get(layer, {}))

    @rule(text=TEXT, operation=st.sampled_from(["ingest", "import_"]))
    def bring_in(self, text, operation):
        self.attempt(getattr(self.memory, operation), write(Path("outside.md").resolve(), text))

    @rule(text=TEXT, how=st.sampled_from(["save", "rename", "remove"]))
    def edit_by_hand(self, text, how):
        file = write(self.folder / "typed.md", text)
        if how == "save":
            file.touch()
        elif how == "rename":
            file.replace(self.folder / "moved.md")
        else:
            file.unlink()
        self.attempt(self.memory.index)

    @rule()
    def sync(self):
        remote = f"{self.memory.workspace}.git"
        git(".", "init", "-q", "--bare", remote)
        self.attempt(self.memory.sync, remote=remote, yes=True)

    # A forget replaces the whole cluster, which takes seconds.
    @rule(pick=st.integers(0, 60))
    def forget(self, pick):
        if pick % 5 == 4:
            self.attempt(self.memory.forget, self.note(pick), yes=True)

    def answers(self):
        self.memory.index()
        answers = []
        for query, with_outdated in product((*WORDS, "filler"), (False, True)):
            hits = self.memory.search(query, limit=200, all=with_outdated)
            answers.append([replace(hit, score=round(hit.score, 2)) for hit in hits])
        return answers

    def teardown(self):
        if hasattr(self, "memory"):
            live = self.answers()
            self.memory.index(rebuild=True)
            assert self.answers() == live


@pytest.mark.thorough
def test_the_live_index_always_equals_one_rebuilt_from_the_files(live):
    examples = int(os.environ.get("CM_TEST_EXAMPLES", "5"))
    phases = [Phase.generate]
    options = settings(
        max_examples=examples, stateful_step_count=20, phases=phases, suppress_health_check=list(HealthCheck)
    )
    run_state_machine_as_test(Writes, settings=options)
