"""Finds the Postgres programs, or fetches them from conda-forge into the cache."""

import os
import shutil
import sys
from pathlib import Path

from cm_core.config import process
from cm_core.config.home import Home, make_folder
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
    prefix = home.cache / _FOLDER
    if not _is_installed(prefix):
        make_folder(home.cache)
        try:
            process.run_task(__name__, str(prefix), report=report)
        except Unavailable as error:
            raise Unavailable(
                f"Postgres could not be fetched from conda-forge ({error}). "
                "Check the network, or set CM_POSTGRES_BIN or CM_DATABASE_URL"
            ) from error
    return prefix / "bin"


def is_at_hand(home: Home) -> bool:
    """Whether Postgres needs no download."""
    return bool(home.database_url or home.postgres_bin) or _is_installed(home.cache / _FOLDER)


def main() -> None:
    """Runs in the process that `folder` starts."""
    process.serve_task(lambda report: _install(Path(sys.argv[1]), report))


def _is_installed(prefix: Path) -> bool:
    try:
        # Conda writes the place into the programs, so a cache that was moved needs them again.
        is_in_place = (prefix / _COMPLETE).read_bytes() == os.fsencode(prefix)
        return is_in_place and (prefix / "bin" / "postgres").exists()
    except OSError:
        return False


def _install(prefix: Path, report: Report) -> None:
    import asyncio

    import rattler
    from filelock import FileLock

    # Packages that an interrupted run has finished stay here, and are not fetched again.
    downloads = prefix.with_name(f"{prefix.name}.downloads")

    async def fetch() -> None:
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
    with FileLock(f"{prefix}.lock"):
        if not _is_installed(prefix):
            shutil.rmtree(prefix, ignore_errors=True)
            asyncio.run(fetch())
            (prefix / _COMPLETE).write_bytes(os.fsencode(prefix))
            shutil.rmtree(downloads, ignore_errors=True)
