"""What the graph adds to a search: successors in place of superseded notes, and the neighbours of strong hits."""

import math
from collections.abc import Iterable

from cm_core.model import relations
from cm_core.model.query import Filter
from cm_core.search.documents import Document
from cm_core.search.note_lookup import NoteLookup
from cm_core.search.scoring import Found, Scorer

_SEEDS, _STRONG, _NEAR_THE_BEST = 3, 0.4, 0.8
# Each neighbour of a note with more edges than this gets less.
_FEW_EDGES = 5
_NEW_PER_SEED = 20


class Expansion:
    """`found` holds one corpus's results by id, and is changed in place."""

    def __init__(self, scorer: Scorer, notes: NoteLookup, wanted: Filter, found: list[Found]) -> None:
        self._scorer, self._notes, self._wanted = scorer, notes, wanted
        self.found: dict[str, Found] = {}
        for each in found:
            # A note with text in <private> tags has two documents.
            other = self.found.get(each.document.note.id)
            if other is None or each.score > other.score:
                self.found[each.document.note.id] = each

    def replace_superseded(self) -> None:
        """A note that is not valid on the day asked for hands its score to the one that is."""
        stale = [each for each in self.found.values() if not self._wanted.admits(each.document.note)]
        heirs = [(old, self._heirs(old.document.note.id)) for old in stale if old.channels]
        self._include(heir for _, documents in heirs for heir in documents)
        for old, documents in heirs:
            for heir in (self.found[document.note.id] for document in documents):
                if old.score > heir.score or not heir.channels:
                    heir.move("graph", max(old.score, heir.score))
                    heir.instead_of = old.document.note.id
                    heir.gate, heir.passage = max(old.gate, heir.gate), old.passage
                    _credit(heir)
        for old in stale:
            del self.found[old.document.note.id]

    def add_neighbours(self, query: str, best: float) -> None:
        """A neighbour's score moves part of the way towards its seed's, so it never passes the hit that brought it."""
        ranked = sorted((each for each in self.found.values() if each.channels), key=lambda each: -each.score)
        strong = [each for each in ranked[:_SEEDS] if each.score >= max(_STRONG, _NEAR_THE_BEST * best)]
        seeds = {each.document.note.id: each.score for each in strong}
        seeds |= {entity: max(seeds.get(entity, 0), _NEAR_THE_BEST * best, _STRONG) for entity in self._named(query)}
        pulls: list[tuple[str, float, float]] = []
        for seed, score in seeds.items():
            weights: dict[str, float] = {}
            for edge in self._notes.linked(seed):
                if edge.weight > 0 and not edge.relation.startswith("supersede"):
                    weights.setdefault(edge.other, min(edge.weight, 1))
            share = self._scorer.weights.graph / math.sqrt(max(1, len(weights) / _FEW_EDGES))
            self._include(self._admitted(weights.keys())[:_NEW_PER_SEED])
            pulls += ((other, score, share * weight) for other, weight in weights.items() if other in self.found)
        own = {other: self.found[other].score for other, _, _ in pulls}
        for other, score, share in pulls:
            if score > own[other]:
                found = self.found[other]
                found.move("graph", max(found.score, own[other] + min(share, 0.95) * (score - own[other])))
                _credit(found)

    def _heirs(self, note_id: str) -> list[Document]:
        for relation in (relations.SUPERSEDED_BY, *[relations.SUPERSEDES] * bool(self._wanted.as_of)):
            seen, level = {note_id}, [note_id]
            while level:
                level = [o for each in level for o in self._notes.related(each, relation) if o not in seen]
                seen.update(level)
                if heirs := self._admitted(level):
                    return heirs
        return []

    def _named(self, query: str) -> list[str]:
        """The entities and people whose name or alias stands in the query."""
        return [note.id for note in self._notes.named_in(query)][:_SEEDS]

    def _admitted(self, ids: Iterable[str]) -> list[Document]:
        documents = filter(None, map(self._scorer.corpus.by_id.get, ids))
        return [document for document in documents if self._wanted.admits(document.note)]

    def _include(self, documents: Iterable[Document]) -> None:
        for each in self._scorer.openings(d for d in documents if d.note.id not in self.found):
            self.found[each.document.note.id] = each


def _credit(found: Found) -> None:
    if "graph" not in found.channels:
        found.channels.append("graph")
