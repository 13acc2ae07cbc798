"""The cue tagger, which does the job of the paper's NegBERT (section 3.1).

It is a discriminator that was trained to tag negation cues, in the place of replaced words.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from data_prep.examples import Example, Span
from data_prep.files.console import InputError
from data_prep.sources import cd_sco
from data_prep.sources.catalog import split_path
from electra_min.checkpoint.load import load_backbone
from electra_min.flags import MachineConfig
from electra_min.inference.predictor import Predictor
from electra_min.rtd.cache import cached_chunks, code_hash
from electra_min.rtd.data_cache import Recipe
from electra_min.training.devices import builder_hardware
from electra_min.training.record import read_record

CHUNK = 512  # This many texts are tagged, and cached, together.
WORD = re.compile(r"\w+(?:['’-]\w+)*|\S")
STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")  # The training data has no curly ones.


def cue_recipe(config: MachineConfig) -> Recipe:
    """The data that trains a tagger: sentences in which the negation cues count as replaced."""
    path = split_path("cd-sco", "train", config.sources)
    rows = []
    for sentence in cd_sco.read_cues(path):
        rows.append(Example(sentence.text, cd_sco.NAME, replaced=tuple(sentence.cues)))
    return Recipe(cd_sco.NAME, lambda tally: rows, [path])


def is_cue_tagger(name: str) -> bool:
    record = read_record(name)
    return record is not None and record.settings.get("data") == cd_sco.NAME


class CueTagger:
    def __init__(self, name: str, config: MachineConfig) -> None:
        if not is_cue_tagger(name):
            raise InputError(f"{name} is not a cue tagger. Make one with train.py --data cd-sco.")
        backbone = load_backbone(name)
        self.predictor = Predictor(backbone, builder_hardware(config), backbone.longest)
        self.identity = backbone.weights_hash(self.predictor.model)
        self.cache = config.cache / "cues" / code_hash(__name__)

    def tag(self, texts: Sequence[str], words: Sequence[Sequence[Span]]) -> list[list[bool]]:
        """Which of each text's words are cues: those whose tokens' logits sum to more than 0."""
        straight = [text.translate(STRAIGHT_QUOTES) for text in texts]
        encodings = list(map(self.predictor.encoder.encode, straight))
        outputs = self.predictor.detect(encodings)
        tags = []
        for text, encoding, logits, spans in zip(texts, encodings, outputs, words):
            by_character = [0.0] * len(text)  # Each token's logit stands at its last character.
            for (_, end), logit in zip(encoding.offsets, logits.tolist()):
                if end:
                    by_character[end - 1] = logit
            tags.append([sum(by_character[start:end]) > 0 for start, end in spans])
        return tags

    def count(self, texts: Iterable[str]) -> Iterator[int]:
        """Each text's number of cues. Neighbouring words, as in "by no means", are one cue."""

        def count_in(chunk: list[str], _: str) -> list[int]:
            words = [list(map(re.Match.span, WORD.finditer(text))) for text in chunk]
            counts = []
            for tags in self.tag(chunk, words):
                counts.append(sum(is_cue for is_cue, _ in groupby(tags)))
            return counts

        return cached_chunks("cues", texts, 0, CHUNK, self.cache, [self.identity], count_in)
