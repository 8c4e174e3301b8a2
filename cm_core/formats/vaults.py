"""What a file's place says about it, when it lies in an Obsidian vault or in a folder that is synced."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from cm_core.text import conflict_copies
from cm_core.text.markdown import note_dates, vault_settings

# Outside a vault, a date is looked for in this many parts of a path, as in 2025/03/22/standup.md.
_PARTS_WITH_DATE = 4


def reason_to_leave_out(file: Path, named_folder: Path) -> str | None:
    """Why a file in a folder is not read with the others. Whoever names an excluded folder wants it read."""
    original = conflict_copies.original_of(file.name)
    if original and file.with_name(original).exists():
        return f"It is a conflict copy of {original}."
    vault = _vault_of(file)
    if not vault:
        return None
    excluded = vault_settings.excluded(vault_settings.in_folder(vault))
    is_wanted = vault in named_folder.parents and excluded.has(f"{named_folder.relative_to(vault).as_posix()}/")
    if excluded.has(file.relative_to(vault).as_posix()) and not is_wanted:
        return "It is one of Obsidian's templates or excluded files."
    return None


def stated_day(file: Path, properties: Mapping[str, Any]) -> str | None:
    """The day that a file's properties, its name or its folders state. A year or a month as a value does not count."""
    exact = {name: value for name, value in properties.items() if len(str(value)) > len("2024-01")}
    vault = _vault_of(file)
    if not vault:
        return note_dates.stated_day("/".join(file.parts[-_PARTS_WITH_DATE:]), exact)
    periodic = vault_settings.periodic_notes(vault_settings.in_folder(vault))
    return note_dates.stated_day(file.relative_to(vault).as_posix(), exact, periodic)


def _vault_of(file: Path) -> Path | None:
    return next((folder for folder in file.parents if (folder / vault_settings.FOLDER).is_dir()), None)
