"""The user's own Claude Code, run as `claude -p`. It signs in by itself, and we never see its credentials."""

import json
import os
import re
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from cm_core.config.settings import Role
from cm_core.providers.remote import Failure, Reply, status_failure

_FLAGS = (
    "--print",
    "--output-format=json",
    # No hooks, plugins, skills or CLAUDE.md. `--bare` would do that too, but it also ignores the user's login.
    "--safe-mode",
    # The user's settings may say how to sign in, so they are read.
    "--setting-sources=user",
    "--tools=",
    "--strict-mcp-config",
    "--disable-slash-commands",
    "--no-session-persistence",
    "--max-turns=1",
)
# Safe mode lets an output style and a language through, and both are instructions to the model.
_SETTINGS = {"disableAllHooks": True, "outputStyle": "default", "language": ""}
_VARIABLES = {
    # For our own hooks, where an administrator has installed them. No flag switches those off.
    "CM_HOOKS": "off",
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    # The gateway retries, and counts each try.
    "CLAUDE_CODE_MAX_RETRIES": "0",
    "MAX_THINKING_TOKENS": "0",
    "DISABLE_AUTOUPDATER": "1",
}
# A session of Claude Code may have started this process. Variables that begin like these would tie the call to that
# session, or hide the login.
_SESSION_PREFIXES = (
    "CLAUDECODE",
    "CLAUDE_CODE_CHILD_",
    "CLAUDE_CODE_ENTRYPOINT",
    "CLAUDE_CODE_MESSAGING_",
    "CLAUDE_CODE_SESSION_",
    "CLAUDE_CODE_SIMPLE",
    "CLAUDE_CODE_SSE_PORT",
    "CLAUDE_EFFORT",
    "CLAUDE_ENV_FILE",
    "CLAUDE_PID",
    "CLAUDE_PLUGIN_",
    "CLAUDE_PROJECT_DIR",
)
_PROJECT_SETTINGS = (".claude/settings.json", ".claude/settings.local.json")
# Claude Code sends the content of any file that a prompt names as @path, even with no tools. A variable above turns
# that off, but a later version need not know it. So the sign is replaced by its full-width form on the way there.
_INERT_AT_SIGN = "\uff20"
_INERT_AT_SIGN_IN_JSON = rf"(?i){_INERT_AT_SIGN}|\\uff20"

# Newer models think whatever they are told, and that counts against the length of the reply.
_THINKING_TOKENS = 4000

_NOT_LOGGED_IN = "Claude Code is not logged in. Run claude auth login"
# By the field `api_error` of a result, and else by the status of the request.
_PROBLEMS = {"no_credential": _NOT_LOGGED_IN, "usage_limit_reached": "your Claude plan has reached its usage limit"}
_PROBLEMS_BY_STATUS = {
    401: _NOT_LOGGED_IN,
    403: "Claude Code's account is not allowed to make this call",
    404: "Claude Code does not know that model, or your account may not use it",
}
# By the reason why the model stopped.
_FAULTS = {"refusal": "it refused", "max_tokens": "its reply was cut off", "tool_use": "it asked for a tool"}
_INPUT_FIELDS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


def chat(role: Role, program: str, instructions: str, text: str, most_tokens: int) -> Reply:
    try:
        # The model is told the name of the working folder, so that must not be a project's.
        with TemporaryDirectory(prefix="context-memory-", ignore_cleanup_errors=True) as folder:
            variables = _VARIABLES | {
                "CLAUDE_CODE_MAX_OUTPUT_TOKENS": str(most_tokens + _THINKING_TOKENS),
                "CLAUDE_CODE_TMPDIR": folder,
            }
            # The variables are given as settings too, since those of the user's settings win over the environment.
            settings = json.dumps(_SETTINGS | {"env": variables})
            instructions_file = Path(folder, "instructions.md")
            instructions_file.write_text(instructions, encoding="utf-8")
            options = [f"--model={role.model}", f"--settings={settings}", f"--system-prompt-file={instructions_file}"]
            prompt = text.replace("@", _INERT_AT_SIGN)
            environment = _users_variables() | variables
            done = _run([program, *_FLAGS, *options], prompt, folder, environment, role.timeout_seconds)
    except subprocess.TimeoutExpired as error:
        raise Failure("it did not answer in time") from error
    except OSError as error:
        raise Failure(f"{program} could not be started: {error.strerror}") from error
    return _reply_of(done)


