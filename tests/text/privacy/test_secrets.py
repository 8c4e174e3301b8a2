"""Which texts count as secrets, and how they are masked."""

import random
import string
import subprocess
import sys
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import ROOT

from cm_core.text.privacy import secrets


def made(length, alphabet=string.ascii_letters + string.digits, seed=0):
    """Tokens are built at run time, so that no scanner takes this file for a leak."""
    return "".join(random.Random(f"{length} {seed}").choices(alphabet, k=length))


HEX = "0123456789abcdef"
UPPER = string.ascii_uppercase + string.digits
KEY = "sk-" + "proj-" + made(40)
HASH = made(40, HEX)
UUID = "123e4567-e89b-12d3-a456-426614174000"
WORD = "S3cr3t" + "Pw99"
seeded = settings(derandomize=True, database=None, deadline=None)

FORMATS = [
    ("age-key", "AGE-SECRET-" + "KEY-1" + made(58, UPPER)),
    ("atlassian-token", "ATATT" + made(180) + "=" + made(8, UPPER)),
    ("aws-key", "AKIA" + "IOSFODNN7EXAMPLF"),
    ("databricks-token", "dapi" + made(32, HEX)),
    ("digitalocean-token", "dop_v1_" + made(64, HEX)),
    ("docker-token", "dckr_pat_" + made(27)),
    ("github-token", "ghp_" + "a1B2" * 9),
    ("gitlab-token", "glpat-" + made(20)),
    ("groq-key", "gsk_" + made(52)),
    ("jwt", "eyJ" + made(20) + ".eyJ" + made(40) + "." + made(43)),
    ("linear-key", "lin_api_" + made(40)),
    ("notion-token", "ntn_" + made(46)),
    ("openai-key", KEY),
    ("perplexity-key", "pplx-" + made(48)),
    ("private-key", "-----BEGIN RSA " + f"PRIVATE KEY-----\n{made(64)}\n-----END RSA PRIVATE KEY-----"),
    ("shopify-token", "shpat_" + made(32, HEX)),
    ("slack-token", "xapp-" + "1-A0123456789-1234567890123-" + made(64, HEX)),
    ("slack-token", "xoxb-" + "1234567890-1234567890-abcdefABCDEF1234"),
    ("tailscale-key", "tskey-" + f"auth-{made(12)}-{made(32)}"),
    ("vault-token", "hvs." + made(90)),
    ("xai-key", "xai-" + made(80)),
]
# The secret stands at the section sign.
PLACES = {
    WORD: [
        "psql --password § -h db",
        "mysql -u root -p§ shop",
        "curl -s -u ann:§ https://example.org",
        "curl https://example.org \\\n  --user 'ann:§'",
        "docker login -u ann -p § example.org",
        "sshpass -p '§' ssh db",
        "redis-cli -h db -a §",
        "Server=db;Uid=sa;Pwd=§;Initial Catalog=shop",
        "pass: §",
        "PW: §",
        "password:\t§",
        "**Password:** §",
        "**Password**: `§`",
        "(password: §).",
        "auth: password=§",
        "| DB password | § | staging |",
        "The password for the staging db is §.",
        "Passwort für den Router: §",
        "Das WLAN-Kennwort ist §",
        "Datenbankpasswort: §",
        "ENV DB_PASSWORD §",
        r"{\"password\": \"§\"}",
        "https://example.org/?password=§&page=2",
    ],
    "sword" + "fish": [
        'api_key = "§"',
        'password: str = "§"',
        'os.environ["API_KEY"] = "§"',
        "CREATE USER ann WITH PASSWORD '§';",
        "CREATE USER ann IDENTIFIED BY '§';",
        'define("DB_PASSWORD", "§");',
        "<password>§</password>",
        "- name: DB_PASSWORD\n  value: §\n",
        '{"name": "DB_PASSWORD", "value": "§"}',
        "POSTGRES_PASSWORD: §",
        "PGPASSWORD=§ psql",
        "tool --password=§",
        "postgres://app:§@db/app",
    ],
    made(32, HEX): ["OPENAI_KEY=§", "tool --api-key §", "API-Schlüssel: §", "SECRET_KEY_BASE=§"],
    made(32): ["STRIPE_KEY=§", "tool --token §", '"auth": "§"', "Schlüssel: §", "Authorization: Basic §"],
    HASH: ["The token is §.", "https://§@github.com/a/b"],
    UUID: ["API_KEY=§"],
    made(3000) + "==": ["client-key-data: §\n"],
    "base64:" + made(43) + "=": ["APP_KEY=§"],
    "/l91" + made(36): ["aws_secret_access_key = §"],
    "My-Dog-" + "Rex-2019!": ["PASSWORD=§"],
    "$uper" + "S3cret99": ["DB_PASSWORD='§'"],
    "Abc(123)" + "xyz!": ["DB_PASSWORD=§"],
    "Summer." + "Time99": ["password: §"],
    "super" + "secretpw": ["POSTGRES_PASSWORD: §"],
    "hunter" + "22": ["password: §", "user: ann, pass: §"],
    "Sommer" + "2026!": ["Das Passwort lautet §"],
    "correct horse " + "battery staple": ['passphrase = "§"'],
    "abcd1234" + "efgh5678ijkl": ["Authorization: Bearer §"],
    "abc123" + "def456": ["export GITHUB_TOKEN=§"],
    "Ab(c#1" + "x9": ["password: §"],
    "ab/cd" + "9x": ["postgres://app:§@db/app"],
    "p@ss" + "w0rd": ["https://ann:§@example.org/@scope/name"],
    made(68): ["https://discord.com/api/webhooks/123456789012345678/§"],
    made(43) + "%3D": ["https://a.blob.core.windows.net/b?sv=2022-11-02&sig=§&sp=r"],
    "123456789:" + made(35): ["https://api.telegram.org/bot§/getMe"],
}


