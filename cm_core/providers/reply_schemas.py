"""The JSON that each file in prompts/ asks for, as a schema to which a server can hold its model."""

from typing import Any

Schema = dict[str, Any]

_TEXT = {"type": "string"}
_TEXT_OR_NULL = {"type": ["string", "null"]}
_NUMBER = {"type": "number"}
_PASSAGE = {"type": "integer"}


def _object(**fields: Schema) -> Schema:
    return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}


def _list(item: Schema) -> Schema:
    return {"type": "array", "items": item}


def _one_of(*words: str) -> Schema:
    return {"type": "string", "enum": list(words)}


_INSIGHT = _object(title=_TEXT, text=_TEXT, sources=_list(_PASSAGE), confidence=_one_of("high", "medium", "low"))
_RELATION = _object(**{"from": _TEXT, "relation": _TEXT, "to": _TEXT})

BY_PURPOSE = {
    "ask": _object(answer=_TEXT_OR_NULL, citations=_list(_PASSAGE), confidence=_NUMBER),
    "distill": _object(insights=_list(_INSIGHT)),
    "enrich": _object(type=_TEXT, entities=_list(_object(name=_TEXT, label=_TEXT)), relations=_list(_RELATION)),
    "judge": _object(scores=_list(_object(passage=_PASSAGE, score=_NUMBER))),
    "reflect": _object(reward=_NUMBER, reasoning=_TEXT, reflection=_TEXT_OR_NULL),
    "rerank": _object(order=_list(_PASSAGE)),
    "rival": _object(verdict=_one_of("replaces", "both", "unsure")),
}
