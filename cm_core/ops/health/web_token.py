"""The access token of `cm serve`, for a user who has set none."""

import os

from cm_core.ops.caller import Caller
from cm_core.ops.declaration import internal_operation
from cm_core.store import files

_TOKEN_BYTES = 24
# A stored token with fewer characters is damaged or too weak, and is replaced.
_LEAST_TOKEN_CHARACTERS = 32


@internal_operation
def web_token(caller: Caller) -> str:
    """Return the token that lets a browser use the web page.

    It stays the same, so that a page which still has thoughts to deliver is let in after a restart of the server.
    """
    file = caller.home.path / ".serve-token"
    with files.locked(caller.home.path / ".locks" / ".token"):
        token = (files.read(file) or b"").strip()
        if len(token) < _LEAST_TOKEN_CHARACTERS:
            token = os.urandom(_TOKEN_BYTES).hex().encode()
            files.write(file, token)
    return token.decode()
