"""Lists the commands that continuous integration runs, job by job, for GitHub Actions and GitLab.

Any other file is quoted, and so is one that cannot be understood.
"""

import re
from collections.abc import Iterator
from typing import Any

import yaml

from cm_core.formats.repository.files import Files
from cm_core.formats.repository.topic import join_blocks, list_section, quote
from cm_core.text.markdown import structure
from cm_core.text.naming import first_few

_CI_FILE = re.compile(
    r"\.(github|gitea|forgejo)/workflows/.*\.ya?ml|\.(gitlab-ci|travis|circleci/config|woodpecker|drone)\.yml"
    r"|Jenkinsfile|(azure|bitbucket)-pipelines\.yml|\.ci/run"
)
_CHECKING_FILE = re.compile(r"(?i)(\b|_)(ci|tests?|checks?|lint|build|main)\.ya?ml$")
# Such a line only hands a value to the next step.
_BOOKKEEPING = re.compile(r"""(?m)^[ \t]*echo [^\n;&|]*>> *"?\$\{?GITHUB_\w+\}?"?[ \t]*$\n?""")
_GITLAB = ".gitlab-ci.yml"
# The keys at the top of GitLab's file that name no job.
_GITLAB_SETTINGS = ("default", "include", "stages", "variables", "workflow", "image", "services", "cache", "spec")
# Such actions only prepare a job, or keep its results.
_PLUMBING_ACTION = re.compile(r"(?i)checkout|cache|artifact|setup|toolchain|harden-runner|login")
# The inputs by which an action is told what to run.
_COMMAND_INPUTS = ("run", "command", "args", "arguments", "extra_args")
_MOST_FILES = 20
_MOST_JOBS = 30
_MOST_LISTED = 8
_MOST_JOB_CHARACTERS = 2_000
# Aliases can make a small file expand without bounds, so only so many values are looked at.
_MOST_VALUES = 20_000
# A file that is read counts as so many, which ends a circle of includes.
_VALUES_PER_FILE = 200
_NOT_UNDERSTOOD = (yaml.YAMLError, KeyError, TypeError, AttributeError, ValueError, RecursionError)


def describe(files: Files) -> str:
    return join_blocks(_describe_file(files, path) for path in _most_telling(files))


def _most_telling(files: Files) -> list[str]:
    """The files that check a change come first, before those for releases and chores."""
    paths = files.like(_CI_FILE)
    paths.sort(key=lambda path: not _CHECKING_FILE.search(path))
    return paths[:_MOST_FILES]


def _describe_file(files: Files, path: str) -> str:
    try:
        if "workflows/" in path:
            return _Workflow(files).describe(path)
        if path == _GITLAB:
            return _GitLab(files).describe()
    except _NOT_UNDERSTOOD:
        pass
    return f"## {path}\n\n{structure.fenced(quote(files.read(path).strip()))}"


class _Reference(list[Any]):
    """GitLab's `!reference [job, key]`."""


class _Loader(yaml.BaseLoader):
    """Reads every value as text, so that `on` and `3.10` stay what they are."""


def _construct_reference(loader: _Loader, node: Any) -> _Reference:
    return _Reference(loader.construct_sequence(node))


_Loader.add_constructor("!reference", _construct_reference)


class _Pipeline:
    def __init__(self, files: Files) -> None:
        self._files = files
        self._values_left = _MOST_VALUES

    def _load(self, path: str) -> dict[str, Any]:
        self._count(_VALUES_PER_FILE)
        # GitLab allows a first document that declares the inputs.
        *_, document = yaml.load_all(self._files.read(path), _Loader)
        return self._merged(document)

    def _merged(self, table: dict[str, Any]) -> dict[str, Any]:
        """Applies YAML's `<<`."""
        self._count(len(table) + 1)
        merged: dict[str, Any] = {}
        for other in reversed(_as_list(table.get("<<"))):
            merged |= self._merged(other)
        return merged | {key: value for key, value in table.items() if key != "<<"}

    def _count(self, values: int) -> None:
        self._values_left -= values
        if self._values_left < 0:
            raise ValueError("The file expands too far.")


