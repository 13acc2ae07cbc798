"""Import train.py, finetune.py or evaluate.py, from whichever folder the user is in."""

import importlib.util
from functools import cache
from pathlib import Path
from types import ModuleType

SCRIPTS = ("train", "finetune", "evaluate")


@cache
def load_script(name: str) -> ModuleType:
    package = Path(__file__).parent
    path = package / "scripts" / f"{name}.py"  # It is here in a wheel.
    if not path.is_file():
        path = package.parent / path.name  # It is here in a checkout.
    spec = importlib.util.spec_from_file_location(f"electra_min.scripts.{name}", path)
    assert spec and spec.loader
    script = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(script)
    return script
