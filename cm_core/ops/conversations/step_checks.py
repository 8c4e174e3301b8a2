"""Reduces a tool call to the facts that may be kept, and masks them."""

import re
from dataclasses import replace

from cm_core.formats.transcripts.reader import Did
from cm_core.model.results.work import COMMAND, PLAN, WorkStep
from cm_core.ops.notes.drafts import Draft
from cm_core.store.project.step_paths import without_home
from cm_core.text.privacy import private_spans, secrets
from cm_core.text.work import commands, errors, purposes
from cm_core.text.work.effects import CommandLine

MOST_COMMAND_CHARACTERS = 300
_MOST_ERROR_CHARACTERS = 1000
_MOST_NAME_CHARACTERS = 200
_MOST_PATH_CHARACTERS = 500
_MOST_ITEMS = 20
# Of a longer output, only this much of the start and of the end is searched for the error.
_OUTPUT_END_CHARACTERS = 15_000
# The ids that clients give to calls and subagents. They look like secrets, and are none.
_PLAIN_ID = re.compile(r"(?:toolu|call|srvtoolu)_[\w-]{1,100}(?:\.\d+)?|[0-9a-f-]{1,40}")


def steps_of(did: Did, draft: Draft) -> list[WorkStep]:
    """The steps of one call. Their paths are still as they were given, and then go through `masked_path`."""
    step = did.step
    if step.kind == COMMAND:
        return _command_steps(did, draft)
    if step.kind == PLAN:
        items = [_short_text(item, MOST_COMMAND_CHARACTERS, draft) for item in step.open_items[:_MOST_ITEMS]]
        return [replace(step, open_items=[item for item in items if item])]
    return [step]


def masked_again(step: WorkStep, draft: Draft) -> WorkStep:
    """Checks a step that is complete already, as one from an export. Anyone may have written that file."""
    error = commands.cut(_masked(step.error or "", draft), _MOST_ERROR_CHARACTERS)
    return replace(
        step,
        after=masked_name(step.after, draft),
        kind=_short_text(step.kind, _MOST_NAME_CHARACTERS, draft),
        command=_short_command(_public_part(step.command or ""), draft) or None,
        error=error or None,
        open_items=[_short_text(item, MOST_COMMAND_CHARACTERS, draft) for item in step.open_items],
    )


def masked_name(name: str | None, draft: Draft) -> str | None:
    """An id or a branch."""
    if not name or _PLAIN_ID.fullmatch(name):
        return name or None
    return _short_text(name, _MOST_NAME_CHARACTERS, draft) or None


def masked_path(path: str, draft: Draft) -> str | None:
    if private_spans.has_private(path) or len(path) > _MOST_PATH_CHARACTERS:
        return None
    return draft.long_text(path)


def texts_of(step: WorkStep) -> str:
    """All that a step says, with a line for each part."""
    return "\n".join(filter(None, [step.command, step.error, step.path, *step.open_items]))


def _command_steps(did: Did, draft: Draft) -> list[WorkStep]:
    """The files that a command has touched, and then the command: in `sed -i ... && pytest`, the change comes first."""
    step = did.step
    typed = step.command or ""
    public = _public_part(typed)
    command = _short_command(public, draft)
    if not command:
        return []
    line = CommandLine(public)
    has_failed = bool(step.exit_status)
    exit_status = step.exit_status
    if exit_status == 0 and purposes.hides_status(command):
        has_failed = not line.shows_a_file() and bool(errors.hidden_error(command, did.output))
        if not has_failed and purposes.shows_failure(did.output):
            # The output may be a log, so none of it is kept. But the run must not pass for the proof of a fix.
            exit_status = None
    error = None
    # An error often repeats the arguments, without the tags around them.
    if has_failed and public == typed:
        error = _telling_lines(did.output, command, typed, draft)

    steps = []
    if step.exit_status is not None:
        touched_files = line.touched_files(has_failed=step.exit_status != 0, output=did.output)
        for number, touched in enumerate(touched_files, 1):
            facts = replace(step, command=None, exit_status=None)
            steps.append(replace(facts, id=f"{step.id}.{number}", kind=touched.kind, path=touched.path))
    commit = line.new_commit(did.output) or step.commit
    steps.append(replace(step, command=command, exit_status=exit_status, error=error, commit=commit))
    return steps


def _telling_lines(output: str, command: str, typed: str, draft: Draft) -> str | None:
    output = _public_part(output)
    if len(output) > 2 * _OUTPUT_END_CHARACTERS:
        # Only whole lines are kept, so that no secret is split.
        start = output[:_OUTPUT_END_CHARACTERS].rpartition("\n")[0]
        end = output[-_OUTPUT_END_CHARACTERS:].partition("\n")[2]
        output = f"{start}\n{end}"
    lines = errors.telling_lines(_masked(output, draft), command)
    # A secret may have been hidden from the first look by colour codes, which the lines no longer have.
    lines = secrets.mask_repeated(_masked(lines, draft), commands.without_bulk(typed))
    return commands.cut(lines, _MOST_ERROR_CHARACTERS) or None


def _short_command(command: str, draft: Draft) -> str:
    masked = secrets.mask_command(_masked(commands.without_bulk(command), draft))
    return commands.cut(" ".join(masked.split()), MOST_COMMAND_CHARACTERS)


def _short_text(text: str, most_characters: int, draft: Draft) -> str:
    return commands.cut(" ".join(_masked(text, draft).split()), most_characters)


def _masked(text: str, draft: Draft) -> str:
    return without_home(draft.long_text(_public_part(text)))


def _public_part(text: str) -> str:
    return private_spans.without_private(private_spans.after_cut_span(text))
