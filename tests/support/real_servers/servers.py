"""Starts llama.cpp's server and Ollama. A test is skipped unless the program is on the PATH."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx2
import pytest

from support.real_servers.tiny_models import CHAT, EMBEDDER, gguf_file
from support.waiting import PATIENCE_SECONDS, eventually

# Small, so that a prompt which overflows it is read quickly.
CONTEXT_TOKENS = 1024
# No model that thinks is small enough. Like Qwen's, these templates open a thought unless thinking is switched off.
# The chat model never closes it, so the server takes all that it writes for thought.
_THINKING_JINJA = (
    "{% for message in messages %}<|im_start|>{{ message.role }}\n"
    "{% if message.reasoning_content %}<think>\n{{ message.reasoning_content }}\n</think>\n\n{% endif %}"
    "{{ message.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n<think>\n"
    "{% if enable_thinking is defined and enable_thinking is false %}\n</think>\n\n{% endif %}{% endif %}"
)
_THINKING_GO = (
    "{{ range .Messages }}<|im_start|>{{ .Role }}\n"
    "{{ if .Thinking }}<think>{{ .Thinking }}</think>\n{{ end }}{{ .Content }}<|im_end|>\n{{ end }}"
    "<|im_start|>assistant\n<think>\n{{ if and .IsThinkSet (not .Think) }}\n</think>\n\n{{ end }}"
)
_PLAIN_GO = "{{ range .Messages }}<|im_start|>{{ .Role }}\n{{ .Content }}<|im_end|>\n{{ end }}<|im_start|>assistant\n"


@dataclass(frozen=True)
class Models:
    """The address of each of the models "plain", "thinker" and "e5"."""

    addresses: dict

    def table(self, role, model, more=""):
        """The table for `config.toml` that gives this role to this model."""
        return (
            f'[{role}]\nprovider = "openai"\nbase_url = "{self.addresses[model]}/v1"\nmodel = "{model}"\n'
            f"timeout_seconds = {PATIENCE_SECONDS}\n{more}\n"
        )


@contextmanager
def llama_cpp():
    program = _program("llama-server", package="llama.cpp")
    chat = ["--model", gguf_file(CHAT), "--ctx-size", CONTEXT_TOKENS, "--temp", 0]
    with (
        _llama_server(program, *chat) as plain,
        _llama_server(program, *chat, "--chat-template", _THINKING_JINJA) as thinker,
        _llama_server(program, "--model", gguf_file(EMBEDDER), "--embeddings") as embedder,
    ):
        yield Models({"plain": plain, "thinker": thinker, "e5": embedder})


@contextmanager
def ollama():
    program = _program("ollama", package="ollama")
    chat = f"FROM {gguf_file(CHAT)}\nPARAMETER top_k 1\nPARAMETER num_thread 1\n"
    recipes = {
        # With Ollama's usual penalty, so small a model never ends its JSON.
        "plain": f'{chat}PARAMETER repeat_penalty 1\nTEMPLATE """{_PLAIN_GO}"""',
        "thinker": f'{chat}TEMPLATE """{_THINKING_GO}"""',
        "e5": f"FROM {gguf_file(EMBEDDER)}\nPARAMETER num_thread 1",
    }
    address = f"http://127.0.0.1:{_free_port()}"
    with tempfile.TemporaryDirectory() as home:
        variables = {
            "PATH": os.environ["PATH"],
            "HOME": home,
            "OLLAMA_HOST": address,
            "OLLAMA_NO_CLOUD": "1",
            "OLLAMA_CONTEXT_LENGTH": str(CONTEXT_TOKENS),
        }
        with _serving([program, "serve"], address, variables):
            for name, recipe in recipes.items():
                (Path(home) / "Modelfile").write_text(recipe)
                subprocess.run([program, "create", name], cwd=home, env=variables, check=True, capture_output=True)
            yield Models(dict.fromkeys(recipes, address))


def _program(name, package):
    return shutil.which(name) or pytest.skip(f"{name} is not on the PATH. conda-forge has it as {package}")


@contextmanager
def _llama_server(program, *options):
    port = _free_port()
    address = f"http://127.0.0.1:{port}"
    command = [program, "--host", "127.0.0.1", "--port", port, "--threads", 1, "--parallel", 1, "--offline", *options]
    with _serving([str(part) for part in command], f"{address}/health"):
        yield address


@contextmanager
def _serving(command, health_address, variables=None):
    with subprocess.Popen(command, env=variables) as server:
        try:
            eventually(lambda: server.poll() is not None or _answers(health_address))
            assert server.poll() is None, f"{command[0]} has ended"
            yield
        finally:
            server.terminate()


def _answers(address):
    try:
        return httpx2.get(address, trust_env=False).is_success
    except httpx2.TransportError:
        return False


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]
