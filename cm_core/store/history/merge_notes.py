"""Three-way merges of notes and relation lists. No I/O: the caller brings the merge of lines."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from cm_core.model import relations, vocab
from cm_core.model.relations import Entry
from cm_core.text import encoding
from cm_core.text.markdown import header
from cm_core.text.thoughts import schedule, type_keys

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")
# Takes base, ours and theirs. Gives None where both changed the same lines.
MergeLines = Callable[[str, str, str], str | None]

# Where both sides set one of these, the safer value wins, so that a correction stays.
_SAFER_VALUE: dict[str, Callable[[str, str], str]] = {
    "updated": max,
    "created": min,
    "valid_until": min,
    "status": lambda ours, theirs: max(ours, theirs, key=vocab.STATUSES.index),
}
# These get their ids from their names, so two machines can each have made the same one.
_TYPES_WITH_IDS_FROM_NAMES = ("entity", "thread", "space")
_KEYS_OF_TYPE = ("type", "cm_type", type_keys.GUESSED_TYPE, type_keys.TYPED_BY)
_KEYS_OF_SCHEDULE = (schedule.DUE, schedule.DUE_TIME, schedule.DONE)


class _Clash(Exception):
    """Both sides changed the same thing, each in its own way."""


@dataclass(frozen=True)
class _Side:
    """The text of a note in the base, or on one side of a merge."""

    text: str
    head: header.Header

    @classmethod
    def read(cls, text: str) -> "_Side":
        cleaned = encoding.clean(text)
        return cls(cleaned, header.read(cleaned))

    @property
    def body(self) -> str:
        return self.text[self.head.body :]

    def header_entries(self) -> dict[str, str]:
        """The header's lines as they were typed, by key."""
        return header.entries(self.text[self.head.start : self.head.end])


def merge_relations(base: list[Entry], ours: list[Entry], theirs: list[Entry]) -> list[Entry]:
    """Merges lists of relations, which never clash.

    Where both sides changed one field of one relation, ours stays. Two texts in its `note` field are joined.
    """
    base_by_key = _relations_by_key(base)
    merged = _merge_by_key(
        base_by_key,
        _relations_by_key(ours),
        _relations_by_key(theirs),
        lambda key, our_entry, their_entry: _merge_fields(base_by_key.get(key, {}), our_entry, their_entry),
    )
    return list(merged.values())


def merge_texts(base: str, ours: str, theirs: str, merge_lines: MergeLines) -> tuple[str, bool]:
    """The merged text of a note, and whether all of theirs is in it. Where the sides clash, ours stays."""
    newline = encoding.line_end(ours)
    base_side = _Side.read(base)
    our_side = _Side.read(ours)
    their_side = _Side.read(theirs)
    sides = (base_side, our_side, their_side)
    if any(side.head.broken for side in sides):
        merged = merge_lines(base_side.text, our_side.text, their_side.text)
        if merged is None:
            return ours, False
        return merged.replace("\n", newline), True

    is_derived = any(side.head.values.get("derived") == "true" for side in sides)
    if is_derived and _all_differ(base_side.body, our_side.body, their_side.body):
        # Two summaries that are each true to their sources need not be so when their lines are mixed.
        body = None
    else:
        is_made_twice = not base and _has_id_from_name(our_side) and _has_id_from_name(their_side)
        body = _merge_bodies(base_side.body, our_side.body, their_side.body, merge_lines, is_made_twice=is_made_twice)
    head, is_complete = _merge_headers(base_side, our_side, their_side)
    if body is None:
        body = our_side.body
        is_complete = False
    return (head + body).replace("\n", newline), is_complete


def _merge_by_key(
    base: Mapping[K, V], ours: Mapping[K, V], theirs: Mapping[K, V], resolve: Callable[[K, V, V], V]
) -> dict[K, V]:
    """Merges mappings. A change wins over no change, and over a removal.

    Where the sides changed a key differently, `resolve` gets the key and both values, and decides.
    """
    merged = {}
    for key in {**ours, **theirs}:
        base_value = base.get(key)
        our_value = ours.get(key)
        their_value = theirs.get(key)
        if our_value is not None and their_value is not None and _all_differ(base_value, our_value, their_value):
            merged[key] = resolve(key, our_value, their_value)
            continue
        if our_value == base_value:
            value = their_value
        elif their_value == base_value or our_value is not None:
            value = our_value
        else:
            # We removed it, and they changed it.
            value = their_value
        if value is not None:
            merged[key] = value
    return merged


def _all_differ(*values: object) -> bool:
    """Whether no two of the values are written alike."""
    return len({repr(value) for value in values}) == len(values)


def _relations_by_key(entries: list[Entry]) -> dict[Hashable, Entry]:
    return {relations.key(entry): entry for entry in entries}


def _merge_fields(base: Mapping[str, Any], ours: Mapping[str, Any], theirs: Mapping[str, Any]) -> Entry:
    """Merges the fields of one relation, or of a mapping inside it."""

    def resolve(name: str, our_value: Any, their_value: Any) -> Any:
        if isinstance(our_value, dict) and isinstance(their_value, dict):
            base_value = base.get(name)
            if not isinstance(base_value, dict):
                base_value = {}
            return _merge_fields(base_value, our_value, their_value)
        if name == "note":
            return "; ".join(str(text) for text in (our_value, their_value) if text)
        return our_value

    return _merge_by_key(base, ours, theirs, resolve)


def _has_id_from_name(side: _Side) -> bool:
    return side.head.values.get("type") in _TYPES_WITH_IDS_FROM_NAMES


