"""The local models give the reference's results, and can be downloaded."""

import json
import shutil

import numpy as np
import pytest
from support import CACHE, ROOT

from cm_core.config.settings import FIRST_RELEASE_EMBEDDER, Settings
from cm_core.providers.local import hub, models
from cm_core.providers.local.embedder import Embedder
from cm_core.providers.local.reranker import Reranker

# From sentence-transformers on torch, in full precision.
REFERENCE = json.loads((ROOT / "tests/data/reference_vectors.json").read_text())
SMALL = "Xenova/all-MiniLM-L6-v2"


def embedder(name, cache=CACHE):
    return Embedder(Settings(embedder_model=name), cache, lambda step: None)


@pytest.mark.parametrize(
    ("name", "reference"),
    [
        (FIRST_RELEASE_EMBEDDER,) * 2,
        ("intfloat/e5-small-v2",) * 2,
        (SMALL, "sentence-transformers/all-MiniLM-L6-v2"),
    ],
)
def test_vectors_agree_with_the_reference(name, reference):
    model = embedder(name)
    for text, vector in REFERENCE[reference].items():
        assert model.passage(text) @ np.array(vector) > 0.97


def test_a_model_can_be_a_local_folder(place):
    prepared = models.prepare(SMALL, CACHE, lambda step: None).folder
    shutil.copytree(prepared, place.folder / "own model")
    from_folder = embedder(str(place.folder / "own model"), place.folder / "cache")
    assert np.allclose(from_folder.passage("Some text"), embedder(SMALL).passage("Some text"))


def test_an_interrupted_download_goes_on_where_it_stopped(place):
    def interrupt(step):
        if step.done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        hub.download(SMALL, place.folder, interrupt)
    (partial,) = place.folder.rglob("*.part")
    had = partial.stat().st_size
    steps = []
    hub.download(SMALL, place.folder, steps.append)
    assert steps[0].done >= had >> 20
    assert had >> 20 > 0
    assert partial.with_suffix("").stat().st_size > had


def test_the_cross_encoder_agrees_with_the_reference():
    model = Reranker(Settings(), CACHE, lambda step: None)
    for query, passage, logit in json.loads((ROOT / "tests/data/reference_logits.json").read_text()):
        assert model.logit(query, passage) == pytest.approx(logit, abs=0.8)
