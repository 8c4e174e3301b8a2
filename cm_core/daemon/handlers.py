"""The halves of operations that run inside the daemon, next to the index and the models."""

import math
import os
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np

from cm_core.config.home import Home, short_hash
from cm_core.config.settings import Settings
from cm_core.daemon import open_index, waiting
from cm_core.daemon.indexer import similar_notes
from cm_core.daemon.indexer.indexer import Indexer
from cm_core.daemon.provider_vectors import ProviderVectors, ProviderView
from cm_core.daemon.upkeep import Upkeep
from cm_core.index.database import Broken
from cm_core.model.errors import Unavailable, reason
from cm_core.model.note import Note
from cm_core.model.progress import Report
from cm_core.model.query import Filter, Query
from cm_core.model.results.health import DaemonStatus, Indexed
from cm_core.model.results.notes import Reference
from cm_core.model.results.search import Hit, Hits
from cm_core.model.vocab import GLOBAL
from cm_core.ops.reader import reading
from cm_core.providers.local.reranker import Reranker
from cm_core.search import documents, hybrid, prompt_relevance, ranking
from cm_core.search.prompt_relevance import Candidate
from cm_core.store.local import search_log

_SIMILAR = 0.65
# An agent that was killed never says that its session has ended. It counts as open for this many idle times.
_SESSION_PATIENCE = 8
_RERANKER_SECONDS = 300
_REMOTE_SECONDS = 10


