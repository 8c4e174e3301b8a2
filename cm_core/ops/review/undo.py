"""Lists the answers that were given in a review, and takes one back."""

from cm_core.model.errors import Conflict, NotFound
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.pair import RIVAL
from cm_core.model.results.review import InboxAnswer, InboxAnswers
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import operation
from cm_core.ops.entities import mentions
from cm_core.ops.entities.proposals import ENTITY
from cm_core.ops.reader import Reader, reading, reading_in
from cm_core.ops.review.answering import as_answered, may_see, shown_id
from cm_core.store import answer_changes, answers, asked
from cm_core.store.answers import Answer
from cm_core.store.change import Change, changing


@operation
def review_answers(caller: Caller) -> InboxAnswers:
    """List the answers that were given in reviews, the latest first, each with who gave it."""
    workspace = caller.workspace()
    if not workspace.exists:
        return InboxAnswers([])
    with reading(caller, workspace, refresh=True) as reader:
        return InboxAnswers([as_answered(answer, []) for answer in _visible_answers(reader)])


@operation
def review_undo(caller: Caller, id: str | None = None) -> InboxAnswer:
    """Take back the answer to an item, or else the caller's own last answer. The item is then open again.

    Each file gets the very bytes back that it had. If one has been edited since, nothing is changed.
    """
    workspace = caller.workspace()
    if not workspace.exists:
        raise _nothing_to_undo(id)
    with changing(workspace, caller.client) as change:
        reader = reading_in(caller, change)
        reader.refresh()
        item_id = _last_of_caller(reader).item if id is None else id.strip()
        answer = undo_in(caller, change, item_id)
    return as_answered(answer, change.warnings)


def undo_in(caller: Caller, change: Change, item_id: str) -> Answer:
    """Takes back an item's answers as part of a change, whose catalog must be fresh. Returns the one that counted."""
    reader = reading_in(caller, change)
    answer = _standing(reader, item_id)
    given = answers.to_item(change.workspace, answer.item)
    if caller.is_agent and any(other.by == answers.PERSON for other in given):
        raise Conflict(f"The user has answered {answer.item}, and only they can undo that.")
    if answer.kind == ENTITY and answer.changed:
        mentions.detach_thoughts(reading_in(caller.as_owner(), change), change, entity_id=answer.notes[-1])
    _put_files_back(reader, change, given)
    for stored in given + answers.parts_of(change.workspace, answer.item):
        answer_changes.remove(change, stored)
    if answer.kind == RIVAL:
        # Otherwise a model in the background could settle what has just been reopened.
        asked.record(change, answer.item)
    change.message = f"Review {answer.item}: undone"
    return answer


def _visible_answers(reader: Reader) -> list[Answer]:
    """The answer that counts for each item, the latest first."""
    visible = []
    for item in answers.answered(reader.workspace):
        answer = answers.standing(reader.workspace, item)
        if answer and not answer.part_of and may_see(reader, answer):
            visible.append(answer)
    return sorted(visible, key=lambda answer: answer.at, reverse=True)


def _last_of_caller(reader: Reader) -> Answer:
    """A model may have answered something in the background since, and that is not what the caller means."""
    by = answers.AGENT if reader.caller.is_agent else answers.PERSON
    for answer in _visible_answers(reader):
        if answer.by == by:
            return answer
    raise _nothing_to_undo(None)


def _standing(reader: Reader, item_id: str) -> Answer:
    answer = answers.standing(reader.workspace, item_id)
    if answer and answer.part_of:
        answer = answers.standing(reader.workspace, answer.part_of) or answer
    if answer is None or not may_see(reader, answer):
        raise _nothing_to_undo(item_id)
    return answer


def _nothing_to_undo(item_id: str | None) -> NotFound:
    if item_id is None:
        return NotFound("You have given no answer that could be undone.")
    return NotFound(f'There is no answer to "{shown_id(item_id)}". cm review answers lists them.')


def _put_files_back(reader: Reader, change: Change, given: list[Answer]) -> None:
    """Several machines may have made the same change. It is undone once, by the answer that fits the files."""
    obstacles = []
    for answer in reversed(given):
        if not answer.changed:
            continue
        try:
            reversals = answer_changes.plan(change, answer)
        except Conflict as obstacle:
            obstacles.append(str(obstacle))
            continue
        public_ids = answer_changes.made_public(change, reversals)
        if public_ids and reader.caller.is_agent:
            raise Conflict(f"Only the user can undo {answer.item}, since that would make a note public.")
        answer_changes.apply(change, reversals)
        change.warnings += [Notice(Code.PUBLIC_AGAIN, id=note_id) for note_id in public_ids]
        return
    if not obstacles:
        return
    # The reason may name a private note that the answer has changed on the side, such as a child.
    reason = "its notes are no longer as it left them" if reader.caller.is_agent else obstacles[0]
    raise Conflict(
        f"{given[0].item} cannot be undone, because {reason}. Nothing was changed. "
        "cm history ID shows a note's versions, and cm restore brings one back."
    )
