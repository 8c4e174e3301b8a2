"""What the graph adds to a search: successors in place of superseded notes, and the neighbours of strong hits."""

import math
from collections.abc import Iterable
from functools import cache
from itertools import islice
from typing import NamedTuple

from cm_core.model import relations
from cm_core.model.query import Filter
from cm_core.search.documents import Document
from cm_core.search.note_lookup import NoteLookup
from cm_core.search.scored import Scored
from cm_core.search.scoring.scorer import Scorer

# A seed is a note whose neighbours are lifted. There are up to this many hits, and as many entities named in the query.
_MOST_SEEDS = 3
# The neighbours of a weak hit would be noise, so a seed needs both this score, and this share of the best hit's.
_LEAST_SEED_SCORE = 0.4
_LEAST_SHARE_OF_BEST = 0.8
# Each neighbour of a seed with more edges than this gets less, because a hub says little about any one of them.
_FEW_EDGES = 5
# Each neighbour that is no result yet has to be fetched and scored, and a hub can have thousands.
_NEW_NEIGHBOURS_PER_SEED = 20
# A neighbour moves at most this share of the way to its seed, so it stays behind it whatever the settings are.
_LARGEST_PULL = 0.95
# A hit also lifts the other notes about this many of its entities, unless an entity has more edges than so many.
_ENTITIES_PER_SEED = 3
_MOST_EDGES_OF_A_BRIDGE = 30


class _Pull(NamedTuple):
    """Moves a neighbour's score by a share of the way towards that of a seed."""

    neighbour: Scored
    seed_score: float
    share: float


