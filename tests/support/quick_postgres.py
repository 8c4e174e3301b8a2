"""The real Postgres, with an `initdb` that runs once and from then on copies the cluster that it made.

The tests set up over a hundred clusters. A copy takes a tenth of the time.
"""

import os
import pwd
import shlex
import shutil
import tempfile
from functools import cache
from pathlib import Path

from cm_core.config.home import Home, short_hash
from cm_core.index.postgres import binaries
from support.locations import CACHE

_SCRIPT = Path(__file__).with_name("copying_initdb.sh")


def variables():
    """What makes the product use these programs. Nothing, until the product has downloaded Postgres."""
    home = Home(CACHE, CACHE, CACHE, None, None)
    if not binaries.is_at_hand(home):
        return {}
    return {"CM_POSTGRES_BIN": str(_programs_beside(binaries.folder(home, print)))}


@cache
def _programs_beside(real_programs):
    initdb = real_programs / "initdb"
    script = _SCRIPT.read_text().replace("@INITDB@", shlex.quote(str(initdb)))
    # Another script, download or account must not use the clusters of this one. Installing PgBouncer adds an account.
    folder = CACHE / f"quick-postgres-{short_hash(f'{script}{initdb.stat().st_mtime_ns}{_account_for_root()}')}"
    if folder.exists():
        return folder
    draft = Path(tempfile.mkdtemp(dir=CACHE))
    draft.chmod(0o755)
    (draft / "postgres").symlink_to(real_programs / "postgres")
    (draft / "initdb").write_text(script)
    (draft / "initdb").chmod(0o755)
    (draft / "clusters").mkdir()
    if os.geteuid() == 0:
        shutil.chown(draft / "clusters", _account_for_root())
    try:
        draft.rename(folder)
    except OSError:
        # Another worker was quicker.
        shutil.rmtree(draft)
    return folder


def _account_for_root():
    """The account under which the product runs Postgres for root."""
    try:
        return pwd.getpwnam("postgres").pw_name
    except KeyError:
        return "nobody"
