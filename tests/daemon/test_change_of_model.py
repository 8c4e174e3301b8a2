"""After an upgrade or a change of the settings, the earlier model serves until the configured one is ready."""

import json
import math
import shutil
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from support import CACHE, cm, eventually, first_release, ids
from support.places import SMALL_EMBEDDER, SMALL_RERANKER, arrive, go_offline

from cm_core import Memory
from cm_core.config.home import Home
from cm_core.config.settings import FIRST_RELEASE_EMBEDDER, Settings
from cm_core.daemon import reembedding
from cm_core.daemon.indexer.indexer import Indexer
from cm_core.index.postgres import cluster
from cm_core.model.notice_codes import Code
from cm_core.providers.local import models

OTHER_EMBEDDER = "intfloat/e5-small-v2"
# It has no word in common with the note.
QUERY = "relational SQL server"


def ignore(step):
    pass


def configure(place, embedder, reranker=SMALL_RERANKER):
    place.configure(f'[embedder]\nmodel = "{embedder}"\n[reranker]\nmodel = "{reranker}"\n')


def changes(memory):
    return [change.code for change in memory.status().daemon.model_changes]


def recorded_embedder(place):
    return json.loads((place.state / "embedder.json").read_text())["settings"]["embedder_model"]


def assert_found_by_meaning(memory, query, note_id):
    results = memory.search(query)
    assert ids(results)[0] == note_id
    assert results[0].channels == ["vector"]
    assert results.warnings == []


@pytest.fixture
def note(memory, place):
    """The id of a note in a home that is indexed with the small embedder."""
    configure(place, SMALL_EMBEDDER)
    memory.add("Releases go out on Tuesdays.")
    added = memory.add("We chose Postgres as our database.")
    memory.index()
    return added.id


@pytest.fixture
def in_process(place):
    """Opens the home's index in the test's process, where no job runs unasked."""
    indexers = []

    def open_indexer():
        place.stop()
        home = Home.find()
        indexers.append(Indexer(home, home.settings()))
        indexers[-1].database.get(math.inf, ignore)
        indexers[-1].embedder.get(math.inf, ignore)
        return indexers[-1]

    yield open_indexer
    for indexer in indexers:
        if not indexer.stopped.is_set():
            indexer.stop(commit=False)


def vector_counts(indexer):
    with indexer.database.value.connection() as connection:
        return dict(connection.execute("SELECT model, count(*) FROM vectors GROUP BY model").fetchall())


def test_an_offline_home_keeps_its_models_and_changes_over_when_the_new_ones_arrive(memory, note, place, monkeypatch):
    memory.search(QUERY, deep=True)
    other = models.prepare(OTHER_EMBEDDER, CACHE, ignore)
    go_offline(place, monkeypatch, [models.prepared(name, CACHE) for name in (SMALL_EMBEDDER, SMALL_RERANKER)])
    configure(place, OTHER_EMBEDDER, reranker="cross-encoder/not-here")
    memory = Memory("project")
    assert_found_by_meaning(memory, QUERY, note)
    assert memory.search(QUERY, deep=True).warnings == []
    new_note = memory.add("The printer is on the third floor.")
    assert_found_by_meaning(memory, "laserjet location", new_note.id)
    eventually(lambda: changes(memory) == [Code.EARLIER_MODEL_KEPT] * 2)
    # Names are found only with the default embedder.
    kept, without_names = memory.index().warnings
    assert (kept.code, without_names.code) == (Code.EARLIER_MODEL_KEPT, Code.CHORE_NOT_POSSIBLE)
    assert f"{SMALL_EMBEDDER} stays in use" in json.dumps(cm("doctor", "-w", "project"))

    # Nobody asks for the new attempt.
    arrive(place, other)
    eventually(lambda: recorded_embedder(place) == OTHER_EMBEDDER)
    assert_found_by_meaning(memory, QUERY, note)
    assert_found_by_meaning(memory, "laserjet location", new_note.id)
    assert changes(memory) == [Code.EARLIER_MODEL_KEPT]


