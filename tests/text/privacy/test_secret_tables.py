"""Which cells of a table count as secrets. Each secret stands between ⟦ and ⟧."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cm_core.text.privacy import secrets


def table(header, *rows):
    rule = "|".join(" --- " for _ in header.split("|"))
    return "\n".join(f"| {row} |" for row in (header, rule, *rows))


def assert_masks_what_is_marked(marked):
    text = re.sub("[⟦⟧]", "", marked)
    assert secrets.mask(text)[0] == re.sub("⟦.*?⟧", "[REDACTED:password]", marked)


@pytest.mark.parametrize(
    "heading",
    [
        *("Password", "PASSWORT", "Kennwort", "PW", "**Password**", "`password`", r"db\_password", "Password:"),
        *("Admin password", "WLAN-Passwort", "Initialkennwort", "Password (old)", "Passwort für VPN", "rootPassword"),
        *("API key", "API-Schlüssel", "Client secret", "Secret", "Access token", "TOTP", "Login / Password"),
    ],
)
def test_even_a_weak_value_is_masked_under_its_heading(heading):
    assert_masks_what_is_marked(table(f"Box | {heading} | Room", "nas | ⟦hunter2⟧ | 12", "pi | ⟦Sommer⟧ | cellar"))


@pytest.mark.parametrize(
    "heading",
    ["reset password", "requires secret", "hasPassword", "Password policy", "Passwort ändern", "Password?", "Token"],
)
def test_a_heading_that_is_only_about_a_secret_masks_nothing(heading):
    assert_masks_what_is_marked(table(f"Role | {heading}", "admins | fortnightly", "guests | level2"))


@pytest.mark.parametrize(
    "cell",
    [
        *("⟦secret⟧", "⟦1234⟧", "⟦abc⟧", "⟦amber window forty kite⟧", "⟦ich mag den Sommer⟧", "⟦Sommer⟧ (since May)"),
        *("**⟦Sommer⟧**", "~~⟦Winter⟧~~", "`⟦Sommer⟧`", r"⟦a\|b\_c\*1⟧", r"⟦\#eins⟧", "⟦Som**mer**24⟧"),
        *("⟦Winter⟧<br>⟦Sommer⟧", "<private>⟦Sommer⟧</private>", "new since May: ⟦Sommer24⟧"),
        *("", "-", "yes", "No", "never", "n/a", "required", "ja", "entfällt", "✓", r"\*\*\*\*", "12", "2026-01-31"),
        *("every 90 days", "min. 12 characters", "see Bitwarden", "same as nas01", "im Tresor", "${DB_PASSWORD}"),
        *("VARCHAR(255)", "bcrypt", "not set", "SSO", "[REDACTED:password]"),
    ],
)
def test_a_cell_is_masked_unless_it_is_a_remark(cell):
    assert_masks_what_is_marked(table("Host | Password | Port", f"nas | {cell} | 22"))


@pytest.mark.parametrize(
    "marked",
    [
        table("Password", "⟦Sommer⟧"),
        table("Password | User", "⟦Sommer⟧ | ann"),
        table("Password | Since", "⟦Sommer⟧ | May"),
        table("Host | Credentials", "nas | admin / ⟦Sommer24⟧"),
        table("Service | Token", "maps | ⟦x7Kp2mQ9vL⟧"),
        table("Card | PIN", "SIM | ⟦4711⟧"),
        table("Accounts | | ", "Box | Owner | Password", "nas | ann | ⟦Sommer⟧"),
        table("Accounts | Accounts", "Box | Password", "nas | ⟦Sommer⟧"),
        table("As of | May | 2026", "Host | User | Password", "nas | ann | ⟦Sommer⟧"),
        table("Setting | Value", "User | ann", "Password | ⟦Sommer⟧", "Room | cellar"),
        table("Password | ⟦Sommer⟧", "User | ann", "Room | cellar"),
        table("Router | ", "**Kennwort:** | ⟦Sommer⟧", "Raum | Keller"),
        table("Name | Value | Note", "DB_PASSWORD | ⟦Sommer⟧ | since May"),
        table("User | ann | Password | ⟦hunter22⟧", "Room | cellar | Floor | first"),
        "| Password | ⟦Sommer⟧ |",
        "Host | Password\n--- | ---\nnas | ⟦Sommer⟧",
        "> |Host|Password|\r\n> |-|-|\r\n> |nas|⟦Sommer⟧|\r\n",
        " id | password\n----+---------\n  1 | ⟦Sommer⟧\n(1 row)",
        "+----+----------+\n| id | password |\n+----+----------+\n|  1 | ⟦Sommer⟧ |\n+----+----------+",
        'Logins:\nsite,user,password\nmail,ann,⟦Sommer⟧\nshop,bo,\n"a, b",cy,"⟦Win,ter⟧"\n\nThanks, Ann, Bo',
        "Gerät;Kennwort;Raum\nDrucker;⟦Tinte⟧;Flur",
        "Host\tPassword\nnas\t⟦Sommer⟧",
        "Host    User    Password\nnas     ann     ⟦Sommer⟧",
    ],
)
def test_tables_of_every_shape_are_read(marked):
    assert_masks_what_is_marked(marked)


@pytest.mark.parametrize(
    "harmless",
    [
        table("Column | Type", "password | VARCHAR2", "nickname | Nickname"),
        table("Column | Type", "password | Digest512", "email | Address"),
        table("English | Translation", "Password | Nywila", "Save | Hifadhi"),
        table("Password | Passwort", "Save | Speichern"),
        table("Option | Effect", "password | Opens the archive", "level | Compression"),
        table("Secret | Used by", "NPM_TOKEN | release", "db-credentials | shop"),
        table("Requirement | Password", "History | last 5", "Phishing | vulnerable"),
        table("Pin | Function", "13 | LED"),
        table("Host | Password", "nas | -") + "\n\n" + table("Host | Room", "nas | cellar"),
        "cat users | grep password | sort\ncat hosts | grep nas | sort",
        "connect(\n    host, user, password,\n    port, timeout, retries,\n)",
    ],
)
def test_tables_about_secrets_stay(harmless):
    assert secrets.find(harmless) == []


CELLS = ["Password", "User", "Type", "Sommer", "hunter22", "yes", "", "**", "`", "\\", "---", '"', "<br>", "a b"]


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(st.lists(st.lists(st.sampled_from(CELLS), min_size=2, max_size=4), min_size=1, max_size=5))
def test_masking_keeps_the_rows_and_cells_and_is_final(rows):
    text = table(*(" | ".join(row) for row in rows))
    masked = secrets.mask(text)[0]
    assert [line.count("|") for line in masked.split("\n")] == [line.count("|") for line in text.split("\n")]
    assert secrets.find(masked) == []
