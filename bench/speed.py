"""The installed product's speed, and MemPalace's beside it, in one run: python -m bench.speed DATA FOLDER

No query is asked twice of the same tool. A "start" is the time of `python -c pass` in the same environment.
"""

import argparse
import asyncio
import json
import os
import subprocess
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import chdir
from itertools import islice
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from mcp import Client, StdioServerParameters

from bench import datasets, tool_hook
from bench.datasets import Collection
from bench.home import load_cross_encoder, temporary_home
from bench.installed import Installed, Run, timed, variables
from bench.measuring import mean_recalls, median_milliseconds, print_row, recall_at_ranks
from bench.peer import BEST, Peer
from cm_core import Memory
from cm_core.config.home import Home
from cm_core.providers.local.embedder import Embedder

# How often each command is timed as a new process. MemPalace's takes seconds.
_OUR_RUNS = 25
_PEER_RUNS = 5
# Over MCP the two take turns in blocks, since a model's threads go on spinning for a moment after their work.
_MCP_BLOCKS = 8
_CALLS_PER_BLOCK = 10
_SECONDS_BETWEEN_BLOCKS = 0.3
# The daemon works out neighbours and topics after indexing, which would slow the first searches.
_SETTLE_SECONDS = 6
# Between two commands, for what the first has left to the daemon, such as embedding a new note.
_SECONDS_BETWEEN_COMMANDS = 0.1
_START = "`python -c pass`"
_NO_STANDBY = {"CM_STANDBY": "off"}


class Reply(NamedTuple):
    milliseconds: float
    result: Any


def compare(product: Installed, peer: Peer, collections: list[Collection]) -> None:
    """Gives both tools the first collection's notes. Prompts are its questions, and queries are anyone's."""
    collection = collections[0]
    peer.mine(collection)
    timed([*product.cm, "daemon", "start"])
    memory = Memory()
    for text in collection.texts.values():
        memory.add(text)
    memory.index()
    load_cross_encoder(memory)
    # This starts the standby process, as a user's first command does.
    timed([*product.cm, "recent"])
    time.sleep(_SETTLE_SECONDS)

    prompts = _questions(collections[:1])
    queries = _questions(collections[1:])
    print_row("Median, ms", "Ours", "MemPalace", "Ratio")
    ours, theirs = asyncio.run(_time_mcp(product, peer, collection, queries))
    print_row("A search over MCP, warm", f"{ours:.1f}", f"{theirs:.1f}", f"1/{theirs / ours:.1f}")
    peer_search = [*peer.command("mempalace", collection), "search"]
    peer_runs = [timed([*peer_search, query], env=peer.environment) for query in islice(queries, _PEER_RUNS)]
    print_row("MemPalace's search as a new process", "", f"{median(run.milliseconds for run in peer_runs):.0f}", "")
    _time_daemon(memory, queries)

    print_row("As a new process", "Median, ms", "Starts", "Runs")
    _take_turns(product, _reading_commands(product, queries, prompts))
    if memory.status().hook_misses:
        raise SystemExit("The hook gave up, so its time says nothing.")
    saves = {
        "`cm add`": lambda: _add(product, next(queries)),
        "`cm add`, with no standby process": lambda: _add(product, next(queries), _NO_STANDBY),
    }
    _take_turns(product, saves)
    memory.stop_daemon()
    _take_turns(product, {"`cm add`, with no daemon": lambda: _add(product, next(queries))})
    cold = timed([*product.cm, "search", next(queries)])
    print_row("The first `cm search` after the daemon has exited", f"{cold.milliseconds:.0f}", "", 1)


def _questions(collections: list[Collection]) -> Iterator[str]:
    texts: list[str] = []
    for collection in collections:
        texts += [question.text for question in collection.questions]
    return iter(dict.fromkeys(texts))


def _reading_commands(
    product: Installed, queries: Iterator[str], prompts: Iterator[str]
) -> dict[str, Callable[[], Run | None]]:
    def search(program: list[str], env: dict[str, str] | None = None) -> Run:
        return timed([*program, "search", next(queries)], env=env)

    def prompt_hook(program: list[str], env: dict[str, str] | None = None) -> Run | None:
        """A prompt that brings no note is not counted."""
        run = timed([*program, "hook"], event=_event("UserPromptSubmit", prompt=next(prompts)), env=env)
        return run if "additionalContext" in run.output else None

    return {
        "`cm search`": lambda: search(product.cm),
        "`cm search`, through the plugin's launcher": lambda: search(product.launcher),
        "`cm search`, with no standby process": lambda: search(product.cm, _NO_STANDBY),
        "The prompt hook, when it brings a note": lambda: prompt_hook(product.cm),
        "The prompt hook, through the plugin's launcher": lambda: prompt_hook(product.launcher),
        "The prompt hook, with no standby process": lambda: prompt_hook(product.cm, _NO_STANDBY),
        "The SessionStart hook": lambda: timed([*product.cm, "hook"], event=_event("SessionStart")),
        "`cm recent`": lambda: timed([*product.cm, "recent"]),
    }


def _event(name: str, **fields: str) -> dict[str, str]:
    """Each is of a new session, which has not been shown any note yet."""
    return {"hook_event_name": name, "session_id": os.urandom(8).hex(), "cwd": os.getcwd(), **fields}


