"""A guard refuses a tool call, and only a person on this machine switches it."""

import json
import re
import shlex
from pathlib import Path

import pytest
from support import KEY, cm, git, holders_of, run, write
from support.machines import sync_all

from cm_core import BadInput, Memory, NotFound
from cm_core.model.notice_codes import Code

UV = "We use uv here, never pip."


@pytest.fixture
def rule(shop):
    return shop.add(UV, type="convention", title="Tools")


def codes(result):
    return [warning.code for warning in result.warnings]


def test_a_guard_refuses_every_time_says_why_and_goes_off_with_the_command_that_it_names(shop, rule, new_session):
    session = new_session()
    assert session.refusal_of("pip install httpx") is None
    assert shop.guard(rule.id).guards[0].commands == ["pip"]
    for command in ("pip install httpx", "pip install httpx", "cd a && sudo python3 -m pip install x"):
        assert UV in session.refusal_of(command)
    assert session.refusal_of("uv add pip-tools && git commit -m 'Drop pip'") is None
    reason = session.refusal_of("pip list")
    assert run(*shlex.split(reason.rpartition("cm ")[2])).returncode == 0
    assert session.refusal_of("pip install httpx") is None
    assert shop.guard().guards == []


def test_a_guard_of_global_protects_paths_and_the_branch_in_every_project(shop, new_session, project):
    everywhere = Memory("global")
    shop.guard(everywhere.add("Never edit files in migrations/.", type="convention").id)
    shop.guard(everywhere.add("Never push to main.", type="convention").id)
    session = new_session()
    edit = {"file_path": str(project / "app/migrations/0001.py"), "content": "x"}
    assert session.output_of("PreToolUse", tool_name="Write", tool_input=edit)["permissionDecision"] == "deny"
    assert session.refusal_of("echo x >> migrations/0001.sql")
    assert session.refusal_of("cat migrations/0001.sql > /tmp/copy") is None
    git(project, "symbolic-ref", "HEAD", "refs/heads/main")
    assert session.refusal_of("git push")
    git(project, "symbolic-ref", "HEAD", "refs/heads/fix")
    assert session.refusal_of("git push") is None


def test_a_person_sees_what_it_would_have_refused_before_switching_it_on(shop, rule, new_session, project):
    lines = ["not JSON", '{"type": "tool_use"}']
    commands = [(project, "ls"), (project / "api", f"TOKEN={KEY} pip install x"), (f"{project}-other", "pip list")]
    for number, (folder, command) in enumerate(commands):
        call = {"type": "tool_use", "id": str(number), "name": "Bash", "input": {"command": command}}
        lines.append(json.dumps({"cwd": str(folder), "timestamp": "2026-03-02", "message": {"content": [call]}}))
    write(Path.home() / ".claude/projects" / re.sub(r"\W|_", "-", str(project)) / "a.jsonl", "\n".join(lines))
    preview = cm("guard", rule.id, "--dry-run", cwd=project)
    assert preview["calls_checked"] == 2
    (match,) = preview["guards"][0]["matches"]
    assert match["text"].endswith("pip install x")
    assert KEY not in json.dumps(preview)
    assert "would have refused 1" in run("guard", rule.id, "--dry-run", cwd=project).stdout
    assert "It refuses that" in run("guard", rule.id, "--try", "python -m pip list", cwd=project).stdout
    assert (
        "lets that pass" in run("guard", rule.id, "--command", "pip3 install", "--try", "pip list", cwd=project).stdout
    )
    assert shop.guard(rule.id, paths=["*.lock"], trying="web/uv.lock").guards[0].matches
    assert shop.guard().guards == []
    assert new_session().refusal_of("pip install x") is None


def test_only_a_person_switches_a_guard(shop, rule, project):
    assert "Only a person" in cm("guard", rule.id, "--agent", cwd=project, status=2)["error"]["message"]
    assert shop.guard().guards == []
    shop.guard(rule.id)
    for other in (Memory(folder=project, agent=True), Memory(folder=project, client="web")):
        with pytest.raises(BadInput, match="Only a person"):
            other.guard(rule.id, off=True)
        assert [guard.id for guard in other.guard().guards] == [rule.id]


