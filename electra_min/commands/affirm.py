"""Say negated sentences without negation (Rezaei and Blanco), and measure how well that went.

electra-min affirm "It is not rare to find pearls."
electra-min affirm --method hb --model runs/t5-hb --file sentences.txt --out affirmed.jsonl
electra-min affirm --task stsb --missing --affirm-file mine.csv --out missing.jsonl

Every output is cached, so after a stop the same command goes on where it was.
"""

import random
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from data_prep.files.console import InputError
from data_prep.files.reading import filled, read_lines
from data_prep.files.storage import check_replaceable, replacing, write_json_rows
from data_prep.files.tables import is_json
from data_prep.sources.pairs import filled_rows, negated_in, negated_sentences
from electra_min.affirmative.quality import Control, describe, load_judge, verdict
from electra_min.affirmative.runner import refuse_fp16
from electra_min.affirmative.writers import T5Writer
from electra_min.cli import Command
from electra_min.commands import missing
from electra_min.commands.affirm_config import AffirmConfig
from electra_min.flags import AffirmFlags
from electra_min.output import Measures, table, to_json
from electra_min.processes import require_one_process
from electra_min.tasks.table import T5_TASKS, TASKS


@dataclass(frozen=True)
class Rewritten:
    sentence: str
    interpretation: str
    meaning_kept: bool | None


@dataclass(frozen=True)
class TextRow:
    text: str
    interpretations: list[Rewritten]  # There is one for each of the text's negated sentences.


@dataclass(frozen=True)
class Affirmed:
    method: str
    model: str
    texts: int
    scores: Measures
    judge: Control | None
    # The result has either the rows, or the file that they were written to.
    rows: list[TextRow] | None = None
    out: Path | None = None


def main(config: AffirmConfig) -> Affirmed:
    require_one_process("affirm")
    refuse_fp16(config)
    if config.affirm_file or config.affirm_layout:
        raise InputError("Here, --affirm-file and --affirm-layout need --missing.")
    if config.out:
        _check_out(config.out, config.file)
    texts = _read_texts(config)
    flags = AffirmFlags(
        affirm=config.method,
        affirm_model=config.model,
        affirm_prompt=config.prompt,
        affirm_decoding=config.affirm_decoding,
    )
    writer = T5Writer(flags, config)
    judge = load_judge(config.judge, config)

    sentences = negated_in(texts)
    outputs = writer(sentences)
    kept = judge.keeps_meaning(sentences, outputs) if judge else [None] * len(sentences)
    rewritten = dict(zip(sentences, map(Rewritten, sentences, outputs, kept)))
    rows = []
    for text in texts:
        rows.append(TextRow(text, [rewritten[sentence] for sentence in negated_in([text])]))

    scores = describe(sentences, outputs, judge)
    control = judge.control(sentences) if judge and sentences else None
    result = Affirmed(writer.title, writer.name, len(texts), scores, control, rows)
    if not config.out:
        return result
    with replacing(config.out):
        write_json_rows(config.out, to_json(rows))
    return replace(result, rows=None, out=config.out)


def _check_out(path: Path, source: Path | None) -> None:
    if path.suffix not in (".jsonl", ".json"):
        raise InputError("--out writes JSON Lines: name a file that ends in .jsonl.")
    check_replaceable(path, source)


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


def show(result: Affirmed) -> Iterator[str]:
    if result.out:
        yield f"Wrote {result.texts:,} rows to {result.out}\n"
    for row in result.rows or []:
        yield row.text
        for rewritten in row.interpretations:
            yield f"  -> {rewritten.interpretation or '(the model said nothing)'}"
        if not row.interpretations:
            yield "  -> (no cue, so it is left as it is)"
        yield ""
    yield table({result.method: result.scores}, result.model)
    if result.judge:
        yield f"\n{verdict(result.judge)}"


COMMAND = Command(
    __doc__,
    AffirmConfig,
    main,
    show,
    without=("plain", "compile"),
    route=lambda config: missing.COMMAND if config.missing else None,
)
