"""A local model is run as its files say, or is refused by name. These models have a handful of weights."""

import json
import shutil

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from support import write

from cm_core import BadInput, Unavailable
from cm_core.config.settings import Settings
from cm_core.providers.local import models
from cm_core.providers.local.embedder import Embedder
from cm_core.providers.local.reranker import Reranker

WORDS = ["[UNK]", "red", "green", "blue"]
TEXT = "red green blue"
WORD_TABLE = np.random.default_rng(1).normal(size=(len(WORDS), 8)).astype(np.float32)
POSITION_TABLE = np.random.default_rng(2).normal(size=(520, 8)).astype(np.float32)
STATES = WORD_TABLE[1:]
DENSE = [{"path": "", "type": "sentence_transformers.models.Transformer"}, {"path": "2", "type": "models.Dense"}]
HUB_NAME = "someone/tiny"


def ignore(step):
    pass


@pytest.fixture(autouse=True)
def in_this_process(monkeypatch):
    """Starting a process for each model would take most of these tests' time."""

    def run_task(module, name, folder, report):
        models._prepare(name, models.Path(folder), report)

    monkeypatch.setattr(models.process, "run_task", run_task)


@pytest.fixture
def source(tmp_path):
    folder = tmp_path / "tiny"
    vocabulary = {word: number for number, word in enumerate(WORDS)}
    model = {
        "type": "WordPiece",
        "vocab": vocabulary,
        "unk_token": "[UNK]",
        "continuing_subword_prefix": "##",
        "max_input_chars_per_word": 100,
    }
    tokenizer = {"version": "1.0", "added_tokens": [], "pre_tokenizer": {"type": "BertPreTokenizer"}, "model": model}
    write(folder / "tokenizer.json", json.dumps(tokenizer))
    write(folder / "config.json", "{}")
    save_graph(folder)
    return folder


def save_graph(folder, inputs=("input_ids",), integers=TensorProto.INT64, is_whole=False, **options):
    """A token's vector is its row in the table, plus that of its position. The whole model gives their minimum."""
    nodes = [helper.make_node("Gather", ["words", "input_ids"], ["rows"])]
    tables = [numpy_helper.from_array(WORD_TABLE, "words")]
    if "position_ids" in inputs:
        tables.append(numpy_helper.from_array(POSITION_TABLE, "positions"))
        nodes.append(helper.make_node("Gather", ["positions", "position_ids"], ["shifts"]))
        nodes.append(helper.make_node("Add", ["rows", "shifts"], ["states"]))
    else:
        nodes.append(helper.make_node("Identity", ["rows"], ["states"]))
    outputs = ["states"]
    if is_whole:
        nodes.append(helper.make_node("ReduceMin", ["states"], ["sentence_embedding"], axes=[1], keepdims=0))
        outputs.append("sentence_embedding")
    graph = helper.make_graph(
        nodes,
        "tiny",
        [helper.make_tensor_value_info(name, integers, [1, "tokens"]) for name in inputs],
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
        tables,
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    (folder / "onnx").mkdir(exist_ok=True)
    onnx.save(model, folder / "onnx/model.onnx", **options)


def save_graph_with_external_data(folder):
    save_graph(folder, save_as_external_data=True, location="weights.bin", size_threshold=0)


def embedder(source, name=None):
    return Embedder(Settings(embedder_model=name or str(source)), source.parent / "cache", ignore)


def assert_vector(model, expected):
    assert model.passage(TEXT) == pytest.approx(expected / np.linalg.norm(expected), abs=1e-5)


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        ({}, STATES.mean(axis=0)),
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, STATES[0]),
        ({"pooling_mode_max_tokens": True}, STATES.max(axis=0)),
        ({"pooling_mode_lasttoken": True}, STATES[2]),
        ({"pooling_mode_weightedmean_tokens": True}, STATES[0] + 2 * STATES[1] + 3 * STATES[2]),
        ({"pooling_mode": "cls"}, STATES[0]),
        ({"pooling_mode_mean_tokens": True, "pooling_mode_cls_token": True}, np.r_[STATES[0], STATES.mean(axis=0)]),
        ({"pooling_mode": ["mean_sqrt_len_tokens", "cls"]}, np.r_[STATES.sum(axis=0) / 3**0.5, STATES[0]]),
    ],
)
def test_each_pooling_is_honoured(source, config, expected):
    write(source / "1_Pooling/config.json", json.dumps(config))
    assert_vector(embedder(source), expected)


