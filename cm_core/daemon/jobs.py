"""Everything that the daemon does unasked, and when. New background work is a `Job` in one of these lanes."""

import math
import time
from collections.abc import Iterator
from concurrent.futures import Executor
from functools import partial

from cm_core.config import process
from cm_core.daemon import reembedding, upkeep, waiting
from cm_core.daemon.chores.chore import Chore
from cm_core.daemon.chores.listed import CHORES
from cm_core.daemon.chores.runner import ChoreRunner
from cm_core.daemon.indexer import similar_notes
from cm_core.daemon.indexer.embedding_queue import EmbeddingQueue
from cm_core.daemon.indexer.indexer import Indexer
from cm_core.daemon.indexer.mirror import Mirror
from cm_core.daemon.model_use import ModelUse
from cm_core.daemon.rivals.backlog import Backlog
from cm_core.daemon.scheduler import Job, Lane
from cm_core.index import read_cache
from cm_core.ops.thoughts import enrich

_MINUTE = 60
# Network drives send no events, and events get lost.
_SCAN_SECONDS = 120
_UNWATCHED_SCAN_SECONDS = 2
# Messages are committed after this many times the quiet that a note needs.
_DIALOGUE_PATIENCE = 15
# Long enough for text to come back after a `git checkout` or an undo.
_KEEP_UNUSED_VECTORS_SECONDS = 10 * _MINUTE
# Long enough for the searches that began before a change of the model.
_KEEP_EARLIER_MODELS_VECTORS_SECONDS = 3
# Upkeep waits this many times as long as it took, so that it stays a small share of the machine.
_UPKEEP_PACE = 20
_CHORE_PACE = 3
_MOST_MINUTES_BETWEEN_MODEL_RUNS = 5


def lanes(indexer: Indexer, models: ModelUse, backlog: Backlog, chores: ChoreRunner) -> list[Lane]:
    threads = models.background_threads
    commit_seconds = indexer.settings.daemon_commit_after_seconds
    return [
        Lane(partial(_following_files, indexer, models), interval=min(1, commit_seconds / 2)),
        Lane(partial(_embedding, indexer, threads), interval=1, wake=indexer.has_text_to_embed),
        Lane(partial(_changing_models, indexer, threads), interval=0.5),
        Lane(partial(_caching, indexer), interval=1),
        Lane(partial(_comparing, indexer, backlog), interval=1),
        # A lane for each, since one of them may have to download its model.
        *(Lane(partial(_doing_chore, indexer, chores, chore), interval=2) for chore in CHORES),
        Lane(partial(_upkeep, indexer), interval=2),
        Lane(partial(_asking_the_model, indexer), interval=2),
    ]


def _following_files(indexer: Indexer, models: ModelUse) -> Iterator[Job]:
    """Short jobs only, since hand edits wait for their commit in this lane."""
    yield Job("reopen Postgres", indexer.recover, pause_after_failure=10)
    yield Job("follow the workspaces", indexer.follow_workspaces, pause_after_failure=10)
    if indexer.reranker.earlier:
        yield Job("load the new reranker", indexer.reranker.load_successor)
        yield Job("switch to the new reranker", indexer.reranker.switch)
    yield Job("unload unused models", models.unload_unused)
    for mirror in indexer.mirrors():
        scan_seconds = _SCAN_SECONDS if indexer.watch(mirror.workspace) else _UNWATCHED_SCAN_SECONDS
        if _has_passed(scan_seconds, mirror.scanned_at):
            yield Job(f"{mirror.name}, scan", mirror.scan)
        if _has_passed(_quiet_before_commit(indexer, mirror), mirror.edited_at):
            yield Job(f"{mirror.name}, commit", partial(indexer.commit, mirror))


def _embedding(indexer: Indexer, threads: Executor) -> Iterator[Job]:
    """One small step at a time, so that a new note overtakes a large import."""
    queues = indexer.usable_queues()
    urgent = [queue for queue in queues if queue.urgent]
    bulk = [queue for queue in queues if queue.bulk]
    if urgent or bulk:
        first = (urgent or bulk)[0]
        yield Job("embed", partial(_embed_a_step, indexer, first, threads), pause_after_failure=1)
        return
    has_switched = _has_passed(_KEEP_EARLIER_MODELS_VECTORS_SECONDS, indexer.embedder.switched_at)
    for queue in queues:
        drop = partial(_drop_unused_vectors, indexer, queue)
        if _has_passed(_KEEP_UNUSED_VECTORS_SECONDS, queue.changed_at):
            yield Job("drop unused vectors", drop)
        elif has_switched:
            yield Job(f"partition {queue.partition.id}, drop earlier vectors", drop, once_for=queue.vectors.model)


def _changing_models(indexer: Indexer, threads: Executor) -> Iterator[Job]:
    if indexer.embedder.earlier:
        yield Job("load the new model", indexer.embedder.load_successor)
        if indexer.database.value:
            yield Job("embed with the new model", partial(reembedding.run, indexer, threads), pause_after_failure=10)


