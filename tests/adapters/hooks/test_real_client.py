"""Both ways of installing work in the real Claude Code."""

import pytest
from support import eventually
from support.real_claude import ClaudeCode, tool


@pytest.mark.parametrize("install", [ClaudeCode.set_up, ClaudeCode.install_plugin])
def test_the_briefing_arrives_and_the_conversation_is_kept(live, claude, install):
    live.add("Never release on a Friday.", relevance="critical")
    install(claude)

    session = claude.say("Is the zeppelin ready?", tool("Bash", command="echo moored"), "It has landed.")

    assert "Never release on a Friday." in session.received
    assert session.requests[-1].tool_results[0]["content"] == "moored"
    assert session.result["result"] == "It has landed."
    assert eventually(lambda: live.search("zeppelin", kind="message").hits)[0].id.startswith(session.id)
