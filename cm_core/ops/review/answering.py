"""Accepts and dismisses the items of the inbox."""

from dataclasses import replace
from datetime import UTC, datetime

from cm_core.model.errors import BadInput, Conflict, NotFound
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.results.review import InboxAnswer
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import operation
from cm_core.ops.reader import Reader, reading_in
from cm_core.ops.review import inbox, pairs
from cm_core.ops.review.questions import Question
from cm_core.ops.review.stale import STALE
from cm_core.store import answer_changes, answers
from cm_core.store.answers import ACCEPTED, DISMISSED, REVERSED, Answer
from cm_core.store.change import Change, changing
from cm_core.text import encoding, naming

_ID_CHARACTERS_SHOWN = 100


@operation
def review_accept(
    caller: Caller, id: str, *, keep_earlier: bool = False, if_revision: str | None = None
) -> InboxAnswer:
    """Accept an item of the inbox. `review_undo` takes that back.

    The later of two rivals supersedes the earlier, or with `keep_earlier` the other way round. Duplicates are merged,
    a rule becomes a convention, a candidate becomes a thread, a thought gets the proposed type, and a name becomes an
    entity. A doubtful insight or a stale note is marked as outdated. With `if_revision`, it is refused if the item has
    changed since it was listed with that revision.
    """
    return _give_when_compared(caller, id.strip(), REVERSED if keep_earlier else ACCEPTED, if_revision)


@operation
def review_dismiss(caller: Caller, id: str, *, if_revision: str | None = None) -> InboxAnswer:
    """Dismiss an item of the inbox. No note changes, and it is not asked again, or for an old note not for 90 days."""
    return _give_when_compared(caller, id.strip(), DISMISSED, if_revision)


def answer_in(
    caller: Caller,
    change: Change,
    item_id: str,
    verdict: str,
    *,
    model: str | None = None,
    if_revision: str | None = None,
) -> InboxAnswer:
    """Answers an item as part of a change, whose catalog must be fresh. Its undo covers what is collected up to here.

    The answer is the caller's, or that of a model, which may answer only what an agent sees. This never calls the
    daemon. It raises NotFound if the item is not open, and Conflict if it has changed or has another answer.
    """
    by = answers.AGENT if caller.is_agent else answers.PERSON
    if model:
        caller = caller.as_agent()
        by = answers.MODEL + model
    reader = reading_in(caller, change)
    question = inbox.find(reader, item_id)
    if question is None:
        return _given_before(reader, item_id, verdict)
    if if_revision is not None and if_revision != question.item.revision:
        raise Conflict(f"A note of {item_id} has changed since it was listed. Nothing was done. Look at it again.")
    made_id = _carry_out(caller, change, question, verdict)
    answer = _record(change, question, verdict, by, made_id)
    # This replaces any message that a step has set, which would have a note's title in it.
    change.message = f"Review {item_id}: {verdict} by {by}"
    return as_answered(answer, [])


def may_see(reader: Reader, answer: Answer) -> bool:
    """Whether the caller may see every note that an answer is about, as far as those still exist."""
    return all(reader.note(note_id) or not reader.exists(note_id) for note_id in answer.notes)


def as_answered(answer: Answer, warnings: list[Notice]) -> InboxAnswer:
    return InboxAnswer(
        id=answer.item, verdict=answer.verdict, by=answer.by, at=answer.at, notes=answer.notes, warnings=warnings
    )


def shown_id(item_id: str) -> str:
    """An id that the caller has typed, for a message."""
    return naming.shorten(encoding.clean(item_id), _ID_CHARACTERS_SHOWN)


def _not_open(item_id: str) -> NotFound:
    return NotFound(
        f'There is no open item "{shown_id(item_id)}". Its notes may have changed or gone. cm review lists the items.'
    )


def _give_when_compared(caller: Caller, item_id: str, verdict: str, if_revision: str | None) -> InboxAnswer:
    """Like `_give`. A pair whose note has just been edited is unknown until the daemon has compared it again."""
    try:
        return _give(caller, item_id, verdict, if_revision)
    except NotFound:
        workspace = caller.workspace()
        if answers.kind_of(item_id) not in answers.PAIR_KINDS or not workspace.exists:
            raise
    pairs.await_pairs(caller, workspace)
    return _give(caller, item_id, verdict, if_revision)


def _give(caller: Caller, item_id: str, verdict: str, if_revision: str | None) -> InboxAnswer:
    workspace = caller.workspace()
    if not workspace.exists:
        raise _not_open(item_id)
    with changing(workspace, caller.client) as change:
        reader = reading_in(caller, change)
        reader.refresh()
        answered = answer_in(caller, change, item_id, verdict, if_revision=if_revision)
        change.warnings = reader.without_hidden_paths(change.warnings)
    return replace(answered, warnings=answered.warnings + change.warnings)


def _given_before(reader: Reader, item_id: str, verdict: str) -> InboxAnswer:
    """For an item that is not open. Giving the same answer again is no error, so that a call can be repeated."""
    standing = answers.standing(reader.workspace, item_id)
    if standing is None or not may_see(reader, standing):
        raise _not_open(item_id)
    if standing.verdict != verdict:
        raise Conflict(f"{item_id} has been {standing.verdict}. To answer otherwise, first: cm review undo {item_id}")
    return as_answered(standing, [Notice(Code.ANSWERED_BEFORE, id=item_id, verdict=verdict)])


def _carry_out(caller: Caller, change: Change, question: Question, verdict: str) -> str | None:
    """Changes the notes as the verdict says. Returns the id of the note that this has made, if any."""
    if verdict == DISMISSED:
        return None
    if verdict == ACCEPTED:
        return question.accept(caller, change)
    if question.reverse is None:
        raise BadInput(f"Only of two rivals can the earlier be kept, and {question.item.id} is no rival.")
    return question.reverse(caller, change)


def _record(change: Change, question: Question, verdict: str, by: str, made_id: str | None) -> Answer:
    item = question.item
    changed = answer_changes.changed_files(change)
    if item.kind == STALE:
        # These are from an earlier period, and would compete with the new one.
        for earlier in answers.to_item(change.workspace, item.id):
            answer_changes.remove(change, earlier)
    answer = Answer(
        item=item.id,
        verdict=verdict,
        by=by,
        # Finer than other times, since an undo has to tell which of several keystrokes was the last.
        at=datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ"),
        notes=[*question.notes, made_id] if made_id else question.notes,
        changed=changed,
    )
    answer_changes.write(change, answer)
    for other_id in question.other_ids:
        answer_changes.write(change, replace(answer, item=other_id, changed=[], part_of=item.id))
    return answer
