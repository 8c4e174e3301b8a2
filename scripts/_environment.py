"""Builds the launcher's environment: once, under a lock, and with uv if that is there. Runs on an old Python too."""

import fcntl
import glob
import os
import platform
import shutil
import subprocess
import sys
from typing import List, Optional

_NO_PYTHON = (
    "It needs Python 3.11 or newer, and found none. Install one from python.org or with your package manager "
    "(apt install python3 python3-venv, brew install python), or install uv, which fetches one by itself."
)
_NO_PYTHON_FOR_OLDER_MAC = (
    "On an Intel Mac and on macOS 13, it needs Python 3.11, 3.12 or 3.13, and found none. "
    "Install one (brew install python@3.13), or install uv, which fetches one by itself."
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
    is_older_mac = _is_older_mac()
    base_python = _find_python(is_older_mac)
    uv = shutil.which("uv")
    if uv:
        versions = ">=3.11,<3.14" if is_older_mac else ">=3.11"
        _call([uv, "venv", "--quiet", "--no-project", "--python", base_python or versions, folder])
        return [uv, "pip", "install", "--quiet", "--python", python]
    if not base_python:
        raise RuntimeError(_NO_PYTHON_FOR_OLDER_MAC if is_older_mac else _NO_PYTHON)
    try:
        _call([base_python, "-m", "venv", folder])
    except RuntimeError as error:
        raise RuntimeError("%s On Debian and Ubuntu, run: apt install python3-venv. Or install uv." % error) from error
    return [python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--no-compile"]


def _is_older_mac() -> bool:
    """Whether this is a Mac for which onnxruntime has no wheels with Python 3.14 or later."""
    macos, _, processor = platform.mac_ver()
    return bool(macos) and (processor == "x86_64" or int(macos.split(".")[0]) < 14)


def _find_python(is_older_mac: bool) -> Optional[str]:
    """The first Python on this machine that will do."""
    candidates: List[Optional[str]] = [sys.executable]
    candidates += [shutil.which(name) for name in _PYTHON_NAMES]
    for pattern in _PYTHON_PATTERNS:
        candidates += sorted(glob.glob(os.path.expanduser(pattern)), reverse=True)
    for candidate in candidates:
        if candidate and _will_do(candidate, is_older_mac):
            return candidate
    return None


def _will_do(python: str, is_older_mac: bool) -> bool:
    try:
        printed = _call([python, "-c", "import sys; print('%d %d' % sys.version_info[:2])"])
        version = tuple(int(number) for number in printed.split()[-2:])
    except (OSError, RuntimeError, ValueError):
        return False
    return version >= (3, 11) and not (is_older_mac and version >= (3, 14))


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
