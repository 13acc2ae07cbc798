"""Continue pretraining a discriminator by replaced token detection (Bhattarai and Erk, section 3).

python train.py --data expanded-lama --out runs/lama
"""

import torch

from electra_min.checkpoint.backbone import Loader
from electra_min.checkpoint.load import loader_for
from electra_min.cli import Command
from electra_min.evaluation.detection import score_detection
from electra_min.results import Pretraining
from electra_min.rtd.build import build_rtd_data
from electra_min.rtd.config import PretrainConfig
from electra_min.rtd.hold import HeldDetection, with_background_marked
from electra_min.rtd.joint import joint_objective
from electra_min.rtd.rows import load_rtd_rows
from electra_min.rtd.timing import announce_times
from electra_min.training.loop import fit
from electra_min.training.objectives import Detection
from electra_min.training.run import Run


def main(config: PretrainConfig, load: Loader | None = None) -> Pretraining:
    config.check()
    load = load or loader_for(config.port)
    run = Run(config)

    # Load the encoder, under a head that gives one logit for each token. The head is the
    # checkpoint's own if it has one, as ELECTRA's discriminator does, and is otherwise fresh.
    torch.manual_seed(config.seed)
    backbone = load(config.model)
    backbone.check_length(config.max_length)
    model = backbone.discriminator()
    run.add_model(backbone, model)
    run.scoring_length = backbone.longest  # Only pretraining keeps to the paper's 128 tokens.
    objective = Detection(model)
    if config.joint:
        objective = joint_objective(model, backbone, run)
    elif config.hold:
        objective = HeldDetection(model, backbone.tokenizer, config.hold)

    # Build the labelled text, and turn it into token ids. Both are cached. In building it, a frozen
    # generator corrupts the text once. ELECTRA's own would learn too, which here takes --joint.
    announce_times(config, run)
    path = run.resumed_data_path() or build_rtd_data(config)
    data = load_rtd_rows(path, backbone, config)
    rows = data.train
    if config.joint:  # It trains on clean text, corrupted afresh, but is scored on the same rows.
        rows = load_rtd_rows(path, backbone, config, joint=True).train
    elif config.hold:
        rows = with_background_marked(data)

    # Train, score on the held-out rows, and save.
    run.begin(rows, files={"data": path}, truncated=data.truncated, hashes=config.own_hashes())
    result = fit(objective, rows, lambda: score_detection(objective, data, run.hardware), run)
    return Pretraining.of(config, path, len(rows), result)


COMMAND = Command(__doc__, PretrainConfig, main, Pretraining.show)

if __name__ == "__main__":
    raise SystemExit(COMMAND.execute())
