"""Lists all that waits for a decision. `KINDS` has the kinds of items."""

from collections.abc import Iterator
from itertools import islice

from cm_core.model.note import Note
from cm_core.model.pair import DUPLICATE, RIVAL, Pair
from cm_core.model.results.review import Inbox
from cm_core.ops.caller import Caller
from cm_core.ops.conversations import threads
from cm_core.ops.conversations.thread_proposals import THREAD
from cm_core.ops.declaration import operation
from cm_core.ops.derived import unsupported
from cm_core.ops.derived.unsupported import UNSUPPORTED
from cm_core.ops.entities.proposals import ENTITY
from cm_core.ops.entities.question import about_names
from cm_core.ops.reader import Reader, reading
from cm_core.ops.review import near_copies, pairs, questions, stale, thread_questions, type_proposals
from cm_core.ops.review.near_copies import NearCopy
from cm_core.ops.review.questions import Question
from cm_core.ops.review.stale import STALE
from cm_core.ops.review.type_proposals import TYPE
from cm_core.ops.rules.proposals import open_proposals
from cm_core.store import answers, scan
from cm_core.store.answers import RULE
from cm_core.store.local import usage

# The most useful come first: a wrong fact misleads an agent, while a stale note only may.
KINDS = (RIVAL, UNSUPPORTED, RULE, DUPLICATE, THREAD, TYPE, ENTITY, STALE)


@operation
def review(caller: Caller) -> Inbox:
    """List all that waits for a decision, the most useful first.

    That is: rivals, doubtful insights, proposed rules, duplicates, thread candidates, thoughts that read like another
    type, names that recur and stale notes. Without the daemon, it lists what is known, and warns.
    """
    workspace = caller.workspace()
    if not workspace.exists:
        return Inbox([], [])
    warnings = pairs.await_pairs(caller, workspace)
    with reading(caller, workspace, refresh=True) as reader:
        asked = list(_about_pairs(reader, is_compared=not warnings))
        asked += _about_unsupported(reader)
        asked += [*_about_rules(reader), *_about_threads(reader), *_about_types(reader), *_about_stale_notes(reader)]
        asked += about_names(reader)
    answered_along: set[str] = set()
    for question in asked:
        answered_along.update(question.other_ids)
    items = [question.item for question in asked if question.item.id not in answered_along]
    items.sort(key=lambda item: KINDS.index(item.kind))
    return Inbox(items, warnings)


def find(reader: Reader, item_id: str) -> Question | None:
    """Returns the question for an item, if that is open and the caller may see it. It reads no other item's notes."""
    about_kind = {
        RIVAL: _about_pairs,
        DUPLICATE: _about_pairs,
        UNSUPPORTED: _about_unsupported,
        RULE: _about_rules,
        THREAD: _about_threads,
        TYPE: _about_types,
        ENTITY: about_names,
        STALE: _about_stale_notes,
    }
    about = about_kind.get(answers.kind_of(item_id))
    if about is None:
        return None
    return next((question for question in about(reader, item_id) if question.item.id == item_id), None)


def _about_pairs(reader: Reader, only: str | None = None, *, is_compared: bool = False) -> Iterator[Question]:
    """First the pairs that the daemon has found, the surest first, and then those that only their wording shows.

    If the daemon has compared all notes, it alone decides about those whose wording leaves a doubt.
    """
    answered = answers.answered(reader.workspace)
    open_pairs = []
    candidates = near_copies.candidates(reader)
    for pair in pairs.open_pairs(reader):
        candidates.pop((min(pair.earlier, pair.later), max(pair.earlier, pair.later)), None)
        if not answers.is_pair_answered(answered, pair.earlier, pair.later):
            open_pairs.append(pair)
    if only:
        kind = answers.kind_of(only)
        open_pairs = [pair for pair in open_pairs if answers.item_id(kind, (pair.earlier, pair.later)) == only]
        candidates = {ids: similarity for ids, similarity in candidates.items() if answers.item_id(kind, ids) == only}
    for near_copy in near_copies.among(reader, candidates):
        if near_copy.has_same_words and not (is_compared and near_copy.swaps_a_word):
            open_pairs.append(_as_pair(near_copy))
    for pair in open_pairs:
        if question := questions.about_pair(reader, pair):
            yield question


def _as_pair(near_copy: NearCopy) -> Pair:
    earlier, later = sorted([near_copy.first, near_copy.second], key=_age)
    return Pair(near_copy.kind, earlier.id, later.id, confidence=0.0)


def _age(note: Note) -> tuple[str, str, float]:
    """Sorts the earlier note first. Of two that were saved in the same second, only their files' times tell."""
    stamp = scan.stamp_of(note.path)
    return note.date, note.created, scan.modified_at(stamp) if stamp else 0.0


def _about_unsupported(reader: Reader, only: str | None = None) -> Iterator[Question]:
    for note, sentences in unsupported.doubted_notes(reader):
        if only in (None, unsupported.item_id(note)):
            yield questions.about_unsupported(note, sentences)


def _about_rules(reader: Reader, only: str | None = None) -> Iterator[Question]:
    """First those that reverse a rule, and then those that were said most often."""
    proposals = open_proposals(reader)
    for proposal in sorted(proposals, key=lambda proposal: (proposal.reverses is None, -proposal.times_said)):
        if only in (None, proposal.id):
            yield questions.about_proposal(reader, proposal)


def _about_threads(reader: Reader, only: str | None = None) -> Iterator[Question]:
    for candidate in reader.read(threads.open_candidates(reader)):
        if only in (None, answers.item_id(THREAD, [candidate.id])):
            yield questions.about_candidate(candidate)
    yield from thread_questions.about_proposals(reader, also_unlisted=only is not None)


def _about_types(reader: Reader, only: str | None = None) -> Iterator[Question]:
    asked = map(questions.about_type, type_proposals.open_proposals(reader))
    return asked if only else islice(asked, type_proposals.MOST_LISTED)


def _about_stale_notes(reader: Reader, only: str | None = None) -> Iterator[Question]:
    """First those that name a path which has left, and then the other ones that have not changed for long."""
    asked_ids = set()
    for stale_note in stale.notes_with_missing_paths(reader):
        asked_ids.add(stale_note.note.id)
        if only and only != stale_note.item_ids[0]:
            continue
        if question := questions.about_missing_paths(reader, stale_note):
            yield question
    for question in _about_old_notes(reader, only):
        if only or asked_ids.isdisjoint(question.notes):
            yield question


def _about_old_notes(reader: Reader, only: str | None) -> Iterator[Question]:
    """First those that are recalled most, since they do the most harm if they are wrong, and then the oldest."""
    used = usage.load(reader.workspace)
    stale_notes = list(stale.stale_notes(reader, stale.last_stale_day(reader.caller.today)))
    stale_notes.sort(key=lambda old: (-used.relative_salience(old.note.id), old.since, old.note.id))
    for stale_note in stale_notes:
        if only and only != answers.item_id(STALE, [stale_note.note.id]):
            continue
        if question := questions.about_stale_note(reader, stale_note):
            yield question
