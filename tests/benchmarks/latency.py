"""Time `predict` and ONNX Runtime in turns, from texts to probabilities: on one row, and on 300.

pip install onnx onnxruntime
python tests/benchmarks/latency.py
"""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

import common
import numpy as np
import torch

from data_prep.contrast.written import inferences, read_items
from electra_min import load_classifier

ROWS = 300
SINGLE_ROWS = 30
BATCH = 32


def parser():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="cross-encoder/nli-MiniLM2-L6-H768")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--json", action="store_true", help="print the result as one JSON object")
    return parser


def ours(name):
    classifier = load_classifier(name, device="cpu")

    def predict(rows):
        return [list(answer["probabilities"].values()) for answer in classifier.predict(rows)]

    return predict


def onnx_runtime(name, folder):
    """The model as `transformers` has it, in fp32, on batches that are sorted by length."""
    import onnxruntime
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(name).eval()
    example = dict(tokenizer(["a b", "a"], ["c", "d"], padding=True, return_tensors="pt"))
    names = ["input_ids", "attention_mask", *({"token_type_ids"} & example.keys())]
    axes = {name: {0: "rows", 1: "tokens"} for name in names}
    path = Path(folder, "model.onnx")
    inputs = tuple(example[name] for name in names)
    torch.onnx.export(model, inputs, path, input_names=names, dynamic_axes=axes, dynamo=False)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    session = onnxruntime.InferenceSession(path, options)

    def predict(rows):
        order = sorted(range(len(rows)), key=lambda row: len("".join(rows[row])))
        logits = []
        for start in range(0, len(rows), BATCH):
            batch = [rows[row] for row in order[start : start + BATCH]]
            encoded = tokenizer(batch, padding=True, return_tensors="np")
            logits += list(session.run(None, {name: encoded[name] for name in names})[0])
        return torch.tensor(np.array(logits)[np.argsort(order)]).softmax(-1).tolist()

    return predict


def main(args):
    rows = [pair.texts for item in read_items("test") for pair in inferences(item)][::3][:ROWS]
    with tempfile.TemporaryDirectory() as folder:
        runners = {
            "electra-min": ours(args.model),
            "ONNX Runtime": onnx_runtime(args.model, folder),
        }
    times = {name: {"one row": [], f"{ROWS} rows": []} for name in runners}
    answers = {}
    for _ in range(args.rounds):
        for name, predict in runners.items():
            time.sleep(0.5)  # The other's threads go on spinning for a while.
            predict(rows[:1])
            start = time.perf_counter()
            singly = [predict([row])[0] for row in rows[:SINGLE_ROWS]]
            middle = time.perf_counter()
            answers[name] = singly + predict(rows)
            times[name]["one row"].append(1000 * (middle - start) / SINGLE_ROWS)
            times[name][f"{ROWS} rows"].append(1000 * (time.perf_counter() - middle))
    difference = np.abs(np.subtract(*answers.values())).max()
    return {"milliseconds": times, "largest_difference": float(difference)}


def show(result):
    lines = [f"On {common.processor()}, with {torch.get_num_threads()} threads"]
    for name, by_work in result["milliseconds"].items():
        for work, rounds in by_work.items():
            spread = f"{min(rounds):,.1f} to {max(rounds):,.1f}"
            lines.append(f"{name}, {work}: {statistics.median(rounds):,.1f} ms ({spread})")
    lines.append(f"The probabilities differ by at most {result['largest_difference']:.1e}.")
    return "\n".join(lines)


if __name__ == "__main__":
    common.execute(parser(), main, show)
