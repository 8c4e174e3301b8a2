"""Speed and recall beside MemPalace, in one run: python -m bench.speed DATA PEER_FOLDER"""

import argparse
import asyncio
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from statistics import mean, median
from typing import Any

from mcp import Client, StdioServerParameters

from bench import datasets
from bench.datasets import Collection
from bench.home import temporary_home
from bench.peer import BEST, Peer
from cm_core import Memory
from cm_core.config.home import Home
from cm_core.providers.local.embedder import Embedder

_CM = [sys.executable, "-m", "cm_core"]
_COMMANDS = 12


def milliseconds(work: Callable[[str], object], inputs: Iterable[str]) -> float:
    """The median."""
    times = []
    for each in inputs:
        began = time.perf_counter()
        work(each)
        times.append(time.perf_counter() - began)
    return 1000 * median(times)


async def over_mcp(
    command: list[str], env: dict[str, str], tool: str, asked: list[dict[str, Any]]
) -> tuple[float, list[Any]]:
    """The median time of a warm call, and the results."""
    times, results = [], []
    async with Client(StdioServerParameters(command=command[0], args=command[1:], env=env), mode="legacy") as client:
        for arguments in [asked[0], *asked]:
            began = time.perf_counter()
            result = await client.call_tool(tool, arguments)
            times.append(time.perf_counter() - began)
            if result.is_error:
                raise SystemExit(f"{tool} failed: {result.content}")
            results.append(json.loads(getattr(result.content[0], "text", "")))
    return 1000 * median(times[1:]), results[1:]


def peer_recall(peer: Peer, collections: list[Collection]) -> str:
    shares = []
    for collection in collections:
        peer.mine(collection)
        asked = [{"query": question.text, **BEST} for question in collection.questions]
        results = asyncio.run(
            over_mcp(peer.command("mempalace-mcp", collection), peer.environment, "mempalace_search", asked)
        )[1]
        for question, result in zip(collection.questions, results, strict=True):
            names = list(dict.fromkeys(Path(hit["source_file"]).stem for hit in result["results"]))
            shares.append([len(question.evidence & set(names[:rank])) / len(question.evidence) for rank in (1, 5, 10)])
    return " / ".join(f"{mean(column):.3f}" for column in zip(*shares, strict=True))


def compare(peer: Peer, collection: Collection) -> None:
    os.environ["CM_WORKSPACE"] = collection.name
    memory, queries = Memory(), [question.text for question in collection.questions]
    for text in collection.texts.values():
        memory.add(text)
    memory.index()
    peer.mine(collection)
    memory._briefing("opening", is_new=True)
    while memory.status().daemon.reranker.startswith(("loading", "downloading", "fetching", "preparing")):
        time.sleep(0.5)
    # Neighbours and topics are worked out now.
    time.sleep(6)

    def run(command: list[str], env: dict[str, str] | None = None, stdin: str = "") -> None:
        subprocess.run(command, env=env, input=stdin.encode(), check=True, capture_output=True)

    def hook(prompt: str) -> None:
        run(
            [*_CM, "hook"],
            stdin=json.dumps({"hook_event_name": "UserPromptSubmit", "session_id": prompt, "prompt": prompt}),
        )

    asked = [{"query": query} for query in queries]
    ours = asyncio.run(over_mcp([*_CM, "mcp"], dict(os.environ), "memory_search", asked))[0]
    theirs = asyncio.run(
        over_mcp(peer.command("mempalace-mcp", collection), peer.environment, "mempalace_search", asked)
    )[0]
    command = milliseconds(
        lambda q: run([*peer.command("mempalace", collection), "search", q], peer.environment), queries[:5]
    )
    print("| Median, ms | Ours | MemPalace | Ratio |")
    for label, own, other in (
        ("Warm MCP search", ours, theirs),
        (
            "`cm search` as a new process",
            milliseconds(lambda q: run([*_CM, "search", q]), queries[:_COMMANDS]),
            command,
        ),
        ("`cm hook` for a prompt, with the cross-encoder", milliseconds(hook, queries[:_COMMANDS]), command),
    ):
        print(f"| {label} | {own:.0f} | {other:.0f} | 1/{other / own:.1f} |")
    if memory.status().hook_misses:
        raise SystemExit("The hook gave up, so its time says nothing.")
    embedder = Embedder(Home.find().settings(), Home.find().cache, lambda step: None)
    print(f"| The floor: embedding the query | {milliseconds(embedder.query, queries):.0f} | | |")
    print(
        f"| Saved in an editor to searchable | {milliseconds(lambda n: _until_found(memory, n), 'abcdefg'):.0f} | | |"
    )
    memory.stop_daemon()
    print(f"| The first search after the daemon has left | {milliseconds(memory.search, queries[:1]):.0f} | | |")


def _until_found(memory: Memory, letter: str) -> None:
    word, file = f"zeppelin{letter}{os.urandom(3).hex()}", Home.find().path / memory.workspace / "typed.md"
    file.with_suffix(".tmp").write_text(f"The {word} has landed.")
    file.with_suffix(".tmp").replace(file)
    while not any(word in hit.snippet for hit in memory.search(word)):
        continue


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with locomo/")
    parser.add_argument("peer", type=Path, help="where MemPalace is installed, and keeps its data")
    parser.add_argument("--recall", action="store_true", help="also measure MemPalace's recall on the LoCoMo notes")
    arguments = parser.parse_args()
    peer, collections = Peer(arguments.peer.resolve()), datasets.locomo_notes(arguments.data / "locomo")
    peer.install()
    with temporary_home():
        compare(peer, collections[0])
    if arguments.recall:
        print(f"MemPalace's recall@1 / @5 / @10 on the LoCoMo notes: {peer_recall(peer, collections)}")


if __name__ == "__main__":
    main()
