"""Runs Context Memory from a checkout, in an environment that is built on first use.

This file has to start on an old Python, to find a newer one. So: no new syntax, and only the standard library.
"""

import os
import sys
import zlib

if False:  # Importing `typing` would double what this launcher costs.
    from typing import List, NoReturn

ROOT = os.path.dirname(os.path.dirname(os.path.realpath(__file__)))
_READY = ".complete"
_CALL = "import sys; sys.path.insert(0, %(root)a); import %(module)s as m; m.main()"
# A checkout that is half updated must not fail a prompt.
_CALL_AS_HOOK = (
    "try: " + _CALL + "\n"
    "except Exception as error: sys.path.insert(0, %(root)a + '/scripts'); import _hook_log; _hook_log.give_up(error)"
)


def cm() -> "NoReturn":
    arguments = sys.argv[1:]
    wants_help = {"-h", "--help"} & set(arguments)
    if arguments[:1] == ["hook"] and not wants_help:
        _hook(arguments)
    if arguments[:1] == ["mcp"] and not wants_help and not _ready_python([]):
        _build_in_background()
        _serve_meanwhile(arguments)
    _run("cm_core.adapters.cli", arguments)


def script(verb: str) -> "NoReturn":
    _run("cm_core.adapters.cli.scripts", [verb] + sys.argv[1:])


def python_with(extras: "List[str]") -> str:
    """The interpreter of an environment that has the dependencies, and those of these extras."""
    if not _ready_python(extras):
        import _environment

        _environment.build(_folder(extras), _READY, ROOT, extras)
    return _ready_python(extras)


def _ready_python(extras: "List[str]") -> str:
    """Empty until the environment has been built."""
    if not os.path.exists(os.path.join(ROOT, "pyproject.toml")):
        return _installed_python()
    folder = _folder(extras)
    python = os.path.join(folder, "bin", "python")
    # The link to the interpreter dangles once that Python has been removed.
    return python if os.path.exists(os.path.join(folder, _READY)) and os.path.exists(python) else ""


def _folder(extras: "List[str]") -> str:
    described = b"".join(_read(name) for name in ("pyproject.toml", "constraints.txt"))
    return os.path.join(_cache(), "environments", "-".join(["%08x" % zlib.crc32(described)] + extras))


def _run(module: str, arguments: "List[str]") -> "NoReturn":
    try:
        command = _command(module, arguments)
    except (OSError, RuntimeError) as error:
        message = "Context Memory could not set itself up. %s" % error
        if "--json" in arguments:
            import json

            print(json.dumps({"error": {"code": "unavailable", "message": message}}))
        sys.exit(message)
    os.execv(command[0], command)


def _hook(arguments: "List[str]") -> "NoReturn":
    """It exits 0, whatever fails."""
    try:
        if not _ready_python([]):
            _build_in_background()
            _hook_meanwhile()
        command = _command("cm_core.adapters.cli", arguments, _CALL_AS_HOOK)
        os.execv(command[0], command)
    except Exception as error:
        import _hook_log

        _hook_log.give_up(error)


def _command(module: str, arguments: "List[str]", call: str = _CALL) -> "List[str]":
    # The user's own project may have set these for a different Python.
    for name in ("PYTHONPATH", "PYTHONHOME"):
        os.environ.pop(name, None)
    # Only this command needs the document converters, and only its users should wait for them.
    python = python_with(["documents"] if arguments[:1] == ["ingest"] and "--help" not in arguments else [])
    folder = os.path.dirname(os.path.dirname(python))
    if os.path.exists(os.path.join(folder, _READY)) and os.access(folder, os.W_OK):
        # Compiling on every start would take longer than a hook has. The checkout may be read-only.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = os.path.join(folder, "bytecode")
    code = call % {"root": ROOT, "module": module}
    return [python, "-P", "-c", code] + arguments


def _build_in_background() -> None:
    import subprocess

    quiet = subprocess.DEVNULL
    command = [sys.executable, os.path.join(ROOT, "scripts", "cm"), "--version"]
    subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet, cwd="/", start_new_session=True)


def _hook_meanwhile() -> "NoReturn":
    """The transcript stays where it is, so a later hook captures what this one cannot."""
    import json

    event = json.loads(sys.stdin.buffer.read().decode("utf-8-sig", "replace"))
    if event["hook_event_name"] == "SessionStart":
        line = (
            "Context Memory is setting itself up in the background. If this stays so, run: %s/scripts/cm status" % ROOT
        )
        print(
            json.dumps(
                {
                    "systemMessage": line,
                    "hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": line},
                }
            )
        )
    sys.exit(0)


def _serve_meanwhile(arguments: "List[str]") -> "NoReturn":
    import subprocess

    import _waiting_room

    def start() -> "subprocess.Popen[bytes]":
        return subprocess.Popen(
            _command("cm_core.adapters.cli", arguments), stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )

    is_core = not any(word.rpartition("=")[2] in ("cognitive", "thoughts", "all") for word in arguments)
    # The thread that reads standard input would hold up a normal exit.
    os._exit(_waiting_room.serve(start, is_core))


def _installed_python() -> str:
    """In an installed package these scripts lie in <prefix>/lib/python3.x/site-packages/cm_core/bundled."""
    python = os.path.normpath(os.path.join(ROOT, *[os.pardir] * 5, "bin", "python3"))
    return python if os.path.exists(python) else sys.executable


def _cache() -> str:
    """The same folder as in cm_core/config/home.py, which cannot be imported yet."""
    if os.environ.get("CM_CACHE"):
        return os.path.realpath(os.path.expanduser(os.environ["CM_CACHE"]))
    if os.geteuid() == 0:
        return "/var/cache/context-memory"
    default = "~/Library/Caches" if sys.platform == "darwin" else "~/.cache"
    return os.path.join(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser(default), "context-memory")


def _read(name: str) -> bytes:
    with open(os.path.join(ROOT, name), "rb") as stream:
        return stream.read()
