"""Works out each note's nearest neighbours, for as few notes as a change allows."""

from collections.abc import Iterator

import numpy as np

from cm_core.daemon.indexer.embedding_queue import EmbeddingQueue
from cm_core.model.vocab import RECORDS
from cm_core.providers.local.embedder import Embedder
from cm_core.search.documents import Floats, Integers
from cm_core.search.ranking import unit
from cm_core.store.catalog import topics
from cm_core.store.catalog.catalog import open_catalog

_NEAREST = 5
# Raise this when the similarities of the same vectors would come out differently.
_RECIPE = 2
# How many notes are compared with all others at once. This bounds the memory that it takes.
_BLOCK = 256
# Up to this many pairs, each note is compared with all others. Beyond, the work would grow with the square of the
# notes. They are then sorted into cells of similar ones, and a note is compared only with those in its cell.
_MOST_PAIRS = 100_000_000
_NOTES_PER_CELL = 500
# A note is a candidate in several cells, since its neighbours may lie just across a border.
_CELLS_PER_NOTE = 4
_CLUSTERING_ROUNDS = 4

# The ids of a note's nearest notes, each with its similarity, the closest first.
_Neighbours = list[tuple[str, float]]


def refresh(queue: EmbeddingQueue) -> None:
    """Brings the lists of nearest notes in the catalog up to date."""
    if queue.embedder:
        with queue.finding_neighbours:
            _refresh(queue, queue.embedder)


def _refresh(queue: EmbeddingQueue, embedder: Embedder) -> None:
    with queue.partition.lock.shared():
        by_id = sorted(queue.partition.by_id.items())
    documents = [document for _, document in by_id if document.note.type not in RECORDS]
    ids = [document.note.id for document in documents]
    # What each note's list is worked out from.
    bases = [f"{document.note.revision}:{queue.vectors.model}:{_RECIPE}" for document in documents]
    with open_catalog(queue.workspace) as catalog:
        stored = topics.all_nearest(catalog)
        earlier = [stored.get(note_id, ("", [])) for note_id in ids]
        changed = np.flatnonzero([old_basis != basis for (old_basis, _), basis in zip(earlier, bases, strict=True)])
        gone = stored.keys() - ids
        if len(changed) == 0 and not gone:
            return
        vectors = embedder.note_scale.centred(queue.vectors.centroids([document.number for document in documents]))
        changed_or_gone = gone | {ids[position] for position in changed}
        old_lists = [neighbours for _, neighbours in earlier]
        due = _due_positions(vectors, old_lists, changed, changed_or_gone)
        new_lists = {}
        for position, others, cosines in nearest_rows(vectors, due):
            new_lists[ids[position]] = (bases[position], _neighbours(ids, others, cosines))
        topics.set_nearest(catalog, new_lists, gone)


def nearest_rows(vectors: Floats, positions: Integers) -> Iterator[tuple[int, Integers, Floats]]:
    """Yields each of these positions with those of its nearest other vectors, and their cosines, in no order."""
    for members, candidates in _cells(vectors, positions):
        count = min(_NEAREST, len(candidates) - 1)
        for block, cosines in _cosines(vectors, members, candidates):
            best_columns = np.argpartition(-cosines, count, axis=1)[:, :count]
            best_cosines = np.take_along_axis(cosines, best_columns, axis=1)
            yield from zip(block.tolist(), candidates[best_columns], best_cosines, strict=True)


def _cells(vectors: Floats, positions: Integers) -> Iterator[tuple[Integers, Integers]]:
    """Groups of these positions, each with the sorted positions that it is compared with, its own included."""
    if len(positions) * len(vectors) <= _MOST_PAIRS:
        yield positions, np.arange(len(vectors))
        return
    centres = _cell_centres(vectors)
    ranked_cells = _nearest_cells(vectors, centres)
    home_cells = ranked_cells[positions, 0]
    for cell in np.unique(home_cells):
        yield positions[home_cells == cell], np.flatnonzero((ranked_cells == cell).any(axis=1))


def _cell_centres(vectors: Floats) -> Floats:
    """A few rounds of k-means, from evenly spaced notes, so that the result is the same each time."""
    centres = vectors[::_NOTES_PER_CELL]
    for _ in range(_CLUSTERING_ROUNDS):
        home_cells = _nearest_cells(vectors, centres)[:, 0]
        sums = [vectors[home_cells == cell].sum(axis=0) for cell in np.unique(home_cells)]
        centres = unit(np.stack(sums))
    return centres


def _nearest_cells(vectors: Floats, centres: Floats) -> Integers:
    """A row for each vector, with the numbers of its cells, the nearest first."""
    blocks = []
    for start in range(0, len(vectors), _BLOCK):
        cosines = vectors[start : start + _BLOCK] @ centres.T
        blocks.append(np.argsort(-cosines, axis=1)[:, :_CELLS_PER_NOTE].copy())
    return np.concatenate(blocks)


def _due_positions(
    vectors: Floats, old_lists: list[_Neighbours], changed: Integers, changed_or_gone: set[str]
) -> Integers:
    """A note's list is due if it has changed, if one on its list has, or if a changed note now belongs on the list."""
    is_due = np.array([_is_outdated(neighbours, changed_or_gone) for neighbours in old_lists], bool)
    is_due[changed] = True
    if len(changed) * len(vectors) > _MOST_PAIRS:
        # It is quicker to make all lists anew than to find out which ones need it.
        is_due[:] = True
    if not is_due.all():
        thresholds = np.array([_similarity_to_beat(neighbours) for neighbours in old_lists])
        for _, cosines in _cosines(vectors, changed, np.arange(len(vectors))):
            is_due |= cosines.max(axis=0) > thresholds
    has_vector = vectors.any(axis=1)
    return np.flatnonzero(is_due & has_vector)


def _is_outdated(neighbours: _Neighbours, changed_or_gone: set[str]) -> bool:
    return not neighbours or any(other in changed_or_gone for other, _ in neighbours)


def _similarity_to_beat(neighbours: _Neighbours) -> float:
    if len(neighbours) != _NEAREST:
        return -1
    _, farthest = neighbours[-1]
    return farthest


def _neighbours(ids: list[str], others: Integers, similarities: Floats) -> _Neighbours:
    neighbours = []
    for other, similarity in zip(others.tolist(), similarities.tolist(), strict=True):
        neighbours.append((ids[other], round(similarity, 3)))
    return sorted(neighbours, key=lambda neighbour: (-neighbour[1], neighbour[0]))


def _cosines(vectors: Floats, positions: Integers, candidates: Integers) -> Iterator[tuple[Integers, Floats]]:
    """Blocks of these positions, each with its cosines to the candidates. A note's cosine to itself is set to -1."""
    candidate_vectors = vectors if len(candidates) == len(vectors) else vectors[candidates]
    for start in range(0, len(positions), _BLOCK):
        block = positions[start : start + _BLOCK]
        cosines = vectors[block] @ candidate_vectors.T
        cosines[np.arange(len(block)), np.searchsorted(candidates, block)] = -1
        yield block, cosines
