"""Run a frozen T5 over texts, in micro-batches, and keep each answer on disk."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from torch import Tensor

from data_prep.files.console import InputError, say
from data_prep.files.reading import read_json
from data_prep.files.storage import files_under, fingerprint, write_json
from electra_min.affirmative import decoding
from electra_min.affirmative.t5 import T5
from electra_min.affirmative.t5_files import T5Checkpoint, load_t5
from electra_min.checkpoint import hub
from electra_min.flags import MachineConfig
from electra_min.rtd.cache import code_hash
from electra_min.training.batching import Array, Rows
from electra_min.training.devices import Hardware, builder_hardware

# On a CPU, T5's micro-batch is larger than an encoder's, since each pass reads far more weights.
CPU_TOKENS = 2048

# Given a model, (B, S) ids and their mask, this gives B answers that JSON can hold.
Work = Callable[[T5, Tensor, Tensor], Sequence[Any]]


class FrozenT5:
    def __init__(self, name: str, config: MachineConfig) -> None:
        """The model itself is loaded only when an answer is missing from the cache."""
        checkpoint = T5Checkpoint(name)
        self.name = name
        self.tokenizer = checkpoint.tokenizer
        weights_hash = hub.weights_hash(name)
        self.identity = fingerprint([weights_hash, checkpoint.vocabulary_hash])
        self.cache = config.cache / "t5"
        self.hardware = _hardware(config)

    @cached_property
    def model(self) -> T5:
        return load_t5(self.name).to(self.hardware.device)

    def answers(
        self,
        title: str,
        texts: Sequence[str],
        max_length: int,
        work: Work,
        settings: object,
        beams: int = 1,
    ) -> list[Any]:
        """`work`'s answer for each text. It is reused for as long as `work`'s `settings` stay."""
        code = code_hash(decoding.__name__)
        key = fingerprint([self.identity, self.hardware.precision, max_length, settings, code])
        folder = self.cache / key[:16]
        known = {}
        for path in files_under(folder):
            known.update(read_json(path))
        missing = [text for text in dict.fromkeys(texts) if text not in known]
        if not missing:
            return [known[text] for text in texts]

        rows = self.hardware.in_few_widths(self._encode(title, missing, max_length))
        # Each beam has keys and values of its own, so the beams share a large micro-batch's tokens.
        tokens = self.hardware.micro_batch_tokens
        tokens = max(tokens // beams, min(tokens, CPU_TOKENS))
        micro_batches = list(rows.micro_batches(rows.indices, tokens))
        model = self.model  # It is loaded here, and not by each worker thread.

        def answer(indices: Array) -> None:
            batch = self.hardware.to_device(rows.batch(indices))
            with self.hardware.autocast():
                outputs = work(model, batch["ids"], batch["mask"])
            asked = [missing[n] for n in indices]
            answers = dict(zip(asked, outputs, strict=True))
            # Each micro-batch is saved at once, so an interruption loses only those under way.
            write_json(folder / f"{fingerprint(asked)[:32]}.json", answers)
            known.update(answers)

        self.hardware.run_all(title, answer, micro_batches)
        return [known[text] for text in texts]

    def _encode(self, title: str, texts: list[str], max_length: int) -> Rows:
        encodings = [self.tokenizer.encode(text, max_length=max_length) for text in texts]
        cut = sum(any(encoding.cut) for encoding in encodings)
        if cut:
            say(f"{title}: {cut} of {len(texts)} texts were cut to {max_length} tokens")
        return Rows.of({"ids": encoding.ids} for encoding in encodings)


def _hardware(config: MachineConfig) -> Hardware:
    """--precision fp16 is passed over here, since it may be meant for an encoder."""
    hardware = builder_hardware(config)
    if config.precision in ("fp32", "bf16"):
        hardware = replace(hardware, precision=config.precision)
    tokens = config.micro_batch_tokens or max(CPU_TOKENS, hardware.micro_batch_tokens)
    return replace(hardware, micro_batch_tokens=tokens)


def refuse_fp16(config: MachineConfig) -> None:
    if config.precision == "fp16":
        raise InputError("T5 overflows in fp16. Use --precision bf16 or fp32.")
