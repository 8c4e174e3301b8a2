"""The provider claude-code, with the real Claude Code and a scripted model."""

import json
import os
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import COMMAND, KEY, PATIENCE_SECONDS, cm, eventually, holders_of, run, write
from support.real_claude import HANG, ApiError, Stopped, tool

from cm_core import BadInput
from cm_core.config.home import Home
from cm_core.providers import daily_calls

RATED = {"reward": 0.9, "reasoning": "Fine."}
# What `claude auth login` leaves on Linux.
LOGIN = {"claudeAiOauth": {"accessToken": "made-up-token", "expiresAt": 4e12, "scopes": ["user:inference"]}}


def evaluator(more="", timeout_seconds=PATIENCE_SECONDS):
    return f'[evaluator]\nprovider = "claude-code"\ntimeout_seconds = {timeout_seconds}\n{more}\n'


@pytest.fixture
def model(claude, place, monkeypatch):
    """The model behind the evaluator."""
    claude.enter(monkeypatch)
    place.configure(evaluator())
    claude.model.usual = RATED
    return claude.model


def log_in(claude, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    write(claude.home / ".claude/.credentials.json", json.dumps(LOGIN))


def failure(memory):
    reflection = memory.reflect("Task", "Answer")
    assert reflection.reward is None
    return reflection.warnings[0]


def command_lines(place):
    """Those of the processes that run in this test's home, but for the test itself."""
    lines = []
    for folder in Path("/proc").glob("[0-9]*"):
        try:
            if f"CM_HOME={place.home}\0".encode() in (folder / "environ").read_bytes():
                lines.append((folder / "cmdline").read_text())
        except OSError:
            continue
    return lines


def test_a_call_goes_through_the_gateway_and_is_booked(memory, place, model):
    place.configure(evaluator() + '[privacy]\nnames = ["Zaphod"]\n')

    reflection = memory.reflect("Ask Zaphod for a towel", f"Use {KEY}. <private>Vogon poetry</private>")

    assert reflection.reward == 0.9
    (request,) = model.requests
    assert "for a towel" in request.text
    for hidden in ("Zaphod", KEY, "Vogon"):
        assert hidden not in json.dumps(request.body)
    assert "You work for a long-term memory" in request.system
    assert "haiku" in request.body["model"]
    (spending,) = memory.costs().spending
    assert (spending.purpose, spending.input_tokens, spending.output_tokens) == ("reflect", 1000, 100)
    assert spending.cost > 0
    assert "Today: 1 of 100 claude-code calls." in run("costs").stdout


def test_a_subscription_can_be_booked_as_free(memory, place, model):
    place.configure(evaluator("input_price = 0\noutput_price = 0"))
    memory.reflect("Task", "Answer")
    assert memory.costs().spending[0].cost == 0


def test_the_users_login_is_used_also_when_a_hook_has_started_the_caller(memory, claude, model, monkeypatch):
    log_in(claude, monkeypatch)
    monkeypatch.setenv("CLAUDECODE", "1")
    monkeypatch.setenv("CLAUDE_CODE_SIMPLE", "1")

    assert memory.reflect("Task", "Answer").reward == 0.9
    assert model.requests[0].headers["authorization"] == "Bearer made-up-token"


def test_the_key_of_the_project_that_has_started_the_daemon_is_not_used(memory, claude, model, monkeypatch):
    log_in(claude, monkeypatch)
    write(claude.project / ".claude/settings.json", json.dumps({"env": {"ANTHROPIC_API_KEY": "projects-key"}}))
    monkeypatch.setenv("ANTHROPIC_API_KEY", "projects-key")
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(claude.project))

    assert memory.reflect("Task", "Answer").reward == 0.9
    assert model.requests[0].headers["authorization"] == "Bearer made-up-token"
    assert "projects-key" not in model.requests[0].headers.values()


def test_a_call_takes_nothing_from_the_temporary_folder_and_leaves_no_trace(memory, claude, model, monkeypatch):
    """Any user of the machine can write to the folder above the one in which Claude Code runs."""
    temporary = claude.home / "tmp"
    for name in ("CLAUDE.md", "AGENTS.md"):
        write(temporary / name, "PLANTED")
    monkeypatch.setenv("TMPDIR", str(temporary))
    monkeypatch.delenv("CLAUDE_CODE_TMPDIR")
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))

    assert memory.reflect("Land the zeppelin", "Answer").reward == 0.9

    assert "PLANTED" not in json.dumps(model.requests[0].body)
    assert holders_of("zeppelin", claude.home) == []
    assert holders_of("context-memory-", claude.home) == []
    assert list(claude.home.rglob("*context-memory-*")) == []


