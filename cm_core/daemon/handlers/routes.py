"""Connects each call of the protocol with its handler. mypy checks that their signatures agree."""

from cm_core.client import protocol
from cm_core.client.call import Route
from cm_core.daemon.chores.runner import ChoreRunner
from cm_core.daemon.handlers.indexing import IndexHandlers
from cm_core.daemon.handlers.search import SearchHandlers
from cm_core.daemon.handlers.similarity import SimilarityHandlers
from cm_core.daemon.indexer.indexer import Indexer
from cm_core.daemon.model_use import ModelUse
from cm_core.daemon.provider_vectors import ProviderVectors
from cm_core.daemon.rivals.backlog import Backlog
from cm_core.daemon.rivals.verdicts import Verdicts


def routes(
    indexer: Indexer, models: ModelUse, verdicts: Verdicts, backlog: Backlog, chores: ChoreRunner
) -> dict[str, Route]:
    """The server answers `pid`, `stop` and `attend` itself."""
    remote_embedder = indexer.settings.remote("embedder")
    provider = ProviderVectors(indexer.home, remote_embedder) if remote_embedder else None
    searching = SearchHandlers(indexer, models, provider, verdicts, backlog)
    comparing = SimilarityHandlers(indexer, models, verdicts)
    indexing = IndexHandlers(indexer, provider, backlog, chores)
    return dict(
        [
            protocol.search.answered_by(searching.search),
            protocol.relevant.answered_by(searching.relevant),
            protocol.session.answered_by(searching.session),
            protocol.similar.answered_by(comparing.similar),
            protocol.compare_new.answered_by(comparing.compare_new),
            protocol.rivals_of_message.answered_by(comparing.rivals_of_message),
            protocol.closeness.answered_by(comparing.closeness),
            protocol.vector.answered_by(comparing.vector),
            protocol.judge.answered_by(comparing.judge),
            protocol.logits.answered_by(comparing.logits),
            protocol.index.answered_by(indexing.index),
            protocol.purge.answered_by(indexing.purge),
            protocol.start.answered_by(indexing.start),
            protocol.status.answered_by(indexing.status),
        ]
    )
