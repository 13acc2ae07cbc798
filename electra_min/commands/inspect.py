"""Look at what models say of your own text.

electra-min inspect --model runs/lama "Berlin is not the capital of Germany."
electra-min inspect --model runs/lama-rte "A man is sleeping." "A person is resting."
electra-min inspect --model runs/balanced --context "Tom has no dog." "Tom has no animal."

A pretrained run gives each word's probability of being replaced. With --context, that is the word
that does not follow from it. A fine-tuned run gives its prediction for a premise and a hypothesis,
and for the three ways to negate them; or for each single sentence, and for its negation. A form
is left out if the rules are unsure how to negate its sentence. An embedder or a reranker
gives its score in the same way, for a query and each text after it.
"""

import os
import re
import shutil
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from data_prep.examples import overlap
from data_prep.files.console import InputError, printable
from data_prep.files.reading import filled, read_lines
from data_prep.negation.connectors import as_inference
from data_prep.negation.negator import opposite
from data_prep.sources.pairs import Pair, label_name
from data_prep.sources.queries import as_query
from electra_min.affirmative.interpretations import interpreter_for
from electra_min.checkpoint.load import check_has_head, loader_for, name_outputs
from electra_min.cli import Command, Styled
from electra_min.evaluation.config import ModelsConfig
from electra_min.flags import COMPUTING, AffirmFlags, flag
from electra_min.inference.matcher import Matcher
from electra_min.inference.predictor import Predictor
from electra_min.processes import require_one_process
from electra_min.tasks.own_files import check_form
from electra_min.training.devices import choose_hardware

WORD = re.compile(r"\w[\w\u0300-\u036f]*(?:['’]\w+)*|\S")
SHADES = (231, 224, 217, 210, 203)  # Among a terminal's 256 colours, these go from white to red.
MARGIN = "   "  # A line of figures begins with its model's number, as in "1: ".


@dataclass(frozen=True, kw_only=True)
class InspectConfig(AffirmFlags, ModelsConfig):
    text: Sequence[str] = flag(
        (), "sentences; for a model of pairs, a premise and a hypothesis", names=["text"], nargs="*"
    )
    file: Path | None = flag(None, "a sentence on each line; for a fine-tuned run, a table of rows")
    context: str | None = flag(
        None, "for a pretrained run, what the sentences should follow from", metavar="TEXT"
    )


@dataclass(frozen=True)
class Sentence:
    text: str
    words: list[str]
    # For each model, this has each word's probability. It is None past --max-length.
    replaced: list[list[float | None]]


@dataclass(frozen=True)
class Answer:
    predicted: str | float  # An embedder or a reranker gives a score, and no probabilities.
    probabilities: dict[str, float]
    truncated: bool


@dataclass(frozen=True)
class InspectedPair:
    form: str  # This says which of the two sentences were negated.
    premise: str
    hypothesis: str
    answers: list[Answer] = field(default_factory=list)  # There is one for each model.


@dataclass(frozen=True)
class Inspection:
    models: Sequence[str]
    sentences: list[Sentence] | None = None
    pairs: list[InspectedPair] | None = None
    context: str | None = None


def main(config: InspectConfig) -> Inspection:
    require_one_process("inspect")
    has_blank = not all(map(str.strip, config.text))
    if bool(config.file) == bool(config.text) or has_blank:
        raise InputError("Give either some text, in quotes, or --file.")
    for name in config.models:
        check_has_head(name)
    backbones = list(map(loader_for(config.port), config.models))
    name_outputs(backbones, config)
    hardware = choose_hardware(replace(config, precision="fp32", plain=True))
    predictors = [config.predictor(backbone, hardware) for backbone in backbones]
    is_tuned = not predictors[0].is_discriminator
    if any(predictor.is_discriminator == is_tuned for predictor in predictors):
        raise InputError(
            "A pretrained and a fine-tuned model answer different questions. Inspect them one by "
            "one."
        )
    if config.context is not None and (is_tuned or not config.context.strip()):
        raise InputError(
            "--context takes some text, and is for a pretrained run. Give a fine-tuned run a "
            "premise and a hypothesis."
        )
    config.check_pair_flags(has_own_pairs=is_tuned and config.file is not None)

    if is_tuned:
        pairs = _read_pairs(config, predictors[0])
        for predictor in predictors:
            _add_answers(pairs, predictor, config)
        return Inspection(config.models, pairs=pairs)
    sentences = _read_sentences(config)
    for predictor in predictors:
        _add_probabilities(sentences, predictor, config.context)
    return Inspection(config.models, sentences=sentences, context=config.context)


def _read_sentences(config: InspectConfig) -> list[Sentence]:
    texts = config.text
    if config.file:
        texts = list(filled(read_lines(config.file)))
    if not texts:
        raise InputError(f"{config.file} has no text.")
    return [Sentence(text, WORD.findall(text), replaced=[]) for text in texts]


