"""Works out each note's nearest neighbours, for as few notes as a change allows."""

from collections.abc import Iterator

import numpy as np

from cm_core.daemon.indexer.embedding_queue import EmbeddingQueue
from cm_core.model.vocab import RECORDS
from cm_core.providers.local.embedder import Embedder
from cm_core.search.documents import Floats, Integers
from cm_core.store.catalog import topics
from cm_core.store.catalog.catalog import open_catalog

_NEAREST = 5
# How many notes are compared with all others at once. This bounds the memory that it takes.
_BLOCK = 256

# The ids of a note's nearest notes, each with its similarity, the closest first.
_Neighbours = list[tuple[str, float]]


def refresh(queue: EmbeddingQueue) -> None:
    """Brings the lists of nearest notes in the catalog up to date."""
    embedder = queue.embedder
    if embedder is None:
        return
    with queue.partition.lock:
        by_id = sorted(queue.partition.by_id.items())
    documents = [document for _, document in by_id if document.note.type not in RECORDS]
    ids = [document.note.id for document in documents]
    # What each note's list is worked out from.
    bases = [f"{document.note.revision}:{queue.vectors.model}" for document in documents]
    with open_catalog(queue.workspace) as catalog:
        stored = topics.all_nearest(catalog)
        earlier = [stored.get(note_id, ("", [])) for note_id in ids]
        changed = np.flatnonzero([old_basis != basis for (old_basis, _), basis in zip(earlier, bases, strict=True)])
        gone = stored.keys() - ids
        if len(changed) == 0 and not gone:
            return
        vectors = queue.vectors.centroids([document.number for document in documents])
        changed_or_gone = gone | {ids[position] for position in changed}
        old_lists = [neighbours for _, neighbours in earlier]
        due = _due_positions(embedder, vectors, old_lists, changed, changed_or_gone)
        new_lists = {}
        for block, cosines in _cosines(vectors, due):
            for position, similarities in zip(block, embedder.similarity(cosines), strict=True):
                new_lists[ids[position]] = (bases[position], _nearest(position, similarities, ids))
        topics.set_nearest(catalog, new_lists, gone)


def _due_positions(
    embedder: Embedder, vectors: Floats, old_lists: list[_Neighbours], changed: Integers, changed_or_gone: set[str]
) -> Integers:
    """A note's list is due if it has changed, if one on its list has, or if a changed note now belongs on the list."""
    is_due = np.array([_is_outdated(neighbours, changed_or_gone) for neighbours in old_lists], bool)
    is_due[changed] = True
    if not is_due.all():
        thresholds = np.array([_similarity_to_beat(neighbours) for neighbours in old_lists])
        for _, cosines in _cosines(vectors, changed):
            is_due |= embedder.similarity(cosines.max(axis=0)) > thresholds
    has_vector = vectors.any(axis=1)
    return np.flatnonzero(is_due & has_vector)


def _is_outdated(neighbours: _Neighbours, changed_or_gone: set[str]) -> bool:
    return not neighbours or any(other in changed_or_gone for other, _ in neighbours)


def _similarity_to_beat(neighbours: _Neighbours) -> float:
    if len(neighbours) != _NEAREST:
        return -1
    _, farthest = neighbours[-1]
    return farthest


def _nearest(position: int, similarities: Floats, ids: list[str]) -> _Neighbours:
    best = np.argpartition(-similarities, min(_NEAREST, len(similarities) - 1))[:_NEAREST]
    neighbours = [(ids[other], round(float(similarities[other]), 3)) for other in best if other != position]
    return sorted(neighbours, key=lambda neighbour: (-neighbour[1], neighbour[0]))


def _cosines(vectors: Floats, positions: Integers) -> Iterator[tuple[Integers, Floats]]:
    """Blocks of these positions, each with its cosines to all notes. A note's cosine to itself is set to -1."""
    for start in range(0, len(positions), _BLOCK):
        block = positions[start : start + _BLOCK]
        cosines = vectors[block] @ vectors.T
        cosines[np.arange(len(block)), block] = -1
        yield block, cosines
