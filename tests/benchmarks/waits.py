"""Time what people wait for outside the training step.

python tests/benchmarks/waits.py
python tests/benchmarks/waits.py --wait evaluate --times 10
"""

import argparse
import statistics
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path
from unittest.mock import patch

import common
import torch

import electra_min
from data_prep.contrast.negation_rows import negation_rows
from data_prep.files.storage import write_json_rows
from data_prep.sources.pairs import THREE_WAY
from electra_min.checkpoint.load import GeneratorFiles
from electra_min.checkpoint.models import save_model
from electra_min.checkpoint.vocabulary import save_tokenizer
from electra_min.commands.main import run_command
from electra_min.evaluation import audit
from electra_min.flags import MachineConfig
from electra_min.model.config import Config
from electra_min.model.heads import Classifier, Discriminator, Generator
from electra_min.output import table
from electra_min.rtd.generator import CHUNK, FrozenGenerator
from electra_min.tasks.table import TASKS
from electra_min.training.devices import DTYPES


def seconds_of(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def in_turns(works, rounds):
    """Each work's median seconds. Every other round runs them in reverse."""
    times = {name: [] for name in works}
    for number in range(rounds):
        for name in list(works)[:: -1 if number % 2 else 1]:
            times[name].append(seconds_of(works[name]))
    return {name: statistics.median(values) for name, values in times.items()}


def random_model(kind, folder, **changes):
    """ELECTRA-Small's shape and vocabulary."""
    save_model(kind(Config(**changes)), folder)
    save_tokenizer(electra_min.load_tokenizer(common.electra_vocabulary()), folder, 512)
    return str(folder)


def pair_file(pairs, count, folder):
    """MNLI's rows, as often as it takes. A number keeps each premise distinct."""
    rows = (
        {
            "premise": f"{n // len(pairs) or ''} {p.premise}",
            "hypothesis": p.hypothesis,
            "label": p.label,
        }
        for n, p in enumerate(islice(cycle(pairs), count))
    )
    write_json_rows(folder / "pairs.jsonl", rows)
    return folder / "pairs.jsonl"


def generator(args, pairs, folder):
    """One chunk of full blocks."""
    import transformers

    name = random_model(Generator, folder)
    ours = FrozenGenerator(GeneratorFiles(name, name), 0, MachineConfig(device="cpu"))
    texts = [" ".join(pair.premise for pair in pairs[10 * n : 10 * n + 10]) for n in range(CHUNK)]
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    model = transformers.ElectraForMaskedLM.from_pretrained(name).eval()
    precision = ours.hardware.precision

    def batches():
        for start in range(0, CHUNK, 16):
            options = {"max_length": 128, "truncation": True, "padding": True}
            batch = tokenizer(texts[start : start + 16], return_tensors="pt", **options)
            yield batch, torch.rand(batch["input_ids"].shape) < 0.15

    @torch.inference_mode()
    def theirs():
        for batch, chosen in batches():
            batch["input_ids"][chosen] = tokenizer.mask_token_id
            with torch.autocast("cpu", DTYPES[precision], precision != "fp32"):
                logits = model(**batch).logits[chosen]
            torch.multinomial(logits.float().softmax(-1), 1)

    ready = list(batches())

    @torch.no_grad()
    def forward():
        for batch, chosen in ready:
            with ours.hardware.autocast():
                ours.model(batch["input_ids"], batch["attention_mask"], chosen=chosen)

    works = {"ours": lambda: ours.corrupt(texts, ""), "transformers": theirs, "forward": forward}
    times = in_turns(works, args.rounds)
    return {
        "seconds": times["ours"],
        "speed_up": times["transformers"] / times["ours"],
        "times_its_forward": times["ours"] / times["forward"],
    }


def negate(args, pairs, folder):
    """From the command's start to its first step."""

    class Reached(Exception):
        pass

    model = random_model(Discriminator, folder / "model")
    file = pair_file(pairs, 550_000 * args.times, folder)
    words = ["--model", model, "--train", file, "--negate", "--out", folder / "run"]
    started = time.perf_counter()
    with patch("electra_min.training.loop.Trainer", side_effect=Reached):
        try:
            run_command("finetune", [*words, "--data-dir", args.data_dir or folder])
        except Reached:
            return {"seconds": time.perf_counter() - started, "peak_mb": common.peak_megabytes()}


def contrast(args, pairs, folder):
    """The rows that --negate adds to 5,000 pairs."""
    pairs = pairs[: 5000 * args.times]
    seconds = seconds_of(lambda: negation_rows(pairs, set(), 0))
    return {"pairs": len(pairs), "seconds": seconds, "peak_mb": common.peak_megabytes()}


def evaluate(args, pairs, folder):
    """Random logits take the model's place."""
    model = random_model(Classifier, folder / "model", labels=THREE_WAY)
    file = pair_file(pairs, 100_000 * args.times, folder)
    with patch.object(audit, "predict", lambda _, rows, __: list(torch.randn(len(rows), 3))):
        seconds = seconds_of(lambda: run_command("evaluate", ["--model", model, "--file", file]))
    return {"seconds": seconds, "peak_mb": common.peak_megabytes()}


def predict(args, pairs, folder):
    """Against the best batch size of `transformers.pipeline`, which is found on 128 rows."""
    import transformers

    name = random_model(Classifier, folder, labels=THREE_WAY)
    ours = electra_min.load_classifier(name, "cpu")
    pipeline = transformers.pipeline("text-classification", name, device="cpu", top_k=None)
    rows = [{"text": pair.premise, "text_pair": pair.hypothesis} for pair in pairs[: args.rows]]

    def theirs(rows, size):
        return lambda: pipeline(rows, batch_size=size, truncation=True)

    trials = in_turns({size: theirs(rows[:128], size) for size in (1, 2, 4, 8, 16, 32)}, 1)
    best = min(trials, key=trials.get)
    one = in_turns({"ours": lambda: ours.predict(rows[:1]), "theirs": theirs(rows[:1], 1)}, 50)
    many = in_turns({"ours": lambda: ours.predict(rows), "theirs": theirs(rows, best)}, 1)
    return {
        "one_row_ms": 1000 * one["ours"],
        "one_row_speed_up": one["theirs"] / one["ours"],
        "rows": len(rows),
        "seconds": many["ours"],
        "speed_up": many["theirs"] / many["ours"],
        "their_batch_size": best,
    }


WAITS = {work.__name__: work for work in (contrast, evaluate, negate, generator, predict)}


def main(args):
    sources = MachineConfig.from_flags(vars(args)).sources
    pairs = TASKS["mnli"].read_split("train", sources).pairs
    results = {}
    for name in args.wait or WAITS:
        with tempfile.TemporaryDirectory() as folder:
            results[name] = WAITS[name](args, pairs, Path(folder))
    return results


def show(results):
    tables = [table({name: figures}) for name, figures in results.items()]
    return "\n\n".join([f"{common.processor()}, {torch.get_num_threads()} threads", *tables])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    common.add_data_flags(parser)
    parser.add_argument("--wait", action="append", choices=WAITS, help="time only this")
    parser.add_argument("--times", type=int, default=1, help="multiply the rows of the first three")
    parser.add_argument("--rounds", type=int, default=3, help="of the generator's pass")
    parser.add_argument("--rows", type=int, default=10_000, help="to predict")
    common.execute(parser, main, show)
