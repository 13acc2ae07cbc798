"""Say negated sentences without negation (Rezaei and Blanco), and measure how well that went.

electra-min affirm "It is not rare to find pearls."
electra-min affirm --method hb --model runs/t5-hb --file sentences.txt --out affirmed.jsonl

Every output is cached, so after a stop the same command goes on where it was.
"""

import argparse
import json
import random
from pathlib import Path

from data_prep.console import InputError
from data_prep.sources.files import write_text
from data_prep.sources.items import filled_rows, negated_in, negated_sentences
from data_prep.sources.reading import first_line, read_lines
from data_prep.sources.tables import is_json
from electra_min import processes
from electra_min.affirmative.interpretations import METHODS, PARAPHRASER, Interpreter
from electra_min.affirmative.judge import verdict
from electra_min.affirmative.quality import describe
from electra_min.commands import flags
from electra_min.commands.affirm_flags import add_judge_flag, judge_from
from electra_min.commands.output import Result, table
from electra_min.settings import Settings
from electra_min.tasks.table import TASKS, is_for_t5, read_split


def parser() -> argparse.ArgumentParser:
    parser = flags.make_parser(
        __doc__, "data_dir", "cache_dir", "device", "precision", "micro_batch_tokens"
    )
    parser.add_argument("text", nargs="*", help="sentences, each in quotes")
    parser.add_argument(
        "--file",
        type=Path,
        help="a text on each line; or JSON, CSV or TSV with a column 'sentence'",
    )
    parser.add_argument(
        "--task", type=str.lower, choices=TASKS, help="the negated sentences of this task's dev set"
    )
    parser.add_argument("--max-rows", type=int, help="only this many texts, picked at random")
    methods = "hb is A_HB, cg is A_CG and first is S_CG (default: cg)"
    parser.add_argument("--method", "--affirm", choices=METHODS, default="cg", help=methods)
    models = f"the T5: for hb, a run of finetune.py --task afin; else a paraphraser (default: {PARAPHRASER})"
    parser.add_argument("--model", "--affirm-model", dest="t5", metavar="MODEL", help=models)
    prompts = "with {} for the sentence (default: 'sentence: {}' for hb, else 'paraphrase: {}')"
    parser.add_argument("--prompt", "--affirm-prompt", help=prompts)
    parser.add_argument(
        "--out", type=Path, help="write the rows to this JSON Lines file, in place of showing them"
    )
    add_judge_flag(parser)
    return parser


def main(args: argparse.Namespace) -> Result:
    processes.require_one("affirm")
    settings = flags.settings_from(args)
    if settings.precision == "fp16":
        raise InputError("T5 overflows in fp16. Use --precision bf16 or fp32.")
    if args.out:
        _check_out(args.out, args.file)
    texts = _texts(args, settings)
    interpreter, judge = (
        Interpreter(args.method, args.t5, args.prompt, settings),
        judge_from(args, settings),
    )

    sentences = negated_in(texts)
    outputs = interpreter(sentences)
    kept = judge.keeps_meaning(sentences, outputs) if judge else [None] * len(sentences)
    found = {
        sentence: {"sentence": sentence, "interpretation": output, "meaning_kept": keeps}
        for sentence, output, keeps in zip(sentences, outputs, kept, strict=True)
    }
    rows = [
        {"text": text, "interpretations": [found[sentence] for sentence in negated_in([text])]}
        for text in texts
    ]
    if args.out:
        write_text(args.out, "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows))
    return {
        "method": interpreter.method.title,
        "model": interpreter.name,
        "texts": len(texts),
        "scores": describe(sentences, outputs, judge),
        "judge": judge.control(sentences) if judge and sentences else None,
        **({"out": str(args.out)} if args.out else {"rows": rows}),
    }


def _check_out(path: Path, source: Path | None) -> None:
    if path.suffix not in (".jsonl", ".json") or path.is_dir():
        raise InputError("--out writes JSON Lines: name a file that ends in .jsonl.")
    if path.exists() and path.stat().st_size and '"interpretations": [' not in first_line(path):
        raise InputError(f"--out would overwrite {path}, which does not hold interpretations.")
    if source and path.resolve() == source.resolve():
        raise InputError("--out would overwrite --file.")


def _texts(args: argparse.Namespace, settings: Settings) -> list[str]:
    if sum(map(bool, (args.text, args.file, args.task))) != 1:
        raise InputError("Give one of these: some text, in quotes; --file; or --task.")
    if args.task:
        pairs = read_split(args.task, "dev", settings.sources).pairs
        found = (
            [pair.premise] if is_for_t5(args.task) else negated_sentences(pair) for pair in pairs
        )
        texts = list(dict.fromkeys(sentence for some in found for sentence in some))
    elif args.file and (
        is_json(args.file) or {".csv", ".tsv"} & {suffix.lower() for suffix in args.file.suffixes}
    ):
        texts = [text for _, (text,) in filled_rows(args.file, {"sentence": ("sentence", "text")})]
    else:
        texts = [line.strip() for line in args.text or read_lines(args.file) if line.strip()]
    if not texts:
        raise InputError(f"{args.file or args.task or 'The input'} has no text to rewrite.")
    if args.max_rows is None:
        return texts
    if args.max_rows < 1:
        raise InputError(f"--max-rows must be 1 or more, not {args.max_rows}.")
    return [
        texts[n]
        for n in sorted(random.Random(0).sample(range(len(texts)), min(args.max_rows, len(texts))))
    ]


def show(result: Result) -> str:
    parts = [f"Wrote {result['texts']:,} rows to {result['out']}"] if "out" in result else []
    for row in result.get("rows", ()):
        said = [
            each["interpretation"] or "(the model said nothing)" for each in row["interpretations"]
        ]
        parts.append("\n  -> ".join([row["text"], *(said or ["(no cue, so it is left as it is)"])]))
    parts.append(table({result["method"]: result["scores"]}, result["model"]))
    return "\n\n".join([*parts, *([verdict(result["judge"])] if result["judge"] else [])])
