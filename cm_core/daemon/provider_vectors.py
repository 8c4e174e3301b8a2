"""A provider's vectors, kept beside the local ones inside the daemon.

They are fetched only when a search or `cm index` asks, and so never for a hook. A private note gets none.
"""

import threading
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from functools import partial
from itertools import chain

import numpy as np

from cm_core.config.home import Home
from cm_core.config.settings import Role, prefix
from cm_core.daemon import waiting
from cm_core.daemon.indexer import second_vectors
from cm_core.index.partition import Partition
from cm_core.index.vectors import Vectors
from cm_core.model.errors import Unavailable, reason
from cm_core.model.progress import Progress, Report
from cm_core.ops import provider_access
from cm_core.ops.caller import Caller
from cm_core.ops.reader import Reader, reading
from cm_core.providers.gateway import Gateway, without_secrets
from cm_core.search import ranking
from cm_core.search.documents import Document, Floats
from cm_core.search.meaning import PROBES, Meaning, Scale, texts_to_embed
from cm_core.store.workspace import Workspace

_CHUNKS_PER_STEP = 1000
# A server on the user's own processor would not finish that many before the timeout.
_CHUNKS_PER_STEP_AT_OTHER_SERVER = 32
# After a failure, searches do not each wait for the provider.
_PAUSE_SECONDS = 30
_REPORT_SECONDS = 0.2


@dataclass(frozen=True)
class ProviderView:
    """`withheld` are the paths of the notes that have only local vectors."""

    vectors: dict[Partition, Vectors]
    withheld: set[str]
    meanings: list[Meaning | None]


@dataclass(frozen=True)
class _Fetched:
    vectors: Vectors
    withheld: set[str]


@dataclass(frozen=True)
class _Fetch:
    """The work of getting the vectors for one version of a partition."""

    partition: Partition
    version: int
    run: Future[_Fetched]

    def serves(self, partition: Partition) -> bool:
        has_failed = self.run.done() and self.run.exception() is not None
        return self.partition is partition and self.version == partition.version and not has_failed


class ProviderVectors:
    def __init__(self, home: Home, role: Role) -> None:
        self._home = home
        self._model = role.fingerprint
        self._query_prefix = prefix("query", role.query_prefix, role.model)
        self._passage_prefix = prefix("passage", role.passage_prefix, role.model)
        self._chunks_per_step = _CHUNKS_PER_STEP_AT_OTHER_SERVER if role.base_url else _CHUNKS_PER_STEP
        self._thread = ThreadPoolExecutor(1)
        self._lock = threading.Lock()
        # The latest for each partition's id.
        self._fetches: dict[int, _Fetch] = {}
        self._scale: Scale | None = None
        self._paused_until = 0.0
        self._failure = ""

    def view(
        self,
        workspace: str,
        partitions: Mapping[Partition, Workspace],
        texts: Sequence[str],
        deadline: float,
        report: Report,
    ) -> ProviderView:
        """The vectors of these partitions and texts.

        Raises Unavailable unless all are there by the deadline. The work then goes on in the background.
        """
        if time.monotonic() < self._paused_until:
            raise Unavailable(self._failure)
        gateway = provider_access.gateway(self._home, workspace, "embedder")
        assert gateway is not None
        try:
            meanings, scale = self._embed_queries(gateway, texts, report)
            fetched = self._wait_for_partitions(gateway, partitions, scale, deadline, report)
        except TimeoutError:
            raise Unavailable("the provider's vectors are still being fetched. cm index waits for that") from None
        except Unavailable as error:
            self._failure = reason(error)
            self._paused_until = time.monotonic() + _PAUSE_SECONDS
            raise
        withheld: set[str] = set()
        for result in fetched.values():
            withheld |= result.withheld
        return ProviderView(
            vectors={partition: result.vectors for partition, result in fetched.items()},
            withheld=withheld,
            meanings=meanings,
        )

    def retry(self) -> None:
        """Forgets earlier failures and results, so that the next `view` looks again."""
        self._paused_until = 0
        self._fetches = {key: fetch for key, fetch in self._fetches.items() if not fetch.run.done()}

    def _embed_queries(
        self, gateway: Gateway, queries: Sequence[str], report: Report
    ) -> tuple[list[Meaning | None], Scale]:
        """The first time, some unrelated texts are embedded too, to learn the model's scale."""
        texts_by_query = [texts_to_embed(without_secrets(query)) for query in queries]
        texts = list(chain.from_iterable(texts_by_query))

        def embed(prefix: str, texts: Sequence[str]) -> Floats:
            # The client takes a silent daemon for one that hangs.
            return waiting.for_work(partial(self._embed, gateway, prefix, texts), "Asking the provider", report)

        if self._scale is None:
            self._scale = Scale.of(embed(self._passage_prefix, PROBES))
        vectors = embed(self._query_prefix, texts)
        vector_of = dict(zip(texts, vectors, strict=False))
        meanings: list[Meaning | None] = []
        for query_texts in texts_by_query:
            meanings.append(Meaning.known([vector_of[text] for text in query_texts], self._scale))
        return meanings, self._scale

    def _wait_for_partitions(
        self,
        gateway: Gateway,
        partitions: Mapping[Partition, Workspace],
        scale: Scale,
        deadline: float,
        report: Report,
    ) -> dict[Partition, _Fetched]:
        runs = {}
        for partition, workspace in partitions.items():
            runs[partition] = self._fetching(gateway, workspace, partition, len(scale.common))
        while wait(runs.values(), _REPORT_SECONDS).not_done:
            if time.monotonic() > deadline:
                raise TimeoutError
            report(Progress("Embedding at the provider"))
        return {partition: run.result() for partition, run in runs.items()}

    def _fetching(
        self, gateway: Gateway, workspace: Workspace, partition: Partition, dimensions: int
    ) -> Future[_Fetched]:
        """Starts to fetch, unless that is done or under way for the partition as it is now."""
        with self._lock:
            fetch = self._fetches.get(partition.id)
            if fetch is None or not fetch.serves(partition):
                version = partition.version
                vectors = Vectors(partition, self._model, dimensions)
                fetch = _Fetch(partition, version, self._thread.submit(self._fetch, gateway, workspace, vectors))
                self._fetches[partition.id] = fetch
            return fetch.run

    def _fetch(self, gateway: Gateway, workspace: Workspace, vectors: Vectors) -> _Fetched:
        due = second_vectors.unfinished(vectors)
        notes = [document for document in due if not document.turns]
        with reading(Caller.of_task(self._home, workspace.name, "gateway").as_agent(), workspace) as reader:
            withheld = {document.note.path for document in notes if not _may_be_sent(reader, document)}
        due = [document for document in due if document.note.path not in withheld]
        second_vectors.make(vectors, due, partial(self._embed, gateway, self._passage_prefix), self._chunks_per_step)
        return _Fetched(vectors, withheld)

    def _embed(self, gateway: Gateway, prefix: str, texts: Sequence[str]) -> Floats:
        if not texts:
            return np.zeros((0, 1), np.float32)
        vectors = np.array(gateway.embed(texts, prefix), np.float32)
        has_other_size = self._scale is not None and vectors.shape[1] != len(self._scale.common)
        if has_other_size or not np.isfinite(vectors).all():
            raise Unavailable("the embedder's reply is malformed")
        return ranking.unit(vectors)


def _may_be_sent(reader: Reader, document: Document) -> bool:
    """A note with text in <private> tags has two documents, and both keep their local vectors."""
    file = reader.file(document.note)
    return file is not None and file.note.revision == document.note.revision and not file.has_spans
