"""Pretrain, fine-tune and score any `nn.Module` that fits `Port` (docs/porting.md)."""

from electra_min.porting.port import Port
from electra_min.porting.steps import evaluate, finetune, pretrain

__all__ = ["Port", "evaluate", "finetune", "pretrain"]
