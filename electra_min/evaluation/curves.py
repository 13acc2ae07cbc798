"""The loss on the standard and the negated set within the first epoch (the paper's Figures 1 to 3)."""

from collections.abc import Callable, Mapping

from torch import nn

from electra_min.checkpoint.run import Run
from electra_min.evaluation.scoring import score_pairs
from electra_min.training.batching import Rows
from electra_min.training.devices import Hardware
from electra_min.training.inference import predict


def curve_logger(
    model: nn.Module, sets: Mapping[str, Rows], steps: range, hardware: Hardware, run: Run
) -> Callable[[int], None]:
    """To call after every step. It only writes to the run's metrics: nothing that it sees steers the training."""

    def watch(step: int) -> None:
        if step in steps:
            scores = {
                name: score_pairs(predict(model, rows, hardware), rows)
                for name, rows in sets.items()
            }
            run.log({"step": step, "curve": scores})

    return watch
