"""What `electra-min affirm`, and `evaluate.py` on a T5, find out and report."""

import random
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from data_prep.files.console import InputError
from data_prep.negation.wider_cues import without_not
from data_prep.sources.negated_nli import read_triplets
from data_prep.sources.nlu import with_new_sentences
from data_prep.sources.pairs import NLI_TASKS, negated_in
from electra_min.affirmative.interpretations import default_layout, texts_to_rewrite
from electra_min.affirmative.quality import Control, Judge, chrf, describe, load_judge, verdict
from electra_min.affirmative.writers import T5Writer
from electra_min.evaluation.config import EvaluateConfig
from electra_min.evaluation.sets import read_scored_file
from electra_min.flags import AffirmFlags
from electra_min.output import Measures, table
from electra_min.processes import require_one_process
from electra_min.tasks.own_files import split_off_tenth
from electra_min.tasks.table import TASKS
from electra_min.tasks.task import Task
from electra_min.training.record import Scores, read_record

EXAMPLES_SHOWN = 10


@dataclass(frozen=True)
class Rewritten:
    sentence: str
    interpretation: str
    meaning_kept: bool | None


@dataclass(frozen=True)
class TextRow:
    text: str
    interpretations: list[Rewritten]  # There is one for each of the text's negated sentences.


@dataclass(frozen=True)
class Affirmed:
    method: str
    model: str
    texts: int
    scores: Measures
    judge: Control | None
    # The result has either the rows, or the file that they were written to.
    rows: list[TextRow] | None = None
    out: Path | None = None

    def show(self) -> Iterator[str]:
        if self.out:
            yield f"Wrote {self.texts:,} rows to {self.out}\n"
        for row in self.rows or []:
            yield row.text
            for rewritten in row.interpretations:
                yield f"  -> {rewritten.interpretation or '(the model said nothing)'}"
            if not row.interpretations:
                yield "  -> (no cue, so it is left as it is)"
            yield ""
        yield table({self.method: self.scores}, self.model)
        if self.judge:
            yield f"\n{verdict(self.judge)}"


def affirm(texts: list[str], writer: T5Writer, judge: Judge | None) -> Affirmed:
    """Rewrite the texts' negated sentences, and measure how well that went."""
    sentences = negated_in(texts)
    outputs = writer(sentences)
    kept = judge.keeps_meaning(sentences, outputs) if judge else [None] * len(sentences)
    rewritten = dict(zip(sentences, map(Rewritten, sentences, outputs, kept)))
    rows = []
    for text in texts:
        rows.append(TextRow(text, [rewritten[sentence] for sentence in negated_in([text])]))
    scores = describe(sentences, outputs, judge)
    control = judge.control(sentences) if judge and sentences else None
    return Affirmed(writer.title, writer.name, len(texts), scores, control, rows)


@dataclass(frozen=True)
class Missing:
    texts: int  # The task needs an interpretation of this many in all.
    missing: list[str]
    out: Path | None = None

    def show(self) -> Iterator[str]:
        if not self.out:
            yield from (" ".join(text.split()) for text in self.missing)


def needed_texts(task: Task, layout: str | None, data_dir: Path) -> list[str]:
    """All the texts that --affirm rewrites in training and in scoring on this task."""
    pairs = task.read_split("train", data_dir).pairs + task.read_split("dev", data_dir).pairs
    with suppress(InputError):  # Few tasks have a test set.
        pairs += task.read_split("test", data_dir).pairs
    if task.name in NLI_TASKS:
        pairs += chain(*read_triplets(task.name, data_dir))
    texts: list[str] = []
    for pair in pairs:
        texts += texts_to_rewrite(pair, layout or default_layout(task.name))
    return list(dict.fromkeys(texts))


@dataclass(frozen=True)
class Example:
    sentence: str
    reference: str
    outputs: list[str]  # There is one for each model.


@dataclass(frozen=True)
class T5Scores:
    set: str
    interpreters: Scores
    judge: Control | None
    examples: list[Example]

    def show(self) -> Iterator[str]:
        yield "Picked at random:"
        for example in self.examples:
            yield f"\n{example.sentence}\n  reference: {example.reference}"
            for output in example.outputs:
                yield f"  output:    {output}"
        yield f"\n{table(self.interpreters, self.set)}"
        if self.judge:
            yield f"\n{verdict(self.judge)}"


def score_t5s(config: EvaluateConfig) -> T5Scores:
    """Score each T5, beside two baselines that need no model and the references themselves."""
    require_one_process("Scoring a T5")
    task = TASKS[str(config.task)]
    set_name, file = read_scored_file(config, task)
    if not config.file:
        file = with_new_sentences(file, task.read_split("train", config.sources).pairs)
    elif config.only_tenth:
        train, _ = split_off_tenth(task.read(config.file))
        file = with_new_sentences(file, train.pairs)
    sentences = [pair.premise for pair in file.pairs]
    references = [pair.hypothesis for pair in file.pairs]
    writers = []
    for name in config.models:
        flags = replace(config, affirm=config.affirm or "hb", affirm_model=name)
        record = read_record(name)
        if record and not config.affirm_decoding:
            flags = replace(flags, affirm_decoding=record.config(AffirmFlags).affirm_decoding)
        writers.append(T5Writer(flags, config))
    judge = load_judge(config.judge, config)

    outputs = {writer.name: writer(sentences) for writer in writers}
    compared = {
        **outputs,
        "copying the input": sentences,
        'deleting "not"': list(map(without_not, sentences)),
        "the references": references,
    }
    scores = {}
    for name, texts in compared.items():
        scores[name] = {"chrf": chrf(texts, references), **describe(sentences, texts, judge)}

    examples = []
    count = min(EXAMPLES_SHOWN, len(sentences))
    for n in random.Random(0).sample(range(len(sentences)), count):
        written = [texts[n] for texts in outputs.values()]
        examples.append(Example(sentences[n], references[n], written))
    control = judge.control(sentences) if judge else None
    return T5Scores(set_name, scores, control, examples)
