import pytest
from support import temporary_place
from support.platforms.shared_postgres import Postgres


@pytest.fixture(scope="module")
def postgres():
    with temporary_place() as server_place:
        server = Postgres(server_place.folder)
        yield server
        server.control("stop")
