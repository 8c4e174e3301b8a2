"""The thresholds on the embedder's similarity do the same job with the default model as with the first release's."""

import tomllib

import numpy as np
import pytest
from support import CACHE, ROOT

from cm_core.config.settings import FIRST_RELEASE_EMBEDDER, Settings
from cm_core.daemon.handlers import similarity
from cm_core.ops.derived import episodes, grounding
from cm_core.ops.review.near_copies import _SAME_MEANING, _WORTH_READING
from cm_core.providers.local.embedder import Embedder
from cm_core.store.catalog import topics

TEXTS = tomllib.loads((ROOT / "tests/data/meaning_pairs.toml").read_text())
SUBJECTS = TEXTS["subjects"]


@pytest.mark.parametrize("name", [Settings().embedder_model, FIRST_RELEASE_EMBEDDER], ids=["default", "first release"])
def test_the_thresholds_tell_rewordings_from_other_facts(name):
    model = Embedder(Settings(embedder_model=name), CACHE, lambda step: None)

    def vectors(texts):
        return model.note_scale.centred(np.stack([model.passage(text) for text in texts]))

    statements, rewordings, other_facts = (vectors(column) for column in zip(*SUBJECTS, strict=True))
    near_copies = vectors(f"Note: {statement.removesuffix('.')}" for statement, _, _ in SUBJECTS)
    to_rewordings = statements @ rewordings.T
    reworded = to_rewordings.diagonal()
    unrelated = to_rewordings[~np.eye(len(SUBJECTS), dtype=bool)]
    look_alike = (statements @ other_facts.T).diagonal()
    copied = (statements @ near_copies.T).diagonal()

    # A save must hardly ever doubt a rewording, and may leave some unrelated sentences to the NLI model.
    assert np.mean(reworded >= grounding._MIN_CLOSENESS) > 0.95
    assert np.mean(unrelated >= grounding._MIN_CLOSENESS) < 0.25
    for related in (episodes._MIN_SIMILARITY, topics._MIN_SIMILARITY):
        assert np.mean(reworded >= related) > 0.9
        assert np.mean(unrelated >= related) < 0.02
    assert np.mean(reworded >= similarity._SIMILAR) > 0.55
    assert look_alike.max() < similarity._SIMILAR
    assert copied.min() >= _WORTH_READING
    assert np.mean(copied >= _SAME_MEANING) > 0.5

    # By plain cosines, the means of many vectors are all alike.
    sums = [sum(model.passage(paragraph) for paragraph in note) for note in TEXTS["long_notes"]]
    long_notes = model.note_scale.centred(np.stack(sums))
    assert np.triu(long_notes @ long_notes.T, k=1).max() < topics._MIN_SIMILARITY
