"""Rename DistilBERT's tensors to BERT's, and save them in the folder distilbert."""

import json
import shutil
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file

from electra_min.checkpoint import hub

NAMES = {
    "distilbert.": "",
    "transformer.layer": "encoder.layer",
    "q_lin": "self.query",
    "k_lin": "self.key",
    "v_lin": "self.value",
    "out_lin": "output.dense",
    "sa_layer_norm": "attention.output.LayerNorm",
    "ffn.lin1": "intermediate.dense",
    "ffn.lin2": "output.dense",
    "output_layer_norm": "output.LayerNorm",
    "vocab_transform": "cls.predictions.transform.dense",
    "vocab_layer_norm": "cls.predictions.transform.LayerNorm",
    "vocab_projector.bias": "cls.predictions.bias",
}
name = "distilbert/distilbert-base-uncased"
tensors = load_file(hub.resolve(name, hub.WEIGHTS))
for theirs, ours in NAMES.items():
    tensors = {key.replace(theirs, ours): tensor for key, tensor in tensors.items()}
# DistilBERT has no token types, so a table of zeros takes their place.
tensors["embeddings.token_type_embeddings.weight"] = torch.zeros(2, 768)
config = {"model_type": "bert", "num_hidden_layers": 6}  # All else is as in BERT-base.

out = Path("distilbert")
out.mkdir()
save_file(tensors, out / "model.safetensors")
(out / "config.json").write_text(json.dumps(config))
shutil.copy(hub.resolve(name, hub.VOCABULARY), out)
