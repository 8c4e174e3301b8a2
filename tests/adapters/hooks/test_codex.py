"""Codex's hook events and its history, in the form in which the real client wrote them."""

import json
import shutil
import subprocess

import pytest
from support import ROOT, cm, folder_of, holders_of, run, write

from cm_core import Memory

SESSION = json.loads((ROOT / "tests/data/codex/0.177.jsonl").read_text().partition("\n")[0])["payload"]["id"]
CHECK = "python3 -B build.py"


@pytest.fixture
def rollout(place, project):
    """Puts a transcript into Codex's history, as if it had begun in the project."""

    def put(name, folder="sessions/2026/12/29"):
        text = (ROOT / f"tests/data/codex/{name}.jsonl").read_text().replace("/work/shop", str(project))
        return write(place.folder / "user/.codex" / folder / f"rollout-{name}.jsonl", text)

    return put


def hook(name, transcript, project, session=SESSION, **fields):
    event = {"session_id": session, "transcript_path": str(transcript), "cwd": str(project), "model": "gpt-6.3-astra"}
    done = run("hook", stdin=json.dumps(event | {"hook_event_name": name, **fields}))
    assert (done.returncode, done.stderr) == (0, "")
    if not done.stdout:
        return {}
    output = json.loads(done.stdout)["hookSpecificOutput"]
    assert output["hookEventName"] == name
    return output


def checks_in(transcript):
    """The fields of PostToolUse for the command that failed, and for the same one when it passed."""
    items = [json.loads(line)["payload"].get("item", {}) for line in transcript.read_text().splitlines()]
    failed, passed = [item for item in items if CHECK in item.get("command", [])]
    fields = {"tool_name": "Bash", "tool_input": {"command": CHECK}, "tool_response": failed["aggregated_output"]}
    return fields | {"tool_use_id": failed["id"]}, fields | {"tool_use_id": passed["id"]}


def test_a_session_is_captured_and_its_fix_comes_with_a_failure_but_not_with_a_success(
    shop, project, rollout, no_daemon
):
    transcript = rollout("0.177")
    hook("SubagentStop", transcript, project, agent_id="a", agent_transcript_path=str(rollout("0.177-subagent")))
    hook("Stop", transcript, project / "sub")
    assert sorted(message.speaker for message in shop.messages(SESSION).messages) == [
        "assistant",
        "assistant",
        "subagent",
        "user",
    ]
    assert shop.get(SESSION).changed == ["a.py", "docs/region.md"]
    for never_kept in ("Atlantis", "Use tabs", "Added by the hook"):
        assert not holders_of(never_kept, folder_of(shop))

    failure, success = checks_in(transcript)
    assert hook("PostToolUse", transcript, project, session="next", **success) == {}
    assert "a.py" in hook("PostToolUse", transcript, project, session="next", **failure)["additionalContext"]

    patch = {"command": "*** Begin Patch\n*** Add File: new.py\n+pass\n*** Update File: a.py\n*** End Patch"}
    write(project / "a.py", "")
    about_files = hook("PreToolUse", transcript, project, session="third", tool_name="apply_patch", tool_input=patch)
    assert "About a.py" in about_files["additionalContext"]


def test_a_guard_looks_at_every_file_of_a_patch(shop, project, no_daemon):
    shop.guard(shop.add("Never edit files in migrations/.", type="convention").id)
    changes = "*** Add File: a.md\n+A\n*** Update File: b.sql\n*** Move to: migrations/b.sql"
    patch = f"*** Begin Patch\n{changes}\n*** End Patch"
    for tool, command in (("apply_patch", patch), ("Bash", f"apply_patch <<'EOF'\n{patch}\nEOF")):
        output = hook("PreToolUse", "rollout-a.jsonl", project, tool_name=tool, tool_input={"command": command})
        assert output["permissionDecision"] == "deny"


def test_the_history_is_imported_once_with_what_is_archived_or_compressed(shop, project, rollout, no_daemon):
    rollout("0.177")
    rollout("0.177-subagent")
    earlier = rollout("0.104", "archived_sessions")
    if shutil.which("zstd"):
        subprocess.run(["zstd", "--quiet", "--rm", earlier], check=True)
        earlier = earlier.with_suffix(".jsonl.zst")

    briefing = hook("SessionStart", "rollout-new.jsonl", project, session="new", source="startup")
    assert "cm import codex" in briefing["additionalContext"]
    imported = shop.import_("codex")

    assert (imported.conversations, imported.skipped) == (2, [])
    conversations = shop.conversations().conversations
    assert sorted(len(shop.messages(listed.conversation).messages) for listed in conversations) == [3, 4]
    for listed in conversations:
        (fix,) = shop.get(listed.conversation).fixes
        assert "has no attribute 'REGION'" in fix.error
    again = cm("import", "codex", cwd=project)
    assert (again["messages"], again["steps"]) == (0, 0)
    assert Memory("other").import_(earlier).messages == 3
