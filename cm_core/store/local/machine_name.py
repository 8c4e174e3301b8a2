"""Tells this home from those on other machines."""

import os
import re

from cm_core.config.home import Home
from cm_core.store import files


def name(home: Home) -> str:
    file = home.path / ".machine"
    stored = (files.read(file) or b"").strip()
    if not re.fullmatch(rb"\w{1,20}", stored):
        stored = os.urandom(3).hex().encode()
        files.write(file, stored)
    return stored.decode()
