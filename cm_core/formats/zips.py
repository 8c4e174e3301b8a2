"""Opens zip archives, and refuses those that are made to fill the memory."""

import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import IO

from cm_core.model.errors import BadInput, reason

MAGIC = b"PK\x03\x04"
# Text packs about 5 to 1, and repetitive XML 50 to 1.
_RATIO, _HARMLESS_BYTES = 400, 50_000_000


def opened(source: Path | IO[bytes]) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(source)
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise BadInput(f"This zip archive is damaged or incomplete ({reason(error)}).") from error


def check(members: Iterable[zipfile.ZipInfo], most_bytes: int | None = None) -> None:
    """By the sizes that the archive states. Python reads no more than those."""
    chosen = list(members)
    packed, unpacked = sum(each.compress_size for each in chosen), sum(each.file_size for each in chosen)
    if any(each.flag_bits & 1 for each in chosen):
        raise BadInput("It is protected by a password. Save a copy without one.")
    if most_bytes and unpacked > most_bytes:
        raise BadInput(f"It would unpack to {unpacked / 1e9:.1f} GB, and the limit is {most_bytes / 1e9:.0f} GB.")
    if unpacked > max(_HARMLESS_BYTES, _RATIO * packed):
        raise BadInput(f"It would unpack to {unpacked // max(packed, 1):,} times its size, as a zip bomb does.")
