"""`cm setup codex` and the hooks work in the real Codex."""

import pytest
from support import folder_of, git, holders_of, write
from support.real_claude import tool
from support.real_codex import function, patch, script, shell

from cm_core import Memory

pytestmark = pytest.mark.thorough

BUILD = "import settings\nprint('Built for', settings.REGION)\n"


@pytest.fixture
def project(codex):
    write(codex.project / "AGENTS.md", "Indent with tabs.\n")
    write(codex.project / "build.py", BUILD)
    write(codex.project / "settings.py", "ZONE = 1\n")
    git(codex.project, "init", "--initial-branch", "main")
    git(codex.project, "add", ".")
    git(codex.project, "commit", "-m", "Begin")
    return codex.project


def finding_about(codex):
    (check,) = [check for check in codex.cm("doctor")["checks"] if check["name"] == "Codex"]
    return check["state"], check["detail"]


def test_the_hooks_run_once_they_are_trusted_and_an_undo_leaves_codex_as_it_was(live, codex, project):
    live.add("Never release on a Friday.", relevance="critical")
    live.add("The zeppelin is moored in hangar 7, and its key is with the porter.")
    live.add("We use uv here, never pip.", type="convention")
    frozen = live.add("Never edit files in migrations/.", type="convention")
    live.guard(frozen.id)
    live.index()
    config = codex.config.read_text()
    assert "until you trust them" in codex.set_up()["advice"][0]
    assert "Friday" not in codex.say("Hello.").received
    assert "not trusted" in finding_about(codex)[1]

    codex.trust_hooks()
    assert codex.set_up()["advice"] == []
    assert codex.cm("guard")["warnings"] == []
    session = codex.say(
        "Where is the key of the zeppelin?",
        shell("false && pip install httpx"),
        patch("*** Add File: fine.txt", "+Fine", "*** Add File: migrations/0001.sql", "+SELECT 1;"),
        script("text(await tools.mcp__context_memory__memory_store({content: 'The porter is called Odile.'}))"),
        "The porter has it.",
    )

    assert session.complaints == []
    first = session.requests[0].text
    assert "Never release on a Friday." in first
    assert "its key is with the porter" in first
    assert "context-memory/SKILL.md" in first
    assert "may concern this call" not in first
    assert "may concern this call" in session.requests[1].text
    assert f"has made a guard of the rule {frozen.id}" in session.received
    assert not (project / "fine.txt").exists()
    assert "Odile" in live.search("Odile", kind="note").hits[0].snippet
    card = live.get(session.id)
    assert (card.task, card.outcome) == ("Where is the key of the zeppelin?", "The porter has it.")
    assert finding_about(codex)[0] == "ok"

    codex.cm("setup", "codex", "--undo")
    assert codex.config.read_text().startswith(config)
    assert "context-memory" not in codex.run("mcp", "list")
    assert "Friday" not in codex.say("Hello.").received


def test_an_error_that_was_mended_in_claude_code_is_handed_to_codex(live, claude, codex, project):
    claude.set_up()
    claude.say(
        "Build it.",
        tool("Bash", command="python3 -B build.py"),
        tool("Bash", command="cp settings.py settings.bak && echo 'REGION = 2' >> settings.py"),
        tool("Bash", command="python3 -B build.py"),
        "The settings lacked a region.",
        flags=["--allowedTools", "Bash"],
    )
    git(project, "checkout", "settings.py")
    codex.set_up()
    codex.trust_hooks()

    # A command that works is no failure, whatever it prints.
    write(project / "old.log", "AttributeError: module 'settings' has no attribute 'REGION'\n")
    session = codex.say("Go ahead.", shell("cat old.log"), shell("python3 -B build.py"), "I see.")

    _, after_success, after_failure = [request.text for request in session.requests]
    assert "cp settings.py settings.bak" not in after_success
    assert "cp settings.py settings.bak" in after_failure


def test_an_error_that_was_mended_in_codex_is_handed_to_claude_code(live, claude, codex, project):
    codex.set_up()
    codex.trust_hooks()
    mended = codex.say(
        "Build it.",
        shell("python3 -B build.py"),
        patch("*** Update File: settings.py", "@@", " ZONE = 1", "+REGION = 'Atlantis'"),
        shell("python3 -B build.py"),
        "The settings lacked a region.",
    )
    (fix,) = live.get(mended.id).fixes
    assert "has no attribute 'REGION'" in fix.error
    assert [step.path or step.command for step in fix.steps] == ["settings.py", "python3 -B build.py"]
    for never_kept in ("Atlantis", "Indent with tabs"):
        assert not holders_of(never_kept, folder_of(live))
    git(project, "checkout", "settings.py")
    claude.set_up()

    session = claude.say("Go ahead.", tool("Bash", command="python3 -B build.py"), flags=["--allowedTools", "Bash"])

    before, after = [request.text for request in session.requests if request.tools]
    assert "has been met before" not in before
    hint = after.partition("has been met before")[2]
    assert mended.id[:8] in hint
    assert "settings.py" in hint


def test_a_subagent_a_compaction_and_a_fork_and_then_the_same_from_the_history(live, codex, project, monkeypatch):
    live.add("Never release on a Friday.", relevance="critical")
    codex.set_up()
    codex.trust_hooks()

    def as_either_agent(request):
        calls = [item.get("name") for item in request.body["input"]]
        if "Message Type: NEW_TASK" in request.text:
            return "The quay is free." if "exec" in calls else shell("touch quay.txt")
        if "spawn_agent" not in calls:
            return function("spawn_agent", "collaboration", task_name="scout", message="Look.", fork_turns="none")
        return "We can land." if "wait_agent" in calls else function("wait_agent", "collaboration", timeout_ms=600_000)

    first = codex.say("Can we land?", *[as_either_agent] * 5)
    of_subagent = next(request.text for request in first.requests if "Message Type: NEW_TASK" in request.text)
    assert of_subagent.count("Never release on a Friday.") == 1
    resumed = codex.say("And now?", "Yes, still.", flags=["resume", first.id])
    assert resumed.received.count("Never release on a Friday.") == 1
    compacting = ["--config", "model_auto_compact_token_limit=5", "resume", first.id]
    compacted = codex.say("And later?", "A summary.", "Later too.", flags=compacting)
    assert compacted.received.count("Never release on a Friday.") == 1
    forked = codex.say("And elsewhere?", "There too.", flags=["fork", first.id])
    codex.run("archive", first.id)

    def said_in(memory, session):
        return [(message.speaker, message.text) for message in memory.messages(session.id).messages]

    monkeypatch.setenv("CM_WORKSPACE", f"{live.workspace}-imported")
    codex.cm("import", "codex")
    for memory in (live, Memory()):
        assert [text for _, text in said_in(memory, forked)] == ["And elsewhere?", "There too."]
        assert said_in(memory, first) == [
            ("user", "Can we land?"),
            ("subagent", "The quay is free."),
            ("assistant", "We can land."),
            ("user", "And now?"),
            ("assistant", "Yes, still."),
            ("user", "And later?"),
            ("assistant", "Later too."),
        ]
