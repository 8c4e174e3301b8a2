"""The telling lines of an error, and when two errors are the same. The held-out set is left to `bench/fixes.py`."""

import random

import pytest

from bench.fixes import cases_of, is_recognised, vague_outputs
from cm_core.text.work import fingerprints
from cm_core.text.work.errors import hidden_error, telling_lines

CASES = cases_of("printed") + cases_of("tuning")
NO_YAML = "ModuleNotFoundError: No module named 'yaml'"
FILE = """\
# If the import fails, the error is in the CANARY.
def load(path):
    raise ValueError("invalid CANARY")
    logger.error("failed to read CANARY")
PASSWORD_ERROR = "CANARY is missing"
  "error": "CANARY not found",
+    throw new TypeError('CANARY')
src/a.py:12:    except CanaryError:
    12\tfatal: CANARY
The build cannot work without CANARY.
"""


def test_an_error_is_recognised_under_other_paths_and_lines():
    assert [case.name for case in CASES if not is_recognised(case.first, case.again)] == []


def test_a_look_alike_is_another_error():
    assert [case.name for case in CASES if is_recognised(case.first, case.unlike)] == []


def test_a_vague_output_matches_nothing():
    assert [output for output in vague_outputs("tuning") if is_recognised(output, output)] == []


def test_quoted_source_is_left_out():
    assert any("secret_source_line" in case.first for case in CASES)
    assert [case.name for case in CASES if "secret_source_line" in telling_lines(case.first)] == []


def test_a_printed_file_is_left_out():
    assert telling_lines(f"Exit code 1\n{FILE}\x1b[31m{NO_YAML}\x1b[0m\n") == NO_YAML


@pytest.mark.parametrize(
    ("command", "error"),
    [
        ("cat notes.txt gone.txt", "cat: gone.txt: No such file or directory"),
        ("head notes.txt && python load.py", NO_YAML),
        ("diff notes.txt other.txt", ""),
    ],
)
def test_a_command_that_prints_a_file_keeps_none_of_its_words_of_trouble(command, error):
    text = "ERROR the CANARY has failed\ntoken: CANARY is required\nWe cannot find the CANARY."
    assert telling_lines(f"Exit code 1\n{error}\n{text}", command) == error


def test_an_error_has_its_details_and_its_test():
    (case,) = [case for case in CASES if case.name == "go-testify"]
    assert telling_lines(case.first) == "Error: Not equal:\n  expected: 201\n  actual : 500\n  in TestCreateUser"


def test_the_end_of_a_report_has_the_same_error_as_the_whole():
    (case,) = [case for case in CASES if case.name == "pytest-assert"]
    assert is_recognised(case.first, "\n".join(case.again.splitlines()[-3:]))


def test_a_masked_error_is_recognised():
    error = "Error: cannot reach postgres://shop:{}@db.internal/orders"
    assert is_recognised(error.format("[REDACTED:password]"), error.format("hunter2hunter2"))


def test_an_error_is_found_at_the_end_of_a_flood():
    assert telling_lines("collecting the next thing\n" * 100_000 + NO_YAML) == NO_YAML


@pytest.mark.parametrize(
    ("command", "output", "expected"),
    [
        ("pytest 2>&1 | tail -3", f"E   {NO_YAML}\n1 error in 0.1s", NO_YAML),
        ("pytest -s | tail", f"Traceback (most recent call last):\n{NO_YAML}\n3 passed in 0.1s", ""),
        ("cat build.log | tail", f"E   {NO_YAML}", ""),
        ("docker compose logs | tail", f"E   {NO_YAML}", ""),
        ("pytest", f"E   {NO_YAML}", ""),
        ("python show.py; echo done", f"Traceback (most recent call last):\n{NO_YAML}\ndone", ""),
        ("python show.py | tail", f"E   {NO_YAML}\n1 failed", ""),
        ("grep Error log | head", f"E   {NO_YAML}", ""),
        ("gh run view 1 --log | tail", f"E   {NO_YAML}\n1 failed", ""),
        ("journalctl -u shop | tail", f"E   {NO_YAML}", ""),
        ("make logs | tail", f"E   {NO_YAML}", ""),
        ("docker logs shop | tail; pytest | tail", f"E   {NO_YAML}\n1 failed", ""),
        ("pytest -s | head", f"Traceback (most recent call last):\n{NO_YAML}", ""),
        ("pytest -rx | tail", f"E   {NO_YAML}\n3 passed, 1 xfailed in 0.1s", ""),
        ("cd api && uv run pytest 2>&1 | tail -n 20; echo $?", f"E   {NO_YAML}\n1 failed", NO_YAML),
        (
            "npm run test:unit | tail",
            "Error: Cannot find module 'pg'\nTests: 1 failed",
            "Error: Cannot find module 'pg'",
        ),
        ("cargo build 2>&1 | head", "error[E0432]: unresolved import `rand`", "error[E0432]: unresolved import `rand`"),
    ],
)
def test_a_failure_behind_a_pipe_counts_only_if_it_is_plain(command, output, expected):
    assert hidden_error(command, output) == expected


