"""Answers the events at a tool call from what has been prepared, and within the session's budget.

If something is out of date, `ops/agent/before_tool.py` prepares it first. An answer is recorded only once nothing more
can turn out to be missing, so it can be worked out a second time.
"""

import os

from cm_core.config import quick_paths
from cm_core.model.hook_names import AFTER_FAILURE, BEFORE_TOOL, GLOBAL
from cm_core.ops.rules import tool_calls
from cm_core.ops.rules.tool_calls import Request, Verdict
from cm_core.ops.work import error_hints, file_hints
from cm_core.ops.work.prepared_work import PreparedWork
from cm_core.ops.work.project_folder import ProjectFolder
from cm_core.store.local import known_sessions, prepared_rules
from cm_core.store.local.prepared_rules import Prepared, Reminder
from cm_core.store.local.work import budget as budgets
from cm_core.store.local.work.budget import Budget
from cm_core.store.local.work.tool_index import Hint, NotPrepared, Seal
from cm_core.text.rules.calls import COMMAND_TOOLS, READING_TOOLS, Call

# A command can name any number of files.
_MOST_OPERANDS = 50
_MOST_FILES = 3
_RULE_ADVICE = "The user's rules above may concern this call. If it went against one that holds, put that right."
_FILE_HEADING = "About {name}:"
_ERROR_HEADING = "This error has been met before. Check that the cause is the same."


def answer_if_prepared(request: Request) -> Verdict | None:
    """Returns None if the session's workspace is not known yet, or if something has to be prepared first."""
    if request.event != BEFORE_TOOL and not failed_output(request):
        return Verdict()
    state = quick_paths.state_folder()
    workspace = known_sessions.workspace_of(
        state, request.session, folder=request.folder, transcript=request.transcript
    )
    if workspace is None:
        return None
    scopes = []
    if needs_rules(request):
        for name in dict.fromkeys([workspace, GLOBAL]):
            prepared = prepared_rules.load(state, name)
            if prepared is None:
                return None
            scopes.append(prepared)
    try:
        return ToolHook(request, state, workspace, scopes).answer()
    except NotPrepared:
        return None


def needs_rules(request: Request) -> bool:
    """No rule concerns a read, and no guard refuses one."""
    return request.event == BEFORE_TOOL and request.tool not in READING_TOOLS


def failed_output(request: Request) -> str:
    """What a command has printed, if it has failed, even behind a pipe. It is empty if the user has stopped it."""
    if request.was_interrupted:
        return ""
    if request.event == AFTER_FAILURE:
        return request.output
    command = request.arguments.get("command") if isinstance(request.arguments, dict) else None
    if not isinstance(command, str):
        return ""
    from cm_core.text.work import purposes

    return request.output if purposes.hides_status(command) and purposes.shows_failure(request.output) else ""


class _MarkedHint:
    """A hint that is to arrive, with the caveats in its lines. `file` is empty if it is about an error."""

    def __init__(self, work: PreparedWork, hint: Hint, file: str = "") -> None:
        self.hint = hint
        self.line = work.marked(hint.line, hint) if hint.conversation else work.marked_note(hint.line, hint.id)
        self.later = {later_id: work.marked_note(line, later_id) for later_id, line in hint.later}
        self.file = file
        self.frame = work.seal.frame


