"""How search, saving and indexing grow with size: python -m bench.scale DATA [PART ...]

The parts `load`, `search`, `recall` and `serve` use large homes with synthetic vectors. Each loads the homes that it
needs, unless they are in the folder of `--keep` from an earlier run. `add` and `indexing` use the real model.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import median

from bench import large_search, synthetic
from bench.checkouts import FIRST_RELEASE, unpack
from bench.home import temporary_home
from bench.large_home import LargeHome, Load
from bench.measuring import median_milliseconds, milliseconds, print_row
from cm_core import Memory
from cm_core.config.home import Home
from cm_core.providers.local.embedder import Embedder
from cm_core.text import chunks

_SERVED_CHUNKS = 100_000

_ADD_SIZES = (500, 50_000)
_ADD_RUNS = 9
_ADD_NOTE_LENGTH = 400

# Indexing is timed on one batch of notes, searching during a second batch, and the bare embedder on further notes.
_BATCH_NOTES = 400
_BARE_NOTES = 150
_QUIET_SEARCHES = 60


class LargeHomes:
    """The parts that use large homes, which lie in one folder beside their model."""

    def __init__(self, folder: Path, sizes: list[int]) -> None:
        self._folder = folder
        self._sizes = sorted(sizes)
        self._model = folder / "model"

    def load(self, data: Path) -> None:
        """Prints what it took to index each home."""
        print_row("Chunks", "Indexed after, s", "Processor, s", "The daemon's peak, MB", "Postgres on disk, MB")
        for size in self._sizes:
            _print_load("", self._load(data, self._home(size), size))
        _print_load(f" at {FIRST_RELEASE}", self._load(data, self._home_of_first_release(), _SERVED_CHUNKS))

    def search(self, data: Path) -> None:
        with ExitStack() as stack:
            homes = {size: self._ready(data, self._home(size), size, stack) for size in self._sizes}
            large_search.latency(data, homes)

    def recall(self, data: Path) -> None:
        print_row("Chunks", "Share of the 50 nearest that the index finds")
        for size in self._sizes:
            with ExitStack() as stack:
                home = self._ready(data, self._home(size), size, stack)
                print_row(f"{size:,}", f"{large_search.recall(data, home, self._model):.3f}")

    def serve(self, data: Path) -> None:
        with ExitStack() as stack:
            earlier = self._ready(data, self._home_of_first_release(), _SERVED_CHUNKS, stack)
            current = self._ready(data, self._home(_SERVED_CHUNKS), _SERVED_CHUNKS, stack)
            large_search.throughput(data, FIRST_RELEASE, earlier, current)

    def _home(self, size: int) -> LargeHome:
        return LargeHome(self._folder / str(size))

    def _home_of_first_release(self) -> LargeHome:
        code = self._folder / FIRST_RELEASE
        if not code.exists():
            code.mkdir()
            unpack(FIRST_RELEASE, code)
        return LargeHome(self._folder / f"{_SERVED_CHUNKS}-{FIRST_RELEASE}", code)

    def _load(self, data: Path, home: LargeHome, size: int) -> Load:
        if not self._model.exists():
            synthetic.model(self._model)
        return home.load(data, size, self._model)

    def _ready(self, data: Path, home: LargeHome, size: int, stack: ExitStack) -> LargeHome:
        """Loads the home if need be. Its daemon is stopped when the stack closes."""
        stack.callback(home.stop)
        self._load(data, home, size)
        return home


def _print_load(version: str, load: Load) -> None:
    times = [f"{load.seconds:.0f}", f"{load.processor_seconds:.0f}"]
    print_row(f"{load.chunks:,}{version}", *times, load.peak_megabytes, load.index_megabytes)


def fill(memory: Memory, texts: list[str], start: int = 0) -> None:
    synthetic.write_notes(Home.find().path / memory.workspace, texts, start)


def add(data: Path) -> None:
    """Times `cm add` in a small and in a large workspace."""
    print_row("Notes", "`cm add`, median ms")
    with temporary_home():
        for size in _ADD_SIZES:
            memory = Memory(f"add{size}")
            memory.init()
            fill(memory, [text[:_ADD_NOTE_LENGTH] for text in _notes(data, size)])
            memory.init()
            texts = [f"Release {number} is out." for number in range(_ADD_RUNS)]
            taken = median_milliseconds(partial(_run_add, memory.workspace), texts)
            print_row(f"{size:,}", f"{taken:.0f}")


def indexing(data: Path) -> None:
    """Times indexing with the real model, and a search in another workspace meanwhile."""
    with temporary_home():
        texts = _notes(data, 1000)
        other = Memory("other")
        other.add("Releases go out on Tuesdays.")
        other.index()
        memory = Memory("bulk")
        memory.init()
        bare = _bare_chunks_a_second(texts[-_BARE_NOTES:])
        quiet = median_milliseconds(other.search, [f"release day {number}" for number in range(_QUIET_SEARCHES)])

        fill(memory, texts[:_BATCH_NOTES])
        began = time.perf_counter()
        ours = memory.index().chunks / (time.perf_counter() - began)

        fill(memory, texts[_BATCH_NOTES : 2 * _BATCH_NOTES], start=_BATCH_NOTES)
        busy = _search_while_indexing(searched=other, indexed=memory)
    print(f"Indexing: {ours:.0f} chunks a second, {ours / bare:.0%} of the bare embedder's {bare:.0f}.")
    print(f"A search during it: {busy:.0f} ms against {quiet:.0f}, {busy / quiet:.1f} times as long.")


def _notes(data: Path, count: int) -> list[str]:
    return list(islice(synthetic.notes(data), count))


def _embedder() -> Embedder:
    home = Home.find()
    return Embedder(home.settings(), home.cache, lambda step: None)


def _run_add(workspace: str, text: str) -> None:
    subprocess.run([sys.executable, "-m", "cm_core", "add", "-w", workspace, text], check=True, capture_output=True)


def _bare_chunks_a_second(notes: list[str]) -> float:
    embedder = _embedder()
    sample = []
    for note in notes:
        body = note.rpartition("---\n")[2]
        sample += chunks.split(body)
    with ThreadPoolExecutor(os.cpu_count()) as threads:
        return 1000 * len(sample) / milliseconds(lambda: list(threads.map(embedder.passage, sample)))


def _search_while_indexing(searched: Memory, indexed: Memory) -> float:
    """The median milliseconds of a search."""
    work = threading.Thread(target=indexed.index)
    work.start()
    times: list[float] = []
    while work.is_alive():
        times.append(milliseconds(partial(searched.search, f"release day {len(times)}")))
        time.sleep(0.1)
    return median(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with xquad/")
    parser.add_argument("parts", nargs="*", help="default: load search recall serve add indexing")
    parser.add_argument("--keep", type=Path, help="keep the large homes in this folder, for the next run")
    parser.add_argument("--chunks", type=int, nargs="+", default=[10_000, 100_000], help="their sizes")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="cm-bench-") as temporary:
        folder = Path(arguments.keep or temporary).resolve()
        folder.mkdir(exist_ok=True)
        # For root, Postgres runs under another account, which has to get in.
        folder.chmod(0o711)
        homes = LargeHomes(folder, arguments.chunks)
        parts: dict[str, Callable[[Path], None]] = {
            "load": homes.load,
            "search": homes.search,
            "recall": homes.recall,
            "serve": homes.serve,
            "add": add,
            "indexing": indexing,
        }
        for name in arguments.parts or parts:
            parts[name](arguments.data / "xquad")


if __name__ == "__main__":
    main()
