"""Finds credentials in text and masks them.

A secret gives itself away by its format (from detect-secrets and `secret_rules`), by its place, as in a URL, or by a
label. A strong label such as `password` needs little evidence from the value, and a weak one such as `token` needs a
lot. Randomness alone is never a reason, so hashes and UUIDs stay. Masking cannot be undone, so doubt keeps the text.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain
from typing import Any, NamedTuple

from cm_core.text.privacy import command_secrets, secret_rules, secret_tables, secret_values
from cm_core.text.privacy.markup import PlainView
from cm_core.text.privacy.secret_matching import Secret, compiled, fold, matches, value_in
from cm_core.text.privacy.secret_values import Evidence, fits, shows

__all__ = ["MASK", "Secret", "find", "mask", "mask_command", "mask_repeated", "mask_values"]

MASK = re.compile(r"\[REDACTED:[a-z0-9-]+\]")

# How many characters around a match are read, and how many before a label's noun may belong to its name.
_CONTEXT_LENGTH = 80
_NAME_CONTEXT_LENGTH = 30
# How many characters of a word are shown to detect-secrets.
_MAX_TOKEN_LENGTH = 2000
_MAX_MASKING_ROUNDS = 4


class _Label(NamedTuple):
    """A match of `secret_rules.LABEL`, and what stands before it."""

    match: re.Match[str]
    # The whole name, such as `DB_PASSWORD` for the noun `PASSWORD`.
    name: str
    before_name: str
    # The name and the words before it, in lower case and without separators, so that "API key" ends in "apikey".
    squeezed: str


def find(text: str) -> list[Secret]:
    """The secrets in order, none overlapping. Where two rules meet, the more specific one names the kind."""
    view = PlainView(text)
    found = []
    for secret in _find_in_plain_text(view.text):
        found.append(Secret(secret.kind, *view.span_in_source(secret.start, secret.end)))
    return _merged(found)


def _find_in_plain_text(text: str) -> Iterator[Secret]:
    folded = fold(text)
    yield from _find_by_vendor(text)
    yield from _find_by_rule(text, folded)
    yield from _find_by_label(text, folded)
    yield from secret_tables.find(text, folded)
    yield from _find_in_commands(text, folded, is_command=False)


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


def _find_by_rule(text: str, folded: str) -> Iterator[Secret]:
    for rule in secret_rules.RULES:
        for match in matches(rule.pattern, rule.clues, text, folded):
            start, value = value_in(match)
            if shows(value, rule.evidence):
                yield Secret(rule.kind, start, start + len(value))


def _find_in_commands(text: str, folded: str, *, is_command: bool) -> Iterator[Secret]:
    """In prose, a command's name may be followed by any word, as in "vault login fails"."""
    for offset, match in command_secrets.places_in(text, folded, is_command=is_command):
        start, value = value_in(match)
        if shows(value, "literal" if is_command else "unusual"):
            yield Secret("password", offset + start, offset + start + len(value))


def _find_by_label(text: str, folded: str) -> Iterator[Secret]:
    for match in matches(secret_rules.LABEL, secret_rules.LABEL_CLUES, text, folded):
        start, value = value_in(match)
        if len(value) < secret_values.MIN_LENGTH:
            continue
        evidence = _evidence_needed(_read_label(match), value)
        if evidence and shows(value, evidence):
            yield Secret("password", start, start + len(value))


def _read_label(match: re.Match[str]) -> _Label:
    before = match.string[max(0, match.start() - _CONTEXT_LENGTH) : match.start()]
    name_start = len(before) - _name_length(before)
    words = before[-_NAME_CONTEXT_LENGTH:] + match["noun"]
    return _Label(
        match,
        name=before[name_start:] + match["noun"],
        before_name=before[:name_start],
        squeezed=compiled(r"[_. -]").sub("", words).lower(),
    )


def _name_length(before: str) -> int:
    """How much of the end of `before` belongs to the name. The dashes of a flag do not."""
    backwards = compiled(r"[\w.-]*").match(before[::-1])
    return len(backwards[0].rstrip("-")) if backwards else 0


def _evidence_needed(label: _Label, value: str) -> Evidence | None:
    """The evidence that this label needs from its value, or None if it is no label of a secret."""
    if _lacks_opener(label) or compiled(secret_rules.HARMLESS_NAME).search(label.squeezed):
        return None
    if label.before_name.endswith("[REDACTED:"):
        # The kind in a mask would otherwise be the label of the next word, and that word's mask of the one after it.
        return None
    noun = label.match["noun"].lower()
    is_constant = label.name.isupper()
    # Keys and secrets have names, such as `kms-prod-01`. A password could look like that.
    if noun in ("key", "secret", "token") and not is_constant and fits(secret_rules.RESOURCE, value):
        return None
    if _is_strong(label):
        return "literal" if _is_literal(label, value) else "unusual"
    if compiled(secret_rules.UUID).search(value):
        return None
    if noun == "key" and not is_constant and fits(secret_rules.GIT_HASH, value):
        return None
    if label.name.endswith("_TOKEN"):
        return "unusual"
    if label.name.lower() in ("pass", "secret", "geheimnis") and not label.match["said"]:
        return "mixed"
    return "random"


