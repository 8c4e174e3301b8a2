"""Opens zip archives, and refuses those that are made to fill the memory."""

import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import IO

from cm_core.model.errors import BadInput, reason

MAGIC = b"PK\x03\x04"
HAS_PASSWORD = "It is protected by a password. Save a copy without one."

# Text packs about 5 to 1, and repetitive XML 50 to 1.
_MAX_RATIO = 400
# Up to this size when unpacked, any ratio is harmless.
_HARMLESS_BYTES = 50_000_000
_ENCRYPTED_FLAG = 0x1
_GIGABYTE = 1e9


def opened(source: Path | IO[bytes]) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(source)
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise BadInput(f"This zip archive is damaged or incomplete ({reason(error)}).") from error


def check(members: Iterable[zipfile.ZipInfo], most_bytes: int | None = None) -> None:
    """Raises BadInput for members that are encrypted or too large.

    It goes by the sizes that the archive states, since Python reads no more than those.
    """
    members = list(members)
    packed = sum(member.compress_size for member in members)
    unpacked = sum(member.file_size for member in members)
    if any(member.flag_bits & _ENCRYPTED_FLAG for member in members):
        raise BadInput(HAS_PASSWORD)
    if most_bytes and unpacked > most_bytes:
        raise BadInput(
            f"It would unpack to {unpacked / _GIGABYTE:.1f} GB, and the limit is {most_bytes / _GIGABYTE:.0f} GB."
        )
    if unpacked > max(_HARMLESS_BYTES, _MAX_RATIO * packed):
        raise BadInput(f"It would unpack to {unpacked // max(packed, 1):,} times its size, as a zip bomb does.")
