"""Downloads a model's files from the Hugging Face hub, resuming where an earlier attempt stopped."""

import hashlib
import os
import platform
from pathlib import Path
from typing import Any

from cm_core.model.errors import Unavailable
from cm_core.model.progress import Progress, Report
from cm_core.providers.local.pins import Pin

# The files of a model beside its weights. It need not have them all.
DESCRIPTIONS = ("config.json", "tokenizer.json", "sentence_bert_config.json", "1_Pooling/config.json")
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


def download(name: str, folder: Path, report: Report) -> None:
    """Downloads those files of the model that are needed, and are not in the folder yet."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import HfApi

    model = HfApi().model_info(name, timeout=_TIMEOUT_SECONDS)
    offered = {sibling.rfilename for sibling in model.siblings or ()}
    descriptions = [file for file in DESCRIPTIONS if file in offered]
    weights = [file for file in WEIGHTS if file in offered]
    for file in descriptions + weights[:1]:
        if not (folder / file).exists():
            _fetch(name, model.sha, file, folder / file, report)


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


def _fetch(name: str, revision: str | None, file: str, target: Path, report: Report) -> None:
    from huggingface_hub import get_hf_file_metadata, hf_hub_url
    from huggingface_hub.file_download import http_get
    from huggingface_hub.utils import build_hf_headers, tqdm  # type: ignore[attr-defined]

    url = hf_hub_url(name, file, revision=revision)
    metadata = get_hf_file_metadata(url, timeout=_TIMEOUT_SECONDS)
    size = metadata.size or 0
    target.parent.mkdir(parents=True, exist_ok=True)
    # `hf_hub_download` throws a partial file away, and these are up to 470 MB.
    partial = target.with_name(f"{target.name}.part")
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
    partial.replace(target)


def _is_damaged(file: Path, etag: str | None) -> bool:
    """The ETag of a large file on the hub is its SHA-256. Smaller files are not checked."""
    return len(etag or "") == _SHA256_DIGITS and _sha256(file) != etag


def _sha256(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
