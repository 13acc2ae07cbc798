"""What the loop minimises. An objective turns a batch into summed losses, and says how many terms each sum has."""

import torch.nn.functional as F
from torch import Tensor, nn

from electra_min.model.heads import Generator, Model
from electra_min.tokenizers import Tokenizer
from electra_min.training.batching import Batch
from electra_min.training.masking import banned_ids, chosen_counts, mask_tokens, sample_tokens

RTD_WEIGHT = 50.0  # lambda in Clark et al. 2020, appendix A


def rtd_loss(logits: Tensor, replaced: Tensor, scored: Tensor) -> Tensor:
    """Binary cross-entropy summed over the real tokens (Clark et al. 2020, section 2)."""
    return F.binary_cross_entropy_with_logits(
        logits.float(), replaced.float(), scored.float(), reduction="sum"
    )


class Objective(nn.Module):
    """`forward(batch)` gives sums, not means: the loop divides by the whole batch's counts, so parts weigh right."""

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def counts(self, batch: Batch) -> dict[str, int]:
        raise NotImplementedError

    def prepare(self, batch: Batch) -> Batch:
        """Work on the host, before the batch goes to the device."""
        return batch


class Classification(Objective):
    """Fine-tuning (section 4.1). `model(ids, mask, segments)` gives (B, labels) logits."""

    def counts(self, batch: Batch) -> dict[str, int]:
        return {"label": len(batch["label"])}

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        logits = self.model(batch["ids"], batch["mask"], batch["segments"])
        return {"label": F.cross_entropy(logits.float(), batch["label"], reduction="sum")}


class Detection(Objective):
    """The paper's pretraining: the discriminator alone, on fixed labels. `model(ids, mask)` gives (B, T) logits."""

    def counts(self, batch: Batch) -> dict[str, int]:
        return {"rtd": int(batch["mask"].sum())}

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        return {
            "rtd": rtd_loss(
                self.model(batch["ids"], batch["mask"]), batch["replaced"], batch["mask"]
            )
        }


class Joint(Detection):
    """ELECTRA's own pretraining: MLM + 50 x RTD. Rows with nothing maskable keep their fixed labels."""

    banned: Tensor

    def __init__(self, model: Model, generator: Generator, tokenizer: Tokenizer) -> None:
        super().__init__(model)
        self.generator, self.mask_id = generator, tokenizer.mask_id
        self.register_buffer("banned", banned_ids(tokenizer, generator.config.vocab_size))
        for name in (
            "word",
            "position",
            "segment",
        ):  # shared where the shapes match (section 3.2 there)
            table = getattr(model.encoder.embeddings, name)
            if table.weight.shape == getattr(generator.encoder.embeddings, name).weight.shape:
                setattr(generator.encoder.embeddings, name, table)

    def counts(self, batch: Batch) -> dict[str, int]:
        return super().counts(batch) | {"mlm": int(chosen_counts(batch["maskable"]).sum())}

    def prepare(self, batch: Batch) -> Batch:
        masked, chosen = mask_tokens(batch["ids"], batch["maskable"], self.mask_id)
        # As (N, 2) indices: to index by a mask, the host would have to wait for a GPU to count it.
        return batch | {"masked": masked, "chosen": chosen.nonzero()}

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        ids, chosen = batch["ids"], batch["chosen"].unbind(1)
        logits = self.generator(batch["masked"], batch["mask"], chosen=chosen)  # (N, vocabulary)
        corrupted = ids.index_put(
            chosen, sample_tokens(logits, self.banned)
        )  # no gradient flows through a sample
        replaced = (corrupted != ids) | batch["replaced"].bool()  # a lucky sample is original
        rtd = super().forward(batch | {"ids": corrupted, "replaced": replaced})["rtd"]
        return {
            "mlm": F.cross_entropy(logits.float(), ids[chosen], reduction="sum"),
            "rtd": RTD_WEIGHT * rtd,
        }
