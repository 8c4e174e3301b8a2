"""The REST API. Each function is a route, and its parameters are the request."""

import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import GetPydanticSchema
from starlette.background import BackgroundTask
from starlette.responses import FileResponse, Response

from cm_core.adapters.web.rest import Audio, Endpoint, Header
from cm_core.memory import Memory
from cm_core.model.results.agent import Items
from cm_core.model.results.background import ModelActions
from cm_core.model.results.conversations import Conversations, Messages, Threads
from cm_core.model.results.derived import Lessons, Thought
from cm_core.model.results.eval import Drifts, EvalQueries, Judged, Labelling
from cm_core.model.results.exchange import Validated
from cm_core.model.results.health import Status
from cm_core.model.results.history import Forgotten, History, Review
from cm_core.model.results.language_models import Answer, Costs
from cm_core.model.results.notes import Added, Deleted, Space, Updated
from cm_core.model.results.review import Inbox, InboxAnswer, InboxAnswers
from cm_core.model.results.search import Hits
from cm_core.model.results.thoughts import Tasks
from cm_core.model.results.web import Picture, Setting, Transcription, View

F = TypeVar("F", bound=Callable[..., Any])

ENDPOINTS: list[Endpoint] = []


def _one_of_the_writers(_: object, schema_of: Callable[[Any], Any]) -> Any:
    from cm_core.formats.exports import WRITERS

    return schema_of(Literal[*WRITERS])


_ExportFormat = Annotated[str, GetPydanticSchema(_one_of_the_writers)]


def _route(method: str, path: str) -> Callable[[F], F]:
    def register(function: F) -> F:
        ENDPOINTS.append(Endpoint(method, f"/api/{path}", function))
        return function

    return register


@_route("GET", "setting")
def setting(memory: Memory) -> Setting:
    """The workspaces, the types of note, and what a provider is set up for."""
    return memory._page_setting()


@_route("POST", "capture/submit")
def submit(memory: Memory, text: str, said_at: str | None = None, idempotency_key: Header | None = None) -> Thought:
    """Save a thought. Its day is counted from said_at. With the same key again, it is not saved again."""
    return memory._submit_thought(text, idempotency_key, said_at)


@_route("GET", "tasks")
def tasks(memory: Memory, due: bool = False) -> Tasks:
    """The open tasks and the coming dates, or only those that are due."""
    return memory.tasks(due=due)


@_route("POST", "capture/transcribe")
def transcribe(memory: Memory, audio: Audio) -> Transcription:
    """Have the configured transcriber turn speech into text. Neither is kept."""
    return memory._transcribe(audio.data, audio.media_type)


@_route("POST", "retrieval/search")
def search(
    memory: Memory,
    query: str = "",
    file: str | None = None,
    limit: int = 10,
    also: list[str] | None = None,
    deep: bool = False,
    explain: bool = False,
    kind: Literal["note", "message"] | None = None,
    type: list[str] | str | None = None,
    tag: list[str] | str | None = None,
    since: str | None = None,
    until: str | None = None,
    as_of: str | None = None,
    all: bool = False,
    with_relations: bool = False,
    draft: bool = False,
) -> Hits:
    """As cm search. A draft, such as a query that is still being typed, is not logged."""
    return memory.search(
        query,
        file=file,
        limit=limit,
        also=also,
        deep=deep,
        explain=explain,
        kind=kind,
        type=type,
        tag=tag,
        since=since,
        until=until,
        as_of=as_of,
        all=all,
        with_relations=with_relations,
        _quiet=draft,
    )


@_route("GET", "retrieval/recent")
def recent(memory: Memory, limit: int = 10, type: str = "", tag: str = "", all: bool = False) -> Hits:
    """As cm recent."""
    return memory.recent(limit=limit, type=type, tag=tag, all=all)


@_route("POST", "retrieval/ask")
def ask(memory: Memory, question: str, earlier: list[str] | None = None) -> Answer:
    """As cm ask. `earlier` are the questions before this one."""
    return memory.ask(question, earlier=earlier)


@_route("GET", "notes/view")
def view(memory: Memory, id: str) -> View:
    """A note or a message as cm get gives it, rendered, and with its sources."""
    return memory._note_view(id)


@_route("POST", "notes/add")
def add(
    memory: Memory,
    content: str,
    title: str | None = None,
    type: str | None = None,
    tags: list[str] | str | None = None,
    relevance: str | None = None,
    private: bool = False,
    supersedes: str | None = None,
    valid_from: str | None = None,
) -> Added:
    """As cm add."""
    return memory.add(
        content,
        title=title,
        type=type,
        tags=tags,
        relevance=relevance,
        private=private,
        supersedes=supersedes,
        valid_from=valid_from,
    )


@_route("POST", "notes/update")
def update(
    memory: Memory,
    id: str,
    content: str | None = None,
    title: str | None = None,
    type: str | None = None,
    tags: list[str] | str | None = None,
    status: str | None = None,
    relevance: str | None = None,
    private: bool | None = None,
    if_revision: str | None = None,
    valid_until: str | None = None,
    supersedes: str | None = None,
    source: str | None = None,
    parent: str | None = None,
    due: str | None = None,
    done: bool | None = None,
) -> Updated:
    """As cm update. A stale if_revision gives 409."""
    return memory.update(
        id,
        content=content,
        title=title,
        type=type,
        tags=tags,
        status=status,
        relevance=relevance,
        private=private,
        if_revision=if_revision,
        valid_until=valid_until,
        due=due,
        done=done,
        supersedes=supersedes,
        source=source,
        parent=parent,
    )


