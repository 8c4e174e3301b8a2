"""Similarities without the direction that a model gives to every text."""

import numpy as np
import pytest

from cm_core.search.meaning import Meaning, Scale
from cm_core.search.ranking import unit


def unrelated_vectors(count):
    """Any two have a cosine of about a half, as in the default model."""
    chance = np.random.default_rng(1)
    own_parts = unit(chance.normal(size=(count, 384)).astype(np.float32))
    return unit(own_parts + unit(np.ones(384, np.float32)))


def test_the_mean_of_many_unrelated_chunks_is_no_nearer_than_one():
    query, *vectors = unrelated_vectors(60)
    meaning = Meaning.known([query], Scale.of(np.stack(vectors[:16])))
    long_note = unit(np.mean(vectors[16:], axis=0))
    assert long_note @ query > 0.65
    of_long_note, of_chunk, of_itself = meaning.similarities(np.stack([long_note, vectors[20], query]))[:, 0]
    assert of_long_note == pytest.approx(0, abs=0.3)
    assert of_chunk == pytest.approx(0, abs=0.15)
    assert of_itself == pytest.approx(1, abs=0.001)