@pytest.mark.parametrize(
    ("note", "is_quoted"),
    [
        (f"If you see `{NO_YAML}`, run uv sync.", True),
        (f"{NO_YAML} means that the environment is not active.", True),
        ("On \"No module named 'yaml'\", run uv sync.", True),
        (f"CI printed:\n```\nE   {NO_YAML}\n```", True),
        ("If you see `ModuleNotFoundError: No module named 'toml'`, run uv sync.", False),
        ("A `ModuleNotFoundError` means that the yaml module is missing.", False),
    ],
)
def test_a_note_quotes_the_error(note, is_quoted):
    error = fingerprints.of_error(NO_YAML)
    assert any(fingerprints.is_quoted(error, quotation.key) for quotation in fingerprints.quoted_in(note)) == is_quoted


def test_any_mixture_of_outputs_gives_a_short_plain_result():
    chance = random.Random(16)
    lines = [line for case in CASES for line in case.first.splitlines()] + ["\x1b[", "\r", "\0", "error: " + "x/" * 900]
    for _ in range(150):
        output = "\n".join(line[: chance.randint(0, 2000)] for line in chance.choices(lines, k=chance.randint(0, 30)))
        result = telling_lines(output)
        assert len(result) <= 1300
        assert result.replace("\n", "").isprintable()
        fingerprints.of_error(result)


PUSH = "! [{}] {} ({})\nerror: failed to push some refs to 'example.org:a/b.git'"


@pytest.mark.parametrize(
    ("first", "again", "unlike"),
    [
        (
            PUSH.format("rejected", "main -> main", "fetch first"),
            " " + PUSH.format("rejected", "cart -> cart", "fetch first"),
            PUSH.format("remote rejected", "main -> main", "protected branch hook declined"),
        ),
        ("KeyError: 'lines'", "Command failed with exit code 1: KeyError: 'lines'", "Exit code 1: KeyError: 'rows'"),
        ("KeyError: 'lines'", "Exit code 1: KeyError: 'lines'", "Command failed with exit code 1"),
        (
            "Fehler: Datei konfig.yaml nicht gefunden in /a/b",
            "Fehler: Datei konfig.yaml nicht gefunden in /c/d",
            "Fehler: Datei preise.yaml nicht gefunden in /a/b",
        ),
        (
            "error: could not find `Cargo.toml` in '/a/b'",
            "error: could not find `Cargo.toml` in '/c/d'",
            "error: could not find `build.rs` in '/a/b'",
        ),
        (
            "./bau.sh: Zeile 4: jq: Befehl nicht gefunden",
            "bash: Zeile 1: jq: Befehl nicht gefunden",
            "./bau.sh: Zeile 4: yq: Befehl nicht gefunden",
        ),
    ],
)
def test_what_stands_around_an_error_does_not_count(first, again, unlike):
    assert is_recognised(first, again)
    assert not is_recognised(first, unlike)


def test_a_vague_output_in_german_matches_nothing():
    for output in ("Fehler: Der Vorgang ist fehlgeschlagen", "Fehler: Datei nicht gefunden"):
        assert not is_recognised(output, output)
