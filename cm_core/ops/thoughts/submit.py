"""What the web page needs to deliver thoughts: saving that is safe to repeat, and dictation."""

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
from cm_core.ops.thoughts import due
from cm_core.ops.thoughts.thought import thought
from cm_core.store import files

_MOST_KEY_CHARACTERS = 255
_HASH_CHARACTERS = 24


@internal_operation
def submit_thought(caller: Caller, text: str, key: str | None, said_at: str | None = None) -> Thought:
    """Save a thought. With a key, it is saved once however often it comes, even if its note has been deleted since.

    A receipt records each key. A crash between the note and its receipt does no harm, because the same text again
    makes no new note.
    """
    if key is None:
        return thought(caller, text, said_at=said_at)
    if not 0 < len(key) <= _MOST_KEY_CHARACTERS:
        raise BadInput(f"An Idempotency-Key has 1 to {_MOST_KEY_CHARACTERS} characters.")
    workspace = caller.workspace()
    digest = short_hash(ascii((key, text)), _HASH_CHARACTERS)
    receipt_file = workspace.local / "receipts" / short_hash(ascii(key), _HASH_CHARACTERS)
    with files.locked(caller.home.path / ".locks" / f".{workspace.name}.receipts"):
        receipt = files.read(receipt_file)
        if not receipt:
            saved = thought(caller, text, said_at=said_at)
            with suppress(OSError):
                files.write(receipt_file, f"{saved.id} {digest}".encode())
            return saved
    note_id, _, earlier_digest = receipt.decode().partition(" ")
    if earlier_digest != digest:
        raise Conflict("This Idempotency-Key has been used for another text. Use a new key for each thought.")
    return _saved_earlier(caller, workspace.name, note_id)


def _saved_earlier(caller: Caller, workspace_name: str, note_id: str) -> Thought:
    """Returns the result for a thought that has come again."""
    try:
        _, file = lookup.find(caller, note_id)
    except NotFound:
        return Thought(
            id=note_id,
            title="",
            type="thought",
            workspace=workspace_name,
            path="",
            created=False,
            similar=[],
            redacted=[],
            warnings=[Notice(Code.SAVED_AND_REMOVED)],
            entities=[],
        )
    added = add.as_added(file.note, created=False, redacted=[], warnings=[])
    return due.as_thought(caller, added, entities=[])


@internal_operation
def transcribe(caller: Caller, audio: bytes, media_type: str) -> Transcription:
    """Turn a recording into text. The audio is sent to the provider, and is not kept here."""
    gateway = provider_access.gateway(caller.home, caller.workspace().name, "transcriber")
    if gateway is None or not gateway.role.send_audio:
        raise Conflict('Dictation needs [transcriber] in config.toml, with provider = "openai" and send_audio = true.')
    if not audio:
        raise BadInput("The recording is empty.")
    try:
        return Transcription(gateway.transcribe(audio, media_type))
    except Unavailable as error:
        raise Unavailable(f"The recording was not transcribed, because {reason(error)}.") from error
