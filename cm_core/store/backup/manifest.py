"""What a backup says about itself."""

import json
import zipfile
import zlib
from pathlib import Path
from typing import Any

from cm_core.model.errors import BadInput, StoreError, reason
from cm_core.model.vocab import FORMAT

FILE = "manifest.json"


def read_manifest(file: Path) -> dict[str, Any]:
    """Reads and checks a backup's manifest.

    One that version 0.1.0 wrote has no `workspace_id`, `machine`, `remotes` or `lacking`.
    """
    try:
        with zipfile.ZipFile(file) as archive:
            manifest = dict(json.loads(archive.read(FILE)))
        manifest["workspace"] = str(manifest["workspace"])
        manifest["heads"] = dict(manifest["heads"])
        manifest["lacking"] = int(manifest.get("lacking", 0))
    except (OSError, zipfile.BadZipFile, zlib.error, KeyError, ValueError, TypeError, OverflowError) as error:
        raise BadInput(f"{file} is no backup of Context Memory, or is damaged: {reason(error)}.") from error
    if manifest.get("format") != FORMAT:
        raise StoreError(
            f"{file} has format {manifest.get('format')}, and this version reads {FORMAT}. Upgrade Context Memory."
        )
    return manifest
