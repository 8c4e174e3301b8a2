"""Runs the background model's work without a daemon."""

from cm_core.config.home import Home
from cm_core.ops.background import work
from cm_core.store import answers
from cm_core.store.catalog.catalog import open_catalog
from cm_core.store.workspace import Workspace


def workspace_of(machine=None):
    """The workspace `project`, in the test's home or in that of one of the `machines`."""
    home = Home.find()
    if machine:
        home = Home(machine.root / "home", machine.root / "state", home.cache, None, home.postgres_bin)
    return Workspace.open(home, "project")


def let_model_work(machine=None):
    """Does what the daemon would do, without its wait. Returns whether there was anything to do."""
    return work.run(workspace_of(machine), lambda step: None, is_patient=False)


def as_rivals(earlier, later, machine=None):
    """Stores the pair as the daemon does, and returns the id of its item."""
    with open_catalog(workspace_of(machine)) as catalog:
        catalog.refresh()
        revisions = [catalog.entry(earlier).note.revision, _revision(catalog, later)]
        columns = "earlier, later, kind, confidence, earlier_revision, later_revision"
        row = [earlier, later, "rival", 0.9, *revisions]
        catalog.database.execute(f"INSERT OR REPLACE INTO pairs ({columns}) VALUES (?, ?, ?, ?, ?, ?)", row)
    return answers.item_id("rival", [earlier, later])


def _revision(catalog, note_or_message):
    """That of a message is that of its segment, which has to be the one that was written last."""
    if "#" not in note_or_message:
        return catalog.entry(note_or_message).note.revision
    return catalog.database.execute("SELECT revision FROM segments ORDER BY sequence DESC").fetchone()[0]
