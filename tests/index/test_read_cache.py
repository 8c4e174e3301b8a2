"""What the daemon keeps in memory follows each change, and stays within its limits."""

import math
from contextlib import closing

import numpy as np
import pytest

from cm_core.config.home import Home
from cm_core.daemon import waiting
from cm_core.index import read_cache
from cm_core.index.corpus import IndexedCorpus
from cm_core.index.database import Database
from cm_core.index.partition import Partition
from cm_core.index.postgres.cluster import Cluster
from cm_core.index.read_cache import BoundedCache, ReadCache
from cm_core.index.vectors import Vectors
from cm_core.search import documents
from cm_core.store import notefile
from cm_core.store.workspace import Workspace

EAST, NORTH = np.eye(2, dtype=np.float32)
FIRST_KEY = documents.chunk_key(1, 0)


@pytest.fixture
def vectors(memory):
    """Those of an empty partition in a real Postgres, with two dimensions."""
    memory.init()
    home = Home.find()
    with closing(Cluster(home)) as cluster, closing(Database(home, cluster.start(print))) as database:
        yield Vectors(Partition(database, "project"), "model", 2)


def analysis(text, number=1):
    file = notefile.parse(
        Workspace.open(Home.find(), "project"), f"{text[:5]}.md", text.encode(), modified="2026-01-01"
    )
    return documents.analyse(number, f"{number}.md", file.note)


def embed(vectors, vector):
    hashes = [text_hash for text_hash, _ in vectors.unembedded([1], 10)]
    if hashes:
        vectors.add(hashes, [vector] * len(hashes))
    with vectors.partition.lock:
        vectors.finish([1])


def seen(vectors):
    """The terms, texts, cosines with EAST and centroid that a search gets."""
    with vectors.partition.lock.shared():
        corpus = IndexedCorpus(vectors, has_messages=False)
        return (
            set(corpus.postings(["quokka", "zebra"])),
            corpus.chunks([FIRST_KEY] if corpus.documents else []).texts,
            [round(cosine, 2) for _, cosine in corpus.nearest(EAST, 10, None)],
            corpus.centroids([1]).round(2).tolist(),
        )


def test_the_cache_follows_each_step_of_a_notes_life(vectors):
    partition = vectors.partition
    assert seen(vectors) == (set(), [], [], [[0, 0]])
    partition.replace(["1.md"], [analysis("quokka")])
    assert seen(vectors) == ({"quokka"}, ["quokka"], [], [[0, 0]])
    embed(vectors, EAST)
    partition.fill_cache()
    assert seen(vectors) == ({"quokka"}, ["quokka"], [1], [[1, 0]])
    partition.replace(["1.md"], [analysis("zebra")])
    assert seen(vectors) == ({"zebra"}, ["zebra"], [], [[0, 0]])
    embed(vectors, NORTH)
    assert seen(vectors) == ({"zebra"}, ["zebra"], [0], [[0, 1]])
    partition.drop_cache()
    assert seen(vectors) == ({"zebra"}, ["zebra"], [0], [[0, 1]])
    partition.replace(["1.md"], [analysis("quokka")])
    embed(vectors, EAST)
    assert seen(vectors) == ({"quokka"}, ["quokka"], [1], [[1, 0]])
    partition.clear()
    assert seen(vectors) == (set(), [], [], [[0, 0]])


def test_a_search_in_a_full_cache_needs_no_postgres(vectors):
    vectors.partition.replace(["1.md"], [analysis("quokka")])
    embed(vectors, EAST)
    vectors.partition.fill_cache()
    vectors.in_memory()
    vectors.partition.database.close()
    assert seen(vectors) == ({"quokka"}, ["quokka"], [1], [[1, 0]])


def test_a_note_that_is_finished_while_it_is_being_replaced_is_embedded_again(vectors):
    partition = vectors.partition
    partition.replace(["1.md"], [analysis("quokka")])
    insert_documents = partition._insert_documents

    def finish_the_old_version_first(*arguments):
        embed(vectors, EAST)
        insert_documents(*arguments)

    partition._insert_documents = finish_the_old_version_first
    partition.replace(["1.md"], [analysis("zebra")])
    assert vectors.embedded([1]) == set()


def test_loading_the_vectors_stops_at_the_deadline_and_can_go_on_later(vectors):
    vectors.partition.replace(["1.md"], [analysis("quokka")])
    embed(vectors, EAST)
    long_notes = [analysis("Zebra.\n\n" + "\n\n".join(["word " * 40] * 4000), number) for number in (2, 3)]
    vectors.partition.replace([], long_notes)
    assert not waiting.for_vectors_in_memory(vectors, 0, print)
    assert waiting.for_vectors_in_memory(vectors, math.inf, print)
    assert seen(vectors)[1:] == (["quokka"], [1], [[1, 0]])


def test_the_hnsw_index_of_an_earlier_version_is_dropped_and_its_vectors_stay(vectors):
    partition = vectors.partition
    partition.replace(["1.md"], [analysis("quokka")])
    embed(vectors, EAST)
    name = f"hnsw_{partition.id}_model"
    with partition.database.connection() as connection:
        connection.execute(f"CREATE INDEX {name} ON vectors USING hnsw ((embedding::halfvec(2)) halfvec_ip_ops)")
        vectors.prune(None)
        assert connection.execute("SELECT to_regclass(%s)", [name]).fetchone() == (None,)
    assert seen(vectors) == ({"quokka"}, ["quokka"], [1], [[1, 0]])


def test_a_full_cache_gives_up_its_oldest_values():
    cache = BoundedCache(len, most_bytes=10_000)
    fetched = []

    def fetch(keys):
        fetched.extend(keys)
        return dict.fromkeys(keys, bytes(900))

    for key in range(30):
        assert cache.get([key], fetch) == {key: bytes(900)}
        assert cache.bytes <= 10_000
    fetched.clear()
    cache.get([0, 29], fetch)
    assert fetched == [0]


def searched(megabytes, at):
    cache = ReadCache()
    cache.texts.bytes = megabytes * 1_000_000
    cache.searched_at = at
    return cache


def test_of_many_workspaces_only_the_latest_keep_their_caches():
    caches = [searched(25, at=100 * turn) for turn in range(10)]
    assert read_cache.surplus(caches) == caches[:-2]


def test_large_workspaces_that_are_searched_in_turn_keep_their_caches():
    assert read_cache.surplus([searched(100, at=0), searched(100, at=30)]) == []
