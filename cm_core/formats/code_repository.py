"""Says in a few notes what a newcomer to a code repository would ask."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import Any

import yaml

from cm_core.formats import folders, manifests
from cm_core.formats.manifests import Manifest
from cm_core.model.errors import reason
from cm_core.text import encoding, naming
from cm_core.text.markdown import header, structure

OVERVIEW = "overview"

_LARGEST_FILE, _LONGEST_QUOTE, _MOST_ITEMS = 500_000, 6_000, 60
_GUIDES = re.compile(r"(?i)(\.github/|docs/)?(contributing|claude|agents|conventions|style(guide)?|developers)\.md")
_STYLE_FILES = re.compile(
    r"\.editorconfig|\.?(eslint|prettier|stylelint|ruff|rustfmt|clippy|golangci|biome|flake8|clang-format|pre-commit).*"
)
_CI = re.compile(
    r"\.(github|gitea|forgejo)/workflows/.*\.ya?ml|\.(gitlab-ci|travis|circleci/config)\.yml|Jenkinsfile|azure-pipelines\.yml|\.ci/run"
)
_DECISION = re.compile(r"(?i)(.*/)?(adrs?|decisions?|decision-records)/(?!readme|index|.*template)[^/]+\.md")
_RUNNERS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}
_HOW_TO = re.compile(r"(?i)\b(?:build|test|install|develop|getting started|set ?up|entwickl|einricht)")
_NOT_OURS = re.compile(
    r"(^|/)(vendor|third_party|fixtures|testdata|examples?|target|dist|\.(?!github|gitea|forgejo|ci)[^/]+)/"
)


@dataclass(frozen=True)
class Topic:
    """`words` are what `--focus` can call it. `relation` leads from it to the overview."""

    key: str
    title: str
    type: str
    words: str
    text: str
    relation: str = "documents"
    source: str = ""
    header: dict[str, str] = field(default_factory=dict)
    # The key of the decision that replaces this one.
    successor: str = ""


class Repository:
    def __init__(self, root: Path, depth: int) -> None:
        self._root, self._depth = root, depth
        self.skipped: list[tuple[Path, str]] = []
        found = (file.relative_to(root).as_posix() for file, why in folders.walk(root, hidden=True) if not why)
        self._paths = sorted((path for path in found if not _NOT_OURS.search(path)), key=lambda p: (p.count("/"), p))
        self._manifests = dict(self._read_manifests())
        own = [each for path, each in self._manifests.items() if "/" not in path]
        self.name = " ".join(str(next((each.name for each in own if each.name), root.name)).split())
        self._purpose = [str(each.description) for each in own if each.description][:1]
        self._readme = next((self._text(p) for p in self._paths if re.fullmatch(r"(?i)readme(\.(md|rst|txt))?", p)), "")

    def topics(self) -> list[Topic]:
        name = self.name
        found = [
            Topic(
                OVERVIEW, f"{name}: purpose and layout", "architecture", "purpose layout structure", self._overview()
            ),
            Topic("dependencies", f"{name}: dependencies", "dependency", "deps packages", self._dependencies()),
            Topic("build", f"{name}: how to build and test", "workflow", "building testing tests", self._commands()),
            Topic("conventions", f"{name}: conventions", "convention", "style patterns config", self._conventions()),
            Topic("ci", f"{name}: continuous integration", "workflow", "pipeline", self._pipelines(), "validates"),
        ]
        return [topic for topic in (*found, *self._decisions()) if topic.text.strip()]

    def _overview(self) -> str:
        # Up to the first heading below the title, without logos, badges, tables and what only leads to code.
        blocks = re.split(r"\n\s*\n|(?<=\n)(?=#)", structure.prose_only(self._readme, keep_spans=True))
        opening = re.split(r"(?m)^#{2,6} ", "\n\n".join(re.sub(r"(?m)^# .*", "", each).strip() for each in blocks))[0]
        paragraphs = [each for each in opening.split("\n\n") if re.match(r"[\w*>]", each) and not each.endswith(":")]
        below: dict[str, list[str]] = {}
        for path in (PurePosixPath(each) for each in self._paths if not each.startswith(".")):
            for parent in list(path.parents)[-1 - self._depth : -1]:
                below.setdefault(str(parent), []).append(path.suffix)
        shown = sorted(sorted(below, key=lambda folder: (folder.count("/"), -len(below[folder])))[:_MOST_ITEMS])
        # No counts, which would change the note with every new file.
        layout = [
            f"`{each}/` ({Counter(below[each]).most_common(1)[0][0].lstrip('.') or 'other'} files)" for each in shown
        ]
        layout += [f"and {len(below) - len(shown)} more folders"] * (len(below) > len(shown))
        top = [f"`{path}`" for path in self._paths if "/" not in path and not path.startswith(".")]
        layout += [f"At the top: {_some(top)}"] * bool(top)
        return _joined([*map(_quote, paragraphs[:3] or self._purpose), _section("Layout", layout)])

    def _dependencies(self) -> str:
        return _joined(
            _section(path, [f"{group}: {_some(names, 200)}" for group, names in each.dependencies.items() if names])
            for path, each in self._manifests.items()
        )

    def _commands(self) -> str:
        sections: list[list[str]] = [[]]
        for line, is_code in structure.lines(self._readme):
            sections += [[]] * bool(not is_code and re.match(r"#{1,6} ", line))
            sections[-1].append(line)
        told = [structure.demoted(_quote("\n".join(each)), 1) for each in sections[1:] if _HOW_TO.search(each[0])]
        # Many a README has no such heading, and its commands right at the top.
        commands = [line for line, is_code in structure.lines(self._readme) if is_code and _HOW_TO.search(line)]
        told = told or [_section("README", [f"`{line.strip()}`" for line in commands if "`" not in line])]
        return _joined([*(_section(path, each.commands) for path, each in self._manifests.items()), *told])

    def _conventions(self) -> str:
        tools = [f"{each} (in {path})" for path, manifest in self._manifests.items() for each in manifest.conventions]
        for path in filter(_STYLE_FILES.fullmatch, self._paths):
            settings = re.findall(r"(?m)^[ \t-]*(?:id: |(?=\w[\w-]* *=))(.+)", self._text(path))
            tools.append(f"`{path}`" + f": {_some(list(dict.fromkeys(settings)), 12)}" * bool(settings))
        guides = (
            f"## {p}\n\n{structure.demoted(_quote(self._text(p)), 2)}" for p in filter(_GUIDES.fullmatch, self._paths)
        )
        return _joined([_section("Tools", tools), *guides])

    def _pipelines(self) -> str:
        return _joined(self._pipeline(path) for path in filter(_CI.fullmatch, self._paths))

    def _pipeline(self, path: str) -> str:
        text = self._text(path)
        try:
            stored = yaml.load(text, yaml.BaseLoader) if "workflows/" in path and not re.search(r"\s\*\w", text) else {}
            steps = [f"Runs on: {', '.join([on] if isinstance(on := stored['on'], str) else on)}"]
            return _joined(
                [_section(path, steps), *(f"Job {name}:\n\n{_job(job)}" for name, job in stored["jobs"].items())]
            )
        except (yaml.YAMLError, KeyError, TypeError, AttributeError, RecursionError):
            return f"## {path}\n\n{structure.fenced(_quote(text.strip()))}"

    def _decisions(self) -> Iterator[Topic]:
        heads = {
            path: (header.read(text := self._text(path)), text) for path in filter(_DECISION.fullmatch, self._paths)
        }
        bodies = {path: text[head.body :].strip() for path, (head, text) in heads.items()}
        statuses = {
            path: str(head.values.get("status") or _stated(bodies[path], "status")) for path, (head, _) in heads.items()
        }
        numbered = {int(found[0]): path for path in heads if (found := re.search(r"\d+", PurePosixPath(path).name))}
        successors = {
            numbered.get(int(older)): path
            for path in heads
            for older in re.findall(r"(?i)(?:super[sc]edes|ersetzt(?! durch))\D{0,20}(\d+)", statuses[path])
        }
        for path, (head, _) in heads.items():
            body, status = bodies[path], statuses[path]
            day = re.search(r"\d{4}-\d\d-\d\d", str(head.values.get("date") or _stated(body, "date|datum")))
            later = re.search(r"(?i)(?:super[sc]eded|ersetzt durch)(?:\D{0,20}(\d+))?", status)
            successor = successors.get(path) or (numbered.get(int(later[1]), "") if later and later[1] else "")
            is_over = re.match(r"(?i)\W*(?:deprecated|rejected|obsolete|abgelehnt|veraltet|verworfen)", status)
            values = {"status": "superseded" if later or successor else "outdated" if is_over else "active"}
            title = str(head.values.get("title") or naming.first_heading(body, 6) or PurePosixPath(path).stem)
            values |= {"source_date": day[0]} if day else {}
            yield Topic(path, title, "decision", "decisions adrs", body, "part_of", path, values, successor)

    def _read_manifests(self) -> Iterator[tuple[str, Manifest]]:
        for path in self._paths:
            if path.count("/") <= self._depth and (read := manifests.reader_for(PurePosixPath(path).name)):
                try:
                    yield path, self._with_runner(path, read(self._text(path)))
                except (ValueError, TypeError, AttributeError, RecursionError) as error:
                    self.skipped.append((self._root / path, f"It cannot be read: {reason(error)}."))

    def _with_runner(self, path: str, manifest: Manifest) -> Manifest:
        """The lock file says which package manager is in use."""
        locks = (PurePosixPath(path).with_name(name).as_posix() for name in _RUNNERS), _RUNNERS
        name = next((PurePosixPath(each).name for group in locks for each in group if each in self._paths), "")
        return replace(
            manifest,
            commands=[each.replace("`npm run", f"`{_RUNNERS.get(name, 'npm')} run") for each in manifest.commands],
        )

    def _text(self, path: str) -> str:
        try:
            if (self._root / path).stat().st_size <= _LARGEST_FILE:
                return encoding.clean(encoding.text_of((self._root / path).read_bytes()))
            self.skipped.append((self._root / path, "It is larger than 500 KB. cm ingest reads it."))
        except OSError as error:
            self.skipped.append((self._root / path, f"It cannot be read: {error.strerror}."))
        return ""


def _stated(body: str, words: str) -> str:
    """The rest of a line such as "Status: accepted", or a whole section of that name."""
    found = re.search(rf"(?im)^[-*# ]*(?:{words})\**(?::\**[ \t]*(\S.*)|:?[ \t]*\n((?:(?!#).*\n?)*))", body)
    return found[1] or found[2] if found else ""


def _job(job: dict[str, Any]) -> str:
    commands = "\n".join(step["run"].strip() for step in job.get("steps", ()) if "run" in step)
    return structure.fenced(_quote(commands), "sh") if commands else str(job.get("uses") or "Only ready-made actions.")


def _section(title: str, items: list[str]) -> str:
    shown = [" ".join(item.split()) for item in items[: _MOST_ITEMS + 2]]
    shown += [f"and {len(items) - len(shown)} more"] * (len(items) > len(shown))
    return f"## {title}\n\n" + "\n".join(f"- {item}" for item in shown) if items else ""


def _some(names: list[str], most: int = 30) -> str:
    return ", ".join(names[:most]) + f" and {len(names) - most} more" * (len(names) > most)


def _quote(text: str) -> str:
    is_long = len(text) > _LONGEST_QUOTE
    return text[:_LONGEST_QUOTE].rpartition("\n")[0] + "\n\n(The file has the rest.)" if is_long else text.strip()


def _joined(blocks: Iterable[str]) -> str:
    return "\n\n".join(filter(None, blocks))
