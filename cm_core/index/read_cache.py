"""What the daemon keeps in memory of a partition that is being searched, and how much of it.

All of it is read from Postgres by someone who holds the partition's lock. Whoever changes the partition takes out what
has changed, under the exclusive lock. Nobody else writes to the index, so the cache is never behind.
"""

import os
import sys
import threading
import time
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from cm_core.index.vector_copy import VectorCopy

Key = TypeVar("Key")
Value = TypeVar("Value")

_MACHINE_BYTES = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
# The most that one partition's postings take, and as much again its texts. A million chunks need about 250 MB of each.
_MOST_BYTES_OF_A_KIND = _MACHINE_BYTES // 32
# About what an entry of a dictionary takes beside its value.
_BYTES_PER_ENTRY = 100

# All partitions together may always keep this much, which is enough for about 50,000 chunks.
_USUAL_BYTES = 60_000_000
# Beyond that, a partition loses its cache once searches have gone on in others for a while. The while is longer for
# a large one, which takes longer to load again: a second for each of these bytes.
_BYTES_PER_SECOND_OF_GRACE = 1_000_000
# Beyond this, there is no grace for any but the partitions of the latest search.
_MOST_BYTES = _MACHINE_BYTES // 8
_SECONDS_OF_ONE_SEARCH = 1


class BoundedCache(Generic[Key, Value]):
    """Remembers what was fetched. Once it is full, what was fetched first makes room."""

    def __init__(self, size_of: Callable[[Value], int], most_bytes: int = _MOST_BYTES_OF_A_KIND) -> None:
        self.bytes = 0
        self._size_of = size_of
        self._most_bytes = most_bytes
        self._values: dict[Key, Value] = {}
        self._changing = threading.Lock()

    @property
    def has_much_room(self) -> bool:
        return self.bytes < self._most_bytes * 3 // 4

    def lacks_much_of(self, all_keys: int) -> bool:
        """Whether more than a tenth of so many keys is missing, although there is room."""
        return self.has_much_room and len(self._values) < all_keys * 0.9

    def get(self, keys: Iterable[Key], fetch: Callable[[list[Key]], dict[Key, Value]]) -> dict[Key, Value]:
        """The values of these keys. `fetch` is asked once for all that are missing."""
        values = {}
        missing = []
        for key in keys:
            value = self._values.get(key)
            if value is None:
                missing.append(key)
            else:
                values[key] = value
        if missing:
            fetched = fetch(missing)
            self._keep(fetched)
            values.update(fetched)
        return values

    def discard(self, keys: Iterable[Key]) -> None:
        with self._changing:
            for key in keys:
                self._discard(key)

    def _keep(self, fetched: dict[Key, Value]) -> None:
        with self._changing:
            for key, value in fetched.items():
                # Another reader may have fetched it meanwhile.
                self._discard(key)
                self._values[key] = value
                self.bytes += self._size_of(value) + _BYTES_PER_ENTRY
            if self.bytes > self._most_bytes:
                self._make_room()

    def _make_room(self) -> None:
        for key in list(self._values):
            if self.has_much_room:
                return
            self._discard(key)

    def _discard(self, key: Key) -> None:
        value = self._values.pop(key, None)
        if value is not None:
            self.bytes -= self._size_of(value) + _BYTES_PER_ENTRY


@dataclass
class CachedVectors:
    copy: VectorCopy
    # The numbers of the documents that the copy has to read again. It is read only while there are none.
    outdated: set[int]
    # The first reader that finds it outdated brings it up to date, and the others wait here.
    updating: threading.Lock = field(default_factory=threading.Lock)


class ReadCache:
    def __init__(self) -> None:
        # Each term's postings, packed.
        self.postings: BoundedCache[str, bytes] = BoundedCache(len)
        # The texts of each document's chunks, by its number.
        self.texts: BoundedCache[int, list[str]] = BoundedCache(_bytes_of_texts)
        # By the model's fingerprint.
        self.vectors: dict[str, CachedVectors] = {}
        self.searched_at: float | None = None

    @property
    def bytes(self) -> int:
        vector_bytes = sum(cached.copy.bytes for cached in list(self.vectors.values()))
        return self.postings.bytes + self.texts.bytes + vector_bytes

    def note_search(self) -> None:
        self.searched_at = time.monotonic()

    def discard(self, numbers: Collection[int], terms: Iterable[str]) -> None:
        """Takes out what is known of these documents and terms."""
        if self.postings.bytes:
            self.postings.discard(terms)
        self.texts.discard(numbers)
        for cached in list(self.vectors.values()):
            cached.outdated.update(numbers)


def surplus(caches: Iterable[ReadCache]) -> list[ReadCache]:
    """Those of the caches of all partitions that should be dropped to save memory."""
    searched = [(cache.searched_at, cache) for cache in caches if cache.searched_at is not None]
    searched.sort(key=lambda time_and_cache: time_and_cache[0])
    total_bytes = sum(cache.bytes for _, cache in searched)
    dropped = []
    for searched_at, cache in searched:
        if total_bytes <= _USUAL_BYTES:
            break
        latest_search, _ = searched[-1]
        grace: float = _SECONDS_OF_ONE_SEARCH
        if total_bytes <= _MOST_BYTES:
            grace += cache.bytes / _BYTES_PER_SECOND_OF_GRACE
        if latest_search - searched_at > grace:
            dropped.append(cache)
            total_bytes -= cache.bytes
    return dropped


def _bytes_of_texts(texts: list[str]) -> int:
    return sys.getsizeof(texts) + sum(sys.getsizeof(text) for text in texts)
