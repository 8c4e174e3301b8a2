"""Reads a code repository, and answers in a few notes what a newcomer to it would ask."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import Any

import yaml

from cm_core.formats import decision_records, folders, manifests
from cm_core.formats.manifests import Manifest
from cm_core.model.errors import reason
from cm_core.text import encoding
from cm_core.text.markdown import structure

OVERVIEW = "overview"

_MAX_FILE_BYTES = 500_000
_MAX_QUOTE_LENGTH = 6_000
_MAX_OPENING_PARAGRAPHS = 3
_MAX_FOLDERS = 60
# The layout has two lines below its folders.
_MAX_LIST_ITEMS = _MAX_FOLDERS + 2
_MAX_TOP_FILES = 30
_MAX_DEPENDENCIES = 200
_MAX_STYLE_SETTINGS = 12

# These match paths within the repository.
_README = re.compile(r"(?i)readme(\.(md|rst|txt))?")
_GUIDE = re.compile(r"(?i)(\.github/|docs/)?(contributing|claude|agents|conventions|style(guide)?|developers)\.md")
_STYLE_FILE = re.compile(
    r"\.editorconfig|\.?(eslint|prettier|stylelint|ruff|rustfmt|clippy|golangci|biome|flake8|clang-format|pre-commit).*"
)
_CI_FILE = re.compile(
    r"\.(github|gitea|forgejo)/workflows/.*\.ya?ml|\.(gitlab-ci|travis|circleci/config)\.yml"
    r"|Jenkinsfile|azure-pipelines\.yml|\.ci/run"
)
_DECISION_RECORD = re.compile(r"(?i)(.*/)?(adrs?|decisions?|decision-records)/(?!readme|index|.*template)[^/]+\.md")
_LEFT_OUT = re.compile(
    r"(^|/)(vendor|third_party|fixtures|testdata|examples?|target|dist|\.(?!github|gitea|forgejo|ci)[^/]+)/"
)

_RUNNER_BY_LOCK_FILE = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}
_ABOUT_BUILDING = re.compile(r"(?i)\b(?:build|test|install|develop|getting started|set ?up|entwickl|einricht)")
# A `name = value`, or the id of a pre-commit hook.
_STYLE_SETTING = re.compile(r"(?m)^[ \t-]*(?:id: |(?=\w[\w-]* *=))(.+)")
_YAML_ALIAS = re.compile(r"\s\*\w")


@dataclass(frozen=True)
class Topic:
    """What becomes one note about the repository."""

    key: str
    title: str
    type: str
    # What `--focus` can call it.
    words: str
    text: str
    # The relation that leads from it to the overview.
    relation: str = "documents"
    source: str = ""
    header: dict[str, str] = field(default_factory=dict)
    # The key of the decision that replaces this one.
    successor: str = ""


class Repository:
    """`depth` is how many levels of folders are described, and searched for manifests."""

    def __init__(self, root: Path, depth: int) -> None:
        self._root = root
        self._depth = depth
        # The files that could not be read, each with the reason.
        self.skipped: list[tuple[Path, str]] = []
        self._paths = _list_files(root)
        self._manifests = dict(self._read_manifests())

        top_manifests = [manifest for path, manifest in self._manifests.items() if "/" not in path]
        names = [manifest.name for manifest in top_manifests if manifest.name]
        self.name = _one_line(str(names[0]) if names else root.name)
        self._descriptions = [str(manifest.description) for manifest in top_manifests if manifest.description]
        readmes = self._paths_like(_README)
        self._readme = self._read(readmes[0]) if readmes else ""

    def topics(self) -> list[Topic]:
        """The topics about which the repository says something."""
        topics = [
            Topic(
                key=OVERVIEW,
                title=f"{self.name}: purpose and layout",
                type="architecture",
                words="purpose layout structure",
                text=self._overview(),
            ),
            Topic(
                key="dependencies",
                title=f"{self.name}: dependencies",
                type="dependency",
                words="deps packages",
                text=self._dependencies(),
            ),
            Topic(
                key="build",
                title=f"{self.name}: how to build and test",
                type="workflow",
                words="building testing tests",
                text=self._commands(),
            ),
            Topic(
                key="conventions",
                title=f"{self.name}: conventions",
                type="convention",
                words="style patterns config",
                text=self._conventions(),
            ),
            Topic(
                key="ci",
                title=f"{self.name}: continuous integration",
                type="workflow",
                words="pipeline",
                text=self._pipelines(),
                relation="validates",
            ),
            *self._decisions(),
        ]
        return [topic for topic in topics if topic.text.strip()]

    def _overview(self) -> str:
        purpose = _opening_paragraphs(self._readme)[:_MAX_OPENING_PARAGRAPHS] or self._descriptions[:1]
        blocks = [_quote(paragraph) for paragraph in purpose]
        blocks.append(_list_section("Layout", self._layout()))
        return _join_blocks(blocks)

    def _layout(self) -> list[str]:
        """A line for each of the largest folders, and one for the files at the top."""
        visible_paths = [path for path in self._paths if not path.startswith(".")]
        suffixes: dict[str, list[str]] = defaultdict(list)
        for path in map(PurePosixPath, visible_paths):
            # The last of a path's parents is the repository itself.
            for folder in path.parents[-1 - self._depth : -1]:
                suffixes[str(folder)].append(path.suffix)
        by_importance = sorted(suffixes, key=lambda folder: (folder.count("/"), -len(suffixes[folder])))

        lines = []
        for name in sorted(by_importance[:_MAX_FOLDERS]):
            # It gives no counts, which would change the note with every new file.
            commonest_suffix, _ = Counter(suffixes[name]).most_common(1)[0]
            lines.append(f"`{name}/` ({commonest_suffix.lstrip('.') or 'other'} files)")
        if len(suffixes) > _MAX_FOLDERS:
            lines.append(f"and {len(suffixes) - _MAX_FOLDERS} more folders")
        top_files = [f"`{path}`" for path in visible_paths if "/" not in path]
        if top_files:
            lines.append(f"At the top: {_first_few(top_files, _MAX_TOP_FILES)}")
        return lines

    def _dependencies(self) -> str:
        blocks = []
        for path, manifest in self._manifests.items():
            groups = manifest.dependencies.items()
            lines = [f"{group}: {_first_few(names, _MAX_DEPENDENCIES)}" for group, names in groups if names]
            blocks.append(_list_section(path, lines))
        return _join_blocks(blocks)

    def _commands(self) -> str:
        blocks = [_list_section(path, manifest.commands) for path, manifest in self._manifests.items()]
        # Many a README has no heading about building, and its commands right at the top.
        blocks += _sections_about_building(self._readme) or [_commands_for_building(self._readme)]
        return _join_blocks(blocks)

    def _conventions(self) -> str:
        tools = []
        for path, manifest in self._manifests.items():
            tools += [f"{convention} (in {path})" for convention in manifest.conventions]
        for path in self._paths_like(_STYLE_FILE):
            settings = list(dict.fromkeys(_STYLE_SETTING.findall(self._read(path))))
            if settings:
                tools.append(f"`{path}`: {_first_few(settings, _MAX_STYLE_SETTINGS)}")
            else:
                tools.append(f"`{path}`")
        blocks = [_list_section("Tools", tools)]
        for path in self._paths_like(_GUIDE):
            guide = structure.demoted(_quote(self._read(path)), 2)
            blocks.append(f"## {path}\n\n{guide}")
        return _join_blocks(blocks)

    def _pipelines(self) -> str:
        return _join_blocks(self._pipeline(path) for path in self._paths_like(_CI_FILE))

    def _pipeline(self, path: str) -> str:
        """A summary of a workflow in GitHub's format. Any other file is quoted."""
        text = self._read(path)
        # Aliases can make a small file expand without bounds.
        if "workflows/" in path and not _YAML_ALIAS.search(text):
            try:
                return _summarise_workflow(path, yaml.load(text, yaml.BaseLoader))
            except (yaml.YAMLError, KeyError, TypeError, AttributeError, RecursionError):
                pass
        return f"## {path}\n\n{structure.fenced(_quote(text.strip()))}"

    def _decisions(self) -> Iterator[Topic]:
        texts = {path: self._read(path) for path in self._paths_like(_DECISION_RECORD)}
        for decision in decision_records.read(texts):
            header = {"status": decision.status}
            if decision.day:
                header["source_date"] = decision.day
            yield Topic(
                key=decision.path,
                title=decision.title,
                type="decision",
                words="decisions adrs",
                text=decision.body,
                relation="part_of",
                source=decision.path,
                header=header,
                successor=decision.successor,
            )

    def _read_manifests(self) -> Iterator[tuple[str, Manifest]]:
        for path in self._paths:
            read_manifest = manifests.reader_for(PurePosixPath(path).name)
            if not read_manifest or path.count("/") > self._depth:
                continue
            try:
                yield path, self._with_runner(path, read_manifest(self._read(path)))
            except (ValueError, TypeError, AttributeError, RecursionError) as error:
                self.skipped.append((self._root / path, f"It cannot be read: {reason(error)}."))

    def _with_runner(self, path: str, manifest: Manifest) -> Manifest:
        """Names the package manager that is in use in the manifest's commands, in place of npm."""
        runner = self._runner_for(path)
        commands = [command.replace("`npm run", f"`{runner} run") for command in manifest.commands]
        return replace(manifest, commands=commands)

    def _runner_for(self, manifest_path: str) -> str:
        """The lock file beside the manifest tells, or else the one at the top."""
        for folder in (PurePosixPath(manifest_path).parent, PurePosixPath()):
            for lock_file, runner in _RUNNER_BY_LOCK_FILE.items():
                if str(folder / lock_file) in self._paths:
                    return runner
        return "npm"

    def _paths_like(self, pattern: re.Pattern[str]) -> list[str]:
        return [path for path in self._paths if pattern.fullmatch(path)]

    def _read(self, path: str) -> str:
        """A file's text. One that cannot be read counts as empty, and is added to `skipped`."""
        file = self._root / path
        try:
            if file.stat().st_size <= _MAX_FILE_BYTES:
                return encoding.clean(encoding.text_of(file.read_bytes()))
            self.skipped.append((file, "It is larger than 500 KB. cm ingest reads it."))
        except OSError as error:
            self.skipped.append((file, f"It cannot be read: {error.strerror}."))
        return ""


