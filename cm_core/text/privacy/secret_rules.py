"""Finds secrets by the fixed text around them, as in a key file, a URL, a header or a connection string."""

from collections.abc import Iterator
from typing import NamedTuple

from cm_core.text.privacy.secret_matching import BARE, QUOTED, VALUE, Secret, matches, value_in
from cm_core.text.privacy.secret_values import Evidence, shows


class _Rule(NamedTuple):
    """How one kind of secret is found.

    `pattern` is tried wherever one of the `clues` stands in the text, in any case. Its last named group is the secret,
    or else the whole match.
    """

    kind: str
    clues: tuple[str, ...]
    pattern: str
    evidence: Evidence = "format"
    # For a rule whose clue is in every note: the text must also hold this.
    needs: str = ""


# The arguments of a command up to the one that is looked for, also over continued lines.
_ARGUMENTS = r"(?:(?: \\\n)? {1,20}+[^\s|;&]{1,200}+){0,16}?(?: \\\n)? {1,20}+"

# A user's name, and what parts it from the password in "ann / x" and "ann:x".
_USER_AND = r"[\w.@-]{2,60}+(?: / |[/:])(?!/)"

_RULES = (
    _Rule(
        "private-key",
        ("-----begin ",),
        r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----"
        # Code that only names the two markers has no key between them.
        r"(?=(?:(?!-----)[\s\S]){0,500}?[A-Za-z0-9+/]{16})"
        r"(?:(?:(?!-----)[\s\S]){0,20000}+-----END [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----"
        r"|(?:(?:\s|\\n)++[A-Za-z0-9+/=]{16,}+)+)",
    ),
    _Rule("private-key", ("private-lines: ",), r"Private-Lines: \d+\s++(?P<secret>(?:\s*+[A-Za-z0-9+/=]++(?![-:]))+)"),
    _Rule("azure-key", ("code=",), r"(?<=[?&])code=(?P<secret>[\w%+/-]{54}(?:==|%3D%3D))", "random"),
    _Rule(
        "slack-token", ("hooks.slack.",), r"hooks\.slack\.com/(?:workflows|triggers)/(?P<secret>[\w/]{40,})", "random"
    ),
    _Rule("teams-token", ("incomingwebhook/",), r"IncomingWebhook/(?P<secret>[0-9a-f]{32}/[\w/-]{36,})"),
    _Rule("azure-key", ("sig=",), r"(?<=[?&;])sig=(?P<secret>[A-Za-z0-9%+/=]{40,})", "random"),
    _Rule("discord-token", ("discord",), r"discord(?:app)?\.com/api/(?:v\d+/)?webhooks/\d+/(?P<secret>[\w-]{30,})"),
    _Rule("telegram-token", ("telegram.org/",), r"telegram\.org/(?:file/)?bot(?P<secret>\d{6,}:[\w-]{30,})"),
    _Rule(
        "url-password",
        ("://",),
        # In `host:3000?to=a@b.de` and `image:tag@sha256:` the colon starts no password.
        r"://[^\s:/?#\[\"'<>]{0,200}+:(?!(?:\d{1,5}|(?i:\$?\w{0,20}port))[/?#,;]|/|pserver:)"
        r"(?P<secret>[^\s@\"<>`]{1,200}+(?:@[^\s@/?#,\"'<>`]{1,100}+){0,3})@(?!sha\d+:)(?=[\w\[$<{])",
        "literal",
    ),
    _Rule("url-password", ("http",), r"https?://(?P<secret>[\w-]{20,200}+)(?::|:x-oauth-basic)?@\w", "random"),
    _Rule("authorization", ("bearer ",), r"\b(?i:bearer) +(?P<bare>[\w.~+/-]{16,}=*)", "unusual"),
    _Rule(
        "authorization",
        ("authorization",),
        r"(?i:authorization[\"']?: *[\"']?(?:basic|token|bot)) +(?P<bare>[\w.~+/-]{12,}=*)",
        "unusual",
    ),
    _Rule(
        "authorization",
        ("authorization",),
        r"(?i:authorization)[\"']?: *[\"']?(?:[A-Za-z-]{2,15} )?(?P<bare>[\w.~+/-]{16,}=*)",
        "random",
    ),
    _Rule(
        "authorization",
        ("session", "sessid"),
        r"(?i:session(?:_?id)?(?<=_session)|(?:session|sess)id)=(?P<bare>[\w%.-]{24,})",
        "random",
    ),
    # Connection strings without a scheme: ODBC, Oracle, Go's MySQL driver, and `user:password@host`.
    _Rule("password", ("pwd={", "password={"), r"(?<=[; ])\w+=\{(?P<secret>[^{}\n]{1,200})\}(?=[;\"'\s]|\Z)", "coined"),
    _Rule("password", (";pwd=", ";password="), r";\w+=(?P<secret>\w+(?: \w+){1,8});", "plain"),
    _Rule(
        "url-password",
        ("oracle:thin:", "sqlplus ", "expdp ", "impdp "),
        r"(?:oracle:thin:|\w+ (?:-\w )?)\w{1,60}/(?P<secret>[^\s@/]{1,100}+)@",
        "literal",
    ),
    _Rule("url-password", (":",), r"(?<=\w):(?P<secret>[^\s:@/\"'`]{1,100}+)@tcp\(", "literal", needs="@tcp("),
    _Rule(
        "url-password",
        (":",),
        r"(?<=\w):(?P<secret>[^\s:@/\"'`]{6,100}+)@[\w.-]{1,200}+:\d{2,5}\b",
        "coined",
        needs="@",
    ),
    # `.netrc`. Without a dot or a login, "machine" and the next word may be prose.
    _Rule(
        "password",
        ("machine ", "default"),
        r"(?:machine (?:[\w-]{1,60}+\.[\w.-]{1,200}+|[\w-]{1,60}+(?=\s+login ))|default(?=\s{1,40}login ))"
        rf"(?:\s{{1,40}}(?:login|account|port) +\S{{1,100}}+){{0,3}}\s{{1,40}}password[ \t]+{VALUE}"
        r"(?= *(?:[\r\n`\"'#]|\Z|login |account |machine ))",
        "literal",
    ),
    # What the QR codes for a second factor and for a wireless network hold.
    _Rule("password", ("otpauth://",), r"otpauth://[^\s\"']{1,300}?[?&]secret=(?P<secret>[A-Za-z2-7]{16,})", "literal"),
    _Rule("password", ("wifi:",), r"WIFI:(?:[A-Z]:[^;\n]{0,100};){0,3}P:(?P<secret>(?:\\;|[^;\n]){1,100});", "literal"),
    # Redis and OpenLDAP put only a space after the name.
    _Rule(
        "password",
        ("requirepass ", "masterauth ", "rootpw", "bindpw"),
        rf"\w{{6,11}}[ \t]+{VALUE}(?= *(?:[\r\n`]|\Z))",
        "plain",
    ),
    _Rule("password", ("bundle_",), r"BUNDLE_\w{1,80}__[A-Z]{2,10}(?:=|: )[\"']?(?P<secret>\w+:[\w-]+)", "unusual"),
    _Rule(
        "password",
        ("login", "credentials", "creds", "zugang", "/pass", "/ pass", "/pw", "/kennwort"),
        rf"(?i:login|credentials|creds|zugang(?:sdaten)?|/ ?\w{{2,8}})(?: (?:is|are|ist|sind):?|:) +{_USER_AND}{BARE}",
        "coined",
    ),
    _Rule(
        "password",
        ("auth=(", "basicauth(", "login(", "credential(", "credentials("),
        rf"\w+=?\(([\"'])[^\"'\n]{{1,100}}\1, ?{QUOTED}",
        "unusual",
    ),
    _Rule("password", ("set_password(",), rf"\w+\((?:[^,()\n]{{1,100}}, ?){{1,2}}{QUOTED}(?=\))", "unusual"),
    _Rule("password", ("securestring ",), rf"(?i:securestring (?:-string )?){QUOTED}(?= (?i:-asplaintext))", "literal"),
    _Rule(
        "password",
        ("echo ",),
        r"echo [\"']?[\w.-]+:(?P<secret>[^\s\"']{1,100}+)[\"']? ?\| ?(?:sudo )?chpasswd",
        "literal",
    ),
    _Rule(
        "password",
        ("pin", "puk"),
        r"(?<!\w)(?:PIN|PUK)(?:[ -](?i:code))?(?: (?:is|ist|lautet):?|:) (?P<secret>\d{4,8})(?![\w-]|[.,]\d)",
    ),
    _Rule(
        "password",
        ("seed phrase", "recovery phrase", "mnemonic"),
        r"(?i:\w{4,15}(?: phrase)?)[\"']?(?: is:?|:| ?=) ?[\"'`]?(?P<secret>[a-z]{3,8}(?: [a-z]{3,8}){11,23})\b",
        "plain",
    ),
    # These flags mean a password only to these commands. The exceptions are `find /var/lib/mysql -print` and ports.
    _Rule(
        "password",
        ("mysql", "mariadb"),
        rf"(?:mysql|mariadb)[a-z-]{{0,10}}{_ARGUMENTS}-p(?!(?:rint0?|erm|rune|ath)\b|\d+:\d){VALUE}",
        "literal",
    ),
    _Rule("password", ("sshpass ",), rf"sshpass +-p *{VALUE}", "literal"),
    _Rule("password", ("redis-cli ",), rf"redis-cli{_ARGUMENTS}-a +{VALUE}", "literal"),
    _Rule(
        "password",
        ("docker login ", "podman login ", "registry login "),
        rf"\w+ login{_ARGUMENTS}-p[ =]*{VALUE}",
        "literal",
    ),
    _Rule(
        "password",
        ("curl ",),
        rf"curl{_ARGUMENTS}(?:-[a-zA-Z]{{0,5}}u *|--(?:proxy-)?user[ =])[\"']?[^\s:\"']{{0,100}}:{BARE}",
        "literal",
    ),
    _Rule(
        "password",
        ("identified ",),
        rf"(?:IDENTIFIED(?: WITH \w+)? BY|identified(?: with \w+)? by(?= '[^'\n]{{1,200}}' ?;)) +(?!`){QUOTED}",
        "literal",
    ),
    _Rule(
        "password",
        ("password ",),
        rf"(?:PASSWORD|(?<=with )password|(?<=encrypted )password|(?<=login )password) +(?=')(?!'\s){QUOTED}",
        "literal",
    ),
)


def find(text: str, folded: str) -> Iterator[Secret]:
    for rule in _RULES:
        if rule.needs not in text:
            continue
        for match in matches(rule.pattern, rule.clues, text, folded):
            start, value = value_in(match)
            if shows(value, rule.evidence):
                yield Secret(rule.kind, start, start + len(value))