def _add(product: Installed, text: str, env: dict[str, str] | None = None) -> Run:
    run = timed([*product.cm, "add", "--json", text], env=env)
    if not json.loads(run.output)["created"]:
        raise SystemExit(f"This was not saved: {text}")
    return run


def _take_turns(product: Installed, commands: Mapping[str, Callable[[], Run | None]]) -> None:
    """Runs the commands and a bare Python in turn, and prints a row for each."""
    commands = {_START: lambda: timed([product.python, "-c", "pass"]), **commands}
    times = defaultdict(list)
    for _ in range(_OUR_RUNS):
        for label, command in commands.items():
            time.sleep(_SECONDS_BETWEEN_COMMANDS)
            if run := command():
                times[label].append(run.milliseconds)
    for label in commands:
        if not times[label]:
            raise SystemExit(f"No run counted for: {label}")
        middle = median(times[label])
        print_row(label, f"{middle:.1f}", f"{middle / median(times[_START]):.1f}", len(times[label]))


async def _time_mcp(
    product: Installed, peer: Peer, collection: Collection, queries: Iterator[str]
) -> tuple[float, float]:
    """The median milliseconds of our search and of MemPalace's, for the same queries."""
    our_times: list[float] = []
    peer_times: list[float] = []
    async with _client([*product.cm, "mcp"], variables()) as ours, _peer_client(peer, collection) as theirs:
        for block in range(_MCP_BLOCKS + 1):
            requests = [{"query": query} for query in islice(queries, _CALLS_PER_BLOCK)]
            for client, tool, times in ((ours, "memory_search", our_times), (theirs, "mempalace_search", peer_times)):
                await asyncio.sleep(_SECONDS_BETWEEN_BLOCKS)
                replies = [await _call(client, tool, request) for request in requests]
                # The first block warms both up.
                if block > 0:
                    times.extend(reply.milliseconds for reply in replies)
    return median(our_times), median(peer_times)


def _client(command: list[str], env: dict[str, str]) -> Client:
    return Client(StdioServerParameters(command=command[0], args=command[1:], env=env), mode="legacy")


def _peer_client(peer: Peer, collection: Collection) -> Client:
    return _client(peer.command("mempalace-mcp", collection), peer.environment)


async def _call(client: Client, tool: str, arguments: dict[str, Any]) -> Reply:
    began = time.perf_counter()
    result = await client.call_tool(tool, arguments)
    milliseconds = 1000 * (time.perf_counter() - began)
    if result.is_error:
        raise SystemExit(f"{tool} failed: {result.content}")
    return Reply(milliseconds, json.loads(getattr(result.content[0], "text", "")))


def _time_daemon(memory: Memory, queries: Iterator[str]) -> None:
    home = Home.find()
    embedder = Embedder(home.settings(), home.cache, lambda step: None)
    embedding = median_milliseconds(embedder.query, islice(queries, _OUR_RUNS))
    print_row("Embedding the query alone", f"{embedding:.1f}", "", "")
    until_found = median_milliseconds(lambda letter: _save_until_found(memory, letter), "abcdefg")
    print_row("From saving in an editor to being found", f"{until_found:.0f}", "", "")


def _save_until_found(memory: Memory, letter: str) -> None:
    """Saves a new word as an editor does, by renaming, and searches until it is found."""
    word = f"zeppelin{letter}{os.urandom(3).hex()}"
    file = Home.find().path / memory.workspace / "typed.md"
    file.with_suffix(".tmp").write_text(f"The {word} has landed.")
    file.with_suffix(".tmp").replace(file)
    while not any(word in hit.snippet for hit in memory.search(word)):
        continue


async def peer_recall(peer: Peer, collections: list[Collection]) -> str:
    shares = []
    for collection in collections:
        peer.mine(collection)
        async with _peer_client(peer, collection) as client:
            for question in collection.questions:
                reply = await _call(client, "mempalace_search", {"query": question.text, **BEST})
                # Its hits are chunks, and a note counts where it first appears.
                names = list(dict.fromkeys(Path(hit["source_file"]).stem for hit in reply.result["results"]))
                shares.append(recall_at_ranks(question.evidence, names))
    return " / ".join(mean_recalls(shares))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with locomo/")
    parser.add_argument("folder", type=Path, help="where both tools are installed, and MemPalace keeps its data")
    parser.add_argument("--recall", action="store_true", help="also measure MemPalace's recall on the LoCoMo notes")
    arguments = parser.parse_args()
    peer = Peer(arguments.folder.resolve())
    product = Installed(peer.folder / "context-memory")
    collections = datasets.locomo_notes(arguments.data / "locomo")
    peer.install()
    product.install()
    os.environ.pop("CM_WORKSPACE", None)
    with temporary_home() as folder:
        # As for most users, the workspace is that of the git repository in which they work.
        subprocess.run(["git", "init", "--quiet", folder / "project"], check=True)
        with chdir(folder / "project"):
            compare(product, peer, collections)
    tool_hook.measure(product.python, {"the launcher": product.launcher, "`cm`": product.cm})
    if arguments.recall:
        print(f"MemPalace's recall@1 / @5 / @10 on the LoCoMo notes: {asyncio.run(peer_recall(peer, collections))}")


if __name__ == "__main__":
    main()
