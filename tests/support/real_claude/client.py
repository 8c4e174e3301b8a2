"""One user's Claude Code, with a temporary home, a made-up key, and no network but the scripted model."""

import json
import os
import subprocess
from contextlib import closing, contextmanager
from dataclasses import dataclass

from support.commands import run
from support.locations import ROOT
from support.offline import PORT, build_environment_of_hooks, write_launcher
from support.offline.npm import from_npm
from support.real_claude.model import HANG, Model
from support.waiting import PATIENCE_SECONDS, eventually

PACKAGE = "@anthropic-ai/claude-code@2.1.358"
# Variables that would lead Claude Code to the developer's own account or proxy.
_FOREIGN_PREFIXES = ("ANTHROPIC_", "CLAUDE", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY")


@dataclass(frozen=True)
class Session:
    """One run of `claude -p`: the requests that the model got, and the events that the client printed."""

    requests: list
    events: list

    @property
    def id(self):
        return self.events[-1]["session_id"]

    @property
    def result(self):
        """The last event of the type `result`, which has `result`, `is_error` and `permission_denials`."""
        return [event for event in self.events if event["type"] == "result"][-1]

    @property
    def received(self):
        """All text in the model's last request, which repeats the conversation up to there."""
        return self.requests[-1].text


class ClaudeCode:
    def __init__(self, folder, model, launcher):
        self.model = model
        self.launcher = launcher
        self.home = folder / "user"
        # Where it works, unless a call names another folder.
        self.project = folder / "project"
        self.project.mkdir(exist_ok=True)
        self.variables = {
            "HOME": str(self.home),
            "PATH": f"{launcher.parent}{os.pathsep}{os.environ['PATH']}",
            "ANTHROPIC_API_KEY": "made-up-key",
            "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{PORT}",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_TMPDIR": str(folder),
        }

    def enter(self, monkeypatch):
        """Makes this the `claude` that the test and its processes find."""
        for name, value in self.variables.items():
            monkeypatch.setenv(name, value)
        return self

    def set_up(self, env=None):
        """Runs `cm setup claude-code` for this user. `env` may name another release."""
        build_environment_of_hooks()
        done = run("setup", "claude-code", env=self.variables | (env or {}))
        assert done.returncode == 0, done.stderr

    def install_plugin(self):
        """Installs this checkout as a plugin, with the two commands that the README gives."""
        build_environment_of_hooks()
        self.run("plugin", "marketplace", "add", ROOT)
        self.run("plugin", "install", "context-memory@context-memory")

    def run(self, *arguments, stdin="", cwd=None):
        """Runs `claude`, checks that it succeeded, and returns its output."""
        done = subprocess.run(
            [self.launcher, *arguments],
            input=stdin,
            env=os.environ | self.variables,
            cwd=cwd or self.project,
            capture_output=True,
            text=True,
            timeout=PATIENCE_SECONDS,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def say(self, prompt, *script, flags=(), cwd=None):
        """Runs one `claude -p`, in which the model answers with the steps of `script`. See `Model`."""
        self.model.script = list(script)
        earlier_requests = len(self.model.requests)
        output_flags = ["--output-format", "stream-json", "--verbose", "--include-hook-events"]
        output = self.run("-p", *output_flags, *flags, stdin=prompt, cwd=cwd)
        events = [json.loads(line) for line in output.splitlines()]
        return Session(self.model.requests[earlier_requests:], events)

    def killed_during(self, prompt, *script, flags=()):
        """Like `say`, but kills Claude Code while it waits for the step after the script. No hook runs then."""
        self.model.script = [*script, HANG]
        command = [self.launcher, "-p", prompt, *flags]
        quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL}
        with subprocess.Popen(command, env=os.environ | self.variables, cwd=self.project, **quiet) as process:
            try:
                eventually(lambda: not self.model.script)
                # It writes its transcript a moment later.
                last_call = self.model.requests[-1].tool_results[-1]["tool_use_id"]
                eventually(lambda: f'"tool_use_id":"{last_call}"' in self._transcripts())
            finally:
                process.kill()

    def _transcripts(self):
        return "".join(file.read_text(errors="replace") for file in self.home.glob(".claude/projects/*/*.jsonl"))


@contextmanager
def real_claude(place, monkeypatch):
    for name in list(os.environ):
        if name.upper().startswith(_FOREIGN_PREFIXES):
            monkeypatch.delenv(name)
    model_socket = place.folder / "model.socket"
    launcher = write_launcher(place.folder / "programs" / "claude", from_npm(PACKAGE, "claude"), model_socket)
    with closing(Model(model_socket)) as model:
        yield ClaudeCode(place.folder, model, launcher)
