"""Time an embedder here and in `sentence-transformers`, in turns, from texts to vectors.

python tests/benchmarks/embedding.py
"""

import argparse
import statistics
import time

import common
import numpy as np

from data_prep.contrast.written import read_items
from electra_min.checkpoint.load import load_backbone
from electra_min.flags import MachineConfig
from electra_min.inference.matcher import predictor_for
from electra_min.training.devices import choose_hardware


def parser():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="sentence-transformers/all-MiniLM-L6-v2")
    parser.add_argument("--texts", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--json", action="store_true", help="print the result as one JSON object")
    return parser


def main(args):
    """The texts are the written corpus's: distinct, and from short commands to paragraphs."""
    from sentence_transformers import SentenceTransformer

    texts = []
    for item in read_items("train"):
        texts += [item.in_passage(item.negated), item.in_passage(item.opposite_paraphrase)]
    texts = texts[: args.texts]
    hardware = choose_hardware(MachineConfig(device="cpu", precision="fp32"))
    seconds = {"electra-min": [], "sentence-transformers": []}
    for _ in range(args.rounds):
        # Both are loaded anew, so that no round finds what an earlier one has cached.
        encoders = {
            "electra-min": predictor_for(load_backbone(args.model), hardware, None).embed,
            "sentence-transformers": SentenceTransformer(args.model, device="cpu").encode,
        }
        vectors = []
        for name, encode in encoders.items():
            start = time.perf_counter()
            vectors.append(encode(texts))
            seconds[name].append(time.perf_counter() - start)
    return {
        "texts": len(texts),
        "seconds": seconds,
        "largest_difference": float(np.abs(vectors[0] - vectors[1]).max()),
    }


def show(result):
    lines = [f"{result['texts']:,} texts, on {common.processor()}"]
    for name, rounds in result["seconds"].items():
        spread = f"{min(rounds):.1f} to {max(rounds):.1f}"
        lines.append(f"{name}: {statistics.median(rounds):.1f} s ({spread})")
    lines.append(f"The vectors differ by at most {result['largest_difference']:.1e}.")
    return "\n".join(lines)


if __name__ == "__main__":
    common.execute(parser(), main, show)
