"""How search, saving and indexing grow with size: python -m bench.scale DATA [search|add|indexing ...]"""

import argparse
import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from http.client import HTTPConnection
from itertools import islice
from pathlib import Path
from statistics import mean, median, quantiles
from typing import Any
from urllib.parse import urlsplit

import psycopg

from bench import datasets, synthetic
from bench.home import temporary_home
from bench.measuring import median_milliseconds, milliseconds, print_row
from cm_core import Memory
from cm_core.config.home import Home
from cm_core.index.database import EF_SEARCH, Connection
from cm_core.index.vectors import EXACT_UP_TO
from cm_core.providers.local.embedder import Embedder
from cm_core.text import chunks

FILTERS: dict[str, dict[str, Any]] = {"no filter": {}, "a third": {"type": "bug"}, "1%": {"tag": "team7"}}
_QUESTIONS = 150
_CLIENTS = (1, 32)

# HNSW's recall is the share of the exact best 50 among its best 100, as a search asks for them.
_EXACT_BEST = 50
_HNSW_BEST = 100
_RECALL_QUESTIONS = 50

_ADD_SIZES = (500, 50_000)
_ADD_RUNS = 9
_ADD_NOTE_LENGTH = 400

# Indexing is timed on one batch of notes, searching during a second batch, and the bare embedder on further notes.
_BATCH_NOTES = 400
_BARE_NOTES = 150
_QUIET_SEARCHES = 60

# The daemon counts as quiet once it uses no more than these clock ticks, of 10 ms each, in these seconds.
_QUIET_TICKS = 30
_QUIET_SECONDS = 5


def fill(memory: Memory, texts: list[str], start: int = 0) -> None:
    """Writes notes as files, which is much faster than adding them. Their ids count up from `start`."""
    folder = Home.find().path / memory.workspace / "nodes"
    folder.mkdir(exist_ok=True)
    for number, text in enumerate(texts, start):
        (folder / f"n{number}.md").write_text(text.replace("---\n", f"---\nid: n{number}\n", 1))


