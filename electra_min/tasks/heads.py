"""Keep a model's trained head wherever it can give the rows' labels, and say where it cannot."""

from dataclasses import replace
from functools import partial

from data_prep.sources.pairs import ENTAILMENT, NEUTRAL, Labels, three_way_names
from electra_min.checkpoint.backbone import Backbone
from electra_min.tasks.config import FinetuneConfig
from electra_min.tasks.data import TaskData, read_task_data
from electra_min.tasks.objectives import EntailedOrNot, MultiLabel
from electra_min.tasks.own_files import FRESH_HEAD, check_new_labels
from electra_min.training.run import Run


def read_for_head(run: Run[FinetuneConfig], backbone: Backbone) -> TaskData:
    """The rows, with a task whose `output_names` are the trained head's if that is to be kept."""
    config = run.config
    head = backbone.labels
    to_keep = () if config.exact_labels else head
    data = read_task_data(config, to_keep)
    task = data.task

    if sorted(task.output_names) == sorted(head):
        if backbone.is_multi_label and not config.task:
            return replace(data, task=replace(task, objective=MultiLabel))
        return data
    # Of the named tasks only RTE takes the other form of head: MNLI and SNLI ask for three labels.
    takes_any_form = config.task in (None, "rte")
    if takes_any_form and three_way_names(to_keep) and three_way_names(task.labels):
        return _in_other_form(data, head)

    if not (config.task or run.earlier):
        check_new_labels(config, data.train + data.dev, task.labels, to_keep)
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
