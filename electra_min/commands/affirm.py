"""Say negated sentences without negation (Rezaei and Blanco), and measure how well that went.

electra-min affirm "It is not rare to find pearls."
electra-min affirm --method hb --model runs/t5-hb --file sentences.txt --out affirmed.jsonl
electra-min affirm --task stsb --missing --affirm-file mine.csv --out missing.jsonl

Every output is cached, so after a stop the same command goes on where it was.
"""

import random
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from data_prep.files.console import InputError, say
from data_prep.files.reading import filled, read_lines
from data_prep.files.storage import check_replaceable, replacing, write_json_rows
from data_prep.files.tables import is_json
from data_prep.sources.pairs import filled_rows, negated_sentences
from electra_min.affirmative.quality import load_judge
from electra_min.affirmative.reports import Affirmed, Missing, affirm, needed_texts
from electra_min.affirmative.runner import refuse_fp16
from electra_min.affirmative.writers import METHODS, FileWriter, T5Writer
from electra_min.cli import Command
from electra_min.flags import PARAPHRASER, AffirmFlags, JudgeFlags, MachineConfig, flag
from electra_min.output import to_json
from electra_min.processes import require_one_process
from electra_min.tasks.table import T5_TASKS, TASKS


@dataclass(frozen=True, kw_only=True)
class AffirmConfig(AffirmFlags, JudgeFlags, MachineConfig):
    text: Sequence[str] = flag((), "sentences, each in quotes", names=["text"], nargs="*")
    file: Path | None = flag(
        None, "a text on each line; or JSON, CSV or TSV with a column 'sentence'"
    )
    task: str | None = flag(
        None, "the negated sentences of this task's dev set", choices=TASKS, type=str.lower
    )
    max_rows: int | None = flag(None, "only this many texts, picked at random", least=1)
    affirm: str = flag(
        "cg",
        "the poster's A_HB (hb), A_CG (cg) or S_CG (first)",
        names=["--method", "--affirm"],
        choices=METHODS,
    )
    affirm_model: str | None = flag(
        None,
        f"the T5: for hb, a run of --task afin; else a paraphraser (default: {PARAPHRASER})",
        names=["--model", "--affirm-model"],
        metavar="MODEL",
    )
    out: Path | None = flag(None, "write the rows to this JSON Lines file, and do not show them")
    missing: bool = flag(False, "only list the texts of --task that need an interpretation")
    affirm_file: Path | None = flag(None, "with --missing, leave out those that this table has")


def main(config: AffirmConfig) -> Affirmed | Missing:
    require_one_process("affirm")
    if config.missing:
        return _list_missing(config)
    refuse_fp16(config)
    if config.affirm_file or config.affirm_layout:
        raise InputError("Here, --affirm-file and --affirm-layout need --missing.")
    if config.out:
        if config.out.suffix not in (".jsonl", ".json"):
            raise InputError("--out writes JSON Lines: name a file that ends in .jsonl.")
        check_replaceable(config.out, config.file)
    texts = _read_texts(config)
    result = affirm(texts, T5Writer(config, config), load_judge(config.judge, config))
    if not config.out:
        return result
    with replacing(config.out):
        write_json_rows(config.out, to_json(result.rows))
    return replace(result, rows=None, out=config.out)


def _list_missing(config: AffirmConfig) -> Missing:
    others = (config.file, config.text, config.max_rows, config.affirm_model, config.affirm_prompt)
    if not config.task or config.task in T5_TASKS or any(others):
        raise InputError("--missing needs a --task for a reader, and takes no T5 or other texts.")
    if config.out and (config.out.exists() or config.out.suffix != ".jsonl"):
        raise InputError("With --missing, --out names a new file that ends in .jsonl.")
    texts = needed_texts(TASKS[config.task], config.affirm_layout, config.sources)
    missing = texts
    if config.affirm_file:
        written = FileWriter(config.affirm_file)(texts)
        missing = [text for text, interpretation in zip(texts, written) if not interpretation]
    say(f"{len(missing):,} of {config.task}'s {len(texts):,} texts need an interpretation")
    if config.out:
        write_json_rows(config.out, ({"sentence": text, "interpretation": ""} for text in missing))
    return Missing(len(texts), missing, config.out)


def _read_texts(config: AffirmConfig) -> list[str]:
    if bool(config.text) + bool(config.file) + bool(config.task) != 1:
        raise InputError("Give one of these: some text, in quotes; --file; or --task.")
    if config.task:
        texts = _sentences_of_task(config.task, config.sources)
    elif config.file and _is_table(config.file):
        rows = filled_rows(config.file, {"sentence": ("sentence", "text")})
        texts = [cells[0] for _, cells in rows]
    else:
        texts = list(filled(read_lines(config.file) if config.file else config.text))
    if not texts:
        raise InputError(f"{config.file or config.task or 'The input'} has no text to rewrite.")
    count = min(config.max_rows or len(texts), len(texts))
    picked = random.Random(0).sample(range(len(texts)), count)
    return [texts[n] for n in sorted(picked)]


def _is_table(path: Path) -> bool:
    return is_json(path) or bool(re.search(r"(?i)\.[ct]sv(\.|$)", path.name))


def _sentences_of_task(task: str, data_dir: Path) -> list[str]:
    sentences = []
    for pair in TASKS[task].read_split("dev", data_dir).pairs:
        # In AFIN the premise is the negated sentence, and the hypothesis is its interpretation.
        sentences += [pair.premise] if task in T5_TASKS else negated_sentences(pair)
    return list(dict.fromkeys(sentences))


COMMAND = Command(
    __doc__, AffirmConfig, main, lambda result: result.show(), without=("plain", "compile")
)