def search(data: Path, sizes: list[int], keep: Path | None) -> None:
    """Times searches among these numbers of chunks, with synthetic vectors."""
    questions = [question.text for question in datasets.xquad(data, "en", "en").questions[:_QUESTIONS]]
    print_row("Chunks", *[f"p50 / p95 ms, {name}" for name in FILTERS], "HNSW recall@50", "Daemon, MB")
    with temporary_home(keep) as folder:
        _use_synthetic_model(folder)
        for size in sizes:
            memory = Memory("scale" if size == max(sizes) else f"scale-{size}")
            if not memory.init().nodes:
                fill(memory, _notes(data, size // synthetic.CHUNKS_PER_NOTE))
            count = memory.index().chunks
            recall = f"{_hnsw_recall(folder, memory.workspace, questions):.3f}" if count > EXACT_UP_TO else "exact"
            pid = memory.status().daemon.pid
            _await_quiet(pid)
            cells = [_search_times(memory, questions, options) for options in FILTERS.values()]
            print_row(f"{count:,}", *cells, recall, _resident_megabytes(pid))
        _serve(memory.workspace, questions)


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


def _use_synthetic_model(folder: Path) -> None:
    if not (folder / "model").exists():
        synthetic.model(folder / "model")
    (folder / "home").mkdir(exist_ok=True)
    (folder / "home/config.toml").write_text(f'[embedder]\nmodel = "{folder}/model"\n')


def _search_times(memory: Memory, questions: list[str], options: dict[str, Any]) -> str:
    """The median and the 95th percentile, as they are printed."""
    times = [milliseconds(partial(memory.search, question, **options)) for question in questions]
    return f"{median(times):.0f} / {quantiles(times, n=20)[-1]:.0f}"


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


def _serve(workspace: str, questions: list[str]) -> None:
    """Measures `cm serve` with one client and with many."""
    command = [sys.executable, "-m", "cm_core", "serve", "--port", "0", "--json", "-w", workspace]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | {"CM_TOKEN": "bench"}) as server:
        assert server.stdout is not None
        url = json.loads(server.stdout.readline())["url"]
        is_answered = partial(_is_answered, urlsplit(url).netloc)
        try:
            is_answered("Warming up")
            for clients in _CLIENTS:
                with ThreadPoolExecutor(clients) as threads:
                    began = time.perf_counter()
                    answered = list(threads.map(is_answered, questions * 2))
                rate = len(answered) / (time.perf_counter() - began)
                print(f"cm serve, {clients} at once: {rate:.1f} searches a second, {answered.count(False)} errors.")
        finally:
            server.terminate()


def _is_answered(address: str, query: str) -> bool:
    with closing(HTTPConnection(address, timeout=120)) as client:
        client.request("POST", "/api/retrieval/search", json.dumps({"query": query}), {"Authorization": "Bearer bench"})
        reply = json.load(client.getresponse())
    return bool(reply.get("hits")) and not reply["warnings"]


def _hnsw_recall(folder: Path, workspace: str, questions: list[str]) -> float:
    """Waits for the workspace's HNSW index, and compares what it finds with an exact scan."""
    embedder = _embedder()
    with _connect(folder) as server:
        server.execute(f"SET search_path = context_memory, public; SET hnsw.ef_search = {EF_SEARCH}")
        ((partition,),) = server.execute("SELECT shelf FROM shelves WHERE workspace = %s", [workspace])
        ((model,),) = server.execute("SELECT model FROM vectors WHERE shelf = %s LIMIT 1", [partition])
        is_built = "SELECT FROM pg_index WHERE indexrelid = to_regclass(%s) AND indisvalid"
        while not server.execute(is_built, [f"hnsw_{partition}_{model}"]).rowcount:
            time.sleep(1)
        select = f"SELECT hash FROM vectors WHERE shelf = {partition} AND model = '{model}'"
        # Only the query with the cast can use the index.
        exact_query = f"{select} ORDER BY embedding <#> %s::halfvec LIMIT {_EXACT_BEST}"
        hnsw_query = f"{select} ORDER BY embedding::halfvec({synthetic.DIMENSIONS}) <#> %s::halfvec LIMIT {_HNSW_BEST}"
        shares = []
        for question in questions[:_RECALL_QUESTIONS]:
            vector = str(embedder.query(question).tolist())
            exact = set(server.execute(exact_query, [vector]))
            approximate = set(server.execute(hnsw_query, [vector]))
            shares.append(len(exact & approximate) / len(exact))
    return mean(shares)


def _connect(folder: Path) -> Connection:
    """Connects to the private Postgres of the home in this folder."""
    pid_file = folder / "state/postgres/data/postmaster.pid"
    _pid, _data_folder, _started, port, socket_folder, *_ = pid_file.read_text().splitlines()
    return psycopg.connect(host=socket_folder, port=port, user="context_memory", dbname="postgres", autocommit=True)


def _await_quiet(pid: int | None) -> None:
    """Waits until the daemon has committed the files and worked out the topics."""
    while True:
        before = _cpu_ticks(pid)
        time.sleep(_QUIET_SECONDS)
        if _cpu_ticks(pid) - before <= _QUIET_TICKS and not _runs_other_programs(pid):
            return


def _cpu_ticks(pid: int | None) -> int:
    """The user and system time of a process and its finished children: fields 14 to 17 of its `stat`."""
    fields = Path(f"/proc/{pid}/stat").read_text().split()
    return sum(int(ticks) for ticks in fields[13:17])


def _runs_other_programs(pid: int | None) -> bool:
    """Whether a thread of the daemon has more children than the one that Postgres is."""
    return any(len(file.read_text().split()) > 1 for file in Path(f"/proc/{pid}/task").glob("*/children"))


def _resident_megabytes(pid: int | None) -> int:
    pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") // 2**20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with xquad/")
    parser.add_argument("parts", nargs="*", help="default: search add indexing")
    parser.add_argument("--keep", type=Path, help="keep the home of search in this folder, for the next run")
    parser.add_argument("--chunks", type=int, nargs="+", default=[10_000, 100_000], help="the sizes for search")
    arguments = parser.parse_args()
    parts: dict[str, Callable[[Path], None]] = {
        "search": partial(search, sizes=arguments.chunks, keep=arguments.keep),
        "add": add,
        "indexing": indexing,
    }
    for name in arguments.parts or parts:
        parts[name](arguments.data / "xquad")


if __name__ == "__main__":
    main()
