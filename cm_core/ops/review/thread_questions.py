"""What the inbox asks about a proposed thread, and about a conversation that is proposed for a thread."""

from collections.abc import Iterator
from functools import partial

from cm_core.config.home import short_hash
from cm_core.model.note import Note
from cm_core.model.query import day_of
from cm_core.model.results.review import InboxItem, InboxStatement
from cm_core.model.subjects import Fit, Mention, Subject
from cm_core.ops.conversations import thread_proposals
from cm_core.ops.conversations.thread_proposals import THREAD
from cm_core.ops.reader import Reader
from cm_core.ops.review.questions import Question, quoted
from cm_core.text.plural import counted

_MOST_STATEMENTS = 3


def about_proposals(reader: Reader, *, also_unlisted: bool) -> Iterator[Question]:
    """An item that was listed can still be answered when newer ones have pushed it off the list."""
    proposals: list[Subject | tuple[Fit, Note]]
    if also_unlisted:
        proposals = [*thread_proposals.open_fits(reader), *thread_proposals.open_subjects(reader)]
    else:
        proposals = thread_proposals.waiting(reader)
    for proposal in proposals:
        yield _about_subject(proposal) if isinstance(proposal, Subject) else _about_fit(*proposal)


def _about_subject(subject: Subject) -> Question:
    conversations = [mention.conversation for mention in subject.mentions]
    statements = [_statement(mention) for mention in subject.mentions[-_MOST_STATEMENTS:]]
    how_many = counted(len(conversations), "conversation")
    item_id, *other_ids = thread_proposals.ids_of_subject(subject)
    item = InboxItem(
        id=item_id,
        kind=THREAD,
        ids=conversations,
        text=f'A thread "{subject.title}"? It comes up in {how_many}, last in {quoted(statements[-1])}',
        statements=statements,
        effect=f'The thread "{subject.title}" is started, with {how_many}.',
        revision=short_hash(repr([subject.title, conversations])),
    )
    return Question(item=item, notes=[], accept=partial(thread_proposals.start_thread, subject), other_ids=other_ids)


def _about_fit(fit: Fit, thread: Note) -> Question:
    said = _statement(fit.mention)
    item = InboxItem(
        id=thread_proposals.id_of_fit(fit),
        kind=THREAD,
        ids=[fit.mention.conversation, thread.id],
        text=f'Part of the thread "{thread.title}"? {quoted(said)}',
        statements=[InboxStatement(thread.id, thread.date, thread.title), said],
        effect=f'The conversation joins the thread "{thread.title}".',
        # It does not follow the thread's file, which changes with each conversation that joins.
        revision=short_hash(repr([thread.title, thread.private])),
    )
    return Question(item=item, notes=[thread.id], accept=partial(thread_proposals.join_thread, fit))


def _statement(mention: Mention) -> InboxStatement:
    return InboxStatement(mention.quoted_id, day_of(mention.at), mention.quotation)
