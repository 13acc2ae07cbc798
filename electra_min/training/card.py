"""A finished run's model card, in the hub's form, and the plot of its loss."""

import importlib.util
import json
import shlex
from dataclasses import fields, replace
from pathlib import Path
from string import Template
from textwrap import indent

from data_prep.sources.files import write_text
from data_prep.sources.reading import read_json_rows
from electra_min.flags import dashed
from electra_min.output import table
from electra_min.training.config import TrainingConfig
from electra_min.training.record import FIRST_STAGE, RunRecord

CARD = Path(__file__).with_name("card.md")
NOT_IN_COMMAND = ("out", "resume", "save_every", "cache_dir")  # They change nothing in the model.
ALWAYS = ("model", "max_length", "batch_size", "lr", "warmup")  # A task has its own defaults.


def write_card(config: TrainingConfig, record: RunRecord, metrics: Path) -> None:
    """The user's own names stand only in blocks of code, where Markdown leaves them as text."""
    assert record.result
    if record.parent.run and Path(config.model) == config.out.absolute() / FIRST_STAGE:
        config = replace(config, model=record.parent.run.parent.name)  # One command ran both.
    header: dict[str, object] = {"language": "en", "tags": ["electra-min", "negation"]}
    command = _command(config, "train" if "data" in record.files else "finetune")
    if (config.out / "config.json").exists():
        header["library_name"] = "transformers"
        if not Path(config.model).expanduser().exists():
            header["base_model"] = config.model
    else:
        command = f"# Only the port's own class loads this run. It had these flags:\n# {command}"
    if "accuracy" in record.result.evaluation.get("dev", {}):
        header["pipeline_tag"] = "text-classification"

    origin = [f"parent: {config.model}"]
    for role, path in record.files.items():
        origin.append(f"{role}: {Path(path).name} (sha256 {record.inputs[role][:16]})")
    step = record.result.steps if record.result.best_step is None else record.result.best_step
    scores = table(record.result.evaluation, f"step {step}")
    if record.result.before:
        scores = f"{table(record.result.before, 'before')}\n\n{scores}"

    plot = ""
    if importlib.util.find_spec("matplotlib"):
        from electra_min.figures import loss_curve

        losses = {row["step"]: row["loss"] for _, row in read_json_rows(metrics) if "loss" in row}
        write_text(config.out / "loss.svg", loss_curve(losses))
        plot = "\n![The training loss at each step](loss.svg)\n"

    card = Template(CARD.read_text(encoding="utf-8")).substitute(
        header="\n".join(f"{key}: {json.dumps(value)}" for key, value in header.items()),
        origin=indent("\n".join(origin), "    "),
        command=indent(command, "    "),
        scores=indent(scores, "    "),
        plot=plot,
        max_length=config.max_length,
    )
    write_text(config.out / "README.md", card)


def _command(config: TrainingConfig, name: str) -> str:
    words = ["electra-min", name]
    for entry in fields(config):
        value = getattr(config, entry.name)
        is_needed = value != entry.default or entry.name in ALWAYS
        if is_needed and entry.name not in NOT_IN_COMMAND:
            words.append(dashed(entry.name))
            if value is not True:
                words.append(str(value))
    return shlex.join([*words, "--out", "NEW_FOLDER"])