class ToolHook:
    """One event. `scopes` has the rules of the session's workspace and of `global`, if `needs_rules`.

    `fresh_seals` has the seal of each workspace whose index has just been brought up to date.
    """

    def __init__(
        self,
        request: Request,
        state: str,
        workspace: str,
        scopes: list[Prepared],
        fresh_seals: dict[str, Seal] | None = None,
    ) -> None:
        self._request = request
        self._state = state
        self._workspace = workspace
        self._scopes = scopes
        self._fresh_seals = fresh_seals or {}
        self._call = tool_calls.call_in(request.folder, request.tool, request.arguments)
        self._files = _files_of(request, self._call)
        self._works: list[PreparedWork] = []
        self._budget: Budget | None = None

    def project(self) -> ProjectFolder:
        return ProjectFolder.of_call(self._request.folder, self._files[0] if self._files else "")

    def answer(self) -> Verdict:
        """Raises `NotPrepared`."""
        try:
            if self._request.event == BEFORE_TOOL:
                return self._before_call()
            return self._after_failure()
        finally:
            for work in self._works:
                work.index.close()

    def _before_call(self) -> Verdict:
        if refusal := tool_calls.refusal_of(self._call, self._scopes):
            budget = Budget(self._state, self._request.session, self._request.subagent)
            budget.spend(BEFORE_TOOL, budgets.GUARD, [], budgets.rough_tokens(refusal))
            return Verdict(refusal=refusal)
        concerned = tool_calls.concerned_by(self._call, self._scopes)
        reminders = []
        if concerned:
            reminders = tool_calls.new_among(concerned, self._scopes[0].local, self._open_budget())
        rule_lines = [self._lines_of(reminder) for reminder in reminders]
        marked_hints = self._about_files({statement.id for reminder in reminders for statement in reminder.statements})
        if not reminders and not marked_hints:
            return Verdict()

        frame = self._scopes[0].frame if self._scopes else marked_hints[0].frame
        lines: list[str] = []
        for reminder, all_lines in zip(reminders, rule_lines, strict=True):
            new_lines = [line for line in all_lines if line not in lines]
            tokens = _tokens(new_lines if lines else [*frame, *new_lines, _RULE_ADVICE])
            if tool_calls.record(reminder, tokens, self._scopes[0].local, self._open_budget()):
                lines += new_lines
        if lines:
            lines.append(_RULE_ADVICE)
        for file in self._files:
            about_file = [marked for marked in marked_hints if marked.file == file]
            heading = _FILE_HEADING.format(name=_printable_name(file))
            lines += self._tell(about_file, heading, budgets.FILE, is_first=not lines)
        return _framed(lines, frame)

    def _after_failure(self) -> Verdict:
        from cm_core.text.work.words import words_in

        output = failed_output(self._request)
        words = words_in(output)
        candidates = []
        for work in self._open_works():
            # A fix is about its own project.
            hints = error_hints.candidates(work, words, with_fixes=work is self._works[0])
            candidates += [(work, hint) for hint in hints]
        if not candidates:
            return Verdict()
        chosen = error_hints.chosen(candidates, output, self._open_budget(), self._request.subagent)
        marked_hints = [_MarkedHint(work, hint) for work, hint in chosen]
        lines = self._tell(marked_hints, _ERROR_HEADING, budgets.FIX, is_first=True)
        return _framed(lines, self._works[0].seal.frame)

    def _about_files(self, reminded_ids: set[str]) -> list[_MarkedHint]:
        marked_hints = []
        for file in self._files:
            candidates = []
            for work in self._open_works():
                hints = file_hints.candidates(work, file, self._request.session)
                candidates += [(work, hint) for hint in hints if hint.id not in reminded_ids]
            if candidates and not self._open_budget().has_had(_key_of_file(file)):
                marked_hints += [
                    _MarkedHint(work, hint, file) for work, hint in file_hints.chosen(candidates, self._open_budget())
                ]
        return marked_hints

    def _lines_of(self, reminder: Reminder) -> list[str]:
        """Only a statement that names a path or has a branch can have caveats, and so needs the index."""
        lines = []
        for statement in reminder.statements:
            if statement.paths or statement.branch:
                lines.append(self._open_works()[0].marked_note(statement.line, statement.id))
            else:
                lines.append(statement.line)
        return lines

    def _tell(self, marked_hints: list[_MarkedHint], heading: str, why: str, *, is_first: bool) -> list[str]:
        """Records the hints that fit into the budget, and returns their lines.

        Each is recorded by itself, since an agent opens several files at once, and two of them may share a note.
        """
        lines: list[str] = []
        for marked in marked_hints:
            budget = self._open_budget()
            hint = marked.hint
            later = {later_id: line for later_id, line in marked.later.items() if not budget.has_had(later_id)}
            new_lines = [*later.values(), marked.line]
            if not lines:
                new_lines.insert(0, heading)
            tokens = _tokens([*marked.frame, *new_lines] if is_first and not lines else new_lines)
            also = [*later, tool_calls.key_of_hinted(hint.id)]
            if marked.file:
                also.append(_key_of_file(marked.file))
            if budget.spend(self._request.event, why, [*later, hint.id], tokens, keys=hint.keys[:1], also=also):
                lines += new_lines
        return lines

    def _open_works(self) -> list[PreparedWork]:
        if not self._works:
            for name in dict.fromkeys([self._workspace, GLOBAL]):
                project = self.project() if name == self._workspace else None
                self._works.append(PreparedWork(self._state, name, project, self._fresh_seals.get(name)))
        return self._works

    def _open_budget(self) -> Budget:
        """It reads the session's log, so it is opened only once there is something to say."""
        if self._budget is None:
            from cm_core.store.local.work import loaded_notes

            request = self._request
            loaded = loaded_notes.loaded_ids(
                self._state, self._workspace, request.client, request.transcript, request.subagent
            )
            self._budget = Budget(self._state, request.session, request.subagent, loaded=loaded)
        return self._budget


def _files_of(request: Request, call: Call) -> list[str]:
    if request.event != BEFORE_TOOL:
        return []
    files = [file for file in dict.fromkeys(call.files[:_MOST_OPERANDS]) if file.isprintable()]
    if request.tool in COMMAND_TOOLS:
        files = [file for file in files if os.path.isfile(file)]
    return files[:_MOST_FILES]


def _framed(lines: list[str], frame: tuple[str, str]) -> Verdict:
    opening, closing = frame
    return Verdict(reminder="\n".join([opening, *lines, closing])) if lines else Verdict()


def _tokens(lines: list[str]) -> int:
    return budgets.rough_tokens("\n".join(lines))


def _key_of_file(file: str) -> str:
    return f"file {file}"


def _printable_name(file: str) -> str:
    """A file's name could otherwise end the block."""
    name = file.rpartition("/")[2]
    return "".join(character if character.isalnum() or character in "._-+@[]" else "_" for character in name)
