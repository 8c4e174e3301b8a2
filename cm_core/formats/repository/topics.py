"""Says which notes there are about a code repository, and puts their texts together."""

import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from cm_core.formats.repository import decision_records, instructions, lock_files, manifests, overview, pipelines
from cm_core.formats.repository.files import Files
from cm_core.formats.repository.lock_files import Choice
from cm_core.formats.repository.manifests import Manifest
from cm_core.formats.repository.topic import Topic, join_blocks, list_section, quote
from cm_core.model.errors import reason
from cm_core.text.markdown import structure
from cm_core.text.naming import first_few, one_line

OVERVIEW = "overview"

_MAX_DEPENDENCIES = 200
_MAX_STYLE_SETTINGS = 12
_MAX_INSTRUCTION_LENGTH = 20_000

# These match paths within the repository.
_GUIDE = re.compile(r"(?i)(\.github/|docs/)?(contributing|conventions|style(guide)?|developers)(\.(md|rst|txt))?")
_STYLE_FILE = re.compile(
    r"\.editorconfig|\.?(eslint|prettier|stylelint|ruff|rustfmt|clippy|golangci|biome|flake8|clang-format|pre-commit).*"
)
# The one that Sphinx writes has twenty targets, of which one is used.
_SPHINX_MAKEFILE = re.compile(r"docs?/Makefile")
_DECISION_RECORD = re.compile(r"(?i)(.*/)?(adrs?|decisions?|decision-records)/(?!readme|index|.*template)[^/]+\.md")

# A `name = value`, or the id of a pre-commit hook.
_STYLE_SETTING = re.compile(r"(?m)^[ \t-]*(?:id: |(?=\w[\w-]* *=))(.+)")


class Repository:
    """`depth` is how many levels of folders are described, and searched for manifests.

    A file that an agent loads by itself is quoted only in a note of its own, which hooks keep from that agent.
    """

    def __init__(self, root: Path, depth: int) -> None:
        self._files = Files(root)
        self._depth = depth
        self._manifests = dict(self._read_manifests())
        self._instructions = instructions.find(self._files)
        self._loaded_by: dict[str, tuple[str, ...]] = {}
        for instruction_text in self._instructions:
            self._loaded_by |= dict.fromkeys(instruction_text.paths, instruction_text.loaded_by)

        top_manifests = [manifest for path, manifest in self._manifests.items() if "/" not in path]
        names = [manifest.name for manifest in top_manifests if manifest.name]
        self.name = one_line(str(names[0]) if names else root.name)
        self._descriptions = [str(manifest.description) for manifest in top_manifests if manifest.description]
        readmes = [path for path in self._files.like(overview.README) if path not in self._loaded_by]
        self._readme = self._files.read(readmes[0]) if readmes else ""

    @property
    def skipped(self) -> dict[Path, str]:
        """The files that could not be read so far, each with the reason."""
        return self._files.skipped

    def topics(self) -> list[Topic]:
        """The topics about which the repository's files say something."""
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
                text=pipelines.describe(self._files),
                relation="validates",
            ),
            *self._instruction_topics(),
            *self._decisions(),
        ]
        return [topic for topic in topics if topic.text.strip()]

    def _overview(self) -> str:
        purpose = overview.opening_paragraphs(self._readme) or self._descriptions[:1]
        blocks = [quote(paragraph) for paragraph in purpose]
        blocks.append(list_section("Layout", overview.layout(self._files.paths, self._depth)))
        return join_blocks(blocks)

    def _dependencies(self) -> str:
        blocks = []
        for path, manifest in self._manifests.items():
            groups = dict(manifest.dependencies)
            if choice := self._tool_for(path):
                groups[f"locked in {choice.lock_file}"] = lock_files.locked_versions(self._files.root, choice, manifest)
            lines = [f"{group}: {first_few(names, _MAX_DEPENDENCIES)}" for group, names in groups.items() if names]
            blocks.append(list_section(path, lines))
        return join_blocks(blocks)

    def _commands(self) -> str:
        blocks = []
        for path, manifest in self._manifests.items():
            choice = self._tool_for(path)
            commands = lock_files.commands(choice, manifest) if choice else manifest.commands
            if _SPHINX_MAKEFILE.fullmatch(path):
                commands = [command for command in commands if command.startswith("`make html`")] or commands
            blocks.append(list_section(path, commands))
        return join_blocks([*blocks, *overview.about_building(self._readme)])

    def _tool_for(self, manifest_path: str) -> Choice | None:
        return lock_files.choose(self._files.root, manifest_path, self._manifests[manifest_path])

    def _conventions(self) -> str:
        tools = []
        for path, manifest in self._manifests.items():
            tools += [f"{convention} (in {path})" for convention in manifest.conventions]
        for path in self._files.like(_STYLE_FILE):
            settings = list(dict.fromkeys(_STYLE_SETTING.findall(self._files.read(path))))
            if settings:
                tools.append(f"`{path}`: {first_few(settings, _MAX_STYLE_SETTINGS)}")
            else:
                tools.append(f"`{path}`")
        blocks = [list_section("Tools", tools)]
        for path in self._files.like(_GUIDE):
            if path not in self._loaded_by:
                guide = structure.demoted(quote(self._files.read(path)), 2)
                blocks.append(f"## {path}\n\n{guide}")
        return join_blocks(blocks)

    def _instruction_topics(self) -> Iterator[Topic]:
        for instruction_text in self._instructions:
            path = instruction_text.paths[0]
            if _DECISION_RECORD.fullmatch(path):
                continue
            yield Topic(
                key=path,
                title=f"{self.name}: {', '.join(instruction_text.paths)}",
                type="reference" if overview.README.fullmatch(path) else "convention",
                words="conventions instructions",
                text=structure.demoted(quote(instruction_text.text, _MAX_INSTRUCTION_LENGTH), 1),
                source=path,
                loaded_by=instruction_text.loaded_by,
            )

    def _decisions(self) -> Iterator[Topic]:
        texts = {path: self._files.read(path) for path in self._files.like(_DECISION_RECORD)}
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
                loaded_by=self._loaded_by.get(decision.path, ()),
            )

    def _read_manifests(self) -> Iterator[tuple[str, Manifest]]:
        for path in self._files.paths:
            read_manifest = manifests.reader_for(PurePosixPath(path).name)
            if not read_manifest or path.count("/") > self._depth:
                continue
            try:
                yield path, read_manifest(self._files.read(path))
            except (ValueError, TypeError, AttributeError, RecursionError) as error:
                self.skipped.setdefault(self._files.root / path, f"It cannot be read: {reason(error)}.")
