"""Sentences a second, against `transformers.generate` with the same weights, batches and search.

python tests/benchmarks/generation.py
"""

import argparse
import json
import os
import statistics
import time

import torch
import transformers
from common import add_data_flags, processor

from electra_min import load_model, load_tokenizer
from electra_min.affirmative.decoding import Search, generate
from electra_min.affirmative.t5 import END, PAD
from electra_min.affirmative.writers import prompted
from electra_min.checkpoint import hub
from electra_min.flags import MachineConfig
from electra_min.output import table
from electra_min.tasks.table import TASKS
from electra_min.training.devices import Hardware, choose_device

TARGET = 1.3
SEARCHES = {  # `transformers` 5 has no diverse beam search to time
    "greedy": Search(50),
}


def batches_of(args, device):
    """AFIN's dev sentences, sorted by length for both."""
    machine = MachineConfig(data_dir=args.data_dir, cache_dir=args.cache_dir)
    pairs = TASKS["afin"].read_split("dev", machine.sources).pairs
    tokenizer = load_tokenizer(args.model)
    rows = sorted(
        (tokenizer.encode(prompted(args.prompt, p.premise)).ids for p in pairs[: args.sentences]),
        key=len,
    )
    for start in range(0, len(rows), args.batch_size):
        some = [torch.tensor(row) for row in rows[start : start + args.batch_size]]
        ids = torch.nn.utils.rnn.pad_sequence(some, batch_first=True).to(device)
        yield ids, ids != PAD


def measure(args):
    device = choose_device(args.device)
    hardware, batches = Hardware(device, args.precision, 0), list(batches_of(args, device))
    model, folder = load_model(args.model).to(device), hub.resolve(args.model, hub.WEIGHTS).parent
    reference = transformers.T5ForConditionalGeneration.from_pretrained(folder).to(device).eval()

    def ours(ids, mask, search):
        return [row[0] for row in generate(model, ids, mask, search)]

    def theirs(ids, mask, search):
        penalties = {
            "repetition_penalty": search.repetition,
            "no_repeat_ngram_size": search.no_repeat,
        }
        found = reference.generate(
            ids,
            attention_mask=mask,
            max_new_tokens=search.new_tokens,
            **penalties,
        )
        return [row[: row.index(END) + 1] if END in row else row for row in found[:, 1:].tolist()]

    def timed(contestant, search, batches):
        started, outputs = time.perf_counter(), []
        for ids, mask in batches:
            with hardware.autocast():
                outputs += contestant(ids, mask, search)
        return len(outputs) / (time.perf_counter() - started), outputs

    results = {}
    for name, search in SEARCHES.items():
        for contestant in (ours, theirs):
            timed(contestant, Search(3), batches[:1])  # warm up
        rounds = [
            [timed(contestant, search, batches) for contestant in (ours, theirs)]
            for _ in range(args.rounds)
        ]
        ratios = [a[0] / b[0] for a, b in rounds]
        results[name] = {
            "ours": statistics.median(a[0] for a, _ in rounds),
            "transformers": statistics.median(b[0] for _, b in rounds),
            "ratio": statistics.median(ratios),
            "lowest": min(ratios),
            "highest": max(ratios),
            "same_outputs": statistics.mean(
                float(a == b) for a, b in zip(rounds[0][0][1], rounds[0][1][1], strict=True)
            ),
        }
    return results


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="google/flan-t5-small")
    parser.add_argument("--prompt", default="paraphrase: {}")
    parser.add_argument("--sentences", type=int, default=48)
    parser.add_argument("--batch-size", type=int, default=16)
    parser.add_argument("--rounds", type=int, default=3, help="each takes ours, then theirs")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--precision", choices=("fp32", "bf16"), default="fp32")
    add_data_flags(parser)
    args = parser.parse_args()
    results = measure(args)
    versions = f"torch {torch.__version__}, transformers {transformers.__version__}"
    machine = f"{processor()}, {os.cpu_count()} cores, {versions}"
    met = min(row["ratio"] for row in results.values()) >= TARGET
    if args.json:
        print(json.dumps({"machine": machine, "searches": results, "met": met}))
    else:
        print(machine)
        print(table(results, f"{args.model} in {args.precision}"))
        print(f"{TARGET}x: {'met' if met else 'MISSED'}")


if __name__ == "__main__":
    main()