def _add_probabilities(
    sentences: list[Sentence], predictor: Predictor, context: str | None
) -> None:
    """A word's probability of being replaced is the highest of its tokens'."""
    # Each sentence is read inside a text, in which it starts at some offset.
    texts = [(sentence.text, 0) for sentence in sentences]
    if context:
        texts = [as_inference(context.strip(), sentence.text) for sentence in sentences]
    encodings = [predictor.encoder.encode(text) for text, _ in texts]
    outputs = predictor.detect(encodings)
    for sentence, (_, offset), encoding, logits in zip(sentences, texts, encodings, outputs):
        spans = [(start - offset, end - offset) for start, end in encoding.offsets]
        tokens = list(zip(spans, logits.sigmoid().tolist()))
        by_word = []
        for word in WORD.finditer(sentence.text):
            in_word = [chance for span, chance in tokens if overlap(span, word.span())]
            by_word.append(max(in_word, default=None))
        sentence.replaced.append(by_word)


def _read_pairs(config: InspectConfig, predictor: Predictor) -> list[InspectedPair]:
    """Each row as it was given, and then with one or both of its sentences negated."""
    single = predictor.reads_single
    is_matcher = isinstance(predictor, Matcher)
    if config.file:
        given = config.reader.texts(config.file, predictor.labels)
    elif (len(config.text) == 2 and not single) or (is_matcher and len(config.text) > 2):
        given = [Pair(config.text[0], text) for text in config.text[1:]]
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


def _add_answers(rows: list[InspectedPair], predictor: Predictor, config: InspectConfig) -> None:
    pairs = [Pair(row.premise, row.hypothesis) for row in rows]
    check_form("The input", pairs, predictor.reads_single)
    if isinstance(predictor, Matcher):
        queries = list(map(as_query, pairs))
        for row, query, [score] in zip(rows, queries, predictor.scores(queries)):
            row.answers.append(Answer(float(score), {}, predictor.was_cut(query)))
        return
    predictor.require_labels()
    interpreter = interpreter_for(config, config, predictor.record)
    if interpreter:  # A run reads its input as it was trained to.
        predictor.interpret = interpreter.add_to
    for row, answer in zip(rows, predictor.classify(pairs)):
        probabilities = dict(zip(predictor.labels, answer["probabilities"].values()))
        row.answers.append(Answer(label_name(answer["label"]), probabilities, answer["truncated"]))


def show(result: Inspection) -> Iterator[str]:
    for number, name in enumerate(result.models, 1):
        yield f"{number}: {name}"
    for pair in result.pairs or ():
        yield f"\n{pair.form.replace('_', ' ')}:"
        yield (
            f"  P: {pair.premise}\n  H: {pair.hypothesis}"
            if pair.hypothesis
            else f"  {pair.premise}"
        )
        for number, answer in enumerate(pair.answers, 1):
            chances = ", ".join(f"{label} {p:.0%}" for label, p in answer.probabilities.items())
            note = "; cut: it did not read all of this row" if answer.truncated else ""
            said = f"{answer.predicted} ({chances})" if chances else f"{answer.predicted:.3f}"
            yield f"  model {number}: {said}{note}"
    if result.sentences:
        if result.context:
            yield f"Context: {result.context}"
            yield "Under each word, the chance that it does not follow from that, in per cent."
        else:
            yield "Under each word, the per cent chance that it was replaced."
        for sentence in result.sentences:
            yield from _sentence_lines(sentence)


def _sentence_lines(sentence: Sentence) -> Iterator[str]:
    """The words, wrapped to the terminal, with a line of figures for each model below them."""
    words = [printable(word).center(3) for word in sentence.words]
    room = shutil.get_terminal_size().columns - len(MARGIN)
    start = 0
    while start < len(words):
        end = start + 1
        while end < len(words) and len(" ".join(words[start : end + 1])) <= room:
            end += 1
        line = words[start:end]
        yield f"\n{MARGIN}" + " ".join(line)
        for number, chances in enumerate(sentence.replaced, 1):
            figures = map(_figure, chances[start:end], map(len, line))
            yield Styled(f"{number}: " + " ".join(figures))
        start = end


def _figure(chance: float | None, width: int) -> str:
    if chance is None:
        return "-".center(width)
    text = f"{100 * chance:.0f}".center(width)
    is_old_console = sys.platform == "win32" and "WT_SESSION" not in os.environ
    if not sys.stdout.isatty() or os.environ.get("NO_COLOR") or is_old_console:
        return text
    shade = SHADES[min(int(chance * len(SHADES)), len(SHADES) - 1)]
    return f"\x1b[38;5;16;48;5;{shade}m{text}\x1b[0m"


# --affirm-file and --affirm-model say where a run's interpretations have moved to.
NOT_FLAGS = ("data_dir", "labels", "affirm", "affirm_prompt", "affirm_layout", "affirm_decoding")
COMMAND = Command(__doc__, InspectConfig, main, show, without=(*COMPUTING, *NOT_FLAGS))
