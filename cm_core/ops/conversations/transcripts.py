"""Brings the messages and the steps of an agent's transcript into a workspace."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from cm_core.formats.messages import parse
from cm_core.model.errors import BadInput
from cm_core.ops.caller import Caller
from cm_core.ops.conversations import messages
from cm_core.ops.notes.drafts import Draft
from cm_core.store.local import capture_switch
from cm_core.store.local.capture_switch import Pause


@dataclass
class Counts:
    """What has become of a transcript's messages and steps."""

    messages: int = 0
    steps: int = 0
    # These were there already, or have been forgotten.
    repeated: int = 0
    # These may have been said or done while capture was off.
    off_the_record: int = 0


def bring_in(
    caller: Caller, transcript: Path, *, pauses: Sequence[Pause] | None = None, draft: Draft | None = None
) -> Counts:
    """Store what is missing of a whole transcript, and of its subagents' transcripts, in the caller's workspace.

    What falls into one of `pauses`, by default the workspace's, is left out. `draft` collects what has been masked.
    """
    if pauses is None:
        pauses = capture_switch.pauses(caller.workspace())
    counts = Counts()
    batch = []
    for line in transcript.read_text(errors="replace").split("\n"):
        with suppress(BadInput):
            message = parse(line, transcript.stem)
            if message is None:
                continue
            second = datetime.fromisoformat(message.at).timestamp() if message.at else 0
            if any(pause.overlaps(second, second + 1) for pause in pauses):
                counts.off_the_record += 1
            elif checked := messages.check(message, draft or Draft(caller.today)):
                batch.append(checked)
    for _, outcome in messages.store(caller, batch) if batch else []:
        if outcome is messages.Outcome.NEW:
            counts.messages += 1
        else:
            counts.repeated += 1
    return counts
