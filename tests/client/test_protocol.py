"""The calls between a client and the daemon."""

import json
import os
import subprocess
import sys

from hypothesis import given
from hypothesis import strategies as st
from support import CACHE, ROOT, write

from cm_core.client import protocol, wire
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.query import Query
from cm_core.model.results.search import Hits

SEARCH = protocol.search(notes=[], messages=[], query=Query(text="a", limit=1, filter=None), patience=None, log_in=None)

MISTAKES = """\
from cm_core.client import protocol
from cm_core.client.daemon import Daemon
from cm_core.model.progress import Report

def client(daemon: Daemon) -> None:
    is_done: bool = daemon.call(protocol.purge(workspace="shop"))
    daemon.call(protocol.purge(name="shop"))  # wrong
    daemon.call(protocol.purge(workspace=1))  # wrong
    text: str = daemon.call(protocol.purge(workspace="shop"))  # wrong

def right(report: Report, *, workspace: str) -> bool: return True
def other_argument(report: Report, *, name: str) -> bool: return True
def other_result(report: Report, *, workspace: str) -> str: return ""

protocol.purge.answered_by(right)
protocol.purge.answered_by(other_argument)  # wrong
protocol.purge.answered_by(other_result)  # wrong
"""


def sent(result):
    return json.loads(wire.encode({"result": result}))


def test_mypy_checks_a_call_on_both_sides(place):
    program = write(place.folder / "program.py", MISTAKES)
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", "--cache-dir", CACHE / "mypy-protocol", program]
    checked = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"MYPYPATH": str(ROOT)})
    refused = {int(line.split(":")[1]) for line in checked.stdout.splitlines() if ": error:" in line}
    wrong = {number for number, line in enumerate(MISTAKES.splitlines(), 1) if line.endswith("# wrong")}
    assert refused == wrong, checked.stdout + checked.stderr


@given(st.lists(st.text()))
def test_a_warning_arrives_with_its_code_and_facts(reasons):
    warnings = [Notice(Code.NOT_RERANKED, reason=reason) for reason in reasons]
    arrived = SEARCH.result_in(sent(Hits([], warnings))).warnings
    assert arrived == warnings
    assert [warning.code for warning in arrived] == [Code.NOT_RERANKED] * len(reasons)
    assert [warning.facts["reason"] for warning in arrived] == reasons


def test_a_released_client_still_gets_plain_sentences():
    reply = sent(Hits([], [Notice(Code.STILL_INDEXING, workspace="shop")]))
    assert reply["result"] == {"hits": [], "warnings": ["shop is still being indexed, so hits may be missing."]}


def test_a_code_of_a_later_version_keeps_its_sentence():
    reply = {"result": {"hits": [], "warnings": ["It {is} new."]}, "notices": {"It {is} new.": ["brand_new", {}]}}
    (warning,) = SEARCH.result_in(reply).warnings
    assert warning == "It {is} new."
    assert warning.code is Code.OTHER


def test_a_running_daemon_reports_its_states_as_codes(live):
    assert live.status().daemon.postgres.code is Code.READY
