"""The frozen generator's one pass over the text (section 3.1): batched, cached and resumable."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np
import torch

from data_prep.console import InputError, Progress
from data_prep.examples import Sample
from data_prep.sampling import rank
from data_prep.sources.files import fingerprint, sha256, write_json
from data_prep.sources.reading import read_json
from electra_min.checkpoint import hub
from electra_min.checkpoint.models import Checkpoint
from electra_min.checkpoint.vocabulary import check_fit, load_tokenizer, vocabulary_hash
from electra_min.model.heads import Generator
from electra_min.settings import Settings
from electra_min.tokenizers.wordpiece import WordPiece
from electra_min.training.batching import Rows, to_device
from electra_min.training.devices import builder_hardware
from electra_min.training.encoding import maskable
from electra_min.training.masking import banned_ids, mask_tokens, sample_tokens

FREQUENCY = "frequency"  # no model: draw from the tokens of the neighbouring texts
CHUNK = 256  # texts; the most that an interruption loses
LONGEST = 128  # tokens of a text that the generator reads


class FrozenGenerator:
    """Called with texts, it yields the sampled pieces that differ from each one's own."""

    def __init__(self, settings: Settings) -> None:
        self.name, self.seed = settings.generator, settings.seed
        self.hardware = builder_hardware(settings.device)
        self.device = self.hardware.device
        # Each kind of device draws its own random numbers, and whoever edits the code wants to see the effect.
        code = sha256(Path(__file__), Path(__file__).parents[1] / "training" / "masking.py")
        self.recipe = f"{self.device.type}-{self.hardware.precision}-{code[:12]}"
        self.cache = settings.cache / "samples" / self.recipe
        tokenizer = load_tokenizer(owner := settings.model if self.name == FREQUENCY else self.name)
        if not isinstance(
            tokenizer, WordPiece
        ):  # a BPE piece can be half a character, which no RTD file could hold
            raise InputError(
                f"Samples are WordPieces, and {owner} has none. Name a BERT or ELECTRA --generator."
            )
        self.tokenizer = tokenizer
        self.identity = {
            "weights_sha256": FREQUENCY
            if self.name == FREQUENCY
            else sha256(hub.resolve(self.name, hub.WEIGHTS)),
            "vocabulary_sha256": vocabulary_hash(self.tokenizer),
        }

    @cached_property
    def model(self) -> Generator:
        model = Checkpoint(self.name).generator()
        check_fit(self.name, self.tokenizer, model.config, LONGEST)
        return model.to(self.device)

    def __call__(self, texts: Iterable[str], total: int) -> Iterator[list[Sample]]:
        stream, progress, done = iter(texts), Progress("generator", total), 0
        while chunk := list(islice(stream, CHUNK)):
            path = self.cache / f"{fingerprint([self.identity, self.seed, chunk])[:32]}.json"
            if path.exists():
                progress.done_before += len(chunk)
            else:
                self._corrupt(chunk, path)
            progress.update(done := done + len(chunk))
            yield from (
                [(a, b, piece) for a, b, piece in drawn] for drawn in read_json(path)["samples"]
            )

    @torch.no_grad()
    def _corrupt(self, texts: list[str], path: Path) -> None:
        tokenizer, device = self.tokenizer, self.device
        encodings = [tokenizer.encode(text, max_length=LONGEST) for text in texts]
        rows = Rows.of(
            {"ids": encoding.ids, "maskable": maskable(encoding, tokenizer)}
            for encoding in encodings
        )
        size = len(tokenizer.pieces) if self.name == FREQUENCY else self.model.config.vocab_size
        banned = banned_ids(tokenizer, size).to(device)
        frequency = (
            torch.from_numpy(np.bincount(rows.per_token["ids"], minlength=size))
            .to(device)
            .masked_fill(banned, 0)
        )

        torch.manual_seed(
            rank(self.seed, path.stem)
        )  # a chunk's samples must not depend on what ran before it
        samples: list[list[Sample]] = [[] for _ in texts]
        # A fixed size, not the flag's: it decides which random number goes to which token.
        for indices in rows.micro_batches(
            np.arange(len(rows)), 2048 if device.type == "cpu" else 8192
        ):
            batch = to_device(rows.batch(indices), device)
            masked, chosen = mask_tokens(batch["ids"], batch["maskable"], tokenizer.mask_id)
            if self.name != FREQUENCY:
                with self.hardware.autocast():
                    drawn = sample_tokens(
                        self.model(masked, batch["mask"], chosen=chosen), banned
                    ).tolist()
            else:
                drawn = (
                    frequency.float().multinomial(int(chosen.sum()), True).tolist()
                    if chosen.any()
                    else []
                )
            for (row, position), number in zip(chosen.nonzero().tolist(), drawn, strict=True):
                encoding = encodings[indices[row]]
                if number != encoding.ids[position]:
                    samples[indices[row]].append(
                        (*encoding.offsets[position], tokenizer.pieces[number])
                    )
        write_json(path, {"samples": samples})
