"""Measures search on a public data set, in a home of its own that is thrown away."""

import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from cm_core.config.home import make_folder
from cm_core.formats import beir
from cm_core.model.errors import BadInput
from cm_core.model.results.eval import Evaluation
from cm_core.model.results.search import Hits
from cm_core.model.vocab import MAX_QUERY_CHARACTERS
from cm_core.ops.caller import Caller
from cm_core.ops.eval.measuring import Case, measure
from cm_core.ops.health import indexing, workspaces
from cm_core.ops.search import search
from cm_core.store import note_writing, notefile
from cm_core.text import encoding, naming


def run_on_beir(caller: Caller, folder: Path, split: str, deep: bool) -> Evaluation:
    """With the user's local models, and the default weights."""
    labelled = {query: gains for query, gains in beir.gains(folder, split).items() if max(gains.values()) > 0}
    queries = {
        name: text for name, _, text in beir.texts(folder / "queries.jsonl") if name in labelled and text.strip()
    }
    if not queries:
        raise BadInput(f"No query in {folder} has a relevant text in qrels/{split}.tsv.")
    with _apart(caller) as apart:
        notes, own = Path(workspaces.init(apart).path), dict[str, str]()
        for name, title, text in beir.texts(folder / "corpus.jsonl"):
            # Some sets have each query among their texts.
            own |= {name: _id(name)} if queries.get(name) == text else {}
            values = {"id": _id(name), "title": naming.shorten(title or naming.default_title(text), 1000)}
            body = encoding.clean(text)
            (notes / f"{_id(name)}.md").write_bytes(
                note_writing.render({**values, "title": encoding.clean(values["title"]), "allow_secrets": True}, body)
            )
        indexing.index(apart)
        cases = {
            name: Case(
                {_id(each): gain for each, gain in labelled[name].items()},
                partial(_hits, apart, text, own.get(name), deep),
            )
            for name, text in queries.items()
        }
        return measure(cases, split, caller.report).evaluation


def _hits(caller: Caller, text: str, own: str | None, deep: bool) -> Hits:
    found = search.search(caller, text[:MAX_QUERY_CHARACTERS], limit=11, deep=deep, _quiet=True)
    return replace(found, hits=[hit for hit in found if hit.id != own][:10])


def _id(name: str) -> str:
    return notefile.stable_id("text", ascii(name))


@contextmanager
def _apart(caller: Caller) -> Iterator[Caller]:
    settings = caller.home.settings()
    make_folder(caller.home.state)
    folder = Path(tempfile.mkdtemp(prefix="beir-", dir=caller.home.state))
    # For root, Postgres runs under another account, which has to get in.
    folder.chmod(caller.home.state.stat().st_mode & 0o711)
    home = replace(caller.home, path=folder / "home", state=folder / "state", database_url=None)
    home.path.mkdir(mode=0o700)
    local = {
        name.replace("_", ".", 1): value
        for name, value in vars(settings).items()
        if name.startswith(("embedder_", "reranker_"))
    }
    lines = [
        f"{name} = {json.dumps(value, ensure_ascii=False)}\n" for name, value in local.items() if value is not None
    ]
    (home.path / "config.toml").write_text("".join(lines) + "daemon.idle_minutes = 2\n", encoding="utf-8")
    apart = replace(caller, home=home, name="beir", is_agent=False)
    try:
        yield apart
    finally:
        apart.daemon.stop()
        shutil.rmtree(folder, ignore_errors=True)
