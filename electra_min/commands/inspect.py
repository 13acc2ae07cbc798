"""Look at what models say of your own text.

electra-min inspect --model runs/lama "Berlin is not the capital of Germany."
electra-min inspect --model runs/lama-rte "A man is sleeping." "A person is resting."

A pretrained run gives each word's probability of being replaced. A fine-tuned run gives its prediction for a premise
and a hypothesis, and for their three negated forms.
"""

import argparse
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from data_prep.console import InputError
from data_prep.negation.rule import negate
from data_prep.sources.negated_nli import Triplet
from data_prep.sources.own_pairs import PairReader
from data_prep.sources.pairs import Pair
from data_prep.sources.reading import read_lines
from electra_min import processes
from electra_min.affirmative.interpretations import interpreters_for
from electra_min.checkpoint.models import CHOICE_HEAD, SIMILARITY_HEAD, Checkpoint
from electra_min.checkpoint.run import length_for, read_record
from electra_min.checkpoint.vocabulary import check_fit, load_tokenizer
from electra_min.commands import flags
from electra_min.commands.inspect_view import show as show
from electra_min.commands.output import Result
from electra_min.model.heads import Classifier, Discriminator, Model
from electra_min.settings import Settings
from electra_min.tasks.items import ItemEncoder
from electra_min.tokenizers import Tokenizer
from electra_min.training.batching import Row, Rows
from electra_min.training.devices import choose_hardware
from electra_min.training.inference import predict

WORD = re.compile(r"\w[\w\u0300-\u036f]*(?:['’]\w+)*|\S")


def parser() -> argparse.ArgumentParser:
    parser = flags.make_parser(__doc__, "device", "cache_dir", "max_length", max_length=None)
    help = "a run, or a hub name or folder; repeat it to see models side by side"
    parser.add_argument(
        "--model", required=True, action="append", dest="models", metavar="MODEL", help=help
    )
    parser.add_argument(
        "text", nargs="*", help="sentences; for a fine-tuned run, a premise and a hypothesis"
    )
    parser.add_argument(
        "--file", type=Path, help="a sentence on each line; for a fine-tuned run, a file of pairs"
    )
    flags.add_pair_flags(parser, labels=False)
    return parser


def main(args: argparse.Namespace) -> Result:
    processes.require_one("inspect")
    settings = flags.settings_from(args)
    if bool(args.file) == bool(args.text) or not all(text.strip() for text in args.text):
        raise InputError("Give either some text, in quotes, or --file.")
    models = [_load(name) for name in args.models]
    if len({type(model) for model in models}) > 1:
        raise InputError(
            "A pretrained and a fine-tuned model answer different questions. Inspect them one by one."
        )
    tuned = isinstance(models[0], Classifier)
    reader = flags.pair_reader(args, tuned and bool(args.file))
    found = _pairs(args, models, settings, reader) if tuned else _sentences(args, models, settings)
    return {"models": args.models} | found


def _load(name: str) -> Model:
    checkpoint = Checkpoint(name)
    if not (checkpoint.has(Classifier) or checkpoint.has(Discriminator)):
        raise InputError(
            f"{name} has no RTD or classification head. Train one with train.py or finetune.py."
        )
    if checkpoint.config.labels in (CHOICE_HEAD, SIMILARITY_HEAD):
        raise InputError(
            f"{name} gives a score, and no label. For its answers, use evaluate.py --file --predictions."
        )
    return checkpoint.classifier() if checkpoint.has(Classifier) else checkpoint.discriminator()


def _tokenizer(name: str, model: Model, max_length: int | None) -> tuple[Tokenizer, int]:
    max_length = length_for(read_record(Path(name)), max_length)
    check_fit(name, tokenizer := load_tokenizer(name), model.config, max_length)
    return tokenizer, max_length


def _run(model: Model, rows: Iterable[Row], settings: Settings) -> list[torch.Tensor]:
    hardware = choose_hardware(replace(settings, precision="fp32", plain=True))
    return predict(model.to(hardware.device), Rows.of(rows), hardware)


def _sentences(args: argparse.Namespace, models: list[Model], settings: Settings) -> Result:
    texts = args.text or [line.strip() for line in read_lines(args.file) if line.strip()]
    if not texts:
        raise InputError(f"{args.file} has no text.")
    found = [{"text": text, "words": WORD.findall(text), "replaced": []} for text in texts]
    for name, model in zip(args.models, models, strict=True):
        tokenizer, max_length = _tokenizer(name, model, args.max_length)
        encodings = [tokenizer.encode(text, max_length=max_length) for text in texts]
        outputs = _run(model, ({"ids": encoding.ids} for encoding in encodings), settings)
        for row, encoding, logits in zip(found, encodings, outputs, strict=True):
            tokens = list(zip(encoding.offsets, logits.sigmoid().tolist(), strict=False))
            row["replaced"].append([  # a word's is the highest of its pieces'; None past --max-length
                max((chance for (a, b), chance in tokens if a < word.end() and word.start() < b), default=None)
                for word in WORD.finditer(row["text"])
            ])  # fmt: skip
    return {"sentences": found}


def _pairs(
    args: argparse.Namespace, models: list[Model], settings: Settings, reader: PairReader
) -> Result:
    if args.text and len(args.text) != 2:
        raise InputError(
            f"A fine-tuned model needs two texts, a premise and a hypothesis, not {len(args.text)}."
        )
    pairs = (
        [args.text]
        if args.text
        else [(pair.premise, pair.hypothesis) for pair in reader.texts(args.file)]
    )
    found: list[dict[str, Any]] = []
    for premise, hypothesis in pairs:
        not_premise, not_hypothesis = _negated(premise), _negated(hypothesis)
        forms = (
            (premise, hypothesis),
            (not_premise, hypothesis),
            (premise, not_hypothesis),
            (not_premise, not_hypothesis),
        )
        for form, (first, second) in zip(("as_given", *Triplet._fields), forms, strict=True):
            found.append({"form": form, "premise": first, "hypothesis": second, "answers": []})
    plain = [Pair(row["premise"], row["hypothesis"], "") for row in found]
    for name, model in zip(args.models, models, strict=True):
        tokenizer, max_length = _tokenizer(name, model, args.max_length)
        [interpreter] = interpreters_for(
            {}, settings, [read_record(Path(name))]
        )  # a run reads as it was trained to
        encoders = [
            ItemEncoder(tokenizer, max_length) for _ in plain
        ]  # each counts its own row's losses
        rows = map(
            ItemEncoder.tokens, encoders, interpreter.add_to(plain) if interpreter else plain
        )
        for row, encoder, logits in zip(found, encoders, _run(model, rows, settings), strict=True):
            chances = dict(zip(model.config.labels, logits.softmax(-1).tolist(), strict=True))
            predicted, cut = model.config.labels[logits.argmax()], encoder.truncated["rows"] > 0
            row["answers"].append(
                {"predicted": predicted, "probabilities": chances, "truncated": cut}
            )
    return {"pairs": found}


def _negated(sentence: str) -> str:
    """By the rule, which needs a capital and a full stop; where it is unsure, by a phrase that is always right."""
    sentence = sentence.strip()
    fact = negate(sentence[0].upper() + sentence[1:] + ("." if sentence[-1].isalnum() else ""))
    if fact:
        return fact.negated.text
    return "It is not true that " + re.sub(
        r"^(A|An|The|There|It|He|She|They|We)\b", lambda m: m[0].lower(), sentence
    )
