"""Finds the rivals and duplicates of notes. The embedder picks close statements, and the cross-encoder reads them.

The thresholds were measured for the default models, by bench/rivals.py.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from cm_core.model.note import Note
from cm_core.model.pair import DUPLICATE, RIVAL, Pair
from cm_core.search.corpus import Corpus
from cm_core.search.documents import Analysis, Document, Floats, chunk_key
from cm_core.search.meaning import Scale
from cm_core.search.rivals import odds, statements
from cm_core.search.rivals.statements import Place, Statement
from cm_core.search.rivals.verdict import Comparer, Verdict
from cm_core.text import word_overlap
from cm_core.text.changes import words

# Of a long note, only this many chunks look for earlier statements. A later statement finds any of its chunks.
CHUNKS_COMPARED = 8

_CHUNKS_FETCHED = 40
_LEAST_SIMILARITY = 0.2
_MOST_MATCHES = 4
# No match is this much less similar than the closest.
_MOST_BEHIND = 0.15
# Among many notes some are always close. A match has to be this much closer than the one at this rank.
_LEAST_LEAD = 0.03
_RANK_OF_CROWD = 8
# The crowd's similarity in a workspace with fewer notes than that.
_USUAL_CROWD = 0.2

# From this chance on, a save names the earlier note. The agent then decides, and has just heard the reason.
_WORTH_NAMING = 0.03
# While there is no verdict, the similarity has to be this high.
_WORTH_NAMING_UNREAD = 0.35
# From this chance on, a pair is kept. A search marks it if its query speaks for it too.
_WORTH_KEEPING = 0.25
_SURE_OF_DUPLICATE = 0.45
# Only texts that are this similar need their titles to be told apart.
_TEXTS_ALIKE = 0.6
# Read with their titles, the cross-encoder must still find two notes this likely to be rivals or duplicates.
_LEAST_WITH_TITLES = 0.05
# Two long notes need this share of their titles' words in common.
_LEAST_SHARE_OF_TITLE = 0.6
# Most messages are tasks and questions, so one has to be closer, and the chance higher.
_LEAST_SIMILARITY_OF_MESSAGE = 0.4
_SURE_OF_MESSAGE = 0.75


class Match(NamedTuple):
    """Two statements that are close in meaning."""

    earlier: Statement
    later: Statement
    # See `odds.Features`.
    behind: float = 0
    lead: float = 0

    @property
    def similarity(self) -> float:
        return self.earlier.similarity(self.later)

    def features(self, verdict: Verdict) -> odds.Features:
        texts = (self.earlier.text, self.later.text)
        return odds.features(*texts, verdict, similarity=self.similarity, behind=self.behind, lead=self.lead)


class Judged(NamedTuple):
    match: Match
    chances: Verdict

    @property
    def pair(self) -> Pair | None:
        """The two as rivals or duplicates, if that is likely enough."""
        earlier = self.match.earlier.place
        later = self.match.later.place
        ends, same = self.chances
        if same >= _SURE_OF_DUPLICATE and _is_one_statement(earlier.document) and _is_one_statement(later.document):
            kind = DUPLICATE
            chance = same
        elif ends >= (_SURE_OF_MESSAGE if later.turn else _WORTH_KEEPING):
            kind = RIVAL
            chance = ends
        else:
            return None
        confidence = round(chance, 3)
        return Pair(kind, earlier.id, later.id, confidence, earlier.position, later.document.note.id, later.position)


def places_in(document: Document) -> list[Place]:
    """Where the statements stand with which a note, or a run of messages, looks for others."""
    if document.turns:
        places = [Place(document, position) for position in range(document.chunks)]
        return [place for place in places if _can_be_later(place)]
    if not statements.states_facts(document):
        return []
    return [Place(document, position) for position in range(min(document.chunks, CHUNKS_COMPARED))]


def statements_of_new(analysis: Analysis, vectors: Floats) -> list[Statement]:
    """Those of a note that is not in the index. `vectors` has a centred row for each of its first chunks."""
    texts = {chunk_key(analysis.document.number, position): text for position, text in enumerate(analysis.texts)}
    places = places_in(analysis.document)
    return [statements.statement_at(place, texts, vector) for place, vector in zip(places, vectors, strict=False)]


def earlier_matches(
    own: Sequence[Statement], notes: Corpus, scale: Scale, is_earlier: Callable[[Place], bool]
) -> list[Match]:
    """The earlier notes that are closest to the statements of one note or message."""

    def is_wanted(place: Place) -> bool:
        return _can_be_earlier(place) and _are_independent(place, own[0].place) and is_earlier(place)

    return _closest([Match(other, statement) for statement, other in _neighbours(own, notes, scale, is_wanted)])


def later_matches(
    own: Sequence[Statement], corpus: Corpus, scale: Scale, is_later: Callable[[Place], bool]
) -> list[Match]:
    """The later notes or messages that are closest to the statements of one note."""
    if not own or not _can_be_earlier(own[0].place):
        return []

    def is_wanted(place: Place) -> bool:
        return _can_be_later(place) and _are_independent(own[0].place, place) and is_later(place)

    return _closest([Match(statement, other) for statement, other in _neighbours(own, corpus, scale, is_wanted)])


def judge(matches: Sequence[Match], comparer: Comparer) -> list[Judged]:
    verdicts = comparer.compare([(match.earlier.text, match.later.text) for match in matches])
    judged = []
    for match, verdict in zip(matches, verdicts, strict=True):
        judged.append(Judged(match, odds.chances(match.features(verdict))))
    return [judgement for judgement in judged if not _titles_disagree(judgement, comparer)]


def _titles_disagree(judged: Judged, comparer: Comparer) -> bool:
    """Whether the titles show that two texts, such as "It runs on port 80", are about different things.

    They are read only in this second step, since one such as "Notes" or "March" would hide a real change.
    """
    earlier = judged.match.earlier
    later = judged.match.later
    if not earlier.title or not later.title or max(judged.chances) < _WORTH_NAMING:
        return False
    if not _is_one_statement(earlier.place.document) and not _is_one_statement(later.place.document):
        # Long notes from one template, such as bug reports, have many passages that differ only in a value.
        return word_overlap.share_kept(earlier.title, later.title) < _LEAST_SHARE_OF_TITLE
    if judged.match.similarity < _TEXTS_ALIKE or words.FROM_NOW.search(later.text) or words.tells_of_change(later.text):
        return False
    if _is_named_in(earlier, later) or _is_named_in(later, earlier):
        return False
    (with_titles,) = comparer.compare([(earlier.with_title, later.with_title)])
    return sum(with_titles) < _LEAST_WITH_TITLES


def _is_named_in(statement: Statement, other: Statement) -> bool:
    """Whether the other has every keyword of this one's title."""
    return word_overlap.share_kept(statement.title, other.with_title) == 1


