"""Finds credentials in text and masks them.

A secret gives itself away by its format, by its place, as in a URL, or by a name.
Randomness alone is never a reason, so hashes and UUIDs stay. Masking cannot be undone, so doubt keeps the text.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from cm_core.text.privacy import command_secrets, secret_files, secret_rules, secret_values
from cm_core.text.privacy.markup import views_of
from cm_core.text.privacy.secret_matching import CLUES, Secret, compiled, fold, value_in
from cm_core.text.privacy.secret_values import shows

__all__ = ["MASK", "Secret", "find", "mask", "mask_command", "mask_repeated", "mask_values"]

MASK = re.compile(r"\[REDACTED:[a-z0-9-]+\]")

_MAX_MASKING_ROUNDS = 4
_LONG_WORD = r"(?<![\w+/=.:~|-])[\w+/=.:~|-]{20,}"
# The keys of 1Password come in short groups.
_RUN_OF_A_TOKEN = r"[A-Za-z0-9]{8}|A3-"


def find(text: str) -> list[Secret]:
    """The secrets in order, none overlapping. Where two rules meet, the more specific one names the kind."""
    found = []
    for view in views_of(text):
        for secret in _find_in_plain_text(view.text):
            is_kind_of_a_mask = view.text.endswith("[REDACTED:", 0, secret.start)
            if not is_kind_of_a_mask:
                found.append(Secret(secret.kind, *view.span_in_source(secret.start, secret.end)))
    return _merged(found)


def _find_in_plain_text(text: str) -> Iterator[Secret]:
    folded = fold(text)
    yield from _find_by_format(text)
    yield from secret_rules.find(text, folded)
    yield from secret_files.find(text)
    yield from _find_by_name(text, folded)
    yield from _find_in_commands(text, folded, is_command=False)


def _find_by_format(text: str) -> Iterator[Secret]:
    # Dates and most paths have no such run of letters and digits, and are not worth the import.
    words = [word for word in compiled(_LONG_WORD).finditer(text) if compiled(_RUN_OF_A_TOKEN).search(word[0])]
    if words:
        from cm_core.text.privacy import secret_formats

        yield from secret_formats.find(text, words)


def _find_by_name(text: str, folded: str) -> Iterator[Secret]:
    if not any(clue in folded for clue in CLUES):
        return
    from cm_core.text.privacy import secret_labels, secret_sentences

    yield from secret_labels.find(text, folded)
    yield from secret_sentences.find(text, folded)
    if "\n" in text or "|" in text:
        from cm_core.text.privacy import secret_tables

        yield from secret_tables.find(text, folded)


def mask_command(command: str) -> str:
    """Masks what `mask` leaves in a text that surely is a command: a plain word in the place of a credential."""
    return _replace(command, _merged(_find_in_commands(command, fold(command), is_command=True)))


def mask_repeated(output: str, command: str) -> str:
    """Masks the secrets of a command in its output, where nothing around them may give them away."""
    for secret in [*find(command), *_find_in_commands(command, fold(command), is_command=True)]:
        value = command[secret.start : secret.end]
        if len(value) >= secret_values.MIN_LENGTH:
            output = output.replace(value, f"[REDACTED:{secret.kind}]")
    return output


def _merged(candidates: Iterable[Secret]) -> list[Secret]:
    merged: list[Secret] = []
    for secret in sorted(candidates, key=lambda secret: secret.start):
        if merged and secret.start < merged[-1].end:
            last = merged.pop()
            secret = Secret(last.kind, last.start, max(last.end, secret.end))
        merged.append(secret)
    return merged


def mask(text: str, keep: str = "") -> tuple[str, list[str]]:
    """The masked text and the kinds that were masked. A secret that also stands in `keep` stays."""
    kinds: list[str] = []
    # A mask changes the context of its neighbours, and what is stored must not hold a secret when it is read again.
    for _ in range(_MAX_MASKING_ROUNDS):
        secrets = [secret for secret in find(text) if text[secret.start : secret.end] not in keep]
        if not secrets:
            break
        text = _replace(text, secrets)
        kinds += [secret.kind for secret in secrets]
    return text, list(dict.fromkeys(kinds))


def mask_values(value: Any, key: str = "") -> tuple[Any, list[str]]:
    """Like `mask`, for the texts inside lists and dictionaries. Their key is what gives `password: hunter22` away."""
    if isinstance(value, dict):
        return _mask_dictionary(value)
    if isinstance(value, list):
        return _mask_list(value, key)
    if isinstance(value, str):
        return _mask_under_key(value, key)
    return value, []


def _mask_dictionary(values: dict[Any, Any]) -> tuple[dict[str, Any], list[str]]:
    masked = {}
    kinds_by_key = {}
    for typed_key, value in values.items():
        key, _ = mask(str(typed_key))
        masked[key], kinds_by_key[key] = mask_values(value, key)
    return masked, list(chain.from_iterable(kinds_by_key.values()))


def _mask_list(items: list[Any], key: str) -> tuple[list[Any], list[str]]:
    masked = []
    kinds = []
    for item in items:
        masked_item, item_kinds = mask_values(item, key)
        masked.append(masked_item)
        kinds += item_kinds
    return masked, kinds


def _mask_under_key(text: str, key: str) -> tuple[str, list[str]]:
    """Masks a text by itself, and then as it would stand after its key."""
    text, kinds = mask(text)
    label = f'{key}: "'
    labelled, kinds_by_label = mask(f'{label}{text}"')
    if kinds_by_label:
        text = labelled.removeprefix(label).removesuffix('"')
    return text, kinds + kinds_by_label


def _replace(text: str, secrets: list[Secret]) -> str:
    pieces = []
    position = 0
    for secret in secrets:
        pieces += [text[position : secret.start], f"[REDACTED:{secret.kind}]"]
        position = secret.end
    return "".join(pieces) + text[position:]


def _find_in_commands(text: str, folded: str, *, is_command: bool) -> Iterator[Secret]:
    """In prose, a command's name may be followed by any word, as in "vault login fails"."""
    for offset, match in command_secrets.places_in(text, folded, is_command=is_command):
        start, value = value_in(match)
        if shows(value, "literal" if is_command else "unusual"):
            yield Secret("password", offset + start, offset + start + len(value))
