"""Run a sentence-transformers model on the CPU: any ONNX export, or a BERT's own weights."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

# Both libraries read these when they are imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")

import numpy as np
from huggingface_hub import snapshot_download
from safetensors.numpy import load_file
from tokenizers import Tokenizer, Truncation

from labelmend.errors import InputError
from labelmend.features.matrices import unit_rows
from labelmend.parallel import start_workers
from labelmend.store import read_json

WEIGHTS = ("onnx/model.onnx", "model.onnx", "model.safetensors")  # in order of preference
SETTINGS = ["config.json", "tokenizer.json", "1_Pooling/config.json"]
MAX_TOKENS = 256
BATCH_TOKENS = 1_024

Forward = Callable[[np.ndarray], np.ndarray]  # from texts by token ids, to texts by tokens by width


class Transformer:
    def __init__(self, name: str) -> None:
        folder = Path(name) if Path(name).is_dir() else _fetch(name)
        weights = _weights(folder)
        if weights is None:
            raise InputError(f"the encoder '{name}' needs config.json, tokenizer.json and one of {', '.join(WEIGHTS)}")
        self._config, self._weights = read_json(folder / "config.json"), weights
        if weights.suffix != ".onnx" and self._config.get("model_type") != "bert":
            raise InputError(f"the encoder '{name}' is not a BERT and has no ONNX export: export it, or choose another")
        pooling = folder / "1_Pooling" / "config.json"
        self._first_token = pooling.exists() and read_json(pooling).get("pooling_mode_cls_token", False)
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
        self._truncation = Truncation(
            max_length=min(MAX_TOKENS, self._config.get("max_position_embeddings", MAX_TOKENS))
        )
        self.width: int = self._config.get("hidden_size") or self._config["dim"]
        with weights.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256")
        for path in filter(Path.exists, map(folder.joinpath, SETTINGS)):
            digest.update(path.read_bytes())
        self.fingerprint = digest.hexdigest()[:16]

    def encode(self, texts: list[str], jobs: int | None) -> np.ndarray:
        tokens = [text.ids for text in self._tokenizer.encode_batch(texts, padding=None, truncation=self._truncation)]
        # A batch holds texts of one length: nothing is spent on padding, and no text's vector depends on another.
        by_length = defaultdict(list)
        for at, ids in enumerate(tokens):
            by_length[len(ids)].append(at)
        batches = [
            same[start : start + BATCH_TOKENS // length]
            for length, same in by_length.items()
            for start in range(0, len(same), BATCH_TOKENS // length)
        ]
        vectors, inputs = (
            np.empty((len(texts), self.width), np.float32),
            [np.array([tokens[at] for at in b]) for b in batches],
        )
        with start_workers(jobs) as workers:
            for batch, states in zip(batches, workers.map(self._forward, inputs, title="Encoding"), strict=True):
                vectors[batch] = states[:, 0] if self._first_token else states.mean(axis=1)
        return unit_rows(vectors)

    @cached_property
    def _forward(self) -> Forward:
        return _onnx(self._weights) if self._weights.suffix == ".onnx" else _bert(self._weights, self._config)


def _weights(folder: Path) -> Path | None:
    complete = all((folder / name).exists() for name in SETTINGS[:2])
    return next((folder / name for name in WEIGHTS if complete and (folder / name).exists()), None)


def _fetch(name: str) -> Path:
    """The model's folder in Hugging Face's cache. The network is used only if it is not there yet."""
    failure = None
    for offline, weights in [(True, WEIGHTS[0]), *((False, weights) for weights in WEIGHTS)]:
        try:
            folder = Path(snapshot_download(name, allow_patterns=[*SETTINGS, weights], local_files_only=offline))
        except Exception as error:  # the hub's client has no common base class for its errors
            if failure := None if offline else error:
                break
        else:
            if _weights(folder):
                break
    if failure:
        raise InputError(
            f"the encoder '{name}' could not be downloaded ({type(failure).__name__}): "
            "check its name and the network, or give a folder"
        )
    return folder


def _onnx(path: Path) -> Forward:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])

    def forward(ids: np.ndarray) -> np.ndarray:
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        return session.run(None, {port.name: inputs[port.name] for port in session.get_inputs()})[0]

    return forward


def _bert(path: Path, config: dict[str, Any]) -> Forward:
    weights = {name.removeprefix("bert."): array.astype(np.float32) for name, array in load_file(path).items()}

    def dense(name: str, states: np.ndarray) -> np.ndarray:
        return states @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def norm(name: str, states: np.ndarray) -> np.ndarray:
        states = states - states.mean(axis=-1, keepdims=True)
        states /= np.sqrt((states * states).mean(axis=-1, keepdims=True) + config["layer_norm_eps"])
        return states * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]

    def forward(ids: np.ndarray) -> np.ndarray:
        tables = [weights[f"embeddings.{kind}_embeddings.weight"] for kind in ("word", "position", "token_type")]
        states = norm("embeddings", tables[0][ids] + tables[1][: ids.shape[1]] + tables[2][0]).reshape(ids.size, -1)
        for layer in (f"encoder.layer.{number}" for number in range(config["num_hidden_layers"])):
            query, key, value = (
                dense(f"{layer}.attention.self.{part}", states)
                .reshape(*ids.shape, config["num_attention_heads"], -1)
                .swapaxes(1, 2)
                for part in ("query", "key", "value")
            )
            scores = query @ key.swapaxes(2, 3) / query.shape[-1] ** 0.5
            odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
            heard = (odds @ value / odds.sum(axis=-1, keepdims=True)).swapaxes(1, 2).reshape(states.shape)
            states = norm(f"{layer}.attention.output", states + dense(f"{layer}.attention.output.dense", heard))
            wide = dense(f"{layer}.intermediate.dense", states)
            wide *= 0.5 + 0.5 * np.tanh(wide * (0.7978846 + 0.0356774 * wide * wide))  # GELU, to three decimals
            states = norm(f"{layer}.output", states + dense(f"{layer}.output.dense", wide))
        return states.reshape(*ids.shape, -1)

    return forward
