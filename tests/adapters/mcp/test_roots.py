"""A client that starts the server outside a project."""

import pytest
from mcp.types import ListRootsResult, Root
from support import git
from support.mcp_client import connected

from cm_core import Memory

pytestmark = pytest.mark.filterwarnings("ignore:The roots capability is deprecated")


@pytest.fixture(autouse=True)
def no_daemon(monkeypatch):
    """The server would start one, and saving needs none."""
    monkeypatch.setenv("CM_POSTGRES_BIN", "/nowhere")


@pytest.mark.small_models
@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_note_goes_to_the_project_of_the_roots_or_says_that_it_has_not(place, mode):
    project = place.folder / "my shop"
    git(place.folder, "init", project)
    folders = [place.folder / "user", project]

    async def list_roots(context):
        return ListRootsResult(roots=[Root(uri=folder.as_uri()) for folder in folders])

    with connected(mode=mode, list_roots_callback=list_roots) as session:
        in_project = session.call("memory_store", content="Deploys run on Tuesdays.")
        on_purpose = session.call("memory_store", content="Ada likes short answers.", scope="global")
        folders.clear()
        astray = session.call("memory_store", content="The cache holds one hour.")

    assert in_project["workspace"] == Memory(folder=project).workspace != "global"
    assert "no project" not in str(in_project["warnings"] + on_purpose["warnings"])
    assert astray["workspace"] == "global"
    assert "saved in the workspace global" in astray["warnings"][-1]
