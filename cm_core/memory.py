"""`Memory`: the operations as methods. The command line and MCP call the same ones."""

import importlib
import os
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from types import MethodType
from typing import Any, ParamSpec, TypeVar

from cm_core.config.home import Home, absolute
from cm_core.model.errors import StoreError, reason
from cm_core.model.results.search import Progress
from cm_core.ops.caller import Caller

P = ParamSpec("P")
R = TypeVar("R")


class _Verb:
    """An operation as a method. Its module is imported on first use, so a search does not load what a save needs."""

    def __init__(self, operation: tuple[str, str]) -> None:
        self._module, self._name = operation

    def __get__(self, memory: "Memory | None", owner: type) -> Callable[..., Any]:
        operation = getattr(importlib.import_module(f"cm_core.ops.{self._module}"), self._name)

        @wraps(operation)
        def method(self: Memory, /, *arguments: Any, **options: Any) -> Any:
            try:
                return operation(self._caller, *arguments, **options)
            except OSError as error:
                raise StoreError(f"{reason(error)}.") from error

        return method if memory is None else MethodType(method, memory)


class Memory:
    """One workspace of a memory. Making this object reads and creates nothing.

    `workspace` defaults to CM_WORKSPACE, else to that of the git repository around `folder`, else to `global`.
    `client` is the author of the commits. An `agent` never sees private notes, and gets what is ready instead
    of waiting for downloads. `progress` is called during slow work.
    """

    def __init__(
        self,
        workspace: str | None = None,
        *,
        home: str | os.PathLike[str] | None = None,
        folder: str | os.PathLike[str] | None = None,
        client: str = "python",
        agent: bool = False,
        progress: Callable[[Progress], None] | None = None,
    ) -> None:
        self._caller = Caller(
            home=Home.find(home),
            name=workspace,
            folder=absolute(folder or _current_folder()),
            client=client,
            is_agent=agent,
            report=progress or (lambda step: None),
        )

    @property
    def workspace(self) -> str:
        """The workspace's name."""
        return self._caller.workspace().name

    init = _Verb(("health.workspaces", "init"))
    link = _Verb(("health.workspaces", "link"))
    workspaces = _Verb(("health.workspaces", "workspaces"))

    add = _Verb(("notes.add", "add"))
    get = _Verb(("notes.get", "get"))
    update = _Verb(("notes.update", "update"))
    delete = _Verb(("notes.delete", "delete"))
    search = _Verb(("search.search", "search"))
    recent = _Verb(("notes.recent", "recent"))

    log = _Verb(("conversations.messages", "log"))
    messages = _Verb(("conversations.messages", "messages"))
    conversations = _Verb(("conversations.messages", "conversations"))

    ingest = _Verb(("exchange.ingest", "ingest"))
    curate = _Verb(("exchange.curate", "curate"))
    import_ = _Verb(("exchange.import_", "import_"))
    export = _Verb(("exchange.export", "export"))
    validate = _Verb(("health.validate", "validate"))

    insight = _Verb(("derived.insight", "insight"))
    reground = _Verb(("derived.reground", "reground"))
    handoff = _Verb(("derived.insight", "handoff"))
    episode = _Verb(("derived.insight", "episode"))
    lessons = _Verb(("derived.insight", "lessons"))
    thought = _Verb(("derived.insight", "thought"))
    keep_in_mind = _Verb(("agent.working_memory", "keep_in_mind"))
    let_go = _Verb(("agent.working_memory", "let_go"))
    working_memory = _Verb(("agent.working_memory", "working_memory"))
    thread = _Verb(("conversations.threads", "thread"))
    threads = _Verb(("conversations.threads", "threads"))
    space = _Verb(("conversations.threads", "space"))
    session = _Verb(("conversations.sessions", "session"))
    intent = _Verb(("conversations.sessions", "intent"))
    context = _Verb(("agent.context", "context"))

    entity = _Verb(("thoughts.entity", "entity"))
    relate = _Verb(("graph.relate", "relate"))
    unrelate = _Verb(("graph.relate", "unrelate"))
    neighbors = _Verb(("graph.neighbors", "neighbors"))
    path = _Verb(("graph.neighbors", "path"))
    tree = _Verb(("graph.neighbors", "tree"))
    topics = _Verb(("graph.consolidate", "topics"))

    history = _Verb(("history.history", "history"))
    restore = _Verb(("history.restore", "restore"))
    forget = _Verb(("history.forget", "forget"))
    cleanup = _Verb(("notes.cleanup", "cleanup"))
    merge = _Verb(("notes.merge", "merge"))
    consolidate = _Verb(("graph.consolidate", "consolidate"))
    sync = _Verb(("history.sync", "sync"))
    backup = _Verb(("history.backup", "backup"))
    restore_backup = _Verb(("history.backup", "restore_backup"))

    ask = _Verb(("search.ask", "ask"))
    reflect = _Verb(("derived.reflect", "reflect"))
    distill = _Verb(("derived.distill", "distill"))
    costs = _Verb(("health.costs", "costs"))

    eval_sample = _Verb(("eval.queries", "sample"))
    eval_add = _Verb(("eval.queries", "add"))
    eval_queries = _Verb(("eval.queries", "queries"))
    eval_remove = _Verb(("eval.queries", "remove"))
    eval_pending = _Verb(("eval.queries", "pending"))
    eval_label = _Verb(("eval.queries", "label"))
    eval_judge = _Verb(("eval.judging", "judge"))
    eval_run = _Verb(("eval.runs", "run"))
    eval_calibrate = _Verb(("eval.runs", "calibrate"))
    eval_drift = _Verb(("eval.drift", "drift"))
    eval_history = _Verb(("eval.drift", "history"))

    status = _Verb(("health.status", "status"))
    doctor = _Verb(("health.doctor", "doctor"))
    stats = _Verb(("health.status", "stats"))
    index = _Verb(("health.indexing", "index"))
    start_daemon = _Verb(("health.indexing", "start_daemon"))
    stop_daemon = _Verb(("health.indexing", "stop_daemon"))
    capture = _Verb(("agent.capture", "capture"))
    setup = _Verb(("agent.setup", "setup"))

    # For our own web page, MCP server and hooks.
    _view = _Verb(("graph.web_views", "view"))
    _picture = _Verb(("graph.web_views", "picture"))
    _setting = _Verb(("graph.web_views", "setting"))
    _submit = _Verb(("thoughts.submit", "submit"))
    _transcribe = _Verb(("thoughts.submit", "transcribe"))
    _token = _Verb(("thoughts.submit", "token"))
    _judge_texts = _Verb(("eval.judging", "judge_texts"))
    _attend = _Verb(("health.indexing", "attend"))
    _briefing = _Verb(("agent.briefing", "briefing"))
    _for_prompt = _Verb(("agent.prompt", "for_prompt"))
    _count_miss = _Verb(("agent.prompt", "count_miss"))
    _take = _Verb(("agent.capture", "take"))
    _end = _Verb(("agent.capture", "end"))


def _current_folder() -> Path:
    try:
        return Path.cwd()
    except OSError:
        # It has been deleted under the shell's feet.
        return Path(os.environ.get("PWD") or "/")
