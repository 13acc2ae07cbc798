"""Score a fine-tuned model on its task's dev set and negated set (Bhattarai and Erk, Tables 6 and 7).

python evaluate.py --model runs/lama-rte

--task, --max-length and the data and cache folders default to those that the model was fine-tuned with.
"""

import argparse
import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from data_prep.console import InputError, say
from data_prep.sources.files import first_line, write_text
from data_prep.sources.negated_nli import SPLITS
from data_prep.sources.pairs import TASKS, read_pairs
from electra_min.checkpoint.models import Checkpoint
from electra_min.checkpoint.run import read_record
from electra_min.checkpoint.vocabulary import check_fit, load_tokenizer
from electra_min.commands import flags
from electra_min.commands.output import Result, execute, table
from electra_min.evaluation.scoring import predict, score_pairs
from electra_min.evaluation.tasks import scoring_sets
from electra_min.processes import first_goes_first, is_first
from electra_min.training.encoding import RowEncoder
from electra_min.training.fast import speed_up
from electra_min.training.precision import choose_hardware


def parser() -> argparse.ArgumentParser:
    parser = flags.make_parser(__doc__, "data_dir", "cache_dir", "device", *flags.RUNNING, max_length=None)
    parser.add_argument("--model", required=True, help="a fine-tuned run, or a classifier's hub name or folder")
    what = parser.add_mutually_exclusive_group()
    what.add_argument("--task", type=str.lower, choices=TASKS, help="a named task")
    what.add_argument("--file", type=Path, help="score your own file of premise, hypothesis and label")
    parser.add_argument("--split", choices=SPLITS, default="held-out", help="the negated rows (default: held-out)")
    parser.add_argument("--predictions", type=Path, help="write each row's prediction to this JSON Lines file")
    return parser


def check_predictions_file(path: Path) -> None:
    if path.suffix not in (".jsonl", ".json"):
        raise InputError("--predictions writes JSON Lines: name a file that ends in .jsonl.")
    if path.exists() and path.stat().st_size and '"probabilities"' not in first_line(path):
        raise InputError(f"--predictions would overwrite {path}, which does not hold predictions.")


def main(args: argparse.Namespace) -> Result:
    if args.predictions:
        check_predictions_file(args.predictions)

    # Load the model, and what it was fine-tuned with.
    with first_goes_first():
        model, tokenizer = Checkpoint(args.model).classifier(), load_tokenizer(args.model)
    labels, record = model.config.labels, read_record(Path(args.model))
    if record and "result" not in record:
        say(f"{args.model} is not finished: this is its last checkpoint")
    trained = record.get("settings", {})
    task = None if args.file else args.task or trained.get("task")
    args.max_length = trained.get("max_length") if args.max_length is None else args.max_length
    for name in ("data_dir", "cache_dir"):
        if not getattr(args, name) and trained.get(name) and Path(trained[name]).is_dir():
            setattr(args, name, Path(trained[name]))
    settings = flags.settings_from(args)
    hardware = choose_hardware(settings)
    check_fit(args.model, tokenizer, model.config, settings.max_length)
    speed_up(model, settings, hardware)

    # Read the pairs.
    if task:
        with first_goes_first():
            sets = scoring_sets(task, labels, args.split, settings.sources)
    elif path := args.file or trained.get("dev"):
        sets = {Path(path).name: read_pairs(Path(path), labels)}
    else:
        raise InputError(f"{args.model} does not say what it was fine-tuned on. Give --task or --file.")

    # Score.
    encoder, predictions = RowEncoder(tokenizer, settings.max_length), []
    scores: dict[str, Any] = {}
    for name, file in sets.items():
        rows = encoder.pairs(file.pairs, labels)
        logits = predict(model, rows, hardware)
        scores[name] = score_pairs(logits, rows) | {"unlabelled": file.unlabelled, "truncated": encoder.report(name)}
        for pair, row in zip(file.pairs, logits, strict=True):
            chances = dict(zip(labels, row.softmax(-1).tolist(), strict=True))
            predicted = labels[row.argmax()]
            predictions.append({"set": name, **asdict(pair), "predicted": predicted, "probabilities": chances})
    if args.predictions and is_first():
        write_text(args.predictions, "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in predictions))
    return {"model": args.model, "precision": hardware.precision, "split": args.split if task else None, "sets": scores}


def show(result: Result) -> str:
    split = f"\nThe negated set's split: {result['split']}." if result["split"] else ""
    return table(result["sets"], "set") + split


if __name__ == "__main__":
    raise SystemExit(execute(parser(), main, show))
