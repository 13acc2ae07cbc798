"""The cue tagger, which does NegBERT's job (section 3.1): a discriminator trained to tag cues, not replacements."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice
from pathlib import Path

from data_prep.console import InputError
from data_prep.negation.fact import Span
from data_prep.sources import cd_sco
from data_prep.sources.files import fingerprint, sha256, write_json
from data_prep.sources.reading import read_json
from electra_min.checkpoint.models import Checkpoint
from electra_min.checkpoint.run import read_record
from electra_min.checkpoint.vocabulary import load_tokenizer
from electra_min.settings import Settings
from electra_min.training.batching import Rows
from electra_min.training.devices import builder_hardware
from electra_min.training.fast import speed_up
from electra_min.training.inference import predict

CHUNK = 512  # texts; the most that an interruption loses
WORD = re.compile(r"\w+(?:['’-]\w+)*|\S")
STRAIGHT = str.maketrans("‘’“”", "''\"\"")  # CD-SCO has no curly quotes


class CueTagger:
    def __init__(self, name: str, settings: Settings) -> None:
        if read_record(Path(name)).get("settings", {}).get("data") != cd_sco.NAME:
            raise InputError(
                f"{name} is not a cue tagger. Make one with train.py --data {cd_sco.NAME}."
            )
        checkpoint, self.tokenizer = Checkpoint(name), load_tokenizer(name)
        self.model, self.hardware = checkpoint.discriminator(), builder_hardware(settings.device)
        speed_up(self.model, settings, self.hardware)
        self.identity, self.cache = sha256(checkpoint.path, Path(__file__)), settings.cache / "cues"

    def tag(self, texts: Sequence[str], words: Sequence[Sequence[Span]]) -> list[list[bool]]:
        """Which of each text's words are cues: those whose pieces' logits sum to more than 0."""
        longest = self.model.config.longest
        encodings = [
            self.tokenizer.encode(text.translate(STRAIGHT), max_length=longest) for text in texts
        ]
        outputs = predict(
            self.model, Rows.of({"ids": e.ids} for e in encodings), self.hardware, alone=True
        )
        tags = []
        for encoding, logits, spans in zip(encodings, outputs, words, strict=True):
            at = {
                start: logit
                for (start, end), logit in zip(encoding.offsets, logits.tolist(), strict=False)
                if end
            }
            tags.append([sum(at.get(place, 0.0) for place in range(*span)) > 0 for span in spans])
        return tags

    def count(self, texts: Iterable[str]) -> Iterator[int]:
        """Each text's number of cues, cached. Neighbouring words, as in "by no means", are one cue."""
        stream = iter(texts)
        while chunk := list(islice(stream, CHUNK)):
            path = self.cache / f"{fingerprint([self.identity, chunk])[:32]}.json"
            if not path.exists():
                tags = self.tag(
                    chunk, [[word.span() for word in WORD.finditer(text)] for text in chunk]
                )
                write_json(
                    path, {"counts": [sum(is_cue for is_cue, _ in groupby(row)) for row in tags]}
                )
            yield from read_json(path)["counts"]
