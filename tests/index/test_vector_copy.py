"""The copy of the vectors in memory, against plain arithmetic on the same vectors."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cm_core.index.byte_vectors import ByteVectors
from cm_core.index.sign_index import SignIndex
from cm_core.index.vector_copy import EXACT_UP_TO, VectorCopy
from cm_core.search.documents import chunk_key, number_of
from cm_core.search.ranking import unit

DIMENSIONS = 384
CHUNKS_PER_DOCUMENT = 10
DOCUMENTS = 3 * EXACT_UP_TO // CHUNKS_PER_DOCUMENT


def on_subjects(count, seed):
    """Unit vectors that share one direction, as those of real models do, and each mix a few of some subjects."""
    subjects = np.random.default_rng(0).standard_normal((60, DIMENSIONS), np.float32)
    chance = np.random.default_rng(seed)
    mixtures = chance.standard_normal((count, len(subjects)), np.float32) ** 3
    noise = chance.standard_normal((count, DIMENSIONS), np.float32)
    return unit(unit(mixtures @ subjects) + 0.5 * unit(noise) + unit(subjects[0]))


def add(copy, numbers, vectors):
    chunks = len(vectors) // len(numbers)
    keys = []
    for number in numbers:
        keys += [chunk_key(number, position) for position in range(chunks)]
    copy.add(np.array(keys), vectors, vectors[::chunks])
    copy.update_index()
    return np.array(keys)


@pytest.fixture
def large():
    """A copy that has a sign index, which has been extended once. With it come its keys and vectors."""
    vectors = on_subjects(DOCUMENTS * CHUNKS_PER_DOCUMENT, seed=1)
    copy = VectorCopy(DIMENSIONS, 0, 0)
    first = DOCUMENTS * 2 // 3
    keys = add(copy, range(1, first + 1), vectors[: first * CHUNKS_PER_DOCUMENT])
    later_keys = add(copy, range(first + 1, DOCUMENTS + 1), vectors[first * CHUNKS_PER_DOCUMENT :])
    return copy, np.concatenate([keys, later_keys]), vectors


@pytest.mark.parametrize("step", [1, 2, 100])
def test_nearly_all_of_the_nearest_are_found_with_or_without_a_filter(large, step):
    copy, keys, vectors = large
    within = range(1, DOCUMENTS + 1, step)
    is_inside = np.isin([number_of(key) for key in keys], within)
    shares = []
    for query in on_subjects(20, seed=2):
        nearest = set(keys[is_inside][np.argsort(-(vectors[is_inside] @ query))[:50]])
        returned = dict(copy.nearest(query, 100, within if step > 1 else None))
        assert {number_of(key) for key in returned} <= set(within)
        shares.append(len(nearest & returned.keys()) / len(nearest))
    assert np.mean(shares) >= 0.98


def test_a_large_copy_follows_a_changed_document(large):
    copy, _, vectors = large
    old = vectors[0]
    new = on_subjects(1, seed=3)
    copy.remove([1])
    add(copy, [1], new)
    assert max(cosine for _, cosine in copy.nearest(old, 10)) < 0.99
    assert dict(copy.nearest(new[0], 1)) == {chunk_key(1, 0): pytest.approx(1, abs=0.003)}


def test_repeats_of_one_text_do_not_crowd_out_the_next():
    repeated, other = on_subjects(2, seed=4)
    copy = VectorCopy(DIMENSIONS, 0, 0)
    add(copy, range(1, 602), np.stack([repeated] * 600 + [other]))
    assert len(copy.nearest(repeated, 1)) == 600
    assert len(copy.nearest(repeated, 2)) == 601


@settings(max_examples=40)
@given(st.lists(st.tuples(st.integers(1, 6), st.integers(0, 4)), max_size=15))
def test_after_any_changes_it_has_each_documents_latest_vectors(changes):
    copy = VectorCopy(DIMENSIONS, 0, 0)
    expected = {}
    for seed, (number, chunks) in enumerate(changes):
        copy.remove([number])
        expected = {key: vector for key, vector in expected.items() if number_of(key) != number}
        if chunks:
            vectors = on_subjects(chunks, seed)
            expected.update(zip(add(copy, [number], vectors).tolist(), vectors, strict=True))
    (query,) = on_subjects(1, seed=99)
    cosines = {key: float(vector @ query) for key, vector in expected.items()}
    assert dict(copy.nearest(query, 100)) == pytest.approx(cosines, abs=0.003)
    zeros = np.zeros(DIMENSIONS)
    for number in range(1, 9):
        keys = [chunk_key(number, position) for position in range(5)]
        assert np.allclose(copy.vectors(np.array(keys)), [expected.get(key, zeros) for key in keys], atol=0.002)
        assert np.allclose(copy.centroids([number]), expected.get(keys[0], zeros), atol=0.002)


@settings(max_examples=40)
@given(st.integers(3, 200), st.integers(1, 1100), st.integers(0, 1000))
def test_the_shortlist_has_the_rows_whose_signs_agree_most(dimensions, length, seed):
    chance = np.random.default_rng(seed)
    # Each dimension is far from its mean, so its sign is plain.
    signs = chance.choice([-1.0, 1.0], (1023, dimensions)).astype(np.float32)
    table = ByteVectors(dimensions, 0)
    table.append(unit(signs))
    # So large that the mean does not change the order of its dimensions.
    query = (chance.permutation(dimensions) + 1) * chance.choice([-10, 10], dimensions)
    weights = np.zeros(dimensions)
    strongest = np.argsort(-np.abs(query))[: dimensions // 3]
    weights[strongest] = 1
    weights[strongest[: len(strongest) // 2]] = 2
    agreements = np.append(0, (signs == np.sign(query)) @ weights)
    is_allowed = np.append(False, chance.random(len(signs)) < 0.7)
    lowest = np.sort(agreements[is_allowed])[-length:][0]
    expected = np.flatnonzero(is_allowed & (agreements >= lowest))
    assert SignIndex(table).shortlist(query, length, is_allowed).tolist() == expected.tolist()