def placed_secrets():
    pairs = []
    for secret, places in PLACES.items():
        pairs += [(place, secret) for place in places]
    return pairs


PLACED = placed_secrets()
HARMLESS = [
    "password: required",
    "[REDACTED:password]: port5432",
    "DB_PASSWORD: required",
    "DB_PASSWORD: ask Ann",
    "token = read_token()",
    "password = form.password2",
    "connect(password=password, token=self.token)",
    "API_KEY=${API_KEY}",
    "API_KEY=your-api-key",
    "password: ********",
    "max_tokens: 100000",
    "sk-learn-is-a-library-name",
    "SyntaxError: Unexpected token: 'export'",
    "The password is SHA-256 hashed",
    "The password is wrong!",
    "The API key is base64-encoded",
    "Das Passwort ist 12-stellig",
    "refresh token: 30days",
    "Token: ERC-20",
    "token: Uint8Array",
    "privateKey: Uint8Array",
    "private_key: Ed25519PrivateKey",
    "ssh://687fb701029421ae5549d998@example.org",
    'START, END = "-----BEGIN ' + 'PRIVATE KEY-----", "-----END PRIVATE KEY-----"',
    'eos_token: "endoftext"',
    'render_pass = "shadow"',
    "Design token: color-blue-500",
    "key: getUserAccountByIdV2",
    '"password": "Must have 8 characters"',
    '("password", "username")',
    "| password | varchar(255) |",
    "| `DB_PASSWORD` | `postgres` user |",
    "Use the --password option",
    "a row is identified by 'name' alone",
    "docker run --name mysql -p 3306:3306 mysql",
    "find /var/lib/mysql -print",
    "mysql -u root -p shop",
    "curl -u ann:$TOKEN example.org",
    "PWD=/home/ann/project2",
    "http://localhost:3000?email=a@b.de",
    "http://localhost:4873/@scope/name",
    "postgres://user:password@host/db",
    f"docker://alpine:3.20@sha256:{made(64, HEX)}",
    f"{HASH} and {UUID}",
    f"token: {UUID}",
    f"key: {HASH}",
    f"CACHE_KEY={made(32, HEX)}",
    f"public key: {made(44)}",
    f"nextPageToken: {made(32)}",
    'existingSecret: "postgres-credentials"',
    "password: op://Ops/db1/password",
    "password: 1Password",
    "Master key: kms-prod-01",
    "bearer token-based-auth-v2",
    "password: /run/secrets/db1",
    "private_key: ~/.ssh/id_ed25519",
    "secret: arn:aws:secretsmanager:eu-west-1:123456789012:secret:db-AbC123",
    "api_key: S3_API_KEY",
    "password: !secret db_pw",
    "DB_PASSWORD: !secret db_pw",
]


