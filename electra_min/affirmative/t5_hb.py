"""Train T5-HB: from a negated sentence to its affirmative interpretation."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from data_prep.console import InputError, say, tracked
from data_prep.sources.pairs import Pair, PairFile
from electra_min.affirmative.interpretations import METHODS, TARGET_PREFIX, prompted
from electra_min.affirmative.runner import CPU_TOKENS
from electra_min.checkpoint import spiece_files
from electra_min.checkpoint.run import Run
from electra_min.checkpoint.t5_files import load_t5
from electra_min.model.t5 import PAD, T5
from electra_min.processes import first_goes_first
from electra_min.settings import Settings
from electra_min.tasks.objectives import unstacked
from electra_min.tokenizers.sentencepiece import SentencePiece
from electra_min.training.batching import Batch, Rows, to_device
from electra_min.training.devices import Hardware, choose_hardware
from electra_min.training.loop import Scores, fit
from electra_min.training.objectives import Objective

HB = METHODS["hb"]


class Rewriting(Objective):
    """The cross-entropy of each target token, given the source and the true tokens before it."""

    model: T5

    def counts(self, batch: Batch) -> dict[str, int]:
        return {"target": int(batch["is_target"].sum())}

    def prepare(self, batch: Batch) -> Batch:
        real, ids = unstacked(batch["is_target"], batch["mask"], batch["ids"])
        source, target = real.sum(-1).amax(0).tolist()
        scored = real[:, 1, :target].nonzero()
        return {
            "ids": ids[:, 0, :source],
            "mask": real[:, 0, :source],
            "target": ids[:, 1, :target],
            "scored": scored,
        }

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        before, scored = (
            F.pad(batch["target"][:, :-1], (1, 0), value=PAD),
            batch["scored"].unbind(1),
        )
        states = self.model.decode(before, self.model.encode(batch["ids"], batch["mask"]))
        logits = self.model.logits(states[scored])  # the large product leaves out the padding
        return {"target": F.cross_entropy(logits.float(), batch["target"][scored], reduction="sum")}


def rewriting_rows(
    pairs: Sequence[Pair], tokenizer: SentencePiece, max_length: int
) -> tuple[Rows, int]:
    """Each source and its target end to end; and how many of the rows were cut."""
    rows, cut = [], 0
    for pair in tracked("tokenize", pairs):
        source = tokenizer.encode(prompted(HB.prompt, pair.premise), max_length=max_length)
        target = tokenizer.encode(
            f"{TARGET_PREFIX} {pair.hypothesis}", max_length=HB.search.new_tokens
        )
        rows.append(
            {
                "ids": source.ids + target.ids,
                "is_target": [0] * len(source.ids) + [1] * len(target.ids),
            }
        )
        cut += any(source.cut + target.cut)
    return Rows.of(rows), cut


def train_t5_hb(train: PairFile, dev: PairFile, settings: Settings, run: Run) -> dict[str, Any]:
    hardware = _hardware(settings, run)
    with first_goes_first():
        model = load_t5(settings.model)
        tokenizer = spiece_files.load_for(settings.model, model.config)
    objective = Rewriting(model)
    (rows, cut), (dev_rows, _) = (
        rewriting_rows(file.pairs, tokenizer, settings.max_length) for file in (train, dev)
    )
    if cut:
        say(
            f"train: {cut} rows were cut, to sources of {settings.max_length} and targets of {HB.search.new_tokens}"
        )

    @torch.no_grad()
    def evaluate() -> Scores:
        total, tokens = 0.0, int(dev_rows.column("is_target").sum())
        with hardware.autocast():
            for part in dev_rows.micro_batches(
                np.arange(len(dev_rows)), hardware.micro_batch_tokens
            ):
                batch = to_device(objective.prepare(dev_rows.batch(part)), hardware.device)
                total += float(objective.eval()(batch)["target"])
        say(f"dev: loss {total / tokens:.3f}")
        return {"dev": {"rows": len(dev_rows), "loss": total / tokens}}

    files = {"training file": train.path, "dev file": dev.path}
    run.begin(model, tokenizer, files, **hardware.choices, truncated={"rows": cut})
    result = run.record.get("result") or run.finish(
        fit(objective, rows, evaluate, settings, hardware, run)
    )
    return {"out": str(run.folder), "model": settings.model, "rows": len(rows)} | result


def _hardware(settings: Settings, run: Run) -> Hardware:
    if settings.precision == "fp16":
        raise InputError("T5 overflows in fp16. Use --precision bf16 or fp32.")
    if settings.compile:
        raise InputError("--compile is for the encoders. T5 runs without it.")
    hardware = choose_hardware(settings, run.record, fp16=False)
    if hardware.device.type == "cpu" and not settings.micro_batch_tokens:
        return replace(hardware, micro_batch_tokens=CPU_TOKENS)
    return hardware
