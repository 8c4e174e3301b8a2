"""The names of relations, and the file that holds a note's outgoing ones. No I/O."""

import json
import math
import re
from typing import Any

from cm_core.model import vocab
from cm_core.model.errors import BadInput

Entry = dict[str, Any]

FOLDER = "relations/"
SUPERSEDES, SUPERSEDED_BY, LINKS_TO = "supersedes", "superseded_by", "links_to"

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
    ("related_to", "related_to"),
    ("contradicts", "contradicts"),
)
KNOWN = {name: other for first, second in _PAIRS for name, other in ((first, second), (second, first))}
_INVERSES = KNOWN | {LINKS_TO: "linked_from", "linked_from": LINKS_TO}
# How a relation of one's own reads from its target.
_INVERSE = "inverse:"
_NAME = re.compile(r"[^\W\d_][\w-]{0,59}")


def normal(typed: str) -> str:
    """A known relation in its own spelling, and any other as typed."""
    name = "_".join(typed.split())
    if (known := name.lower().replace("-", "_")) in _INVERSES:
        return known
    if not _NAME.fullmatch(name):
        raise BadInput(f'"{typed[:80]}" cannot name a relation. Use one word, such as depends_on or USES.')
    return name


def has_inverse(name: str) -> bool:
    return name in _INVERSES


def inverse(name: str) -> str:
    return _INVERSES.get(name) or (name.removeprefix(_INVERSE) if name.startswith(_INVERSE) else _INVERSE + name)


def path_of(note_id: str) -> str:
    return f"{FOLDER}{note_id}.json"


def source_of(path: str) -> str | None:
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
        if not isinstance(entry, dict) or not all(isinstance(entry.get(name), str) for name in ("relation", "to")):
            raise BadInput(f'Entry {position} needs the texts "relation" and "to"')
        normal(entry["relation"])
    return entries


def render(entries: list[Entry]) -> bytes | None:
    """An entry a line, so that a diff shows relations. No entries is no file."""
    lines = ",\n".join(f"  {json.dumps(entry, ensure_ascii=False)}" for entry in entries)
    return f"[\n{lines}\n]\n".encode(errors="backslashreplace") if entries else None


def weight_of(entry: Entry) -> float:
    weight = entry.get("weight", 1.0)
    return float(weight) if type(weight) in (int, float) and 0 <= weight < 1e300 and math.isfinite(weight) else 1.0
