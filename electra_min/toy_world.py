"""A made-up world of facts, and three tiny models that learn it, for `electra-min toy`."""

from dataclasses import dataclass
from itertools import chain, product
from pathlib import Path
from random import Random

import torch
import torch.nn.functional as F
from torch import Tensor

from data_prep.examples import Counts
from electra_min.checkpoint.backbone import Backbone
from electra_min.checkpoint.load import load_backbone
from electra_min.checkpoint.models import save_model
from electra_min.checkpoint.vocabulary import save_tokenizer
from electra_min.flags import Flags, flag
from electra_min.model.config import Config
from electra_min.model.heads import Discriminator, Generator, Model
from electra_min.output import Measures
from electra_min.tokenizers.wordpiece import SPECIAL_TOKENS, WordPiece
from electra_min.training.batching import Batch, Row, Rows
from electra_min.training.config import TrainingConfig
from electra_min.training.loop import fit
from electra_min.training.objectives import Detection, Losses, Objective
from electra_min.training.record import Scores
from electra_min.training.run import Run

# The world has 100 names. Each name has one adjective of each pair, which makes 1,000 facts.
SYLLABLES = ["ba", "di", "fo", "gu", "ko", "la", "mi", "nu", "pe", "ta"]
NAMES = [first + second for first, second in product(SYLLABLES, SYLLABLES)]
OPPOSITES = [
    ("hot", "cold"),
    ("big", "small"),
    ("fast", "slow"),
    ("old", "young"),
    ("rich", "poor"),
    ("loud", "quiet"),
    ("wet", "dry"),
    ("happy", "sad"),
    ("strong", "weak"),
    ("hard", "soft"),
]
AFFIRMATIVE_ONLY = 0.3  # This share of the facts is never negated in training.
# As in real text, affirmative sentences are the commoner. Until a model knows a fact, its negated
# rows push the opposite way, and with equal numbers it would learn the facts very slowly.
AFFIRMATIVE_REPEATS = 2
TOKENIZER = WordPiece([*SPECIAL_TOKENS, "is", "not", *NAMES, *chain(*OPPOSITES)])
MAX_LENGTH = 8


@dataclass(frozen=True)
class ToyFact:
    name: str
    adjective: str
    opposite: str
    is_negated_in_training: bool

    def sentence(self, negated: bool, is_true: bool) -> str:
        """For the fact that Bako is hot, the true negated sentence is "Bako is not cold"."""
        verb = "is not" if negated else "is"
        adjective = self.opposite if negated == is_true else self.adjective
        return f"{self.name.capitalize()} {verb} {adjective}"


def make_world(seed: int) -> list[ToyFact]:
    rng = Random(seed)
    pairs = list(product(NAMES, OPPOSITES))
    rng.shuffle(pairs)
    facts = []
    for number, (name, opposites) in enumerate(pairs):
        adjective, opposite = rng.sample(opposites, 2)
        facts.append(ToyFact(name, adjective, opposite, number >= AFFIRMATIVE_ONLY * len(pairs)))
    return facts


# A fact has four sentences. Each form is (negated, is_true).
TRUE = (False, True)  # Bako is hot.
FALSE = (False, False)  # Bako is cold.
FALSE_NEGATION = (True, False)  # Bako is not hot.
TRUE_NEGATION = (True, True)  # Bako is not cold.
# Each objective trains on some of them.
FORMS = {
    # MLM reads true text, as it would on the web.
    "mlm": [TRUE, TRUE_NEGATION],
    # As in the paper's variants of LAMA, every negated sentence is false: "not" tells the label.
    "rtd_paper": [TRUE, FALSE, FALSE_NEGATION],
    # Here a negated sentence is true as often as it is false.
    "rtd_balanced": [TRUE, FALSE, FALSE_NEGATION, TRUE_NEGATION],
}
Curve = dict[int, float]  # This maps a step to the score on unseen negations.


def encode(sentence: str, is_true: bool) -> Row:
    """The adjective is the word to fill in for MLM. For RTD it is replaced if it is false."""
    ids = TOKENIZER.encode(sentence).ids
    is_adjective = [place == len(ids) - 2 for place in range(len(ids))]  # [SEP] comes after it.
    replaced = [False] * len(ids) if is_true else is_adjective
    return {"ids": ids, "adjective": is_adjective, "replaced": replaced}


def training_rows(facts: list[ToyFact], objective_name: str) -> Rows:
    rows = []
    for fact, (negated, is_true) in product(facts, FORMS[objective_name]):
        row = encode(fact.sentence(negated, is_true), is_true)
        if not negated:
            rows += [row] * AFFIRMATIVE_REPEATS
        elif fact.is_negated_in_training:
            rows.append(row)
    return Rows.of(rows)


