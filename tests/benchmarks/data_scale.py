"""Build and tokenize Expanded LAMA from generated text, at the paper's size and ten times it.

python tests/benchmarks/data_scale.py

The generator is a trivial function. The larger size needs 12 GB of temporary disk space.
"""

import argparse
import json
import multiprocessing
import re
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import islice
from pathlib import Path

import common
import numpy as np

from data_prep.background import BLOCK_TOKENS, BOOK_BLOCKS, WIKIPEDIA_BLOCKS
from data_prep.expanded_lama import PER_VARIANT
from data_prep.files.console import say
from data_prep.sources.catalog import locate
from data_prep.sources.corpora import read_articles
from electra_min import load_tokenizer
from electra_min.checkpoint.load import load_backbone
from electra_min.flags import MachineConfig
from electra_min.output import table
from electra_min.rtd import build
from electra_min.rtd.config import PretrainConfig
from electra_min.rtd.generator import FrozenGenerator
from electra_min.rtd.rows import load_rtd_rows
from electra_min.training.batching import shuffled_batches

ARTICLE_WORDS, FILE_ARTICLES = 2000, 100


def parser():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    common.add_data_flags(parser)
    parser.add_argument(
        "--scales", type=float, nargs="+", default=[1, 10], help="multiples of the paper's size"
    )
    return parser


def tokenizer_speed(model, settings):
    """Tokens a second on real text, from a cold start, with offsets."""
    articles = read_articles(locate("wikipedia", settings.sources))
    paragraphs = list(islice((text for article in articles for text in article.paragraphs), 30_000))
    tokenizer, started = load_tokenizer(model), time.perf_counter()
    tokens = sum(len(tokenizer.encode(text).ids) for text in paragraphs)
    return {"tokens": tokens, "tokens_per_s": round(tokens / (time.perf_counter() - started))}


def write_sources(folder, scale, tokenizer):
    """Words of the vocabulary by Zipf's law, one in twenty with a suffix, and a cue in each 110."""
    rng = np.random.default_rng(0)
    plain = [
        piece
        for piece in tokenizer.pieces
        if re.fullmatch("[a-z]{2,}", piece) and not piece.startswith("n")
    ]
    words = np.array([*plain, *(word + "ish" for word in plain), "not"], dtype=object)
    zipf = 1 / np.arange(1, len(plain) + 1)
    chances = np.concatenate([0.941 * zipf / zipf.sum(), 0.05 * zipf / zipf.sum(), [0.009]])
    urn = words[rng.choice(len(words), 1 << 22, p=chances / chances.sum())]

    def text(length):
        return " ".join(urn[rng.integers(len(urn), size=length)].tolist())

    for name, blocks in (
        ("books", BOOK_BLOCKS),
        ("wikipedia", 1.25 * WIKIPEDIA_BLOCKS),
    ):  # to fill each third
        (folder / name).mkdir()
        for file in range(int(scale * blocks * BLOCK_TOKENS / ARTICLE_WORDS / FILE_ARTICLES) + 1):
            opening = '<doc id="{}-{}">\nTitle\n' if name == "wikipedia" else ""
            parts = (
                opening.format(file, n) + text(ARTICLE_WORDS) + "\n" for n in range(FILE_ARTICLES)
            )
            (folder / name / f"{file}.txt").write_text("".join(parts), encoding="utf-8")
    with (folder / "facts.jsonl").open("w", encoding="utf-8") as file:
        for _ in range(round(1.1 * scale * PER_VARIANT)):
            subject = text(7)
            row = {
                "masked_sentences": [f"{subject} is [MASK]."],
                "negated": [f"{subject} is not [MASK]."],
            }
            file.write(json.dumps(row | {"obj_label": text(1)}) + "\n")


class Trivial(FrozenGenerator):
    """Puts "the" in the place of eight words of a block, about as many as a generator changes."""

    def __call__(self, texts, total):
        for text in texts:
            samples, start = [], 0
            for word in text.split(" ", 8)[:-1]:
                if word in self.tokenizer.ids:
                    samples.append((start, start + len(word), "the"))
                start += len(word) + 1
            yield samples


def measure(settings):
    """In a process of its own: what `train.py` does before its first step, the model aside."""
    times, before = [time.perf_counter()], common.peak_megabytes()
    build.FrozenGenerator = Trivial
    path = build.build_rtd_data(settings)
    times.append(time.perf_counter())
    built = common.peak_megabytes()
    backbone = load_backbone(settings.model)
    for _ in range(2):
        data = None
        data = load_rtd_rows(path, backbone, settings)
        times.append(time.perf_counter())
    peak = common.peak_megabytes()
    for indices in islice(shuffled_batches(len(data.train), 64, 0), 1000):
        data.train.batch(indices)
    times.append(time.perf_counter())
    return {
        "rows": len(data.train) + len(data.held_out),
        "tokens": int(data.train.lengths.sum() + data.held_out.lengths.sum()),
        **dict(zip(("build_s", "tokenize_s", "reopen_s", "batch_ms"), np.diff(times), strict=True)),
        "imports_mb": round(before),
        "built_mb": round(built),
        "tokenized_mb": round(peak),
    }


def main(args):
    model = common.electra_vocabulary()
    result = {
        "wordpiece": tokenizer_speed(model, MachineConfig.from_flags(vars(args))),
        "scales": {},
    }
    for scale in args.scales:
        with (
            tempfile.TemporaryDirectory() as name,
            ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool,
        ):
            say(f"Writing text for scale {scale:g}")
            write_sources(folder := Path(name), scale, load_tokenizer(model))
            facts = str(folder / "facts.jsonl")
            settings = PretrainConfig(
                model=model,
                data_dir=folder,
                cache_dir=folder / "cache",
                out=folder / "run",
                device="cpu",
                generator="frequency",
                facts=facts,
                scale=scale,
            )
            result["scales"][f"{scale:g}"] = pool.submit(measure, settings).result()
    return result | {"machine": common.processor()}


def show(result):
    speed = "WordPiece: {tokens_per_s:,} tokens/s over {tokens:,} tokens of Wikipedia".format(
        **result["wordpiece"]
    )
    note = "Memory is the whole process's peak so far."
    return "\n".join([result["machine"], speed, table(result["scales"], "scale"), note])


if __name__ == "__main__":
    common.execute(parser(), main, show)
