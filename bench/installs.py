"""Installs the package in each documented way, outside the checkout, then saves and finds a note.

python -m bench.installs PYTHON [PYTHON ...]

As root, it also runs as the account `nobody`, in a home with a space and an umlaut. That account has to be able to run
each Python, and `uv` from the PATH. The git URL installs what is committed.
"""

import argparse
import json
import os
import shutil
import subprocess
import tempfile
import time
from itertools import product
from pathlib import Path

from bench.checkouts import ROOT
from bench.measuring import print_row


def install_and_use(python: str, source: str, tool: str, home: Path, user: str | None) -> None:
    """Installs from `source` with the tool "pip" or "uv tool", as `user` or else as ourselves, and tries it out."""
    variables = _variables(home, user)

    def call(*command: object) -> str:
        words = [str(word) for word in command]
        done = subprocess.run(words, env=variables, cwd=home, user=user, capture_output=True, text=True, check=False)
        if done.returncode:
            raise SystemExit(f"{' '.join(words)} failed:\n{done.stdout}{done.stderr}")
        return done.stdout

    if tool == "pip":
        call(python, "-m", "venv", home / "venv")
        call(home / "venv/bin/python", "-m", "pip", "install", "--quiet", "--no-compile", source)
        cm = home / "venv/bin/cm"
    else:
        call("uv", "tool", "install", "--quiet", "--python", python, source)
        cm = home / "bin/cm"
    try:
        added = json.loads(call(cm, "add", "We chose Postgres as our database.", "--json"))
        result = json.loads(call(cm, "search", "Welche Datenbank nutzen wir?", "--json"))
        assert [hit["id"] for hit in result["hits"]] == [added["id"]], result
        assert not result["warnings"], result
        call(cm, "export", "--format", "html", "--output", "graph.html")
        call(cm, "reflect", "A task", "An answer")
    finally:
        call(cm, "daemon", "stop")
        for name in ("venv", "tools", "bin", "memory"):
            shutil.rmtree(home / name, ignore_errors=True)


def _variables(home: Path, user: str | None) -> dict[str, str]:
    variables = {name: value for name, value in os.environ.items() if not name.startswith(("CM_", "PYTHON", "XDG_"))}
    variables["CM_TIME_FACTOR"] = os.environ.get("CM_TIME_FACTOR", "1")
    variables["HOME"] = str(home)
    variables["CM_HOME"] = str(home / "memory")
    variables["UV_TOOL_DIR"] = str(home / "tools")
    variables["UV_TOOL_BIN_DIR"] = str(home / "bin")
    if user:
        variables["UV_CACHE_DIR"] = str(home / "uv")
    else:
        # Root's defaults would be under /var.
        variables["CM_STATE"] = str(home / "state")
        variables["CM_CACHE"] = os.environ.get("CM_CACHE") or str(home / "cache")
    return variables


def _try_every_way(pythons: list[str], wheel: Path, folder: Path, user: str | None) -> None:
    home = folder / ("Jörg Müller" if user else "own")
    home.mkdir(mode=0o711)
    clone = folder / f"clone-{user}"
    subprocess.run(["git", "clone", "--quiet", "--no-hardlinks", ROOT, clone], check=True)
    if user:
        subprocess.run(["chown", "-R", user, home, clone], check=True)
    sources = {"wheel": str(wheel), "git+file": f"git+file://{clone}"}
    for python, kind, tool in product(pythons, sources, ("pip", "uv tool")):
        began = time.monotonic()
        install_and_use(python, sources[kind], tool, home, user)
        print_row(user or "this user", python, kind, tool, f"{time.monotonic() - began:.0f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pythons", nargs="+")
    pythons = parser.parse_args().pythons
    with tempfile.TemporaryDirectory(prefix="cm-installs-") as temporary:
        folder = Path(temporary)
        folder.chmod(0o755)
        subprocess.run(["uv", "build", "--quiet", "--wheel", "--out-dir", folder, ROOT], check=True)
        wheel = next(folder.glob("*.whl"))
        _try_every_way(pythons, wheel, folder, user=None)
        if os.geteuid() == 0:
            _try_every_way(pythons, wheel, folder, user="nobody")


if __name__ == "__main__":
    main()
