"""Finds the tokens that their format gives away, wherever they stand. detect-secrets supplies some of the formats."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from cm_core.text.privacy.secret_matching import Secret, compiled
from cm_core.text.privacy.secret_values import Evidence, shows

# How many characters of a word are shown to detect-secrets.
_MAX_TOKEN_LENGTH = 2000


class _Format(NamedTuple):
    """A token that begins with one of the `clues`, which spaces separate, and goes on as `body` says.

    A format with a `head` has that before its clue.
    """

    kind: str
    clues: str
    body: str
    evidence: Evidence = "format"
    head: str = ""


_LETTERS_AND_DIGITS = r"[A-Za-z0-9]{30,}"
_URL_SAFE = r"[\w-]{30,}"
_BASE64 = r"[\w+/-]{30,}+=*"
_HEX = r"[0-9a-fA-F]{32,}"
_UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
# A token may follow an escaped line break or a percent escape, but no other letter or digit.
_START = r"(?:(?<![^\W_])|(?<=\\[nrt])|(?<=%[0-9A-F]{2}))"
# For prefixes of a few letters, which also occur by chance in an encoded picture or certificate.
_NOT_IN_BASE64 = r"(?<![\w+/-])(?<![A-Za-z0-9+/]{40}\n)"

_FORMATS = (
    _Format("1password-key", "A3-", r"[A-Z0-9]{6}-[A-Z0-9]{6}-?[A-Z0-9]{5}(?:-[A-Z0-9]{5}){3}"),
    _Format("1password-token", "ops_eyJ", _BASE64),
    _Format("adobe-secret", "p8e-", _URL_SAFE),
    _Format("age-key", "AGE-SECRET-KEY-", r"1[A-Z0-9]{40,}"),
    _Format("airtable-token", "pat", r"[A-Za-z0-9]{14}\.[0-9a-f]{64}"),
    _Format("alibaba-key", "LTAI", r"[A-Za-z0-9]{20}\b", head=_NOT_IN_BASE64),
    _Format("anthropic-key", "sk-ant-", r"[\w-]{16,}"),
    _Format("artifactory-token", "AKC cmVmd", r"[A-Za-z0-9]{59,70}\b", head=_NOT_IN_BASE64),
    _Format("atlassian-token", "ATATT ATCTT", r"[\w=-]{40,}"),
    _Format("authress-key", ".acc- .acc_", rf"[\w-]{{10,32}}\.{_BASE64}", head=r"[a-z]{2,8}_\w{5,30}\.\w{4,6}"),
    _Format("aws-key", "ABSK", r"[A-Za-z0-9+/]{100,}=*", head=_NOT_IN_BASE64),
    _Format("aws-key", "bedrock-api-key-", _BASE64, "random"),
    _Format("azure-key", "Q~", r"[\w~.-]{30,33}[\w~-]", head=r"[\w~.-]{3}\d"),
    _Format("brevo-key", "xkeysib- xsmtpsib-", _URL_SAFE),
    _Format("clickhouse-key", "4b1d", r"(?![0-9a-f]{38})[A-Za-z0-9]{38}\b", head=_NOT_IN_BASE64),
    _Format("clojars-token", "CLOJARS_", r"[a-z0-9]{60}"),
    _Format("cloudflare-key", "v1.0-", r"[0-9a-f]{24}-[0-9a-f]{100,}"),
    _Format("databricks-token", "dapi", r"[0-9a-f]{32,}(?:-\d+)?"),
    _Format("defined-networking-key", "dnkey-", r"\w{26}-\w{52}"),
    _Format("digitalocean-token", "dop_v1_ doo_v1_ dor_v1_", _HEX),
    _Format("docker-token", "dckr_pat_ dckr_oat_", r"[\w-]{20,}", "unusual"),
    _Format("doppler-token", "dp.pt. dp.st. dp.sa. dp.ct.", rf"(?:[\w-]{{1,35}}\.)?{_LETTERS_AND_DIGITS}"),
    _Format("dropbox-token", "sl.", r"(?:u\.)?[\w-]{130,}", "random"),
    _Format("duffel-token", "duffel_live_ duffel_test_", _URL_SAFE, "unusual"),
    _Format("dynatrace-token", "dt0c01.", r"\w{24}\.\w{64}"),
    _Format("easypost-key", "EZAK EZTK", r"[A-Za-z0-9]{54}\b", head=_NOT_IN_BASE64),
    _Format("facebook-token", "EAA", r"[B-Z][A-Za-z0-9]{100,}+(?![+/])", "random", head=_NOT_IN_BASE64),
    _Format("facebook-token", "|", r"[\w-]{27,40}(?![\w-])", "random", head=r"\d{15,16}"),
    _Format("figma-token", "figd_", _URL_SAFE, "unusual"),
    _Format("flutterwave-key", "FLWSECK- FLWSECK_TEST-", r"[0-9a-z]{12}[\w-]*"),
    _Format("fly-token", "fo1_ fm1a_ fm1r_ fm2_", _BASE64, "random"),
    _Format("frameio-token", "fio-u-", _URL_SAFE, "unusual"),
    _Format("github-token", "github_pat_", r"\w{30,}"),
    _Format("github-token", "ghp_ gho_ ghu_ ghs_ ghr_", _LETTERS_AND_DIGITS),
    _Format("gitlab-token", "glpat- glrt- glffct-", r"[\w-]{20,}+(?:(?:\.\w\w)?\.[0-9a-z]{9}\b)?"),
    _Format("google-key", "AIza ya29.", _URL_SAFE),
    _Format("google-key", "GOCSPX-", r"[\w-]{20,}"),
    _Format("google-key", "1//0", r"[\w-]{60,}", "random", head=_NOT_IN_BASE64),
    _Format("grafana-token", "glc_ glsa_ eyJrIjoi", _BASE64, "random"),
    _Format("groq-key", "gsk_", _LETTERS_AND_DIGITS),
    _Format("harness-token", "pat. sat.", r"[\w-]{22}\.\w{24}\.\w{20}"),
    _Format("heroku-key", "HRKU-", _URL_SAFE),
    _Format("hubspot-token", "pat-na pat-eu pat-ap", rf"\d-{_UUID}"),
    _Format("huggingface-token", "hf_ api_org_", _LETTERS_AND_DIGITS),
    _Format("infracost-key", "ico-", r"(?![0-9a-f]{32})[A-Za-z0-9]{32}\b", "random"),
    _Format("intra42-secret", "s-s4t2ud- s-s4t2af-", _HEX),
    _Format("jina-key", "jina_", r"[\w-]{60}", "random"),
    _Format("jwt", "eyJ", r"[\w-]{8,2000}+\.eyJ[\w-]{8,}+\.?[\w-]*"),
    _Format("jwt", "ZXlK", r"[\w+/-]{60,}+=*", head=_NOT_IN_BASE64),
    _Format("langsmith-key", "lsv2_pt_ lsv2_sk_", rf"{_HEX}\w*"),
    _Format("linear-key", "lin_api_ lin_oauth_", _LETTERS_AND_DIGITS),
    _Format("mapbox-token", "sk.eyJ", r"[\w-]{20,2000}+\.[\w-]{20,}"),
    _Format("maxmind-key", "_mmk", r"\b", head=r"[A-Za-z0-9]{6}_[A-Za-z0-9]{29}"),
    _Format("neon-key", "napi_", r"[a-z0-9]{40,}", "random"),
    _Format("netlify-token", "nfp_", _LETTERS_AND_DIGITS),
    _Format("newrelic-key", "NRAK- NRII-", r"[\w-]{27,}"),
    _Format("notion-token", "ntn_", _LETTERS_AND_DIGITS),
    _Format("notion-token", "secret_", r"[A-Za-z0-9]{43}\b", "random"),
    _Format("npm-token", "npm_", _LETTERS_AND_DIGITS),
    _Format("nvidia-key", "nvapi-", _URL_SAFE, "random"),
    _Format("octopus-key", "API-", r"[A-Z0-9]{26,32}\b", "unusual"),
    _Format("openai-key", "sk-", r"(?=[\w-]{0,200}[A-Z0-9])(?=[\w-]{0,200}[A-Za-z0-9]{12})[\w-]{20,}"),
    _Format("openshift-token", "sha256~", r"[\w-]{43}"),
    _Format("perplexity-key", "pplx-", _LETTERS_AND_DIGITS),
    _Format("pinecone-key", "pcsk_", r"\w{40,}", "random"),
    _Format("plaid-token", "access-sandbox- access-development- access-production-", _UUID),
    _Format("planetscale-token", "pscale_tkn_ pscale_oauth_ pscale_pw_", _URL_SAFE),
    _Format("postman-key", "PMAK-", _URL_SAFE),
    _Format("prefect-key", "pnu_ pnb_", _LETTERS_AND_DIGITS),
    _Format("pulumi-token", "pul-", r"[0-9a-f]{40}"),
    _Format("readme-key", "rdme_", _LETTERS_AND_DIGITS),
    _Format("replicate-token", "r8_", _LETTERS_AND_DIGITS),
    _Format("resend-key", "re_", r"[A-Za-z0-9]{8}_[A-Za-z0-9]{20,}", "random"),
    _Format("rubygems-key", "rubygems_", _HEX),
    _Format("scalingo-token", "tk-us-", _URL_SAFE, "random"),
    _Format("sentry-token", "sntrys_ sntryu_", r"[\w+/=]{40,}"),
    _Format("settlemint-token", "sm_aat_ sm_pat_ sm_sat_", r"[A-Za-z0-9]{16,}"),
    _Format("shippo-token", "shippo_live_ shippo_test_", _HEX),
    _Format("shopify-token", "shpat_ shpca_ shppa_ shpss_", _HEX),
    _Format("slack-token", "xapp-", r"\d-[A-Z0-9]{8,}-[\w-]{16,}"),
    _Format("slack-token", "xoxe- xoxe.xoxb- xoxe.xoxp- xoxc-", r"\d[\w-]{30,}"),
    _Format("slack-token", "xoxa- xoxr-", r"(?:\d-)?[A-Za-z0-9]{20,}+(?!-)", "random"),
    _Format("sonar-token", "squ_ sqp_ sqa_", r"[0-9a-f]{40}"),
    _Format("sourcegraph-token", "sgp_", r"(?:\w{5,16}_)?[0-9a-f]{40}"),
    _Format("square-token", "EAAA", r"[\w-]{60}(?![\w+/=-])", "random", head=_NOT_IN_BASE64),
    _Format("square-token", "sq0atp-", r"[\w-]{22,}"),
    _Format("stripe-key", "sk_live_ sk_test_ sk_prod_ rk_live_ rk_test_ rk_prod_ whsec_", r"[A-Za-z0-9]{16,}"),
    _Format("supabase-token", "sbp_", r"(?:oauth_|v0_)?[0-9a-f]{40}"),
    _Format("supabase-token", "sb_secret_", r"[\w-]{20,}", "unusual"),
    _Format("tailscale-key", "tskey-", r"[\w-]{16,}", "random"),
    _Format("tavily-key", "tvly-", r"(?:dev-|prod-)?[A-Za-z0-9]{20,}"),
    _Format("terraform-token", ".atlasv1.", r"[\w=-]{60,}", head=r"[A-Za-z0-9]{14}"),
    _Format("typeform-token", "tfp_", r"\w{50,}", "random"),
    _Format("vault-token", "hvs. hvb.", r"[\w-]{24,}", "random"),
    _Format("vault-token", "s.", r"(?=[A-Za-z]{0,23}\d)[A-Za-z0-9]{24}\b", "random", head=r"(?<![\w.-])"),
    _Format("wandb-key", "wandb_v1_", r"\w{40,}"),
    _Format("xai-key", "xai-", _LETTERS_AND_DIGITS),
    _Format("yandex-key", "AQVN", r"[\w-]{35,38}(?![\w+/=-])", "random", head=_NOT_IN_BASE64),
)


def find(text: str, words: list[re.Match[str]]) -> Iterator[Secret]:
    """Looks into these long words of the text."""
    for secret in [*_find_own_formats(words), *_find_with_detect_secrets(text, words)]:
        is_placeholder = "xxxxxxxx" in text[secret.start : secret.end].lower()
        if not is_placeholder:
            yield secret


def _find_own_formats(words: list[re.Match[str]]) -> Iterator[Secret]:
    all_words = " ".join(word[0] for word in words)
    for clue, token_format in _formats_by_clue():
        if clue not in all_words:
            continue
        pattern = compiled(f"{_START}{token_format.head}{re.escape(clue)}{token_format.body}")
        for word in words:
            if clue in word[0]:
                yield from _find_in_word(word, pattern, token_format)


def _find_in_word(word: re.Match[str], pattern: re.Pattern[str], token_format: _Format) -> Iterator[Secret]:
    for match in pattern.finditer(word.string, *word.span()):
        # After a hyphen, `sk-` may also be a part of a long name.
        is_glued = word.string.endswith(("-", "_"), 0, match.start())
        if shows(match[0], "random" if is_glued else token_format.evidence):
            yield Secret(token_format.kind, *match.span())


@cache
def _formats_by_clue() -> list[tuple[str, _Format]]:
    pairs = []
    for token_format in _FORMATS:
        pairs += [(clue, token_format) for clue in token_format.clues.split()]
    return pairs


def _find_with_detect_secrets(text: str, words: list[re.Match[str]]) -> Iterator[Secret]:
    for word in words:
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
    """Dates, versions and most paths are not: their digits stand in short runs. Nor is a hash or a UUID."""
    if compiled(r"(?:sha\d+:)?[0-9a-f.:-]+").fullmatch(word):
        return False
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