def _list_files(root: Path) -> list[str]:
    """The paths of the project's own files, those nearest to the top first."""
    paths = []
    for file, why_left_out in folders.walk(root, hidden=True):
        path = file.relative_to(root).as_posix()
        if not why_left_out and not _LEFT_OUT.search(path):
            paths.append(path)
    return sorted(paths, key=lambda path: (path.count("/"), path))


def _opening_paragraphs(readme: str) -> list[str]:
    """What stands between the title and the next heading, without logos, badges, tables and what leads to code."""
    blocks = re.split(r"\n\s*\n|(?<=\n)(?=#)", structure.prose_only(readme, keep_spans=True))
    without_title = "\n\n".join(re.sub(r"(?m)^# .*", "", block).strip() for block in blocks)
    opening = re.split(r"(?m)^#{2,6} ", without_title)[0]
    return [block for block in opening.split("\n\n") if re.match(r"[\w*>]", block) and not block.endswith(":")]


def _sections_about_building(readme: str) -> list[str]:
    sections: list[list[str]] = []
    for line, is_code in structure.lines(readme):
        if not is_code and re.match(r"#{1,6} ", line):
            sections.append([])
        if sections:
            sections[-1].append(line)
    texts = ["\n".join(lines) for lines in sections if _ABOUT_BUILDING.search(lines[0])]
    return [structure.demoted(_quote(text), 1) for text in texts]


