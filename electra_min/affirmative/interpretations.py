"""Which texts of a row are rewritten, and where their interpretations go (docs/affirmative.md)."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

from data_prep.files.console import InputError, counted, say
from data_prep.files.storage import fingerprint
from data_prep.sources.pairs import Item, Pair, fields_of, negated_sentences
from electra_min.affirmative.writers import FileWriter, T5Writer
from electra_min.flags import AffirmFlags, MachineConfig
from electra_min.training.record import RunRecord

POSTER_TASKS = ("condaqa", "commonsenseqa", "qnli", "wic", "wsc", "stsb")


def default_layout(task: object) -> str:
    return "authors" if task in POSTER_TASKS else "segment"


def texts_to_rewrite(pair: Pair, layout: str) -> Sequence[str]:
    return fields_of(pair) if layout == "authors" else negated_sentences(pair)


class Interpreter:
    is_as_trained = True  # It is false if a run is scored with others than it was trained with.

    def __init__(self, writer: T5Writer | FileWriter, layout: str, task: object = None) -> None:
        self.writer = writer
        self.kind = writer.kind
        self.layout = layout
        self.is_condaqa = task == "condaqa"
        # A run's record keeps these hashes. Stored runs of the third segment name no layout.
        identity = writer.identity if layout == "segment" else [*writer.identity, layout]
        self.hashes = {"interpreter": fingerprint(identity)}
        if isinstance(writer, FileWriter):
            self.hashes["file of interpretations"] = str(writer.identity[0])

    def add_to(self, pairs: Sequence[Pair]) -> list[Pair]:
        """The same pairs, with their interpretations. A text that has none is left alone."""
        # A pair that is typed for a reader of CondaQA does not say which sentence to rewrite.
        layout = "segment" if self.is_condaqa and not isinstance(pairs[0], Item) else self.layout
        by_row = [texts_to_rewrite(pair, layout) for pair in pairs]
        texts = list(dict.fromkeys(chain(*by_row)))
        rewritten = dict(zip(texts, self.writer(texts), strict=True))
        count = sum(map(bool, by_row))
        say(f"{self.writer.title}: {count:,} of {len(pairs):,} rows have a text to rewrite")
        missing = sum(not text for text in rewritten.values())
        if missing:
            say(f"  It has no interpretation for {missing:,} of {counted(len(texts), 'text')}")

        results = []
        for pair, row_texts in zip(pairs, by_row):
            interpretations = tuple(rewritten[text] for text in row_texts)
            if any(interpretations):
                if not isinstance(pair, Item):
                    pair = Item(pair.premise, pair.hypothesis, pair.label)
                # On CondaQA, whose rows have an edit, the authors too add a third segment.
                if layout == "authors" and not pair.edit:
                    pair = replace(pair, interpretations=interpretations, in_fields=True)
                else:
                    pair = replace(pair, interpretations=tuple(filter(None, interpretations)))
            results.append(pair)
        return results


def interpreter_for(
    flags: AffirmFlags, machine: MachineConfig, record: RunRecord | None
) -> Interpreter | None:
    """What the flags ask for. Where they are silent, what the `record`'s run was trained with."""
    trained = record.config(AffirmFlags) if record else AffirmFlags()
    if flags.affirm == "none" or not (flags.is_affirmed or trained.is_affirmed):
        return None
    trained_task = record and record.settings.get("task")
    task = getattr(flags, "task", None) or trained_task
    layout = flags.affirm_layout or trained.affirm_layout
    layout = layout or default_layout(trained_task if trained.is_affirmed else task)
    method = flags.affirm or trained.affirm
    # If the flags name another source or setting, the user knows that the run had its own.
    overrides = (flags.affirm_model, flags.affirm_prompt, flags.affirm_file, flags.affirm_decoding)
    is_as_trained = method == trained.affirm and not any(overrides)

    if trained.affirm_file and not (is_as_trained or flags.affirm or flags.affirm_file):
        raise InputError("The run took its interpretations from a file. For a T5, add --affirm.")
    writer: T5Writer | FileWriter
    file = flags.affirm_file or (trained.affirm_file if is_as_trained else None)
    if file:
        flag = "--affirm-file"
        _require(None if flags.affirm_file else file, flag)
        writer = FileWriter(file, method)
    else:
        flag = "--affirm-model"
        decoding = flags.affirm_decoding or trained.affirm_decoding
        if (method == "hb") != (trained.affirm == "hb"):  # The run's T5 is of the other kind.
            trained = AffirmFlags()
        _require(None if flags.affirm_model else trained.affirm_model, flag)
        chosen = AffirmFlags(
            affirm=method,
            affirm_model=flags.affirm_model or trained.affirm_model,
            affirm_prompt=flags.affirm_prompt or trained.affirm_prompt,
            affirm_decoding=decoding,
        )
        writer = T5Writer(chosen, machine)

    interpreter = Interpreter(writer, layout, task)
    if record and interpreter.hashes["interpreter"] != record.inputs.get("interpreter"):
        if is_as_trained and not flags.affirm_layout:
            raise InputError(
                f"{writer.name} has changed since the run was trained. "
                f"To use it even so: {flag} {writer.name}"
            )
        interpreter.is_as_trained = False
        say(f"The run was not trained with these interpretations, of {writer.name}")
    return interpreter


def _require(recorded: str | Path | None, flag: str) -> None:
    if recorded and Path(recorded).is_absolute() and not Path(recorded).exists():
        raise InputError(
            f"The run was trained with {recorded}, which is gone. Say where it is with {flag}, "
            f"or in load_classifier with {flag[2:].replace('-', '_')}=."
        )
