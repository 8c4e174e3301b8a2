"""Works out each note's nearest neighbours, for as few notes as a change allows."""

from collections.abc import Iterator

import numpy as np

from cm_core.daemon.indexer.embedding_queue import EmbeddingQueue
from cm_core.model.vocab import RECORDS
from cm_core.search.documents import Floats, Integers
from cm_core.store.catalog import catalog as catalogs
from cm_core.store.catalog import topics

_NEAREST = 5
_BLOCK = 256


def refresh(queue: EmbeddingQueue) -> None:
    if queue.embedder is None:
        return
    with queue.partition.lock:
        documents = [each for _, each in sorted(queue.partition.by_id.items()) if each.note.type not in RECORDS]
    ids = [document.note.id for document in documents]
    bases = [f"{document.note.revision}:{queue.vectors.model}" for document in documents]
    with catalogs.opened(queue.workspace) as catalog:
        stored = topics.all_nearest(catalog)
        changed = np.flatnonzero([stored.get(each, ("",))[0] != basis for each, basis in zip(ids, bases, strict=True)])
        gone = stored.keys() - ids
        if not len(changed) and not gone:
            return
        vectors = queue.vectors.centroids([document.number for document in documents])
        moved = gone | {ids[position] for position in changed}
        lists = [stored.get(each, ("", []))[1] for each in ids]
        due = np.array([not others or any(other in moved for other, _ in others) for others in lists], bool)
        due[changed] = True
        farthest = np.array([others[-1][1] if len(others) == _NEAREST else -1 for others in lists])
        for _, cosines in () if due.all() else _cosines(vectors, changed):
            due |= queue.embedder.similarity(cosines.max(axis=0)) > farthest
        results = {}
        for block, cosines in _cosines(vectors, np.flatnonzero(due & vectors.any(axis=1))):
            for position, row in zip(block, queue.embedder.similarity(cosines), strict=True):
                best = np.argpartition(-row, min(_NEAREST, len(row) - 1))[:_NEAREST]
                others = [(ids[other], round(float(row[other]), 3)) for other in best if other != position]
                results[ids[position]] = (bases[position], sorted(others, key=lambda each: (-each[1], each[0])))
        topics.set_nearest(catalog, results, gone)


def _cosines(vectors: Floats, positions: Integers) -> Iterator[tuple[Integers, Floats]]:
    for start in range(0, len(positions), _BLOCK):
        block = positions[start : start + _BLOCK]
        cosines = vectors[block] @ vectors.T
        cosines[np.arange(len(block)), block] = -1
        yield block, cosines
