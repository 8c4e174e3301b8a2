"""Each note's nearest neighbours, against a comparison of all pairs."""

import numpy as np
import pytest

from cm_core.daemon.indexer import similar_notes
from cm_core.search.ranking import unit


@pytest.mark.parametrize(("most_pairs", "least_share"), [(10**9, 1), (0, 0.95)])
def test_the_nearest_notes_are_found_among_all_and_within_cells(monkeypatch, most_pairs, least_share):
    monkeypatch.setattr(similar_notes, "_MOST_PAIRS", most_pairs)
    monkeypatch.setattr(similar_notes, "_NOTES_PER_CELL", 100)
    chance = np.random.default_rng(1)
    subjects = chance.standard_normal((60, 64))
    vectors = unit(subjects[chance.integers(60, size=3000)] + 0.7 * chance.standard_normal((3000, 64)))
    cosines = vectors @ vectors.T
    np.fill_diagonal(cosines, -1)
    positions = np.arange(0, len(vectors), 2)
    shares = {}
    for position, others, their_cosines in similar_notes.nearest_rows(vectors, positions):
        assert np.allclose(their_cosines, cosines[position, others])
        shares[position] = len(set(others) & set(np.argsort(cosines[position])[-5:])) / 5
    assert sorted(shares) == positions.tolist()
    assert np.mean(list(shares.values())) >= least_share
