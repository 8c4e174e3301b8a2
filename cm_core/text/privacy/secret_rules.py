"""The tables that `secrets` works from. Patterns are strings, so that only those a text needs get compiled.

A pattern is tried wherever one of its clues stands. To keep that linear, a repeat that can run over the next clue
and then fail has a bound.
"""

from typing import NamedTuple

from cm_core.text.privacy.secret_matching import BARE, QUOTED, VALUE
from cm_core.text.privacy.secret_values import Evidence


class Rule(NamedTuple):
    """How one kind of secret is found.

    `pattern` is tried wherever one of the `clues` stands in the text, in any case. Its last named group is the secret,
    or else the whole match.
    """

    kind: str
    clues: tuple[str, ...]
    pattern: str
    evidence: Evidence = "format"


def _prefixed(kind: str, prefixes: str, body: str, evidence: Evidence = "format") -> Rule:
    """A rule for tokens that start with one of these prefixes, which spaces separate."""
    choice = prefixes.replace(".", r"\.").replace(" ", "|")
    return Rule(kind, tuple(prefixes.lower().split()), rf"(?<![\w-])(?:{choice}){body}", evidence)


# The arguments of a command up to the one that is looked for, also over continued lines.
_ARGUMENTS = r"(?:(?: \\\n)? {1,20}+[^\s|;&]{1,200}+){0,16}?(?: \\\n)? {1,20}+"

RULES = (
    Rule(
        "private-key",
        ("-----begin ",),
        r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----"
        # Code that only names the two markers has no key between them.
        r"(?=(?:(?!-----)[\s\S]){0,500}?[A-Za-z0-9+/]{16})"
        r"(?:(?:(?!-----)[\s\S]){0,20000}+-----END [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----"
        r"|(?:(?:\s|\\n)++[A-Za-z0-9+/=]{16,}+)+)",
    ),
    _prefixed("age-key", "AGE-SECRET-KEY-", r"1[A-Z0-9]{40,}"),
    _prefixed("anthropic-key", "sk-ant-", r"[\w-]{16,}"),
    _prefixed("atlassian-token", "ATATT", r"[\w=-]{40,}"),
    _prefixed("databricks-token", "dapi", r"[0-9a-f]{32,}(?:-\d+)?"),
    _prefixed("digitalocean-token", "dop_v1_ doo_v1_ dor_v1_", r"[0-9a-f]{32,}"),
    _prefixed("docker-token", "dckr_pat_ dckr_oat_", r"[\w-]{20,}", "unusual"),
    _prefixed("github-token", "github_pat_", r"\w{30,}"),
    _prefixed("github-token", "ghp_ gho_ ghu_ ghs_ ghr_", r"[A-Za-z0-9]{30,}"),
    _prefixed("google-key", "AIza ya29.", r"[\w-]{30,}"),
    _prefixed("google-key", "GOCSPX-", r"[\w-]{20,}"),
    _prefixed("groq-key", "gsk_", r"[A-Za-z0-9]{30,}"),
    _prefixed("huggingface-token", "hf_", r"[A-Za-z0-9]{30,}"),
    _prefixed("linear-key", "lin_api_", r"[A-Za-z0-9]{30,}"),
    _prefixed("notion-token", "ntn_", r"[A-Za-z0-9]{30,}"),
    _prefixed("npm-token", "npm_", r"[A-Za-z0-9]{30,}"),
    _prefixed("openai-key", "sk-", r"(?=[\w-]{0,200}[A-Z0-9])(?=[\w-]{0,200}[A-Za-z0-9]{12})[\w-]{20,}"),
    _prefixed("perplexity-key", "pplx-", r"[A-Za-z0-9]{30,}"),
    _prefixed("shopify-token", "shpat_ shpca_ shppa_ shpss_", r"[0-9a-fA-F]{32,}"),
    _prefixed("slack-token", "xapp-", r"\d-[A-Z0-9]{8,}-[\w-]{16,}"),
    _prefixed("stripe-key", "sk_live_ sk_test_ rk_live_ rk_test_ whsec_", r"[A-Za-z0-9]{16,}"),
    _prefixed("tailscale-key", "tskey-", r"[\w-]{16,}", "random"),
    _prefixed("vault-token", "hvs. hvb.", r"[\w-]{24,}", "random"),
    _prefixed("xai-key", "xai-", r"[A-Za-z0-9]{30,}"),
    _prefixed("jwt", "eyJ", r"[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]*"),
    Rule("azure-key", ("sig=",), r"(?<=[?&;])sig=(?P<secret>[A-Za-z0-9%+/=]{40,})", "random"),
    Rule("discord-token", ("discord",), r"discord(?:app)?\.com/api/(?:v\d+/)?webhooks/\d+/(?P<secret>[\w-]{30,})"),
    Rule("telegram-token", ("telegram.org/",), r"telegram\.org/(?:file/)?bot(?P<secret>\d{6,}:[\w-]{30,})"),
    Rule(
        "url-password",
        ("://",),
        # In `host:3000?to=a@b.de` and `image:tag@sha256:` the colon starts no password.
        r"://[^\s:/?#\[\"'<>]{0,200}+:(?!(?:\d{1,5}|(?i:\$?\w{0,20}port))[/?#,;]|/)"
        r"(?P<secret>[^\s@\"<>`]{1,200}+(?:@[^\s@/?#,\"'<>`]{1,100}+){0,3})@(?!sha\d+:)(?=[\w\[$<{])",
        "literal",
    ),
    Rule("url-password", ("http",), r"https?://(?P<secret>[\w-]{20,200}+)(?::|:x-oauth-basic)?@\w", "random"),
    Rule("authorization", ("bearer ",), r"\b(?i:bearer) +(?P<bare>[\w.~+/-]{16,}=*)", "unusual"),
    Rule(
        "authorization",
        ("authorization",),
        r"(?i:authorization[\"']?: *[\"']?(?:basic|token|bot)) +(?P<bare>[\w.~+/-]{12,}=*)",
        "unusual",
    ),
    # These flags mean a password only to these commands. The exceptions are `find /var/lib/mysql -print` and ports.
    Rule(
        "password",
        ("mysql", "mariadb"),
        rf"(?:mysql|mariadb)[a-z-]{{0,10}}{_ARGUMENTS}-p(?!(?:rint0?|erm|rune|ath)\b|\d+:\d){VALUE}",
        "literal",
    ),
    Rule("password", ("sshpass ",), rf"sshpass +-p *{VALUE}", "literal"),
    Rule("password", ("redis-cli ",), rf"redis-cli{_ARGUMENTS}-a +{VALUE}", "literal"),
    Rule(
        "password",
        ("docker login ", "podman login ", "registry login "),
        rf"\w+ login{_ARGUMENTS}-p[ =]*{VALUE}",
        "literal",
    ),
    Rule(
        "password",
        ("curl ",),
        rf"curl{_ARGUMENTS}(?:-[a-zA-Z]{{0,5}}u *|--(?:proxy-)?user[ =])[\"']?[^\s:\"']{{0,100}}:{BARE}",
        "literal",
    ),
    Rule(
        "password",
        ("identified ",),
        rf"(?:IDENTIFIED(?: WITH \w+)? BY|identified(?: with \w+)? by(?= '[^'\n]{{1,200}}' ?;)) +(?!`){QUOTED}",
        "literal",
    ),
    Rule(
        "password",
        ("password ",),
        rf"(?:PASSWORD|(?<=with )password|(?<=encrypted )password|(?<=login )password) +(?=')(?!'\s){QUOTED}",
        "literal",
    ),
)

