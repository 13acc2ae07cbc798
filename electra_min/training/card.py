"""A finished run's model card, in the hub's form, and the plot of its loss."""

import importlib.util
import json
import shlex
from dataclasses import fields, replace
from pathlib import Path
from string import Template
from textwrap import indent

from data_prep.files.reading import read_json_rows
from data_prep.files.storage import write_text
from electra_min.flags import PATH_FLAGS, dashed
from electra_min.output import table
from electra_min.training.config import TrainingConfig
from electra_min.training.record import RunRecord

CARD = Path(__file__).with_name("card.md")
# These flags change nothing in the model, or have a placeholder.
NOT_IN_COMMAND = ("out", "port", "not_given", "resume", "save_every", "cache_dir", "data_dir")
# A task, or a repair, has its own defaults for these.
ALWAYS = ("model", "max_length", "batch_size", "epochs", "lr", "warmup")


def write_card(config: TrainingConfig, record: RunRecord, metrics: Path) -> None:
    """The user's own names stand only in blocks of code, where Markdown leaves them as text.

    A card is made to be published, so it names none of her folders.
    """
    assert record.result
    if record.parent.run and Path(config.model).parent == config.out.absolute():
        config = replace(config, model=record.parent.run.parent.name)  # One command ran both.
    header: dict[str, object] = {"language": "en", "tags": ["electra-min", "negation"]}
    command = _command(config, "train" if "data" in record.files else "finetune")
    if (config.out / "config.json").exists():
        is_embedder = (config.out / "1_Pooling").exists()
        header["library_name"] = "sentence-transformers" if is_embedder else "transformers"
        if _public("model", config.model) == config.model:
            header["base_model"] = config.model
    else:
        command = f"# Only the port's own class loads this run.\n{command} --port FILE.py:CLASS"
    if "balanced_accuracy" in record.result.evaluation.get("dev", {}):
        header["pipeline_tag"] = "text-classification"

    origin = [f"parent: {_public('model', config.model)}"]
    for role, path in record.files.items():
        origin.append(f"{role}: {Path(path).name} (sha256 {record.inputs[role][:16]})")
    step = record.result.steps if record.result.best_step is None else record.result.best_step
    scores = table(record.result.evaluation, f"step {step}")
    if record.result.before:
        scores = f"{table(record.result.before, 'before')}\n\n{scores}"
    scores = "\n\n".join([scores, *(record.cautions or ())])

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
        if not is_needed or entry.name in NOT_IN_COMMAND:
            continue
        text = _public(entry.name, str(value))
        if value is True:
            words.append(dashed(entry.name))
        elif text.startswith("-"):  # As a word of its own, it would be taken for a flag.
            words.append(f"{dashed(entry.name)}={text}")
        else:
            words += [dashed(entry.name), text]
    return shlex.join([*words, "--out", "NEW_FOLDER"])


def _public(setting: str, value: str) -> str:
    """A setting's value without local paths: a file's bare name, or a placeholder for a folder."""
    if setting not in PATH_FLAGS:
        return value
    name, labels = value, ""
    if setting.endswith("_labeller") and "," in value:  # It is MODEL:LABEL,LABEL.
        name, _, labels = value.rpartition(":")
    path = Path(name).expanduser()
    if path.is_file():
        return path.name
    # A name that is no path on this machine is that of a model on the hub, or of a data set.
    if path.is_absolute() or (path.is_dir() and setting not in ("data", "facts")):
        return f"{setting.upper()}_FOLDER" + (f":{labels}" if labels else "")
    return value