def _lacks_opener(label: _Label) -> bool:
    """Whether the link between the name and the value counts only after something that does not stand there."""
    for link, opener in secret_rules.OPENERS.items():
        if label.match[link] and not compiled(opener).search(label.before_name):
            return True
    return False


def _is_strong(label: _Label) -> bool:
    """Whether the name means a secret and nothing else. `pass` does only beside an account's name."""
    if label.name.lower() == "pass":
        return bool(compiled(secret_rules.ACCOUNT).search(label.before_name))
    return label.name.endswith("_SECRET") or bool(compiled(secret_rules.STRONG_NAME).search(label.squeezed))


def _is_literal(label: _Label, value: str) -> bool:
    """Whether even a plain word is the secret here. After `password:` it could be prose or a variable."""
    match = label.match
    if match["quoted"]:
        # Backticks set off names as often as values, and words in quotes are mostly a message or a prompt.
        return match["quote"] != "`" and (" " not in value or label.name.lower().endswith("passphrase"))
    if match["element"] or match["field"]:
        return True
    if fits(secret_values.CODE, value):
        return False
    link = match["assigned"] or ""
    if link == "=":
        # An environment variable, a field of a connection string, or a flag.
        name_start = match.end("noun") - len(label.name)
        return label.name.isupper() or match.string.endswith((";", "--"), 0, name_start)
    return ":" in link and _is_setting(label)


def _is_setting(label: _Label) -> bool:
    """Whether it is a whole line of a settings file, such as `DB_PASSWORD: word`."""
    if "_" not in label.name:
        return False
    if not label.name.isupper() and not compiled(secret_rules.SERVICE_PASSWORD).search(label.squeezed):
        return False
    end_of_line = compiled(r"[ \t]*(?:#|\r?\n|\Z)")
    return bool(end_of_line.match(label.match.string, label.match.end()))


def _find_by_vendor(text: str) -> Iterator[Secret]:
    """Finds the formats that detect-secrets knows."""
    for word in compiled(r"(?<![\w+/=.:-])[\w+/=.:-]{20,}").finditer(text):
        token = word.group()[:_MAX_TOKEN_LENGTH]
        # Loading detect-secrets takes longer than a whole save, and most notes hold nothing like a token.
        if not _is_token_like(token):
            continue
        for kind, pattern in _vendor_patterns():
            match = pattern.search(token)
            if not match:
                continue
            starts_in_mid_word = match.start() > 0 and token[match.start() - 1].isalnum()
            if starts_in_mid_word:
                continue
            # Tokens have grown longer than some of these rules expect.
            rest = compiled(r"[\w-]*").match(text, word.start() + match.end())
            assert rest is not None
            yield Secret(kind, word.start() + match.start(), rest.end())


def _is_token_like(word: str) -> bool:
    """Dates, versions and most paths are not: their digits stand in short runs."""
    runs = compiled(r"[A-Za-z0-9]{8,}").findall(word)
    return any(compiled(r"\d|[A-Z]{4}|[a-z][A-Z].*[a-z][A-Z].*[a-z][A-Z]").search(run) for run in runs)


@cache
def _vendor_patterns() -> list[tuple[str, re.Pattern[str]]]:
    """The patterns of the detectors that are used, each with our name for its kind."""
    from detect_secrets.plugins import (
        aws,
        azure_storage_key,
        discord,
        github_token,
        gitlab_token,
        mailchimp,
        pypi_token,
        sendgrid,
        slack,
        square_oauth,
        stripe,
        telegram_token,
        twilio,
    )

    patterns_by_kind: dict[str, Iterable[re.Pattern[str]]] = {
        "aws-key": aws.AWSKeyDetector.denylist,
        "azure-key": azure_storage_key.AzureStorageKeyDetector.denylist,
        "discord-token": discord.DiscordBotTokenDetector.denylist,
        "github-token": github_token.GitHubTokenDetector.denylist,
        "gitlab-token": gitlab_token.GitLabTokenDetector.denylist,
        "mailchimp-key": mailchimp.MailchimpDetector.denylist,
        "pypi-token": pypi_token.PypiTokenDetector.denylist,
        "sendgrid-key": sendgrid.SendGridDetector.denylist,
        "slack-token": slack.SlackDetector.denylist,
        "square-secret": square_oauth.SquareOAuthDetector.denylist,
        "stripe-key": stripe.StripeDetector.denylist,
        "telegram-token": telegram_token.TelegramBotTokenDetector.denylist,
        "twilio-key": twilio.TwilioKeyDetector.denylist,
    }
    pairs = []
    for kind, patterns in patterns_by_kind.items():
        pairs += [(kind, pattern) for pattern in patterns]
    return pairs