def test_the_pooling_is_read_where_the_list_of_modules_says(source):
    write(source / "modules.json", json.dumps([{"path": "pool", "type": "sentence_transformers.models.Pooling"}]))
    write(source / "pool/config.json", '{"pooling_mode": "max"}')
    assert_vector(embedder(source), STATES.max(axis=0))


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        ("1_Pooling/config.json", {"pooling_mode": "attention"}, "pooling attention"),
        ("1_Pooling/config.json", {"pooling_mode_median_tokens": True}, "pooling_mode_median_tokens"),
        ("1_Pooling/config.json", {"include_prompt": False}, "include_prompt"),
        ("modules.json", DENSE, "module Dense"),
    ],
)
def test_what_cannot_be_run_is_refused_by_name(source, file, content, cause):
    write(source / file, json.dumps(content))
    with pytest.raises(BadInput, match=cause):
        embedder(source)


def test_a_graph_of_the_whole_model_needs_none_of_its_modules(source):
    write(source / "modules.json", json.dumps(DENSE))
    save_graph(source, is_whole=True)
    assert_vector(embedder(source), STATES.min(axis=0))


@pytest.mark.parametrize(("model_type", "first"), [("bert", 0), ("xlm-roberta", 2)])
def test_positions_are_given_as_the_model_counts_them(source, model_type, first):
    write(source / "config.json", json.dumps({"model_type": model_type}))
    save_graph(source, ("input_ids", "position_ids"), TensorProto.INT32)
    assert_vector(embedder(source), (STATES + POSITION_TABLE[first : first + 3]).mean(axis=0))


def test_an_input_that_we_do_not_have_is_refused_by_name(source):
    save_graph(source, ("input_ids", "task_id"))
    with pytest.raises(BadInput, match="input task_id"):
        embedder(source)


def test_a_model_that_adds_no_tokens_embeds_an_empty_text(source):
    assert embedder(source).passage("").any()


def test_a_model_that_gives_no_single_score_is_no_reranker(source):
    with pytest.raises(BadInput, match="a reranker gives one score"):
        Reranker(Settings(reranker_model=str(source)), source.parent / "cache", ignore)


def test_weights_beside_the_graph_are_used_and_watched(source):
    save_graph_with_external_data(source)
    before = embedder(source)
    assert_vector(before, STATES.mean(axis=0))
    (source / "onnx/weights.bin").write_bytes((-WORD_TABLE).tobytes() + b" ")
    after = embedder(source)
    assert_vector(after, -STATES.mean(axis=0))
    assert after.fingerprint != before.fingerprint
    (source / "onnx/weights.bin").unlink()
    with pytest.raises(BadInput, match=r"weights\.bin, which is missing"):
        embedder(source)


@pytest.fixture
def offline_hub(tmp_path, monkeypatch):
    """Gives a function that puts a model into Hugging Face's own cache."""
    # The library reads its variables when it is imported.
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))

    def add(source):
        repository = tmp_path / "hub/models--someone--tiny"
        write(repository / "refs/main", "a" * 40)
        shutil.copytree(source, repository / "snapshots" / ("a" * 40))

    return add


def test_offline_a_model_comes_from_hugging_faces_cache_or_is_refused(source, offline_hub):
    with pytest.raises(Unavailable, match="HF_HUB_OFFLINE is set"):
        embedder(source, HUB_NAME)
    with pytest.raises(Unavailable, match="HF_HUB_OFFLINE is set"):
        embedder(source, Settings().embedder_model)
    save_graph_with_external_data(source)
    offline_hub(source)
    assert_vector(embedder(source, HUB_NAME), STATES.mean(axis=0))


@pytest.mark.parametrize("pooling", ["mean", "max", None], ids=["right", "wrong", "no hub"])
def test_a_model_of_the_first_release_keeps_its_vectors_unless_they_were_wrong(source, offline_hub, pooling):
    earlier = embedder(source).model
    shutil.copytree(earlier.folder, models._unpinned_folder(HUB_NAME, source.parent / "cache", recipe=1))
    if pooling:
        write(source / "1_Pooling/config.json", json.dumps({"pooling_mode": pooling}))
        shutil.rmtree(source / "onnx")
        offline_hub(source)
    model = embedder(source, HUB_NAME).model
    assert model.pooling == (pooling or "mean")
    assert (model.fingerprint == earlier.fingerprint) == (pooling != "max")
