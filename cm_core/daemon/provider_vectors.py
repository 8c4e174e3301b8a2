"""A provider's vectors, kept beside the local ones inside the daemon.

They are fetched only when a search or `cm index` asks, and so never for a hook. A private note gets none.
"""

import threading
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from functools import partial

import numpy as np

from cm_core.config.home import Home
from cm_core.config.settings import Role
from cm_core.daemon import waiting
from cm_core.index.partition import Partition
from cm_core.index.vectors import Vectors
from cm_core.model.errors import Unavailable, reason
from cm_core.model.progress import Progress, Report
from cm_core.ops import provider_access
from cm_core.ops.caller import Caller
from cm_core.ops.reader import Reader, reading
from cm_core.providers.gateway import Gateway
from cm_core.providers.local import embedder
from cm_core.search import ranking
from cm_core.search.documents import Document, Floats
from cm_core.search.scoring import Meaning
from cm_core.store.workspace import Workspace

_DOCUMENTS, _CHUNKS = 200, 1000
# After a failure, searches do not each wait for the provider.
_PAUSE_SECONDS = 30

_Level = tuple[Vectors, set[str]]


@dataclass(frozen=True)
class ProviderView:
    """`withheld` are the paths of the notes that have only local vectors."""

    vectors: dict[Partition, Vectors]
    withheld: set[str]
    meanings: list[Meaning | None]


class ProviderVectors:
    def __init__(self, home: Home, role: Role) -> None:
        self._home, self._model = home, role.fingerprint
        self._thread, self._lock = ThreadPoolExecutor(1), threading.Lock()
        self._runs: dict[int, tuple[object, Future[_Level]]] = {}
        self._scale: tuple[int, float] | None = None
        self._failure: tuple[float, str] = (0, "")

    def view(
        self,
        workspace: str,
        partitions: Mapping[Partition, Workspace],
        texts: Sequence[str],
        deadline: float,
        report: Report,
    ) -> ProviderView:
        """Raises Unavailable unless the partitions are level by the deadline. The work then goes on behind."""
        if time.monotonic() < self._failure[0]:
            raise Unavailable(self._failure[1])
        gateway = provider_access.gateway(self._home, workspace, "embedder")
        assert gateway is not None
        try:
            asked = [*texts, *([] if self._scale else embedder.UNRELATED)]
            # The client takes a silent daemon for one that hangs.
            queries = waiting.for_work(partial(self._embed, gateway, asked), "Asking the provider", report)
            probes = queries[len(texts) :]
            dimensions, unrelated = self._scale = self._scale or (probes.shape[1], embedder.floor(probes, probes))
            runs = {
                partition: self._level(gateway, partitions[partition], partition, dimensions)
                for partition in partitions
            }
            while wait(runs.values(), 0.2).not_done:
                if time.monotonic() > deadline:
                    raise TimeoutError
                report(Progress("Embedding at the provider"))
            levels = {partition: run.result() for partition, run in runs.items()}
        except TimeoutError:
            raise Unavailable("the provider's vectors are still being fetched. cm index waits for that") from None
        except Unavailable as error:
            self._failure = (time.monotonic() + _PAUSE_SECONDS, reason(error))
            raise
        ready = [Meaning.known(each, lambda cosines: (cosines - unrelated) / (1 - unrelated)) for each in queries]
        withheld = {path for _, paths in levels.values() for path in paths}
        return ProviderView(
            {partition: level[0] for partition, level in levels.items()}, withheld, [*ready[: len(texts)]]
        )

    def retry(self) -> None:
        self._failure = (0, "")
        self._runs = {key: run for key, run in self._runs.items() if not run[1].done()}

    def _level(self, gateway: Gateway, workspace: Workspace, partition: Partition, dimensions: int) -> Future[_Level]:
        with self._lock:
            state, run = self._runs.get(partition.id, (None, None))
            if run is None or state != (partition, partition.version) or (run.done() and run.exception()):
                run = self._thread.submit(self._fetch, gateway, workspace, Vectors(partition, self._model, dimensions))
                self._runs[partition.id] = (partition, partition.version), run
            return run

    def _fetch(self, gateway: Gateway, workspace: Workspace, vectors: Vectors) -> _Level:
        partition = vectors.partition
        with partition.lock:
            due = [
                partition.documents[number]
                for number in sorted(partition.documents.keys() - vectors.embedded(partition.documents))
            ]
        with reading(Caller.of_task(self._home, workspace.name, "gateway").as_agent(), workspace) as reader:
            withheld = {each.note.path for each in due if not each.turns and not _may_be_sent(reader, each)}
        due = [each for each in due if each.note.path not in withheld]
        while due:
            # Under the lock, so that a note cannot change between the look at it and the reading of its text.
            with partition.lock:
                group = [each.number for each in due[:_DOCUMENTS] if partition.documents.get(each.number) is each]
                if not (missing := dict(vectors.unembedded(group, _CHUNKS))):
                    vectors.finish(group)
                    due = due[_DOCUMENTS:]
                    continue
            vectors.add(list(missing), self._embed(gateway, list(missing.values())))
        if vectors.needs_index:
            threading.Thread(target=vectors.build_index, daemon=True).start()
        return vectors, withheld

    def _embed(self, gateway: Gateway, texts: list[str]) -> Floats:
        if not texts:
            return np.zeros((0, 1), np.float32)
        found = np.array(gateway.embed(texts), np.float32)
        if not np.isfinite(found).all() or (self._scale and found.shape[1] != self._scale[0]):
            raise Unavailable("the embedder's reply is malformed")
        return ranking.unit(found)


def _may_be_sent(reader: Reader, document: Document) -> bool:
    """A note with text in <private> tags has two documents, and both keep their local vectors."""
    file = reader.file(document.note)
    return file is not None and file.note.revision == document.note.revision and not file.has_spans
