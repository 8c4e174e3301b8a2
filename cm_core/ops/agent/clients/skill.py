"""Writes our skill into a client's folder of skills."""

import re
from pathlib import Path

from cm_core.config import launcher
from cm_core.config.home import APPLICATION, bundled
from cm_core.ops.agent.clients.client import PlannedEdit
from cm_core.store import files


def plan(folder: Path, client: str, *, is_wanted: bool, addition: str = "") -> PlannedEdit | None:
    """`folder` holds the client's settings. `addition` is a paragraph that only this client gets."""
    file = folder / "skills" / APPLICATION / "SKILL.md"
    # This ends the skill that we write, so that an undo recognises it.
    marker = f"<!-- Written by cm setup {client}. -->\n".encode()
    wanted = _text(addition).encode() + marker if is_wanted else None
    present = files.read(file)
    if present == wanted:
        return None
    # A skill that someone put there in another way is theirs.
    if present is not None and not present.endswith(marker):
        return None
    action = "add" if is_wanted else "remove"
    return PlannedEdit(file, wanted, f"{action} the skill")


def _text(addition: str) -> str:
    """Returns SKILL.md for use outside a checkout, where there are no scripts and no README beside it."""
    text = bundled("SKILL.md").read_text(encoding="utf-8")
    text = text.replace("scripts/cm", "cm")
    text = text.replace("(README.md)", "(cm --help)")
    text = re.sub(r"cm_(\w+)\.py", r"cm \1", text)
    text += f"\nRun `cm` as: `{launcher.shell_command()}`\n\n"
    if addition:
        text += f"{addition}\n\n"
    return text