def _commands_for_building(readme: str) -> str:
    commands = []
    for line, is_code in structure.lines(readme):
        if is_code and _ABOUT_BUILDING.search(line) and "`" not in line:
            commands.append(f"`{line.strip()}`")
    return _list_section("README", commands)


def _summarise_workflow(path: str, workflow: dict[str, Any]) -> str:
    events = workflow["on"]
    if isinstance(events, str):
        events = [events]
    blocks = [_list_section(path, [f"Runs on: {', '.join(events)}"])]
    for name, job in workflow["jobs"].items():
        blocks.append(f"Job {name}:\n\n{_summarise_job(job)}")
    return _join_blocks(blocks)


def _summarise_job(job: dict[str, Any]) -> str:
    commands = "\n".join(step["run"].strip() for step in job.get("steps", ()) if "run" in step)
    if commands:
        return structure.fenced(_quote(commands), "sh")
    return str(job.get("uses") or "Only ready-made actions.")


def _list_section(title: str, items: list[str]) -> str:
    """A heading with a list below it, or "" if there are no items."""
    if not items:
        return ""
    lines = [f"- {_one_line(item)}" for item in items[:_MAX_LIST_ITEMS]]
    if len(items) > _MAX_LIST_ITEMS:
        lines.append(f"- and {len(items) - _MAX_LIST_ITEMS} more")
    return f"## {title}\n\n" + "\n".join(lines)


def _first_few(names: list[str], most: int) -> str:
    listed = ", ".join(names[:most])
    if len(names) > most:
        listed += f" and {len(names) - most} more"
    return listed


def _quote(text: str) -> str:
    """The text, or if it is long, its first lines."""
    if len(text) <= _MAX_QUOTE_LENGTH:
        return text.strip()
    whole_lines = text[:_MAX_QUOTE_LENGTH].rpartition("\n")[0]
    return f"{whole_lines}\n\n(The file has the rest.)"


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _join_blocks(blocks: Iterable[str]) -> str:
    return "\n\n".join(block for block in blocks if block)
