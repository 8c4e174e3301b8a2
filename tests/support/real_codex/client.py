"""One user's Codex, with a temporary home, no key, and no network but the scripted model."""

import json
import os
import subprocess
from contextlib import closing, contextmanager
from dataclasses import dataclass

from support.commands import cm
from support.disk import write
from support.offline import PORT, ScriptedServer, build_environment_of_hooks, write_launcher
from support.offline.npm import from_npm
from support.real_codex.model import Handler
from support.waiting import PATIENCE_SECONDS

PACKAGE = "@openai/codex@0.177.3"
# It names no model, so Codex takes its default.
CONFIG = f"""# The model is a script.
model_provider = "scripted"

[model_providers.scripted]
name = "Scripted"
base_url = "http://127.0.0.1:{PORT}/v1"
"""
# Variables that would lead Codex to the developer's own account or proxy.
_FOREIGN_PREFIXES = ("OPENAI_", "CODEX_", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY")


@dataclass(frozen=True)
class Session:
    """One run of `codex exec`: the requests that the model got, and the events that the client printed."""

    requests: list
    events: list

    @property
    def id(self):
        return self.events[0]["thread_id"]

    @property
    def received(self):
        """All text in the model's last request, which repeats the conversation up to there."""
        return self.requests[-1].text

    @property
    def complaints(self):
        """What Codex has told the user about its settings."""
        items = [event.get("item", {}) for event in self.events]
        return [item["message"] for item in items if item.get("type") == "error"]


class Codex:
    def __init__(self, folder, model, launcher):
        self.model = model
        self.launcher = launcher
        self.home = folder / "user"
        self.config = write(self.home / ".codex/config.toml", CONFIG)
        self.project = folder / "project"
        self.project.mkdir(exist_ok=True)

    def cm(self, *arguments):
        """Runs a command of ours as this user, in the project."""
        return cm(*arguments, env={"HOME": str(self.home)}, cwd=self.project)

    def set_up(self):
        build_environment_of_hooks()
        return self.cm("setup", "codex")

    def trust_hooks(self):
        """Trusts the hooks as the user does under /hooks, through the server behind that screen."""
        with self._app_server() as call:
            (listing,) = call("hooks/list", cwds=[str(self.project)])["data"]
            trust = {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in listing["hooks"]}
            call("config/batchWrite", edits=[{"keyPath": "hooks.state", "mergeStrategy": "upsert", "value": trust}])

    def run(self, *arguments):
        """Runs `codex`, checks that it succeeded, and returns its output."""
        command = [self.launcher, *arguments]
        done = subprocess.run(command, input="", capture_output=True, timeout=PATIENCE_SECONDS, **self._options())
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def say(self, prompt, *script, flags=()):
        """Runs one `codex exec`, in which the model answers with the steps of `script`. See `model.py`."""
        self.model.script = list(script)
        earlier_requests = len(self.model.requests)
        output = self.run("exec", "--json", "--sandbox", "workspace-write", "--skip-git-repo-check", *flags, prompt)
        events = [json.loads(line) for line in output.splitlines()]
        return Session(self.model.requests[earlier_requests:], events)

    def _options(self):
        variables = {name: text for name, text in os.environ.items() if not name.upper().startswith(_FOREIGN_PREFIXES)}
        return {"env": variables | {"HOME": str(self.home)}, "cwd": self.project, "text": True}

    @contextmanager
    def _app_server(self):
        """Yields a function that calls the server behind Codex's screens."""
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen([self.launcher, "app-server"], **pipes, **self._options()) as server:

            def call(method, **parameters):
                print(json.dumps({"id": method, "method": method, "params": parameters}), file=server.stdin, flush=True)
                replies = (json.loads(line) for line in server.stdout)
                return next(reply for reply in replies if reply.get("id") == method)["result"]

            call("initialize", clientInfo={"name": "test", "version": "1"})
            yield call
            server.communicate(timeout=PATIENCE_SECONDS)


@contextmanager
def real_codex(place):
    model_socket = place.folder / "codex-model.socket"
    launcher = write_launcher(place.folder / "programs" / "codex", from_npm(PACKAGE, "codex"), model_socket)
    with closing(ScriptedServer(model_socket, Handler)) as model:
        yield Codex(place.folder, model, launcher)
