"""The command lines of the earlier Context Memory skill do what they did."""

import json
import os
import shlex
import sys
from pathlib import Path
from unittest import mock

import pytest
from support import write

from cm_core import Memory
from cm_core.adapters.cli import app

LONG_AGO = "2020-01-01T00:00:00+00:00"
NODES = {
    "arch-001": {"type": "architecture", "title": "Checkout", "content": "The checkout talks to the ledger."},
    "dec-001": {"type": "decision", "title": "Ledger", "content": "The ledger is Postgres.", "parent": "arch-001"},
    "api-001": {"type": "api", "title": "Balances", "content": "GET /balance", "parent": "dec-001", "tags": ["rest"]},
    "bug-001": {"type": "bug", "title": "Retry", "content": "Run it with --verbose.", "parent": "arch-001"},
    "cfg-001": {"type": "config", "title": "Grafana", "content": "Old alerts.", "status": "outdated"},
}
EDGES = [
    {"from": "arch-001", "to": "dec-001", "relation": "depends_on", "note": "for bookings"},
    {"from": "api-001", "to": "dec-001", "relation": "part_of"},
]


def stored_nodes(nodes):
    return {id: {"created": LONG_AGO, "updated": LONG_AGO, "relevance": "high"} | node for id, node in nodes.items()}


def write_export(path, nodes, edges=()):
    export = {"format": "context-memory-v2", "tree": {}, "nodes": stored_nodes(nodes), "relations": {"edges": edges}}
    return write(path, json.dumps(export))


@pytest.fixture
def call(capsys, monkeypatch):
    """Runs a command line in this process. Returns what it printed, which is parsed if it is JSON."""
    # A content file takes its place.
    monkeypatch.setattr(sys, "stdin", sys.stdin)

    def run(line, *, status=0, is_script=False):
        with mock.patch.dict(os.environ), pytest.raises(SystemExit) as exit:
            app.main(shlex.split(line), is_script=is_script)
        printed = capsys.readouterr()
        assert exit.value.code == status, f"{line}\n{printed.out}{printed.err}"
        return json.loads(printed.out) if "--json" in line else printed.out + printed.err

    return run


def ids(items):
    return [item["id"] for item in items]


def pick(result, *names):
    return [result[name] for name in names]


