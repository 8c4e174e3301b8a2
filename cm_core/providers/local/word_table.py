"""A model's word embeddings, in a file beside its graph.

They are four fifths of a multilingual model, and a text needs only a few of their rows. So the file is mapped into
memory and not read.
"""

import mmap
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cm_core.search.documents import Floats

FILE = "words.bin"
# For each row that is read, the system maps its neighbours too. In the end the whole file would count as ours.
_ROWS_BETWEEN_RELEASES = 1000


def encode(rows: NDArray[np.int8], scales: NDArray[np.float32]) -> bytes:
    """The file's contents: for each token, its integers and the factor that restores them."""
    records = np.empty(len(rows), _record(rows.shape[1]))
    records["row"] = rows
    records["scale"] = scales
    return records.tobytes()


class WordTable:
    def __init__(self, folder: Path, width: int) -> None:
        with (folder / FILE).open("rb") as file:
            self._mapping = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        self._records = np.frombuffer(self._mapping, _record(width))
        self._rows_read = 0

    def look_up(self, ids: list[int]) -> Floats:
        records = self._records[ids]
        self._rows_read += len(ids)
        if self._rows_read > _ROWS_BETWEEN_RELEASES:
            self._rows_read = 0
            # The pages stay in the system's cache of files, for as long as it has no better use for them.
            self._mapping.madvise(mmap.MADV_DONTNEED)
        vectors: Floats = records["row"].astype(np.float32) * records["scale"][:, None]
        return vectors


def _record(width: int) -> np.dtype[Any]:
    return np.dtype([("row", "i1", width), ("scale", "<f4")])
