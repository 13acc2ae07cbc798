"""A matcher scores how well a text matches a query. It is an embedder or a reranker.

Its files are those of `sentence-transformers`. We read from them all that changes its outputs.
"""

import json
import re
from pathlib import Path

from torch import nn

from data_prep.files.console import InputError
from data_prep.files.reading import Json, read_json, read_json_rows
from data_prep.files.storage import write_text
from data_prep.sources.pairs import Labels
from electra_min.checkpoint import hub
from electra_min.checkpoint.backbone import IDENTITY, Backbone
from electra_min.checkpoint.configs import read_stated
from electra_min.model.embedder import Embedder

SIGMOID = "torch.nn.modules.activation.Sigmoid"
EMBEDDERS = [["Transformer", "Pooling"], ["Transformer", "Pooling", "Normalize"]]
POOLINGS = ("mean", "cls", "max")
TEXT_METHODS = [{"method": "forward", "method_output_name": "last_hidden_state"}]
TEXT_METHODS += [{"method": "forward", "method_output_name": "logits"}]
# These settings may have only these values. One that is named nowhere here is refused.
ALLOWED: dict[str, list[object]] = {
    "model_type": ["SentenceTransformer", "CrossEncoder"],
    "transformer_task": ["feature-extraction", "sequence-classification"],
    "modality_config": [{"text": method} for method in TEXT_METHODS],
    "module_output_name": ["token_embeddings", "scores"],
    "pooling_mode": list(POOLINGS),
    "pooling_mode_mean_tokens": [True],
    "pooling_mode_cls_token": [True],
    "pooling_mode_max_tokens": [True],
    "include_prompt": [True],
    "similarity_fn_name": ["cosine", "dot"],
    "activation_fn": [IDENTITY, SIGMOID],
    "do_lower_case": [True],
}
FREE = ("max_seq_length", "prompts", "default_prompt_name", "__version__")
FREE_SUFFIX = "embedding_dimension"


class MatcherFiles(Backbone):
    """A backbone whose classifier gives a reranker's one score, or an embedder's vector."""

    def __init__(self, backbone: Backbone, modules: list[str], files: dict[str, Path]) -> None:
        self.backbone = backbone
        self.name = backbone.name
        self.tokenizer = backbone.tokenizer
        self.files = files
        self.is_embedder = "Pooling" in modules
        self.labels = ("embedding",) if self.is_embedder else ("match_score",)
        self.normalizes = "Normalize" in modules

        stated: Json = {}
        for name in files.keys() - {hub.MODULES}:
            stated.update(_read_settings(files[name]))
        poolings = [mode for mode in POOLINGS if _pools_by(mode, stated)]
        if len(poolings) > 1:
            raise InputError(f"{self.name} pools by {' and '.join(poolings)}, and we by only one.")
        self.pooling = poolings[0] if poolings else "mean"
        self.uses_cosine = stated.get("similarity_fn_name") != "dot"
        self.lowercases = "do_lower_case" in stated
        self.longest = min(backbone.longest, stated.get("max_seq_length") or self._stated_length())
        self.has_sigmoid = not self.is_embedder and self._activation(stated) == SIGMOID

        prompts = stated.get("prompts", {})
        self.prompt = prompts.get(stated.get("default_prompt_name"), "")
        self.query_prompt = prompts.get("query", "")
        self.text_prompt = prompts.get("document") or prompts.get("passage") or ""

    @property
    def size(self) -> int:
        """Its number of blocks times their width. Our config and the adapter's both have those."""
        config = vars(self.backbone)["config"]
        return int(config.num_hidden_layers * config.hidden_size)

    def _stated_length(self) -> int:
        path = hub.resolve(self.name, hub.VOCABULARY).with_name("tokenizer_config.json")
        stated = read_stated(path) if path.is_file() else {}
        return int(stated.get("model_max_length", self.backbone.longest))

    def _activation(self, stated: Json) -> object:
        """Three versions of `CrossEncoder` have kept this in three places."""
        head: Json = dict(self.backbone.head_settings)
        activation = (
            stated.get("activation_fn")
            or head.get("sentence_transformers", {}).get("activation_fn")
            or head.get("sbert_ce_default_activation_function", SIGMOID)
        )
        if activation not in (IDENTITY, SIGMOID):
            raise InputError(f"{self.name} has the activation {activation}, which we lack.")
        return activation

    @property
    def vocabulary_hash(self) -> str | None:
        return self.backbone.vocabulary_hash

    def build_discriminator(self) -> nn.Module:
        return self.backbone.build_discriminator()

    def build_classifier(self, labels: Labels, fresh_head: bool) -> nn.Module:
        if self.is_embedder:
            return Embedder(self.backbone.build_headless(), self.pooling, self.normalizes)
        return self.backbone.build_classifier(self.backbone.written_labels, fresh_head=False)

    def save(self, model: nn.Module, folder: Path) -> None:
        self.backbone.longest = self.longest  # The tokenizer's files state it.
        self.backbone.save(model.headless if isinstance(model, Embedder) else model, folder)
        for name, path in self.files.items():
            write_text(folder / name, path.read_text(encoding="utf-8"))


def as_matcher(backbone: Backbone) -> Backbone:
    """Any model that is no embedder and no reranker is given back as it is."""
    is_reranker = len(backbone.written_labels) == 1
    if backbone.labels or backbone.has_rtd_head or backbone.is_port:
        return backbone
    path = hub.find_modules(backbone.name)
    if not path:
        return MatcherFiles(backbone, [], {}) if is_reranker else backbone

    modules = [str(module.get("type")) for _, module in read_json_rows(path)]
    modules = [re.sub(r"^sentence_transformers\.(\w+\.)*", "", module) for module in modules]
    if modules not in ([["Transformer"]] if is_reranker else EMBEDDERS):
        raise InputError(
            f"{path} lists {', '.join(modules)}. A reranker may have Transformer alone, and an "
            "embedder Transformer, Pooling and any Normalize."
        )
    files = {name: path.with_name(name) for name in (hub.MODULES, *hub.MODULE_SETTINGS)}
    files = {name: file for name, file in files.items() if file.is_file()}
    if not is_reranker:
        files[hub.POOLING] = hub.resolve(backbone.name, [hub.POOLING])
    return MatcherFiles(backbone, modules, files)


def _read_settings(path: Path) -> Json:
    """The settings that are switched on. Leaving the prompt out of the pooling is one too."""
    stated = {}
    for key, value in read_json(path).items():
        if value or key == "include_prompt":
            stated[key] = value
    for key, value in stated.items():
        is_free = key in FREE or key.endswith(FREE_SUFFIX)
        if not is_free and value not in ALLOWED.get(key, ()):
            raise InputError(f"{path} sets {key} to {json.dumps(value)}, which we cannot follow.")
    return stated


def _pools_by(mode: str, stated: Json) -> bool:
    """Older files have a switch for each way of pooling, such as pooling_mode_cls_token."""
    has_switch = any(key.startswith(f"pooling_mode_{mode}") for key in stated)
    return has_switch or stated.get("pooling_mode") == mode