class _Workflow(_Pipeline):
    def describe(self, path: str) -> str:
        workflow = self._load(path)
        events = workflow["on"]
        if isinstance(events, str):
            events = [events]
        blocks = [list_section(path, [f"Runs on: {first_few(list(events), _MOST_LISTED)}"])]
        for name, job in list(workflow["jobs"].items())[:_MOST_JOBS]:
            blocks.append(self._describe_job(_text(name), job, workflow))
        return join_blocks(blocks)

    def _describe_job(self, name: str, job: dict[str, Any], workflow: dict[str, Any]) -> str:
        if "uses" in job:
            return f"Job {name} calls {_text(job['uses'])}."
        folder = _default_folder(job) or _default_folder(workflow)
        facts = [f"Job {name}"]
        if folder:
            facts.append(f"in {folder}")
        if matrix := _matrix_of(job):
            facts.append(f"for {matrix}")
        return _job_block(", ".join(facts), list(self._commands(job.get("steps", []), folder)))

    def _commands(self, steps: list[dict[str, Any]], job_folder: str) -> Iterator[str]:
        for step in steps:
            self._count(1)
            action = _text(step.get("uses", "")).partition("@")[0]
            if "run" in step:
                folder = _text(step.get("working-directory", job_folder))
                command = _BOOKKEEPING.sub("", _text(step["run"])).strip()
                if _text(step.get("shell", "")).startswith("python"):
                    yield "# a script in Python"
                elif folder != job_folder:
                    yield f"(cd {folder}\n{command}\n)" if "\n" in command else f"(cd {folder} && {command})"
                elif command:
                    yield command
            elif local_file := self._file_of_action(action):
                yield from self._commands(self._load(local_file)["runs"].get("steps", []), job_folder)
            elif not _PLUMBING_ACTION.search(action):
                inputs = step.get("with") or {}
                given = [" ".join(_text(inputs[name]).split()) for name in _COMMAND_INPUTS if name in inputs]
                yield " ".join([f"# action {action}", *given])

    def _file_of_action(self, action: str) -> str | None:
        """The file of an action that lies in this repository."""
        if not action.startswith("./"):
            return None
        folder = action.removeprefix("./").rstrip("/")
        candidates = [f"{folder}/action.{suffix}".lstrip("/") for suffix in ("yml", "yaml")]
        return next((path for path in candidates if path in self._files.readable_paths), None)


class _GitLab(_Pipeline):
    def __init__(self, files: Files) -> None:
        super().__init__(files)
        self._top: dict[str, Any] = {}

    def describe(self) -> str:
        self._top = self._with_includes(_GITLAB)
        blocks = []
        for name, value in self._top.items():
            if name in _GITLAB_SETTINGS or name.startswith(".") or not isinstance(value, dict):
                continue
            job = self._job(name)
            if "script" in job:
                defaults = self._top | self._merged(self._top.get("default", {}))
                commands = self._lines([job.get("before_script", defaults.get("before_script", [])), job["script"]])
                blocks.append(_job_block(f"Job {name}, in stage {_text(job.get('stage', 'test'))}", list(commands)))
        if not blocks:
            raise ValueError("All jobs come from other repositories.")
        return join_blocks([f"## {_GITLAB}", *blocks[:_MOST_JOBS]])

    def _with_includes(self, path: str) -> dict[str, Any]:
        document = self._load(path)
        included: dict[str, Any] = {}
        for entry in _as_list(document.get("include")):
            local = entry.get("local", "") if isinstance(entry, dict) else entry
            if local.lstrip("/") in self._files.readable_paths:
                included |= self._with_includes(local.lstrip("/"))
        return included | document

    def _job(self, name: str) -> dict[str, Any]:
        """A job with what it inherits. One from another repository is not known, and counts as empty."""
        job = self._merged(self._top.get(name, {}))
        inherited: dict[str, Any] = {}
        for parent in _as_list(job.get("extends")):
            inherited |= self._job(parent)
        return inherited | job

    def _lines(self, script: Any) -> Iterator[str]:
        self._count(1)
        if isinstance(script, _Reference):
            name, key = script
            yield from self._lines(self._job(name).get(key, []))
        elif isinstance(script, list):
            for part in script:
                yield from self._lines(part)
        else:
            yield _text(script).strip()


def _job_block(title: str, commands: list[str]) -> str:
    if not commands:
        return ""
    kept = []
    length = 0
    for command in commands:
        kept.append(command)
        length += len(command)
        if length > _MOST_JOB_CHARACTERS:
            break
    script = quote("\n".join(kept), _MOST_JOB_CHARACTERS)
    return f"{title}:\n\n{structure.fenced(script, 'sh')}"


def _default_folder(table: dict[str, Any]) -> str:
    return _text(table.get("defaults", {}).get("run", {}).get("working-directory", ""))


def _matrix_of(job: dict[str, Any]) -> str:
    """Such as `python 3.11, 3.12; os ubuntu-latest`."""
    matrix = job.get("strategy", {}).get("matrix")
    if not isinstance(matrix, dict):
        return ""
    axes = []
    for name, values in list(matrix.items())[:_MOST_LISTED]:
        plain_values = [value for value in _as_list(values) if isinstance(value, str) and "${{" not in value]
        if plain_values:
            axes.append(f"{name} {first_few(plain_values, _MOST_LISTED)}")
    return "; ".join(axes)


def _as_list(value: Any) -> list[Any]:
    if not value:
        return []
    return value if isinstance(value, list) else [value]


def _text(value: Any) -> str:
    """Anything else is not even printed, since aliases may have made it huge."""
    if not isinstance(value, str):
        raise TypeError("Expected text.")
    return value
