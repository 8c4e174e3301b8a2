"""Imports a coding agent's earlier conversations and its own memory, each into the workspace of its project."""

import math
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from cm_core.formats.histories.history import History, Transcript
from cm_core.model.errors import BadInput, StoreError, reason
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.progress import Progress
from cm_core.model.results.exchange import Imported, ImportedInto, Skipped
from cm_core.ops.agent import before_tool
from cm_core.ops.caller import Caller
from cm_core.ops.conversations import transcripts
from cm_core.ops.exchange import auto_memory
from cm_core.ops.exchange.history_plan import Destination, Planner
from cm_core.ops.notes.drafts import Draft
from cm_core.ops.reader import reading
from cm_core.store import dialogue
from cm_core.store.local import bindings, capture_switch
from cm_core.store.local.capture_switch import Pause
from cm_core.store.local.work.imported_transcripts import ImportedTranscripts, Reading
from cm_core.store.workspace import Workspace
from cm_core.text.plural import counted

_TASK = "Importing conversations"


def run(
    caller: Caller, history: History, *, within: Path | None, all_projects: bool, overwrite: bool, dry_run: bool
) -> Imported:
    """`history_plan.Planner` explains `within` and `all_projects`."""
    plan = Planner(caller, history, within=within, all_projects=all_projects).plan()
    destinations = sorted(plan.destinations.values(), key=lambda destination: destination.binding.name)
    total = sum(len(destination.transcripts) for destination in destinations)
    importer = _Importer(caller, total, overwrite=overwrite, dry_run=dry_run)
    importer.skipped += plan.skipped
    if not destinations and not plan.skipped:
        importer.warnings.append(_nothing_found(caller, history, within, all_projects))
    results = []
    for destination in destinations:
        try:
            if result := importer.fill(destination):
                results.append(result)
        except (StoreError, BadInput) as error:
            if len(destinations) == 1:
                raise
            importer.skipped.append(Skipped(path=destination.binding.name, reason=reason(error)))
    return Imported(
        workspace=destinations[0].binding.name if len(destinations) == 1 else caller.workspace().name,
        nodes=sum(result.nodes for result in results),
        messages=sum(result.messages for result in results),
        steps=sum(result.steps for result in results),
        relations=0,
        repeated=importer.repeated + plan.forgotten_conversations,
        skipped=importer.skipped,
        redacted=importer.draft.redacted,
        warnings=list(dict.fromkeys(importer.warnings)),
        conversations=sum(result.conversations for result in results),
        workspaces=results,
        dry_run=dry_run,
    )


def _nothing_found(caller: Caller, history: History, within: Path | None, all_projects: bool) -> Notice:
    if within or all_projects or not any(history.files()):
        return Notice(Code.NO_HISTORY, client=history.title, root=within or history.root())
    return Notice(Code.NO_HISTORY_HERE, client=history.title, folder=caller.folder, name=history.name)


def _last_change(transcript: Transcript) -> float:
    try:
        return transcript.path.stat().st_mtime
    except OSError:
        return 0


