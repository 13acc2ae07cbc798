"""Imports run one way, and only the four run-time packages are used."""

import ast
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SOURCES = [*ROOT.glob("*.py"), *ROOT.glob("data_prep/**/*.py"), *ROOT.glob("electra_min/**/*.py")]
# A layer may import only from those in earlier lines.
LAYERS = """
    model tokenizers flags output figures processes
    checkpoint
    training
    tasks results toy_world
    inference
    rtd
    repair cli
    evaluation
    affirmative
    studies porting loading
    commands
"""
LEVELS = {name: level for level, line in enumerate(LAYERS.splitlines()) for name in line.split()}


def imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


def test_only_allowed_packages_are_imported():
    for path in SOURCES:
        allowed = {"data_prep", *sys.stdlib_module_names}
        if "data_prep" not in path.relative_to(ROOT).parts:
            allowed |= {"electra_min", "torch", "safetensors", "sentencepiece", "numpy"}
        if path.name == "figures.py":
            allowed.add("matplotlib")
        if path.name == "adapter.py":
            allowed.add("transformers")
        assert {name[0] for name in imports(path)} <= allowed, path


@pytest.mark.parametrize("layer", LEVELS)
def test_a_layer_imports_only_those_below_it(layer):
    paths = [*ROOT.glob(f"electra_min/{layer}/*.py"), *ROOT.glob(f"electra_min/{layer}.py")]
    used = {name[1] for path in paths for name in imports(path) if name[0] == "electra_min"}
    assert paths
    assert all(LEVELS[other] < LEVELS[layer] for other in used - {layer, "__version__"})


def test_every_package_has_a_level():
    assert {path.parent.name for path in ROOT.glob("electra_min/*/*.py")} <= set(LEVELS)


def test_the_model_reads_no_file_and_prints_nothing():
    allowed = {"torch", "math", "dataclasses", "electra_min"}
    for path in ROOT.glob("electra_min/model/*.py"):
        assert {name[0] for name in imports(path)} <= allowed
        nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
        assert not {getattr(node, "id", getattr(node, "attr", "")) for node in nodes} & {
            "open",
            "print",
            "load",
        }
