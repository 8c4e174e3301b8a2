"""Notes and an embedder that are quick to make, for sizes at which the real model would take hours."""

import json
import random
import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from bench import datasets
from cm_core.config.home import Home
from cm_core.config.settings import Settings
from cm_core.providers.local import models

CHUNKS_PER_NOTE = 10


def model(folder: Path) -> None:
    """The default model's tokenizer and size, with a random vector for each token and no layers."""
    prepared = models.prepare(Settings().embedder_model, Home.find().cache, lambda step: None)
    table = np.random.default_rng(1).integers(-127, 128, (250_002, 384), np.int8)
    nodes = [
        helper.make_node("Gather", ["table", "input_ids"], ["rows"]),
        helper.make_node("Cast", ["rows"], ["states"], to=TensorProto.FLOAT),
    ]
    given = helper.make_tensor_value_info("input_ids", TensorProto.INT64, [1, "tokens"])
    states = helper.make_tensor_value_info("states", TensorProto.FLOAT, None)
    graph = helper.make_graph(nodes, "bag", [given], [states], [numpy_helper.from_array(table, "table")])
    folder.mkdir(exist_ok=True)
    (folder / "model.onnx").write_bytes(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8).SerializeToString()
    )
    shutil.copy(prepared.folder / "tokenizer.json", folder)
    (folder / "config.json").write_text(json.dumps({"max_position_embeddings": 512}))


def notes(data: Path) -> Iterator[str]:
    """Endless. Each chunk joins pieces of two paragraphs, so that words have real frequencies."""
    paragraphs = [
        text.split() for language in ("de", "en") for text in datasets.xquad(data, language, language).texts.values()
    ]
    chance = random.Random(1)

    def piece(words: list[str], length: int) -> str:
        start = chance.randrange(max(len(words) - length, 1))
        return " ".join(words[start : start + length]).replace(". ", ", ")

    while True:
        subject = chance.choice(paragraphs)
        chunks = (
            f"{piece(subject, 16)} {piece(chance.choice(paragraphs), 8)} n{chance.randrange(10**5)}."
            for _ in range(CHUNKS_PER_NOTE - 1)
        )
        header = f"type: {chance.choice(['bug', 'decision', 'lesson'])}\ntags: [team{chance.randrange(100)}]"
        yield f"---\n{header}\ntitle: {json.dumps(piece(subject, 5))}\n---\n" + "\n\n".join(chunks)