class _Importer:
    """Fills one workspace after the other, and collects what there is to report."""

    def __init__(self, caller: Caller, total_transcripts: int, *, overwrite: bool, dry_run: bool) -> None:
        self._caller = caller
        self._progress = Progress(_TASK, 0, total_transcripts)
        self._overwrite = overwrite
        self._dry_run = dry_run
        self._pauses_by_workspace: dict[str, list[Pause]] = {}
        self.draft = Draft(caller.today)
        self.repeated = 0
        self.skipped: list[Skipped] = []
        self.warnings: list[Notice] = []

    def fill(self, destination: Destination) -> ImportedInto | None:
        """Returns None if the workspace is skipped."""
        name = destination.binding.name
        if self._is_off([name]):
            self._progress = replace(self._progress, done=self._progress.done + len(destination.transcripts))
            return None
        if not self._dry_run:
            # From here on it is opened by its name, which does not say what repository it belongs to.
            bindings.remember(self._caller.home, destination.binding)
        # Only this import's own progress is shown.
        caller = replace(self._caller, name=name, report=lambda step: None)
        result = self._import_conversations(caller, destination)
        result = replace(result, nodes=self._import_memory(caller, destination))
        has_news = bool(result.conversations or result.nodes)
        if has_news and destination.vanished_folder:
            folder = destination.vanished_folder
            self.warnings.append(Notice(Code.HISTORY_OF_VANISHED_PROJECT, folder=folder, workspace=name))
        if has_news and not self._dry_run:
            before_tool.prepare_rules_and_hints(caller)
        return result

    def _import_conversations(self, caller: Caller, destination: Destination) -> ImportedInto:
        workspace = caller.workspace()
        imported = ImportedTranscripts(workspace)
        stored_stems = set(dialogue.listing(workspace))
        if workspace.exists and not self._dry_run:
            # The catalog says which messages another conversation holds, and files may have gone since it looked.
            with reading(caller, workspace) as reader:
                reader.dialogue.refresh()
        brought = []
        # A subagent of Codex has a transcript of its own, and belongs to its parent's conversation.
        conversations = set()
        try:
            # A fork repeats the messages of the conversation that it came from, which is to keep them.
            for transcript, origin_names in sorted(destination.transcripts, key=lambda item: _last_change(item[0])):
                self._caller.report(self._progress)
                self._progress = replace(self._progress, done=self._progress.done + 1)
                names = [workspace.name, *origin_names]
                if self._is_off(names):
                    continue
                is_stored = dialogue.stem_of(transcript.conversation) in stored_stems
                if counts := self._import_transcript(caller, transcript, names, imported, is_stored=is_stored):
                    brought.append(counts)
                    conversations.add(transcript.conversation)
        finally:
            # After Ctrl-C, the next run goes on from here.
            imported.save()
        return ImportedInto(
            workspace=workspace.name,
            conversations=len(conversations),
            messages=sum(counts.messages for counts in brought),
            steps=sum(counts.steps for counts in brought),
            nodes=0,
        )

    def _import_transcript(
        self,
        caller: Caller,
        transcript: Transcript,
        names: list[str],
        imported: ImportedTranscripts,
        *,
        is_stored: bool,
    ) -> transcripts.Counts | None:
        """Returns None if it has nothing new. `names` are the workspaces whose pauses apply."""
        pauses = self._pauses_of(names)
        try:
            status = transcript.path.stat()
            stamp = f"{status.st_size} {status.st_mtime_ns}"
            earlier = imported.reading_of(transcript.path, stamp)
            if earlier and (is_stored or not earlier.kept):
                self.repeated += earlier.kept
                self._say_what_is_left_out(names, earlier.off_the_record)
                return None
            if self._dry_run:
                is_all_paused = any(not pause.has_known_start and status.st_mtime < pause.end for pause in pauses)
                self._say_what_is_left_out(names, 0)
                return None if is_all_paused else transcripts.Counts()
            counts = transcripts.bring_in(caller, transcript.path, pauses=pauses, draft=self.draft)
        except (OSError, BadInput) as error:
            self.skipped.append(Skipped(path=str(transcript.path), reason=f"It cannot be read: {reason(error)}."))
            return None
        if counts.damaged_lines:
            why = f"{counted(counts.damaged_lines, 'damaged line')} of it. The rest has been read."
            self.skipped.append(Skipped(path=str(transcript.path), reason=why))
        kept = counts.messages + counts.steps + counts.repeated
        imported.record(transcript.path, Reading(stamp, kept, counts.off_the_record))
        self.repeated += counts.repeated
        self._say_what_is_left_out(names, counts.off_the_record)
        return counts if counts.messages or counts.steps else None

    def _import_memory(self, caller: Caller, destination: Destination) -> int:
        """Returns how many notes are new or changed."""
        folders = {path: names for path, names in destination.memory_folders.items() if not self._is_off(names)}
        if not folders:
            return 0
        followed = auto_memory.start_following(
            caller, folders, self.draft, overwrite=self._overwrite, dry_run=self._dry_run
        )
        self.repeated += followed.unchanged_files
        self.skipped += followed.written.skipped
        self.warnings += followed.written.warnings
        for names in folders.values():
            self._say_what_is_left_out([destination.binding.name, *names], followed.off_the_record_files)
        return len(followed.written.nodes)

    def _is_off(self, names: Iterable[str]) -> bool:
        """Whether capture is off in any of these workspaces, which is then said."""
        off_names = [name for name in names if any(pause.end == math.inf for pause in self._pauses_of([name]))]
        self.warnings += [Notice(Code.HISTORY_SKIPPED_WHILE_OFF, workspace=name) for name in off_names]
        return bool(off_names)

    def _say_what_is_left_out(self, names: Iterable[str], count: int) -> None:
        for name in names:
            for pause in self._pauses_of([name]):
                if not pause.has_known_start:
                    time = f"{datetime.fromtimestamp(pause.end):%Y-%m-%d %H:%M}"
                    self.warnings.append(Notice(Code.HISTORY_BEFORE_CAPTURE_ON, workspace=name, time=time))
                elif count or self._dry_run:
                    self.warnings.append(Notice(Code.HISTORY_OFF_THE_RECORD, workspace=name))

    def _pauses_of(self, names: Iterable[str]) -> list[Pause]:
        pauses = []
        for name in names:
            if name not in self._pauses_by_workspace:
                self._pauses_by_workspace[name] = capture_switch.pauses(Workspace.open(self._caller.home, name))
            pauses += self._pauses_by_workspace[name]
        return pauses
