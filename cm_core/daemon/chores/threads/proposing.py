"""The chore that proposes threads, and conversations for the threads that exist."""

from contextlib import suppress

import numpy as np

from cm_core.config.home import short_hash
from cm_core.daemon.chores.chore import Chore, Workplace
from cm_core.daemon.chores.threads.recent import IndexChanged, RecentPassages, chunks_of
from cm_core.model.results.conversations import Thread
from cm_core.model.subjects import Fit, Subject
from cm_core.ops.conversations import threads
from cm_core.ops.reader import Reader, reading
from cm_core.search.documents import Document, Floats
from cm_core.search.subjects import passages
from cm_core.search.subjects.finding import Finder, KnownThread

# Raise this when the same passages would give other proposals.
_RECIPE = 2
# The most recently changed are taken.
_MOST_THREADS = 200
_MOST_CHUNKS_OF_NOTE = 8


def _propose(place: Workplace) -> None:
    if place.messages is None:
        return
    with reading(place.caller, place.workspace) as reader, suppress(IndexChanged):
        known = threads.active_threads(reader) + threads.active_threads(reader, candidates=True)
        described = [(thread, _describing(place, reader, thread)) for thread in known[:_MOST_THREADS]]
        recent = RecentPassages(place.messages, place.embedder.scale, [thread.conversations for thread in known])
        of_threads = sorted(document.note.revision for _, notes in described for document in notes)
        basis = short_hash(repr([_RECIPE, passages.RECIPE, place.notes.vectors.model, recent.revisions, of_threads]))
        if basis != reader.thread_proposals.basis:
            known_threads = [_as_known(place, thread, notes) for thread, notes in described if notes]
            proposals = _find(place, reader, recent, known_threads)
            reader.thread_proposals.replace(basis, proposals, recent.revisions, recent.new)


def _find(place: Workplace, reader: Reader, recent: RecentPassages, known: list[KnownThread]) -> list[Subject | Fit]:
    stored = reader.thread_proposals
    loaded = recent.load(stored.passages.by_path())
    if not loaded:
        return []

    def embed(words: str) -> Floats:
        vector: Floats = place.embedder.scale.centred(place.embedder.passage(words)[None])[0]
        return vector

    changed = recent.changed_conversations()
    earlier = [old for old in stored.subjects() if changed.isdisjoint(one.conversation for one in old.mentions)]
    finder = Finder(loaded, known, recent.said_in, embed)
    return [*finder.subjects(earlier), *finder.fits()]


def _describing(place: Workplace, reader: Reader, thread: Thread) -> list[Document]:
    """The thread's note and its summary, as the index has them without private text. Empty if it lacks the thread."""
    note = place.notes.partition.by_id.get(thread.id)
    if note is None:
        return []
    listed = reader.note(thread.summary_id)
    summary = place.notes.partition.by_id.get(listed.id) if listed and not listed.private else None
    return [note, summary] if summary else [note]


def _as_known(place: Workplace, thread: Thread, notes: list[Document]) -> KnownThread:
    texts = []
    vectors = []
    for document in notes:
        own_texts, own_vectors = chunks_of(place.notes, document)
        # Before the text come the title and then the list of properties, which say nothing of the subject.
        positions = [at for at, text in enumerate(own_texts) if at >= document.body or not text.startswith("- ")]
        texts += [own_texts[at] for at in positions[:_MOST_CHUNKS_OF_NOTE]]
        vectors.append(own_vectors[positions[:_MOST_CHUNKS_OF_NOTE]])
    return KnownThread(
        id=thread.id,
        conversations=frozenset(thread.conversations),
        is_open=threads.is_open(thread) and not thread.candidate,
        description=passages.of_description(texts, np.concatenate(vectors), place.embedder.scale),
    )


CHORE = Chore(name="threads", task="Looking for threads", without_it="No threads are proposed", work=_propose)