def table(memory):
    """Each command line, what to look at after it, and what that must be. A line sees the changes of those above."""

    def note(*names):
        return lambda result: [getattr(memory.get(result["id"]), name) for name in names]

    def listed(name):
        return lambda result: ids(result[name])

    def lines(text):
        return text.splitlines()

    def files(result):
        return [Path(file).name.replace(memory.workspace, "NAME") for file in result["files"] if Path(file).exists()]

    def relations_of_bug(result):
        return [(other.relation, other.id, other.note) for other in memory.neighbors("bug-001").neighbors]

    def titles(result):
        return [written["title"] for written in result["nodes"]]

    return [
        ("import -i old.json --json", lambda result: pick(result, "nodes", "relations"), [5, 2]),
        ("import --input more.json --merge --json", lambda result: memory.get("bug-001").title, "Retry"),
        ("search -q ledger -t decision --json", listed("hits"), ["dec-001"]),
        ("search --query=ledger -l1 --json", lambda result: len(result["hits"]), 1),
        ("search -q Postgres -l 1 -vR --json", lambda result: len(result["hits"][0]["relations"]), 2),
        ("search -q Postgres -v --json", lambda result: bool(result["hits"][0]["explanation"]), True),
        ("search -q Postgres --verbose --json", lambda result: bool(result["hits"][0]["explanation"]), True),
        ("search -q 'Postgres database' --deep-only --json", listed("hits"), ["dec-001"]),
        ("search -q Checkout --deep-only --json", listed("hits"), ["arch-001"]),
        ("search --verbose --limit 1 --json", listed("hits"), ["bug-001"]),
        ("search -q --verbose -l 1 --json", listed("hits"), ["bug-001"]),
        (
            "tree -f visual",
            lines,
            [
                "├── arch-001 Checkout architecture · high",
                "│   ├── dec-001 Ledger decision · high",
                "│   │   └── api-001 Balances api · high",
                "│   └── bug-001 Retry bug · high",
                "└── cfg-001 [outdated] Grafana config · high",
            ],
        ),
        ("tree dec-001 --format compact", lines, ["dec-001 Ledger decision", "  api-001 Balances api"]),
        (
            "tree api-001 -f detailed",
            lambda text: lines(text)[1].split(" · ")[::3],
            ["  relevance: high", "tags: rest"],
        ),
        ("tree dec-001 --types", lambda text: lines(text)[:2], ["decision 1", "api      1"]),
        ("relate -s api-001 --json", listed("neighbors"), ["dec-001"]),
        ("relate --context api-001 --json", listed("neighbors"), ["dec-001", "arch-001"]),
        ("relate --context api-001 --context-depth 1 --json", listed("neighbors"), ["dec-001"]),
        ("relate --path api-001 arch-001 --json", lambda result: result["path"], ["api-001", "dec-001", "arch-001"]),
        ("relate --types --json", lambda result: len(result["relations"]), 24),
        (
            "relate -g",
            lines,
            [
                "api-001 Balances",
                "  part_of dec-001 Ledger",
                "arch-001 Checkout",
                "  depends_on dec-001 Ledger (for bookings)",
            ],
        ),
        (
            "relate --from api-001 --to bug-001 -r causes --note -n -b",
            relations_of_bug,
            [("caused_by", "api-001", "-n")],
        ),
        ("relate --from api-001 --to bug-001 --remove", relations_of_bug, []),
        ("cleanup --older-than 30 --status outdated --json", listed("stale"), ["cfg-001"]),
        ("cleanup --status superseded --json", lambda result: result["stale"] + result["orphaned"], []),
        ("export -v -f json --json", lambda result: "findings" in result, True),
        ("export -f mermaid -o shop.mmd --json", lambda result: Path("shop.mmd").read_text()[:9], "flowchart"),
        ("export -f chunks --json", files, ["NAME.knowledge.chunks.jsonl"]),
        ("export -f all --output-dir out --json", lambda result: len(list(Path("out").iterdir())), 7),
        ("import -i more.json --overwrite --json", lambda result: memory.get("bug-001").title, "Retries"),
        (
            "add -t pattern --title Keys --tags 'a,b' -r low --confidence high -c Prefix --parent dec-001 --json",
            note("type", "title", "tags", "relevance", "confidence", "content", "parent"),
            ["pattern", "Keys", ["a", "b"], "low", "high", "Prefix", "dec-001"],
        ),
        (
            "add --title Keys --content ignored -f text.md --force --source-date 2025-03 --valid-from 'Q2 2025' "
            "--valid-until 2099-Q1 --temporal-confidence explicit --json",
            note("content", "source_date", "valid_from", "valid_until", "temporal_confidence"),
            ["From a file", "2025-03-01", "2025-04-01", "2099-03-31", "explicit"],
        ),
        (
            "update --id api-001 --title Sums -c New --tags x --add-tags y -r critical -s superseded --json",
            note("title", "content", "tags", "relevance", "status"),
            ["Sums", "New", ["x", "y"], "critical", "superseded"],
        ),
        ("update --id api-001 -f text.md -c ignored --json", note("content"), ["From a file"]),
        ("cleanup --older-than 30 --auto-mark --json", lambda result: "dec-001" in result["marked"], True),
        ("delete --id dec-001 --keep-children", lambda text: memory.get("api-001").parent, "arch-001"),
        ("curate --path shop --focus express -d 1 --dry-run --json", titles, ["shop: dependencies"]),
        ("curate --path shop --focus structure -d 0 --json", lambda result: "deep" in text_of(memory, result), False),
        ("curate --path shop --focus structure -d 3 --json", lambda result: "deep" in text_of(memory, result), True),
        (
            "ingest -f guide.md -s sections --max-nodes 3 --title Manual -d 'Our shop' -t api -r low --tags x --json",
            lambda result: [
                pick(vars(memory.get(id)), "title", "type", "relevance", "tags") for id in ids(result["nodes"])
            ],
            [[title, "api", "low", ["x"]] for title in ("Manual", "Manual, One", "Manual, from Two")],
        ),
        ("ingest --file copy.md --dry-run --json", titles, []),
        ("ingest --file copy.md --dry-run --force --json", lambda result: len(result["nodes"]), 1),
        ("init -l --json", lambda result: memory.workspace in str(result["workspaces"]), True),
    ]


