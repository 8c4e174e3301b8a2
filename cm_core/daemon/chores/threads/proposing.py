"""The chore that proposes threads, and conversations for the threads that exist."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import accumulate, chain

from cm_core.config import process
from cm_core.config.home import short_hash
from cm_core.daemon.chores.chore import Chore, Workplace
from cm_core.daemon.chores.threads.handover import IndexedDocument, IndexedThread, Order
from cm_core.daemon.indexer.embedding_queue import EmbeddingQueue
from cm_core.model.results.conversations import Thread
from cm_core.model.subjects import LEAST_CONVERSATIONS
from cm_core.ops.conversations import threads
from cm_core.ops.reader import Reader, reading
from cm_core.search.documents import Document
from cm_core.search.subjects import passages

# By name, so that the daemon does not import what only that process needs.
_TASK = "cm_core.daemon.chores.threads.task"
# Raise this when the same passages would give other proposals.
_RECIPE = 2
# One more message seldom changes a proposal.
_PAUSE_SECONDS = 5 * 60
# The most recently changed are taken.
_MOST_THREADS = 200
# Each is compared with each, so this bounds the time and the memory.
_MOST_PASSAGES = 1200
# Beside those, a thread's latest conversations are read however old they are, as far as there is room.
_CONVERSATIONS_PER_THREAD = 3
_MOST_OLDER_PASSAGES = 400
_DOCUMENTS_PER_QUERY = 10


class _IndexChanged(Exception):
    """A document has changed while it was read. The chore is then due again."""


def _propose(place: Workplace) -> None:
    messages = place.messages
    if messages is None:
        return
    with reading(place.caller, place.workspace) as reader:
        known = threads.active_threads(reader) + threads.active_threads(reader, candidates=True)
        described = [(thread, _describing(place, reader, thread)) for thread in known[:_MOST_THREADS]]
        recent = _recent(messages, known)
        revisions = {document.path: document.note.revision for document in recent}
        of_threads = sorted(document.note.revision for _, notes in described for document in notes)
        basis = short_hash(repr([_RECIPE, passages.RECIPE, messages.vectors.model, revisions, of_threads]))
        if basis == reader.thread_proposals.basis:
            return
        if not _can_have_proposals(recent, known):
            reader.thread_proposals.replace(basis, [], revisions={}, new_passages={})
            return

    with suppress(_IndexChanged):
        order = Order(
            workspace=place.workspace.name,
            basis=basis,
            model=messages.vectors.model,
            scale=place.embedder.scale,
            threads=[_as_indexed(place, thread, notes) for thread, notes in described if notes],
            revisions=revisions,
        )
        process.run_task(_TASK, report=place.caller.report, given=chain([order], _fetched(messages, recent)))


def _can_have_proposals(recent: list[Document], known: list[Thread]) -> bool:
    conversations = {document.note.title for document in recent}
    may_join = any(_takes_conversations(thread) and conversations.difference(thread.conversations) for thread in known)
    return may_join or len(conversations) >= LEAST_CONVERSATIONS


def _takes_conversations(thread: Thread) -> bool:
    return threads.is_open(thread) and not thread.candidate


def _recent(messages: EmbeddingQueue, known: Iterable[Thread]) -> list[Document]:
    """The segments and cards of the latest conversations."""
    with messages.partition.lock.shared():
        # The tasks of a coding conversation have cards, which leave out its narration.
        documents = [one for one in messages.partition.documents.values() if one.chunks and not one.is_coding]
    documents.sort(key=lambda document: (document.note.updated, document.path), reverse=True)
    latest = _as_many_as_fit(documents, _MOST_PASSAGES)
    wanted = {name for thread in known for name in thread.conversations[-_CONVERSATIONS_PER_THREAD:]}
    older = [document for document in documents[len(latest) :] if document.note.title in wanted]
    return latest + _as_many_as_fit(older, _MOST_OLDER_PASSAGES)


def _as_many_as_fit(latest_first: list[Document], most_passages: int) -> list[Document]:
    totals = accumulate(map(passages.most_in, latest_first))
    return latest_first[: sum(total <= most_passages for total in totals)]


def _describing(place: Workplace, reader: Reader, thread: Thread) -> list[Document]:
    """The thread's note and its summary, as the index has them without private text. Empty if it lacks the thread."""
    note = place.notes.partition.by_id.get(thread.id)
    if note is None:
        return []
    listed = reader.note(thread.summary_id)
    summary = place.notes.partition.by_id.get(listed.id) if listed and not listed.private else None
    return [note, summary] if summary else [note]


def _as_indexed(place: Workplace, thread: Thread, notes: list[Document]) -> IndexedThread:
    return IndexedThread(
        id=thread.id,
        conversations=frozenset(thread.conversations),
        is_open=_takes_conversations(thread),
        notes=list(_fetched(place.notes, notes)),
    )


def _fetched(queue: EmbeddingQueue, documents: list[Document]) -> Iterator[IndexedDocument]:
    """They come from Postgres a few at a time, since the daemon would keep the copy in memory that searches read."""
    partition = queue.partition
    for start in range(0, len(documents), _DOCUMENTS_PER_QUERY):
        batch = documents[start : start + _DOCUMENTS_PER_QUERY]
        numbers = [document.number for document in batch]
        with partition.lock.shared():
            if any(partition.documents.get(document.number) is not document for document in batch):
                raise _IndexChanged
            texts = partition.fetch_texts(numbers)
            vectors = queue.vectors.fetch_chunks(numbers)
        if not all(rows.any(axis=1).all() for rows in vectors.values()):
            raise _IndexChanged
        yield from (IndexedDocument(one, texts[one.number], vectors[one.number]) for one in batch)


CHORE = Chore(
    name="threads",
    task="Looking for threads",
    without_it="No threads are proposed",
    work=_propose,
    pause=_PAUSE_SECONDS,
)
