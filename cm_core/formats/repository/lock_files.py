"""Tells from the lock files which package manager a repository uses, and which versions that has locked."""

import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from cm_core.formats.repository.manifests import Manifest

_MAX_LOCK_BYTES = 20_000_000

# Each finds a package's name and version. A lock file is long, and parsing all of it would take seconds.
_IN_TOML = r'(?m)^name = "([^"\n]+)"\r?\nversion = "([^"\n]+)"'
_IN_PIPFILE = r'(?m)^ {8}"([^"\n]+)": \{[^{}]*?"version": "==([^"\n]+)"'
_IN_NPM = r'"node_modules/((?:@[^"/]+/)?[^"/]+)": ?\{\s*"version": ?"([^"]+)"'
_IN_PNPM = r"(?m)^ +'?([^\s':]+)'?:\r?\n +specifier: .*\n +version: (\d[^\s(]*)"
_IN_YARN = r'(?m)^"?(@?[^\s@"]+)@.*:\r?\n +version:? "?([^\s"]+)'
_IN_BUN = r'(?m)^ +"([^"\n]+)": \["\1@(\d[^"\n]*)"'
_IN_COMPOSER = r'"name": "([^"]+)",\s*"version": "([^"]+)"'
_IN_GEMFILE = r"(?m)^ {4}([\w.-]+) \((\d[^)\n]*)\)"


@dataclass(frozen=True)
class Tool:
    """A package manager, and how its commands begin."""

    name: str
    ecosystem: str
    lock_files: tuple[str, ...]
    install: str
    add: str
    # What stands before a script or a program of the project's.
    run: str
    locked_version: str = ""


# Where a folder has several lock files, the first of these wins. The last of an ecosystem is its default.
_TOOLS = (
    Tool("uv", "python", ("uv.lock",), "uv sync", "uv add", "uv run", _IN_TOML),
    Tool("poetry", "python", ("poetry.lock",), "poetry install", "poetry add", "poetry run", _IN_TOML),
    Tool("pdm", "python", ("pdm.lock",), "pdm install", "pdm add", "pdm run", _IN_TOML),
    Tool("pipenv", "python", ("Pipfile.lock",), "pipenv sync --dev", "pipenv install", "pipenv run", _IN_PIPFILE),
    Tool("pixi", "python", ("pixi.lock",), "pixi install", "pixi add", "pixi run"),
    Tool("rye", "python", ("requirements-dev.lock",), "rye sync", "rye add", "rye run"),
    Tool("pip", "python", (), "pip install -e .", "", ""),
    Tool("pnpm", "node", ("pnpm-lock.yaml",), "pnpm install", "pnpm add", "pnpm run", _IN_PNPM),
    Tool("yarn", "node", ("yarn.lock",), "yarn install", "yarn add", "yarn run", _IN_YARN),
    Tool("bun", "node", ("bun.lock", "bun.lockb"), "bun install", "bun add", "bun run", _IN_BUN),
    Tool("deno", "node", ("deno.lock",), "deno install", "deno add", "deno task"),
    Tool("npm", "node", ("package-lock.json", "npm-shrinkwrap.json"), "npm install", "npm install", "npm run", _IN_NPM),
    Tool("cargo", "rust", ("Cargo.lock",), "", "cargo add", "cargo", _IN_TOML),
    Tool("go", "go", ("go.sum",), "", "go get", "go"),
    Tool("composer", "php", ("composer.lock",), "composer install", "composer require", "composer run", _IN_COMPOSER),
    Tool("bundler", "ruby", ("Gemfile.lock",), "bundle install", "bundle add", "bundle exec", _IN_GEMFILE),
)


@dataclass(frozen=True)
class Choice:
    """The tool for one manifest. `lock_file` is a path within the repository, and empty if there is none."""

    tool: Tool
    lock_file: str = ""


def choose(root: Path, manifest_path: str, manifest: Manifest) -> Choice | None:
    """The nearest lock file tells, beside the manifest or above it, and otherwise the manifest itself."""
    tools = [tool for tool in _TOOLS if tool.ecosystem == manifest.ecosystem]
    if not tools:
        return None
    declared = [tool for tool in tools if tool.name == manifest.tool]
    # `packageManager` in package.json is enforced, so another tool's lock file is a leftover.
    candidates = declared if declared and manifest.ecosystem == "node" else tools
    for folder in PurePosixPath(manifest_path).parents:
        for tool in candidates:
            for name in tool.lock_files:
                # A library's lock file is often ignored by git, and still tells which tool is in use.
                if (root / folder / name).is_file():
                    return Choice(tool, str(folder / name))
    return Choice(declared[0] if declared else tools[-1])


def commands(choice: Choice, manifest: Manifest) -> list[str]:
    tool = choice.tool
    lines = []
    if choice.lock_file:
        lines.append(f"Its package manager is {tool.name}, with the lock file `{choice.lock_file}`")
    if tool.install:
        lines.append(f"`{tool.install}` installs it")
    if tool.add and choice.lock_file:
        lines.append(f"`{tool.add} NAME` adds a dependency")
    for script in manifest.scripts:
        words = [tool.run]
        if script.extra and tool.name == "uv":
            words.append(f"--extra {script.extra}")
        command = " ".join([*words, script.command]).strip()
        lines.append(f"`{command}` {script.effect}")
    return lines


def locked_versions(root: Path, choice: Choice, manifest: Manifest) -> list[str]:
    """Each direct dependency with the version that is locked. One that is locked in several versions is left out."""
    file = root / choice.lock_file
    if not choice.lock_file or not choice.tool.locked_version or file.is_symlink():
        return []
    versions: dict[str, set[str]] = defaultdict(set)
    with suppress(OSError):
        if file.stat().st_size <= _MAX_LOCK_BYTES:
            for name, version in re.findall(choice.tool.locked_version, file.read_bytes().decode(errors="replace")):
                versions[_normal(name)].add(version)
    locked = {}
    for group, requirements in manifest.dependencies.items():
        for requirement in requirements:
            name = re.split(r"[^\w@/.-]", requirement)[0]
            if group != "language" and len(versions[_normal(name)]) == 1:
                (locked[name],) = versions[_normal(name)]
    return [f"{name} {version}" for name, version in locked.items()]


def _normal(name: str) -> str:
    """Python's packages have one name however its separators are spelt."""
    return re.sub(r"[-_.]+", "-", name).lower()
