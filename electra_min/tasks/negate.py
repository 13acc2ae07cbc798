"""`finetune.py --negate`: the negated forms of a file's pairs, in that file's own labels (docs/negate.md)."""

from collections.abc import Sequence
from dataclasses import astuple, replace
from pathlib import Path

from data_prep.console import InputError, say
from data_prep.negation.contrast_pairs import C, E, N, negated_forms
from data_prep.sources.catalog import find_source
from data_prep.sources.files import fingerprint
from data_prep.sources.negated_nli import read_triplets
from data_prep.sources.pairs import (
    NLI_TASKS,
    Pair,
    PairFile,
    label_name,
    matching_key,
    three_way_names,
)
from electra_min.checkpoint import hub
from electra_min.checkpoint.configs import read_config
from electra_min.processes import first_goes_first

TEXT_SHARE = 0.5  # the forms hold at most this much of the pairs' own text, which bounds the time
FORMS = "set of negated forms"  # among a run's inputs


def forms_for(
    file: PairFile, labels: Sequence[str], neutral: str | None, spared: set[str], seed: int
) -> list[Pair]:
    """With a `neutral` rule, or no name for that label, the neutral forms are left out."""
    names = three_way_names(labels)
    if not names:
        raise InputError(
            f"--negate needs the labels {E}, {N} and {C}, or {E} and one other. "
            f"{file.path} has {', '.join(labels)}. If those are numbers, name them with --labels."
        )
    names = {label: name for label, name in names.items() if not (neutral and name == N)}
    if names.get(N) == C:  # a neutral form is no contradiction
        del names[N]
    forms = [
        replace(f, label=names[f.label])
        for f in negated_forms(file.pairs, spared, seed)
        if f.label in names
    ]
    if names.get(N) == names.get(
        C
    ):  # one label would have most forms, and any cue would become a sign of it
        forms = _balanced(forms)
    room = TEXT_SHARE * sum(map(_size, file.pairs))
    forms = [form for form in forms if (room := room - _size(form)) >= 0]
    if not forms:
        raise InputError(
            f"--negate adds nothing to {file.path}. It needs more hypotheses that are English sentences."
        )
    say(f"{file.path}: --negate adds {len(forms):,} rows to {len(file.pairs):,}")
    return forms


def _balanced(forms: Sequence[Pair]) -> list[Pair]:
    entailed, others = (
        [form for form in forms if (form.label == E) == wanted] for wanted in (True, False)
    )
    return [form for two in zip(entailed, others, strict=False) for form in two]


def _size(pair: Pair) -> int:
    return len(pair.premise) + len(pair.hypothesis)


def tested_sentences(data_dir: Path, fetch: bool) -> set[str]:
    """Every sentence of the three negated sets, with and without its negation, as `matching_key` gives it."""
    if not (fetch or find_source("negated-nli", data_dir)):
        say(
            "--negate spares no pair. If you will score on the negated sets, first run: electra-min fetch negated-nli"
        )
        return set()
    rows = [
        row for task in NLI_TASKS for triplet in read_triplets(task, data_dir) for row in triplet
    ]
    return {key for row in rows for key in matching_key(row.premise, row.hypothesis)}


def knows_nli(model: str) -> bool:
    with first_goes_first():
        return E in map(label_name, read_config(hub.resolve(model, ("config.json",))).labels)


def identity(forms: Sequence[Pair]) -> str:
    return fingerprint([astuple(form) for form in forms])
