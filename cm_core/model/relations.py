"""The names of relations, and the file that holds a note's outgoing ones. No I/O."""

import json
import re
from typing import Any

from cm_core.model import vocab
from cm_core.model.errors import BadInput

Entry = dict[str, Any]

FOLDER = "relations/"
SUPERSEDES = "supersedes"
SUPERSEDED_BY = "superseded_by"
LINKS_TO = "links_to"
RELATED_TO = "related_to"
MENTIONS = "mentions"
MENTIONED_IN = "mentioned_in"

_PAIRS = (
    ("depends_on", "required_by"),
    ("part_of", "contains"),
    ("caused_by", "causes"),
    ("fixed_by", "fixes"),
    ("implements", "implemented_by"),
    (SUPERSEDES, SUPERSEDED_BY),
    ("documents", "documented_by"),
    ("validates", "validated_by"),
    ("extends", "extended_by"),
    ("precedes", "follows"),
    ("blocks", "blocked_by"),
    (RELATED_TO, RELATED_TO),
    ("contradicts", "contradicts"),
)


def _both_ways(pairs: tuple[tuple[str, str], ...]) -> dict[str, str]:
    inverses = {}
    for first, second in pairs:
        inverses[first] = second
        inverses[second] = first
    return inverses


# Each known name, with how it reads from the other end.
KNOWN = _both_ways(_PAIRS)
# Those that follow from a note's text.
_INVERSES = KNOWN | _both_ways(((LINKS_TO, "linked_from"), (MENTIONS, MENTIONED_IN)))
# How a relation of one's own reads from its target.
_INVERSE = "inverse:"
_LARGEST_WEIGHT = 1e300
_NAME = re.compile(r"[^\W\d_][\w-]{0,59}")
_ENCODER = json.JSONEncoder(ensure_ascii=False)


def normal(typed: str) -> str:
    """A known relation in its own spelling, and any other as typed."""
    if typed in _INVERSES:
        return typed
    name = "_".join(typed.split())
    known = name.lower().replace("-", "_")
    if known in _INVERSES:
        return known
    if not _NAME.fullmatch(name):
        raise BadInput(f'"{typed[:80]}" cannot name a relation. Use one word, such as depends_on or USES.')
    return name


def has_inverse(name: str) -> bool:
    return name in _INVERSES


def inverse(name: str) -> str:
    if name in _INVERSES:
        return _INVERSES[name]
    if name.startswith(_INVERSE):
        return name.removeprefix(_INVERSE)
    return _INVERSE + name


def path_of(note_id: str) -> str:
    return f"{FOLDER}{note_id}.json"


def source_of(path: str) -> str | None:
    """The id of the note whose relations this file holds."""
    name = path.removeprefix(FOLDER).removesuffix(".json")
    return name if path == path_of(name) and vocab.ID.fullmatch(name) else None


def key(entry: Entry) -> tuple[str, str]:
    """Two entries with one key are the same relation."""
    return normal(entry["relation"]).lower(), entry["to"]


def parse(text: str) -> list[Entry]:
    """Keys that we do not know stay in their entries."""
    try:
        entries = json.loads(text.strip() or "[]")
    except json.JSONDecodeError as error:
        raise BadInput(f"This is not valid JSON (line {error.lineno}: {error.msg})") from error
    except (RecursionError, ValueError) as error:
        raise BadInput("This JSON is too deep, or holds too large a number") from error
    if not isinstance(entries, list):
        raise BadInput('This must be a list, such as [{"relation": "depends_on", "to": "dec-7k3m9q"}]')
    for position, entry in enumerate(entries, 1):
        if not isinstance(entry, dict) or not _has_texts(entry):
            raise BadInput(f'Entry {position} needs the texts "relation" and "to"')
        normal(entry["relation"])
    return entries


def _has_texts(entry: Entry) -> bool:
    return isinstance(entry.get("relation"), str) and isinstance(entry.get("to"), str)


def render(entries: list[Entry]) -> bytes | None:
    """An entry a line, so that a diff shows relations. No entries is no file."""
    if not entries:
        return None
    lines = ",\n".join(f"  {_ENCODER.encode(entry)}" for entry in entries)
    return f"[\n{lines}\n]\n".encode(errors="backslashreplace")


def weight_of(entry: Entry) -> float:
    weight = entry.get("weight", 1.0)
    # `type`, because a bool is an int too. The bound also keeps out infinity, and an int too large for a float.
    if type(weight) in (int, float) and 0 <= weight < _LARGEST_WEIGHT:
        return float(weight)
    return 1.0
