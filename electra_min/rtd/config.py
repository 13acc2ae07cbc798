"""The settings of pretraining: which data to build, and how."""

from dataclasses import dataclass
from pathlib import Path

from data_prep.negation.alignment import LOOKAHEAD
from electra_min.flags import flag
from electra_min.training.config import ModelConfig, TrainingConfig

ELECTRA_GENERATOR = "google/electra-small-generator"
_LABELLER = "an NLI model for pairs that have no gold label: MODEL, or MODEL:LABEL,LABEL"


@dataclass(frozen=True, kw_only=True)
class GeneratorConfig(ModelConfig):
    generator: str = flag(
        ELECTRA_GENERATOR,
        "the masked language model that corrupts text; or frequency, to draw words by frequency",
    )


@dataclass(frozen=True, kw_only=True)
class DataConfig(GeneratorConfig):
    data: str = flag(
        "expanded-lama",
        "expanded-lama or expanded-nli; background, the plain text that both contain; cd-sco, a "
        "corpus with its negation cues marked, to train a --cue-tagger on; or your own file",
    )
    scale: float = flag(1.0, "the share of the paper's background and LAMA sizes to build")
    corpus: Path | None = flag(None, "your own text file or folder, as the background")
    cue_tagger: str | None = flag(None, "a run trained on cd-sco, to count Wikipedia's negations")
    # These are for Expanded LAMA, which writes each fact in seven ways, its variants.
    facts: str = flag(
        "lama",
        "where facts come from: the lama data set; the sentences of wikipedia or of your corpus, "
        "negated by rule; or your own file",
    )
    per_variant: int | None = flag(None, "rows of each variant (default: 20,000 times --scale)")
    variants: str | None = flag(None, "only these variants, as in negated-3,standard-1")
    # These are for Expanded NLI.
    lookahead: int = flag(LOOKAHEAD, "how many words the alignment looks ahead", least=1)
    rte_labeller: str | None = flag(None, _LABELLER)
    mnli_labeller: str | None = flag(None, _LABELLER)
    snli_labeller: str | None = flag(None, _LABELLER)


@dataclass(frozen=True, kw_only=True)
class PretrainConfig(TrainingConfig, DataConfig):
    joint: bool = flag(False, "train the generator too, as ELECTRA's own pretraining does")
