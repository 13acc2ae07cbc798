"""Look at what models say of your own text.

electra-min inspect --model runs/lama "Berlin is not the capital of Germany."
electra-min inspect --model runs/lama-rte "A man is sleeping." "A person is resting."
electra-min inspect --model runs/balanced --context "Tom has no dog." "Tom has no animal."

A pretrained run gives each word's probability of being replaced. With --context, that is the word
that does not follow from it. A fine-tuned run gives its prediction for a premise and a hypothesis,
and for the three ways to negate them; or for each single sentence, and for its negation. A form
is left out if the rules are unsure how to negate its sentence.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from torch import Tensor

from data_prep.examples import overlap
from data_prep.files.console import InputError
from data_prep.files.reading import filled, read_lines
from data_prep.negation.connectors import as_inference
from data_prep.negation.negator import opposite
from data_prep.sources.pairs import Pair
from electra_min.checkpoint.backbone import Backbone, NoLabelsError
from electra_min.checkpoint.load import load_backbone, name_outputs
from electra_min.cli import Command
from electra_min.commands.checks import check_has_head, check_pair_flags
from electra_min.commands.inspect_view import Answer, InspectedPair, Inspection, Sentence, show
from electra_min.commands.routes import interpreter_for
from electra_min.evaluation.candidate import reads_single
from electra_min.evaluation.config import ModelsConfig, flags_that_fit
from electra_min.flags import COMPUTING, AffirmFlags, FlagValues, flag
from electra_min.processes import require_one_process
from electra_min.tasks.items import item_tokens
from electra_min.tasks.own_files import check_form
from electra_min.training.batching import Row, Rows
from electra_min.training.devices import choose_hardware
from electra_min.training.inference import predict
from electra_min.training.objectives import Classification, Detection, Objective
from electra_min.training.record import read_record

WORD = re.compile(r"\w[\w\u0300-\u036f]*(?:['’]\w+)*|\S")


@dataclass(frozen=True, kw_only=True)
class InspectConfig(AffirmFlags, ModelsConfig):
    text: Sequence[str] = flag(
        (), "sentences; for a model of pairs, a premise and a hypothesis", names=["text"], nargs="*"
    )
    file: Path | None = flag(None, "a sentence on each line; for a fine-tuned run, a table of rows")
    context: str | None = flag(
        None, "for a pretrained run, what the sentences should follow from", metavar="TEXT"
    )

    @classmethod
    def from_flags(cls, given: FlagValues) -> "InspectConfig":
        inherited = flags_that_fit({**given, "labels": None}) if "file" in given else {}
        return super().from_flags({**inherited, **given})


def main(config: InspectConfig) -> Inspection:
    require_one_process("inspect")
    has_blank = not all(map(str.strip, config.text))
    if bool(config.file) == bool(config.text) or has_blank:
        raise InputError("Give either some text, in quotes, or --file.")
    backbones = list(map(_load, config.models))
    name_outputs(backbones, config)
    is_tuned = bool(backbones[0].labels)
    if any(bool(backbone.labels) != is_tuned for backbone in backbones):
        raise InputError(
            "A pretrained and a fine-tuned model answer different questions. Inspect them one by "
            "one."
        )
    if config.context is not None and (is_tuned or not config.context.strip()):
        raise InputError(
            "--context takes some text, and is for a pretrained run. Give a fine-tuned run a "
            "premise and a hypothesis."
        )
    check_pair_flags(config, has_own_pairs=is_tuned and config.file is not None)

    if is_tuned:
        pairs = _read_pairs(config, backbones[0])
        for backbone in backbones:
            _add_answers(pairs, backbone, config)
        return Inspection(config.models, pairs=pairs)
    sentences = _read_sentences(config)
    for backbone in backbones:
        _add_probabilities(sentences, backbone, config)
    return Inspection(config.models, sentences=sentences, context=config.context)


def _load(name: str) -> Backbone:
    check_has_head(name)
    backbone = load_backbone(name)
    if not (backbone.labels or backbone.has_rtd_head):
        raise NoLabelsError(name)
    if len(backbone.labels) == 1:
        raise InputError(
            f"{name} gives a score, and no label. For its answers, use evaluate.py --file "
            "--predictions."
        )
    return backbone


def _logits(objective: Objective, rows: list[Row], config: InspectConfig) -> list[Tensor]:
    hardware = choose_hardware(replace(config, precision="fp32", plain=True))
    objective.to(hardware.device)
    return predict(objective, Rows.of(rows), hardware)


def _read_sentences(config: InspectConfig) -> list[Sentence]:
    texts = config.text
    if config.file:
        texts = list(filled(read_lines(config.file)))
    if not texts:
        raise InputError(f"{config.file} has no text.")
    return [Sentence(text, WORD.findall(text), replaced=[]) for text in texts]


def _add_probabilities(
    sentences: list[Sentence], backbone: Backbone, config: InspectConfig
) -> None:
    """A word's probability of being replaced is the highest of its tokens'."""
    encoder = config.row_encoder(backbone)
    # Each sentence is read inside a text, in which it starts at some offset.
    texts = [(sentence.text, 0) for sentence in sentences]
    if config.context:
        texts = [as_inference(config.context.strip(), sentence.text) for sentence in sentences]
    encodings = [encoder.encode(text) for text, _ in texts]
    rows: list[Row] = [{"ids": encoding.ids} for encoding in encodings]
    outputs = _logits(Detection(backbone.discriminator()), rows, config)
    for sentence, (_, offset), encoding, logits in zip(sentences, texts, encodings, outputs):
        spans = [(start - offset, end - offset) for start, end in encoding.offsets]
        tokens = list(zip(spans, logits.sigmoid().tolist()))
        by_word = []
        for word in WORD.finditer(sentence.text):
            in_word = [chance for span, chance in tokens if overlap(span, word.span())]
            by_word.append(max(in_word, default=None))
        sentence.replaced.append(by_word)


def _read_pairs(config: InspectConfig, backbone: Backbone) -> list[InspectedPair]:
    """Each row as it was given, and then with one or both of its sentences negated."""
    single = reads_single(backbone)
    if config.file:
        given = config.reader.texts(config.file, backbone.labels)
    elif len(config.text) == 2 and not single:
        given = [Pair(config.text[0], config.text[1])]
    elif single is not False:
        given = [Pair(text, "") for text in config.text]
    else:
        raise InputError(
            f"This model needs two texts, a premise and a hypothesis, not {len(config.text)}."
        )
    pairs = []
    for pair in given:
        not_premise = opposite(pair.premise)
        not_hypothesis = opposite(pair.hypothesis)
        pairs.append(InspectedPair("as_given", pair.premise, pair.hypothesis))
        if not_premise:
            form = "negated_premise" if pair.hypothesis else "negated"
            pairs.append(InspectedPair(form, not_premise, pair.hypothesis))
        if not_hypothesis:
            pairs.append(InspectedPair("negated_hypothesis", pair.premise, not_hypothesis))
        if not_premise and not_hypothesis:
            pairs.append(InspectedPair("both_negated", not_premise, not_hypothesis))
    return pairs


def _add_answers(inspected: list[InspectedPair], backbone: Backbone, config: InspectConfig) -> None:
    pairs = [Pair(pair.premise, pair.hypothesis) for pair in inspected]
    check_form("The input", pairs, reads_single(backbone))
    interpreter = interpreter_for(config, config, read_record(backbone.name))
    if interpreter:  # A run reads its input as it was trained to.
        pairs = interpreter.add_to(pairs)
    encoder = config.row_encoder(backbone)
    rows: list[Row] = [item_tokens(pair, encoder) for pair in pairs]
    outputs = _logits(Classification(backbone.classifier()), rows, config)
    for row, logits, was_cut in zip(inspected, outputs, encoder.were_cut):
        probabilities = dict(zip(backbone.labels, backbone.probabilities(logits).tolist()))
        row.answers.append(Answer(backbone.labels[logits.argmax()], probabilities, was_cut))


# --affirm-file and --affirm-model say where a run's interpretations have moved to.
NOT_FLAGS = ("data_dir", "labels", "affirm", "affirm_prompt", "affirm_layout", "affirm_decoding")
COMMAND = Command(__doc__, InspectConfig, main, show, without=(*COMPUTING, *NOT_FLAGS))
