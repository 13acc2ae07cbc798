"""How often is the word that `inspect --context` marks most the one that was edited?

python tests/benchmarks/marked_word.py --model runs/written

The claims are the unsupported ones of the written corpus's test part in which the paper's alignment
blames one word. That is the rule that labels `--data written`, so it favours a model trained on it.
"""

import argparse
from collections import defaultdict
from statistics import mean

from data_prep.contrast.written import read_items
from data_prep.contrast.written_nli import marked_claims
from data_prep.examples import overlap
from data_prep.negation.alignment import LOOKAHEAD
from data_prep.negation.connectors import as_inference
from electra_min.checkpoint.load import load_backbone
from electra_min.commands.inspect import WORD, InspectConfig
from electra_min.training.devices import choose_hardware


def edited_claims(part):
    for item in read_items(part):
        for premise, (claim, spans) in marked_claims(item, LOOKAHEAD):
            if len(spans) == 1:
                yield premise, claim, spans[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", required=True, help="a pretrained run")
    parser.add_argument("--part", default="test", choices=["selection", "test"])
    flags = parser.parse_args()
    config = InspectConfig.from_flags({"models": [flags.model]})
    predictor = config.predictor(load_backbone(flags.model), choose_hardware(config))

    rows = list(edited_claims(flags.part))
    texts = [as_inference(premise, claim) for premise, claim, _ in rows]
    encodings = [predictor.encoder.encode(text) for text, _ in texts]
    outputs = predictor.detect(encodings)

    scores = defaultdict(list)
    for row, (_, offset), encoding, logits in zip(rows, texts, encodings, outputs):
        premise, claim, edit = row
        spans = [(start - offset, end - offset) for start, end in encoding.offsets]
        in_claim = [pair for pair in zip(logits.tolist(), spans) if 0 <= pair[1][0] < len(claim)]
        logit, span = max(in_claim)
        words = [word for word in WORD.finditer(claim) if word[0][0].isalnum()]
        known = set(WORD.findall(premise.lower()))
        new = [word for word in words if word[0].lower() not in known] or words
        scores["a random word"].append(mean(overlap(word.span(), edit) for word in words))
        scores["a random new word"].append(mean(overlap(word.span(), edit) for word in new))
        scores["the word marked most"].append(overlap(span, edit))
        scores["the same, if above a half"].append(overlap(span, edit) and logit > 0)

    print(f"Of {len(rows):,} rows, the edited word is")
    for measure, hits in scores.items():
        print(f"  {measure}: {mean(hits):.1%}")


if __name__ == "__main__":
    main()
