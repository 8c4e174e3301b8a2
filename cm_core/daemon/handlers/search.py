"""Answers a search, and chooses what arrives with a prompt."""

import math
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path

from cm_core.config.deadlines import stretched
from cm_core.config.home import short_hash
from cm_core.daemon import open_index
from cm_core.daemon.indexer.indexer import Indexer
from cm_core.daemon.model_use import ModelUse
from cm_core.daemon.open_index import OpenIndex
from cm_core.daemon.provider_vectors import ProviderVectors, ProviderView
from cm_core.daemon.rivals.backlog import Backlog
from cm_core.daemon.rivals.verdicts import Verdicts
from cm_core.index.database import Broken
from cm_core.model.errors import Unavailable, reason
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.progress import Report
from cm_core.model.query import Query
from cm_core.model.results.search import Hit, Hits
from cm_core.model.vocab import GLOBAL
from cm_core.ops.project import caveats
from cm_core.ops.thoughts import due
from cm_core.providers.local.reranker import Reranker
from cm_core.search import hybrid, prompt_relevance
from cm_core.search.meaning import texts_to_embed
from cm_core.search.prompt_relevance import Candidate, OwnConversation
from cm_core.search.rivals.verdict import Comparer, Verdict
from cm_core.search.scored import Scored
from cm_core.search.work.with_prompt import PromptCards, without_template
from cm_core.store.local import search_log

_PROVIDER_SECONDS = 10
# Of a prompt's time, this share may go to waiting for the index, and no part is begun after the second share.
_SHARE_FOR_OPENING = 1 / 3
_SHARE_FOR_PARTS = 0.6
_CANDIDATES_OF_EACH_KIND = 3
# A search waits until this many new notes and runs of messages have been compared, and a prompt for fewer.
_MOST_AWAITED_BY_SEARCH = 200
_MOST_AWAITED_BY_PROMPT = 4


@dataclass(frozen=True)
class _Search:
    notes: list[str]
    messages: list[str]
    query: Query
    deadline: float
    report: Report


@dataclass(frozen=True)
class _SeenIds:
    """The ids that have arrived in a session. Its state has only their hashes."""

    hashes: list[str]

    def __contains__(self, hit_id: object) -> bool:
        return short_hash(str(hit_id)) in self.hashes


