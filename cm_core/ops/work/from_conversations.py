"""Words the hints of coding conversations: one for each task that changed a file, and one for each error's fix."""

from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from cm_core.model.results.work import Card, Fix
from cm_core.model.task_messages import TaskMessages
from cm_core.ops.reader import Reader
from cm_core.store import dialogue, steps
from cm_core.store.local import file_stamps
from cm_core.store.local.work import tool_index
from cm_core.store.local.work.tool_index import Hint
from cm_core.store.local.work.tool_index_writer import Lookup, Source, Writer
from cm_core.text import quoting

_PREFIX = "conversation "
_TOKENS_PER_TASK = 130
_TOKENS_PER_FIX = 300


class ConversationSources:
    """Compares the conversations in the catalog with those in the index."""

    def __init__(self, reader: Reader, writer: Writer) -> None:
        self._reader = reader
        self._revisions = reader.cards.revisions()
        indexed = {name.removeprefix(_PREFIX): version for name, version in writer.versions(_PREFIX).items()}
        outdated = [name for name, version in indexed.items() if self._revisions.get(name) != version]
        self.outdated = {f"{_PREFIX}{name}" for name in outdated}
        self._wanted = {name for name, revision in self._revisions.items() if indexed.get(name) != revision}

    def missing(self) -> Iterator[Source]:
        """Yields those that the index lacks once the outdated ones are removed, the latest first."""
        if not self._wanted:
            return
        stems = {dialogue.stem_of(name) for name in self._wanted}
        message_files = dialogue.listing(self._reader.workspace, stems)
        step_files = steps.listing(self._reader.workspace, stems)
        for conversation in self._reader.dialogue.conversations():
            if conversation.conversation in self._wanted:
                stem = dialogue.stem_of(conversation.conversation)
                yield self._source_of(conversation.conversation, message_files.get(stem, []), step_files.get(stem, []))

    def _source_of(self, conversation: str, message_files: list[Path], step_files: list[Path]) -> Source:
        stamps = {str(file): file_stamps.stamp_of(str(file)) for file in message_files + step_files}
        source = Source(f"{_PREFIX}{conversation}", self._revisions[conversation], stamps=stamps)
        tasks = self._reader.cards.tasks_of(conversation)
        if not tasks:
            return source
        source.at = tasks[-1].last
        source.hints = [_of_task(task, is_last=task is tasks[-1]) for task in tasks if task.card.changed]
        for fix in self._fixes_of(conversation, message_files, step_files):
            task = next((task for task in tasks if task.last >= fix.steps[-1].at), tasks[-1])
            hint, lookups = _of_fix(fix, task.card)
            if lookups:
                source.hints.append((hint, lookups))
        return source

    def _fixes_of(self, conversation: str, message_files: list[Path], step_files: list[Path]) -> list[Fix]:
        """An error can be met in one task and mended in the next, so the fixes on the cards are not all."""
        from cm_core.text.work import fixes, tasks

        stem = dialogue.stem_of(conversation)
        work_steps = steps.read(self._reader.workspace, stem, step_files)
        prior_messages = {step.after for step in work_steps}
        if len(prior_messages) == 1 or not any(step.error for step in work_steps):
            # No prompt can have come between an error and its fix.
            return fixes.fixes_in(work_steps)
        messages = dialogue.read(self._reader.workspace, stem, message_files).messages
        return fixes.fixes_in_tasks(tasks.tasks_in(messages, work_steps))


def _of_task(task: TaskMessages, *, is_last: bool) -> tuple[Hint, list[Lookup]]:
    card = task.card
    conclusion_id = f"{card.id}#{card.message_id}"
    hint = Hint(
        id=conclusion_id,
        line=quoting.card_line(card, _TOKENS_PER_TASK),
        # A briefing has the last task of a conversation under that conversation's id.
        keys=[conclusion_id, card.id] if is_last else [conclusion_id],
        branch=card.branch or "",
        commit=card.commit or "",
        conversation=card.id,
    )
    return hint, [Lookup(tool_index.CHANGED, path, "", task.last) for path in card.changed]


def _of_fix(fix: Fix, card: Card) -> tuple[Hint, list[Lookup]]:
    from cm_core.text.work import fingerprints, fix_wording

    passed = fix.steps[-1]
    error = fingerprints.of_error(fix.error)
    hint = Hint(
        id=f"{card.id}#{card.message_id}",
        line=fix_wording.line(fix, card, _TOKENS_PER_FIX),
        # It is the error's, so that no other fix of the same error follows.
        keys=[f"fix {fingerprint.key}" for fingerprint in error[:1]],
        branch=passed.branch or "",
        commit=passed.commit or "",
        error=fix.error,
        conversation=card.id,
        subagent=passed.subagent or "",
        at=_seconds_of(passed.at),
    )
    lookups = []
    for fingerprint in error:
        if words := fingerprint.needed_words():
            lookups.append(Lookup(tool_index.MENDED, words[0], " ".join(words), passed.at))
    return hint, lookups


def _seconds_of(moment: str) -> float:
    try:
        return datetime.fromisoformat(moment).timestamp()
    except (ValueError, OverflowError):
        return 0
