"""A random name that tells this home from those on other machines."""

import os
import re

from cm_core.config.home import Home
from cm_core.store import files

_RANDOM_BYTES = 3


def name(home: Home) -> str:
    """This machine's name. It is drawn and stored if there is none yet, or none that can be part of a file's name."""
    file = home.path / ".machine"
    stored = (files.read(file) or b"").strip()
    if not re.fullmatch(rb"\w{1,20}", stored):
        stored = os.urandom(_RANDOM_BYTES).hex().encode()
        files.write(file, stored)
    return stored.decode()
