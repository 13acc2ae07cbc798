"""Score fine-tuned models on their task's dev set and negated set (Bhattarai and Erk, Tables 6 and 7), and audit them.

python evaluate.py --model runs/lama-rte
python evaluate.py --model runs/base-rte --model runs/lama-rte

--task, --neutral and the data and cache folders default to those that the first model was fine-tuned with;
--max-length and the --affirm flags to each model's own.
"""

import argparse
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from data_prep.console import InputError, say
from data_prep.sources import cd_sco
from data_prep.sources.files import sha256
from data_prep.sources.negated_nli import SPLITS
from data_prep.sources.pairs import NLI_TASKS
from electra_min.affirmative.interpretations import interpreters_for
from electra_min.checkpoint.run import read_record
from electra_min.commands import flags, helper_scores
from electra_min.commands.affirm_flags import add_affirm_flags, add_judge_flag
from electra_min.commands.audit_tables import show
from electra_min.commands.output import Result, execute
from electra_min.evaluation.audit import Answers, compare
from electra_min.evaluation.candidate import Candidate, common_labels
from electra_min.evaluation.overlaps import count_overlaps
from electra_min.evaluation.predictions import (
    check_predictions_file,
    prediction_rows,
    write_predictions,
)
from electra_min.evaluation.seeds import over_seeds
from electra_min.processes import first_goes_first, is_first, on_first
from electra_min.tasks.sets import NEUTRAL_RULES, probe_set, scoring_sets
from electra_min.tasks.table import TASKS, is_for_t5
from electra_min.training.devices import choose_hardware


def parser() -> argparse.ArgumentParser:
    parser = flags.make_parser(
        __doc__, "data_dir", "cache_dir", "device", *flags.RUNNING, max_length=None
    )
    models = "a fine-tuned run, or a classifier's hub name or folder; repeat it to compare others with the first"
    parser.add_argument(
        "--model", required=True, action="append", dest="models", metavar="MODEL", help=models
    )
    what = parser.add_mutually_exclusive_group()
    what.add_argument("--task", type=str.lower, choices=[*TASKS, cd_sco.NAME], help="a named task")
    what.add_argument(
        "--file", type=Path, help="score your own file; pairs without labels get predictions"
    )
    flags.add_pair_flags(parser)
    parser.add_argument(
        "--split", choices=SPLITS, default="held-out", help="the negated rows (default: held-out)"
    )
    parser.add_argument(
        "--test", action="store_true", help="score CondaQA's or AFIN's test set, in dev's place"
    )
    parser.add_argument(
        "--probes", action="store_true", help="also score the probes, for each kind of negation"
    )
    parser.add_argument(
        "--dev-rows", type=int, help="score at most this many rows of the task's dev set"
    )
    parser.add_argument(
        "--neutral", choices=("keep", *NEUTRAL_RULES), help="what to do with the neutral rows"
    )
    parser.add_argument(
        "--predictions", type=Path, help="write each row's prediction to this .jsonl or .csv file"
    )
    parser.add_argument(
        "--overlaps",
        action="store_true",
        help="count the rows that occur in each run's training data",
    )
    add_affirm_flags(parser, "none")
    add_judge_flag(parser)
    return parser


def main(args: argparse.Namespace) -> Result:
    if args.predictions:
        check_predictions_file(args.predictions)

    # The first model decides the task, the folders and the order of the labels.
    record = read_record(Path(args.models[0]))
    trained = record.get("settings", {})
    task = args.task or trained.get("task")
    if trained.get("dev") and not (args.file or args.task or args.test):
        args.file = Path(trained["dev"])
        if args.file.is_file() and sha256(args.file) != record["inputs"].get("dev file"):
            say(f"{args.file} has changed since {args.models[0]} was trained")
        args.columns, args.labels = (
            args.columns or trained.get("columns"),
            args.labels or trained.get("labels"),
        )
    reader = flags.pair_reader(args, bool(args.file) and task in (None, *NLI_TASKS))
    for name in ("data_dir", "cache_dir"):
        if not getattr(args, name) and trained.get(name) and Path(trained[name]).is_dir():
            setattr(args, name, Path(trained[name]))
    settings = flags.settings_from(args)
    if args.probes and (task not in (None, *NLI_TASKS) or trained.get("data") == cd_sco.NAME):
        raise InputError(
            f"--probes are pairs of NLI, and this model's task is {task or cd_sco.NAME}."
        )
    if cd_sco.NAME in (task, trained.get("data")):
        return helper_scores.tagger_scores(args, task, settings)
    if is_for_t5(task):
        return helper_scores.t5_scores(args, task, settings)

    # Load the models, and read the pairs.
    with first_goes_first():
        candidates = [Candidate(name, args.max_length) for name in args.models]
        if not (task or args.file):
            raise InputError(
                f"{args.models[0]} does not say what it was fine-tuned on. Give --task or --file."
            )
        labels = common_labels(candidates, task)
        sets = scoring_sets(
            task, labels, args.split, settings.sources, args.dev_rows, args.file, args.test, reader
        )
    interpreters = interpreters_for(
        vars(args), settings, [candidate.record for candidate in candidates]
    )
    hardware = choose_hardware(settings)
    neutral = args.neutral or trained.get("neutral") or "keep"
    if neutral != "keep":
        sets = {name: some.without_neutral(neutral) for name, some in sets.items()}
    split = args.split if len(sets) > 1 else None
    if args.probes:  # never with copies, which would spoil their balance
        sets["negation-probes"] = probe_set(labels).without_neutral(
            None if neutral == "keep" else "drop"
        )

    # Score each model, and set it against the first.
    results: list[Result] = []
    predictions: list[Result] = []
    first: dict[str, Answers] = {}
    for candidate, interpreter in zip(candidates, interpreters, strict=True):
        own = {
            name: replace(s, pairs=interpreter.add_to(s.pairs)) if interpreter else s
            for name, s in sets.items()
        }
        scores: dict[str, Any] = {}
        for name, answers, scored in candidate.score(own, labels, settings, hardware):
            scores[name] = scored | (
                compare(first[name], answers) if results and sets[name].labelled else {}
            )
            first.setdefault(name, answers)
            predictions += prediction_rows(candidate.name, name, own[name].pairs, answers, labels)
        if args.overlaps:
            for name, counts in on_first(partial(count_overlaps, candidate.record, sets)).items():
                scores[name]["overlaps"] = counts
        results.append(
            {"model": candidate.name, "affirm": interpreter and interpreter.kind, "sets": scores}
        )
    if args.predictions and is_first():
        write_predictions(args.predictions, predictions)
    how: Result = {"precision": hardware.precision, "split": split, "neutral": neutral}
    if not args.predictions and (unlabelled := [row for row in predictions if "label" not in row]):
        how["predictions"] = unlabelled
    return (
        results[0]
        | how
        | {"compared": results[1:], "seeds": over_seeds([c.record for c in candidates], results)}
    )


if __name__ == "__main__":
    raise SystemExit(execute(parser(), main, show))
