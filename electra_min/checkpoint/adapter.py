"""Any encoder of the `transformers` library as a `Backbone`. docs/porting.md walks through it."""

import copy
import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import transformers
from torch import Tensor, nn

from data_prep.files.console import InputError, say
from data_prep.files.storage import atomic_path, fingerprint
from data_prep.sources.download import is_offline
from data_prep.sources.pairs import Labels
from electra_min.checkpoint import hub
from electra_min.checkpoint.backbone import HEAD_SETTINGS, Backbone
from electra_min.checkpoint.tensors import Tensors, read_weights
from electra_min.model.heads import FRESH_RTD_BIAS, Fp32Linear
from electra_min.tokenizers.base import Tokenized, Tokenizer

RTD_HEAD = ("replaced",)  # The RTD head is a token classifier with this one output.
FEWEST_PIECES = 12  # A smaller vocabulary has little but special tokens.
USUAL_POSITIONS = 512  # A model that states no limit is taken to have been trained on so many.


@contextmanager
def loading(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # A damaged or unknown file can raise nearly anything.
        raise InputError(f"transformers cannot load {name}: {error}") from error


def from_pretrained(auto_class: Any, name: str, token: str) -> Any:
    """A config or a tokenizer."""
    with loading(name):
        return auto_class.from_pretrained(
            name, token=token or False, local_files_only=is_offline(), trust_remote_code=False
        )


def without_weights(auto_class: Any, config: Any) -> Any:
    """The model's modules and their shapes, which take no memory."""
    with torch.device("meta"):
        return auto_class.from_config(copy.deepcopy(config), trust_remote_code=False)


def has_decoder(config: Any) -> bool:
    """A decoder's tokens see only those before them. GPT-2's config and Llama's do not say so."""
    if any(getattr(config, key, False) for key in ("is_encoder_decoder", "is_decoder", "causal")):
        return True
    predicts_next = type(config) in transformers.MODEL_FOR_CAUSAL_LM_MAPPING
    fills_masks = type(config) in transformers.MODEL_FOR_MASKED_LM_MAPPING
    return predicts_next and not fills_masks


def count_positions(encoder: Any) -> int:
    """The most tokens that an encoder has positions for."""
    positions = getattr(encoder.config, "max_position_embeddings", None) or USUAL_POSITIONS
    # XLM-R, MPNet and others of RoBERTa's family count their positions on from the padding's id.
    for name, module in encoder.named_modules():
        padding_id = getattr(module, "padding_idx", None)
        if name == "embeddings.position_embeddings" and padding_id is not None:
            positions -= padding_id + 1
    return positions


class AdaptedTokenizer(Tokenizer):
    def __init__(self, name: str, token: str, embeddings: int) -> None:
        self.name = name
        self.embeddings = embeddings  # The model has so many.
        self.wrapped = from_pretrained(transformers.AutoTokenizer, name, token)
        # Without files, `transformers` makes up a vocabulary, in which every word is unknown.
        if len(self.wrapped) < FEWEST_PIECES:
            raise InputError(f"{name} has no tokenizer's files. Save its tokenizer beside it.")
        self.sep_id = self.wrapped.sep_token_id
        # A pair of empty texts shows the special tokens: [CLS] [SEP] [SEP], or <s> </s> </s> </s>.
        empty = self.wrapped([""], [""])
        ids = empty["input_ids"][0]
        has_frame = len(ids) >= 3 and set(ids[1:]) == {self.sep_id}
        if not (has_frame and self.wrapped.is_fast):
            raise InputError(
                f"{name} is not an encoder that reads [CLS] text [SEP] pair [SEP], with a "
                "tokenizer that gives offsets. To write a port for it, see docs/porting.md."
            )
        self.prefixes = (ids[:1], ids[2:-1])
        self.pair_segment = empty.get("token_type_ids", [[0]])[0][-1]

    def tokenize(self, text: str) -> Tokenized:
        encoded = self.wrapped(
            text, add_special_tokens=False, return_offsets_mapping=True, verbose=False
        )
        if max(encoded["input_ids"], default=0) >= self.embeddings:
            raise InputError(
                f"{self.name}'s tokenizer gives {text[:60]!r} an id that the model has no "
                "embedding for. After adding tokens, call resize_token_embeddings."
            )
        return encoded["input_ids"], encoded["offset_mapping"]


class AdaptedModel(nn.Module):
    def __init__(self, wrapped: Any, labels: Sequence[str]) -> None:
        super().__init__()
        self.wrapped = wrapped
        self.labels = tuple(labels)
        self.longest = count_positions(wrapped.base_model)

    def forward(
        self, ids: Tensor, mask: Tensor | None = None, segments: Tensor | None = None
    ) -> Tensor:
        inputs = self._inputs(ids, mask, segments)
        logits: Tensor = self.wrapped(**inputs)[0]  # With no head, these are the last states.
        return logits.squeeze(-1) if self.labels == RTD_HEAD else logits

    def states(self, ids: Tensor, mask: Tensor, segments: Tensor) -> Tensor:
        states: Tensor = self.wrapped.base_model(**self._inputs(ids, mask, segments))[0]
        return states

    def _inputs(self, ids: Tensor, mask: Tensor | None, segments: Tensor | None) -> Tensors:
        inputs = {"input_ids": ids}
        if mask is not None:
            inputs["attention_mask"] = mask.long()
        if segments is not None and getattr(self.wrapped.config, "type_vocab_size", 0) > 1:
            inputs["token_type_ids"] = segments
        return inputs


class Adapter(Backbone):
    tokenizer: AdaptedTokenizer

    def __init__(self, name: str) -> None:
        self.name = name
        token = hub.accepted_token(name)
        config = from_pretrained(transformers.AutoConfig, name, token)
        self.config = config
        is_classifier = "ForSequenceClassification" in str(config.architectures)
        # BART's classifier has a decoder too, but its encoder has seen the whole row.
        self.is_seq2seq = is_classifier and getattr(config, "is_encoder_decoder", False)
        if has_decoder(config) and not self.is_seq2seq:
            raise InputError(
                f"{name} has a decoder, whose tokens see only those before them. An encoder alone "
                "is needed here. To write a port for it, see docs/porting.md."
            )
        with loading(name):
            vocab_size = config.vocab_size
            encoder = without_weights(transformers.AutoModel, config)
        self.tokenizer = AdaptedTokenizer(name, token, vocab_size)
        if self.is_seq2seq:  # It counts a row's "</s>", so one in a text must stay text.
            self.tokenizer.wrapped.split_special_tokens = True
        self.longest = min(count_positions(encoder), self.tokenizer.wrapped.model_max_length)
        outputs = tuple(config.id2label[number] for number in range(config.num_labels))
        self.has_rtd_head = outputs == RTD_HEAD
        if is_classifier:
            self.read_head(outputs, config.to_dict())

    @property
    def vocabulary_hash(self) -> str:
        return fingerprint(self.tokenizer.wrapped.backend_tokenizer.to_str())

    def build_discriminator(self) -> nn.Module:
        if self.is_seq2seq:
            raise InputError(f"{self.name} has a decoder, and RTD needs an encoder alone.")
        auto_class = transformers.AutoModelForTokenClassification
        model = self._build(auto_class, RTD_HEAD, fresh_head=not self.has_rtd_head)
        if not self.has_rtd_head:
            nn.init.constant_(model.wrapped.classifier.bias, FRESH_RTD_BIAS)
        return model

    def build_classifier(self, labels: Labels, fresh_head: bool) -> nn.Module:
        model = self._build(transformers.AutoModelForSequenceClassification, labels, fresh_head)
        # Each layout has its own name for its last layer, so we find that by its size.
        for layer in model.modules():
            if type(layer) is nn.Linear and layer.out_features == len(labels):
                layer.__class__ = Fp32Linear
        return model

    def build_headless(self) -> nn.Module:
        model = self._load(transformers.AutoModel)
        if getattr(model, "pooler", None):  # Its output is not used, so DDP must not wait for it.
            model.pooler.requires_grad_(False)
        return AdaptedModel(model, ())

    def _build(self, auto_class: Any, labels: Labels, fresh_head: bool) -> AdaptedModel:
        say(f"{self.name}: loading it with transformers, since our own encoder lacks its layout")
        # For a fresh head we load only the encoder, or an old head of the same shape would be kept.
        loader = transformers.AutoModel if fresh_head else auto_class
        model = self._load(loader)
        for key in HEAD_SETTINGS:  # They may be those of a head that is dropped.
            vars(model.config).pop(key, None)
        model.config.update({"problem_type": None, **self.head_config(labels)})
        if fresh_head:
            encoder = model
            with loading(self.name):
                model = auto_class.from_config(encoder.config)
            # The loading is not strict because only one of the two may have a pooler.
            model.base_model.load_state_dict(encoder.state_dict(), strict=False)
        return AdaptedModel(model, labels)

    def _load(self, auto_class: Any) -> Any:
        """We read the tensors ourselves, because `transformers` knows no wrapper's prefix."""
        path = hub.resolve(self.name)
        with loading(self.name):
            empty = without_weights(auto_class, self.config)
            first_name, _ = next(empty.base_model.named_parameters())
            landmark = rf"(?:{empty.base_model_prefix}\.)?{re.escape(first_name)}"
            model, report = type(empty).from_pretrained(
                None,
                config=copy.deepcopy(self.config),
                state_dict=read_weights(path, landmark),
                dtype=torch.float32,
                output_loading_info=True,
            )
        missing = sorted(key for key in report["missing_keys"] if "pooler" not in key)
        if missing:
            raise InputError(f"{self.name} lacks the tensor {missing[0]}.")
        return model

    def save(self, model: nn.Module, folder: Path) -> None:
        assert isinstance(model, AdaptedModel)
        with tempfile.TemporaryDirectory() as scratch:
            try:
                model.wrapped.save_pretrained(scratch)
                self.tokenizer.wrapped.save_pretrained(scratch)
            except Exception as error:  # On a full disk, `tokenizers` raises a plain Exception.
                raise InputError(
                    f"Cannot write {folder} by way of {tempfile.gettempdir()}: {error}. "
                    "Is the disk full? TMPDIR can name another folder for temporary files."
                ) from error
            for path in Path(scratch).iterdir():  # Each file is replaced whole or not at all.
                with atomic_path(folder / path.name) as temporary:
                    shutil.copyfile(path, temporary)
