"""Score cue taggers on CD-SCO's dev set, word by word, beside the lexicon."""

from collections.abc import Iterable

import numpy as np

from data_prep.negation.cues import count_cues
from data_prep.sources.catalog import split_path
from data_prep.sources.cd_sco import read_cues
from electra_min.evaluation.metrics import binary_f1
from electra_min.flags import MachineConfig
from electra_min.rtd.cue_tagger import CueTagger
from electra_min.training.record import Scores


def score_taggers(names: Iterable[str], config: MachineConfig) -> Scores:
    sentences = read_cues(split_path("cd-sco", "dev", config.sources))
    is_cue = []
    by_lexicon = []
    for sentence in sentences:
        for start, end in sentence.words:
            is_cue.append((start, end) in sentence.cues)
            by_lexicon.append(count_cues(sentence.text[start:end]) > 0)
    texts = [sentence.text for sentence in sentences]
    words = [sentence.words for sentence in sentences]
    tags = {}
    for name in names:
        tags[name] = np.concatenate(CueTagger(name, config).tag(texts, words))
    tags["the lexicon"] = np.array(by_lexicon)

    gold = np.array(is_cue)
    scores = {}
    for name, predicted in tags.items():
        scores[name] = {
            "sentences": len(sentences),
            "cues": sum(is_cue),
            "precision": float(gold[predicted].mean()) if predicted.any() else None,
            "recall": float(predicted[gold].mean()) if gold.any() else None,
            "f1": binary_f1(gold, predicted),
        }
    return scores
