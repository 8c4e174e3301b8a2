"""Finds the Postgres programs, or fetches them from conda-forge into the cache.

Conda writes the path of an installation into its programs, so they work only while that path leads to them. A cache
that was moved gets a second installation. The first stays, since another home's Postgres may be running from it.
"""

import os
import shutil
import sys
from contextlib import suppress
from pathlib import Path

from cm_core.config import process
from cm_core.config.home import Home, make_folder, short_hash
from cm_core.model.errors import Unavailable
from cm_core.model.progress import Progress, Report

_PACKAGES = ("postgresql 18.*", "pgvector >=0.8")
_FOLDER = "postgres-18"
# This file is written last, and holds the path into which the programs were installed.
_COMPLETE = ".complete"
_REPORT_SECONDS = 0.2


def folder(home: Home, report: Report) -> Path:
    """Returns the folder that holds `postgres` and `initdb`. Fetches them first if need be."""
    if home.postgres_bin:
        if not all(os.access(home.postgres_bin / program, os.X_OK) for program in ("postgres", "initdb")):
            raise Unavailable(f"CM_POSTGRES_BIN names {home.postgres_bin}, which does not hold postgres and initdb")
        return home.postgres_bin
    if not _installation_in(home.cache):
        make_folder(home.cache)
        try:
            process.run_task(__name__, str(home.cache), report=report)
        except Unavailable as error:
            raise Unavailable(
                f"Postgres could not be fetched from conda-forge ({error}). "
                "Check the network, or set CM_POSTGRES_BIN or CM_DATABASE_URL"
            ) from error
    prefix = _installation_in(home.cache)
    if prefix is None:
        raise Unavailable(f"Postgres was fetched into {home.cache}, and is no longer there")
    return prefix / "bin"


def is_at_hand(home: Home) -> bool:
    """Whether Postgres needs no download."""
    return bool(home.database_url or home.postgres_bin or _installation_in(home.cache))


def main() -> None:
    """Runs in the process that `folder` starts."""
    process.serve_task(lambda report: _install(Path(sys.argv[1]), report))


def _installation_in(cache: Path) -> Path | None:
    """The path of an installation that works, as its programs know it. That may lead through a link."""
    for prefix in [cache / _FOLDER, *sorted(cache.glob(f"{_FOLDER}-*"))]:
        with suppress(OSError, ValueError):
            known_as = Path(os.fsdecode((prefix / _COMPLETE).read_bytes()))
            if _has_server(prefix) and known_as.samefile(prefix):
                return known_as
    return None


def _has_server(prefix: Path) -> bool:
    return os.path.exists(prefix / "bin" / "postgres")


def _free_prefix(cache: Path) -> Path:
    """Where to install. What is there is unfinished or damaged, so no Postgres runs from it."""
    usual = cache / _FOLDER
    if os.path.exists(usual / _COMPLETE) and _has_server(usual):
        return cache / f"{_FOLDER}-{short_hash(str(cache))}"
    return usual


def _install(cache: Path, report: Report) -> None:
    import asyncio

    import rattler
    from filelock import FileLock

    # Packages that an interrupted run has finished stay here, and are not fetched again.
    downloads = cache / f"{_FOLDER}.downloads"

    async def fetch(prefix: Path) -> None:
        gateway = rattler.Gateway(cache_dir=downloads / "index")
        system = rattler.VirtualPackage.detect()
        records = await rattler.solve(["conda-forge"], _PACKAGES, virtual_packages=system, gateway=gateway)
        work = asyncio.ensure_future(rattler.install(records, prefix, cache_dir=downloads, show_progress=False))
        while not work.done():
            installed = list(prefix.glob("conda-meta/*.json"))
            report(Progress("Fetching Postgres (packages)", len(installed), len(records)))
            await asyncio.wait([work], timeout=_REPORT_SECONDS)
        work.result()

    report(Progress("Fetching Postgres"))
    with FileLock(cache / f"{_FOLDER}.lock"):
        if not _installation_in(cache):
            prefix = _free_prefix(cache)
            shutil.rmtree(prefix, ignore_errors=True)
            asyncio.run(fetch(prefix))
            (prefix / _COMPLETE).write_bytes(os.fsencode(prefix))
            shutil.rmtree(downloads, ignore_errors=True)