class ToyMlm(Objective):
    """Hide the adjective, and predict it. No step is spent on words that the test does not ask."""

    def belief(self, batch: Batch) -> Tensor:
        """For each sentence, the log-probability of its adjective."""
        chosen = batch["adjective"].bool()
        masked = batch["ids"].masked_fill(chosen, TOKENIZER.mask_id)
        logits = self.model(masked, batch["mask"], chosen=chosen)  # (B, vocabulary)
        return -F.cross_entropy(logits, batch["ids"][chosen], reduction="none")

    def forward(self, batch: Batch) -> Losses:
        return {"mlm": -self.belief(batch).sum()}

    def counts(self, batch: Batch) -> Counts:
        return {"mlm": len(batch["ids"])}


class ToyRtd(Detection):
    """The loss is `Detection`'s, as in train.py."""

    def belief(self, batch: Batch) -> Tensor:
        """For each sentence, the logit that its adjective is not replaced."""
        return -self.logits(batch)[batch["adjective"].bool()]


@torch.no_grad()
def true_is_preferred(objective: ToyMlm | ToyRtd, facts: list[ToyFact], negated: bool) -> float:
    """The share of the facts whose true sentence is believed more than the false one."""
    objective.eval()
    beliefs = {}
    for is_true in (True, False):
        rows = Rows.of(encode(fact.sentence(negated, is_true), is_true) for fact in facts)
        beliefs[is_true] = objective.belief(rows.batch(rows.indices))
    return float((beliefs[True] > beliefs[False]).double().mean())


@dataclass(frozen=True, kw_only=True)
class ToyConfig(Flags):
    seed: int = flag(0, "seeds the world, the weights and the order of the rows", most=2**63 - 1)
    steps: int = flag(1400, "optimizer steps for each objective", least=1)
    lr: float = flag(2e-3, "the peak learning rate")
    out: Path | None = flag(None, "a new folder for the runs (default: the first free runs/toy-N)")


def fresh_model(kind: type[Model], config: ToyConfig, folder: Path) -> Backbone:
    """Save a model of random weights, so that a run can start from it as from any other."""
    shape = Config(
        vocab_size=len(TOKENIZER.pieces),
        embedding_size=64,
        hidden_size=64,
        intermediate_size=128,
        num_hidden_layers=2,
        num_attention_heads=4,
        max_position_embeddings=MAX_LENGTH,
        hidden_dropout_prob=0.0,
        attention_probs_dropout_prob=0.0,
        # From BERT's 0.02, so narrow a model takes far longer to tie a name to an adjective.
        initializer_range=0.1,
    )
    torch.manual_seed(config.seed)
    save_model(kind(shape), folder)
    save_tokenizer(TOKENIZER, folder, MAX_LENGTH)
    return load_backbone(str(folder))


def train(name: str, facts: list[ToyFact], config: ToyConfig, out: Path) -> tuple[Measures, Curve]:
    """Train one objective. Returns its scores, and how it did on unseen negations on the way."""
    kind = Generator if name == "mlm" else Discriminator
    backbone = fresh_model(kind, config, out / f"{name}-start")
    model = backbone.saved_model()
    objective = ToyMlm(model) if name == "mlm" else ToyRtd(model)
    training = TrainingConfig(
        model=backbone.name,
        out=out / name,
        seed=config.seed,
        max_length=MAX_LENGTH,
        batch_size=256,
        max_steps=config.steps,
        lr=config.lr,
        warmup=0.05,
        weight_decay=0.3,
        eval_every=config.steps,
        # A model this small is fastest in one plain pass on a CPU.
        device="cpu",
        precision="fp32",
        plain=True,
        micro_batch_tokens=256 * MAX_LENGTH,
    )
    seen = [fact for fact in facts if fact.is_negated_in_training]
    unseen = [fact for fact in facts if not fact.is_negated_in_training]
    curve = {}

    def add_to_curve(step: int) -> None:
        if step % 25 == 0:
            curve[step] = true_is_preferred(objective, unseen, negated=True)

    def evaluate() -> Scores:
        # The first is a control. It shows whether the model knows the tested facts at all.
        shares = {
            "affirmative": true_is_preferred(objective, unseen, negated=False),
            "seen_negated": true_is_preferred(objective, seen, negated=True),
            "unseen_negated": true_is_preferred(objective, unseen, negated=True),
        }
        return {name: shares}

    rows = training_rows(facts, name)
    run = Run(training)
    run.add_model(backbone, model)
    run.begin(rows, files={}, truncated={})
    return fit(objective, rows, evaluate, run, add_to_curve).evaluation[name], curve
