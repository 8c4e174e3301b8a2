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
from cm_core import Memory
from cm_core.config.home import Home
from cm_core.index.database import EF_SEARCH
from cm_core.index.vectors import EXACT_UP_TO
from cm_core.providers.local.embedder import Embedder
from cm_core.text import chunks

FILTERS: dict[str, dict[str, Any]] = {"no filter": {}, "a third": {"type": "bug"}, "1%": {"tag": "team7"}}


def timed(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - began)


def fill(memory: Memory, texts: list[str], start: int = 0) -> None:
    folder = Home.find().path / memory.workspace / "nodes"
    folder.mkdir(exist_ok=True)
    for number, text in enumerate(texts, start):
        (folder / f"n{number}.md").write_text(text.replace("---\n", f"---\nid: n{number}\n", 1))


def search(data: Path, sizes: list[int], keep: Path | None) -> None:
    questions = [question.text for question in datasets.xquad(data, "en", "en").questions[:150]]
    print("| Chunks |", " | ".join(f"p50 / p95 ms, {name}" for name in FILTERS), "| HNSW recall@50 | Daemon, MB |")
    with temporary_home(keep) as folder:
        if not (folder / "model").exists():
            synthetic.model(folder / "model")
        (folder / "home").mkdir(exist_ok=True)
        (folder / "home/config.toml").write_text(f'[embedder]\nmodel = "{folder}/model"\n')
        for size in sizes:
            memory = Memory("scale" if size == max(sizes) else f"scale-{size}")
            if not memory.init().nodes:
                fill(memory, list(islice(synthetic.notes(data), size // synthetic.CHUNKS_PER_NOTE)))
            count = memory.index().chunks
            recall = f"{_hnsw_recall(folder, memory.workspace, questions):.3f}" if count > EXACT_UP_TO else "exact"
            _await_quiet(pid := memory.status().daemon.pid)
            cells = []
            for options in FILTERS.values():
                times = [timed(partial(memory.search, question, **options)) for question in questions]
                cells.append(f"{median(times):.0f} / {quantiles(times, n=20)[-1]:.0f}")
            resident = int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * 4096 >> 20
            print(f"| {count:,} |", " | ".join(cells), f"| {recall} | {resident} |", flush=True)
        _serve(memory.workspace, questions)


def add(data: Path) -> None:
    print("| Notes | `cm add`, median ms |")
    with temporary_home():
        for size in (500, 50_000):
            memory = Memory(f"add{size}")
            memory.init()
            fill(memory, [text[:400] for text in islice(synthetic.notes(data), size)])
            memory.init()
            command = [sys.executable, "-m", "cm_core", "add", "-w", memory.workspace]
            runs = (
                partial(subprocess.run, [*command, f"Release {n} is out."], check=True, capture_output=True)
                for n in range(9)
            )
            print(f"| {size:,} | {median(map(timed, runs)):.0f} |", flush=True)


def indexing(data: Path) -> None:
    """With the real model."""
    with temporary_home():
        memory, other, texts = Memory("bulk"), Memory("other"), list(islice(synthetic.notes(data), 1000))
        other.add("Releases go out on Tuesdays.")
        other.index()
        memory.init()
        embedder = Embedder(Home.find().settings(), Home.find().cache, lambda step: None)
        sample = [chunk for text in texts[-150:] for chunk in chunks.split(text.rpartition("---\n")[2])]
        with ThreadPoolExecutor(os.cpu_count()) as threads:
            bare = 1000 * len(sample) / timed(lambda: list(threads.map(embedder.passage, sample)))
        quiet = median(timed(partial(other.search, f"release day {n}")) for n in range(60))
        fill(memory, texts[:400])
        began = time.perf_counter()
        ours = memory.index().chunks / (time.perf_counter() - began)
        fill(memory, texts[400:800], 400)
        (work := threading.Thread(target=memory.index)).start()
        busy: list[float] = []
        while work.is_alive():
            busy.append(timed(partial(other.search, f"release day {len(busy)}")))
            time.sleep(0.1)
    print(f"Indexing: {ours:.0f} chunks a second, {ours / bare:.0%} of the bare embedder's {bare:.0f}.")
    print(f"A search during it: {median(busy):.0f} ms against {quiet:.0f}, {median(busy) / quiet:.1f} times as long.")


def _serve(workspace: str, questions: list[str]) -> None:
    """`cm serve` on the last size, with one client and with many."""
    command = [sys.executable, "-m", "cm_core", "serve", "--port", "0", "--json", "-w", workspace]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | {"CM_TOKEN": "bench"}) as server:
        assert server.stdout is not None
        address = urlsplit(json.loads(server.stdout.readline())["url"]).netloc

        def is_answered(query: str) -> bool:
            with closing(HTTPConnection(address, timeout=120)) as client:
                client.request(
                    "POST", "/api/retrieval/search", json.dumps({"query": query}), {"Authorization": "Bearer bench"}
                )
                reply = json.load(client.getresponse())
            return bool(reply.get("hits")) and not reply["warnings"]

        try:
            is_answered("Warming up")
            for clients in (1, 32):
                with ThreadPoolExecutor(clients) as threads:
                    began, answered = time.perf_counter(), list(threads.map(is_answered, questions * 2))
                rate = len(answered) / (time.perf_counter() - began)
                print(f"cm serve, {clients} at once: {rate:.1f} searches a second, {answered.count(False)} errors.")
        finally:
            server.terminate()


def _hnsw_recall(folder: Path, workspace: str, questions: list[str]) -> float:
    """The share of the exact best 50 that the index finds among its 100, as a search asks for them."""
    pid_file = (folder / "state/postgres/data/postmaster.pid").read_text().splitlines()
    embedder = Embedder(Home.find().settings(), Home.find().cache, lambda step: None)
    with psycopg.connect(
        host=pid_file[4], port=pid_file[3], user="context_memory", dbname="postgres", autocommit=True
    ) as server:
        server.execute(f"SET search_path = context_memory, public; SET hnsw.ef_search = {EF_SEARCH}")
        ((shelf,),) = server.execute("SELECT shelf FROM shelves WHERE workspace = %s", [workspace])
        ((model,),) = server.execute("SELECT model FROM vectors WHERE shelf = %s LIMIT 1", [shelf])
        is_built = "SELECT FROM pg_index WHERE indexrelid = to_regclass(%s) AND indisvalid"
        while not server.execute(is_built, [f"hnsw_{shelf}_{model}"]).rowcount:
            time.sleep(1)
        query = f"SELECT hash FROM vectors WHERE shelf = {shelf} AND model = '{model}' "
        query += "ORDER BY embedding{} <#> %s::halfvec LIMIT {}"
        shares = []
        for vector in (str(embedder.query(question).tolist()) for question in questions[:50]):
            exact, found = (
                set(server.execute(query.format(*way), [vector])) for way in (("", 50), ("::halfvec(384)", 100))
            )
            shares.append(len(exact & found) / len(exact))
    return mean(shares)


def _await_quiet(pid: int | None) -> None:
    """Until the daemon has committed the files and worked out the topics."""

    def ticks() -> int:
        return sum(map(int, Path(f"/proc/{pid}/stat").read_text().split()[13:17]))

    before = -100
    while ticks() - before > 30 or any(
        file.read_text().count(" ") > 1 for file in Path(f"/proc/{pid}/task").glob("*/children")
    ):
        before = ticks()
        time.sleep(5)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with xquad/")
    parser.add_argument("parts", nargs="*", help="default: search add indexing")
    parser.add_argument("--keep", type=Path, help="keep the home of search in this folder, for the next run")
    parser.add_argument("--chunks", type=int, nargs="+", default=[10_000, 100_000], help="the sizes for search")
    arguments = parser.parse_args()
    parts: dict[str, Callable[[Path], None]] = {"search": partial(search, sizes=arguments.chunks, keep=arguments.keep)}
    parts |= {"add": add, "indexing": indexing}
    for name in arguments.parts or parts:
        parts[name](arguments.data / "xquad")


if __name__ == "__main__":
    main()