class Expansion:
    """Changes the results of one corpus of notes. `results` has them by their notes' ids."""

    def __init__(self, scorer: Scorer, lookup: NoteLookup, note_filter: Filter, results: list[Scored]) -> None:
        self.lookup = lookup
        self._edges_of = cache(lookup.linked)
        self._scorer = scorer
        self._filter = note_filter
        self.results: dict[str, Scored] = {}
        for result in results:
            # A note with text in <private> tags has two documents. The better one counts.
            other = self.results.get(result.document.note.id)
            if other is None or result.score > other.score:
                self.results[result.document.note.id] = result

    def replace_superseded(self) -> None:
        """Removes the notes that are not valid on the day asked for. Each hands its score to the one that is."""
        invalid = [result for result in self.results.values() if not self._filter.admits(result.document.note)]
        handovers: list[tuple[Scored, Document]] = []
        for old in invalid:
            if old.channels:
                for replacement in self._replacements(old.document.note.id):
                    handovers.append((old, replacement))
        self._include([replacement for _, replacement in handovers])
        for old, replacement in handovers:
            _hand_over(old, self.results[replacement.note.id])
        for old in invalid:
            del self.results[old.document.note.id]

    def add_neighbours(self, query: str, best_score: float) -> None:
        """Lifts the notes that are linked to a strong hit, or to an entity that the query names.

        A neighbour's score moves part of the way towards its seed's, so it never passes the hit that brought it.
        A note about the same entity as a hit counts as its neighbour: "Our landlord is Müller" leads to "Müller is
        away". Of several seeds, the one that lifts a note furthest counts. `best_score` is the highest of all
        workspaces.
        """
        pulls: list[_Pull] = []
        for seed_id, seed_score in self._seeds(query, best_score).items():
            pulls += self._pulls(seed_id, seed_score)
            for entity_id in self._entities_of(seed_id):
                pulls += self._pulls(entity_id, seed_score)
        scores_before = {pull.neighbour: pull.neighbour.score for pull in pulls}
        for neighbour, seed_score, share in pulls:
            before = scores_before[neighbour]
            if seed_score > before:
                lifted = before + min(share, _LARGEST_PULL) * (seed_score - before)
                neighbour.move("graph", max(neighbour.score, lifted))
                neighbour.add_channel("graph")

    def _seeds(self, query: str, best_score: float) -> dict[str, float]:
        """The seeds' scores by their ids. An entity that the query names has at least the score that a seed needs."""
        least_score = max(_LEAST_SEED_SCORE, _LEAST_SHARE_OF_BEST * best_score)
        hits = [result for result in self.results.values() if result.channels]
        hits.sort(key=lambda hit: -hit.score)
        seeds = {hit.document.note.id: hit.score for hit in hits[:_MOST_SEEDS] if hit.score >= least_score}
        for entity in self.lookup.named_in(query)[:_MOST_SEEDS]:
            seeds.setdefault(entity.id, least_score)
        return seeds

    def _entities_of(self, note_id: str) -> list[str]:
        """The ids of the entities that a note is about, without those that very many notes are."""
        linked_ids = [edge.other for edge in self._edges_of(note_id) if edge.outgoing and edge.weight > 0]
        documents = filter(None, map(self._scorer.corpus.by_id.get, linked_ids))
        entities = [document.note for document in documents if document.note.type in ("entity", "person")]
        telling = (
            entity.id
            for entity in entities
            if not self.lookup.has_more_edges(entity.id, _MOST_EDGES_OF_A_BRIDGE) and self.lookup.still_shows(entity)
        )
        return list(islice(telling, _ENTITIES_PER_SEED))

    def _pulls(self, seed_id: str, seed_score: float) -> list[_Pull]:
        """Brings a seed's neighbours into the results, and returns how it pulls at each."""
        edge_weights = self._edge_weights(seed_id)
        self._include(self._admitted(edge_weights)[:_NEW_NEIGHBOURS_PER_SEED])
        crowding = max(1, len(edge_weights) / _FEW_EDGES)
        share = self._scorer.weights.graph / math.sqrt(crowding)
        pulls = []
        for neighbour_id, edge_weight in edge_weights.items():
            if neighbour_id in self.results:
                pulls.append(_Pull(self.results[neighbour_id], seed_score, share * edge_weight))
        return pulls

    def _edge_weights(self, note_id: str) -> dict[str, float]:
        """The weight, up to 1, of a note's first edge to each neighbour.

        Succession is for `replace_superseded`. An entity that the note only mentions says nothing by itself.
        """
        weights: dict[str, float] = {}
        for edge in self._edges_of(note_id):
            if edge.weight > 0 and not edge.relation.startswith("supersede") and edge.relation != relations.MENTIONS:
                weights.setdefault(edge.other, min(edge.weight, 1))
        return weights

    def _replacements(self, note_id: str) -> list[Document]:
        """The valid notes that succeed this one. For a day in the past, they may also precede it."""
        replacements = self._nearest_admitted(note_id, relations.SUPERSEDED_BY)
        if not replacements and self._filter.as_of:
            return self._nearest_admitted(note_id, relations.SUPERSEDES)
        return replacements

    def _nearest_admitted(self, note_id: str, relation: str) -> list[Document]:
        """Follows a relation step by step, until it reaches notes that the filter admits."""
        seen = {note_id}
        frontier = [note_id]
        while frontier:
            reached: list[str] = []
            for current in frontier:
                reached += [other for other in self.lookup.related(current, relation) if other not in seen]
            if admitted := self._admitted(reached):
                return admitted
            seen.update(reached)
            frontier = reached
        return []

    def _admitted(self, note_ids: Iterable[str]) -> list[Document]:
        documents = [self._scorer.corpus.by_id.get(note_id) for note_id in note_ids]
        return [document for document in documents if document and self._filter.admits(document.note)]

    def _include(self, documents: list[Document]) -> None:
        """Scores those of the documents that are no results yet, and adds them."""
        missing = [document for document in documents if document.note.id not in self.results]
        for result in self._scorer.score_openings(missing):
            self.results[result.document.note.id] = result


def _hand_over(old: Scored, replacement: Scored) -> None:
    """Lets a note take the place of the one that it replaces, unless it is as good a hit by itself."""
    if old.score > replacement.score or not replacement.channels:
        replacement.move("graph", max(old.score, replacement.score))
        replacement.add_channel("graph")
        replacement.instead_of = old.document.note.id
        replacement.strength = max(old.strength, replacement.strength)
        # The cross-encoder should read the text that matched.
        replacement.excerpt = replacement.excerpt._replace(passage=old.excerpt.passage)