def test_a_restart_in_the_middle_loses_nothing_and_the_earlier_vectors_go_at_the_end(memory, note, place, in_process):
    class FailsInSecondStep(ThreadPoolExecutor):
        steps = 0

        def map(self, *arguments):
            self.steps += 1
            if self.steps == 2:
                raise KeyboardInterrupt
            return super().map(*arguments)

    second = Memory("second")
    second.add("The printer is on the third floor.")
    second.index()
    configure(place, OTHER_EMBEDDER)
    indexer = in_process()
    old = indexer.embedder.value.fingerprint
    new = indexer.embedder.successor.get(math.inf, ignore).fingerprint
    with FailsInSecondStep() as threads, pytest.raises(KeyboardInterrupt):
        reembedding.run(indexer, threads)
    before = vector_counts(indexer)
    assert 0 < before[new] < before[old]
    indexer.stop(commit=False)

    indexer = in_process()
    assert indexer.embedder.value.fingerprint == old
    indexer.embedder.successor.get(math.inf, ignore)
    with ThreadPoolExecutor() as threads:
        reembedding.run(indexer, threads)
    assert indexer.reembedded == before[old] - before[new]
    assert indexer.embedder.value.fingerprint == new
    indexer.stop(commit=False)
    assert memory.index().embedded == 0
    assert_found_by_meaning(memory, QUERY, note)


def test_index_waits_for_the_new_model_and_the_earlier_vectors_are_dropped(memory, note, place, stored_models):
    (old,) = stored_models()
    configure(place, OTHER_EMBEDDER)
    assert memory.index().warnings == []
    assert recorded_embedder(place) == OTHER_EMBEDDER
    assert changes(memory) == []
    eventually(lambda: old not in stored_models())
    assert len(stored_models()) == 1
    assert_found_by_meaning(memory, QUERY, note)


def test_an_earlier_model_that_is_damaged_is_given_up(memory, note, place, monkeypatch):
    small = models.prepared(SMALL_EMBEDDER, CACHE)
    go_offline(place, monkeypatch, [models.prepare(OTHER_EMBEDDER, CACHE, ignore)])
    damaged = shutil.copytree(small.folder, place.folder / "cache/models" / small.folder.name) / "model.onnx"
    damaged.write_bytes(bytes(damaged.stat().st_size))
    configure(place, OTHER_EMBEDDER)
    assert_found_by_meaning(Memory("project"), QUERY, note)


@pytest.mark.parametrize("name", [SMALL_EMBEDDER, OTHER_EMBEDDER], ids=["from ONNX", "from safetensors"])
def test_a_model_that_was_named_for_the_first_release_needs_no_download_and_no_embedding(
    name, place, monkeypatch, stored_models
):
    old = first_release.installed()
    configure(place, name)
    added = cm("add", "We chose Postgres as our database.", "-w", "project", env=old)
    cm("index", "-w", "project", env=old)
    before = stored_models()
    go_offline(place, monkeypatch, [models.prepared_by_first_release(name, CACHE)])
    memory = Memory("project")
    assert_found_by_meaning(memory, QUERY, added["id"])
    assert changes(memory) == []
    assert stored_models() == before


@pytest.fixture
def stored_models(place):
    """Gives the fingerprints of the models that have vectors in the running daemon's Postgres."""

    def read():
        lines = (place.state / "postgres/data/postmaster.pid").read_text().splitlines()
        with psycopg.connect(port=lines[3], host=lines[4], user=cluster._USER, dbname="postgres") as connection:
            return {model for (model,) in connection.execute("SELECT DISTINCT model FROM context_memory.vectors")}

    return read


def test_a_home_of_the_first_release_keeps_its_default_models_until_ours_arrive(place, monkeypatch, stored_models):
    old = first_release.installed()
    added = cm("add", "We chose Postgres as our database.", "-w", "project", env=old)
    cm("index", "-w", "project", env=old)
    cm("search", QUERY, "--deep", "-w", "project", env=old)
    before = stored_models()
    defaults = Settings()
    earlier_names = (FIRST_RELEASE_EMBEDDER, defaults.reranker_model)
    go_offline(place, monkeypatch, [models.prepared_by_first_release(name, CACHE) for name in earlier_names])

    memory = Memory("project")
    assert_found_by_meaning(memory, QUERY, added["id"])
    assert memory.search(QUERY, deep=True).warnings == []
    eventually(lambda: changes(memory) == [Code.EARLIER_MODEL_KEPT] * 2)
    assert stored_models() == before
    # Its clients read another default from the same settings, and are served all the same.
    assert cm("search", QUERY, "-w", "project", env=old)["warnings"] == []

    monkeypatch.delenv("HF_HUB_OFFLINE")
    for name in (defaults.embedder_model, defaults.reranker_model):
        arrive(place, models.prepare(name, CACHE, ignore))
    eventually(lambda: changes(memory) == [])
    eventually(lambda: stored_models().isdisjoint(before))
    assert_found_by_meaning(memory, QUERY, added["id"])
    assert memory.search(QUERY, deep=True).warnings == []
