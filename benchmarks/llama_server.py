"""llama.cpp's server on loopback, on one thread, with SmolLM2-135M-Instruct.

The model is published as safetensors, and is converted once, to 8-bit weights, in your cache folder.
"""

import json
import os
import shutil
import socket
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import gguf
import httpx2
import psutil
from huggingface_hub import snapshot_download
from platformdirs import user_cache_path

from slotwise.files import atomically

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
PROGRAM = shutil.which(os.environ.get("LLAMA_SERVER", "llama-server"))


def converted():
    path = user_cache_path("slotwise") / f"{MODEL.partition('/')[2]}-q8_0.gguf"
    if not path.exists():
        with atomically(path) as scratch:
            convert(Path(snapshot_download(MODEL, allow_patterns=["*.json", "model.safetensors"])), scratch)
    return path


def convert(folder, path):
    from safetensors.torch import load_file  # NumPy has no bfloat16.

    config = json.loads((folder / "config.json").read_text())
    heads, shared_heads = config["num_attention_heads"], config["num_key_value_heads"]
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads)
    writer.add_head_count_kv(shared_heads)
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    add_tokenizer(writer, folder)
    names, eight_bits = (
        gguf.TensorNameMap(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"]),
        gguf.GGMLQuantizationType.Q8_0,
    )
    for name, tensor in load_file(folder / "model.safetensors").items():
        weights, own_name = tensor.float().numpy(), names.get_name(name, try_suffixes=[".weight"])
        # Transformers rotates a head's two halves against each other, and llama.cpp its neighbouring pairs.
        if count := {"q_proj": heads, "k_proj": shared_heads}.get(name.split(".")[-2]):
            weights = weights.reshape(count, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)
        if weights.ndim == 1:
            writer.add_tensor(own_name, weights)
        else:
            writer.add_tensor(own_name, gguf.quantize(weights, eight_bits), raw_dtype=eight_bits)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def add_tokenizer(writer, folder):
    tokenizer = json.loads((folder / "tokenizer.json").read_text(encoding="utf-8"))
    numbers, special = tokenizer["model"]["vocab"], {it["content"] for it in tokenizer["added_tokens"]}
    tokens = sorted(numbers, key=numbers.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if it in special else gguf.TokenType.NORMAL for it in tokens])
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)


class LlamaServer:
    """Its `url` is what `--llm` takes."""

    def __enter__(self):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        self.url = f"http://127.0.0.1:{port}/v1"
        options = f"--host 127.0.0.1 --port {port} --threads 1 --threads-batch 1 --parallel 1 --ctx-size 4096"
        self._process = subprocess.Popen(
            [PROGRAM, "--model", converted(), *options.split()],
            env=os.environ | {"OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        while self._process.poll() is None:
            time.sleep(0.05)
            with suppress(httpx2.TransportError):
                if httpx2.get(f"{self.url}/health", trust_env=False).is_success:
                    return self
        raise RuntimeError(f"{PROGRAM} ended with status {self._process.returncode}.")

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()

    def cpu_seconds(self):
        """That it has used so far."""
        return sum(psutil.Process(self._process.pid).cpu_times()[:2])