@dataclass(frozen=True)
class SearchHandlers:
    indexer: Indexer
    models: ModelUse
    provider: ProviderVectors | None
    verdicts: Verdicts
    backlog: Backlog

    def search(
        self,
        report: Report,
        *,
        notes: list[str],
        messages: list[str],
        query: Query,
        patience: float | None,
        log_in: str | None,
    ) -> Hits:
        deadline = math.inf if patience is None else time.monotonic() + patience
        embedder = self.indexer.embedder.value
        if embedder and not query.vector:
            # The embedder remembers them, so the vectors are ready by the time that the index has caught up.
            for text in texts_to_embed(query.text):
                self.models.threads.submit(embedder.query, text)
        if log_in and self.indexer.settings.eval_log_searches:
            search_log.record(self.indexer.mirror(log_in).workspace, query.text)
        warnings = []
        reranker = None
        if query.deep:
            try:
                reranker = self.models.reranker(deadline, report)
            except Unavailable as error:
                warnings.append(Notice(Code.NOT_RERANKED, reason=reason(error)))
        search = _Search(notes, messages, query, deadline, report)
        # If Postgres fails under the first attempt, the second starts it again.
        with suppress(Broken):
            return self._attempt(search, reranker, warnings.copy())
        return self._attempt(search, reranker, warnings)

    def relevant(
        self,
        report: Report,
        *,
        notes: list[str],
        messages: list[str],
        query: Query,
        seen: list[str],
        session: str,
        compacted_at: float | None,
        within: float,
    ) -> list[Hit]:
        self.models.open_session(session)
        began = time.monotonic()
        deadline = began + within * _SHARE_FOR_OPENING
        candidates: list[Candidate] = []
        catch_up = partial(self._catch_up, notes, _MOST_AWAITED_BY_PROMPT, deadline, report)
        with open_index.opened(self.indexer, notes, messages, query.filter, deadline, report, catch_up) as index:
            if index.embedder is None:
                raise Unavailable("the model is not ready")
            comparer = self._comparer(index, began + within * _SHARE_FOR_PARTS, report, [])
            own = OwnConversation(session, compacted_at)
            parts = [replace(query, text=text) for text in prompt_relevance.queries(query.text)]
            meanings = [index.meaning(part, self.models.threads) for part in parts]
            cards = self._cards_for_prompt(index, query, own)
            rivals_by_part = []
            for part, meaning in zip(parts, meanings, strict=True):
                if candidates and time.monotonic() > began + within * _SHARE_FOR_PARTS:
                    break
                ranked = hybrid.ranked(index.scopes, part, meaning)
                rivals_by_part.append(hybrid.rivals_among(index.scopes, ranked, part, comparer))
                for result in _best_for_part(index, ranked, part.text, own, cards):
                    # A card stands for the whole prompt, whose chief part is the first.
                    rivals = rivals_by_part[0] if result.card else rivals_by_part[-1]
                    candidates.append(Candidate(part.text, result, rivals))
            passing = cards.passing if cards else []
            passing_cards = [Candidate(query.text, card, rivals_by_part[0]) for card in passing]
            reranker = self.indexer.reranker.value
            logits = partial(self.models.pair_logits, reranker) if reranker else None
            chosen = prompt_relevance.choose(candidates, _SeenIds(seen), logits, passing_cards)
            hits = [hybrid.hit(result, query) for result in chosen]
        return self._with_caveats(hits, query, client="hook")

    def session(self, report: Report, *, name: str, is_open: bool) -> None:
        if is_open:
            self.models.open_session(name)
        else:
            self.models.close_session(name)

    def _cards_for_prompt(self, index: OpenIndex, prompt: Query, own: OwnConversation) -> PromptCards | None:
        """A task is compared with the whole prompt, and not with its sentences. None if there are no cards."""
        tasks = hybrid.tasks_in(index.scopes)
        if tasks is None:
            return None
        request = replace(prompt, text=without_template(prompt.text, tasks.corpus))
        meaning = index.meaning(request, self.models.threads)
        return PromptCards(tasks, request, meaning, own.has_in_context) if meaning else None

    def _attempt(self, search: _Search, reranker: Reranker | None, warnings: list[Notice]) -> Hits:
        query = search.query
        view = self._provider_view(search, warnings)
        logits = partial(self.models.logits, reranker) if reranker else None
        catch_up = partial(self._catch_up, search.notes, _MOST_AWAITED_BY_SEARCH, search.deadline, search.report)
        with open_index.opened(
            self.indexer, search.notes, search.messages, query.filter, search.deadline, search.report, catch_up
        ) as index:
            remote = None
            if view:
                remote_scopes = index.with_vectors(view.vectors)
                if remote_scopes:
                    remote = hybrid.ProviderScopes(remote_scopes, view.meanings, view.withheld)
            rewordings = [replace(query, text=text, vector=()) for text in query.also]
            meanings = [index.meaning(wording, self.models.threads) for wording in (query, *rewordings)]
            comparer = self._comparer(index, search.deadline, search.report, warnings)
            hits = hybrid.search(index.scopes, query, meanings, logits, remote, comparer)
        return Hits(self._with_caveats(hits, query, client="daemon"), warnings + index.warnings)

    def _with_caveats(self, hits: list[Hit], query: Query, client: str) -> list[Hit]:
        """The client would have to open the catalog for this. Git may run, so the index must not be locked."""
        caller = open_index.caller_for(self.indexer, query.filter)
        hits = due.on_hits(caller, hits)
        if not query.folder:
            return hits
        return caveats.on_hits_of_search(replace(caller, folder=Path(query.folder), client=client), hits)

    def _catch_up(self, workspaces: list[str], most: int, deadline: float, report: Report) -> None:
        """A search goes ahead if that fails. `cm status` tells of a cross-encoder that cannot be loaded."""
        for name in workspaces:
            with suppress(Unavailable):
                self.backlog.catch_up(name, most, deadline, report)

    def _comparer(self, index: OpenIndex, deadline: float, report: Report, warnings: list[Notice]) -> Comparer | None:
        """For the rivals of messages. If the cross-encoder is not ready in time, it finds none and adds a warning."""
        if index.embedder is None or not self.verdicts.are_possible:
            return None
        embedder = index.embedder

        def compare(pairs: Sequence[tuple[str, str]]) -> list[Verdict]:
            try:
                hurried = self.verdicts.hurried_deadline(deadline)
                return self.verdicts.comparer(embedder, self.models.threads, hurried, report).compare(pairs)
            except Unavailable as error:
                warning = Notice(Code.RIVALS_NOT_LOOKED_FOR, reason=reason(error))
                if warning not in warnings:
                    warnings.append(warning)
                return [Verdict(ends=0, same=0) for _ in pairs]

        return Comparer(compare, embedder.note_scale)

    def _provider_view(self, search: _Search, warnings: list[Notice]) -> ProviderView | None:
        """The provider's vectors, if one is configured as the embedder and answers in time."""
        query = search.query
        if self.provider is None or query.vector:
            return None
        with open_index.opened(
            self.indexer, search.notes, search.messages, query.filter, search.deadline, search.report
        ) as index:
            partitions = index.partitions
        asking_workspace = [*search.messages, *search.notes, GLOBAL][0]
        deadline = min(search.deadline, time.monotonic() + stretched(_PROVIDER_SECONDS))
        try:
            return self.provider.view(asking_workspace, partitions, [query.text, *query.also], deadline, search.report)
        except Unavailable as error:
            warnings.append(Notice(Code.SEARCHED_WITH_LOCAL_MODEL, reason=reason(error)))
            return None


def _best_for_part(
    index: OpenIndex, ranked: list[Scored], part: str, own: OwnConversation, cards: PromptCards | None
) -> list[Scored]:
    """The best notes and the best messages for one of a prompt's queries. A card can stand for a message."""
    notes = [match for match in ranked if not match.turn]
    messages = (match for match in ranked if match.turn and prompt_relevance.may_arrive(match, part, own))
    best = []
    for matches in (notes, messages):
        for match in islice(hybrid.still_shown(index.scopes, matches), _CANDIDATES_OF_EACH_KIND):
            result = cards.standing_for(match, part) if cards else match
            if result:
                best.append(result)
    return best
