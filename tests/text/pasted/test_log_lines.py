"""What is left of a log's line, and whether it counts as an error."""

import pytest

from cm_core.text.pasted import log_lines


@pytest.mark.parametrize(
    ("one_run", "another_run"),
    [
        ("2026-03-17T15:48:10.988Z disk is full", "[04:57:35] disk is full"),
        ("Mar  3 09:15:02 web sshd[4411]: bad key", "Dec 24 23:00:59 web sshd[907]: bad key"),
        ("#8 3.011 E: Failed to fetch", "#12 41.200 E: Failed to fetch"),
        ("src/cart.ts:12:5: no overload", "src/cart.ts(340,17): no overload"),
        ('File "/home/ada/shop/app/db.py", line 8, in open', 'File "/builds/ci/7/app/db.py", line 210, in open'),
        ("cannot open /tmp/pytest-of-ada/pytest-3/state.db", "cannot open /var/folders/x1/k2/T/state.db"),
        (r"cannot open C:\Users\ada\AppData\Local\Temp\a1\state.db", "cannot open /tmp/b2/state.db"),
        ("<Cart object at 0x7f3a2b1c9d60> is closed", "<Cart object at 0x10a4f20> is closed"),
        ("job 3f2b8c1e-77aa-4b0c-9d11-0a1b2c3d4e5f is lost", "job 9a8b7c6d5e is lost"),
        ("read tcp 10.0.3.7:51234: reset by peer", "read tcp 172.17.0.2:40112: reset by peer"),
        ("pod cart-7d9f8b6c5d-x2x9q is evicted", "pod cart-5c4b7f9d8-k8wzt is evicted"),
    ],
)
def test_two_runs_leave_the_same_message(one_run, another_run):
    assert log_lines.read(one_run).message == log_lines.read(another_run).message != ""


@pytest.mark.parametrize(
    "line",
    [
        "Setup failed with 0x80070005",
        "The container ended with exit code 137",
        "Postgres 17.4 refuses connections on port 5432",
        "Same as bug 1425962 and CVE-2024-3094",
        "GET /api/orders gave 502",
        "Type list[my_model] has no [main] section and waits [5min]",
    ],
)
def test_codes_versions_and_tickets_stay(line):
    assert log_lines.read(log_lines.without_colours(line)).message == line


def test_only_latin_digits_make_an_address():
    assert log_lines.names_in("Section ๑.๒.๓.๔ is about 10.20.30.40") == ["10.20.30.40"]


@pytest.mark.parametrize("escape", ["\x1b", "\\u001b", "^[", ""])
def test_colours_go_however_they_were_copied(escape):
    assert log_lines.without_colours(f"{escape}[1;31merror{escape}[0m: no rule") == "error: no rule"


@pytest.mark.parametrize(
    ("line", "severity"),
    [
        ("E   sqlalchemy.exc.MissingGreenlet: greenlet_spawn has not been called", log_lines.CERTAIN),
        ("Caused by: java.net.ConnectException: no route", log_lines.CERTAIN),
        ("10:35:30 Error: UPGRADE FAILED: another operation is in progress", log_lines.CERTAIN),
        ("error[E0502]: borrowed twice", log_lines.CERTAIN),
        ("fatal: bad object HEAD", log_lines.DECLARED),
        ("ERROR: Job failed: exit code 137", log_lines.CERTAIN),
        ("Reason: OOMKilled", log_lines.CERTAIN),
        ("a.c:(.text+0x1c): undefined reference to `sqrt'", log_lines.POSSIBLE),
        ("Zugriff verweigert", log_lines.POSSIBLE),
        ("##[error]Process completed with exit code 1.", 0),
        ("=== 1 failed, 212 passed ===", 0),
        ("warning: unknown option, which is ignored", 0),
        ("tests/test_errors.py::test_timeout_error PASSED", 0),
        ("at com.shop.ErrorHandler.onError(ErrorHandler.java:40)", 0),
        ("Downloading numpy", 0),
    ],
)
def test_the_cause_of_a_failure_outranks_what_every_failure_prints(line, severity):
    assert log_lines.read(line).severity == severity
    assert log_lines.worst_errors(line) == ([line] if severity else [])


@pytest.mark.parametrize("line_break", ["\n", "\\n"])
def test_a_flood_of_one_error_does_not_hide_another(line_break):
    flood = [f"attempt {number} was refused" for number in range(2000)]
    log = line_break.join([*flood, "fatal: cannot lock ref", *flood])
    assert log_lines.worst_errors(log) == ["fatal: cannot lock ref", "attempt 0 was refused"]
