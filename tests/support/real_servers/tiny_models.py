"""Downloads two small models from their makers, and converts them to GGUF files, which both servers read."""

import json
import tempfile
from pathlib import Path

import gguf
import numpy as np
import pytest
from filelock import FileLock
from huggingface_hub import snapshot_download
from huggingface_hub.errors import HfHubHTTPError, LocalEntryNotFoundError
from safetensors import deserialize

from support.locations import CACHE

CHAT = "HuggingFaceTB/SmolLM2-135M-Instruct"
EMBEDDER = "intfloat/e5-small-v2"
_FILES = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"]
# llama.cpp computes these itself, or has no use for them.
_UNUSED_WEIGHTS = ("embeddings.position_ids", "pooler.")


def gguf_file(name):
    """It is made once, and kept. The test is skipped if the model cannot be had."""
    file = CACHE / "gguf" / f"{Path(name).name}.gguf"
    file.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{file}.lock"):
        if file.exists():
            return file
        with tempfile.TemporaryDirectory(dir=file.parent) as scratch:
            try:
                snapshot_download(name, allow_patterns=_FILES, local_dir=scratch)
            except (HfHubHTTPError, LocalEntryNotFoundError) as error:
                pytest.skip(f"{name} cannot be downloaded: {error}")
            _convert(Path(scratch)).replace(file)
    return file


def _convert(source):
    config = json.loads((source / "config.json").read_text())
    is_llama = config["model_type"] == "llama"
    target = source / "model.gguf"
    writer = gguf.GGUFWriter(target, config["model_type"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    tokenizer = json.loads((source / "tokenizer.json").read_text())
    if is_llama:
        _describe_llama(writer, config, tokenizer)
        writer.add_chat_template(json.loads((source / "tokenizer_config.json").read_text())["chat_template"])
    else:
        _describe_bert(writer, config, tokenizer)
    _add_weights(writer, config, source / "model.safetensors", is_llama)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return target


def _describe_llama(writer, config, tokenizer):
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    _add_tokens(writer, tokenizer, spell=str)
    merges = tokenizer["model"]["merges"]
    writer.add_token_merges([merge if isinstance(merge, str) else " ".join(merge) for merge in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


def _describe_bert(writer, config, tokenizer):
    writer.add_layer_norm_eps(config["layer_norm_eps"])
    writer.add_causal_attention(False)
    writer.add_pooling_type(gguf.PoolingType.MEAN)
    writer.add_tokenizer_model("bert")
    writer.add_token_type_count(config["type_vocab_size"])
    # BERT marks the pieces that continue a word, and llama.cpp those that begin one.
    _add_tokens(writer, tokenizer, spell=lambda piece: piece[2:] if piece.startswith("##") else f"▁{piece}")
    ids = tokenizer["model"]["vocab"]
    writer.add_bos_token_id(ids["[CLS]"])
    writer.add_eos_token_id(ids["[SEP]"])
    writer.add_sep_token_id(ids["[SEP]"])


def _add_tokens(writer, tokenizer, spell):
    ids = tokenizer["model"]["vocab"]
    special = {token["content"] for token in tokenizer["added_tokens"]}
    pieces = sorted(ids, key=ids.get)
    writer.add_token_list([piece if piece in special else spell(piece) for piece in pieces])
    writer.add_token_types([gguf.TokenType.CONTROL if piece in special else gguf.TokenType.NORMAL for piece in pieces])


def _add_weights(writer, config, file, is_llama):
    architecture = gguf.MODEL_ARCH.LLAMA if is_llama else gguf.MODEL_ARCH.BERT
    names = gguf.get_tensor_name_map(architecture, config["num_hidden_layers"])
    for name, stored in deserialize(file.read_bytes()):
        if name.startswith(_UNUSED_WEIGHTS):
            continue
        values = _floats(stored)
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            values = _with_rotary_pairs_adjacent(values, config["hidden_size"] // config["num_attention_heads"])
        new_name = names.get_name(name, try_suffixes=(".weight", ".bias"))
        if is_llama and values.ndim == 2:
            eight_bits = gguf.GGMLQuantizationType.Q8_0
            writer.add_tensor(new_name, gguf.quantize(values, eight_bits), raw_dtype=eight_bits)
        else:
            writer.add_tensor(new_name, values)


def _floats(stored):
    if stored["dtype"] == "BF16":
        # numpy lacks this type, which is the upper half of a float.
        bits = np.frombuffer(stored["data"], np.uint16).astype(np.uint32) << 16
        return bits.view(np.float32).reshape(stored["shape"])
    return np.frombuffer(stored["data"], np.float32).reshape(stored["shape"])


def _with_rotary_pairs_adjacent(matrix, head_size):
    """On the hub, each row in the first half of a head is paired with one in its second half."""
    halves = matrix.reshape(-1, 2, head_size // 2, matrix.shape[1])
    return halves.swapaxes(1, 2).reshape(matrix.shape)
