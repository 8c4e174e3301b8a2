"""Packs the passages of a document for the catalog, so that only new documents have to be cut."""

import json

import numpy as np

from cm_core.search.subjects.passages import Passage
from cm_core.store.catalog.subjects.passages import Packed


def pack(basis: str, passages: list[Passage]) -> Packed:
    facts = [{name: value for name, value in vars(passage).items() if name != "vector"} for passage in passages]
    vectors = b"".join(passage.vector.astype(np.float16).tobytes() for passage in passages)
    return Packed(basis, json.dumps(facts), vectors)


def unpack(packed: Packed) -> list[Passage]:
    facts = json.loads(packed.facts)
    if not facts:
        return []
    vectors = np.frombuffer(packed.vectors, np.float16).reshape(len(facts), -1).astype(np.float32)
    return [Passage(vector=vector, **own) for vector, own in zip(vectors, facts, strict=True)]