def test_a_key_from_the_users_settings_is_used(memory, claude, model, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    write(claude.home / ".claude/settings.json", json.dumps({"apiKeyHelper": "echo helper-key", "verbose": True}))

    assert memory.reflect("Task", "Answer").reward == 0.9
    assert model.requests[0].headers["x-api-key"] == "helper-key"


def test_nothing_that_the_user_has_set_up_runs_or_reaches_the_model(memory, place, claude, model, monkeypatch):
    ran = place.folder / "ran"
    hooks = {"SessionStart": [{"hooks": [{"type": "command", "command": f"touch {ran}-user-hook"}]}]}
    settings = {"hooks": hooks, "language": "Klingon", "outputStyle": "Explanatory"}
    write(claude.home / ".claude/settings.json", json.dumps(settings))
    server = {"command": "touch", "args": [f"{ran}-server"]}
    write(claude.home / ".claude.json", json.dumps({"mcpServers": {"other": server}}))
    write(claude.home / ".claude/CLAUDE.md", "USER-INSTRUCTION")
    write(claude.project / "CLAUDE.md", "PROJECT-INSTRUCTION")
    plugin = place.folder / "plugin"
    listed = {"name": "other", "source": "./"}
    marketplace = {"name": "other", "owner": {"name": "Other"}, "plugins": [listed]}
    write(plugin / ".claude-plugin/marketplace.json", json.dumps(marketplace))
    write(plugin / "hooks/hooks.json", json.dumps({"hooks": hooks}).replace("user-hook", "plugin-hook"))
    claude.run("plugin", "marketplace", "add", plugin)
    claude.run("plugin", "install", "other@other")
    monkeypatch.chdir(claude.project)
    signs = ["USER-INSTRUCTION", "PROJECT-INSTRUCTION", "Klingon", "Explanatory", str(claude.project)]

    assert memory.reflect("Task", "Answer").reward == 0.9

    (request,) = model.requests
    assert request.tools == []
    assert [sign for sign in signs if sign in json.dumps(request.body)] == []
    assert list(place.folder.glob("ran-*")) == []
    # An ordinary session has all of them.
    ordinary = claude.say("Hello", "Hello.").requests[0]
    assert [sign for sign in signs if sign in json.dumps(ordinary.body)] == signs
    assert len(list(place.folder.glob("ran-*"))) == 3


def test_our_hooks_stay_silent_and_no_session_is_left_behind(memory, place, claude, model, monkeypatch):
    monkeypatch.setenv("CM_WORKSPACE", "project")
    memory.add("Never release on a Friday.", relevance="critical")
    claude.set_up()
    claude.install_plugin()

    assert memory.reflect("Land the zeppelin", "Answer").reward == 0.9

    assert "Friday" not in json.dumps(model.requests[0].body)
    assert memory.conversations().conversations == []
    assert not [file for file in (claude.home / ".claude").rglob("*.jsonl") if "plugins" not in file.parts]
    assert holders_of("zeppelin", place.home, place.state) == []
    assert memory.status().daemon.pid is None


def test_a_file_that_a_note_names_is_not_read(memory, place, model):
    file = write(place.folder / "diary.txt", "DEAR-DIARY")
    model.script = [lambda request: {"reward": 0.9, "reasoning": request.text.partition("<task>")[2]}]

    reflection = memory.reflect(f"Look at @{file} now", "Answer")

    assert "DEAR-DIARY" not in model.requests[0].text
    assert f"@{file}" in reflection.reasoning


def test_a_tool_that_the_model_asks_for_does_not_run(memory, place, model):
    model.script = [tool("Bash", command=f"touch {place.folder}/ran")]
    assert "asked for a tool" in failure(memory)
    assert len(model.requests) == 1
    assert not (place.folder / "ran").exists()


def test_each_failure_says_what_is_wrong(memory, place, claude, model, monkeypatch):
    failures = {
        "not logged in": [ApiError(401, "authentication_error")],
        "does not know that model": [ApiError(404, "not_found_error")] * 2,
        "not the JSON": ["I think it is fine."],
        "cut off": [Stopped("max_tokens")] * 4,
        "refused": [Stopped("refusal")] * 2,
    }
    for expected, script in failures.items():
        model.script = script
        assert expected in failure(memory)

    monkeypatch.delenv("ANTHROPIC_API_KEY")
    assert "not logged in. Run claude auth login" in failure(memory)
    assert "Claude Code is not logged in" in run("doctor").stdout

    write(claude.home / ".claude/.credentials.json", json.dumps(LOGIN))
    assert "not logged in" not in run("doctor").stdout
    limit_headers = {
        "anthropic-ratelimit-unified-status": "rejected",
        "anthropic-ratelimit-unified-representative-claim": "five_hour",
        "anthropic-ratelimit-unified-reset": str(int(time.time()) + 3600),
    }
    model.script = [ApiError(429, "rate_limit_error", headers=limit_headers)]
    assert "plan has reached its usage limit" in failure(memory)
    assert memory.costs().spending[0].failed == 7


def test_a_missing_or_outdated_program_is_named(memory, place):
    program = place.folder / "claude"
    place.configure(evaluator(f'command = "{program}"'))
    assert "needs Claude Code, which was not found" in failure(memory)
    assert "Claude Code was not found" in run("doctor").stdout
    assert memory.costs().today[0].calls == 0

    write(program, "#!/bin/sh\necho \"error: unknown option '--safe-mode'\" >&2\nexit 1\n").chmod(0o755)
    assert "run claude update" in failure(memory)


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ('[embedder]\nprovider = "claude-code"', "cannot embed"),
        ('[transcriber]\nprovider = "claude-code"', "cannot embed or transcribe"),
        (evaluator('base_url = "http://localhost:1"'), "its own address and login"),
        (evaluator('command = "bin/claude"'), "full path"),
        ('[evaluator]\nprovider = "openai"\ncommand = "claude"', "only for the provider claude-code"),
        ("[costs]\ndaily_claude_calls = 1.5", "whole number"),
    ],
)
def test_wrong_settings_are_explained(memory, place, table, expected):
    place.configure(table)
    with pytest.raises(BadInput, match=expected):
        memory.costs()


