"""What a repository's README says about its purpose and about building it, and how its folders are laid out."""

import re
from collections import Counter, defaultdict
from pathlib import PurePosixPath

from cm_core.formats.repository.topic import list_section, quote
from cm_core.text.markdown import structure
from cm_core.text.naming import first_few

README = re.compile(r"(?i)readme(\.(md|rst|txt))?")

_MAX_OPENING_PARAGRAPHS = 3
# With the two lines below them, they fit into one list.
_MAX_FOLDERS = 60
_MAX_TOP_FILES = 30
_ABOUT_BUILDING = re.compile(r"(?i)\b(?:build|test|install|develop|getting started|set ?up|entwickl|einricht)")


def layout(paths: list[str], depth: int) -> list[str]:
    """A line for each of the largest folders, and one for the files at the top."""
    visible_paths = [path for path in paths if not path.startswith(".")]
    suffixes: dict[str, list[str]] = defaultdict(list)
    for path in map(PurePosixPath, visible_paths):
        # The last of a path's parents is the repository itself.
        for folder in path.parents[-1 - depth : -1]:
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
        lines.append(f"At the top: {first_few(top_files, _MAX_TOP_FILES)}")
    return lines


def opening_paragraphs(readme: str) -> list[str]:
    """What stands between the title and the next heading, without logos, badges, tables and what leads to code."""
    blocks = re.split(r"\n\s*\n|(?<=\n)(?=#)", structure.prose_only(readme, keep_spans=True))
    without_title = "\n\n".join(re.sub(r"(?m)^# .*", "", block).strip() for block in blocks)
    opening = re.split(r"(?m)^#{2,6} ", without_title)[0]
    paragraphs = [block for block in opening.split("\n\n") if re.match(r"[\w*>]", block) and not block.endswith(":")]
    return paragraphs[:_MAX_OPENING_PARAGRAPHS]


def about_building(readme: str) -> list[str]:
    """Many a README has no heading about building, and its commands right at the top."""
    return _sections_about_building(readme) or [_commands_for_building(readme)]


def _sections_about_building(readme: str) -> list[str]:
    sections: list[list[str]] = []
    for line, is_code in structure.lines(readme):
        if not is_code and re.match(r"#{1,6} ", line):
            sections.append([])
        if sections:
            sections[-1].append(line)
    texts = ["\n".join(lines) for lines in sections if _ABOUT_BUILDING.search(lines[0])]
    return [structure.demoted(quote(text), 1) for text in texts]


def _commands_for_building(readme: str) -> str:
    commands = []
    for line, is_code in structure.lines(readme):
        if is_code and _ABOUT_BUILDING.search(line) and "`" not in line:
            commands.append(f"`{line.strip()}`")
    return list_section("README", commands)
