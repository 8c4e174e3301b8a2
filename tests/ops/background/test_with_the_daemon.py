"""The daemon starts the background work by itself, and `cm index` waits for it."""

from datetime import UTC, datetime, timedelta

import pytest
from support import eventually
from support.background import as_rivals

from cm_core.model.notice_codes import Code

pytestmark = pytest.mark.small_models

DECISION = "We keep the sessions in Redis, because Postgres locked up under load."
DISTILLED = {"insights": [{"title": "Sessions", "text": DECISION, "sources": [1]}]}


def reply_to(request):
    """The user's session and the daemon's calls reach the same model, in any order."""
    if request.tools:
        return "Understood."
    return {"verdict": "replaces"} if "<earlier>" in request.text else DISTILLED


def test_the_daemon_has_claude_code_settle_a_rival_and_distil_a_session(memory, place, claude, monkeypatch):
    background = "[background]\nrivals = true\ndistill = true\nwait_minutes = 0.01\n"
    place.configure('[answerer]\nprovider = "claude-code"\n' + background)
    monkeypatch.setenv("CM_WORKSPACE", "project")
    claude.enter(monkeypatch)
    claude.set_up()
    claude.model.usual = reply_to
    memory.start_daemon()

    old = memory.add("Deploys go through Capistrano.", source_date="2024-01-01").id
    as_rivals(old, memory.add("Deploys now go through Kamal instead of Capistrano.").id)
    session = claude.say(DECISION)

    eventually(lambda: len(memory.background().actions) == 2)
    by_kind = {action.kind: action for action in memory.background().actions}
    assert by_kind["insight"].sources[0].startswith(session.id)
    assert by_kind["superseded"].model == "haiku"
    assert memory.get(old).status == "superseded"
    # Names are not found with the small embedder.
    assert [warning.code for warning in memory.index().warnings] == [Code.CHORE_NOT_POSSIBLE]
    assert len([request for request in claude.model.requests if not request.tools]) == 2
    assert [listed.conversation for listed in memory.conversations().conversations] == [session.id]


def test_index_waits_for_the_work_and_says_when_it_has_stopped(memory, provider):
    earlier = datetime.now(UTC) - timedelta(hours=3)
    provider.usual = DISTILLED
    memory.log(DECISION, conversation="first", at=earlier)

    indexed = memory.index()

    assert indexed.warnings == []
    assert indexed.nodes == 1
    assert memory.background().actions[0].kind == "insight"
    assert len(provider.requests) == 1

    provider.usual = 401
    memory.log("Something else.", conversation="second", at=earlier)
    assert "check the key" in memory.index().warnings[0]
