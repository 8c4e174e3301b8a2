"""What a code repository's manifests say: its purpose, what it depends on, and its commands."""

import json
import re
import tomllib
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

_PYTHON_CHECKERS = ("ruff", "black", "isort", "mypy", "pyright", "pylint", "importlinter")
# Our name for each group of dependencies, and its key in the manifest.
_NPM_GROUPS = {"language": "engines", "runtime": "dependencies", "dev": "devDependencies", "peer": "peerDependencies"}
_CARGO_GROUPS = {"runtime": "dependencies", "dev": "dev-dependencies", "build": "build-dependencies"}
# A target's name, the rest of its line, and its indented recipe.
_MAKE_RULE = re.compile(r"(?m)^([A-Za-z][\w-]*)[^:=\n]*:(?!=)(.*)\n?((?:[ \t]+\S.*\n?)*)")
_MAX_RECIPE_LINES = 3
_MAX_SETTINGS = 8


@dataclass(frozen=True)
class Script:
    """Something that is run through the package manager, such as `build` in `pnpm run build`."""

    command: str
    effect: str
    # The optional dependencies of a Python package that it needs.
    extra: str = ""


@dataclass(frozen=True, kw_only=True)
class Manifest:
    name: str = ""
    description: str = ""
    # By group, such as "runtime" and "dev".
    dependencies: dict[str, list[str]] = field(default_factory=dict)
    # As in `lock_files.py`. `tool` is the package manager that the manifest itself names, if any.
    ecosystem: str = ""
    tool: str = ""
    scripts: list[Script] = field(default_factory=list)
    # These need no package manager.
    commands: list[str] = field(default_factory=list)
    conventions: list[str] = field(default_factory=list)


def reader_for(name: str) -> Callable[[str], Manifest] | None:
    """The function that reads a manifest of this file name, or None if the file is no manifest."""
    if re.fullmatch(r"requirements[\w.-]*\.(txt|in)", name):
        return _read_requirements
    return _READERS.get(name)


def _read_pyproject(text: str) -> Manifest:
    stored = tomllib.loads(text)
    tools = stored.get("tool", {})
    poetry = tools.get("poetry", {})
    project = stored.get("project") or poetry

    python_version = project.get("requires-python")
    groups = {
        "language": [f"Python {python_version}"] if python_version else [],
        "runtime": project.get("dependencies", []),
        **project.get("optional-dependencies", {}),
    }
    groups |= stored.get("dependency-groups", {})
    groups.setdefault("dev", poetry.get("dev-dependencies", {}))
    for name, group in poetry.get("group", {}).items():
        groups[name] = group.get("dependencies", {})

    scripts = []
    if "pytest" in tools or "pytest" in str(groups):
        scripts.append(Script("pytest", "runs the tests", _extra_with_pytest(stored)))
    for name, target in project.get("scripts", {}).items():
        scripts.append(Script(name, f"starts {target}"))

    return Manifest(
        name=project.get("name", ""),
        description=project.get("description", ""),
        dependencies={name: _with_versions(group) for name, group in groups.items()},
        ecosystem="python",
        tool=_python_tool_in(tools),
        scripts=scripts,
        conventions=[_with_settings(name, tools[name]) for name in _PYTHON_CHECKERS if name in tools],
    )


def _python_tool_in(tools: dict[str, Any]) -> str:
    # The other tables of PDM are for its build backend, which any package manager can use.
    if "dev-dependencies" in tools.get("pdm", {}):
        return "pdm"
    return next((name for name in ("poetry", "uv", "rye", "pixi") if name in tools), "")


def _extra_with_pytest(pyproject: dict[str, Any]) -> str:
    """The optional dependencies that bring pytest, unless it is installed anyway."""
    project = pyproject.get("project", {})
    if "pytest" in str([project.get("dependencies"), pyproject.get("dependency-groups")]):
        return ""
    extras = project.get("optional-dependencies", {})
    return next((name for name, requirements in extras.items() if "pytest" in str(requirements)), "")


def _read_pipfile(text: str) -> Manifest:
    stored = tomllib.loads(text)
    dependencies = {
        "runtime": _with_versions(stored.get("packages", {})),
        "dev": _with_versions(stored.get("dev-packages", {})),
    }
    scripts = [Script(name, f"runs `{line}`") for name, line in stored.get("scripts", {}).items()]
    return Manifest(dependencies=dependencies, ecosystem="python", tool="pipenv", scripts=scripts)


def _read_requirements(text: str) -> Manifest:
    packages = []
    for line in text.splitlines():
        requirement = re.sub(r"(^|\s)(#|--hash).*|\\$", "", line).strip()
        if requirement and not requirement.startswith("--"):
            packages.append(requirement)
    return Manifest(dependencies={"packages": packages})


