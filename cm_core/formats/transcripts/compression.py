"""Opens a transcript that may be compressed. Codex can be set to compress its older ones with Zstandard."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import BinaryIO

from cm_core.model.errors import BadInput

SUFFIX = ".zst"


def open_transcript(file: Path) -> BinaryIO:
    """Returns a stream that can seek, for the caller to close. Raises `BadInput` if the file cannot be unpacked."""
    if not file.name.endswith(f".jsonl{SUFFIX}"):
        return file.open("rb")
    # Python reads this format only from 3.14 on, and few users have such files.
    program = shutil.which("zstd")
    if not program:
        raise BadInput("it is compressed, and the program zstd is not installed")
    with file.open("rb") as packed, tempfile.TemporaryFile() as unpacked:
        done = subprocess.run([program, "--decompress"], stdin=packed, stdout=unpacked, stderr=subprocess.DEVNULL)
        if done.returncode:
            raise BadInput("zstd cannot unpack it")
        os.lseek(unpacked.fileno(), 0, os.SEEK_SET)
        # The file has no name, and is gone once this second descriptor is closed too.
        return open(os.dup(unpacked.fileno()), "rb")
