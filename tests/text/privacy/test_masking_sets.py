"""The hard lines and the vendors' formats of bench/masking.py, and notes that hold both kinds."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import ROOT, folder_of

from bench import masking
from cm_core.text.privacy import secrets

CASES = ROOT / "tests/data/cases"
LINES = masking.lines_of("tuning")
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=40)


def test_the_secret_of_each_hard_line_is_masked_and_nothing_around_it():
    lines = [masking.filled(line) for line in LINES["secrets"]]
    masked = {secrets.MASK.sub("§", secrets.mask(masking.unmarked(line))[0]) for line in lines}
    assert masked == {re.sub("⟦.*?⟧", "§", line) for line in lines}


def test_no_harmless_line_is_masked():
    assert [line for line in LINES["harmless"] if secrets.find(masking.filled(line))] == []


def test_of_the_scanners_formats_only_public_ids_and_bare_randomness_stay():
    samples = masking.formats()["gitleaks"] | masking.formats()["detect-secrets"]
    staying = {name for name, sample in samples.items() if not masking.is_masked(masking.filled(sample))}
    meant_to_stay = {
        name for name in samples if re.search("(client|access|api)-id$|pub(lic)?-key|entropy|ip_public", name)
    }
    assert staying == meant_to_stay


def test_a_home_lab_note_keeps_none_of_its_five_secrets(memory):
    added = memory.add(masking.filled((CASES / "mask-missed/home.md").read_text()))
    assert secrets.MASK.sub("§", memory.get(added.id).content).strip().split("\n")[4:] == [
        *("| nas | admin | § |", ""),
        *("I changed the database password to §", ""),
        *('DB_PASSWORD="§"', ""),
        *("machine api.example.org login deploy password §", ""),
        "use §",
    ]


@pytest.mark.parametrize("name", ["notes.md", "policy.csv"])
def test_settings_and_policies_are_ingested_unmasked(memory, name):
    memory.ingest([CASES / "mask-false" / name])
    assert "REDACTED" not in stored_text(memory)


def test_a_column_of_passwords_in_a_web_page_is_masked(memory, tmp_path):
    page = tmp_path / "boxes.html"
    rows = [("Box", "<b>Kennwort</b>"), ("nas", "<code>Som_mer</code>"), ("pi", "*Win*ter")]
    page.write_text("<table>" + "".join(f"<tr><td>{box}</td><td>{cell}</td></tr>" for box, cell in rows) + "</table>")
    memory.ingest([page])
    assert stored_text(memory).count("[REDACTED:password]") == 2


def stored_text(memory):
    (file,) = folder_of(memory).glob("nodes/**/*.md")
    return file.read_text()


@seeded
@given(st.text("abc123_*#~+-!&", max_size=8))
def test_escaping_a_password_hides_nothing_and_leaves_no_backslash(middle):
    password = f"Xq7{middle}z9K".replace("***", "*")
    escaped = re.sub(r"(\W|_)", r"\\\1", password)
    cell = secrets.mask(f"| Password |\n| --- |\n| **{escaped}** |")[0].split("\n")[-1]
    assert cell == "| **[REDACTED:password]** |"


PIECES = [masking.unmarked(masking.filled(line)) for line in LINES["secrets"] + LINES["harmless"]]


@seeded
@given(st.lists(st.sampled_from(PIECES) | st.sampled_from([" ", "\n", "**", "\\", "|"])).map("".join))
def test_a_masked_text_holds_no_secret(text):
    assert secrets.find(secrets.mask(text)[0]) == []
