"""Downloads a model's files from the Hugging Face hub, resuming where an earlier attempt stopped.

With HF_HUB_OFFLINE, no request is made, and the files come from the cache that the hub's own tools fill.
"""

import hashlib
import os
import platform
import shutil
from pathlib import Path, PurePosixPath
from typing import Any

from cm_core.model.errors import Unavailable
from cm_core.model.progress import Progress, Report
from cm_core.providers.local import model_files
from cm_core.providers.local.pins import Pin

_FOR_THIS_CPU = "model_qint8_arm64" if platform.machine() in ("arm64", "aarch64") else "model_quint8_avx2"
# The first of these that a model has is used.
WEIGHTS = (
    "onnx/model_quantized.onnx",
    f"onnx/{_FOR_THIS_CPU}.onnx",
    "onnx/model.onnx",
    "model.onnx",
    "model.safetensors",
)

_TIMEOUT_SECONDS = 20
_MEGABYTE = 1 << 20
_SHA256_DIGITS = 64


def download(name: str, folder: Path, report: Report, *, with_weights: bool = True) -> None:
    """Downloads those files of the model that are needed, and are not in the folder yet."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    revision, offered = _listing(name)

    def fetch(*files: str) -> None:
        for file in files:
            if file in offered and not (folder / file).exists():
                _fetch(name, revision, file, folder / file, report)

    fetch(*model_files.DESCRIPTIONS)
    fetch(model_files.pooling_file(folder))
    weights = next((file for file in WEIGHTS if file in offered), None)
    if weights is None or not with_weights:
        return
    fetch(weights)
    if weights.endswith(".onnx"):
        for data_file in model_files.graph(folder / weights).data_files:
            fetch(str(PurePosixPath(weights).parent / data_file))


def download_pinned(name: str, pin: Pin, folder: Path, report: Report) -> None:
    """Downloads exactly the pinned files. Raises Unavailable if one has other contents."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    for file, expected in pin.files.items():
        target = folder / file
        if not target.exists():
            _fetch(name, pin.revision, file, target, report)
        actual = _sha256(target)
        if actual != expected:
            target.unlink()
            raise Unavailable(
                f"{file} of {name} is not the file that this version expects: its SHA-256 is {actual}, and not "
                f"{expected}. It has been deleted. If this happens again, check the proxy or the mirror in HF_ENDPOINT"
            )


def _listing(name: str) -> tuple[str | None, set[str]]:
    """The revision of the model's main branch, and the files that can be had of it."""
    from huggingface_hub import HfApi, is_offline_mode

    if is_offline_mode():
        snapshot = _in_hub_cache(name, None, "config.json").parent
        return snapshot.name, {file.relative_to(snapshot).as_posix() for file in snapshot.rglob("*")}
    model = HfApi().model_info(name, timeout=_TIMEOUT_SECONDS)
    return model.sha, {sibling.rfilename for sibling in model.siblings or ()}


def _in_hub_cache(name: str, revision: str | None, file: str) -> Path:
    from huggingface_hub import try_to_load_from_cache

    found = try_to_load_from_cache(name, file, revision=revision)
    if not isinstance(found, str):
        raise Unavailable(
            f"HF_HUB_OFFLINE is set, and Hugging Face's cache lacks {file} of {name}. "
            "Unset the variable and run cm daemon stop, or name a model's folder in config.toml"
        )
    return Path(found)


def _fetch(name: str, revision: str | None, file: str, target: Path, report: Report) -> None:
    from huggingface_hub import is_offline_mode

    cached = _in_hub_cache(name, revision, file) if is_offline_mode() else None
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f"{target.name}.part")
    if cached:
        shutil.copyfile(cached, partial)
    else:
        _download_file(name, revision, file, partial, report)
    partial.replace(target)


def _download_file(name: str, revision: str | None, file: str, partial: Path, report: Report) -> None:
    from huggingface_hub import get_hf_file_metadata, hf_hub_url
    from huggingface_hub.file_download import http_get
    from huggingface_hub.utils import build_hf_headers, tqdm  # type: ignore[attr-defined]

    url = hf_hub_url(name, file, revision=revision)
    metadata = get_hf_file_metadata(url, timeout=_TIMEOUT_SECONDS)
    size = metadata.size or 0
    # `hf_hub_download` throws a partial file away, and these are up to 470 MB.
    if partial.exists() and partial.stat().st_size > size:
        partial.unlink()
    with partial.open("ab") as stream:

        class Reporting(tqdm):
            """A progress bar that draws nothing. `http_get` has no other way to tell of its progress."""

            def __init__(self, **options: Any) -> None:
                super().__init__(**options | {"disable": True})  # type: ignore[no-untyped-call]

            def update(self, n: float | None = 1) -> None:
                report(Progress(f"Downloading {name} (MB)", stream.tell() // _MEGABYTE, size // _MEGABYTE))

        headers = build_hf_headers()
        http_get(
            url, stream, resume_size=stream.tell(), headers=headers, expected_size=metadata.size, tqdm_class=Reporting
        )
    if _is_damaged(partial, metadata.etag):
        partial.unlink()
        raise Unavailable(f"{file} arrived damaged, and will be downloaded again")


def _is_damaged(file: Path, etag: str | None) -> bool:
    """The ETag of a large file on the hub is its SHA-256. Smaller files are not checked."""
    return len(etag or "") == _SHA256_DIGITS and _sha256(file) != etag


def _sha256(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
