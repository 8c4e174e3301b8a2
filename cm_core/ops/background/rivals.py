"""Has the model say whether the later of two rivals replaces the earlier, and answers the inbox's item for it."""

import time
from collections.abc import Iterator
from dataclasses import dataclass

from cm_core.model.errors import BadInput, Conflict, NotFound
from cm_core.model.pair import RIVAL, Pair
from cm_core.ops.background import conversations
from cm_core.ops.caller import Caller
from cm_core.ops.reader import Reader, reading, reading_in
from cm_core.ops.review import answering, pairs, questions
from cm_core.providers.gateway import Gateway, UnusableReply
from cm_core.store import answers, asked, scan
from cm_core.store.change import changing
from cm_core.store.notefile import NoteFile

# Whatever else the model says counts as "unsure".
_VERDICTS = {"replaces": answers.ACCEPTED, "both": answers.DISMISSED}
# A longer note holds many facts, and is seldom replaced as a whole.
_MOST_NOTE_CHARACTERS = 6000
# The reply is a few words, but some models think first.
_REPLY_TOKENS = 1000


@dataclass(frozen=True, kw_only=True)
class _Case:
    """What the model is shown of an item of the inbox, and the item's revision at that time."""

    revision: str
    earlier: str
    later: str


def waiting(caller: Caller, least_age_seconds: float) -> Iterator[Pair]:
    """Yields the open rivals that the model may be asked about, and whose notes have been unchanged for this long."""
    workspace = caller.workspace()
    already_asked = asked.items(workspace)
    with reading(caller.as_agent(), workspace) as reader:
        for pair in pairs.open_pairs(reader):
            is_new_rival = pair.kind == RIVAL and _item_id(pair) not in already_asked
            if is_new_rival and _case(reader, pair, least_age_seconds):
                yield pair


def settle(caller: Caller, gateway: Gateway, pair: Pair) -> None:
    """Asks about one pair, unless it has been settled or hidden in the meantime."""
    with reading(caller.as_agent(), caller.workspace(), refresh=True) as reader:
        case = _case_if_open(reader, pair)
    if case is None:
        return
    try:
        texts = {"earlier": case.earlier, "later": case.later}
        reply = gateway.chat("rival", "verdict", texts, most_tokens=_REPLY_TOKENS)
    except UnusableReply:
        _record(caller, pair, case, gateway.role.model, verdict=None)
        raise
    verdict = _VERDICTS.get(str(reply["verdict"]).strip().lower())
    try:
        _record(caller, pair, case, gateway.role.model, verdict)
    except (BadInput, Conflict, NotFound):
        # The answer cannot be carried out, such as for a damaged header. The item stays open for a person.
        _record(caller, pair, case, gateway.role.model, verdict=None)


def _record(caller: Caller, pair: Pair, case: _Case, model: str, verdict: str | None) -> None:
    """Records that the model was asked, and carries out its verdict if it has one. Both are one commit."""
    item_id = _item_id(pair)
    with changing(caller.workspace(), caller.client) as change:
        reader = reading_in(caller.as_agent(), change)
        reader.refresh()
        if _case_if_open(reader, pair) != case:
            # Someone has edited or settled it while the model was thinking.
            return
        change.message = f"Review {item_id}: left open by {answers.MODEL}{model}"
        if verdict:
            answering.answer_in(caller, change, item_id, verdict, model=model, if_revision=case.revision)
        asked.record(change, item_id)


def _item_id(pair: Pair) -> str:
    return answers.item_id(RIVAL, (pair.earlier, pair.later))


def _case_if_open(reader: Reader, pair: Pair) -> _Case | None:
    """Reads the pair as it is now. Returns None if the model is not to be asked about it any more."""
    open_items = {_item_id(other) for other in pairs.open_pairs(reader) if other.kind == RIVAL}
    if _item_id(pair) not in open_items - asked.items(reader.workspace):
        return None
    return _case(reader, pair, least_age_seconds=0)


def _case(reader: Reader, pair: Pair, least_age_seconds: float) -> _Case | None:
    if answers.is_pair_answered(answers.answered(reader.workspace), pair.earlier, pair.later):
        return None
    question = questions.about_pair(reader, pair)
    if question is None or (pair.later_is_message and _is_withheld(reader, pair.later)):
        return None
    # A message is shown as the inbox quotes it, since accepting would make a note of exactly those words.
    texts = {statement.id: f"{statement.date}\n{statement.text}" for statement in question.item.statements}
    for note_id in question.notes:
        file = reader.load(note_id, scan=False)
        if file is None or not _may_be_judged(reader, file) or _age_seconds(file) < least_age_seconds:
            return None
        texts[note_id] = f"{file.note.date}\n{_whole_text(file)}"
    return _Case(revision=question.item.revision, earlier=texts[pair.earlier], later=texts[pair.later])


def _is_withheld(reader: Reader, message_id: str) -> bool:
    with reading(reader.caller.as_owner(), reader.workspace) as owner:
        return not conversations.without_withheld(owner, owner.sources([message_id]).messages)


def _may_be_judged(reader: Reader, file: NoteFile) -> bool:
    """The model has to see all of a note to judge it. One that is marked as critical is left to a person."""
    is_seen_whole = reader.sees_all_of(file) and len(file.note.content) <= _MOST_NOTE_CHARACTERS
    return is_seen_whole and not file.holds_secret and file.note.relevance != "critical"


def _whole_text(file: NoteFile) -> str:
    """A title that was taken from the text is left out. It may have been cut within a secret, which hides that."""
    note = file.note
    if note.title.removesuffix("…") in " ".join(note.content.split()):
        return note.content.strip()
    return f"{note.title}\n{note.content.strip()}"


def _age_seconds(file: NoteFile) -> float:
    stamp = scan.stamp_of(file.note.path)
    # `abs`, because a clock that was wrong must not put the work off for years.
    return abs(time.time() - scan.modified_at(stamp)) if stamp else 0