def _merge_bodies(base: str, ours: str, theirs: str, merge_lines: MergeLines, *, is_made_twice: bool) -> str | None:
    """The merged body, or None if the sides clash. `is_made_twice` says that each side created the note by itself."""
    if ours == base:
        return theirs
    if theirs in (base, ours):
        return ours
    if is_made_twice:
        return _concatenate(f"\n{ours}".rstrip(), f"\n{theirs}".rstrip()).lstrip("\n")
    # Git takes two additions at the end for a conflict. Here they are two more paragraphs.
    our_start, our_addition = _split_off_addition(base, ours)
    their_start, their_addition = _split_off_addition(base, theirs)
    if not our_addition or not their_addition:
        return merge_lines(base, ours, theirs)
    start = _merge_bodies(base, our_start, their_start, merge_lines, is_made_twice=False)
    if start is None:
        return None
    return start + _concatenate(our_addition, their_addition)


def _split_off_addition(base: str, text: str) -> tuple[str, str]:
    """Splits a text after the line that was the base's last. The second part is empty if there is no such line."""
    if not base.endswith("\n"):
        return text, ""
    if text.startswith(base):
        return base, text.removeprefix(base)
    last_line = base.removesuffix("\n").rpartition("\n")[2] + "\n"
    # The line break in front makes it match whole lines only, and the first line too.
    line_start = f"\n{text}".rfind(f"\n{last_line}")
    if line_start == -1:
        return text, ""
    line_end = line_start + len(last_line)
    return text[:line_end], text[line_end:]


def _concatenate(ours: str, theirs: str) -> str:
    """Our lines and then theirs, or only one of the two if it has the other's lines already."""
    our_lines = ours.removesuffix("\n") + "\n"
    their_lines = theirs.removesuffix("\n") + "\n"
    if f"\n{their_lines}" in f"\n{our_lines}":
        return our_lines
    if their_lines.startswith(our_lines):
        return their_lines
    return our_lines + their_lines


def _merge_headers(base: _Side, ours: _Side, theirs: _Side) -> tuple[str, bool]:
    """The merged header, and whether all of theirs is in it.

    Entries merge as they were typed, so that comments, quoting and nested values come along.
    """
    merged_values: dict[str, header.Value] = {}
    clashing_keys = []

    def resolve(key: str, our_entry: str, their_entry: str) -> str:
        base_value = base.head.values.get(key)
        our_value = ours.head.values.get(key)
        their_value = theirs.head.values.get(key)
        if our_value == base_value and their_value != base_value:
            return their_entry
        if their_value not in (our_value, base_value):
            try:
                merged_values[key] = _merge_values(key.removeprefix("cm_"), base_value, our_value, their_value)
            except (_Clash, ValueError):
                clashing_keys.append(key)
        return our_entry

    entries = _merge_by_key(base.header_entries(), *_with_one_type(base, ours, theirs), resolve)
    lines = "".join(entries.values())
    if not lines:
        return "", not clashing_keys
    try:
        return header.splice(f"---\n{lines}---\n", merged_values), not clashing_keys
    except header.BrokenHeader:
        return ours.text[: ours.head.body], False


def _with_one_type(base: _Side, ours: _Side, theirs: _Side) -> tuple[dict[str, str], dict[str, str]]:
    """Our entries and theirs. If both have retyped a thought, a guess yields to a better one or to a decision."""
    before, our_entries, their_entries = (side.header_entries() for side in (base, ours, theirs))
    are_both_retyped = all(
        any(entries.get(key) != before.get(key) for key in _KEYS_OF_TYPE) for entries in (our_entries, their_entries)
    )
    if not are_both_retyped:
        return our_entries, their_entries
    if type_keys.authority(theirs.head.values) > type_keys.authority(ours.head.values):
        return _yielding(our_entries, their_entries, before), their_entries
    if type_keys.is_guess(theirs.head.values):
        return our_entries, _yielding(their_entries, our_entries, before)
    return our_entries, their_entries


def _yielding(entries: dict[str, str], winner: dict[str, str], before: dict[str, str]) -> dict[str, str]:
    """The entries with the winner's type, and with its day and its tick as far as it has changed those."""
    taken = [*_KEYS_OF_TYPE, *(key for key in _KEYS_OF_SCHEDULE if winner.get(key) != before.get(key))]
    merged = entries | {key: winner.get(key, "") for key in taken}
    return {key: entry for key, entry in merged.items() if entry or key not in taken}


def _merge_values(key: str, base: Any, ours: Any, theirs: Any) -> header.Value:
    """The value for a header key that both sides changed. Raises `_Clash` if there is no rule for it."""
    if key in ("title", "label") and str(ours).casefold() == str(theirs).casefold():
        return str(ours)
    if key == "private":
        return True
    if isinstance(ours, str) and isinstance(theirs, str) and key in _SAFER_VALUE:
        return _SAFER_VALUE[key](ours, theirs)
    if key not in ("tags", "aliases") and not isinstance(ours, list) and not isinstance(theirs, list):
        raise _Clash
    items = _merge_by_key(_items_of(base), _items_of(ours), _items_of(theirs), lambda item, ours, theirs: True)
    return list(items)


def _items_of(value: Any) -> dict[str, bool]:
    """The items of a list, or a single one, as the keys of a mapping. Raises `_Clash` unless all are strings."""
    if not value:
        return {}
    items = value if isinstance(value, list) else [value]
    if not all(isinstance(item, str) for item in items):
        raise _Clash
    return dict.fromkeys(items, True)
