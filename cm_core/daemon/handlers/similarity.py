"""Compares notes and texts by their meaning."""

import math
import time
from dataclasses import dataclass

import numpy as np

from cm_core.daemon import open_index
from cm_core.daemon.indexer.embedding_queue import EmbeddingQueue
from cm_core.daemon.indexer.indexer import Indexer
from cm_core.daemon.model_use import ModelUse
from cm_core.daemon.rivals import new_note
from cm_core.daemon.rivals.new_note import NewNote
from cm_core.daemon.rivals.verdicts import Verdicts
from cm_core.model.errors import Unavailable
from cm_core.model.note import Note, Reference
from cm_core.model.progress import Report
from cm_core.model.query import Filter
from cm_core.model.results.daemon import Compared
from cm_core.ops.reader import reading
from cm_core.providers.local.embedder import Embedder
from cm_core.search.documents import Floats
from cm_core.search.rivals import of_messages
from cm_core.store.notefile import without_spans

# On the embedder's scale, from 0 for unrelated to 1 for the same.
_SIMILAR = 0.65
# Only the start of a long text counts.
_CHARACTERS_COMPARED = 1000
_NEAREST = 10


@dataclass(frozen=True)
class SimilarityHandlers:
    indexer: Indexer
    models: ModelUse
    verdicts: Verdicts

    def similar(self, report: Report, *, workspaces: list[str], note: Note, wanted: Filter) -> list[Reference]:
        embedder, queues = self._ready_queues(workspaces)
        return self._similar(queues, NewNote.of(note, embedder), wanted)

    def compare_new(
        self, report: Report, *, workspaces: list[str], note: Note, wanted: Filter, within: float
    ) -> Compared:
        deadline = time.monotonic() + within
        embedder, queues = self._ready_queues(workspaces)
        # What is in <private> tags must not show through a rival that an agent is told of.
        new = NewNote.of(without_spans(note), embedder)
        rivals = None
        for queue in queues:
            if queue.workspace.name == note.workspace and self.verdicts.are_possible:
                comparer = self.verdicts.comparer(embedder, self.models.threads, deadline, report)
                rivals = new_note.rivals(self.indexer, queue, new, wanted, comparer, deadline)
        return Compared(self._similar(queues, new, wanted), rivals)

    def rivals_of_message(
        self, report: Report, *, workspace: str, message_id: str, wanted: Filter, within: float
    ) -> list[str]:
        deadline = time.monotonic() + within
        with open_index.opened(self.indexer, [workspace], [workspace], wanted, deadline, report) as index:
            if index.embedder is None or not self.verdicts.are_possible:
                return []
            hurried = self.verdicts.hurried_deadline(deadline)
            comparer = self.verdicts.comparer(index.embedder, self.models.threads, hurried, report)
            return of_messages.without_query(message_id, index.scopes, wanted, comparer)

    def closeness(self, report: Report, *, texts: list[str], others: list[str]) -> list[list[float]]:
        embedder = self.indexer.embedder.value
        if embedder is None:
            raise Unavailable("the model is not ready")
        cosines = _vectors(embedder, texts) @ _vectors(embedder, others).T
        rows = []
        for row in cosines.tolist():
            rows.append([round(value, 3) for value in row])
        return rows

    def vector(self, report: Report, *, text: str) -> list[float]:
        embedder = self.indexer.embedder.get(math.inf, report)
        values: list[float] = embedder.passage(text[:_CHARACTERS_COMPARED]).tolist()
        return values

    def judge(self, report: Report, *, model: str, query: str, passages: list[str]) -> list[float]:
        if model == self.indexer.settings.embedder_model:
            self.indexer.embedder.get(math.inf, report)
            (similarities,) = self.closeness(report, texts=[query], others=passages)
            return [min(max(similarity, 0), 1) for similarity in similarities]
        cross_encoder = self.models.cross_encoder(model, report)
        logits = self.models.logits(cross_encoder, query, passages)
        return [1 / (1 + math.exp(-logit)) for logit in logits]

    def logits(self, report: Report, *, queries: list[str], passages: list[str], patience: float | None) -> list[float]:
        deadline = math.inf if patience is None else time.monotonic() + patience
        reranker = self.models.reranker(deadline, report)
        return self.models.pair_logits(reranker, list(zip(queries, passages, strict=True)))

    def _ready_queues(self, workspaces: list[str]) -> tuple[Embedder, list[EmbeddingQueue]]:
        embedder = self.indexer.embedder.value
        mirrors = [self.indexer.mirror(name) for name in workspaces]
        for mirror in mirrors:
            mirror.reconcile()
        queues = [mirror.queue for mirror in mirrors if mirror.queue and mirror.queue.embedder is embedder]
        if embedder is None or not queues:
            raise Unavailable("the index is not ready")
        return embedder, queues

    def _similar(self, queues: list[EmbeddingQueue], new: NewNote, wanted: Filter) -> list[Reference]:
        (centroid,) = new.embedder.note_scale.centred(new.vectors.sum(axis=0)[None])
        close_notes = []
        for queue in queues:
            close_notes += self._close_notes(queue, new.embedder, centroid, wanted)
        close_notes.sort(key=lambda cosine_and_note: -cosine_and_note[0])
        return [Reference(other.id, other.title) for _, other in close_notes if other.id != new.id]

    def _close_notes(
        self, queue: EmbeddingQueue, embedder: Embedder, centroid: Floats, wanted: Filter
    ) -> list[tuple[float, Note]]:
        """Those of one workspace that the caller may see, each with its cosine. `centroid` is centred."""
        close_notes = []
        with queue.partition.lock.shared():
            # The stored centroids are not centred, so their order is only a first guess.
            numbers = [number for number, _ in queue.vectors.nearest_documents(centroid, _NEAREST)]
            cosines = embedder.note_scale.centred(queue.vectors.centroids(numbers)) @ centroid
            for number, cosine in zip(numbers, cosines.tolist(), strict=True):
                other = queue.partition.documents[number].note
                if cosine >= _SIMILAR and wanted.admits(other):
                    close_notes.append((cosine, other))
        if not close_notes:
            return []
        with reading(open_index.caller_for(self.indexer, wanted), queue.workspace) as reader:
            return [(cosine, other) for cosine, other in close_notes if reader.still_shows(other)]


def _vectors(embedder: Embedder, texts: list[str]) -> Floats:
    return embedder.note_scale.centred(np.stack([embedder.passage(text[:_CHARACTERS_COMPARED]) for text in texts]))
