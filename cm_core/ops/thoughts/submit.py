"""Takes thoughts from a client that may send one twice, and speech."""

import os
from contextlib import suppress

from cm_core.config.home import short_hash
from cm_core.model.errors import BadInput, Conflict, NotFound, Unavailable, reason
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.results.derived import Thought
from cm_core.model.results.web import Transcription
from cm_core.ops import lookup, provider_access
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import internal_operation
from cm_core.ops.notes import add
from cm_core.ops.notes.drafts import Draft
from cm_core.ops.thoughts.thought import thought
from cm_core.store import files


@internal_operation
def submit_thought(caller: Caller, text: str, key: str | None) -> Thought:
    """With a key, it is saved once however often it comes, even if its note has been edited or deleted since.

    A crash between the note and its receipt does no harm, because the same text again is no new note.
    """
    if key is None:
        return thought(caller, text)
    if not 0 < len(key) <= 255:
        raise BadInput("An Idempotency-Key has 1 to 255 characters.")
    workspace, digest = caller.workspace(), short_hash(ascii((key, text)), 24)
    receipt = workspace.local / "receipts" / short_hash(ascii(key), 24)
    with files.locked(caller.home.path / ".locks" / f".{workspace.name}.receipts"):
        if not (earlier := files.read(receipt)):
            saved = thought(caller, text)
            with suppress(OSError):
                files.write(receipt, f"{saved.id} {digest}".encode())
            return saved
    note_id, _, earlier_digest = earlier.decode().partition(" ")
    if earlier_digest != digest:
        raise Conflict("This Idempotency-Key has been used for another text. Use a new key for each thought.")
    try:
        note = lookup.find(caller, note_id)[1].note
    except NotFound:
        gone = {"id": note_id, "title": "", "type": "thought", "workspace": workspace.name, "path": ""}
        warnings = [Notice(Code.SAVED_AND_REMOVED)]
        return Thought(**gone, created=False, similar=[], redacted=[], warnings=warnings, entities=[])
    return Thought(**vars(add.result(note, False, [], Draft(caller.today), [])), entities=[])


@internal_operation
def transcribe(caller: Caller, audio: bytes, media_type: str) -> Transcription:
    """The audio is passed on, and not kept."""
    gateway = provider_access.gateway(caller.home, caller.workspace().name, "transcriber")
    if gateway is None or not gateway.role.send_audio:
        raise Conflict('Dictation needs [transcriber] in config.toml, with provider = "openai" and send_audio = true.')
    if not audio:
        raise BadInput("The recording is empty.")
    try:
        return Transcription(gateway.transcribe(audio, media_type))
    except Unavailable as error:
        raise Unavailable(f"The recording was not transcribed, because {reason(error)}.") from error


@internal_operation
def web_token(caller: Caller) -> str:
    """It stays the same, so that a page with thoughts still to deliver is let in after a restart."""
    file = caller.home.path / ".serve-token"
    with files.locked(caller.home.path / ".locks" / ".token"):
        if len(stored := (files.read(file) or b"").strip()) < 32:
            files.write(file, stored := os.urandom(24).hex().encode())
    return stored.decode()
