"""Commits, pulls and pushes through git remotes: one for the notes, and one for the dialogue if that is wanted."""

from cm_core.model.errors import BadInput, Unavailable, reason
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.results.history import Synced
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import operation
from cm_core.ops.history.sync_pull import DialoguePull, NotesPull, Pull, StepsPull
from cm_core.ops.reader import reading
from cm_core.store import dialogue, files, steps
from cm_core.store.backup.remotes import offered_remotes
from cm_core.store.change import changing
from cm_core.store.git.remote import Remote
from cm_core.store.git.repository import repositories, without_credentials

# Another machine may push between our fetch and our push. The exchange then starts again.
_ATTEMPTS = 4


@operation
def sync(caller: Caller, *, remote: str | None = None, dialogue_remote: str | None = None, yes: bool = False) -> Synced:
    """Exchange notes with the remote, which is remembered. Where both sides changed the same lines, both stay.

    Messages go only to `dialogue_remote`. If a remote still has something that is forgotten, nothing is pushed
    to it until `yes` allows rewriting its history.
    """
    workspace = caller.workspace()
    notes_repository = repositories(workspace)[""]
    dialogue_repository = dialogue.repository(workspace)
    notes_url = Remote.address(remote, caller.folder) if remote else notes_repository.remote()
    dialogue_url = Remote.address(dialogue_remote, caller.folder) if dialogue_remote else dialogue_repository.remote()
    if not notes_url and not dialogue_url:
        offer = offered_remotes(workspace)
        advice = f"Its backup named one. If that is yours, run: {offer}" if offer else "Give one: cm sync --remote URL"
        raise BadInput(f"The workspace {workspace.name} has no remote yet. {advice}")
    if notes_url == dialogue_url:
        raise BadInput("The dialogue needs a repository of its own, apart from that of the notes.")
    # This creates the workspace if it is new.
    with changing(workspace, caller.client):
        if dialogue_url:
            files.make_folders(dialogue.root(workspace))
    pulls: list[Pull] = []
    if notes_url:
        pulls.append(NotesPull(caller, Remote(notes_repository, notes_url)))
    if dialogue_url:
        pulls.append(DialoguePull(caller, Remote(dialogue_repository, dialogue_url)))
    with workspace.lock_history():
        pushed = [_exchange(pull, may_rewrite=yes) for pull in pulls]
        # Alone, the steps' branch would pass for that of the messages with the first release.
        if dialogue_url and dialogue_repository.head() and (steps.exist(workspace) or pulls[-1].remote.has_steps):
            pulls.append(StepsPull(caller, Remote(steps.repository(workspace), dialogue_url, of_steps=True)))
            pushed.append(_exchange(pulls[-1], may_rewrite=yes))
    warnings: list[Notice] = []
    conflicts: list[str] = []
    for pull in pulls:
        warnings += pull.warnings
        conflicts += pull.conflicts
    with reading(caller, caller.workspace(), refresh=caller.is_agent) as reader:
        warnings = reader.without_hidden_paths(warnings)
    if workspace.vault:
        warnings.append(Notice(Code.VAULT_NOT_SYNCED, vault=workspace.vault))
    return Synced(
        workspace=workspace.name,
        remote=without_credentials(notes_url) if notes_url else None,
        dialogue_remote=without_credentials(dialogue_url) if dialogue_url else None,
        pulled=sum(pull.files_changed for pull in pulls),
        pushed=all(pushed),
        conflicts=list(dict.fromkeys(conflicts)),
        warnings=list(dict.fromkeys(warnings)),
    )


def _exchange(pull: Pull, *, may_rewrite: bool) -> bool:
    """Commits, fetches, merges and pushes. Returns whether the remote has everything now."""
    remote = pull.remote
    try:
        for _ in range(_ATTEMPTS):
            pull.commit()
            theirs = remote.fetch()
            remote_has_forgotten_text = pull.take_in(theirs)
            remote.remember()
            if remote_has_forgotten_text and not may_rewrite:
                pull.warnings.append(Notice(Code.PUSH_NEEDS_CONSENT, remote=remote.name))
                return False
            pull.before_push()
            if remote.push(theirs, rewriting=remote_has_forgotten_text):
                return True
        raise Unavailable("the remote keeps changing")
    except Unavailable as error:
        raise Unavailable(f"The sync with {remote.name} failed: {reason(error)}. Your notes are safe.") from error
