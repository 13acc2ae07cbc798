"""Keep a model's trained head wherever it can give the rows' labels, and say where it cannot."""

from collections import Counter
from dataclasses import replace
from functools import partial

from data_prep.console import InputError, say
from data_prep.sources.pairs import ENTAILMENT, NEUTRAL, NLI_TASKS, Labels, three_way_names
from electra_min.checkpoint.backbone import Backbone
from electra_min.tasks.config import FinetuneConfig
from electra_min.tasks.data import TaskData, read_task_data
from electra_min.tasks.objectives import EntailedOrNot, MultiLabel
from electra_min.training.run import Run

MOST_LABELS = 100  # A column with more values than this is surely not one of labels.
RARE_SHARE = 0.02  # A label on so few of the rows may be a typing mistake.
FRESH_HEAD = "For a fresh head with just the file's labels, add --exact-labels."


def read_for_head(config: FinetuneConfig, run: Run, backbone: Backbone) -> TaskData:
    """The rows, with a task whose `output_names` are the trained head's if that is to be kept."""
    head = backbone.labels
    # A stopped run whose record lacks this flag began under the flag's rule.
    is_exact = config.exact_labels or bool(
        run.earlier and "exact_labels" not in run.earlier.settings
    )
    data = read_task_data(config, head=() if is_exact else head)
    task = data.task

    if sorted(task.output_names) == sorted(head):
        if backbone.is_multi_label and not config.task:
            return replace(data, task=replace(task, objective=MultiLabel))
        return data
    # Of the named tasks only RTE takes the other form of head: MNLI and SNLI ask for three labels.
    takes_any_form = not config.task or len(NLI_TASKS.get(config.task, ())) == 2
    if takes_any_form and three_way_names(head) and three_way_names(task.labels) and not is_exact:
        return _in_other_form(data, head)

    if not (config.task or run.earlier):
        _check_new_labels(config, data, () if is_exact else head)
    if not head:
        return data
    caution = f"Its parent's head, for {', '.join(head)}, was replaced by a fresh one."
    return replace(data, cautions=[*data.cautions, caution])


def _in_other_form(data: TaskData, head: Labels) -> TaskData:
    """The head and the rows both have labels of NLI, but one of them has only two."""
    task = data.task
    if len(head) == 3:
        labels = (ENTAILMENT, three_way_names(task.labels)[NEUTRAL])
        objective = partial(EntailedOrNot, entailment=head.index(ENTAILMENT))
        return replace(data, task=replace(task, labels=labels, objective=objective, outputs=head))
    caution = (
        f"It kept its parent's head, so every row that is not entailed counts as "
        f"{three_way_names(head)[NEUTRAL]}. {FRESH_HEAD}"
    )
    return replace(data, task=replace(task, labels=head), cautions=[*data.cautions, caution])


def _check_new_labels(config: FinetuneConfig, data: TaskData, head: Labels) -> None:
    """A user's labels are about to get a fresh head. Refuse those that may mean something else."""
    path = config.train
    labels = data.task.labels
    if not 2 <= len(labels) <= MOST_LABELS:
        raise InputError(
            f"{path} needs 2 to {MOST_LABELS} labels, but has {len(labels)}: "
            f"{', '.join(labels[:5])}."
        )
    if {"-1", "0", "1"} <= set(labels) and not config.labels:
        raise InputError(
            f"In {path}, -1 may be a label or the lack of one. For a label, name each value, as in "
            "--labels=-1=bad,0=fair,1=good. To skip those rows, name the rest: --labels no,yes."
        )
    if len(labels) <= len(head) and all(map(str.isdecimal, labels)):
        raise InputError(
            f"{path} has numbers for labels, and the model's trained head has {', '.join(head)}. "
            f"To keep that head, say with --labels what each number means. {FRESH_HEAD}"
        )
    counts = Counter(pair.label for pair in [*data.train, *data.dev])
    rare = [label for label in labels if counts[label] <= RARE_SHARE * counts.total()]
    unknown = [label for label in labels if label not in head]
    if head and set(unknown) <= set(rare):
        raise InputError(
            f"Few rows of {path} have {', '.join(unknown[:5])}, which the model's trained head "
            f"lacks. Mend a typing mistake, or write - to skip a row. {FRESH_HEAD}"
        )
    say(f"{path}: labels {', '.join(f'{label} ({counts[label]:,} rows)' for label in labels)}")
    if rare:
        say(
            f"  Few rows have {', '.join(rare[:5])}. Each label becomes a class: mend a typo, or "
            "write - to skip a row."
        )