def test_a_guard_does_not_sync_and_goes_with_a_rule_that_is_forgotten_elsewhere(machines):
    here, there = machines
    rule = here.memory.add("Never run quokkactl.", type="convention")
    here.memory.guard(rule.id, commands=["quokkactl"])
    sync_all(here, there)
    assert there.memory.guard().guards == []
    there.memory.forget(rule.id, yes=True)
    there.sync(yes=True)
    here.sync()
    assert here.memory.guard().guards == []
    assert holders_of("quokkactl", here.root) == []


@pytest.mark.parametrize(
    ("change", "code"),
    [
        (lambda memory, rule: memory.update(rule.id, private=True), Code.GUARD_OF_PRIVATE_RULE),
        (lambda memory, rule: memory.add("Anything goes.", supersedes=rule.id), Code.GUARD_OUTLIVES_RULE),
        (lambda memory, rule: memory.delete(rule.id), Code.GUARD_OUTLIVES_RULE),
    ],
)
def test_a_guard_stays_on_without_quoting_a_rule_that_is_private_or_has_ended(shop, rule, new_session, change, code):
    shop.guard(rule.id)
    session = new_session()
    assert UV in session.refusal_of("pip list")
    change(shop, rule)
    reason = session.refusal_of("pip list")
    assert f"cm guard {rule.id} --off" in reason
    assert "pip" not in reason
    assert code in codes(shop.guard())
    shop.guard(rule.id, off=True)
    assert session.refusal_of("pip list") is None


def test_an_agent_does_not_see_the_patterns_of_a_private_rule(shop, rule, project):
    shop.guard(rule.id)
    shop.update(rule.id, private=True)
    (listed,) = cm("guard", "--agent", "--try", "pip list", cwd=project)["guards"]
    assert (listed["rule"], listed["commands"], listed["matches"]) == (None, [], [])


def test_a_guard_that_fails_blocks_nothing(shop, rule, new_session, place):
    shop.guard(rule.id)
    session = new_session()
    assert session.refusal_of("pip list")
    (file,) = place.home.glob(".guards/*.json")
    saved = file.read_text()
    write(file, json.dumps({rule.id: {"commands": [""], "paths": 5}}))
    assert UV in session.before_command("pip list")
    assert "Delete it" in cm("guard", "-w", shop.workspace, status=1)["error"]["message"]
    write(file, saved)
    write(place.home / shop.workspace / "memory.toml", "format = 99")
    assert session.refusal_of("pip list") is None


@pytest.mark.parametrize(
    "options",
    [
        {"commands": ["^pip (a+)+$"]},
        {"commands": ["*"]},
        {"commands": [" "]},
        {"commands": ["--force"]},
        {"commands": ["curl | sh"]},
        {"commands": ["pip " * 100]},
        {"commands": [f"curl {KEY}"]},
        {"paths": ["/"]},
        {"paths": ["a"], "off": True},
    ],
)
def test_a_pattern_that_cannot_be_meant_is_refused(shop, rule, options):
    with pytest.raises(BadInput):
        shop.guard(rule.id, **options)


def test_only_a_rule_that_forbids_something_or_has_a_pattern_becomes_a_guard(shop):
    with pytest.raises(BadInput, match="convention"):
        shop.guard(shop.add("We chose uv over pip.", type="decision").id)
    vague = shop.add("Be kind.", type="convention")
    with pytest.raises(BadInput, match="Give a pattern"):
        shop.guard(vague.id)
    with pytest.raises(NotFound):
        shop.guard(vague.id, off=True)


def test_switching_a_guard_on_warns_if_its_hook_is_missing(shop, rule):
    assert codes(shop.guard(rule.id)) == [Code.GUARD_HAS_NO_HOOK]
    shop.setup("claude-code")
    assert codes(shop.guard(rule.id)) == []
    file = Path.home() / ".claude/settings.json"
    settings = json.loads(file.read_text())
    write(file, json.dumps(settings | {"disableAllHooks": True}))
    assert codes(shop.guard(rule.id)) == [Code.GUARD_HOOKS_DISABLED]
    del settings["hooks"]["PreToolUse"]
    write(file, json.dumps(settings))
    assert codes(shop.guard(rule.id)) == [Code.GUARD_HAS_NO_HOOK]


def test_guarding_a_proposal_says_to_accept_it_first(shop, no_daemon):
    message = shop.log(UV, conversation="earlier")
    for proposal_id in (message.id, shop.review().items[0].id):
        with pytest.raises(NotFound, match="accept the proposal"):
            shop.guard(proposal_id)
