"""Scores over tokens: a discriminator's on its held-out RTD data, and a cue tagger's on CD-SCO."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from data_prep.negation.cues import count_cues
from data_prep.sources.catalog import split_path
from data_prep.sources.cd_sco import read_cues
from electra_min.evaluation.metrics import auc, binary_f1, classification_scores
from electra_min.flags import MachineConfig
from electra_min.inference.logits import predict
from electra_min.output import table
from electra_min.rtd.cue_tagger import CueTagger
from electra_min.rtd.rows import RtdRows
from electra_min.training.batching import Rows
from electra_min.training.devices import Hardware
from electra_min.training.objectives import Objective
from electra_min.training.record import Scores


def score_detection(objective: Objective, data: RtdRows, hardware: Hardware) -> Scores:
    """F1 and AUC over tokens, for each source and for all.

    Beside them is the AUC of a baseline that knows only how often each id is replaced. The
    balanced accuracy is over rows: a row counts as false if any of its tokens is marked.
    """
    rows = data.held_out
    if not len(rows):
        return {}
    logits = pad_sequence(predict(objective, rows, hardware), batch_first=True)
    logits = logits[:, : rows.lengths.max()]  # (B, T); a GPU's batches may have been wider.
    batch = rows.batch(rows.indices)
    # [CLS] and [SEP] are left out, since they would be free points.
    is_inner = F.pad(batch["mask"][:, 2:], (1, 1))
    rates = replacement_rates(data.train)
    is_false = batch["replaced"].bool().any(1)
    seems_false = ((logits > 0) & is_inner).any(1)

    members = {}
    for source in sorted(data.sources):
        members[source] = batch["source"] == data.sources[source]
    members["all"] = batch["source"] >= 0
    scores = {}
    for source, is_member in members.items():
        tokens = is_inner & is_member[:, None]
        gold = batch["replaced"][tokens].bool().numpy()
        predicted = logits[tokens].numpy()
        if is_member.any():
            scores[source] = {
                "rows": int(is_member.sum()),
                "tokens": len(gold),
                "replaced": int(gold.sum()),
                "f1": binary_f1(gold, predicted > 0),
                "auc": auc(gold, predicted),
                "baseline_auc": auc(gold, rates[batch["ids"][tokens]].numpy()),
                "row_balanced_accuracy": _balanced(is_false[is_member], seems_false[is_member]),
            }
    return scores


def _balanced(gold: Tensor, predicted: Tensor) -> float | None:
    """It is None unless there are both true and false rows."""
    if gold.all() or not gold.any():
        return None
    return classification_scores(gold.long().numpy(), predicted.long().numpy())["balanced_accuracy"]


def replacement_rates(rows: Rows) -> Tensor:
    """How often each id is replaced in these rows. A rare id leans towards the overall rate."""
    size = int(rows.per_token["ids"].max()) + 1
    seen = torch.zeros(size).double()
    replaced = seen.clone()
    for indices in rows.micro_batches(rows.indices, 2**18):
        batch = rows.batch(indices)
        seen += batch["ids"][batch["mask"]].bincount(minlength=size)
        replaced += batch["ids"][batch["replaced"] > 0].bincount(minlength=size)
    overall = replaced.sum() / seen.sum()
    return (replaced + overall) / (seen + 1)


@dataclass(frozen=True)
class TaggerScores:
    taggers: Scores

    def show(self) -> Iterator[str]:
        yield table(self.taggers, "cue words of CD-SCO's dev set")


def score_taggers(names: Iterable[str], config: MachineConfig) -> TaggerScores:
    """Word by word, beside the lexicon."""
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
    return TaggerScores(scores)
