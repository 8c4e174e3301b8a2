import pytest
from support import git, write


@pytest.fixture
def project(place):
    folder = write(place.folder / "shop/main.py", "").parent
    git(folder, "init")
    return folder
