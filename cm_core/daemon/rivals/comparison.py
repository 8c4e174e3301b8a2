"""Finds and stores the pairs of some notes or messages of one workspace."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import groupby

from cm_core.daemon.indexer.embedding_queue import EmbeddingQueue
from cm_core.index.corpus import IndexedCorpus
from cm_core.search.documents import Document
from cm_core.search.rivals import of_notes, statements
from cm_core.search.rivals.of_notes import Judged, Match
from cm_core.search.rivals.statements import Place, Statement
from cm_core.search.rivals.verdict import Comparer
from cm_core.store.catalog import pairs
from cm_core.store.catalog.catalog import Catalog
from cm_core.store.git.saving_order import SavingOrder


class Comparison:
    """The index is locked only while matches are looked for, and not while the cross-encoder reads them."""

    def __init__(
        self, catalog: Catalog, notes: EmbeddingQueue, messages: EmbeddingQueue | None, comparer: Comparer
    ) -> None:
        self._catalog = catalog
        self._notes = notes
        self._messages = messages
        self._comparer = comparer
        self._saving_order = SavingOrder(catalog.workspace)

    def of_indexed(self, queue: EmbeddingQueue, documents: Sequence[Document]) -> None:
        """Compares notes, or runs of messages, that are in the index."""
        matches = []
        for document in documents:
            own = self._statements_of(queue, document)
            if queue.has_messages:
                for _, of_message in groupby(own, key=lambda statement: statement.place.turn):
                    matches += self._earlier_matches(list(of_message), self._is_before)
            elif own:
                matches += self._earlier_matches(own, self._is_before)
                matches += self._later_matches(own)
        self._store(documents, of_notes.judge(matches, self._comparer))

    def matches_of_new(self, own: Sequence[Statement]) -> list[Match]:
        """For a note that has just been saved, and may not be in the index yet. No other is newer."""
        return self._earlier_matches(own, lambda earlier, later: earlier.moment <= later.moment)

    def judge_new(self, matches: Sequence[Match]) -> list[Judged]:
        judged = of_notes.judge(matches, self._comparer)
        self._store([], judged)
        return judged

    def _statements_of(self, queue: EmbeddingQueue, document: Document) -> list[Statement]:
        with queue.partition.lock.shared():
            if not self._notes.partition.documents or queue.partition.documents.get(document.number) is not document:
                return []
            return statements.read(_corpus(queue), of_notes.places_in(document), self._comparer.scale)

    def _earlier_matches(self, own: Sequence[Statement], is_before: Callable[[Place, Place], bool]) -> list[Match]:
        with self._notes.partition.lock.shared():
            notes = _corpus(self._notes)
            return of_notes.earlier_matches(own, notes, self._comparer.scale, lambda at: is_before(at, own[0].place))

    def _later_matches(self, own: Sequence[Statement]) -> list[Match]:
        """For a note that was edited, restored or dated back. What is still to be compared will find it by itself."""

        def is_later(place: Place, *, of_messages: bool) -> bool:
            is_compared = pairs.is_compared(self._catalog, place.document.path, of_messages=of_messages)
            return is_compared and self._is_before(own[0].place, place)

        matches = []
        for queue in (self._notes, self._messages):
            if queue:
                with queue.partition.lock.shared():
                    is_wanted = partial(is_later, of_messages=queue.has_messages)
                    matches += of_notes.later_matches(own, _corpus(queue), self._comparer.scale, is_wanted)
        return matches

    def _is_before(self, first: Place, second: Place) -> bool:
        if first.moment != second.moment or first.turn or second.turn:
            return first.moment < second.moment
        return self._saving_order.is_before(first.document.note, second.document.note)

    def _store(self, documents: Sequence[Document], judged: list[Judged]) -> None:
        found = []
        for judgement in judged:
            if pair := judgement.pair:
                earlier = judgement.match.earlier.place.document.note
                later = judgement.match.later.place.document.note
                found.append(pairs.Found(pair, earlier.revision, later.revision))
        if documents or found:
            pairs.store(self._catalog, [document.note.id for document in documents], found)


def _corpus(queue: EmbeddingQueue) -> IndexedCorpus:
    return IndexedCorpus(queue.vectors, has_messages=queue.has_messages)