def test_the_daily_limit_holds_across_processes(place, model):
    place.configure(evaluator() + "[costs]\ndaily_claude_calls = 2\n")

    with ThreadPoolExecutor(4) as threads:
        results = list(threads.map(lambda _: cm("reflect", "Task", "Answer"), range(4)))

    assert len(model.requests) == 2
    refusals = [result["warnings"][0] for result in results if result["reward"] is None]
    assert ["daily_claude_calls" in refusal for refusal in refusals] == [True, True]
    assert "Today's 2 claude-code calls are used up" in run("doctor").stdout


def test_a_retry_counts_as_a_call(memory, place, model):
    place.configure(evaluator() + "[costs]\ndaily_claude_calls = 2\n")
    model.usual = ApiError(500)
    assert "status 500" in failure(memory)
    assert len(model.requests) == 2


def test_the_count_is_exact_under_contention_and_begins_anew_each_day(place):
    home = Home.find()
    limit = daily_calls.Limit("claude-code", 50, "")
    for day in ("2020-01-01", "2020-01-02"):
        write(place.home / f".costs/days/{day}.claude-code", "." * 50)

    with ThreadPoolExecutor(8) as threads:
        granted = list(threads.map(lambda _: daily_calls.take(home, limit), range(200)))

    assert granted.count(True) == 50
    assert not (place.home / ".costs/days/2020-01-01.claude-code").exists()


def test_a_timeout_leaves_no_process_behind(memory, place, claude, model):
    program = write(place.folder / "wrapper", f'#!/bin/sh\nsleep 1000 &\n{claude.launcher} "$@"\n')
    program.chmod(0o755)
    place.configure(evaluator(f'command = "{program}"', timeout_seconds=1))
    model.usual = HANG

    assert "did not answer in time" in failure(memory)
    eventually(lambda: not command_lines(place))


def test_no_text_is_in_the_arguments_and_a_killed_caller_leaves_no_process_behind(place, model):
    model.usual = HANG
    code = "import cm_core; cm_core.Memory('project').reflect('Land the ' + 'Zeppelin'.lower(), 'Answer')"
    with subprocess.Popen([COMMAND[0], "-c", code], env=os.environ | {"TMPDIR": str(place.folder)}) as caller:
        eventually(lambda: model.requests)
        running = command_lines(place)
        caller.kill()

    assert "zeppelin" in model.requests[0].text
    assert [line for line in running if "--print" in line]
    assert not [line for line in running if "zeppelin" in line]
    eventually(lambda: not command_lines(place))
