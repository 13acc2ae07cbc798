"""The stages of `finetune.py --negate`: a run and its data for each (docs/method.md).

A model that does not know NLI yet is first fine-tuned as usual. One that does is only repaired.
"""

from dataclasses import replace

from data_prep.files.console import InputError, counted, say
from data_prep.files.storage import sha256
from data_prep.sources.pairs import ENTAILMENT, THREE_WAY, Labels, three_way_names
from electra_min.checkpoint.backbone import Loader
from electra_min.checkpoint.matchers import MatcherFiles, as_matcher
from electra_min.flags import FlagValues, dashed
from electra_min.repair.matching import read_for_matcher
from electra_min.repair.objective import Negation
from electra_min.repair.rows import ROWS_HASH, read_for_repair, repair_rows
from electra_min.tasks.config import (
    EMBEDDER_REPAIR,
    REPAIR,
    RERANKER_REPAIR,
    SMALL_MATCHER,
    FinetuneConfig,
)
from electra_min.tasks.data import TaskData
from electra_min.tasks.heads import read_for_head
from electra_min.training.run import Run

FIRST_STAGE = "first-stage"  # A run of two stages keeps its first in this folder.
FEWEST_TO_REPAIR = 2000
Stage = tuple[Run[FinetuneConfig], TaskData]


def negate_stages(config: FinetuneConfig, load: Loader) -> list[Stage]:
    """Both stages are checked here, so that no fault shows only after the first has trained."""
    first_folder = config.out / FIRST_STAGE
    backbone = load(config.model)
    backbone.check_length(config.max_length)
    if isinstance(backbone, MatcherFiles):
        return [_repair_matcher(config, backbone)]
    if three_way_names(backbone.labels):
        recipe: FlagValues = {name: REPAIR[name] for name in config.not_given}
        run = Run(replace(config, **recipe), inner_run=first_folder)
        if backbone.is_multi_label:
            raise InputError(f"--negate needs one label a row, and {config.model} is multi-label.")
        if backbone.has_guessed_labels and not run.earlier:
            raise InputError(
                f"{config.model} does not name its outputs, and a repair in the wrong order would "
                "ruin it. Name them with --model-labels. `electra-min evaluate` checks the order."
            )
        return [_repair(run, read_for_repair(run.config, backbone.labels), backbone.labels)]

    if not (config.task or config.train):
        raise InputError(
            f"{config.model} is no model of NLI, so it must learn that first: give --task or "
            "--train. If its outputs only lack their names, give --model-labels."
        )
    second = Run(replace(config, model=str(first_folder.absolute())), inner_run=first_folder)
    first = Run(replace(config, negate=False, out=first_folder))
    data = read_for_head(first, backbone)
    return [(first, data), _repair(second, data, data.task.labels)]


def loader_to_repair(config: FinetuneConfig, load: Loader) -> Loader:
    """An embedder or a reranker is repaired as what it is, unless the rows are those of NLI."""
    written = config.reader.written_labels(config.train, THREE_WAY) if config.train else ()
    if config.task or ENTAILMENT in map(config.reader.name_of, written):
        return load
    return lambda name: as_matcher(load(name))


def _repair_matcher(config: FinetuneConfig, matcher: MatcherFiles) -> Stage:
    for name in ("neutral", "keep_best", "affirm", "affirm_file"):
        if getattr(config, name):
            raise InputError(f"{dashed(name)} is not for an embedder or a reranker.")
    defaults = EMBEDDER_REPAIR if matcher.is_embedder else RERANKER_REPAIR
    recipe: FlagValues = {name: defaults[name] for name in config.not_given}
    if "lr" in recipe and matcher.size > SMALL_MATCHER:
        recipe["lr"] *= SMALL_MATCHER / matcher.size
    run = Run(replace(config, **recipe))
    run.scoring_length = matcher.longest
    return run, read_for_matcher(run.config, matcher)


def _repair(run: Run[FinetuneConfig], data: TaskData, head: Labels) -> Stage:
    """The stage that trains a model of NLI, under its own `head`, on plain rows and added ones."""
    plain, added, hashes = repair_rows(data.train, head, run.config)
    _refuse_other_rules(run, data, hashes[ROWS_HASH])
    run.may_keep_start = False  # A repair must not end where it began.

    if len(plain) < FEWEST_TO_REPAIR:
        say(f"--negate needs some thousands of rows. With {len(plain):,}, expect little.")

    cautions = list(data.cautions)
    held = sum(not pair.label for pair in plain)
    if held and run.config.train:
        cautions.append(
            f"{held:,} of its {counted(len(plain), 'plain row')} had no label, and held it to its "
            "parent's answers."
        )
    if run.config.keep_best and not all(pair.label for pair in data.dev):
        raise InputError(
            "--keep-best needs a --dev whose rows all have labels. On others, the best model would "
            "be the one that has changed least."
        )
    if not any(pair.label for pair in data.dev):
        cautions.append(
            "Its dev set has no labels, so the scores on dev count how often it gives its parent's "
            "answer."
        )
    task = replace(data.task, labels=head, objective=Negation)
    return run, replace(data, task=task, train=[*plain, *added], cautions=cautions, hashes=hashes)


def _refuse_other_rules(run: Run[FinetuneConfig], data: TaskData, rows_hash: str) -> None:
    """A stopped stage cannot go on if its training file now gives other rows."""
    earlier = run.earlier
    if not earlier or earlier.result or earlier.inputs.get(ROWS_HASH) == rows_hash:
        return
    if earlier.inputs["training file"] == sha256(data.files["training file"]):
        run.refuse(
            "--negate now adds other rows than when it stopped. To start this stage again, move "
            f"the files out of {run.folder}, but leave any folder {FIRST_STAGE} in it. Then repeat "
            "this command"
        )
