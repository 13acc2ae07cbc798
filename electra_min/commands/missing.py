"""`electra-min affirm --missing`: the texts for which --affirm-file needs an interpretation."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from data_prep.files.console import InputError, say
from data_prep.files.storage import write_json_rows
from data_prep.sources.negated_nli import read_triplets
from data_prep.sources.pairs import NLI_TASKS
from electra_min.affirmative.interpretations import default_layout, texts_to_rewrite
from electra_min.affirmative.writers import FileWriter
from electra_min.cli import Command
from electra_min.commands.affirm_config import AffirmConfig
from electra_min.tasks.table import T5_TASKS, TASKS


@dataclass(frozen=True)
class Missing:
    texts: int  # The task needs this many in all.
    missing: list[str]
    out: Path | None = None

    def show(self) -> Iterator[str]:
        if not self.out:
            yield from (" ".join(text.split()) for text in self.missing)


def main(config: AffirmConfig) -> Missing:
    others = (config.file, config.text, config.max_rows, config.model, config.prompt)
    if config.task in (None, *T5_TASKS) or any(others):
        raise InputError("--missing needs a --task for a reader, and takes no T5 or other texts.")
    if config.out and (config.out.exists() or config.out.suffix != ".jsonl"):
        raise InputError("With --missing, --out names a new file that ends in .jsonl.")
    task = TASKS[str(config.task)]
    pairs = task.read_split("train", config.sources).pairs
    pairs += task.read_split("dev", config.sources).pairs
    with suppress(InputError):  # Few tasks have a test set.
        pairs += task.read_split("test", config.sources).pairs
    if task.name in NLI_TASKS:
        pairs += chain(*read_triplets(task.name, config.sources))
    layout = config.affirm_layout or default_layout(task.name)
    texts = list(dict.fromkeys(text for pair in pairs for text in texts_to_rewrite(pair, layout)))

    missing = texts
    if config.affirm_file:
        written = FileWriter(config.affirm_file)(texts)
        missing = [text for text, interpretation in zip(texts, written) if not interpretation]
    say(f"{len(missing):,} of {task.name}'s {len(texts):,} texts need an interpretation")
    if config.out:
        write_json_rows(config.out, ({"sentence": text, "interpretation": ""} for text in missing))
    return Missing(len(texts), missing, config.out)


COMMAND = Command(__doc__, AffirmConfig, main, Missing.show)
