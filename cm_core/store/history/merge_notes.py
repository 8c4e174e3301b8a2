"""Three-way merges of notes and relation lists. No I/O: the caller brings the merge of lines."""

from collections.abc import Callable, Hashable, Mapping
from typing import Any, TypeVar

from cm_core.model import relations, vocab
from cm_core.model.relations import Entry
from cm_core.text import encoding
from cm_core.text.markdown import header

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")
# Takes base, ours and theirs. Gives None where both changed the same lines.
MergeLines = Callable[[str, str, str], str | None]

# Where both sides set one of these, the safer value wins, so that a correction stays.
_SAFER: dict[str, Callable[[str, str], str]] = {
    "updated": max,
    "created": min,
    "valid_until": min,
    "status": lambda ours, theirs: max(ours, theirs, key=vocab.STATUSES.index),
}


class Clash(Exception):
    """Both sides changed the same thing, each in its own way."""


def by_key(base: Mapping[K, V], ours: Mapping[K, V], theirs: Mapping[K, V], both: Callable[[K, V, V], V]) -> dict[K, V]:
    """A change wins over no change, and over a removal. `both` decides where the sides changed a key differently."""
    merged = {}
    for key in {**ours, **theirs}:
        old, left, right = base.get(key), ours.get(key), theirs.get(key)
        if left is not None and right is not None and len({repr(old), repr(left), repr(right)}) == 3:
            merged[key] = both(key, left, right)
        elif (value := right if left == old else left if right == old or left is not None else right) is not None:
            merged[key] = value
    return merged


def merge_relations(base: list[Entry], ours: list[Entry], theirs: list[Entry]) -> list[Entry]:
    """Never clashes. Where both changed one field of one relation, ours stays, and two notes are joined."""
    old, left, right = ({relations.key(entry): entry for entry in side} for side in (base, ours, theirs))

    def fields(before: Mapping[str, Any], first: Mapping[str, Any], second: Mapping[str, Any]) -> Entry:
        def field(name: str, a: Any, b: Any) -> Any:
            if isinstance(a, dict) and isinstance(b, dict):
                return fields(inner if isinstance(inner := before.get(name), dict) else {}, a, b)
            return "; ".join(str(text) for text in (a, b) if text) if name == "note" else a

        return by_key(before, first, second, field)

    return list(by_key(old, left, right, lambda key, a, b: fields(old.get(key, {}), a, b)).values())


def merge_texts(base: str, ours: str, theirs: str, merge_lines: MergeLines) -> tuple[str, bool]:
    """The merged text, and whether all of theirs is in it. Where the sides clash, ours stays."""
    newline = encoding.line_end(ours)
    texts = [encoding.clean(text) for text in (base, ours, theirs)]
    heads = [header.read(text) for text in texts]
    if any(head.broken for head in heads):
        merged = merge_lines(*texts)
        return (ours, False) if merged is None else (merged.replace("\n", newline), True)
    old, left, right = (text[head.body :] for text, head in zip(texts, heads, strict=True))
    # Two summaries that are each true to their sources need not be so when their lines are mixed.
    is_mixed = any(head.values.get("derived") == "true" for head in heads) and len({old, left, right}) == 3
    # These get their ids from their names, so two machines can each have made the same one.
    is_new = not base and all(head.values.get("type") in ("entity", "thread", "space") for head in heads[1:])
    body = None if is_mixed else _bodies(old, left, right, merge_lines, is_new=is_new)
    head, is_whole = _headers(texts, heads)
    return (head + (left if body is None else body)).replace("\n", newline), is_whole and body is not None


def _bodies(base: str, ours: str, theirs: str, merge_lines: MergeLines, *, is_new: bool) -> str | None:
    if theirs in (base, ours) or ours == base:
        return theirs if ours == base else ours
    if is_new:
        return _one_after_the_other(f"\n{ours}".rstrip(), f"\n{theirs}".rstrip()).lstrip("\n")
    # Git takes two additions at the end for a conflict. Here they are two more paragraphs.
    last = "\n" + base.removesuffix("\n").rpartition("\n")[2] + "\n"
    cuts = [len(base) if text.startswith(base) else f"\n{text}".rfind(last) + len(last) - 1 for text in (ours, theirs)]
    if base.endswith("\n") and all(
        last in f"\n{text}" and text[cut:] for text, cut in zip((ours, theirs), cuts, strict=True)
    ):
        start = _bodies(base, ours[: cuts[0]], theirs[: cuts[1]], merge_lines, is_new=False)
        return None if start is None else start + _one_after_the_other(ours[cuts[0] :], theirs[cuts[1] :])
    return merge_lines(base, ours, theirs)


def _one_after_the_other(ours: str, theirs: str) -> str:
    first, second = (text.removesuffix("\n") + "\n" for text in (ours, theirs))
    return first if f"\n{second}" in f"\n{first}" else second if second.startswith(first) else first + second


def _headers(texts: list[str], heads: list[header.Header]) -> tuple[str, bool]:
    """Entries merge as they were typed, so that comments, quoting and nested values come along."""
    old, left, right = (header.entries(text[head.start : head.end]) for text, head in zip(texts, heads, strict=True))
    values = [head.values for head in heads]
    changes: dict[str, header.Value] = {}
    clashes = []

    def both(key: str, ours: str, theirs: str) -> str:
        before, first, second = (side.get(key) for side in values)
        if first == before != second:
            return theirs
        if second not in (first, before):
            try:
                changes[key] = _values(key.removeprefix("cm_"), before, first, second)
            except (Clash, ValueError):
                clashes.append(key)
        return ours

    source = "".join(by_key(old, left, right, both).values())
    try:
        return header.splice(f"---\n{source}---\n", changes) if source else "", not clashes
    except header.BrokenHeader:
        return texts[1][: heads[1].body], False


def _values(key: str, base: Any, ours: Any, theirs: Any) -> header.Value:
    if key in ("title", "label") and str(ours).casefold() == str(theirs).casefold():
        return str(ours)
    if key == "private":
        return True
    if isinstance(ours, str) and isinstance(theirs, str) and key in _SAFER:
        return _SAFER[key](ours, theirs)
    sides = [side if isinstance(side, list) else [side] if side else [] for side in (base, ours, theirs)]
    is_list = key in ("tags", "aliases") or any(isinstance(side, list) for side in (ours, theirs))
    if not is_list or not all(isinstance(item, str) for side in sides for item in side):
        raise Clash
    old, left, right = (dict.fromkeys(side, True) for side in sides)
    return list(by_key(old, left, right, lambda item, a, b: a))
