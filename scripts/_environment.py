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
extras = (each for extra in sys.argv[2:] for each in project["optional-dependencies"][extra])
print(*project["dependencies"], *extras, sep="\\n")
"""


def build(folder: str, ready: str, root: str, extras: List[str]) -> None:
    make_folder(os.path.dirname(folder))
    python = os.path.join(folder, "bin", "python")
    with open(folder + ".lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if os.path.exists(os.path.join(folder, ready)) and os.path.exists(python):
            return
        print("Setting up Context Memory in %s. This happens once." % folder, file=sys.stderr, flush=True)
        shutil.rmtree(folder, ignore_errors=True)
        install = _create(folder, python)
        needed = _call([python, "-c", _LIST_DEPENDENCIES, os.path.join(root, "pyproject.toml")] + extras).splitlines()
        try:
            # A relative name, because uv cuts this one at a space.
            _call(install + ["-c", "constraints.txt"] + needed, root)
        except RuntimeError:
            # A Python or a machine that is newer than the pins may have no wheels for them.
            print("The pinned versions did not install. Trying the newest.", file=sys.stderr, flush=True)
            _call(install + needed)
        open(os.path.join(folder, ready), "w").close()


def _create(folder: str, python: str) -> List[str]:
    """Returns the command that installs packages into the new environment."""
    found, uv = _find_python(), shutil.which("uv")
    if uv:
        _call([uv, "venv", "--quiet", "--no-project", "--python", found or ">=3.11", folder])
        return [uv, "pip", "install", "--quiet", "--python", python]
    if not found:
        raise RuntimeError(_NO_PYTHON)
    try:
        _call([found, "-m", "venv", folder])
    except RuntimeError as error:
        raise RuntimeError("%s On Debian and Ubuntu, run: apt install python3-venv. Or install uv." % error) from error
    return [python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--no-compile"]


def _find_python() -> Optional[str]:
    names = ["python3.%d" % minor for minor in (13, 12, 11, 14, 15)] + ["python3", "python"]
    managed = ("/opt/homebrew/bin/python3", "~/.pyenv/versions/3.1[1-9]*/bin/python3")
    others = [path for pattern in managed for path in sorted(glob.glob(os.path.expanduser(pattern)), reverse=True)]
    for candidate in filter(None, [sys.executable] + [shutil.which(name) for name in names] + others):
        try:
            _call([candidate, "-c", "import sys; sys.exit(sys.version_info < (3, 11))"])
        except (OSError, RuntimeError):
            continue
        return candidate
    return None


def _call(command: List[str], folder: str = "/") -> str:
    # Standard input and output may be an MCP client's.
    environment = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "PYTHONHOME")}
    done = subprocess.run(
        command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE, cwd=folder, env=environment
    )
    if done.returncode:
        said = (done.stderr or done.stdout).decode(errors="replace").strip().splitlines()[-6:]
        raise RuntimeError("%s failed:\n%s\n" % (" ".join(command[:4]), "\n".join(said)))
    return done.stdout.decode()


def make_folder(folder: str) -> None:
    """Root runs Postgres from this cache under another account, which has to pass through."""
    if not os.path.isdir(folder):
        make_folder(os.path.dirname(folder))
        os.makedirs(folder, 0o700, exist_ok=True)
        if os.geteuid() == 0:
            os.chmod(folder, 0o711)
