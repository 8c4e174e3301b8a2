import pytest
from support import git, write
from support.claude_code import Conversation
from support.inbox import block_daemon

from cm_core import Memory


@pytest.fixture
def project(place):
    folder = write(place.folder / "shop/main.py", "").parent
    git(folder, "init")
    return folder


@pytest.fixture
def new_session(place, project):
    """Begins a conversation in the project, of which no hook has heard yet."""
    return lambda: Conversation(place.folder, project)


@pytest.fixture
def shop(project):
    """The project's memory."""
    return Memory(folder=project)


@pytest.fixture
def no_daemon(place):
    """What a hook then does, it does from the files alone."""
    block_daemon(place.state)