def text_of(memory, result):
    return "\n".join(memory.get(written["id"]).content for written in result["nodes"])


def test_every_flag_has_its_effect(live, call):
    write_export(Path("old.json"), NODES, EDGES)
    write_export(Path("more.json"), {"bug-001": NODES["bug-001"] | {"title": "Retries"}, "cfg-001": NODES["cfg-001"]})
    write(Path("text.md"), "From a file\n")
    for name in ("guide.md", "copy.md"):
        write(Path(name), "## One\n\nFirst\n\n## Two\n\nSecond\n\n## Three\n\nThird\n")
    write(Path("shop/package.json"), '{"name": "shop", "dependencies": {"express": "5"}}')
    write(Path("shop/src/deep/app.js"), "export {}")
    for line, look, expected in table(live):
        assert look(call(line)) == expected, line


def test_a_project_of_the_skill_is_taken_over_in_its_own_folder(call, place):
    base = place.folder / "base"
    write(base / "web_shop/index.json", json.dumps({"nodes": stored_nodes({"bug-001": {"type": "bug"}})}))
    write(base / "web_shop/tree.json", "{}")
    write(base / "web_shop/nodes/bug-001.md", "Retries fail.")
    assert "cm import" in call("init --list --path base")
    refusal = call("stats -n 'Web Shop' -p base", status=1)
    call(refusal.partition("run: cm ")[2])

    for line in ("stats -n 'Web Shop' -p base", "stats --project-name=WEB_SHOP --path base"):
        assert pick(call(f"{line} --json"), "workspace", "nodes") == ["web_shop", 1]
    assert call("get bug-001 -n web_shop --base-path base --json", is_script=True)["content"] == "Retries fail."
    assert call("export -n web_shop -p base -o base/all.json --json")["nodes"] == 1
    assert call("init -n 'C++ Tools' -p base --json")["path"] == str(base / "c___tools")
    assert not place.home.exists()


def test_an_agent_sees_nothing_private_in_the_new_views(live, call):
    public = live.add("Lunch")
    other = live.add("Dinner")
    private = live.add("Salary", type="wages", private=True)
    live.relate(private.id, "blocks", public.id)
    live.relate(other.id, "blocks", private.id)
    live.relate(public.id, "precedes", other.id, note="<private>Salary</private>")
    for line in ("relate -g", "tree -f detailed --types", "cleanup --older-than 0 --status active"):
        assert private.id in call(line)
        shown = call(f"{line} --agent --json")
        assert public.id in str(shown)
        assert not any(secret in str(shown) for secret in (private.id, "Salary", "wages"))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("add -c Text -t", "-t needs a value"),
        ("add -c Text -t --agent", "-t needs a value"),
        ("relate --path dec-001", "--path needs two values"),
        ("add -f missing.md", "cannot be read"),
        ("cleanup --status old", "active, outdated, superseded"),
        ("ingest . --max-nodes 0", "at least 1"),
        ("recent -n 5", "No such option"),
    ],
)
def test_a_mistake_is_named(call, line, message):
    assert message in call(line, status=2)
    assert not Memory().workspaces().workspaces
