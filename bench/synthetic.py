"""Notes and an embedder that are quick to make, for sizes at which the real model would take hours."""

import json
import random
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from bench import datasets
from cm_core.config.home import Home
from cm_core.config.settings import Settings
from cm_core.providers.local import models

CHUNKS_PER_NOTE = 10
# As in the default model.
DIMENSIONS = 384
_TOKENS = 250_002

_TITLE_WORDS = 5
# A chunk has words of its note's subject, words of any other paragraph, and one of many rare words.
_SUBJECT_WORDS = 16
_OTHER_WORDS = 8
_RARE_WORDS = 100_000
# So a filter for one type leaves a third of the notes, and one for a team's tag 1%.
_TYPES = ("bug", "decision", "lesson")
_TEAMS = 100


def model(folder: Path) -> None:
    """Writes a model with the default one's tokenizer and size, a random vector for each token, and no layers."""
    prepared = models.prepare(Settings().embedder_model, Home.find().cache, lambda step: None)
    table = np.random.default_rng(1).integers(-127, 128, (_TOKENS, DIMENSIONS), np.int8)
    nodes = [
        helper.make_node("Gather", ["table", "input_ids"], ["rows"]),
        helper.make_node("Cast", ["rows"], ["states"], to=TensorProto.FLOAT),
    ]
    input_ids = helper.make_tensor_value_info("input_ids", TensorProto.INT64, [1, "tokens"])
    states = helper.make_tensor_value_info("states", TensorProto.FLOAT, None)
    graph = helper.make_graph(nodes, "bag", [input_ids], [states], [numpy_helper.from_array(table, "table")])
    folder.mkdir(exist_ok=True)
    onnx_model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    (folder / "model.onnx").write_bytes(onnx_model.SerializeToString())
    shutil.copy(prepared.folder / "tokenizer.json", folder)
    (folder / "config.json").write_text(json.dumps({"max_position_embeddings": 512}))


def notes(data: Path) -> Iterator[str]:
    """Yields notes without end. Each chunk joins pieces of two paragraphs, so that words have real frequencies."""
    paragraphs = []
    for language in ("de", "en"):
        paragraphs += [text.split() for text in datasets.xquad(data, language, language).texts.values()]
    chance = random.Random(1)

    def piece(words: list[str], length: int) -> str:
        start = chance.randrange(max(len(words) - length, 1))
        return " ".join(words[start : start + length]).replace(". ", ", ")

    while True:
        subject = chance.choice(paragraphs)
        note_type = chance.choice(_TYPES)
        team = chance.randrange(_TEAMS)
        title = piece(subject, _TITLE_WORDS)
        # The title is a chunk too.
        chunks = []
        for _ in range(CHUNKS_PER_NOTE - 1):
            on_subject = piece(subject, _SUBJECT_WORDS)
            other = piece(chance.choice(paragraphs), _OTHER_WORDS)
            chunks.append(f"{on_subject} {other} n{chance.randrange(_RARE_WORDS)}.")
        header = f"type: {note_type}\ntags: [team{team}]\ntitle: {json.dumps(title)}"
        yield f"---\n{header}\n---\n" + "\n\n".join(chunks)


def write_notes(workspace: Path, texts: Iterable[str], start: int = 0) -> None:
    """Writes notes as files, which is much faster than adding them. Their ids count up from `start`."""
    folder = workspace / "nodes"
    folder.mkdir(exist_ok=True)
    for number, text in enumerate(texts, start):
        file = folder / f"n{number}.md"
        if not file.exists():
            file.write_text(text.replace("---\n", f"---\nid: n{number}\n", 1))
