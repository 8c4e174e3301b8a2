"""Puts before each hit the later statements that may have replaced it."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial

from cm_core.model.note import Note
from cm_core.model.pair import Pair, rivals_first
from cm_core.model.query import Query, status_on
from cm_core.search.corpus import Corpus
from cm_core.search.documents import position_of
from cm_core.search.note_lookup import NoteLookup, Scope
from cm_core.search.rivals.of_messages import MessageRivals
from cm_core.search.rivals.statements import Place
from cm_core.search.rivals.verdict import Comparer, logit
from cm_core.search.scored import Excerpt, Scored
from cm_core.text import date_mentions, word_overlap
from cm_core.text.pasted import outline

# Of a note's rivals, only this many come along, the surest.
_MOST_RIVALS = 2
# A long note is often found for something else. Its rival comes if it is about the chunk shown, or one this near.
_CHUNKS_APART = 1
# A time counts as asked for within this many characters. Further in, it is probably part of a pasted log.
_QUERY_START = 200

# A sure rival comes along whatever the query is. For any other, the query has a say.
# These were fitted on the tuning notes of bench/rivals.py.
_BIAS = 0.8
_PER_LOGIT = 0.9
# For what the later scores less by meaning. Keywords say nothing, since a question echoes the words that it knows.
_PER_LOSS = -2.75


class Rivals:
    """The rivals of the results of one query."""

    def __init__(self, scopes: Sequence[Scope], results: list[Scored], query: Query, comparer: Comparer | None) -> None:
        self._results = results
        self._query = query.text
        self._filter = query.filter
        self._notes = {lookup.workspace.name: corpus for corpus, lookup in scopes if not corpus.has_messages}
        self._messages = {lookup.workspace.name: corpus for corpus, lookup in scopes if corpus.has_messages}
        self._lookups = {lookup.workspace.name: lookup for _, lookup in scopes}
        self._of_messages = None
        # Who asks what was said in March does not want to hear of July first.
        if comparer and self._messages and not date_mentions.asked(query.text[:_QUERY_START], query.filter.today):
            self._of_messages = MessageRivals(query.text, results, self._corpus_of, comparer)

    def before(self, chosen: Iterable[Scored]) -> Iterator[Scored]:
        """Yields the chosen results, each after its rivals. So wherever the list is cut, none stands alone."""
        return rivals_first(chosen, self._of)

    def with_doubtful(self, chosen: Sequence[Scored], *, for_prompt: bool = False) -> list[Scored]:
        """Puts after the best result a later message that is unlikely to be its rival, but might be. It is unmarked."""
        if not chosen or chosen[0].turn is None or self._of_messages is None or self._is_work_for_report(chosen[0]):
            return list(chosen)
        best, *others = chosen
        doubtful = self._of_messages.doubtful_of(best, for_prompt=for_prompt)
        if doubtful is None or doubtful.turn is None:
            return list(chosen)
        if best.document.is_coding and not word_overlap.share_kept(self._query, doubtful.excerpt.snippet):
            # All talk about programs is somewhat alike, so there that is no reason to show a message.
            return list(chosen)
        doubtful.move("rival", best.score)
        return [best, doubtful, *(other for other in others if other is not doubtful)]

    def _of(self, result: Scored) -> list[Scored]:
        """Marks a result with its rivals. Returns those that the query's filter admits, lifted to its score."""
        if result.turn:
            rivals = self._of_message(result)
            result.rivals = tuple(rival.id for rival in rivals)
        else:
            rivals = self._of_note(result)
        for rival in rivals:
            rival.move("rival", max(rival.score, result.score))
            rival.add_channel("rival")
        return rivals

    def _of_message(self, result: Scored) -> list[Scored]:
        if self._of_messages is None or self._is_work_for_report(result):
            return []
        rivals = self._of_messages.of(result)
        return [rival for rival in rivals if rival.turn or self._lookup_of(rival).still_shows(rival.document.note)]

    def _is_work_for_report(self, result: Scored) -> bool:
        """A report asks for no value that could have changed, and any two earlier reports would pass for rivals."""
        return result.document.is_coding and outline.is_report(self._query)

    def _of_note(self, result: Scored) -> list[Scored]:
        workspace = result.document.note.workspace
        rival_ids: list[str] = []
        rivals = []
        for pair in self._lookup_of(result).unsettled_rivals(result.document.note.id):
            if len(rival_ids) == _MOST_RIVALS or not _is_about_hit(pair, result):
                continue
            if pair.later_is_message and workspace not in self._messages:
                # Only notes are asked for. The mark still tells the reader where to look.
                if not self._filter.as_of and not self._filter.until:
                    rival_ids.append(pair.later)
                continue
            place = self._place_of_later(pair, workspace)
            if place is None or not self._query_speaks_for(pair, result, place):
                continue
            rival_ids.append(place.id)
            if place.turn or self._filter.admits(place.document.note):
                rivals.append((place.moment, self._result_at(place)))
        result.rivals = tuple(rival_ids)
        rivals.sort(key=lambda moment_and_rival: moment_and_rival[0], reverse=True)
        return [rival for _, rival in rivals]

    def _query_speaks_for(self, pair: Pair, earlier: Scored, later: Place) -> bool:
        """A later value answers the query about as well as the earlier one. A look-alike does not."""
        if pair.is_sure:
            return True
        return _log_odds(pair, earlier, self._by_id.get((later.document.note.workspace, later.id))) >= 0

    def _place_of_later(self, pair: Pair, workspace: str) -> Place | None:
        """None if the caller may not see it, or if it does not hold on the day asked for."""
        if pair.later_is_message:
            document = self._messages[workspace].by_id.get(pair.later_document)
            if document is None or pair.later_position >= document.chunks:
                return None
            place = Place(document, pair.later_position)
            turn = place.turn
            return place if turn and place.id == pair.later and self._filter.admits_time(turn.at) else None
        document = self._notes[workspace].by_id.get(pair.later)
        if document is None or not self._holds(document.note, self._lookups[workspace]):
            return None
        position = max(pair.later_position, document.body)
        return Place(document, min(position, document.chunks - 1))

    def _holds(self, note: Note, lookup: NoteLookup) -> bool:
        if self._filter.as_of:
            is_valid = self._filter.is_in_time(note)
        else:
            is_valid = status_on(note, self._filter.today) == "active"
        if not is_valid or (self._filter.until and note.date > self._filter.until):
            return False
        if lookup.is_template(note) or lookup.is_conflict_copy(note):
            return False
        return self._filter.shows(note) and lookup.still_shows(note)

    def _result_at(self, place: Place) -> Scored:
        """The query's result for that note or message, or a new one. Either shows the chunk at this place."""
        result = self._by_id.get((place.document.note.workspace, place.id))
        if result is None:
            result = Scored(place.document, 0, {}, [], 0, partial(self._excerpt_at, place), place.turn)
            self._by_id[place.document.note.workspace, place.id] = result
        elif abs(position_of(result.excerpt.key) - place.position) > _CHUNKS_APART:
            result.excerpt = self._excerpt_at(place)
        return result

    def _excerpt_at(self, place: Place) -> Excerpt:
        corpora = self._messages if place.turn else self._notes
        (text,) = corpora[place.document.note.workspace].chunks([place.key]).texts
        if turn := place.turn:
            text = text.removeprefix(f"{turn.speaker}: ")
        return Excerpt(text, text, place.key)

    @cached_property
    def _by_id(self) -> dict[tuple[str, str], Scored]:
        return {(result.document.note.workspace, result.id): result for result in self._results}

    def _corpus_of(self, result: Scored) -> Corpus:
        corpora = self._messages if result.turn else self._notes
        return corpora[result.document.note.workspace]

    def _lookup_of(self, result: Scored) -> NoteLookup:
        return self._lookups[result.document.note.workspace]


def _log_odds(pair: Pair, earlier: Scored, later: Scored | None) -> float:
    """That the pair is one of rivals, now that it is known how the query has scored the two."""
    later_by_meaning = later.parts.get("vector", 0) if later else 0
    loss = max(earlier.parts.get("vector", 0) - later_by_meaning, 0)
    return _BIAS + _PER_LOGIT * logit(pair.confidence) + _PER_LOSS * loss


def _is_about_hit(pair: Pair, result: Scored) -> bool:
    document = result.document
    shown = max(position_of(result.excerpt.key), document.body)
    return abs(shown - pair.earlier_position) <= _CHUNKS_APART
