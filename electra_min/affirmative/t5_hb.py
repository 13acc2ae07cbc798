"""Train T5-HB, which turns a negated sentence into its affirmative interpretation."""

from collections.abc import Sequence
from dataclasses import replace

import torch
import torch.nn.functional as F

from data_prep.examples import Counts
from data_prep.files.console import InputError, say, tracked
from data_prep.sources.nlu import with_new_sentences
from data_prep.sources.pairs import Pair, PairFile
from electra_min.affirmative.runner import CPU_TOKENS, refuse_fp16
from electra_min.affirmative.t5 import PAD, T5
from electra_min.affirmative.t5_files import T5Checkpoint, load_t5
from electra_min.affirmative.writers import METHODS, TARGET_PREFIX, prompted
from electra_min.processes import rank_zero_first
from electra_min.results import Finetuning
from electra_min.tasks.config import FinetuneConfig
from electra_min.tasks.data import read_task_data
from electra_min.tasks.objectives import separate
from electra_min.tasks.table import TASKS
from electra_min.tokenizers.base import Tokenizer
from electra_min.training.batching import Batch, Rows
from electra_min.training.devices import Hardware
from electra_min.training.gpu import round_up, width_step_on
from electra_min.training.loop import fit
from electra_min.training.objectives import Losses, Objective
from electra_min.training.record import Scores
from electra_min.training.run import Run

PROMPT = METHODS["hb"].prompt
TARGET_LENGTH = METHODS["hb"].search.new_tokens


class Rewriting(Objective):
    """The cross-entropy of each target token, given the source and the true tokens before it."""

    model: T5

    def prepare(self, batch: Batch) -> Batch:
        """Take each row apart into its source and its target, and pad each to its own longest."""
        step = width_step_on(self.model.embeddings.weight.device)
        parts = separate(batch, by="is_target", width_step=step)
        source_ids, target_ids = parts["ids"].unbind(1)
        source_mask, target_mask = parts["mask"].unbind(1)
        source_length = round_up(int(source_mask.sum(1).max()), step)
        target_length = round_up(int(target_mask.sum(1).max()), step)
        return {
            "ids": source_ids[:, :source_length],
            "mask": source_mask[:, :source_length],
            "target": target_ids[:, :target_length],
            "scored": target_mask.nonzero(),  # These are the row and position of each real token.
        }

    def forward(self, batch: Batch) -> Losses:
        target = batch["target"]
        shifted_right = F.pad(target[:, :-1], (1, 0), value=PAD)
        cache = self.model.encode(batch["ids"], batch["mask"])
        states = self.model.decode(shifted_right, cache)
        scored = batch["scored"].unbind(1)
        logits = self.model.logits(states[scored])  # This large product leaves out the padding.
        return {"target": F.cross_entropy(logits.float(), target[scored], reduction="sum")}

    def counts(self, batch: Batch) -> Counts:
        return {"target": int(batch["is_target"].sum())}


def rewriting_rows(
    pairs: Sequence[Pair], tokenizer: Tokenizer, max_length: int
) -> tuple[Rows, int]:
    """Rows that each hold a source and its target end to end, and how many of them were cut."""
    rows = []
    cut = 0
    for pair in tracked("tokenize", pairs):
        source = tokenizer.encode(prompted(PROMPT, pair.premise), max_length=max_length)
        target = tokenizer.encode(f"{TARGET_PREFIX} {pair.hypothesis}", max_length=TARGET_LENGTH)
        is_target = [0] * len(source.ids) + [1] * len(target.ids)
        rows.append({"ids": source.ids + target.ids, "is_target": is_target})
        cut += any(source.cut + target.cut)
    return Rows.of(rows), cut


@torch.no_grad()
def score_rewriting(objective: Rewriting, rows: Rows, hardware: Hardware) -> Scores:
    """The mean loss of a target token."""
    objective.eval()
    total = 0.0
    with hardware.autocast():
        for indices in rows.micro_batches(rows.indices, hardware.micro_batch_tokens):
            batch = hardware.to_device(objective.prepare(rows.batch(indices)))
            total += float(objective(batch)["target"])
    loss = total / int(rows.per_token["is_target"].sum())
    return {"dev": {"rows": len(rows), "loss": loss}}


def train_t5_hb(config: FinetuneConfig) -> Finetuning:
    """What finetune.py does for --task afin and large-afin."""
    refuse_fp16(config)
    if config.compile:
        raise InputError("--compile is for the encoders. T5 runs without it.")
    run = Run(config)
    data = read_task_data(config)
    if config.blend:
        with rank_zero_first():
            afin = TASKS["afin"].read_split("train", config.sources)
        files = {**data.files, "blended file": afin.path}
        data = replace(data, train=data.train + afin.pairs, files=files)
    if not config.dev:
        dev_file = PairFile(data.files["dev file"], data.dev)
        data = replace(data, dev=with_new_sentences(dev_file, data.train).pairs)

    if run.hardware.precision == "fp16":  # "auto" picks it on older GPUs, but T5 overflows in it.
        run.hardware = replace(run.hardware, precision="fp32")
    if run.hardware.device.type == "cpu" and not config.micro_batch_tokens:
        run.hardware = replace(run.hardware, micro_batch_tokens=CPU_TOKENS)

    with rank_zero_first():
        checkpoint = T5Checkpoint(config.model)
        model = load_t5(config.model)
    objective = Rewriting(model)

    max_length = run.row_length(checkpoint)
    train, cut = rewriting_rows(data.train, checkpoint.tokenizer, max_length)
    dev, _ = rewriting_rows(data.dev, checkpoint.tokenizer, max_length)
    if cut:
        say(
            f"train: {cut} of {len(train)} rows were cut. A source keeps {max_length} "
            f"tokens, and a target {TARGET_LENGTH}."
        )

    run.add_model(checkpoint, model)
    run.begin(train, data.files, truncated={"rows": cut}, cautions=data.cautions)
    result = fit(objective, train, lambda: score_rewriting(objective, dev, run.hardware), run)
    return Finetuning.of(run, len(train), result)
