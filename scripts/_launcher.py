"""Runs Context Memory from a checkout, in an environment that is built on first use.

This file has to start on an old Python, to find a newer one. So: no new syntax, and only the standard library.
"""

import os
import sys
import zlib

if False:  # Importing `typing` would double what this launcher costs.
    from typing import List, NoReturn

ROOT = os.path.dirname(os.path.dirname(os.path.realpath(__file__)))
# This file in an environment says that its build has finished.
_READY = ".complete"
# In an installed package, ROOT is <prefix>/lib/python3.x/site-packages/cm_core/bundled.
_LEVELS_BELOW_PREFIX = 5
# The code that the environment's Python is given to run.
_IMPORT = "import sys; sys.path.insert(0, %(root)a); import cm_core.adapters.cli as m; "
_CALL = _IMPORT + "m.main()"
_CALL_AS_SCRIPT = _IMPORT + "m.main(is_script=True)"
# A checkout that is half updated must not fail a prompt.
_CALL_AS_HOOK = (
    "try: " + _CALL + "\n"
    "except Exception as error: sys.path.insert(0, %(root)a + '/scripts'); import _hook_log; _hook_log.give_up(error)"
)


def cm() -> "NoReturn":
    """Runs `cm` with this process's arguments. Hooks and the MCP server cannot wait for a build, and do not."""
    arguments = sys.argv[1:]
    command = arguments[0] if arguments else None
    wants_help = "-h" in arguments or "--help" in arguments
    if command == "hook" and not wants_help:
        _hook(arguments)
    if command == "mcp" and not wants_help and not _ready_python([]):
        _build_in_background()
        _serve_meanwhile(arguments)
    _run(_CALL, arguments)


def script(command: str) -> "NoReturn":
    """Runs one of the scripts cm_COMMAND.py."""
    _run(_CALL_AS_SCRIPT, [command] + sys.argv[1:])


def python_with(extras: "List[str]") -> str:
    """The interpreter of an environment with the dependencies and these extras. It is built if need be."""
    if not _ready_python(extras):
        import _environment

        _environment.build(_folder(extras), _READY, ROOT, extras)
    return _ready_python(extras)


def _ready_python(extras: "List[str]") -> str:
    """The environment's interpreter, or an empty string until it has been built."""
    if not os.path.exists(os.path.join(ROOT, "pyproject.toml")):
        return _installed_python()
    folder = _folder(extras)
    python = os.path.join(folder, "bin", "python")
    # The link to the interpreter dangles once that Python has been removed.
    is_ready = os.path.exists(os.path.join(folder, _READY)) and os.path.exists(python)
    return python if is_ready else ""


def _folder(extras: "List[str]") -> str:
    """The environment's folder. It is named for the dependencies, so a change to them builds a new one."""
    checksum = zlib.crc32(_read("pyproject.toml") + _read("constraints.txt"))
    name = "-".join(["%08x" % checksum] + extras)
    return os.path.join(_cache(), "environments", name)


def _run(call: str, arguments: "List[str]") -> "NoReturn":
    """Replaces this process by one that runs this code."""
    try:
        command = _command(call, arguments)
    except (OSError, RuntimeError) as error:
        message = "Context Memory could not set itself up. %s" % error
        if "--json" in arguments:
            import json

            print(json.dumps({"error": {"code": "unavailable", "message": message}}))
        sys.exit(message)
    os.execv(command[0], command)


def _hook(arguments: "List[str]") -> "NoReturn":
    """Runs a hook. It exits with 0, whatever fails."""
    try:
        if not _ready_python([]):
            _build_in_background()
            _hook_meanwhile()
        command = _command(_CALL_AS_HOOK, arguments)
        os.execv(command[0], command)
    except Exception as error:
        import _hook_log

        _hook_log.give_up(error)


def _command(call: str, arguments: "List[str]") -> "List[str]":
    """The command that runs this code. Also sets this process's variables for it."""
    # The user's own project may have set these for a different Python.
    for name in ("PYTHONPATH", "PYTHONHOME"):
        os.environ.pop(name, None)
    # Only this command needs the document converters, and only its users should wait for them.
    reads_documents = arguments[:1] == ["ingest"] and "--help" not in arguments
    python = python_with(["documents"] if reads_documents else [])
    folder = os.path.dirname(os.path.dirname(python))
    if os.path.exists(os.path.join(folder, _READY)) and os.access(folder, os.W_OK):
        # Compiling on every start would take longer than a hook has. The checkout may be read-only.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = os.path.join(folder, "bytecode")
    code = call % {"root": ROOT}
    return [python, "-P", "-c", code] + arguments


def _build_in_background() -> None:
    import subprocess

    quiet = subprocess.DEVNULL
    # Any command builds the environment first.
    command = [sys.executable, os.path.join(ROOT, "scripts", "cm"), "--version"]
    subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet, cwd="/", start_new_session=True)


def _hook_meanwhile() -> "NoReturn":
    """Answers a hook during the build. The transcript stays, so a later hook captures what this one cannot."""
    import json
    import shlex

    event = json.loads(sys.stdin.buffer.read().decode("utf-8-sig", "replace"))
    if event["hook_event_name"] == "SessionStart":
        message = "Context Memory is setting itself up in the background. "
        message += "If this stays so, run: %s status" % shlex.quote(os.path.join(ROOT, "scripts", "cm"))
        for_agent = {"hookEventName": "SessionStart", "additionalContext": message}
        print(json.dumps({"systemMessage": message, "hookSpecificOutput": for_agent}))
    sys.exit(0)


def _serve_meanwhile(arguments: "List[str]") -> "NoReturn":
    """Answers an MCP client during the build."""
    import subprocess

    import _waiting_room

    def start_server() -> "subprocess.Popen[bytes]":
        command = _command(_CALL, arguments)
        return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    # An option's value is an argument of its own, or follows a "=".
    values = {argument.rpartition("=")[2] for argument in arguments}
    is_core = values.isdisjoint(["cognitive", "thoughts", "all"])
    status = _waiting_room.serve(start_server, is_core)
    # The thread that reads standard input would hold up a normal exit.
    os._exit(status)


def _installed_python() -> str:
    """The interpreter of the environment into which this package was installed."""
    prefix = ROOT
    for _ in range(_LEVELS_BELOW_PREFIX):
        prefix = os.path.dirname(prefix)
    python = os.path.join(prefix, "bin", "python3")
    return python if os.path.exists(python) else sys.executable


def _cache() -> str:
    """The same folder as in cm_core/config/home.py, which cannot be imported yet."""
    if os.environ.get("CM_CACHE"):
        return os.path.realpath(os.path.expanduser(os.environ["CM_CACHE"]))
    if os.geteuid() == 0:
        return "/var/cache/context-memory"
    default = "~/Library/Caches" if sys.platform == "darwin" else "~/.cache"
    base = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser(default)
    return os.path.join(base, "context-memory")


def _read(name: str) -> bytes:
    with open(os.path.join(ROOT, name), "rb") as stream:
        return stream.read()
