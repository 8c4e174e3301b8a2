"""The folders outside a test's own that the tests use."""

import os
from pathlib import Path

ROOT = Path(__file__).parents[2]
# Postgres, the models and whatever else is worth keeping from one run to the next.
CACHE = Path(os.environ.get("CM_TEST_CACHE") or f"/var/tmp/context-memory-tests-{os.geteuid()}")
BYTECODE = CACHE / "bytecode"
# Data sets that the repository cannot hold.
DATA = Path(os.environ.get("CM_TEST_DATA") or ROOT.parent / "shared" / "data")


def bytecode_of(folder):
    """Where Python keeps what it has compiled from the sources in this folder."""
    return BYTECODE / folder.relative_to("/")
