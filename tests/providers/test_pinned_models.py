"""The default models come from fixed files, convert to fixed numbers, and lose nothing in their lean form."""

import json
import shutil
from dataclasses import astuple, replace
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import given
from hypothesis import strategies as st
from support import CACHE, ROOT
from tokenizers import Tokenizer

from cm_core.config.settings import Settings
from cm_core.model.errors import Unavailable
from cm_core.providers.local import conversion, hub, models, word_table
from cm_core.providers.local.embedder import Embedder
from cm_core.providers.local.entailment import Entailment
from cm_core.providers.local.lean_tokenizer import LeanTokenizer
from cm_core.providers.local.pins import ENTAILMENT_MODEL, PINS

EMBEDDER = "ibm-granite/granite-embedding-107m-multilingual"
# Special tokens, text that becomes one when it is normalised, the names of bytes, and runs with several best cuts.
AWKWARD = ["<s>", "</s>", "<unk>", " <mask>", "＜unk＞", "<0x41>", "▁", " ", "  ", "\n", "0" * 23, "-" * 41, "aaaaa"]
TEXTS = st.lists(st.text() | st.sampled_from(AWKWARD), max_size=8).map("".join)
FIRST_RUN_MODELS = [name for name in PINS if name != ENTAILMENT_MODEL]


def ignore(step):
    pass


def published_files(name):
    """They are downloaded once, by their revision, and kept."""
    folder = CACHE / "published" / PINS[name].revision
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        hub.download_pinned(name, PINS[name], folder, ignore)
    return folder


def test_the_default_models_are_pinned():
    assert Settings().embedder_model in PINS
    assert Settings().reranker_model in PINS


@pytest.mark.parametrize("name", [*FIRST_RUN_MODELS, pytest.param(ENTAILMENT_MODEL, marks=pytest.mark.thorough)])
def test_the_conversion_gives_the_pinned_numbers(name, tmp_path):
    """Converts anew, since a model in the cache would hide a change to the converter."""
    conversion.convert_pinned(PINS[name], published_files(name), tmp_path)
    assert models.in_folder(tmp_path).fingerprint == PINS[name].fingerprint
    shutil.rmtree(tmp_path)


def test_a_conversion_that_gives_other_numbers_is_refused(tmp_path):
    source = tmp_path / "source"
    shutil.copytree(published_files(EMBEDDER), source, copy_function=lambda file, link: Path(link).symlink_to(file))
    config = json.loads((source / "config.json").read_text())
    (source / "config.json").unlink()
    (source / "config.json").write_text(json.dumps(config | {"layer_norm_eps": 1e-5}))
    with pytest.raises(Unavailable, match="other numbers"):
        conversion.convert_pinned(PINS[EMBEDDER], source, tmp_path)
    assert models.in_folder(tmp_path) is None


def test_a_file_with_other_contents_is_refused_and_deleted(tmp_path):
    pin = replace(PINS[EMBEDDER], files={"config.json": "0" * 64})
    with pytest.raises(Unavailable, match=f"config.json of {EMBEDDER} is not the file .* and not 0000"):
        hub.download_pinned(EMBEDDER, pin, tmp_path, ignore)
    assert list(tmp_path.iterdir()) == []


def test_the_embedder_agrees_with_its_weights_in_full_precision():
    # From a plain forward pass in numpy, with floats throughout.
    reference = json.loads((ROOT / "tests/data/reference_granite.json").read_text())
    model = Embedder(Settings(embedder_model=EMBEDDER), CACHE, ignore)
    for text, vector in reference.items():
        assert model.passage(text) @ vector > 0.995


def test_the_nli_model_agrees_with_its_weights_in_full_precision():
    # From the transformers library. The last premises are long enough for the wide buckets of distances.
    model = Entailment(CACHE, ignore)
    for case in json.loads((ROOT / "tests/data/reference_entailment.json").read_text()):
        assert astuple(model.judge(case["premise"], case["claim"])) == pytest.approx(case["probabilities"], abs=0.05)


def test_word_embeddings_are_the_same_after_their_memory_was_released():
    table = word_table.WordTable(models.prepare(EMBEDDER, CACHE, ignore).folder, width=384)
    before = table.look_up([5, 250_000])
    table.look_up(list(range(0, 250_000, 100)))
    assert before.any()
    assert (table.look_up([5, 250_000]) == before).all()


@pytest.mark.parametrize("name", FIRST_RUN_MODELS)
def test_the_lean_tokenizer_gives_the_ids_of_the_library(name):
    folder = models.prepare(name, CACHE, ignore).folder
    lean = LeanTokenizer(folder)
    library = Tokenizer.from_file(folder / "tokenizer.json").compile()

    def compare(text):
        expected = library.encode(text, padding=None, truncation=None)
        tokens = lean.encode(text)
        assert tokens.ids == expected.ids
        assert tokens.type_ids == expected.type_ids

    @given(TEXTS, TEXTS)
    def compare_random_texts(first, second):
        compare(first)
        compare([first, second])

    compare_random_texts()
    for file in [*ROOT.glob("docs/*.md"), *ROOT.glob("cm_core/providers/local/*.py")]:
        compare(file.read_text())
