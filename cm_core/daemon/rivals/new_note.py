"""Finds the rivals of a note while its save waits."""

from dataclasses import dataclass

import numpy as np

from cm_core.daemon import open_index, waiting
from cm_core.daemon.indexer.embedding_queue import EmbeddingQueue
from cm_core.daemon.indexer.indexer import Indexer
from cm_core.daemon.rivals.comparison import Comparison
from cm_core.model.errors import Unavailable
from cm_core.model.note import Note, Reference
from cm_core.model.query import Filter
from cm_core.ops.reader import reading
from cm_core.providers.local.embedder import Embedder
from cm_core.search import documents
from cm_core.search.documents import Analysis, Floats
from cm_core.search.rivals import of_notes
from cm_core.search.rivals.verdict import Comparer
from cm_core.store.catalog import pairs
from cm_core.store.catalog.catalog import open_catalog
from cm_core.text.thoughts import type_keys

# The save waits for the comparison, so only the start of a long text counts.
_CHUNKS_COMPARED = 6
# It does not wait for the index if this many other notes are on their way there.
_BUSY_NOTES = 4


@dataclass(frozen=True)
class NewNote:
    """A note that may not be in the index yet, and the vectors of its first chunks."""

    analysis: Analysis
    embedder: Embedder
    vectors: Floats
    is_thought: bool

    @classmethod
    def of(cls, note: Note, embedder: Embedder) -> "NewNote":
        analysis = documents.analyse(0, "", note)
        vectors = [embedder.passage(text) for text in analysis.texts[:_CHUNKS_COMPARED]]
        return cls(analysis, embedder, np.stack(vectors), is_thought=type_keys.guesser(note) is not None)

    @property
    def id(self) -> str:
        return self.analysis.document.note.id


def rivals(
    indexer: Indexer, queue: EmbeddingQueue, new: NewNote, wanted: Filter, comparer: Comparer, deadline: float
) -> list[Reference] | None:
    """The notes that the new one may replace, and that the caller may see. None if the vectors are not loaded in time.

    The sure ones are stored at once, so that the very next search knows of them.
    """
    # Whatever is not loaded by the deadline then goes on loading in the background.
    queue.partition.cache.note_search()
    with open_catalog(queue.workspace) as catalog:
        # The note that this one replaces may have been saved a moment ago.
        if 0 < pairs.count_on_their_way(catalog, beside=new.id, limit=_BUSY_NOTES) < _BUSY_NOTES:
            mirror = indexer.mirror(queue.workspace.name)
            waiting.for_keywords(mirror, mirror.reconcile(), deadline, lambda step: None)
            waiting.for_vectors(queue, deadline, lambda step: None, bulk_too=False)
        if not waiting.for_vectors_in_memory(queue.vectors, deadline, lambda step: None):
            return None
        comparison = Comparison(catalog, queue, None, comparer)
        own = of_notes.statements_of_new(new.analysis, comparer.scale.centred(new.vectors))
        matches = comparison.matches_of_new(own)
        try:
            named = of_notes.worth_naming(comparison.judge_new(matches), is_thought=new.is_thought)
        except Unavailable:
            named = of_notes.worth_naming_unread(matches)
    with reading(open_index.caller_for(indexer, wanted), queue.workspace) as reader:
        notes = [note for note in named if wanted.admits(note) and reader.still_shows(note)]
        notes = [note for note in notes if not reader.is_template(note) and not reader.is_conflict_copy(note)]
    return [Reference(note.id, note.title) for note in notes]
