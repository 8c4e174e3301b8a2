import pytest
from support.provider import Provider


@pytest.fixture
def provider(place):
    """An answerer that does both kinds of background work."""
    with Provider() as server:
        place.configure(server.table("answerer") + "[background]\nrivals = true\ndistill = true\n")
        yield server
