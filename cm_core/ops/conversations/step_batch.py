"""Collects the steps among a transcript's messages, and stores those that are new."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cache
from sqlite3 import DatabaseError

from cm_core.formats.messages import Said, time_of
from cm_core.formats.transcripts.reader import Did
from cm_core.model.errors import BadInput
from cm_core.model.results.work import CHANGE, WorkStep
from cm_core.model.vocab import SUBAGENT
from cm_core.ops.caller import Caller
from cm_core.ops.conversations import messages, step_checks
from cm_core.ops.notes.drafts import Draft
from cm_core.ops.reader import reading
from cm_core.store import dialogue, files, steps
from cm_core.store.change import changing
from cm_core.store.local import forgotten_sentences
from cm_core.store.project import step_paths
from cm_core.store.project.step_paths import StepPaths
from cm_core.store.steps import StoredStep
from cm_core.text import dates


@dataclass(frozen=True)
class Head:
    """The branch and the commit that are checked out while a hook captures."""

    branch: str | None
    commit: str | None


@dataclass
class _Waiting:
    """A checked step. With `paths`, its path is still as the agent has given it in `folder`."""

    conversation: str
    step: WorkStep
    paths: StepPaths | None = None
    folder: str = ""


@dataclass
class StepBatch:
    """Give it the checked messages and the calls in their order. Call `store`, store the messages, then `refresh`."""

    caller: Caller
    draft: Draft
    # The id of the last message of each conversation. A subagent's report does not count.
    last_messages: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._new = 0
        self._repeated = 0
        self._waiting: list[_Waiting] = []
        self._paths: dict[str, StepPaths] = {}
        self._written_stems: set[str] = set()
        # For each conversation, the texts of the subagents' reports that are stored or have been seen here.
        self._reports: dict[str, set[str]] = {}
        self._repeats_forgotten = forgotten_sentences.checker(self.caller.workspace())
        self._tombstones = dialogue.tombstones(self.caller.workspace())
        # These repeat from step to step, and masking is most of the work.
        self._masked_name = cache(lambda name: step_checks.masked_name(name, self.draft))
        self._masked_path = cache(lambda path: step_checks.masked_path(path, self.draft))
        self._checked_conversation = cache(lambda name: messages.checked_conversation(name, self.draft))

    def __len__(self) -> int:
        return len(self._waiting)

    def follow(self, message: Said) -> bool:
        """Takes note of a checked message. Returns False for a report that is known, or on something forgotten."""
        if message.speaker == SUBAGENT:
            if self._is_known_report(message):
                return False
            return not self._is_forgotten(message.conversation, self.last_messages.get(message.conversation))
        if message.id:
            self.last_messages[message.conversation] = message.id
        return True

    def add(self, did: Did) -> None:
        """Raises BadInput if the call's time or its conversation's name cannot be used."""
        conversation = self._checked_conversation(did.conversation)
        after = self.last_messages.get(conversation)
        if self._is_forgotten(conversation, after):
            # A resumed session repeats the lines of a forgotten one under another name.
            self._repeated += 1
            return
        # A subagent may begin in a subfolder, so the session's own transcript decides where the top is.
        if conversation not in self._paths:
            self._paths[conversation] = StepPaths(did.first_folder, self.caller.folder)
        paths = self._paths[conversation]
        if did.step.branch and did.step.branch != "HEAD":
            paths.learn(did.folder)
        if not did.first_folder and did.step.command:
            paths.learn_from_command(did.step.command)
        timed = replace(did.step, at=_time_of(did.step.at), after=after)
        for step in step_checks.steps_of(replace(did, step=timed), self.draft):
            self._waiting.append(_Waiting(conversation, step, paths, did.folder))

    def add_complete(self, stored: StoredStep) -> None:
        """Adds a step that was stored before, in another workspace or by another machine."""
        step = step_checks.masked_again(stored.step, self.draft)
        self._waiting.append(_Waiting(self._checked_conversation(stored.conversation), step))

    def store(self, head: Head | None = None) -> None:
        """Stores the steps so far. With `head`, the last of them has just been taken."""
        finished = list(self._finished())
        self._waiting = []
        if not finished:
            return
        if head:
            self._add_head(finished, head)
        workspace = self.caller.workspace()
        if not workspace.exists:
            # An empty change creates the workspace.
            with changing(workspace, self.caller.client):
                pass
            workspace = self.caller.workspace()
        with files.explained("store the steps"), dialogue.lock(workspace), reading(self.caller, workspace) as reader:
            self._tombstones = dialogue.tombstones(workspace)
            reader.dialogue.refresh(())
            for conversation, batch in _by_conversation(finished, cache(reader.dialogue.holder_of)).items():
                self._append_new(conversation, batch)

    def refresh(self) -> None:
        """Brings the cards up to date. That costs nothing where storing the messages has just done it."""
        if not self._written_stems:
            return
        # The steps are safe in their file. If the catalog fails here, it catches up at its next refresh.
        with suppress(DatabaseError), reading(self.caller, self.caller.workspace()) as reader:
            reader.dialogue.refresh(self._written_stems)
        self._written_stems = set()

    def take_counts(self) -> tuple[int, int]:
        """How many steps since the last call were new, and how many were there already or have been forgotten."""
        counts = (self._new, self._repeated)
        self._new = 0
        self._repeated = 0
        return counts

    def _is_known_report(self, report: Said) -> bool:
        """Takes note of a report. Its id does not tell if the session's transcript has not named the subagent."""
        if report.conversation not in self._reports:
            stored = dialogue.read(self.caller.workspace(), dialogue.stem_of(report.conversation)).messages
            texts = [message.text for message in stored if message.speaker == SUBAGENT]
            self._reports[report.conversation] = {" ".join(text.split()) for text in texts}
        known = self._reports[report.conversation]
        text = " ".join(report.text.split())
        is_known = text in known
        known.add(text)
        return is_known

    def _finished(self) -> Iterator[StoredStep]:
        """Paths are worked out last, since a later call may show where the top of the repository is."""
        for waiting in self._waiting:
            step = waiting.step
            path = step.path
            if path and waiting.paths:
                path = waiting.paths.of(path, waiting.folder)
            if path and (step.kind == CHANGE or not step_paths.is_outside(path)):
                path = self._masked_path(path)
            else:
                path = None
            if step.path and not path:
                continue
            step = replace(
                step,
                id=step_checks.masked_name(step.id, self.draft) or "",
                path=path,
                branch=None if step.branch == "HEAD" else self._masked_name(step.branch),
                commit=self._masked_name(step.commit),
                subagent=self._masked_name(step.subagent),
            )
            if not self._repeats_forgotten(step_checks.texts_of(step), step.at):
                yield StoredStep(waiting.conversation, step)

    def _add_head(self, finished: list[StoredStep], head: Head) -> None:
        """Only the last step gets the commit, since the repository may have moved on after the others."""
        last = finished[-1].step
        branch = self._masked_name(head.branch)
        if last.branch in (None, branch):
            finished[-1] = replace(finished[-1], step=replace(last, branch=branch, commit=head.commit))

    def _append_new(self, conversation: str, batch: list[WorkStep]) -> None:
        workspace = self.caller.workspace()
        stem = dialogue.stem_of(conversation)
        paths = steps.listing(workspace, [stem]).get(stem, [])
        known_ids = {step.id for step in steps.read(workspace, stem, paths)}
        new_steps = []
        for step in batch:
            if step.id not in known_ids and not self._is_forgotten(conversation, step.id):
                known_ids.add(step.id)
                new_steps.append(step)
        self._new += len(new_steps)
        self._repeated += len(batch) - len(new_steps)
        if new_steps:
            steps.append(workspace, conversation, new_steps, paths)
            self._written_stems.add(stem)

    def _is_forgotten(self, conversation: str, name: str | None) -> bool:
        return name is not None and dialogue.has_tombstone(conversation, name, self._tombstones)


def _by_conversation(finished: list[StoredStep], holder_of: Callable[[str], str | None]) -> dict[str, list[WorkStep]]:
    """A step belongs where the message before it is stored. So a forked session does not repeat the earlier steps."""
    batches: dict[str, list[WorkStep]] = {}
    for stored in finished:
        holder = holder_of(stored.step.after) if stored.step.after else None
        batches.setdefault(holder or stored.conversation, []).append(stored.step)
    return batches


def _time_of(timestamp: str) -> str:
    """A call's time as it is stored. A converted transcript may count seconds or milliseconds."""
    try:
        at = time_of(float(timestamp))
    except ValueError:
        at = time_of(timestamp)
    except BadInput:
        at = None
    return at or dates.stamp(datetime.now(UTC))
