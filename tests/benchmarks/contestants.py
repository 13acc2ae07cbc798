"""The loops that `speed.py` times. Each has its own process, and so its own peak of memory."""

import os
import time

import numpy as np
import torch
from common import peak_megabytes

BATCH = 64
AFTER_TORCH = peak_megabytes()


def product(folder, work, rows, options):
    """The steps of the three scripts, less their reading and writing of files."""
    from electra_min import load_model
    from electra_min.inference.logits import predict
    from electra_min.training.config import TrainingConfig
    from electra_min.training.devices import choose_hardware
    from electra_min.training.gpu import compile_blocks
    from electra_min.training.loop import Trainer
    from electra_min.training.objectives import Classification, Detection

    config = TrainingConfig(out=folder, **options)
    hardware = choose_hardware(config)
    objective = (Detection if work == "rtd" else Classification)(load_model(folder))
    if work == "score":
        objective.to(hardware.device)
        if hardware.compile:
            compile_blocks(objective)
        return lambda indices: predict(objective, rows.select(indices), hardware)
    return Trainer(objective, rows, config, hardware).step


def reference(folder, work, rows, options):
    """`transformers` with SDPA, dynamic padding and fused AdamW. `tokens` cuts its batches."""
    import transformers

    transformers.logging.disable_progress_bar()
    device, precision, tokens = (
        torch.device(options["device"]),
        options["precision"],
        options.get("tokens"),
    )
    kind = (
        transformers.ElectraForPreTraining
        if work == "rtd"
        else transformers.ElectraForSequenceClassification
    )
    model = (
        kind.from_pretrained(folder, attn_implementation="sdpa").to(device).train(work != "score")
    )
    optimizer = torch.optim.AdamW(model.parameters(), lr=2e-5, fused=True)
    scaler = torch.amp.GradScaler(device.type, enabled=precision == "fp16")

    def parts(indices):
        return (
            rows.micro_batches(indices, tokens)
            if tokens
            else np.split(indices, range(BATCH, len(indices), BATCH))
        )

    def forward(part):
        batch = {
            name: column.to(device, non_blocking=True) for name, column in rows.batch(part).items()
        }
        labels = None if work == "score" else batch["replaced" if work == "rtd" else "label"]
        with torch.autocast(
            device.type,
            torch.float16 if precision == "fp16" else torch.bfloat16,
            precision != "fp32",
        ):
            return model(batch["ids"], batch["mask"].long(), batch.get("segments"), labels=labels)

    def count(part):
        return int(rows.lengths[part].sum()) if work == "rtd" else len(part)

    def train(indices):
        for part in parts(indices):
            scaler.scale(forward(part).loss * (count(part) / count(indices))).backward()
        scaler.unscale_(optimizer)
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        scaler.step(optimizer)
        scaler.update()
        optimizer.zero_grad()

    @torch.inference_mode()
    def score(indices):
        return torch.cat([forward(part).logits for part in parts(indices)]).cpu()

    return score if work == "score" else train


def serve(pipe, loop, folder, work, rows, options):
    """Answer each list of batches with the seconds that it took, and the peak of memory so far."""
    os.environ["HF_HUB_OFFLINE"] = "1"
    on_gpu = options["device"].startswith("cuda")
    if on_gpu:
        torch.cuda.set_device(torch.device(options["device"]).index or 0)
    step = loop(folder, work, rows, options)
    pipe.send("ready")
    while batches := pipe.recv():
        started = time.perf_counter()
        for indices in batches:
            step(indices)
        if options["device"] != "cpu":
            torch.accelerator.synchronize()
        seconds = time.perf_counter() - started
        pipe.send(
            (
                seconds,
                torch.cuda.max_memory_allocated() / 1e6
                if on_gpu
                else peak_megabytes() - AFTER_TORCH,
            )
        )
