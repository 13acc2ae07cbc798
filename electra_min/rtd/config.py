"""The settings of pretraining: which data to build, and how."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from data_prep.expanded_lama import chosen_variants
from data_prep.files.console import InputError
from data_prep.files.reading import first_line
from data_prep.files.storage import files_under, sha256
from data_prep.negation.alignment import LOOKAHEAD
from data_prep.own_text import CORPUS
from data_prep.sources.lama import read_facts
from electra_min.flags import FlagValues, flag
from electra_min.training.config import ModelConfig, TrainingConfig

# Any other value of --data or --facts is a file.
WITH_BACKGROUND = ("expanded-lama", "expanded-nli", "balanced", "written", "background")
BUILT = (*WITH_BACKGROUND, "cd-sco")
FACTS = ("lama", "wikipedia", CORPUS)
ELECTRA_GENERATOR = "google/electra-small-generator"
BALANCED_SETS = 50_000  # --data balanced has this many contrast sets,
SETS_PER_FACT = 24  # and a fact for every so many of them.
# The paper's settings move the weights too little to learn these rows.
BALANCED_TRAINING = {"lr": 2e-4, "warmup": 0.05, "batch_size": 48}
HOLD = 3.0  # It was chosen among 1, 3 and 10 (docs/results.md).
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
        "the paper's expanded-lama or expanded-nli; balanced, in which no cue tells the label; "
        "written, which is Expanded NLI on our written corpus; "
        "background, the plain text that all four contain; cd-sco, a corpus with its negation "
        "cues marked, to train a --cue-tagger on; or your own file",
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
    per_variant: int | None = flag(
        None,
        "rows of each variant (default: 20,000 times --scale); for balanced, the number of "
        f"contrast sets, with a fact for every {SETS_PER_FACT} (default: {BALANCED_SETS:,})",
    )
    variants: str | None = flag(
        None, "the variants, as in negated-3,standard-1 or paper,mine (default: the paper's seven)"
    )
    # These are for Expanded NLI.
    lookahead: int = flag(LOOKAHEAD, "how many words the alignment looks ahead", least=1)
    rte_labeller: str | None = flag(None, _LABELLER)
    mnli_labeller: str | None = flag(None, _LABELLER)
    snli_labeller: str | None = flag(None, _LABELLER)

    def check(self) -> None:
        is_built = self.data in BUILT
        if not (is_built or Path(self.data).is_file()):
            raise InputError(f"--data {self.data} is neither a file nor one of {', '.join(BUILT)}.")
        if self.variants is not None and self.data != "expanded-lama":
            raise InputError("--variants names some of Expanded LAMA's. Give --data expanded-lama.")
        chosen_variants(self.variants)  # This refuses a name that is not in the table.
        if self.corpus and not self.corpus.exists():
            raise InputError(f"--corpus {self.corpus} is neither a file nor a folder.")
        if self.corpus and self.data not in WITH_BACKGROUND:
            raise InputError(
                f"--corpus is the background of {', '.join(WITH_BACKGROUND)}, and --data is none "
                "of those."
            )
        if self.corpus and self.cue_tagger:
            raise InputError("--corpus is not sorted by cues, and takes no --cue-tagger.")
        if self.facts == CORPUS and not (self.corpus or Path(CORPUS).is_file()):
            raise InputError("--facts corpus negates the sentences of --corpus. Give that too.")
        if self.facts != "lama" and self.data != "expanded-lama":
            raise InputError("--facts names those of Expanded LAMA. Give --data expanded-lama.")
        if self.facts not in FACTS:
            if not Path(self.facts).is_file():
                raise InputError(
                    f"--facts {self.facts} is neither a file nor one of {', '.join(FACTS)}."
                )
            next(read_facts(Path(self.facts), Counter()), None)  # This checks its header.
        if not is_built and first_line(Path(self.data))[:1] not in "{[":
            raise InputError(
                f"{self.data}, line 1: not valid JSON. For plain text, use --data background "
                "--corpus FILE."
            )

    def own_hashes(self) -> dict[str, str]:
        """A stopped run goes on with its cached data, so it must know if these files change."""
        hashes = {}
        if self.corpus:
            files = files_under(self.corpus) if self.corpus.is_dir() else [self.corpus]
            hashes["corpus"] = sha256(*files)
        if self.facts not in FACTS:
            hashes["file of facts"] = sha256(Path(self.facts))
        return hashes


@dataclass(frozen=True, kw_only=True)
class PretrainConfig(TrainingConfig, DataConfig):
    max_length: int = flag(128, "the most tokens in a row, special ones included", least=5)
    joint: bool = flag(False, "train the generator too, as ELECTRA's own pretraining does")
    hold: float = flag(
        0.0,
        "the weight of a loss that keeps the encoder's old states on the background; "
        f"{HOLD:g} for balanced and written, unless you give --joint or --scale 0",
    )

    @classmethod
    def from_flags(cls, given: FlagValues) -> "PretrainConfig":
        if given.get("data") in ("balanced", "written"):
            can_hold = not given.get("joint") and given.get("scale") != 0
            given = {**BALANCED_TRAINING, "hold": HOLD if can_hold else 0.0, **given}
        return super().from_flags(given)

    def check(self) -> None:
        super().check()
        if self.hold and self.joint:
            raise InputError("Give either --hold or --joint.")
