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

_ROOT = Path(__file__).parent.parent


def install_and_use(python: str, source: str, tool: str, home: Path, user: str | None) -> None:
    variables = {name: value for name, value in os.environ.items() if not name.startswith(("CM_", "PYTHON", "XDG_"))}
    variables |= {"HOME": str(home), "UV_TOOL_DIR": str(home / "tools"), "UV_TOOL_BIN_DIR": str(home / "bin")}
    variables |= {"CM_HOME": str(home / "memory")} | ({"UV_CACHE_DIR": str(home / "uv")} if user else {})
    if user is None:
        # Root's own would be under /var.
        variables |= {"CM_STATE": str(home / "state"), "CM_CACHE": os.environ.get("CM_CACHE") or str(home / "cache")}

    def call(*command: object) -> str:
        words = [*map(str, command)]
        done = subprocess.run(words, env=variables, cwd=home, user=user, capture_output=True, text=True, check=False)
        if done.returncode:
            raise SystemExit(f"{' '.join(words)} failed:\n{done.stdout}{done.stderr}")
        return done.stdout

    if tool == "pip":
        call(python, "-m", "venv", home / "venv")
        call(home / "venv/bin/python", "-m", "pip", "install", "--quiet", "--no-compile", source)
    else:
        call("uv", "tool", "install", "--quiet", "--python", python, source)
    cm = home / ("venv/bin/cm" if tool == "pip" else "bin/cm")
    try:
        added = json.loads(call(cm, "add", "We chose Postgres as our database.", "--json"))
        found = json.loads(call(cm, "search", "Welche Datenbank nutzen wir?", "--json"))
        assert [hit["id"] for hit in found["hits"]] == [added["id"]], found
        assert not found["warnings"], found
        call(cm, "export", "--format", "html", "--output", "graph.html")
        call(cm, "reflect", "A task", "An answer")
    finally:
        call(cm, "daemon", "stop")
        for name in ("venv", "tools", "bin", "memory"):
            shutil.rmtree(home / name, ignore_errors=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pythons", nargs="+")
    with tempfile.TemporaryDirectory(prefix="cm-installs-") as temporary:
        (folder := Path(temporary)).chmod(0o755)
        subprocess.run(["uv", "build", "--quiet", "--wheel", "--out-dir", folder, _ROOT], check=True)
        for user in (None, "nobody") if os.geteuid() == 0 else (None,):
            (home := folder / ("Jörg Müller" if user else "own")).mkdir(mode=0o711)
            subprocess.run(
                ["git", "clone", "--quiet", "--no-hardlinks", _ROOT, clone := folder / f"clone-{user}"], check=True
            )
            if user:
                subprocess.run(["chown", "-R", user, home, clone], check=True)
            sources = {"wheel": str(next(folder.glob("*.whl"))), "git+file": f"git+file://{clone}"}
            for python, kind, tool in product(parser.parse_args().pythons, sources, ("pip", "uv tool")):
                began = time.monotonic()
                install_and_use(python, sources[kind], tool, home, user)
                print(
                    f"| {user or 'this user'} | {python} | {kind} | {tool} | {time.monotonic() - began:.0f} s |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