class Handlers:
    def __init__(self, home: Home, settings: Settings) -> None:
        self.indexer = Indexer(home, settings)
        self._sessions: dict[str, float] = {}
        self._reranked_at = time.monotonic()
        self._models = ThreadPoolExecutor(min(os.cpu_count() or 1, 4))
        role = settings.remote("embedder")
        self._remote = role and ProviderVectors(home, role)
        self._judges: dict[str, Reranker] = {}
        Upkeep(self.indexer)

    def is_needed(self) -> bool:
        """Whether work or an agent's session is under way. Asked often, and frees an unused cross-encoder."""
        idle, now = 60 * self.indexer.settings.daemon_idle_minutes, time.monotonic()
        has_session = any(now - seen < _SESSION_PATIENCE * idle for seen in list(self._sessions.values()))
        if has_session:
            self._reranked_at = now
        elif now - self._reranked_at > min(_RERANKER_SECONDS, idle / 2):
            self.indexer.unload_reranker()
            self._judges.clear()
        return has_session or self.indexer.is_busy

    def search(
        self,
        notes: list[str],
        messages: list[str],
        query: Query,
        patience: float | None,
        log_in: str | None,
        report: Report,
    ) -> Hits:
        """After `patience` seconds, answers with what is ready and says so. `log_in` names a workspace."""

        def attempt() -> Hits:
            view = None if query.vector else self._remote_view(notes, messages, query, deadline, warnings, report)
            with open_index.opened(self.indexer, notes, messages, query.filter, deadline, report) as index:
                remote = (
                    (scopes, view.meanings, view.withheld)
                    if view and (scopes := index.with_vectors(view.vectors))
                    else None
                )
                wordings = [query, *(replace(query, text=text, vector=()) for text in query.also)]
                meanings = [index.meaning(each, self._models) for each in wordings]
                return Hits(hybrid.search(index.scopes, query, meanings, logits, remote), warnings + index.warnings)

        deadline = time.monotonic() + (math.inf if patience is None else patience)
        warnings, logits = list[str](), None
        if embedder := not query.vector and self.indexer.embedder.value:
            # It is remembered, and so is ready by the time that the index has caught up.
            self._models.submit(embedder.query, query.text)
        if log_in and self.indexer.settings.eval_log_searches:
            search_log.record(self.indexer.mirror(log_in).workspace, query.text)
        if query.deep:
            self._reranked_at = time.monotonic()
            try:
                logits = partial(self._logits, self.indexer.reranker.get(deadline, report))
            except Unavailable as error:
                warnings.append(f"The hits were not reranked, because the cross-encoder is not ready: {reason(error)}.")
        with suppress(Broken):
            return attempt()
        return attempt()

    def relevant(
        self,
        notes: list[str],
        messages: list[str],
        query: Query,
        seen: list[str],
        session: str,
        within: float,
        report: Report,
    ) -> list[Hit]:
        """What should arrive with a prompt of this session. It answers after about `within` seconds at most."""
        self.session(session, True, report)
        began, candidates = time.monotonic(), list[Candidate]()
        with open_index.opened(self.indexer, notes, messages, query.filter, began + within / 3, report) as index:
            if index.embedder is None:
                raise Unavailable("the model is not ready")
            queries = [replace(query, text=sentence) for sentence in prompt_relevance.sentences(query.text)]
            for asked, meaning in [(each, index.meaning(each, self._models)) for each in queries]:
                if candidates and time.monotonic() > began + within * 0.6:
                    break
                found = [
                    each
                    for each in hybrid.ranked(index.scopes, asked, meaning)
                    if prompt_relevance.may_arrive(each, asked.text, session)
                ]
                for is_message in (False, True):
                    of_kind = (each for each in found if bool(each.turn) == is_message)
                    best = list(islice(hybrid.still_shown(index.scopes, of_kind), 3))
                    candidates += [Candidate(short_hash(hybrid.hit(each, asked).id), asked.text, each) for each in best]
        reranker = self.indexer.reranker.value
        logits = (lambda pairs: list(self._models.map(reranker.logit, *zip(*pairs, strict=True)))) if reranker else None
        return [hybrid.hit(each.found, query) for each in prompt_relevance.choose(candidates, seen, logits)]

    def session(self, name: str, is_open: bool, report: Report) -> None:
        """While an agent's session is open, the daemon stays, and with it the cross-encoder."""
        if is_open:
            self._sessions[name] = time.monotonic()
            self.indexer.load_reranker()
        else:
            self._sessions.pop(name, None)

    def similar(self, workspaces: list[str], note: Note, wanted: Filter, report: Report) -> list[Reference]:
        """The notes that mean nearly the same as this one."""
        embedder = self.indexer.embedder.value
        mirrors = [self.indexer.mirror(name) for name in workspaces]
        for mirror in mirrors:
            mirror.reconcile()
        backlogs = [mirror.backlog for mirror in mirrors if mirror.backlog and mirror.backlog.embedder]
        if embedder is None or not backlogs:
            raise Unavailable("the index is not ready")
        texts = documents.analyse(0, "", note).texts[:6]
        centroid = ranking.unit(np.sum([embedder.passage(text) for text in texts], axis=0))
        found: list[tuple[float, Reference]] = []
        for backlog in backlogs:
            with backlog.shelf.lock:
                nearest_notes = [
                    (cosine, backlog.shelf.documents[number].note)
                    for number, cosine in backlog.vectors.nearest_documents(centroid, 10)
                    if embedder.similarity(np.array(cosine)) >= _SIMILAR
                ]
            if close := [(cosine, other) for cosine, other in nearest_notes if wanted.admits(other)]:
                with reading(open_index.caller_for(self.indexer, wanted), backlog.workspace) as reader:
                    found += ((cosine, Reference(o.id, o.title)) for cosine, o in close if reader.still_shows(o))
        return [other for _, other in sorted(found, key=lambda each: -each[0]) if other.id != note.id]

    def closeness(self, texts: list[str], others: list[str], report: Report) -> list[list[float]]:
        """How alike in meaning each text is to each of the others: 0 for unrelated, 1 for the same."""
        if (embedder := self.indexer.embedder.value) is None:
            raise Unavailable("the model is not ready")
        first, second = (np.stack([embedder.query(text[:1000]) for text in each]) for each in (texts, others))
        return [[round(value, 3) for value in row] for row in embedder.similarity(first @ second.T).tolist()]

    def judge(self, model: str, query: str, passages: list[str], report: Report) -> list[float]:
        """From 0 to 1: by a cross-encoder, or if `model` is the embedder, by its similarity."""
        settings = self.indexer.settings
        if model == settings.embedder_model:
            self.indexer.embedder.get(math.inf, report)
            return [min(max(value, 0), 1) for value in self.closeness([query], passages, report)[0]]
        self._reranked_at = time.monotonic()
        if model == settings.reranker_model:
            reranker = self.indexer.reranker.get(math.inf, report)
        else:
            own = replace(settings, reranker_model=model)
            reranker = self._judges[model] = self._judges.get(model) or Reranker(own, self.indexer.home.cache, report)
        return [1 / (1 + math.exp(-logit)) for logit in self._logits(reranker, query, passages)]

    def index(self, workspace: str, rebuild: bool, report: Report) -> Indexed:
        with suppress(Broken):
            return self._index(workspace, rebuild, report)
        return self._index(workspace, rebuild, report)

    def purge(self, workspace: str, report: Report) -> bool:
        """Leave nothing in the index of what the files no longer hold. False if another server could not be told."""
        is_level = False
        with suppress(Unavailable):
            mirrors = self.indexer.both(workspace)
            self.indexer.recover()
            self.indexer.database.get(math.inf, report)
            for mirror in mirrors:
                waiting.for_keywords(mirror, mirror.reconcile(None), math.inf, report)
                if mirror.backlog:
                    mirror.backlog.vectors.drop_unused()
            is_level = all(mirror.backlog for mirror in mirrors)
        waiting.for_work(partial(self.indexer.renew, carry=is_level), "Renewing the index", report)
        with suppress(Unavailable):
            self.indexer.database.get(math.inf, report)
        return is_level or not self.indexer.home.database_url

    def start(self, workspaces: list[str], report: Report) -> DaemonStatus:
        for loading in (self.indexer.database, self.indexer.embedder):
            with suppress(Unavailable):
                loading.get(math.inf, report)
        return self.status(workspaces, report)

    def status(self, workspaces: list[str], report: Report) -> DaemonStatus:
        for mirror in (mirror for name in workspaces for mirror in self.indexer.both(name)):
            mirror.reconcile()
        postgres, embedder, reranker = (
            each.state for each in (self.indexer.database, self.indexer.embedder, self.indexer.reranker)
        )
        return DaemonStatus(pid=os.getpid(), postgres=postgres, embedder=embedder, reranker=reranker)

    def _remote_view(
        self, notes: list[str], messages: list[str], query: Query, deadline: float, warnings: list[str], report: Report
    ) -> ProviderView | None:
        if not self._remote:
            return None
        with open_index.opened(self.indexer, notes, messages, query.filter, deadline, report) as index:
            shelves = index.shelves
        try:
            until = min(deadline, time.monotonic() + _REMOTE_SECONDS)
            return self._remote.view([*messages, *notes, GLOBAL][0], shelves, [query.text, *query.also], until, report)
        except Unavailable as error:
            warnings.append(f"Searched with the local model, because {reason(error)}.")
            return None

    def _logits(self, reranker: Reranker, query: str, passages: list[str]) -> list[float]:
        self._reranked_at = time.monotonic()
        return list(self._models.map(partial(reranker.logit, query), passages))

    def _index(self, workspace: str, rebuild: bool, report: Report) -> Indexed:
        mirrors = self.indexer.both(workspace)
        before = {mirror.backlog: mirror.backlog.embedded for mirror in mirrors if mirror.backlog}
        self.indexer.recover()
        for loading in (self.indexer.database, self.indexer.embedder):
            loading.start(at_once=True)
            loading.get(math.inf, report)
        backlogs = []
        for mirror in mirrors:
            waiting.for_keywords(mirror, mirror.reconcile(None, rebuild=rebuild), math.inf, report)
            if mirror.backlog is None:
                raise Unavailable("Postgres stopped")
            backlogs.append(mirror.backlog)
        for backlog in backlogs:
            waiting.for_vectors(backlog, math.inf, report, bulk_too=True)
        warnings = []
        try:
            if self._remote:
                self._remote.retry()
                self._remote.view(workspace, {each.shelf: each.workspace for each in backlogs}, [], math.inf, report)
        except Unavailable as error:
            warnings.append(f"Only the local vectors are current, because {reason(error)}.")
        waiting.for_work(partial(similar_notes.refresh, backlogs[0]), "Finding neighbours", report)
        return Indexed(
            workspace=workspace,
            nodes=len(backlogs[0].shelf.by_id),
            messages=sum(
                len(each.turns) for backlog in backlogs[1:] for each in list(backlog.shelf.documents.values())
            ),
            chunks=sum(backlog.shelf.chunk_count for backlog in backlogs),
            embedded=sum(backlog.embedded - before.get(backlog, 0) for backlog in backlogs),
            warnings=warnings,
        )
