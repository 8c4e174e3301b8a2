"""Opens a transcript that may be compressed. Codex can be set to compress its older ones with Zstandard."""

import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, cast

from cm_core.model.errors import BadInput

SUFFIX = ".zst"


@contextmanager
def opened(transcript: Path) -> Iterator[BinaryIO]:
    """Yields the transcript's lines as a file that can seek. Raises `BadInput` if it cannot be unpacked."""
    with transcript.open("rb") as stream:
        if transcript.suffix != SUFFIX:
            yield stream
            return
        # Python reads this format only from 3.14 on, and few users have such files.
        program = shutil.which("zstd")
        if not program:
            raise BadInput("it is compressed, and the program zstd is not installed")
        with tempfile.TemporaryFile() as unpacked:
            done = subprocess.run([program, "--decompress"], stdin=stream, stdout=unpacked, stderr=subprocess.DEVNULL)
            if done.returncode:
                raise BadInput("zstd cannot unpack it")
            unpacked.seek(0)
            yield cast(BinaryIO, unpacked)
