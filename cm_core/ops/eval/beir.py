"""Measures search on a public data set in the BEIR format, in a temporary home."""

import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from cm_core.config.home import make_folder
from cm_core.config.settings import Settings
from cm_core.formats import beir
from cm_core.model.errors import BadInput
from cm_core.model.results.eval import Evaluation
from cm_core.model.results.search import Hits
from cm_core.model.vocab import MAX_QUERY_CHARACTERS
from cm_core.ops.caller import Caller
from cm_core.ops.eval.measuring import HITS_MEASURED, Case, measure
from cm_core.ops.health import indexing, workspaces
from cm_core.ops.search import search
from cm_core.store import note_ids, note_writing
from cm_core.text import encoding, naming
from cm_core.text.markdown.header import Value

_TITLE_CHARACTERS = 1000
# If this process is killed, the temporary home's daemon stops by itself after this time.
_DAEMON_IDLE_MINUTES = 2


def run_on_beir(caller: Caller, folder: Path, split: str, deep: bool) -> Evaluation:
    """Indexes the data set's texts and runs its queries, with the user's local models and the default weights."""
    gains_by_query = beir.gains(folder, split)
    answerable_ids = {query_id for query_id, gains in gains_by_query.items() if max(gains.values()) > 0}
    queries = {}
    for query_id, _, text in beir.texts(folder / "queries.jsonl"):
        if query_id in answerable_ids and text.strip():
            queries[query_id] = text
    if not queries:
        raise BadInput(f"No query in {folder} has a relevant text in qrels/{split}.tsv.")

    with _in_temporary_home(caller) as beir_caller:
        notes_folder = Path(workspaces.init(beir_caller).path)
        # Some data sets have each query among their texts, and finding that must not count.
        notes_of_queries = {}
        for text_id, title, text in beir.texts(folder / "corpus.jsonl"):
            _write_note(notes_folder, _note_id(text_id), title, text)
            if queries.get(text_id) == text:
                notes_of_queries[text_id] = _note_id(text_id)
        indexing.update_index(beir_caller)

        cases = {}
        for query_id, text in queries.items():
            gains = {_note_id(text_id): gain for text_id, gain in gains_by_query[query_id].items()}
            cases[query_id] = Case(gains, partial(_search, beir_caller, text, notes_of_queries.get(query_id), deep))
        return measure(cases, split, caller.report).evaluation


def _note_id(text_id: str) -> str:
    return note_ids.stable_id("text", ascii(text_id))


def _write_note(notes_folder: Path, note_id: str, title: str, text: str) -> None:
    title = naming.shorten(title or naming.default_title(text), _TITLE_CHARACTERS)
    values: dict[str, Value] = {"id": note_id, "title": encoding.clean(title), "allow_secrets": True}
    data = note_writing.render(values, encoding.clean(text))
    (notes_folder / f"{note_id}.md").write_bytes(data)


def _search(caller: Caller, query: str, excluded_id: str | None, deep: bool) -> Hits:
    result = search.search(caller, query[:MAX_QUERY_CHARACTERS], limit=HITS_MEASURED + 1, deep=deep, _quiet=True)
    other_hits = [hit for hit in result if hit.id != excluded_id]
    return replace(result, hits=other_hits[:HITS_MEASURED])


@contextmanager
def _in_temporary_home(caller: Caller) -> Iterator[Caller]:
    """Yields a caller with an empty home and a daemon of its own. Both are removed afterwards."""
    settings = caller.home.settings()
    make_folder(caller.home.state)
    folder = Path(tempfile.mkdtemp(prefix="beir-", dir=caller.home.state))
    # For root, Postgres runs under another account, which must be able to pass through this folder.
    folder.chmod(caller.home.state.stat().st_mode & 0o711)
    home = replace(caller.home, path=folder / "home", state=folder / "state", database_url=None)
    home.path.mkdir(mode=0o700)
    (home.path / "config.toml").write_text(_config_with_local_models(settings), encoding="utf-8")

    beir_caller = replace(caller, home=home, name="beir", is_agent=False)
    try:
        yield beir_caller
    finally:
        beir_caller.daemon.stop()
        shutil.rmtree(folder, ignore_errors=True)


def _config_with_local_models(settings: Settings) -> str:
    """The text of a config.toml that has the user's local embedder and reranker, and no provider."""
    lines = []
    for name, value in vars(settings).items():
        if name.startswith(("embedder_", "reranker_")) and value is not None:
            key = name.replace("_", ".", 1)
            lines.append(f"{key} = {json.dumps(value, ensure_ascii=False)}\n")
    lines.append(f"daemon.idle_minutes = {_DAEMON_IDLE_MINUTES}\n")
    return "".join(lines)
