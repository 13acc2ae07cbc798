"""Choose a model's forward pass: plain, packed or compiled. Each gives the same losses and gradients."""

from data_prep.console import say
from electra_min.model.heads import Model
from electra_min.model.packed import pack
from electra_min.settings import Settings
from electra_min.training.devices import Hardware


def speed_up(model: Model, settings: Settings, hardware: Hardware) -> None:
    """Move the model to the device, and give it the fastest forward that the flags allow there."""
    model.to(hardware.device)
    onednn = hardware.onednn or hardware.precision != "fp32"
    if settings.compile:
        from torch._dynamo import config

        config.optimize_ddp = False  # it would cut each block's graph at DDP's buckets
        for block in model.encoder.blocks:  # they share one compiled graph, which is quick to make
            block.compile(dynamic=True)
    # Not on a GPU, where the host would have to wait to learn how many tokens are real.
    elif hardware.device.type == "cpu" and not settings.plain and not pack(model, onednn):
        say(
            "The model was edited, and packed.py no longer computes the same: using the plain forward"
        )