def worth_naming(judged: Sequence[Judged], *, is_thought: bool = False) -> list[Note]:
    """The earlier notes that a save names as its rivals, the likeliest first.

    Loose thoughts are fragments, any two of which have a small chance, and whoever jots one down decides nothing.
    """
    least = _WORTH_KEEPING if is_thought else _WORTH_NAMING
    likeliest_first = sorted(judged, key=lambda judgement: -judgement.chances.ends)
    return [match.earlier.place.document.note for match, chances in likeliest_first if chances.ends >= least]


def worth_naming_unread(matches: Sequence[Match]) -> list[Note]:
    """The same while the cross-encoder is still being loaded: the closest note, if it is close enough."""
    return [match.earlier.place.document.note for match in matches[:1] if match.similarity >= _WORTH_NAMING_UNREAD]


def _neighbours(
    own: Sequence[Statement], corpus: Corpus, scale: Scale, is_wanted: Callable[[Place], bool]
) -> list[tuple[Statement, Statement]]:
    """Each of the statements with each wanted one near it."""
    neighbours = []
    for statement in own:
        if statement.is_bare_name:
            continue
        places = [Place.of(corpus, key) for key, _ in corpus.nearest(statement.vector, _CHUNKS_FETCHED, None)]
        others = statements.read(corpus, [place for place in places if is_wanted(place)], scale)
        neighbours += [(statement, other) for other in others if not other.is_bare_name]
    return neighbours


def _closest(matches: list[Match]) -> list[Match]:
    """The few matches that stand out, with only the closest statements of any two notes."""
    by_ids: dict[tuple[str, str], Match] = {}
    for match in sorted(matches, key=lambda match: -match.similarity):
        by_ids.setdefault((match.earlier.place.id, match.later.place.id), match)
    ranked = list(by_ids.values())
    if not ranked:
        return []
    best = ranked[0].similarity
    crowd = ranked[_RANK_OF_CROWD - 1].similarity if len(ranked) >= _RANK_OF_CROWD else _USUAL_CROWD
    floor = _LEAST_SIMILARITY_OF_MESSAGE if ranked[0].later.place.turn else _LEAST_SIMILARITY
    least = max(floor, best - _MOST_BEHIND, crowd + _LEAST_LEAD)
    closest = [match for match in ranked[:_MOST_MATCHES] if match.similarity >= least]
    return [match._replace(behind=best - match.similarity, lead=match.similarity - crowd) for match in closest]


def _can_be_earlier(place: Place) -> bool:
    return statements.states_facts(place.document) and statements.is_in_force(place.document.note)


def _can_be_later(place: Place) -> bool:
    return place.is_by_person if place.turn else statements.states_facts(place.document)


def _are_independent(earlier: Place, later: Place) -> bool:
    """A note is no rival of itself, of its parent, of its sources, or of another part of the same document."""
    first = earlier.document.note
    second = later.document.note
    if first.id in (later.id, second.parent, second.conflict_of, *second.source_ids):
        return False
    if later.id in (first.parent, first.conflict_of, *first.source_ids):
        return False
    are_siblings = first.parent is not None and first.parent == second.parent
    return not (are_siblings and first.source is not None and first.source == second.source)


def _is_one_statement(document: Document) -> bool:
    return not document.turns and document.chunks - document.body <= 1
