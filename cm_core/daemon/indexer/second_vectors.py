"""Makes the vectors of a second model, beside those that a partition's queue keeps up to date."""

from collections.abc import Callable, Iterable

from cm_core.index.vectors import Vectors
from cm_core.search.documents import Document, Floats

_DOCUMENTS_PER_GROUP = 200

Embed = Callable[[list[str]], Iterable[Floats]]


def unfinished(vectors: Vectors) -> list[Document]:
    """The documents that lack some of these vectors."""
    partition = vectors.partition
    with partition.lock.shared():
        numbers = sorted(partition.documents.keys() - vectors.embedded(partition.documents))
        return [partition.documents[number] for number in numbers]


def make(vectors: Vectors, documents: list[Document], embed: Embed, chunks_per_step: int) -> None:
    """Embeds those of the documents that have not changed meanwhile. Each step is stored at once."""
    for start in range(0, len(documents), _DOCUMENTS_PER_GROUP):
        _make_for_group(vectors, documents[start : start + _DOCUMENTS_PER_GROUP], embed, chunks_per_step)


def _make_for_group(vectors: Vectors, group: list[Document], embed: Embed, chunks_per_step: int) -> None:
    partition = vectors.partition
    while True:
        # Under the lock, so that a note cannot change between the look at it and the reading of its text.
        with partition.lock:
            unchanged = [document for document in group if partition.documents.get(document.number) is document]
            numbers = [document.number for document in unchanged]
            missing = dict(vectors.unembedded(numbers, chunks_per_step))
            if not missing:
                vectors.finish(numbers)
                return
        vectors.add(list(missing), embed(list(missing.values())))
