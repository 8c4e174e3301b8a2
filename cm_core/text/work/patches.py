"""Reads the patches with which Codex edits files. A tool hook uses this, so it imports nothing."""

_FILE_HEADINGS = ("*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ")


def is_patch_command(command: str) -> bool:
    """Whether a command line only hands a patch to `apply_patch`, which Codex then applies by itself."""
    return command.lstrip().startswith("apply_patch") and "*** Begin Patch" in command


def files_in(patch: str) -> list[str]:
    """Returns the paths that a patch adds, changes or deletes, as it spells them. A moved file has two."""
    paths = []
    for line in patch.split("\n"):
        if line.startswith(_FILE_HEADINGS):
            paths.append(line.partition(": ")[2].strip())
    return [path for path in dict.fromkeys(paths) if path]


def added_text(patch: str) -> str:
    return "\n".join(line[1:] for line in patch.split("\n") if line.startswith("+"))
