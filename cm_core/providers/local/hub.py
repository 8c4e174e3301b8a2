"""Downloads a model's files from the Hugging Face hub, resuming where an earlier attempt stopped."""

import hashlib
import os
import platform
from pathlib import Path
from typing import Any

from cm_core.model.errors import Unavailable
from cm_core.model.progress import Progress, Report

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


def download(name: str, folder: Path, report: Report) -> None:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import HfApi

    model = HfApi().model_info(name, timeout=20)
    offered = {sibling.rfilename for sibling in model.siblings or ()}
    for file in (*DESCRIPTIONS, next((weights for weights in WEIGHTS if weights in offered), None)):
        if file in offered and not (folder / file).exists():
            _fetch(name, model.sha, file, folder / file, report)


def _fetch(name: str, revision: str | None, file: str, target: Path, report: Report) -> None:
    from huggingface_hub import get_hf_file_metadata, hf_hub_url
    from huggingface_hub.file_download import http_get
    from huggingface_hub.utils import build_hf_headers, tqdm  # type: ignore[attr-defined]

    url = hf_hub_url(name, file, revision=revision)
    about = get_hf_file_metadata(url, timeout=20)
    target.parent.mkdir(parents=True, exist_ok=True)
    # `hf_hub_download` throws a partial file away, and these are up to 470 MB.
    partial = target.with_name(f"{target.name}.part")
    if partial.exists() and partial.stat().st_size > (about.size or 0):
        partial.unlink()
    with partial.open("ab") as stream:

        class Reporting(tqdm):
            def __init__(self, **options: Any) -> None:
                super().__init__(**options | {"disable": True})  # type: ignore[no-untyped-call]

            def update(self, n: float | None = 1) -> None:
                report(Progress(f"Downloading {name} (MB)", stream.tell() >> 20, (about.size or 0) >> 20))

        headers = build_hf_headers()
        http_get(
            url, stream, resume_size=stream.tell(), headers=headers, expected_size=about.size, tqdm_class=Reporting
        )
    # The hub names large files by their SHA-256.
    if len(about.etag or "") == 64:
        with partial.open("rb") as written:
            if hashlib.file_digest(written, "sha256").hexdigest() != about.etag:
                partial.unlink()
                raise Unavailable(f"{file} arrived damaged, and will be downloaded again")
    partial.replace(target)
