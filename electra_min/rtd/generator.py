"""The generator's pass: a frozen masked language model corrupts each text once (section 3.1)."""

from collections.abc import Iterable, Iterator
from functools import cached_property

import torch

from data_prep.examples import Sample
from data_prep.sampling import stable_hash
from electra_min.checkpoint.load import FREQUENCY, GeneratorFiles
from electra_min.flags import MachineConfig
from electra_min.model.heads import Generator
from electra_min.rtd.cache import cached_chunks, code_hash
from electra_min.rtd.masking import banned_ids, mask_tokens, sample_tokens
from electra_min.training.batching import Rows
from electra_min.training.devices import builder_hardware
from electra_min.training.encoding import maskable

CHUNK = 256  # This many texts are corrupted, and cached, together.
LONGEST = 128  # The generator reads this many tokens of a text.


class FrozenGenerator:
    def __init__(self, files: GeneratorFiles, seed: int, config: MachineConfig) -> None:
        self.files = files
        self.tokenizer = files.tokenizer
        self.seed = seed
        self.hardware = builder_hardware(config)
        # Another device, another precision or an edit of the code would give other samples.
        version = f"{self.hardware.device.type}-{self.hardware.precision}-{code_hash(__name__)}"
        self.cache = config.cache / "samples" / version

    @cached_property
    def model(self) -> Generator:
        return self.files.load(LONGEST).to(self.hardware.device).eval()

    def __call__(self, texts: Iterable[str], total: int) -> Iterator[list[Sample]]:
        """Each text's samples. `corrupt` is called on each chunk that the cache does not have."""
        key = [self.files.hashes, self.seed]
        return cached_chunks("generator", texts, total, CHUNK, self.cache, key, self.corrupt)

    @torch.no_grad()
    def corrupt(self, texts: list[str], chunk_name: str) -> list[list[Sample]]:
        tokenizer = self.tokenizer
        encodings = [tokenizer.encode(text, max_length=LONGEST) for text in texts]
        rows = Rows.of(
            {"ids": encoding.ids, "maskable": maskable(encoding, tokenizer)}
            for encoding in encodings
        )
        rows = self.hardware.in_few_widths(rows)
        has_model = self.files.name != FREQUENCY
        size = self.model.config.vocab_size if has_model else len(tokenizer.pieces)
        banned = banned_ids(tokenizer, size).to(self.hardware.device)
        # The samples must depend neither on the chunks before this one nor on --micro-batch-tokens.
        torch.manual_seed(stable_hash(self.seed, chunk_name))
        micro_batch_tokens = 1024 if banned.is_cpu else 8192

        samples: list[list[Sample]] = [[] for _ in texts]
        for indices in rows.micro_batches(rows.indices, micro_batch_tokens):
            batch = self.hardware.to_device(rows.batch(indices))
            masked, chosen = mask_tokens(batch["ids"], batch["maskable"], tokenizer.mask_id)
            if not chosen.any():
                continue
            if has_model:
                with self.hardware.autocast():
                    logits = self.model(masked, batch["mask"], chosen=chosen)
                drawn = sample_tokens(logits, banned)
            else:  # Draw each token as often as it occurs in this chunk.
                counts = torch.tensor(rows.per_token["ids"]).bincount(minlength=size)
                weights = counts.masked_fill(banned.cpu(), 0).float()
                drawn = weights.multinomial(int(chosen.sum()), replacement=True)

            places = chosen.nonzero().tolist()
            for (row, position), new_id in zip(places, drawn.tolist()):
                encoding = encodings[indices[row]]
                if new_id != encoding.ids[position]:  # To draw the same token replaces nothing.
                    start, end = encoding.offsets[position]
                    samples[indices[row]].append((start, end, tokenizer.pieces[new_id]))
        return samples