# A label is a name that ends in one of these nouns, one of the links below, and a value.
LABEL_CLUES = ("pass", "pw", "kennwort", "secret", "geheimnis", "token", "key", "schl", "auth")
NOUN = (
    r"(?i:(?P<noun>pass(?:word|wort|wd|phrase)?|pwd?|kennwort|secret|geheimnis|token|key|schl(?:ü|ue)ssel|auth)"
    r"(?:[_-]?(?:base|data|value|prod|dev|staging|live|test|old|new|\d\d?))?)\b"
)
_LINKS = (
    # `name: X`, `env["name"] = X`, `**name:** X`, `name: str = X`
    r"(?P<assigned>\\?[\"'`*]{0,3}\]?(?:: ?(?:str|string|String)(?= ?=))?[ \t]{0,40}(?:=>|:=|[:=](?![:=]))"
    r"(?:\*\*(?= ))?[ \t]{0,40}(?:b(?=[\"']))?)",
    r"(?P<said>[\"'`*]{0,3}(?: (?:for|für|of|von|vom|zum|zur)(?: [\w.-]{1,40}){1,3}?)?"
    r"(?: (?:is|was|ist|lautet|war)(?: now| jetzt)?:?|:) )",
    r"(?P<element>>(?=[^<\s]{1,500}+</))",
    # Kubernetes, ECS and .NET put the name and the value in two fields.
    r"(?P<field>[\"']?,?\s{1,80}[\"']?[Vv]alue[\"']? ?[:=] ?)",
    r"(?P<argument>[\"'], ?(?=[\"']))",
    r"(?P<flag> {1,8}(?!-))",
)
LABEL = rf"{NOUN}(?:{'|'.join(_LINKS)}){VALUE}"
# What must stand before the name for a link to count: `("a_key", "b_key")` is a list and `key value` is prose.
OPENERS = {
    "argument": r"(?i:define|(?:set|put)\w{0,20}|env(?:iron)?(?:\.get)?)\( ?[\"']\Z",
    "element": r"<(?:\w+:)?\Z",
    "flag": r"(?:--|(?m:^)ENV |(?:config|configure) set )\Z",
}

# The next three are searched in the lower-case end of a name, with its separators taken out.
_SERVICE = r"(?:db|database|sql|pg|postgres|redis|mongo|smtp|mail|imap|ftp|ssh|ldap|proxy|admin|root|user|wifi|wlan)"
SERVICE_PASSWORD = rf"{_SERVICE}(?:pass(?:word|wd)?|pwd?)\Z"
STRONG_NAME = (
    rf"(?:pass(?:word|wort|wd|phrase)|kennwort|pwd?|{_SERVICE}pass"
    r"|(?:api|access|secret|private|auth|account|encryption|master|license|lizenz|zugangs|geheim)"
    r"(?:key|schl(?:ü|ue)ssel)"
    r"|(?:api|app|client|consumer|jwt|session|signing|webhook)secret"
    r"|(?:api|access|auth|bearer|bot|refresh|secret|zugangs|zugriffs)token)\Z"
)
# Keys and tokens that look random but open nothing.
HARMLESS_NAME = (
    r"(?:(?:pub|public|publishable|site|host|gpg|pgp|cache|primary|foreign|partition|sort|row|object|idempotency"
    r"|dedup|routing|mon|hot|primär|fremd|öffentlicher?)(?:key|schl(?:ü|ue)ssel)"
    r"|(?:page|next|continuation|cursor|sync|design|publickey)token|(?:by|com)pass|oldpwd)\Z"
)
ACCOUNT = r"(?i)\b(?:user(?:name)?|login|benutzer(?:name)?)[\"'*]{0,3} ?[:=]"

RESOURCE = r"[a-z]+(?:-[a-z]+)+-?\d{0,3}"
UUID = r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
GIT_HASH = r"[0-9a-f]{40}"
