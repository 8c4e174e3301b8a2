"""Lists what the model has done in the background, and takes it back."""

from collections.abc import Iterator

from cm_core.model.errors import BadInput, Conflict, NotFound, reason
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.results.background import ModelAction, ModelActions
from cm_core.model.results.review import InboxAnswer
from cm_core.ops import lookup
from cm_core.ops.background import conversations, work
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import operation
from cm_core.ops.notes.delete import delete
from cm_core.ops.reader import Reader, reading
from cm_core.ops.review.answering import shown_id
from cm_core.ops.review.undo import review_answers, review_undo
from cm_core.store import answers

_SUPERSEDED = "superseded"
_KEPT_BOTH = "kept_both"
_INSIGHT = "insight"


@operation
def background(caller: Caller) -> ModelActions:
    """List what a language model has done in the background, the latest first: settled rivals, and insights."""
    workspace = caller.workspace()
    settings = caller.home.settings()
    switched_on = settings.background_work(workspace.name)
    warnings = []
    if (settings.background_rivals or settings.background_distill) and not settings.remote("answerer"):
        warnings.append(Notice(Code.BACKGROUND_WITHOUT_MODEL))
    failure = work.last_failure(workspace)
    if failure and switched_on:
        warnings.append(Notice(Code.BACKGROUND_STOPPED, reason=failure))
    return ModelActions(actions=_actions(caller), switched_on=switched_on, warnings=warnings)


@operation
def background_undo(caller: Caller, id: str | None = None, *, everything: bool = False) -> ModelActions:
    """Take back one action of the background model, or with `everything` all of them. It will not do them again.

    A rival goes back into the inbox, and an insight is deleted. `everything` leaves what has been edited since.
    """
    if bool(id) == everything:
        raise BadInput("Name one action, or ask for all of them. cm background lists them.")
    standing = _actions(caller)
    undone = []
    warnings = []
    if id:
        for action in _with_dependants(standing, id.strip()):
            warnings += _undo(caller, action)
            undone.append(action)
    else:
        # The answers come first, since they may have changed an insight.
        for action in sorted(standing, key=lambda action: action.kind == _INSIGHT):
            try:
                _refuse_if_taken_over(caller, action)
                warnings += _undo(caller, action)
                undone.append(action)
            except (Conflict, NotFound) as error:
                warnings.append(Notice(Code.BACKGROUND_NOT_UNDONE, id=action.id, reason=reason(error)))
    switched_on = caller.home.settings().background_work(caller.workspace().name)
    return ModelActions(actions=undone, switched_on=switched_on, warnings=warnings)


def _actions(caller: Caller) -> list[ModelAction]:
    workspace = caller.workspace()
    if not workspace.exists:
        return []
    given = [answer for answer in review_answers(caller).answers if answer.by.startswith(answers.MODEL)]
    with reading(caller, workspace) as reader:
        actions = [_of_answer(reader, answer) for answer in given]
        actions += _insights(reader)
    return sorted(actions, key=lambda action: action.at, reverse=True)


def _of_answer(reader: Reader, answer: InboxAnswer) -> ModelAction:
    """An answer names the earlier note, and then the later. Where the later is a message, it names no message."""
    titles = [_quoted_title(reader, note_id) for note_id in answer.notes]
    earlier, later = [*titles, "a later message", "a later message"][:2]
    sources = list(answer.notes)
    if answer.verdict == answers.DISMISSED:
        kind = _KEPT_BOTH
        text = f"Kept both {earlier} and {later}"
    else:
        kind = _SUPERSEDED
        text = f"Superseded {earlier} by {later}"
        if successor := reader.note(answer.notes[-1] if answer.notes else None):
            sources += successor.source_ids
    model = answer.by.removeprefix(answers.MODEL)
    return ModelAction(id=answer.id, kind=kind, text=text, sources=sources, model=model, at=answer.at)


def _quoted_title(reader: Reader, note_id: str) -> str:
    note = reader.note(note_id)
    return f'"{note.title}"' if note else note_id


def _insights(reader: Reader) -> Iterator[ModelAction]:
    for note in reader.read(reader.marked("type:insight")):
        if conversations.MARK in note.properties:
            yield ModelAction(
                id=note.id,
                kind=_INSIGHT,
                text=f'Saved the insight "{note.title}"',
                sources=list(note.source_ids),
                model=str(note.properties.get("distilled_by", "")),
                at=note.created,
            )


def _with_dependants(standing: list[ModelAction], action_id: str) -> list[ModelAction]:
    """The action, after those that rest on it. An insight that goes must not leave a note superseded."""
    named = [action for action in standing if action.id == action_id]
    if not named:
        raise NotFound(f'The model has no action "{shown_id(action_id)}". cm background lists them.')
    return [action for action in standing if action_id in action.sources] + named


def _refuse_if_taken_over(caller: Caller, action: ModelAction) -> None:
    """Raises Conflict for an insight that someone has rewritten, or that stands in the place of another note."""
    if action.kind != _INSIGHT:
        return
    workspace, file = lookup.find(caller, action.id)
    if conversations.fingerprint(file.note.content) != str(file.note.properties.get(conversations.MARK)):
        raise Conflict("its text has been edited")
    with reading(caller, workspace) as reader:
        if action.id in reader.in_succession():
            raise Conflict("it supersedes a note, or is superseded")


def _undo(caller: Caller, action: ModelAction) -> list[Notice]:
    if action.kind == _INSIGHT:
        return delete(caller, action.id).warnings
    return review_undo(caller, action.id).warnings