def _caching(indexer: Indexer) -> Iterator[Job]:
    """Keeps in memory what searches read, for the partitions that are being searched."""
    queues = [mirror.queue for mirror in indexer.mirrors() if mirror.queue]
    surplus = read_cache.surplus(queue.partition.cache for queue in queues)
    for queue in queues:
        partition = queue.partition
        if partition.cache in surplus:
            yield Job("drop a cache", partition.drop_cache)
        elif partition.cache.searched_at is not None and not partition.database.failure:
            yield Job(f"partition {partition.id}, vectors", partial(_load_vectors, queue), pause_after_failure=10)
            if queue.is_empty and partition.wants_cache_filled:
                yield Job(f"partition {partition.id}, cache", partition.fill_cache, pace=_UPKEEP_PACE)


def _comparing(indexer: Indexer, backlog: Backlog) -> Iterator[Job]:
    for mirror in indexer.mirrors():
        name = mirror.workspace.name
        if not mirror.has_messages and backlog.is_due(name):
            yield Job(f"{name}, rivals", partial(backlog.work_off, name), pause_after_failure=_MINUTE)


def _doing_chore(indexer: Indexer, chores: ChoreRunner, chore: Chore) -> Iterator[Job]:
    for mirror in indexer.mirrors():
        name = mirror.workspace.name
        if not mirror.has_messages and chores.is_due(chore, name):
            run = partial(chores.run_if_ready, chore, name)
            yield Job(
                f"{name}, {chore.name}", run, pause=chore.pause, pace=_CHORE_PACE, pause_after_failure=10 * _MINUTE
            )


def _upkeep(indexer: Indexer) -> Iterator[Job]:
    yield Job("release memory", process.release_memory)
    for mirror in indexer.mirrors():
        if mirror.has_messages:
            continue
        for job in _upkeep_of_workspace(indexer, mirror):
            if mirror.workspace.exists:
                yield job


def _upkeep_of_workspace(indexer: Indexer, mirror: Mirror) -> Iterator[Job]:
    workspace = mirror.workspace
    name = workspace.name
    period = _current_period(10 * _MINUTE)
    yield Job(f"{name}, daily", partial(upkeep.daily, workspace), once_for=period, pace=_UPKEEP_PACE)
    if indexer.settings.backup_folder:
        yield Job(f"{name}, backup", partial(upkeep.back_up_if_due, workspace), once_for=period, pace=_UPKEEP_PACE)

    thoughts = enrich.waiting(workspace) if indexer.settings.remote("enricher") else None
    if thoughts:
        # The period makes it try again those that a provider has failed on.
        attempt = (thoughts, _current_period(30 * _MINUTE))
        yield Job(f"{name}, enrich", partial(upkeep.enrich_thoughts, workspace), once_for=attempt)

    queue = mirror.queue
    if queue and queue.embedder and queue.is_empty:
        contents = (queue, queue.partition.version)
        yield Job(f"{name}, nearest", partial(similar_notes.refresh, queue), once_for=contents, pace=_UPKEEP_PACE)
        topics = partial(upkeep.renew_topics, workspace)
        yield Job(f"{name}, topics", topics, once_for=_current_period(5 * _MINUTE), pause=_MINUTE, pace=_UPKEEP_PACE)


def _asking_the_model(indexer: Indexer) -> Iterator[Job]:
    """This has a lane of its own, since a run can take minutes."""
    pause = min(indexer.settings.background_wait_minutes, _MOST_MINUTES_BETWEEN_MODEL_RUNS) * _MINUTE
    for mirror in indexer.mirrors():
        workspace = mirror.workspace
        if mirror.has_messages or not indexer.settings.background_work(workspace.name):
            continue
        if workspace.exists and mirror.queue and mirror.queue.is_empty:
            ask = partial(upkeep.ask_background_model, workspace)
            yield Job(f"{workspace.name}, model", ask, pause=pause, pause_after_failure=30 * _MINUTE)


def _embed_a_step(indexer: Indexer, queue: EmbeddingQueue, threads: Executor) -> None:
    queue.step(threads)
    # The lane looks again at once.
    indexer.has_text_to_embed.set()


def _load_vectors(queue: EmbeddingQueue) -> None:
    waiting.for_vectors_in_memory(queue.vectors, math.inf, lambda step: None)


def _drop_unused_vectors(indexer: Indexer, queue: EmbeddingQueue) -> None:
    queue.changed_at = None
    if indexer.embedder.earlier or queue.embedder is not indexer.embedder.value:
        # The other model's vectors are those of the successor.
        queue.vectors.drop_unused()
        return
    remote_embedder = indexer.settings.remote("embedder")
    queue.vectors.prune(remote_embedder.fingerprint if remote_embedder else None)


def _quiet_before_commit(indexer: Indexer, mirror: Mirror) -> float:
    seconds = indexer.settings.daemon_commit_after_seconds
    return seconds * _DIALOGUE_PATIENCE if mirror.has_messages else seconds


def _has_passed(seconds: float, since: float | None) -> bool:
    return since is not None and time.monotonic() - since >= seconds


def _current_period(seconds: float) -> float:
    """A number that changes once in this many seconds."""
    return time.time() // seconds
