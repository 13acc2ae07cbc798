"""What `finetune.py` and `evaluate.py` do for afin and large-afin, the tasks of T5-HB."""

import random
from collections.abc import Iterator
from dataclasses import dataclass, replace

from data_prep.files.console import InputError
from data_prep.negation.wider_cues import without_not
from electra_min.affirmative.quality import Control, chrf, describe, load_judge, verdict
from electra_min.affirmative.runner import refuse_fp16
from electra_min.affirmative.t5_hb import train_t5_hb
from electra_min.affirmative.writers import T5Writer
from electra_min.cli import Command
from electra_min.commands.checks import (
    check_evaluate_flags,
    check_finetune_flags,
    refuse_verdict_flags,
)
from electra_min.evaluation.config import EvaluateConfig
from electra_min.evaluation.sets import read_scored_file
from electra_min.flags import AffirmFlags
from electra_min.output import table
from electra_min.processes import rank_zero_first, require_one_process
from electra_min.results import Finetuning
from electra_min.tasks.config import FinetuneConfig
from electra_min.tasks.data import read_task_data
from electra_min.tasks.table import TASKS
from electra_min.training.record import Scores, read_record
from electra_min.training.run import Run

EXAMPLES_SHOWN = 10


def train(config: FinetuneConfig) -> Finetuning:
    check_finetune_flags(config)
    refuse_fp16(config)
    if config.compile:
        raise InputError("--compile is for the encoders. T5 runs without it.")
    run = Run(config)
    data = read_task_data(config)
    if config.blend:
        with rank_zero_first():
            afin = TASKS["afin"].read_split("train", config.sources)
        files = {**data.files, "blended file": afin.path}
        data = replace(data, train=data.train + afin.pairs, files=files)
    result = train_t5_hb(data, run)
    return Finetuning.of(run, len(data.train), result)


@dataclass(frozen=True)
class Example:
    sentence: str
    reference: str
    outputs: list[str]  # There is one for each model.


@dataclass(frozen=True)
class Scored:
    set: str
    interpreters: Scores
    judge: Control | None
    examples: list[Example]


def score(config: EvaluateConfig) -> Scored:
    """Score each T5, beside two baselines that need no model and the references themselves."""
    refuse_verdict_flags(config)
    check_evaluate_flags(config)
    require_one_process("Scoring a T5")
    of_a_reader = (config.predictions, config.overlaps, config.affirm_model, config.affirm_file)
    if any(of_a_reader) or config.affirm == "none":
        raise InputError(
            "A T5 is named by --model, and scored without --predictions or --overlaps. "
            "For all its outputs, use electra-min affirm."
        )
    assert config.task
    set_name, file = read_scored_file(config, TASKS[config.task])
    sentences = [pair.premise for pair in file.pairs]
    references = [pair.hypothesis for pair in file.pairs]
    writers = []
    for name in config.models:
        record = read_record(name)
        decoding = config.affirm_decoding or (record and record.config(AffirmFlags).affirm_decoding)
        flags = replace(config, affirm=config.affirm or "hb", affirm_model=name)
        writers.append(T5Writer(replace(flags, affirm_decoding=decoding or None), config))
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
    return Scored(set_name, scores, control, examples)


def show_scored(result: Scored) -> Iterator[str]:
    yield "Picked at random:"
    for example in result.examples:
        yield f"\n{example.sentence}\n  reference: {example.reference}"
        for output in example.outputs:
            yield f"  output:    {output}"
    yield f"\n{table(result.interpreters, result.set)}"
    if result.judge:
        yield f"\n{verdict(result.judge)}"


TRAIN = Command(__doc__, FinetuneConfig, train, Finetuning.show)
SCORE = Command(__doc__, EvaluateConfig, score, show_scored)