@pytest.mark.parametrize(("kind", "secret"), FORMATS, ids=[kind for kind, _ in FORMATS])
def test_a_known_format_is_masked_without_a_label(kind, secret):
    assert secrets.mask(f"Use {secret} for this") == (f"Use [REDACTED:{kind}] for this", [kind])


@pytest.mark.parametrize(("place", "secret"), PLACED, ids=[place for place, _ in PLACED])
def test_a_secret_is_masked_and_nothing_around_it(place, secret):
    # The dotted capital I becomes two characters in lower case.
    masked = secrets.mask("İ\n" + place.replace("§", secret))[0]
    assert secrets.MASK.sub("§", masked) == "İ\n" + place


@pytest.mark.parametrize("harmless", HARMLESS)
def test_talk_about_secrets_is_not_masked(harmless):
    assert secrets.find(harmless) == []


@pytest.mark.parametrize("alphabet", [HEX, string.ascii_letters + string.digits + "+/"])
def test_generated_values_look_random(alphabet):
    assert sum(bool(secrets.find(f"token: {made(32, alphabet, seed)}")) for seed in range(500)) >= 490


@seeded
@given(st.text(), st.text())
def test_a_key_is_masked_wherever_it_stands(before, after):
    assert KEY not in secrets.mask(f"{before} {KEY} {after}")[0]


PIECES = [*(place.replace("§", secret) for place, secret in PLACED), *(secret for _, secret in FORMATS), *HARMLESS]


@settings(seeded, max_examples=500)
@given(st.lists(st.one_of(st.sampled_from(PIECES), st.sampled_from(" \n:=\"'@|"), st.text(max_size=3))).map("".join))
def test_masking_twice_changes_nothing(text):
    masked = secrets.mask(text)[0]
    assert secrets.mask(masked) == (masked, [])


def test_a_secret_that_is_already_stored_stays():
    assert secrets.mask(f"{KEY} PW: {WORD}", keep=KEY) == (f"{KEY} PW: [REDACTED:password]", ["password"])


def test_nested_values_are_judged_with_their_keys():
    masked, kinds = secrets.mask_values({"db": {"password": [WORD], "port": 5432}, KEY: "note"})
    assert masked == {"db": {"password": ["[REDACTED:password]"], "port": 5432}, "[REDACTED:openai-key]": "note"}
    assert kinds == ["password"]


SLOW_UNITS = ["password is ", "**a", " _a", "-eyJ", "| password |\n", "user,password\n", ":5432:a", "<password>a</"]


@pytest.mark.parametrize(
    "unit",
    [
        *("key=", 'key="', "key>", "key|", "://a:", "mysql ", "curl -", "sk-", "eyJ", "a1", "aB", " ", ")", "\\"),
        *(pytest.param(unit, marks=pytest.mark.thorough) for unit in SLOW_UNITS),
    ],
)
def test_repetitive_text_takes_linear_time(unit):
    assert_linear("password: ", unit)


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("start", "unit"),
    [("", "bindpw"), ("", "mnemonic"), ("Private-Lines: 2", " "), ("| Password |\n| --- |\n| ", ",")],
)
def test_a_run_that_never_becomes_a_secret_takes_linear_time(start, unit):
    assert_linear(start, unit)


def assert_linear(start, unit):
    """One long text costs about as much as a hundred short ones. In quadratic time it would cost 100 times that."""
    short = unit * (2000 // len(unit))
    # The least of up to three tries counts, because a pause for garbage collection may fall into one.
    for _ in range(3):
        in_pieces = sum(work_of_masking(start + short) for _ in range(100))
        at_once = work_of_masking(start + short * 100)
        if at_once < 10 * in_pieces:
            break
    assert at_once < 10 * in_pieces


def work_of_masking(text):
    """In seconds of this thread's processor time, which other processes do not add to."""
    started = time.thread_time()
    secrets.mask(text)
    return time.thread_time() - started


def test_a_harmless_note_does_not_load_detect_secrets():
    note = "The key point is in https://example.org/notes/2026-01-31, as of " + "0123456789abcdef" * 2
    code = f"import sys; from cm_core.text.privacy import secrets; secrets.mask({note!r}); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True)
    assert "detect_secrets" not in loaded