@_route("POST", "notes/delete")
def delete(memory: Memory, id: str) -> Deleted:
    """As cm delete."""
    return memory.delete(id)


@_route("POST", "notes/restore")
def restore(memory: Memory, id: str, to: str | None = None) -> Updated:
    """As cm restore."""
    return memory.restore(id, to=to)


@_route("POST", "notes/forget")
def forget(
    memory: Memory, id: str, yes: bool = False, copies: bool = False, keep: list[str] | None = None
) -> Forgotten:
    """As cm forget. Without yes, nothing is erased."""
    return memory.forget(id, yes=yes, copies=copies, keep=keep or ())


@_route("GET", "review")
def inbox(memory: Memory) -> Inbox:
    """As cm review list."""
    return memory.review()


@_route("POST", "review/accept")
def accept(memory: Memory, id: str, keep_earlier: bool = False, if_revision: str | None = None) -> InboxAnswer:
    """As cm review accept. A stale if_revision gives 409."""
    return memory.review_accept(id, keep_earlier=keep_earlier, if_revision=if_revision)


@_route("POST", "review/dismiss")
def dismiss(memory: Memory, id: str, if_revision: str | None = None) -> InboxAnswer:
    """As cm review dismiss."""
    return memory.review_dismiss(id, if_revision=if_revision)


@_route("POST", "review/undo")
def undo(memory: Memory, id: str | None = None) -> InboxAnswer:
    """As cm review undo."""
    return memory.review_undo(id)


@_route("GET", "review/answers")
def answers(memory: Memory) -> InboxAnswers:
    """As cm review answers."""
    return memory.review_answers()


@_route("GET", "background")
def background(memory: Memory) -> ModelActions:
    """As cm background list."""
    return memory.background()


@_route("POST", "background/undo")
def background_undo(memory: Memory, id: str | None = None, everything: bool = False) -> ModelActions:
    """As cm background undo."""
    return memory.background_undo(id, everything=everything)


@_route("GET", "history")
def history(memory: Memory, id: str | None = None, limit: int = 50, diff: bool = False) -> History:
    """As cm history."""
    return memory.history(id, limit=limit, diff=diff)


@_route("GET", "graph")
def graph(memory: Memory, around: str | None = None, depth: int = 2) -> Picture:
    """Up to 2,000 notes with their edges and communities."""
    return memory._graph_picture(around=around, depth=depth)


@_route("GET", "conversations")
def conversations(memory: Memory) -> Conversations:
    """As cm log --list."""
    return memory.conversations()


@_route("GET", "conversations/messages")
def messages(memory: Memory, conversation: str, limit: int | None = None) -> Messages:
    """As cm log."""
    return memory.messages(conversation, limit=limit)


@_route("GET", "threads")
def threads(memory: Memory, candidates: bool = False) -> Threads:
    """As cm thread."""
    return memory.threads(candidates=candidates)


@_route("POST", "spaces")
def space(memory: Memory, name: str, add: list[str] | None = None, remove: list[str] | None = None) -> Space:
    """As cm space. To read one, ask notes/view for its id."""
    return memory.space(name, add=add, remove=remove)


@_route("GET", "working")
def working(memory: Memory, archive: bool = False) -> Items:
    """As cm working."""
    return memory.working_memory(archive=archive)


@_route("GET", "lessons")
def lessons(memory: Memory, query: str | None = None) -> Lessons:
    """As cm lessons."""
    return memory.lessons(query)


@_route("POST", "eval/sample")
def sample(memory: Memory, count: int = 100) -> EvalQueries:
    """As cm eval sample."""
    return memory.eval_sample(count)


@_route("GET", "eval/pending")
def pending(memory: Memory, limit: int = 20) -> Labelling:
    """The next results to label, without the judges' scores."""
    return memory.eval_pending(limit=limit)


@_route("POST", "eval/label")
def label(memory: Memory, query_id: str, id: str, relevant: bool) -> Judged:
    """Label a result. The reply has the judges' scores for it, and their agreement."""
    return memory.eval_label(query_id, id, relevant)


@_route("GET", "eval/runs")
def runs(memory: Memory) -> Drifts:
    """This machine's runs of the golden set."""
    return memory.eval_history()


@_route("GET", "health/status")
def status(memory: Memory) -> Status:
    """As cm status."""
    return memory.status()


@_route("GET", "health/validate")
def validate(memory: Memory) -> Validated:
    """As cm validate."""
    return memory.validate()


@_route("GET", "health/review")
def review(memory: Memory) -> Review:
    """As cm cleanup."""
    return memory.cleanup()


@_route("GET", "health/costs")
def costs(memory: Memory, month: str | None = None) -> Costs:
    """As cm costs."""
    return memory.costs(month)


@_route("GET", "export")
def export(memory: Memory, format: _ExportFormat = "json") -> Response:
    """As cm export, as a download."""
    folder = tempfile.mkdtemp(prefix="cm-export-")
    try:
        file = Path(memory.export(format, folder).path)
    except BaseException:
        shutil.rmtree(folder)
        raise
    name = f"{memory.workspace}-{file.name}"
    cleanup = BackgroundTask(shutil.rmtree, folder)
    return FileResponse(file, filename=name, media_type="application/octet-stream", background=cleanup)
