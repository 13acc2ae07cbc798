"""Run a frozen T5 over texts, in batches, and keep each answer on disk."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from torch import Tensor

from data_prep.console import say, tracked
from data_prep.sources.files import files_under, fingerprint, sha256, write_json
from data_prep.sources.reading import read_json
from electra_min.affirmative import decoding
from electra_min.checkpoint import hub, spiece_files
from electra_min.checkpoint.t5_files import load_t5, read_t5_config
from electra_min.checkpoint.vocabulary import vocabulary_hash
from electra_min.model import t5
from electra_min.settings import Settings
from electra_min.training.batching import Rows, to_device
from electra_min.training.devices import Hardware, builder_hardware
from electra_min.training.workers import lane_pool

Work = Callable[
    [Tensor, Tensor], Sequence[Any]
]  # (B, S) ids and their mask, to an answer for each that JSON can hold

CPU_TOKENS = 2048  # in a batch: more than an encoder's, since each pass reads far more weights
CODE = (Path(decoding.__file__), Path(t5.__file__))


class FrozenT5:
    def __init__(self, name: str, settings: Settings) -> None:
        """The weights are read only if an answer is missing."""
        self.name, self.cache = name, settings.cache / "t5"
        config = read_t5_config(hub.resolve(name, ("config.json",)))
        self.tokenizer = spiece_files.load_for(name, config)
        self.identity = fingerprint(
            [sha256(hub.resolve(name, hub.WEIGHTS)), vocabulary_hash(self.tokenizer)]
        )
        self.hardware = _hardware(settings)

    @cached_property
    def model(self) -> t5.T5:
        return load_t5(self.name).to(self.hardware.device)

    def answers(
        self, title: str, texts: Sequence[str], length: int, work: Work, how: object, beams: int = 1
    ) -> list[Any]:
        """`work`'s answer to each text, cut to `length` tokens. Answers are reused while `how` stays the same."""
        key = fingerprint([self.identity, self.hardware.precision, length, how, sha256(*CODE)])
        folder, known = self.cache / key[:16], dict[str, Any]()
        for path in files_under(folder):
            known |= read_json(path)
        missing = [text for text in dict.fromkeys(texts) if text not in known]
        encodings = [self.tokenizer.encode(text, max_length=length) for text in missing]
        if cut := sum(any(encoding.cut) for encoding in encodings):
            say(f"{title}: {cut} of {len(missing)} texts were cut to {length} tokens")
        rows = Rows.of({"ids": encoding.ids} for encoding in encodings)
        tokens = max(
            self.hardware.micro_batch_tokens // beams,
            min(self.hardware.micro_batch_tokens, CPU_TOKENS),
        )
        parts = list(
            rows.micro_batches(np.arange(len(rows)), tokens)
        )  # each beam has a cache of its own

        def run(part: Any) -> dict[str, Any]:
            batch = to_device(rows.batch(part), self.hardware.device)
            with self.hardware.autocast():
                found = dict(
                    zip((missing[n] for n in part), work(batch["ids"], batch["mask"]), strict=True)
                )
            write_json(
                folder / f"{fingerprint(list(found))[:32]}.json", found
            )  # a stop loses only the batches at work
            return found

        lanes = (
            self.hardware.lanes if len(parts) > 1 and self.model else 1
        )  # loaded here, and not in each lane
        outputs = lane_pool(lanes).map(run, parts) if lanes > 1 else map(run, parts)
        for _, found in zip(tracked(title, parts), outputs, strict=True):
            known |= found
        return [known[text] for text in texts]


def _hardware(settings: Settings) -> Hardware:
    """It follows the flag, but never into fp16, which may be meant for an encoder. No trial decides."""
    hardware = builder_hardware(settings.device)
    precision = settings.precision if settings.precision in ("fp32", "bf16") else hardware.precision
    tokens = settings.micro_batch_tokens or max(CPU_TOKENS, hardware.micro_batch_tokens)
    return replace(hardware, precision=precision, micro_batch_tokens=tokens)
