"""--joint: the generator learns too, as in ELECTRA's pretraining (Clark et al. 2020, section 2)."""

import torch.nn.functional as F
from torch import Tensor, nn

from data_prep.examples import Counts, Example
from data_prep.files.console import InputError
from electra_min.checkpoint.backbone import Backbone
from electra_min.checkpoint.load import FREQUENCY, load_backbone
from electra_min.checkpoint.models import Checkpoint
from electra_min.model.heads import Generator, Model
from electra_min.rtd.config import PretrainConfig
from electra_min.rtd.masking import banned_ids, chosen_counts, mask_tokens, sample_tokens
from electra_min.tokenizers.base import Tokenizer
from electra_min.training.batching import Batch, Row
from electra_min.training.encoding import RowEncoder, maskable
from electra_min.training.objectives import Detection, Losses
from electra_min.training.run import Run

RTD_WEIGHT = 50.0  # This is lambda in that paper's appendix A.


class Joint(Detection):
    """The generator's loss (MLM) plus 50 times the discriminator's (RTD).

    Rows with nothing maskable, such as LAMA's negated facts, keep the labels that they came with.
    """

    banned: Tensor

    def __init__(self, model: Model, generator: Generator, tokenizer: Tokenizer) -> None:
        super().__init__(model)
        self.generator = generator
        self.mask_id = tokenizer.mask_id
        self.register_buffer("banned", banned_ids(tokenizer, generator.config.vocab_size))
        # The two models share those of their embeddings whose shapes match (its section 3.2).
        for name in ("word", "position", "segment"):
            table = getattr(model.encoder.embeddings, name)
            if table.weight.shape == getattr(generator.encoder.embeddings, name).weight.shape:
                setattr(generator.encoder.embeddings, name, table)

    def counts(self, batch: Batch) -> Counts:
        counts = super().counts(batch)
        counts["mlm"] = int(chosen_counts(batch["maskable"]).sum())
        return counts

    def prepare(self, batch: Batch) -> Batch:
        masked, chosen = mask_tokens(batch["ids"], batch["maskable"], self.mask_id)
        # The positions go as (C, 2) indices, since to index by a mask we must wait for a GPU.
        return {**batch, "masked": masked, "chosen": chosen.nonzero()}

    def forward(self, batch: Batch) -> Losses:
        ids = batch["ids"]
        chosen = batch["chosen"].unbind(1)
        logits = self.generator(batch["masked"], batch["mask"], chosen=chosen)  # (C, vocabulary)
        mlm = F.cross_entropy(logits.float(), ids[chosen], reduction="sum")

        # No gradient flows through a sample, and a sample of the same token counts as original.
        corrupted = ids.index_put(chosen, sample_tokens(logits, self.banned))
        replaced = (corrupted != ids) | batch["replaced"].bool()
        losses = super().forward({**batch, "ids": corrupted, "replaced": replaced})
        losses["rtd"] = RTD_WEIGHT * losses["rtd"]
        return {"mlm": mlm, **losses}


def row_for_joint_training(example: Example, row_encoder: RowEncoder) -> Row:
    """The generator's rows are corrupted afresh at each step, so here they stay clean."""
    if example.samples is None:
        row = row_encoder.example(example, same_vocabulary=False)
        return {**row, "maskable": [False] * len(row["ids"])}
    encoding = row_encoder.encode(example.text)
    allowed = maskable(encoding, row_encoder.tokenizer)
    return {"ids": encoding.ids, "replaced": [False] * len(allowed), "maskable": allowed}


def joint_objective(model: nn.Module, backbone: Backbone, run: Run[PretrainConfig]) -> Joint:
    """Load --generator to train beside `model`, and have the run save it too."""
    config = run.config
    source = None if config.generator == FREQUENCY else load_backbone(config.generator)
    if not (
        isinstance(model, Model)
        and isinstance(source, Checkpoint)
        and source.vocabulary_hash == backbone.vocabulary_hash
    ):
        raise InputError(
            "--joint needs a --model and a --generator that have one vocabulary, and the layout of "
            "ELECTRA, BERT or RoBERTa."
        )
    source.check_length(config.max_length)
    generator = source.generator()
    run.add_model(source, generator, role="generator")
    return Joint(model, generator, backbone.tokenizer)