def _read_package_json(text: str) -> Manifest:
    stored = json.loads(text)
    return Manifest(
        name=stored.get("name", ""),
        description=stored.get("description", ""),
        dependencies={name: _with_versions(stored.get(key, {})) for name, key in _NPM_GROUPS.items()},
        ecosystem="node",
        tool=str(stored.get("packageManager", "")).partition("@")[0],
        scripts=[Script(name, f"runs `{line}`") for name, line in stored.get("scripts", {}).items()],
        conventions=[_with_settings(key, stored[key]) for key in ("prettier", "eslintConfig") if key in stored],
    )


def _read_cargo(text: str) -> Manifest:
    stored = tomllib.loads(text)
    # A value that is inherited from the workspace is a table, and says nothing.
    package = {key: value for key, value in stored.get("package", {}).items() if isinstance(value, str)}
    dependencies = {name: _with_versions(stored.get(key, {})) for name, key in _CARGO_GROUPS.items()}
    dependencies["workspace"] = _with_versions(stored.get("workspace", {}).get("dependencies", {}))
    return Manifest(
        name=package.get("name", ""),
        description=package.get("description", ""),
        dependencies=dependencies,
        ecosystem="rust",
        scripts=[Script("build", "builds it"), Script("test", "runs the tests")],
        conventions=[f"Rust edition {package['edition']}"] if "edition" in package else [],
    )


def _read_go_module(text: str) -> Manifest:
    blocks = re.findall(r"(?ms)^require\s*\((.*?)^\)", text)
    single_lines = re.findall(r"(?m)^require\s+([^(].*)", text)
    direct_dependencies = []
    for line in "\n".join(blocks + single_lines).splitlines():
        words = line.partition("//")[0].split()
        if words and "// indirect" not in line:
            direct_dependencies.append(" ".join(words))
    module = re.search(r"(?m)^module\s+(\S+)", text)
    return Manifest(
        name=module[1].rpartition("/")[2] if module else "",
        dependencies={
            "language": [f"Go {version}" for version in re.findall(r"(?m)^go\s+(\S+)", text)],
            "runtime": direct_dependencies,
        },
        ecosystem="go",
        scripts=[Script("build ./...", "builds it"), Script("test ./...", "runs the tests")],
    )


def _read_composer(text: str) -> Manifest:
    stored = json.loads(text)
    return Manifest(
        description=stored.get("description", ""),
        dependencies={
            "runtime": _with_versions(stored.get("require", {})),
            "dev": _with_versions(stored.get("require-dev", {})),
        },
        ecosystem="php",
        scripts=[Script(name, f"runs `{line}`") for name, line in stored.get("scripts", {}).items()],
    )


def _read_gemfile(text: str) -> Manifest:
    gems = re.findall(r"""(?m)^[ \t]*gem ["']([\w.-]+)""", text)
    scripts = []
    if any(gem.startswith("rspec") for gem in gems):
        scripts.append(Script("rspec", "runs the tests"))
    return Manifest(dependencies={"gems": gems}, ecosystem="ruby", scripts=scripts)


def _read_targets(program: str, text: str) -> Manifest:
    """Reads a Makefile or a justfile. A target is described by its `##` comment, or else by its recipe."""
    commands = []
    for name, rest_of_line, recipe in _MAKE_RULE.findall(text):
        description = rest_of_line.partition("##")[2].strip()
        steps = [line.strip().lstrip("@") for line in recipe.splitlines()]
        if steps and not description:
            description = f"runs `{' && '.join(steps[:_MAX_RECIPE_LINES])}`"
        commands.append(f"`{program} {name}` {description}".strip())
    return Manifest(commands=commands)


def _with_versions(group: Any) -> list[str]:
    """Each dependency with its version, from a list of requirements or a table by name."""
    if isinstance(group, list):
        return [requirement for requirement in group if isinstance(requirement, str)]
    dependencies = []
    for name, stated in group.items():
        version = stated.get("version", "") if isinstance(stated, dict) else stated
        dependencies.append(f"{name} {version}".strip())
    return dependencies


def _with_settings(tool: str, table: Any) -> str:
    """A tool's name with its first simple settings, as in `ruff: line-length = 120`."""
    if not isinstance(table, dict):
        return tool
    settings = [f"{key} = {json.dumps(value)}" for key, value in table.items() if isinstance(value, str | int)]
    return f"{tool}: {', '.join(settings[:_MAX_SETTINGS])}" if settings else tool


_READERS: dict[str, Callable[[str], Manifest]] = {
    "pyproject.toml": _read_pyproject,
    "package.json": _read_package_json,
    "Pipfile": _read_pipfile,
    "composer.json": _read_composer,
    "Gemfile": _read_gemfile,
    "Cargo.toml": _read_cargo,
    "go.mod": _read_go_module,
    "Makefile": partial(_read_targets, "make"),
    "justfile": partial(_read_targets, "just"),
    "Justfile": partial(_read_targets, "just"),
}
