"""Time the product and `transformers` in turns, on real rows at ELECTRA-Small's shape.

python tests/benchmarks/speed.py
python tests/benchmarks/speed.py --synthetic    # with no download
"""

import argparse
import multiprocessing
import statistics
import tempfile
import time
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import common
import numpy as np
import torch
import torch.nn.functional as F
from contestants import BATCH, product, reference, serve
from synthetic import synthetic_rows

from data_prep.files.console import say
from data_prep.sources.pairs import NLI_TASKS
from electra_min.checkpoint.load import load_backbone
from electra_min.checkpoint.models import save_model
from electra_min.model.config import Config
from electra_min.model.heads import Classifier, Discriminator
from electra_min.output import table
from electra_min.rtd.build import build_rtd_data
from electra_min.rtd.config import PretrainConfig
from electra_min.rtd.rows import load_rtd_rows
from electra_min.tasks.data import sample
from electra_min.tasks.table import TASKS
from electra_min.training.devices import DTYPES, choose_hardware
from electra_min.training.encoding import RowEncoder

WORKS = {  # what is done, and to which data
    "rtd-blocks": ("rtd", "background"),
    "rtd-lama": ("rtd", "expanded-lama"),
    "tune-rte": ("tune", "rte"),
    "tune-mnli": ("tune", "mnli"),
    "score-mnli": ("score", "mnli"),
}
SCORED_ROWS = 4 * BATCH
TINY = {"embedding_size": 16, "hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 1}


def parser():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    common.add_data_flags(parser)
    parser.add_argument(
        "--work", action="append", choices=WORKS, help="time only this; may be repeated"
    )
    parser.add_argument(
        "--seconds", type=float, default=110, help="for each work, but one round at least"
    )
    parser.add_argument(
        "--precision", choices=("auto", *DTYPES), default="auto", help="of both sides"
    )
    parser.add_argument("--device", default="auto")
    parser.add_argument("--compile", action="store_true", help="give the product its --compile")
    parser.add_argument(
        "--synthetic", action="store_true", help="random ids, in rows of the real sets' lengths"
    )
    parser.add_argument("--tiny", action="store_true", help="a tiny model, only to try the set-up")
    return parser


def load_rows(work, data, settings):
    backbone = load_backbone(settings.model)
    if work == "rtd":  # Which ids are sampled has no bearing on the speed.
        settings = replace(settings, data=data, generator="frequency", scale=0.005)
        rows = load_rtd_rows(build_rtd_data(settings), backbone, settings).train
        return rows.select(rows.lengths == 128) if data == "background" else rows
    file = TASKS[data].read_split("dev" if work == "score" else "train", settings.sources)
    encoder = RowEncoder(backbone.tokenizer, 128)
    return encoder.pairs(sample(file.pairs, 5000, 0), NLI_TASKS[data])


def operations(work, lengths, config):
    """Floating-point operations in the matrix products of the real tokens, without padding."""
    hidden, layers, tokens = config.hidden_size, config.num_hidden_layers, int(lengths.sum())
    dense = 4 * hidden**2 + 2 * hidden * config.intermediate_size
    layer = dense * tokens + 2 * hidden * int((lengths**2).sum())
    head = hidden**2 * (tokens if work == "rtd" else len(lengths))
    products = layers * layer + head + config.embedding_size * hidden * tokens
    if work != "rtd":  # After its attention, a classifier's last block has only [CLS].
        products -= (dense - 3 * hidden**2) * (tokens - len(lengths))
    return (2 if work == "score" else 6) * products


def matmul_rate(hardware):
    """The best GFLOP/s of `F.linear`, and of oneDNN in fp32, over a few shapes and tries."""
    on_cpu, best = hardware.device.type == "cpu", 0.0
    for rows, size in (
        ((1024, 256), (2048, 512), (1024, 1024)) if on_cpu else ((8192, 1024), (8192, 8192))
    ):
        x, weight = (
            torch.randn(n, size, device=hardware.device).to(DTYPES[hardware.precision])
            for n in (rows, 1024)
        )
        onednn = on_cpu and hardware.precision == "fp32" and torch.backends.mkldnn.is_available()
        for operands in [(x, weight)] + ([(x.to_mkldnn(), weight.to_mkldnn())] if onednn else []):
            for _ in range(3):
                started, calls = time.perf_counter(), 0
                while not calls or time.perf_counter() - started < (0.02 if on_cpu else 0.001):
                    F.linear(*operands)
                    calls += 1
                if not on_cpu:
                    torch.accelerator.synchronize()
                best = max(
                    best, calls * 2 * rows * size * 1024 / (time.perf_counter() - started) / 1e9
                )
    return best


class Contestant:
    def __init__(self, *arguments):
        context = multiprocessing.get_context("spawn")
        self.pipe, theirs = context.Pipe()
        self.process = context.Process(target=serve, args=(theirs, *arguments), daemon=True)
        self.process.start()
        theirs.close()
        self.seconds = []

    def run(self, batches):
        self.pipe.send(batches)
        seconds, self.peak = self.pipe.recv()
        return seconds


def race(name, args, settings, hardware, default, folder, rates, deadline):
    (work, data), rng = WORKS[name], np.random.default_rng(0)
    on_cpu = hardware.device.type == "cpu"
    rows = synthetic_rows(work, data) if args.synthetic else load_rows(work, data, settings)
    config = Config(labels=() if work == "rtd" else NLI_TASKS[data], **(TINY if args.tiny else {}))
    save_model((Discriminator if work == "rtd" else Classifier)(config), folder)

    # The sorted column has the better of two sizes. Half precision fits twice as many in the cache.
    sizes = (
        (4096, 16_384)
        if not on_cpu
        else (512, 1024)
        if hardware.precision == "fp32"
        else (1024, 2048)
    )
    same = {"device": str(hardware.device), "precision": hardware.precision}
    entries = {
        "ours": (product, same | {"compile": args.compile}),
        "transformers": (reference, same),
        **{f"sorted-{size}": (reference, same | {"tokens": size}) for size in sizes},
        "ours_default": (product, same | {"precision": default.precision, "compile": False}),
        "transformers_default": (reference, same | {"precision": "fp32"}),
    }
    field = {}
    for column, (loop, options) in entries.items():
        side = column.removesuffix(
            "_default"
        )  # a default that is the very same loop is not timed twice
        repeat = side != column and entries[side] == entries[column]
        field[column] = field[side] if repeat else Contestant(loop, folder, work, rows, options)
    runners = list(dict.fromkeys(field.values()))
    for runner in runners:
        runner.pipe.recv()

    def draw():
        size = min(SCORED_ROWS if work == "score" else BATCH, len(rows))
        return [rng.choice(len(rows), size, replace=False) for _ in range(1 if on_cpu else 20)]

    batches = draw()
    for runner in runners:  # This warms them up. A few micro-batches are enough for that.
        unsorted = runner in (field["transformers"], field["transformers_default"])
        whole = unsorted or args.compile or not on_cpu
        runner.run(batches if whole else [batches[0][: BATCH // 3]])
    if args.compile and work != "score":  # No shape is left to be compiled while it is timed.
        widest = {(rows.lengths[b].max() - 1) // 32: b for _ in range(200) for b in draw()}
        field["ours"].run(list(widest.values()))
    lengths, last_round = [], 0.0
    while not lengths or time.monotonic() + 1.2 * last_round < deadline:
        round_started, batches = time.monotonic(), draw()
        for runner in runners if len(lengths) % 2 else runners[::-1]:
            runner.seconds.append(runner.run(batches))
        rates.append(matmul_rate(hardware))
        lengths.append(rows.lengths[np.concatenate(batches)])
        last_round = time.monotonic() - round_started
    for runner in runners:
        runner.pipe.send(None)
        runner.process.join()

    best = min(
        sizes, key=lambda size: sum(field[f"sorted-{size}"].seconds)
    )  # with hindsight, in its favour
    field = {column.removesuffix(f"-{best}"): runner for column, runner in field.items()}
    every, ours = np.concatenate(lengths), field["ours"].seconds
    columns = {
        column: {
            "tokens_per_s": round(every.sum() / sum(runner.seconds)),
            "peak_mb": round(runner.peak),
            "gflops": operations(work, every, config) / sum(runner.seconds) / 1e9,
            "our_speed_up": sum(runner.seconds) / sum(ours),
            "least": min(np.divide(runner.seconds, ours)),
            "most": max(np.divide(runner.seconds, ours)),
            "our_memory_share": field["ours"].peak / runner.peak,
        }
        for column, runner in field.items()
        if "-" not in column
    }
    return {"rounds": len(lengths), "mean_length": every.mean(), "sorted_tokens": best, **columns}


def main(args):
    started, rates, works = time.monotonic(), [], {}
    settings = PretrainConfig.from_flags(
        {
            **vars(args),
            "model": None if args.synthetic else common.electra_vocabulary(),
            "out": ".",
            "precision": "auto",
            "compile": False,
        }
    )
    hardware, default = (
        choose_hardware(replace(settings, precision=args.precision)),
        choose_hardware(settings),
    )
    for number, name in enumerate(args.work or WORKS, 1):
        say(f"Timing {name}")
        with tempfile.TemporaryDirectory() as folder:
            works[name] = race(
                name,
                args,
                settings,
                hardware,
                default,
                Path(folder),
                rates,
                started + number * args.seconds,
            )
    for column in (
        column for work in works.values() for column in work.values() if isinstance(column, dict)
    ):
        column["share_of_matmul"] = column["gflops"] / max(rates)
    return {
        "machine": torch.cuda.get_device_name(hardware.device)
        if hardware.device.type == "cuda"
        else common.processor(),
        "hardware": str(hardware),
        "default": str(default),
        "threads": torch.get_num_threads(),
        "versions": {name: version(name) for name in ("torch", "transformers")},
        "matmul_gflops": {"best": max(rates), "median": statistics.median(rates)},
        "works": works,
        "seconds": round(time.monotonic() - started),
    }


def show(result):
    lines = [
        "{machine}, {threads} threads, {hardware}, {versions}".format(**result),
        "Our default is {default}, and theirs is fp32.".format(**result),
        "Matrix products: {best:.0f} GFLOP/s at best, {median:.0f} in the median round".format(
            **result["matmul_gflops"]
        ),
        "least and most: our speed-up in single rounds.",
        "Memory is the peak above that of importing torch. On CUDA it is the card's.",
    ]
    for name, work in result["works"].items():
        note = "{rounds} rounds, {mean_length:.0f} tokens a row, sorted by {sorted_tokens}".format(
            **work
        )
        lines += [
            f"\n{name}: {note}",
            table({key: value for key, value in work.items() if isinstance(value, dict)}),
        ]
    return "\n".join([*lines, f"\nIt took {result['seconds']} s."])


if __name__ == "__main__":
    common.execute(parser(), main, show)
