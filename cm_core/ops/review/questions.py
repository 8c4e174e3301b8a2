"""What the inbox asks about each kind of item, and what accepting it does."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

from cm_core.config.home import short_hash
from cm_core.model import vocab
from cm_core.model.caveats import Caveats
from cm_core.model.errors import Conflict
from cm_core.model.note import Note
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.pair import DUPLICATE, RIVAL, Pair
from cm_core.model.query import day_of
from cm_core.model.results.review import InboxItem, InboxStatement
from cm_core.model.vocab import RULE_TYPE
from cm_core.ops import lookup
from cm_core.ops.caller import Caller
from cm_core.ops.conversations import threads
from cm_core.ops.conversations.thread_proposals import THREAD
from cm_core.ops.derived import unsupported
from cm_core.ops.graph import relate
from cm_core.ops.notes import add, merge
from cm_core.ops.reader import Reader
from cm_core.ops.review.stale import STALE, NoteWithMissingPaths, StaleNote
from cm_core.ops.review.type_proposals import TYPE, TypeProposal
from cm_core.ops.rules.proposals import Proposal, accept_proposal
from cm_core.ops.thoughts import retyping
from cm_core.store import answers, note_ids
from cm_core.store.change import Change
from cm_core.text import naming, passages, quoting, word_overlap
from cm_core.text.markdown import shown
from cm_core.text.markdown.header import Value
from cm_core.text.plural import counted
from cm_core.text.stopwords import STOP_WORDS
from cm_core.text.thoughts import type_keys

_STATEMENT_CHARACTERS = 600
_QUOTED_CHARACTERS = 200
_NEW_NOTE_IS_PRIVATE = "The earlier is private, so the new note will be too."

# Makes an answer's changes. It returns the id of the note that it has made, if it has made one.
Action = Callable[[Caller, Change], str | None]


@dataclass(frozen=True, kw_only=True)
class Question:
    """An item of the inbox, with the means to answer it."""

    item: InboxItem
    # The ids of the notes concerned, without those of messages.
    notes: list[str]
    accept: Action
    # For a rival: makes the earlier the right one.
    reverse: Action | None = None
    # Other ids under which the answer is stored too.
    other_ids: list[str] = field(default_factory=list)


def about_pair(reader: Reader, pair: Pair) -> Question | None:
    """Returns None if one of the two is gone, or if they cannot be settled in a review."""
    earlier = _whole_note(reader, pair.earlier)
    if earlier is None:
        return None
    if pair.later_is_message:
        return _about_rival_message(reader, earlier, pair.later)
    later = _whole_note(reader, pair.later)
    if later is None:
        return None
    if pair.kind == RIVAL:
        return _about_rival_note(reader, earlier, later)
    return _about_duplicates(earlier, later)


def about_proposal(reader: Reader, proposal: Proposal) -> Question:
    stated = InboxStatement(proposal.message_ids[0], proposal.date, proposal.text)
    statements = [stated]
    text = f"A rule? {quoted(stated)}"
    effect = "It is saved as a convention."
    notes = []
    if proposal.times_said > 1:
        text += f", said {counted(proposal.times_said, 'time')}"
    if proposal.reverses:
        earlier = InboxStatement(proposal.reverses.id, proposal.reverses.date, _cut(proposal.reverses.text))
        statements = [earlier, stated]
        text += f", reverses {quoted(earlier)}"
        convention = reader.note(earlier.id)
        if convention and proposal.reverses.is_superseded_by_accepting:
            notes = [convention]
            effect = "It is saved as a convention, and supersedes the earlier."
            if convention.private:
                effect += f" {_NEW_NOTE_IS_PRIVATE}"
                text += f". {_NEW_NOTE_IS_PRIVATE}"
        elif convention:
            effect = f"It is saved as a convention. {convention.id} has other rules too, so edit that yourself."
    item = InboxItem(
        id=proposal.id,
        kind=answers.RULE,
        ids=[*proposal.message_ids, *(note.id for note in notes)],
        text=text,
        statements=statements,
        effect=effect,
        revision=_revision(notes, proposal.text),
    )
    return Question(
        item=item,
        notes=[note.id for note in notes],
        accept=lambda caller, change: accept_proposal(caller, change, proposal).id,
        other_ids=[item_id for item_id in proposal.item_ids if item_id != proposal.id],
    )


def about_candidate(candidate: Note) -> Question:
    statement = _statement(candidate)
    item = _item(THREAD, [statement], [candidate], f"A thread? {quoted(statement)}", "It becomes a thread.")
    return Question(item=item, notes=[candidate.id], accept=partial(_confirm_thread, candidate.id))


def about_unsupported(note: Note, sentences: list[str]) -> Question:
    doubted = _cut(naming.one_line(" ".join(sentences)))
    statement = InboxStatement(note.id, note.date, doubted)
    text = f"Not borne out by its sources? {quoted(statement)}"
    effect = f"It is marked as outdated. To read its sources, or to correct it instead: cm reground {note.id}"
    item = replace(_item(unsupported.UNSUPPORTED, [statement], [note], text, effect), id=unsupported.item_id(note))
    return Question(item=item, notes=[note.id], accept=partial(_mark_outdated, note.id))


def about_type(proposal: TypeProposal) -> Question:
    note = proposal.note
    statement = _statement(note)
    named = f"{'an' if proposal.type == 'idea' else 'a'} {proposal.type}"
    if proposal.due:
        named += f", due {proposal.due}"
    item = _item(TYPE, [statement], [note], f"Is this {named}? {quoted(statement)}", f"It becomes {named}.")
    return Question(item=item, notes=[note.id], accept=partial(_set_type, note.id, proposal.type))


def about_stale_note(reader: Reader, stale: StaleNote) -> Question | None:
    """Returns None if the note has just gone."""
    note = _whole_note(reader, stale.note.id)
    if note is None:
        return None
    statement = _statement(note)
    text = f"Outdated? {quoted(statement)} has not changed since {stale.since}"
    item = _item(STALE, [statement], [note], text, "It is marked as outdated.")
    return Question(item=item, notes=[note.id], accept=partial(_mark_outdated, note.id))


def about_missing_paths(reader: Reader, stale: NoteWithMissingPaths) -> Question | None:
    """Returns None if the note has just gone."""
    note = _whole_note(reader, stale.note.id)
    if note is None:
        return None
    statement = _statement(note)
    (what_has_left,) = quoting.caveat_marks(Caveats(missing_paths=stale.paths))
    text = f"Outdated? {quoted(statement)}: {what_has_left}"
    # The page and the terminal show the statement and the effect, and not the text.
    effect = f"It is marked as outdated ({what_has_left})."
    item_id, *other_ids = stale.item_ids
    item = replace(_item(STALE, [statement], [note], text, effect), id=item_id)
    return Question(item=item, notes=[note.id], accept=partial(_mark_outdated, note.id), other_ids=other_ids)


def _about_rival_note(reader: Reader, earlier: Note, later: Note) -> Question:
    statements = [_statement(earlier), _statement(later)]
    caution = ""
    if earlier.private and not later.private:
        caution = "Only the earlier is private, so agents will get neither."
    elif later.private and not earlier.private:
        caution = "Only the later is private, so agents will get neither."
    item = _item(
        RIVAL, statements, [earlier, later], _may_replace(statements), "The later supersedes the earlier.", caution
    )
    return Question(
        item=item,
        notes=[earlier.id, later.id],
        accept=partial(_supersede, later.id, earlier.id),
        reverse=partial(_retract, later.id, earlier.id),
        other_ids=_items_of_sources(reader, earlier, later),
    )


def _items_of_sources(reader: Reader, earlier: Note, later: Note) -> list[str]:
    """The open items about the messages that the later note was made of. They would ask the same again."""
    rival_ids = {pair.later for pair in reader.unsettled_rivals(earlier.id) if pair.later_is_message}
    return [answers.item_id(RIVAL, (earlier.id, source_id)) for source_id in later.source_ids if source_id in rival_ids]


def _about_rival_message(reader: Reader, earlier: Note, message_id: str) -> Question | None:
    messages = reader.sources([message_id]).messages
    if not messages:
        return None
    message = messages[0]
    said = InboxStatement(message.id, day_of(message.at), _passage_about(earlier, message.text))
    statements = [_statement(earlier), said]
    effect = "The later is saved as a note, and supersedes the earlier."
    caution = _NEW_NOTE_IS_PRIVATE if earlier.private else ""
    return Question(
        item=_item(RIVAL, statements, [earlier], _may_replace(statements), effect, caution),
        notes=[earlier.id],
        accept=partial(_supersede_by_message, said, earlier),
        # A message stays as it was said, so there is nothing to change.
        reverse=lambda caller, change: None,
    )


def _about_duplicates(first: Note, second: Note) -> Question | None:
    if first.derived or second.derived:
        # Those are not merged as text.
        return None
    # Every machine has to keep the same one. Another machine's version goes into the note that it is a version of.
    kept, merged = sorted([first, second], key=lambda note: (bool(note.conflict_of), note.date, note.created, note.id))
    statements = [_statement(kept), _statement(merged)]
    text = f"{quoted(statements[1])} repeats {quoted(statements[0])}"
    caution = "Only one is private, so agents will get neither." if kept.private != merged.private else ""
    item = _item(DUPLICATE, statements, [kept, merged], text, "The later is merged into the earlier.", caution)
    return Question(item=item, notes=[kept.id, merged.id], accept=partial(_merge, kept, merged))


def _item(
    kind: str, statements: list[InboxStatement], notes: list[Note], text: str, effect: str, caution: str = ""
) -> InboxItem:
    """A caution goes into the text too, since a list shows only that."""
    ids = [statement.id for statement in statements]
    if caution:
        text = f"{text}. {caution}"
        effect = f"{effect} {caution}"
    return InboxItem(
        id=answers.item_id(kind, ids),
        kind=kind,
        ids=ids,
        text=text,
        statements=statements,
        effect=effect,
        revision=_revision(notes),
    )


def _revision(notes: list[Note], words: str = "") -> str:
    """A note can become private through another one, without a change to its own file."""
    states = [f"{note.revision} {note.private}" for note in notes]
    return short_hash(" ".join([*states, words]))


def _whole_note(reader: Reader, note_id: str) -> Note | None:
    listed = reader.note(note_id)
    file = reader.file(listed) if listed else None
    return file.note if file else None


def _statement(note: Note) -> InboxStatement:
    """A note's text, after its title unless that only repeats the text's beginning."""
    text = shown.of(note.content).strip()
    if note.title != naming.default_title(text):
        text = f"{note.title}\n{text}".strip()
    return InboxStatement(note.id, note.date, _cut(text))


def _cut(text: str) -> str:
    return naming.shorten(text, _STATEMENT_CHARACTERS)


def quoted(statement: InboxStatement) -> str:
    one_line = naming.one_line(statement.text)
    return f'"{naming.shorten(one_line, _QUOTED_CHARACTERS)}" ({statement.date})'


def _may_replace(statements: list[InboxStatement]) -> str:
    earlier, later = statements
    return f"{quoted(later)} may replace {quoted(earlier)}"


def _passage_about(note: Note, message: str) -> str:
    """The words of a message that may replace a note. For a rule, that is the rule without the task around it."""
    if note.type == RULE_TYPE:
        from cm_core.text.rules import detection

        stated_rules = detection.stated_rules(message)
        if len(stated_rules) == 1 and _shares_a_keyword(stated_rules[0], note.content):
            return _cut(stated_rules[0])
    return passages.closest(message, f"{note.title}\n{note.content}", _STATEMENT_CHARACTERS)


def _shares_a_keyword(first: str, second: str) -> bool:
    return bool((word_overlap.words(first) & word_overlap.words(second)) - STOP_WORDS)


def _supersede(new_id: str, old_id: str, caller: Caller, change: Change) -> None:
    relate.supersede_afterwards(caller, change, new=new_id, old=old_id)


def _retract(wrong_id: str, right_id: str, caller: Caller, change: Change) -> None:
    relate.supersede_afterwards(caller, change, new=right_id, old=wrong_id, was_never_true=True)


def _supersede_by_message(said: InboxStatement, earlier: Note, caller: Caller, change: Change) -> str:
    header: dict[str, Value] = {
        # Two machines that both accept make one note.
        "id": note_ids.stable_id(vocab.id_prefix(earlier.type), said.id, earlier.id),
        "title": naming.default_title(said.text),
        "source_date": said.date,
        "source_ids": [said.id],
    }
    note, _ = add.save_as_successor(caller, change, header, said.text, earlier.id)
    return note.id


def _merge(kept: Note, merged: Note, caller: Caller, change: Change) -> None:
    merge.merge_in(caller, change, kept.id, merged.id)
    if kept.private != merged.private:
        change.warnings.append(Notice(Code.MERGED_AS_PRIVATE, id=kept.id))


def _confirm_thread(note_id: str, caller: Caller, change: Change) -> None:
    threads.confirm_candidate(change, lookup.load_for_change(caller, change, note_id), {})


def _set_type(note_id: str, type_name: str, caller: Caller, change: Change) -> None:
    file = lookup.load_for_change(caller, change, note_id)
    changes = retyping.decided(file.note, type_name, is_agent=caller.is_agent)
    change.edit(file, changes | type_keys.decision(type_name, is_agent=caller.is_agent))


def _mark_outdated(note_id: str, caller: Caller, change: Change) -> None:
    file = lookup.load_for_change(caller, change, note_id)
    if file.header.broken:
        raise Conflict(f"{file.note.path}, {file.header.broken}. Mend the header, then try again.")
    change.edit(file, {"status": "outdated"})
