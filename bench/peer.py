"""MemPalace 3.11, in an environment and a home of its own."""

import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from huggingface_hub import hf_hub_download

from bench.datasets import Collection
from bench.installed import variables

_MODEL_FILES = (
    "onnx/model.onnx",
    "config.json",
    "special_tokens_map.json",
    "tokenizer_config.json",
    "tokenizer.json",
    "vocab.txt",
)
_QUIET = {"ANONYMIZED_TELEMETRY": "False", "DO_NOT_TRACK": "1", "HF_HUB_OFFLINE": "1", "ORT_DISABLE_TELEMETRY": "1"}
# The settings with which it finds the most.
BEST = {"limit": 30, "candidate_strategy": "union"}


@dataclass(frozen=True)
class Peer:
    folder: Path

    @property
    def environment(self) -> dict[str, str]:
        settings = {
            "HOME": str(self.folder / "home"),
            "MEMPALACE_EMBEDDING_MODEL": "minilm",
            "MEMPALACE_HUB_FORWARD": "0",
        }
        return variables() | _QUIET | settings

    def install(self) -> None:
        if not (self.folder / "bin/mempalace").exists():
            subprocess.run([sys.executable, "-m", "venv", self.folder], check=True)
            subprocess.run(
                [self.folder / "bin/pip", "install", "--quiet", "mempalace==3.11.*", "tokenizers<1"], check=True
            )
        target = self.folder / "home/.cache/chroma/onnx_models/all-MiniLM-L6-v2/onnx"
        for name in _MODEL_FILES:
            # It wants them all in one folder.
            file = target / Path(name).name
            if not file.exists():
                downloaded = hf_hub_download("Xenova/all-MiniLM-L6-v2", name, local_dir=target)
                Path(downloaded).rename(file)

    def mine(self, collection: Collection) -> None:
        """Has it index the collection's texts, unless an earlier run has."""
        notes = self.folder / "notes" / collection.name
        if not notes.exists():
            notes.mkdir(parents=True)
            for name, text in collection.texts.items():
                (notes / f"{name}.md").write_text(text)
            command = [*self.command("mempalace", collection), "mine", str(notes), "--wing", "notes", "--direct"]
            subprocess.run(command, env=self.environment, check=True, capture_output=True, stdin=subprocess.DEVNULL)

    def command(self, program: str, collection: Collection) -> list[str]:
        return [str(self.folder / "bin" / program), "--palace", str(self.folder / "palaces" / collection.name)]
