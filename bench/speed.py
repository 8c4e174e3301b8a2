"""Speed and recall beside MemPalace, in one run: python -m bench.speed DATA PEER_FOLDER"""

import argparse
import asyncio
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from mcp import Client, StdioServerParameters

from bench import datasets
from bench.datasets import Collection
from bench.home import load_cross_encoder, temporary_home
from bench.measuring import mean_recalls, median_milliseconds, milliseconds, recall_at_ranks
from bench.peer import BEST, Peer
from cm_core import Memory
from cm_core.config.home import Home
from cm_core.providers.local.embedder import Embedder

_CM = [sys.executable, "-m", "cm_core"]
# How often each command is timed as a new process. MemPalace's takes seconds.
_OUR_RUNS = 12
_PEER_RUNS = 5
# The daemon works out neighbours and topics after indexing, which would slow the first searches.
_SETTLE_SECONDS = 6


class Calls(NamedTuple):
    median_milliseconds: float
    results: list[Any]


async def over_mcp(command: list[str], env: dict[str, str], tool: str, requests: list[dict[str, Any]]) -> Calls:
    """Calls a tool with each of the requests, after one call to warm the server up."""
    seconds = []
    results = []
    async with Client(StdioServerParameters(command=command[0], args=command[1:], env=env), mode="legacy") as client:
        for arguments in [requests[0], *requests]:
            began = time.perf_counter()
            result = await client.call_tool(tool, arguments)
            seconds.append(time.perf_counter() - began)
            if result.is_error:
                raise SystemExit(f"{tool} failed: {result.content}")
            results.append(json.loads(getattr(result.content[0], "text", "")))
    return Calls(1000 * median(seconds[1:]), results[1:])


def peer_recall(peer: Peer, collections: list[Collection]) -> str:
    shares = []
    for collection in collections:
        peer.mine(collection)
        requests = [{"query": question.text, **BEST} for question in collection.questions]
        results = _search_peer(peer, collection, requests).results
        for question, result in zip(collection.questions, results, strict=True):
            # Its hits are chunks, and a note counts where it first appears.
            names = list(dict.fromkeys(Path(hit["source_file"]).stem for hit in result["results"]))
            shares.append(recall_at_ranks(question.evidence, names))
    return " / ".join(mean_recalls(shares))


def compare(peer: Peer, collection: Collection) -> None:
    os.environ["CM_WORKSPACE"] = collection.name
    memory = Memory()
    for text in collection.texts.values():
        memory.add(text)
    memory.index()
    peer.mine(collection)
    load_cross_encoder(memory)
    time.sleep(_SETTLE_SECONDS)

    queries = [question.text for question in collection.questions]
    _time_both(peer, collection, queries)
    if memory.status().hook_misses:
        raise SystemExit("The hook gave up, so its time says nothing.")
    _time_ours_alone(memory, queries)


def _time_both(peer: Peer, collection: Collection, queries: list[str]) -> None:
    def peer_search(query: str) -> None:
        _run([*peer.command("mempalace", collection), "search", query], peer.environment)

    requests = [{"query": query} for query in queries]
    our_mcp = asyncio.run(over_mcp([*_CM, "mcp"], dict(os.environ), "memory_search", requests)).median_milliseconds
    peer_mcp = _search_peer(peer, collection, requests).median_milliseconds
    peer_command = median_milliseconds(peer_search, queries[:_PEER_RUNS])
    our_command = median_milliseconds(lambda query: _run([*_CM, "search", query]), queries[:_OUR_RUNS])
    our_hook = median_milliseconds(_run_hook, queries[:_OUR_RUNS])
    print("| Median, ms | Ours | MemPalace | Ratio |")
    for label, ours, theirs in (
        ("Warm MCP search", our_mcp, peer_mcp),
        ("`cm search` as a new process", our_command, peer_command),
        ("`cm hook` for a prompt, with the cross-encoder", our_hook, peer_command),
    ):
        print(f"| {label} | {ours:.0f} | {theirs:.0f} | 1/{theirs / ours:.1f} |")


def _time_ours_alone(memory: Memory, queries: list[str]) -> None:
    home = Home.find()
    embedder = Embedder(home.settings(), home.cache, lambda step: None)
    embedding = median_milliseconds(embedder.query, queries)
    print(f"| The floor: embedding the query | {embedding:.0f} | | |")
    until_found = median_milliseconds(lambda letter: _save_until_found(memory, letter), "abcdefg")
    print(f"| Saved in an editor to searchable | {until_found:.0f} | | |")
    memory.stop_daemon()
    cold = milliseconds(lambda: memory.search(queries[0]))
    print(f"| The first search after the daemon has left | {cold:.0f} | | |")


def _search_peer(peer: Peer, collection: Collection, requests: list[dict[str, Any]]) -> Calls:
    command = peer.command("mempalace-mcp", collection)
    return asyncio.run(over_mcp(command, peer.environment, "mempalace_search", requests))


def _run(command: list[str], env: dict[str, str] | None = None, stdin: str = "") -> None:
    subprocess.run(command, env=env, input=stdin.encode(), check=True, capture_output=True)


def _run_hook(prompt: str) -> None:
    event = {"hook_event_name": "UserPromptSubmit", "session_id": prompt, "prompt": prompt}
    _run([*_CM, "hook"], stdin=json.dumps(event))


def _save_until_found(memory: Memory, letter: str) -> None:
    """Saves a new word as an editor does, by renaming, and searches until it is found."""
    word = f"zeppelin{letter}{os.urandom(3).hex()}"
    file = Home.find().path / memory.workspace / "typed.md"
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
    peer = Peer(arguments.peer.resolve())
    collections = datasets.locomo_notes(arguments.data / "locomo")
    peer.install()
    with temporary_home():
        compare(peer, collections[0])
    if arguments.recall:
        print(f"MemPalace's recall@1 / @5 / @10 on the LoCoMo notes: {peer_recall(peer, collections)}")


if __name__ == "__main__":
    main()
