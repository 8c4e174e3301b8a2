"""Builds the launcher's environment: once, under a lock, and with uv if that is there. Runs on an old Python too."""

import fcntl
import glob
import os
import shutil
import subprocess
import sys
from typing import List, Optional

_NO_PYTHON = (
    "It needs Python 3.11 or newer, and found none. Install one from python.org or with your package manager "
    "(apt install python3 python3-venv, brew install python), or install uv, which fetches one by itself."
)
_LIST_DEPENDENCIES = """
import sys, tomllib
project = tomllib.load(open(sys.argv[1], "rb"))["project"]
dependencies = project["dependencies"]
for extra in sys.argv[2:]:
    dependencies += project["optional-dependencies"][extra]
print(*dependencies, sep="\\n")
"""
# In the order of preference. The newest come late, since they may have no wheels for the pinned versions.
_PYTHON_NAMES = ("python3.13", "python3.12", "python3.11", "python3.14", "python3.15", "python3", "python")
# Where a Python may be that is not on the PATH.
_PYTHON_PATTERNS = ("/opt/homebrew/bin/python3", "~/.pyenv/versions/3.1[1-9]*/bin/python3")
# An error shows this much of a failed command, and of what it printed.
_WORDS_SHOWN = 4
_LINES_SHOWN = 6


def build(folder: str, ready: str, root: str, extras: List[str]) -> None:
    """Builds the environment in `folder`, for the checkout at `root`. The file named `ready` marks it as finished."""
    make_folder(os.path.dirname(folder))
    python = os.path.join(folder, "bin", "python")
    with open(folder + ".lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if os.path.exists(os.path.join(folder, ready)) and os.path.exists(python):
            return
        print("Setting up Context Memory in %s. This happens once." % folder, file=sys.stderr, flush=True)
        shutil.rmtree(folder, ignore_errors=True)
        install = _create(folder, python)
        # The new Python reads the file, because this one may have no tomllib.
        pyproject = os.path.join(root, "pyproject.toml")
        needed = _call([python, "-c", _LIST_DEPENDENCIES, pyproject] + extras).splitlines()
        try:
            # A relative name, because uv cuts this one at a space.
            _call(install + ["-c", "constraints.txt"] + needed, root)
        except RuntimeError:
            # A Python or a machine that is newer than the pins may have no wheels for them.
            print("The pinned versions did not install. Trying the newest.", file=sys.stderr, flush=True)
            _call(install + needed)
        open(os.path.join(folder, ready), "w").close()


def _create(folder: str, python: str) -> List[str]:
    """Makes an empty environment. Returns the command that installs packages into it."""
    base_python = _find_python()
    uv = shutil.which("uv")
    if uv:
        _call([uv, "venv", "--quiet", "--no-project", "--python", base_python or ">=3.11", folder])
        return [uv, "pip", "install", "--quiet", "--python", python]
    if not base_python:
        raise RuntimeError(_NO_PYTHON)
    try:
        _call([base_python, "-m", "venv", folder])
    except RuntimeError as error:
        raise RuntimeError("%s On Debian and Ubuntu, run: apt install python3-venv. Or install uv." % error) from error
    return [python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--no-compile"]


def _find_python() -> Optional[str]:
    """The first Python on this machine that is new enough."""
    candidates: List[Optional[str]] = [sys.executable]
    candidates += [shutil.which(name) for name in _PYTHON_NAMES]
    for pattern in _PYTHON_PATTERNS:
        candidates += sorted(glob.glob(os.path.expanduser(pattern)), reverse=True)
    for candidate in candidates:
        if candidate and _is_new_enough(candidate):
            return candidate
    return None


def _is_new_enough(python: str) -> bool:
    try:
        _call([python, "-c", "import sys; sys.exit(sys.version_info < (3, 11))"])
    except (OSError, RuntimeError):
        return False
    return True


def _call(command: List[str], folder: str = "/") -> str:
    """Returns what the command prints. Raises RuntimeError if it fails."""
    environment = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "PYTHONHOME")}
    # Our own standard input and output may be an MCP client's.
    result = subprocess.run(
        command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE, cwd=folder, env=environment
    )
    if result.returncode:
        output = (result.stderr or result.stdout).decode(errors="replace")
        last_lines = output.strip().splitlines()[-_LINES_SHOWN:]
        raise RuntimeError("%s failed:\n%s\n" % (" ".join(command[:_WORDS_SHOWN]), "\n".join(last_lines)))
    return result.stdout.decode()


def make_folder(folder: str) -> None:
    """Creates a folder that others cannot list, as cm_core/config/home.py does.

    Root runs Postgres from this cache under another account, which has to pass through.
    """
    if not os.path.isdir(folder):
        make_folder(os.path.dirname(folder))
        os.makedirs(folder, 0o700, exist_ok=True)
        if os.geteuid() == 0:
            os.chmod(folder, 0o711)
