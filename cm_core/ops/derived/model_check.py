"""Has the NLI model read the derived notes that it has not read yet. The daemon runs `main` in a process of its own."""

import os
import sys
from dataclasses import replace
from functools import partial

from cm_core.client import protocol
from cm_core.config import process
from cm_core.config.home import Home
from cm_core.model import vocab
from cm_core.model.errors import Unavailable, reason
from cm_core.model.note import Note
from cm_core.model.progress import Progress, Report
from cm_core.model.query import day_of
from cm_core.ops.caller import Caller
from cm_core.ops.derived import grounding, unsupported
from cm_core.ops.derived.unsupported import Verdict
from cm_core.ops.reader import reading
from cm_core.providers.local.entailment import Entailment
from cm_core.store.catalog.sources import Sources
from cm_core.text import naming, own_properties
from cm_core.text.fidelity import evidence
from cm_core.text.fidelity.evidence import Source
from cm_core.text.fidelity.verdict import Checker
from cm_core.text.markdown import plain_text

_NICENESS = 10


def main() -> None:
    """The process's first argument is the name of the workspace."""
    os.nice(_NICENESS)
    process.serve_task(partial(_check_all, sys.argv[1]))


def _check_all(workspace_name: str, report: Report) -> None:
    caller = replace(Caller.of_task(Home.find(), workspace_name, "daemon"), report=report)
    workspace = caller.workspace()
    try:
        model = Entailment(caller.home.cache, report)
    except Unavailable as error:
        raise Unavailable(f"the NLI model is missing: {reason(error)}") from error
    with reading(caller, workspace) as reader:
        waiting = unsupported.unchecked(reader)
        verdicts = unsupported.verdicts(workspace)
        verdicts = {note_id: verdict for note_id, verdict in verdicts.items() if reader.exists(note_id)}
    for done, note in enumerate(waiting):
        report(Progress("Checking derived notes", done, len(waiting)))
        if verdict := _check(caller, model, note):
            verdicts[note.id] = verdict
            unsupported.save_verdicts(workspace, verdicts)


def _check(owner: Caller, model: Entailment, listed: Note) -> Verdict | None:
    """Returns None if the note has gone."""
    # A verdict that an agent can read must not depend on text that is withheld from it.
    caller = owner if listed.private else owner.as_agent()
    with reading(caller, caller.workspace()) as reader:
        file = reader.load(listed.id, scan=False)
        if file is None:
            return None
        note = file.note
        state = unsupported.state_of(reader, note)
        sources = reader.sources(note.source_ids)
    if sources.missing:
        return Verdict(state, [])

    claims = [plain_text.of(claim) for claim in unsupported.claims_of(note)]
    statements = evidence.statements(_as_evidence(sources))
    wording = grounding.wording_of(sources, day_of(note.created))
    checker = Checker(statements, wording, model.judge, partial(_closeness, caller))
    return Verdict(state, checker.doubted(claims, is_conjecture=note.type in vocab.CONJECTURES))


def _as_evidence(sources: Sources) -> list[Source]:
    found = [Source(message.text, message.speaker) for message in sources.messages]
    for note in sources.notes:
        text = "\n".join([note.content, "", *plain_text.properties(own_properties.of(note))])
        if naming.without_cut(note.title) not in naming.one_line(note.content):
            text = f"# {note.title}\n{text}"
        found.append(Source(text))
    return found


def _closeness(caller: Caller, texts: list[str], others: list[str]) -> list[list[float]]:
    return caller.daemon.ask(protocol.closeness(texts=texts, others=others), seconds=None)
