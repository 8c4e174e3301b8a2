"""Makes up arguments for a tool, a resource or a command from its schema."""

import random
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

# What an argument takes is guessed from its name.
_ID = re.compile(r"ids?|source_ids|source|target|to|start|end|other|supersedes|parent|\w+_node|\w+_name")
_TEXT = re.compile(r"query\w*|question|text|content|append|also|name|context|summary|reason")
_PATH = re.compile(r"paths?|folder|file")
NUMBERS = {"limit": 50, "top_k": 50, "budget": 4000, "depth": 2, "max_depth": 3, "offset": 0}
# These are given even where they are optional.
_ALWAYS = {"limit", "top_k", "folder"}
_CHANCE_OF_OPTIONAL = 0.45
_CHANCE_OF_FIRST_ID = 0.6


@dataclass(frozen=True)
class Subject:
    """What a call is about. No argument holds a canary, so none can come back as an echo."""

    ids: list[str]
    query: str
    # An empty folder for the call's own files.
    folder: Path
    chance: random.Random

    def some_id(self) -> str:
        """One of the ids, and mostly the first."""
        if self.chance.random() < _CHANCE_OF_FIRST_ID:
            return self.ids[0]
        return self.chance.choice(self.ids)

    def document(self) -> Path:
        file = self.folder / "documents" / "guide.md"
        file.parent.mkdir(exist_ok=True)
        file.write_text(f"# Guide\n\n{self.query}\n")
        return file


def for_schema(schema: Mapping[str, Any], subject: Subject) -> dict[str, Any]:
    """Returns all the required arguments, and some of the rest.

    Optional text of unknown meaning is left out, since it may be a URL.
    """
    schema = _without_references(schema, schema.get("$defs", {}))
    arguments = {}
    for name, field in schema.get("properties", {}).items():
        is_needed = name in schema.get("required", ()) or name in _ALWAYS
        if is_needed or (_is_understood(name, field) and subject.chance.random() < _CHANCE_OF_OPTIONAL):
            arguments[name] = _value(name, field, subject)
    return arguments


def _without_references(part: Any, definitions: Mapping[str, Any]) -> Any:
    if isinstance(part, list):
        return [_without_references(item, definitions) for item in part]
    if not isinstance(part, dict):
        return part
    if "$ref" in part:
        return _without_references(definitions[part["$ref"].rpartition("/")[2]], definitions)
    return {key: _without_references(value, definitions) for key, value in part.items()}


def _is_understood(name: str, field: Mapping[str, Any]) -> bool:
    if "enum" in field or field.get("type") in ("boolean", "integer", "number"):
        return True
    is_text = field.get("items", field).get("type") == "string"
    return is_text and any(pattern.fullmatch(name) for pattern in (_ID, _TEXT, _PATH))


def _value(name: str, field: Mapping[str, Any], subject: Subject) -> Any:
    if "enum" in field:
        return subject.chance.choice(field["enum"])
    if "anyOf" in field:
        return _value(name, field["anyOf"][0], subject)
    match field.get("type"):
        case "boolean":
            return True
        case "integer":
            return NUMBERS.get(name, 1)
        case "number":
            return 0.5
        case "array":
            return [_value(name, field.get("items", {}), subject)]
        case "object":
            return for_schema(field, subject)
    return _text(name, subject)


def _text(name: str, subject: Subject) -> str:
    if _ID.fullmatch(name):
        return subject.some_id()
    if name == "folder":
        return str(subject.document().parent)
    if _PATH.fullmatch(name):
        return str(subject.document())
    if name == "output":
        return f"{subject.folder}/output/"
    if name == "relation":
        return "related_to"
    if name in ("speaker", "label", "session_id", "query_id"):
        return "user"
    return subject.query
