"""The folders stay small, the tests mirror them, and the development guide names files that exist."""

import re
from collections import Counter

from support import ROOT

PACKAGE = ROOT / "cm_core"
MOST_MODULES = 20


def modules_below(folder):
    return [file for file in folder.rglob("*.py") if file.name != "__init__.py"]


def test_no_folder_but_that_of_the_commands_is_crowded():
    sizes = Counter(file.parent for file in modules_below(PACKAGE) + modules_below(ROOT / "tests"))
    crowded = [folder for folder, size in sizes.items() if size > MOST_MODULES]
    assert crowded == [PACKAGE / "adapters/cli/commands"]


def test_each_folder_of_tests_has_the_name_of_a_folder_in_the_package():
    folders = {file.parent.relative_to(ROOT / "tests") for file in (ROOT / "tests").rglob("test_*.py")}
    assert [str(folder) for folder in folders if not (PACKAGE / folder).is_dir()] == ["project"]


def test_the_files_and_folders_that_the_development_guide_names_exist():
    guide = (ROOT / "docs/development.md").read_text()
    named = set(re.findall(r"`([\w/]+(?:\.py|/))`", guide))
    assert "store/change.py" in named
    existing = []
    for top in ("bench", "cm_core", "devtools", "scripts", "sql", "tests", "web"):
        for path in (ROOT / top, *(ROOT / top).rglob("*")):
            existing.append(f"{path}/" if path.is_dir() else str(path))
    missing = {name for name in named if not any(path.endswith(f"/{name}") for path in existing)}
    # The examples' own file, and the folders of data sets that the repository does not have.
    assert missing <= {"scripts/cm_greet.py", "vault/", "documents/", "legacy/", "locomo/"}
