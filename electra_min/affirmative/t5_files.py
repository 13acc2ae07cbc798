"""Load and save a T5, under the names that `transformers` gives its tensors."""

from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

import torch
from torch import nn

from data_prep.files.console import InputError
from data_prep.files.storage import fingerprint, write_json
from electra_min.affirmative import t5_tokenizer
from electra_min.affirmative.t5 import END, PAD, T5, T5Config
from electra_min.checkpoint import hub
from electra_min.checkpoint.backbone import Pretrained
from electra_min.checkpoint.configs import read_stated, typed_values
from electra_min.checkpoint.hub import ModelName
from electra_min.checkpoint.tensors import fill, read_weights, split_parameters, write_tensors

PRETRAINING_LENGTH = 512  # Relative positions set no hard limit.
FIXED = {"pad_token_id": PAD, "decoder_start_token_id": PAD, "eos_token_id": END}

# Where a module of ours has several public names, their tensors are stacked in that order.
OUTSIDE_BLOCKS = {
    "embeddings": "shared",
    "head": "lm_head",
    "encoder.norm": "encoder.final_layer_norm",
    "decoder.norm": "decoder.final_layer_norm",
    "encoder.positions.table": "encoder.block.0.layer.0.SelfAttention.relative_attention_bias",
    "decoder.positions.table": "decoder.block.0.layer.0.SelfAttention.relative_attention_bias",
}
IN_BLOCKS = {
    "attention_norm": ["0.layer_norm"],
    "qkv": ["0.SelfAttention.q", "0.SelfAttention.k", "0.SelfAttention.v"],
    "attention_out": ["0.SelfAttention.o"],
    "cross_norm": ["1.layer_norm"],
    "cross_q": ["1.EncDecAttention.q"],
    "cross_kv": ["1.EncDecAttention.k", "1.EncDecAttention.v"],
    "cross_out": ["1.EncDecAttention.o"],
    "feed_norm": ["{feed}.layer_norm"],
    "up": ["{feed}.DenseReluDense.wi"],
    "gated up": ["{feed}.DenseReluDense.wi_0", "{feed}.DenseReluDense.wi_1"],
    "down": ["{feed}.DenseReluDense.wo"],
}
FEED_FORWARD_LAYER = {"encoder": 1, "decoder": 2}
# A file has the embeddings under any of these names.
EMBEDDINGS = ("shared.weight", "encoder.embed_tokens.weight", "decoder.embed_tokens.weight")
REDUNDANT = (
    *EMBEDDINGS,
    "lm_head.weight",
    "decoder.block.0.layer.1.EncDecAttention.relative_attention_bias.weight",
)


class T5Checkpoint(Pretrained):
    """A T5's name and its tokenizer. `load_t5` reads its weights."""

    longest = PRETRAINING_LENGTH

    def __init__(self, name: str) -> None:
        self.name = name
        config = read_t5_config(hub.resolve(name, hub.CONFIG))
        self.tokenizer = t5_tokenizer.load(hub.resolve(name, hub.VOCABULARY))
        pieces = len(self.tokenizer.pieces)
        if pieces > config.vocab_size:
            raise InputError(f"{name} has {pieces} pieces, but embeddings for {config.vocab_size}.")

    @property
    def vocabulary_hash(self) -> str:
        return fingerprint(self.tokenizer.pieces)

    def save(self, model: nn.Module, folder: Path) -> None:
        assert isinstance(model, T5)
        t5_tokenizer.save(self.tokenizer, folder, PRETRAINING_LENGTH)
        save_t5(model, folder)


def public_names(config: T5Config, parameter: str) -> list[str]:
    """The names of the public tensors that make up one of our parameters."""
    module = parameter.removesuffix(".weight")
    if module in OUTSIDE_BLOCKS:
        return [f"{OUTSIDE_BLOCKS[module]}.weight"]
    stack, _, number, part = module.split(".")
    if part == "up" and config.is_gated:
        part = "gated up"
    names = [name.format(feed=FEED_FORWARD_LAYER[stack]) for name in IN_BLOCKS[part]]
    return [f"{stack}.block.{number}.layer.{name}.weight" for name in names]


def is_t5(config_path: Path) -> bool:
    return read_stated(config_path).get("model_type") == "t5"


def read_t5_config(path: Path) -> T5Config:
    stated = read_stated(path)
    layout = stated.get("model_type")
    if layout != "t5":
        raise InputError(f"{path}: model_type is {layout!r}, where a T5 is needed.")
    for key, supported in FIXED.items():
        if stated.get(key, supported) not in (supported, [supported]):
            raise InputError(f"{path}: {key} is {stated[key]!r}; only {supported!r} is supported.")
    stated.setdefault("num_decoder_layers", stated.get("num_layers", T5Config.num_layers))
    stated.setdefault("scale_decoder_outputs", stated.get("tie_word_embeddings", True))
    config = T5Config(**typed_values(T5Config, stated, path))
    activation = config.feed_forward_proj
    if activation not in ("relu", "gated-gelu"):
        raise InputError(f"{path}: feed_forward_proj is {activation!r}, not relu or gated-gelu.")
    return config


def load_t5(name: ModelName) -> T5:
    read_t5_config(hub.resolve(name, hub.CONFIG))  # Refuse it before the large download.
    path = hub.resolve(name)
    config = read_t5_config(path.with_name("config.json"))
    tensors = read_weights(path, landmark=r"encoder\.final_layer_norm\.weight")
    copies = [tensors[key] for key in EMBEDDINGS if key in tensors]
    if copies:
        embeddings = copies[0]
        tensors["shared.weight"] = embeddings
        # `transformers` 5 says of every T5 that its head is tied, so the tensors must decide.
        if not torch.equal(tensors.get("lm_head.weight", embeddings), embeddings):
            config = replace(config, tie_word_embeddings=False)
    with torch.device("meta"):  # Random weights would take seconds to draw.
        model = T5(config)
    model.to_empty(device="cpu")
    fill(model, partial(public_names, config), tensors, path, REDUNDANT)
    return model.eval()


def save_t5(model: T5, folder: Path) -> None:
    config = {
        "model_type": "t5",
        "architectures": ["T5ForConditionalGeneration"],
        "is_encoder_decoder": True,
        **FIXED,
        **asdict(model.config),
    }
    write_json(folder / "config.json", config)
    tensors = split_parameters(model.state_dict(), partial(public_names, model.config))
    write_tensors(folder / "model.safetensors", tensors)
