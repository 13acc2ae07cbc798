"""Load and save a T5 under the public key names."""

import os
from dataclasses import asdict, replace
from pathlib import Path

import torch

from data_prep.console import InputError, say
from data_prep.sources.files import write_json
from data_prep.sources.reading import read_json
from electra_min.checkpoint import hub
from electra_min.checkpoint.configs import typed_values
from electra_min.checkpoint.tensors import fill, read_tensors, write_tensors
from electra_min.model.t5 import END, PAD, T5, T5Config

FIXED = {"pad_token_id": PAD, "decoder_start_token_id": PAD, "eos_token_id": END}
OUTER = {
    "embeddings": "shared",
    "head": "lm_head",
    "encoder.norm": "encoder.final_layer_norm",
    "decoder.norm": "decoder.final_layer_norm",
    "encoder.positions.table": "encoder.block.0.layer.0.SelfAttention.relative_attention_bias",
    "decoder.positions.table": "decoder.block.0.layer.0.SelfAttention.relative_attention_bias",
}
BLOCK = {  # several are stacked in this order; the feed-forward layer is the encoder's 1 and the decoder's 2
    "attention_norm": ("0.layer_norm",),
    "qkv": ("0.SelfAttention.q", "0.SelfAttention.k", "0.SelfAttention.v"),
    "attention_out": ("0.SelfAttention.o",),
    "cross_norm": ("1.layer_norm",),
    "cross_q": ("1.EncDecAttention.q",),
    "cross_kv": ("1.EncDecAttention.k", "1.EncDecAttention.v"),
    "cross_out": ("1.EncDecAttention.o",),
    "feed_norm": ("{feed}.layer_norm",),
    "up": ("{feed}.DenseReluDense.wi",),
    "gated up": ("{feed}.DenseReluDense.wi_0", "{feed}.DenseReluDense.wi_1"),
    "down": ("{feed}.DenseReluDense.wo",),
}
COPIES = ("encoder.embed_tokens.weight", "decoder.embed_tokens.weight")  # of the embeddings
REDUNDANT = (
    *COPIES,
    "lm_head.weight",
    "decoder.block.0.layer.1.EncDecAttention.relative_attention_bias.weight",
)


def public_names(config: T5Config, parameter: str) -> list[str]:
    module = parameter.removesuffix(".weight")
    if module in OUTER:
        return [f"{OUTER[module]}.weight"]
    stack, _, number, part = module.split(".")
    names = BLOCK["gated up" if part == "up" and config.feed_forward_proj == "gated-gelu" else part]
    return [
        f"{stack}.block.{number}.layer.{name.format(feed=1 + (stack == 'decoder'))}.weight"
        for name in names
    ]


def is_t5(config: Path) -> bool:
    return read_json(config).get("model_type") == "t5"


def read_t5_config(path: Path) -> T5Config:
    stated = {key: value for key, value in read_json(path).items() if value is not None}
    if not is_t5(path):
        raise InputError(
            f"{path}: model_type is {stated.get('model_type')!r}, where a T5 is needed."
        )
    for key, supported in FIXED.items():
        if stated.get(key, supported) not in (supported, [supported]):
            raise InputError(f"{path}: {key} is {stated[key]!r}; only {supported!r} is supported.")
    implied = {"num_decoder_layers": stated.get("num_layers", T5Config.num_layers)}
    implied["scale_decoder_outputs"] = stated.get("tie_word_embeddings", True)
    config = T5Config(**typed_values(T5Config, implied | stated, path))
    if config.feed_forward_proj not in ("relu", "gated-gelu"):
        raise InputError(
            f"{path}: feed_forward_proj is {config.feed_forward_proj!r}, not relu or gated-gelu."
        )
    return config


def load_t5(name: str | os.PathLike[str]) -> T5:
    read_t5_config(hub.resolve(name, ("config.json",)))  # before a large download
    path = hub.resolve(name, hub.WEIGHTS)
    config, tensors = read_t5_config(path.with_name("config.json")), read_tensors(path)
    if words := [tensors[key] for key in ("shared.weight", *COPIES) if key in tensors]:
        tensors["shared.weight"] = words[0]
        if not torch.equal(tensors.get("lm_head.weight", words[0]), words[0]):
            config = replace(
                config, tie_word_embeddings=False
            )  # `transformers` 5 calls every T5 tied
    with torch.device("meta"):  # random weights would take seconds to draw
        model = T5(config)
    unused = set(tensors) - set(REDUNDANT)
    for own, parameter in model.to_empty(device="cpu").named_parameters():
        fill(parameter, names := public_names(config, own), tensors, path)
        unused -= set(names)
    if unused:
        say(f"{name}: left unused: {', '.join(sorted(unused))}")
    return model.eval()


def save_t5(model: T5, folder: Path) -> None:
    kind = {
        "model_type": "t5",
        "architectures": ["T5ForConditionalGeneration"],
        "is_encoder_decoder": True,
    }
    write_json(folder / "config.json", kind | FIXED | asdict(model.config))
    public: dict[str, torch.Tensor] = {}
    for own, tensor in model.state_dict().items():
        names = public_names(model.config, own)
        public |= dict(zip(names, tensor.chunk(len(names)), strict=True))
    write_tensors(folder / "model.safetensors", public, {"format": "pt"})
