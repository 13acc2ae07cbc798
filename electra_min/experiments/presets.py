"""The sizes and settings of each --preset, from presets.json. docs/reproduce.md explains them."""

from dataclasses import dataclass
from pathlib import Path

from data_prep.sources.reading import read_json
from electra_min.flags import FlagValues


@dataclass(frozen=True)
class Preset:
    # These are for the RTD study.
    scale: float
    per_variant: int
    tagger: FlagValues
    pretraining: FlagValues
    balanced: FlagValues  # These are for +balanced, in the place of `pretraining`.
    tuning: dict[str, FlagValues]  # Each NLI task has its own.
    neutral_max_rows: int | None  # The trials without neutral may train on fewer rows,
    neutral_dev_rows: int | None  # and may be scored on fewer.
    curves: int  # A loss curve has a point after this many steps.
    confounds: bool  # +LAMA also runs on Wikipedia's facts, and cut to Expanded NLI's size.
    tagged: bool  # The tagger, and not the lexicon, counts the background's cues.
    labellers: FlagValues  # Base's own runs stand in for those that are not named.

    # These are for the affirmative study.
    t5: str  # This model is trained on `t5_corpus`, and becomes T5-HB.
    t5_corpus: str
    t5_tuning: FlagValues
    reader: str | None  # With none, --model reads.
    reader_tuning: FlagValues
    judged_rows: int | None  # The judge reads this many of CondaQA's negated sentences.
    condaqa_test: bool  # CondaQA is scored on its test set, and not on its dev set.
    nli_methods: list[str]  # These interpretations are tried together with RTD.
    nli_dev_rows: int | None


_STORED = read_json(Path(__file__).with_name("presets.json"))
PRESETS = {name: Preset(**values) for name, values in _STORED.items()}
