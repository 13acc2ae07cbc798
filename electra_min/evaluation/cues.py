"""Score a cue tagger on CD-SCO's dev set, word by word, beside the lexicon."""

from collections.abc import Iterable
from itertools import chain
from typing import Any

import numpy as np

from data_prep.negation.cues import count_cues
from data_prep.sources.cd_sco import cd_sco_path, read_cues
from electra_min.evaluation.metrics import binary_f1
from electra_min.rtd.cue_tagger import CueTagger
from electra_min.settings import Settings


def score_taggers(names: Iterable[str], settings: Settings) -> dict[str, dict[str, Any]]:
    sentences = read_cues(cd_sco_path("dev", settings.sources))
    texts, words = (
        [sentence.text for sentence in sentences],
        [sentence.words for sentence in sentences],
    )
    gold = np.array([span in sentence.cues for sentence in sentences for span in sentence.words])

    def scores(tags: Iterable[bool]) -> dict[str, Any]:
        said = np.fromiter(tags, bool)
        hits = int((gold & said).sum())
        return {
            "sentences": len(sentences),
            "cues": int(gold.sum()),
            "precision": hits / int(said.sum()) if said.any() else None,
            "recall": hits / int(gold.sum()) if gold.any() else None,
            "f1": binary_f1(gold, said),
        }

    lexicon = (
        count_cues(sentence.text[a:b]) > 0 for sentence in sentences for a, b in sentence.words
    )
    tagged = {name: scores(chain(*CueTagger(name, settings).tag(texts, words))) for name in names}
    return tagged | {"the lexicon": scores(lexicon)}
