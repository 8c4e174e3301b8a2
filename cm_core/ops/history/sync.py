"""Commits, pulls and pushes through git remotes: one for the notes, and one for the dialogue if that is wanted."""

from cm_core.model.errors import BadInput, Unavailable, reason
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.results.history import Synced
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import operation
from cm_core.ops.history.sync_pull import DialoguePull, NotesPull, Pull
from cm_core.ops.reader import reading
from cm_core.store import dialogue, files
from cm_core.store.backup.remotes import offered_remotes
from cm_core.store.change import changing
from cm_core.store.git import repository
from cm_core.store.git.remote import Remote

_ATTEMPTS = 4


@operation
def sync(caller: Caller, *, remote: str | None = None, dialogue_remote: str | None = None, yes: bool = False) -> Synced:
    """Exchange notes with the remote, which is remembered. Where both sides changed the same lines, both stay.

    Messages go only to `dialogue_remote`. If a remote still has something that is forgotten, nothing is pushed
    to it until `yes` allows rewriting its history.
    """
    workspace = caller.workspace()
    repositories = (repository.repositories(workspace)[""], dialogue.repository(workspace))
    typed = zip((remote, dialogue_remote), repositories, strict=True)
    notes_url, dialogue_url = (Remote.address(url, caller.folder) if url else own.remote() for url, own in typed)
    if not notes_url and not dialogue_url:
        offer = offered_remotes(workspace)
        advice = f"Its backup named one. If that is yours, run: {offer}" if offer else "Give one: cm sync --remote URL"
        raise BadInput(f"The workspace {workspace.name} has no remote yet. {advice}")
    if notes_url == dialogue_url:
        raise BadInput("The dialogue needs a repository of its own, apart from that of the notes.")
    with changing(workspace, caller.client):
        files.make_folders(dialogue.root(workspace)) if dialogue_url else None
    pulls: list[Pull] = [NotesPull(caller, Remote(repositories[0], notes_url))] if notes_url else []
    pulls += [DialoguePull(caller, Remote(repositories[1], dialogue_url))] if dialogue_url else []
    with workspace.lock_history():
        pushed = [_exchange(pull, may_rewrite=yes) for pull in pulls]
    warnings = [warning for pull in pulls for warning in pull.warnings]
    with reading(caller, caller.workspace(), refresh=caller.is_agent) as reader:
        warnings = reader.without_hidden_paths(warnings)
    if workspace.vault:
        warnings.append(Notice(Code.VAULT_NOT_SYNCED, vault=workspace.vault))
    return Synced(
        workspace=workspace.name,
        remote=notes_url and repository.without_credentials(notes_url),
        dialogue_remote=dialogue_url and repository.without_credentials(dialogue_url),
        pulled=sum(pull.changed for pull in pulls),
        pushed=all(pushed),
        conflicts=list(dict.fromkeys(note_id for pull in pulls for note_id in pull.conflicts)),
        warnings=list(dict.fromkeys(warnings)),
    )


def _exchange(pull: Pull, *, may_rewrite: bool) -> bool:
    """Whether the remote has everything now."""
    remote = pull.remote
    try:
        for _ in range(_ATTEMPTS):
            pull.commit()
            theirs = remote.fetch()
            is_tainted = pull.take(theirs)
            remote.remember()
            if is_tainted and not may_rewrite:
                pull.warnings.append(Notice(Code.PUSH_NEEDS_CONSENT, remote=remote.name))
                return False
            pull.before_push()
            if remote.push(theirs, rewriting=is_tainted):
                return True
        raise Unavailable("the remote keeps changing")
    except Unavailable as error:
        raise Unavailable(f"The sync with {remote.name} failed: {reason(error)}. Your notes are safe.") from error