def _users_variables() -> dict[str, str]:
    """This process's environment, without what it has inherited from a session of Claude Code."""
    of_project = _names_set_by_project()
    variables = {}
    for name, value in os.environ.items():
        if name not in of_project and not name.startswith(_SESSION_PREFIXES):
            variables[name] = value
    return variables


def _names_set_by_project() -> set[str]:
    """The variables in the settings of the project whose hook has started this process, if one has.

    The daemon serves every workspace, so one project's address or key must not get the text of the others.
    """
    project = os.environ.get("CLAUDE_PROJECT_DIR")
    if not project:
        return set()
    names: set[str] = set()
    for settings in _PROJECT_SETTINGS:
        with suppress(OSError, ValueError, KeyError, TypeError):
            names.update(json.loads(Path(project, settings).read_bytes())["env"])
    # No program runs without these.
    return names - {"HOME", "PATH"}


def _run(
    command: list[str], prompt: str, folder: str, variables: dict[str, str], seconds: float
) -> subprocess.CompletedProcess[bytes]:
    with _mortal_process_group() as group:
        return subprocess.run(
            command,
            input=prompt.encode(),
            stdout=subprocess.PIPE,
            # Its complaints may quote the prompt, so they are never passed on.
            stderr=subprocess.DEVNULL,
            cwd=folder,
            env=variables,
            process_group=group,
            timeout=seconds,
            check=False,
        )


@contextmanager
def _mortal_process_group() -> Iterator[int]:
    """Gives the id of a new process group, which is killed at the end of the block, or when this process dies.

    Its leader waits for the end of a pipe, which the system closes even after `kill -9`.
    """
    with subprocess.Popen(["/bin/sh", "-c", "read _; kill -KILL 0"], stdin=subprocess.PIPE, process_group=0) as leader:
        yield leader.pid


def _reply_of(done: subprocess.CompletedProcess[bytes]) -> Reply:
    if done.returncode and not done.stdout.strip():
        raise Failure(f"Claude Code ended with status {done.returncode} and no answer. If it is old, run claude update")
    try:
        return _parse(_result_in(json.loads(done.stdout)))
    except (ValueError, TypeError, KeyError, IndexError, AttributeError) as error:
        raise Failure("its reply is malformed") from error


def _result_in(output: Any) -> Any:
    """With the user's setting `verbose`, the output is a list of all events."""
    if isinstance(output, list):
        return [event for event in output if event["type"] == "result"][-1]
    return output


def _parse(result: dict[str, Any]) -> Reply:
    usage = result["usage"]
    input_tokens = sum(int(usage.get(field) or 0) for field in _INPUT_FIELDS)
    output_tokens = int(usage["output_tokens"])
    fault = _FAULTS.get(result.get("stop_reason") or "")
    if result["is_error"] and not fault:
        if not output_tokens:
            raise _failure_of(result)
        fault = "its reply was cut off"
    answer = re.sub(_INERT_AT_SIGN_IN_JSON, "@", str(result.get("result") or ""))
    cost = result.get("total_cost_usd")
    return Reply(answer, input_tokens, output_tokens, fault, cost=None if cost is None else float(cost))


def _failure_of(result: dict[str, Any]) -> Failure:
    status = int(result.get("api_error_status") or 0)
    problem = _PROBLEMS.get(result.get("api_error") or "") or _PROBLEMS_BY_STATUS.get(status)
    if problem:
        return Failure(problem)
    if status:
        return status_failure(status, retry_after=None)
    return Failure("Claude Code got no answer. To see why, run claude -p hello")
