"""The poster's three ways to rewrite a negated sentence.

A_HB is the output of T5-HB, a T5 that is trained on interpretations that people wrote. S_CG is the
best of a paraphraser's five outputs, and A_CG is the best of those that have no negation. A
file can stand in for any of them.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from torch import Tensor

from data_prep.files.console import InputError, counted, say
from data_prep.files.storage import sha256
from data_prep.files.tables import read_table
from data_prep.negation.wider_cues import has_cue
from data_prep.sources.nlu import COLUMNS
from electra_min.affirmative.decoding import Search, generate
from electra_min.affirmative.runner import FrozenT5
from electra_min.affirmative.t5 import T5
from electra_min.flags import PARAPHRASER, AffirmFlags, MachineConfig
from electra_min.processes import on_rank_zero, rank_zero_first
from electra_min.tokenizers.base import Tokenizer
from electra_min.training.record import read_record

TARGET_PREFIX = "affirmative_interpretation:"  # T5-HB is trained to start with this.
BANNED_CUES = "not no never without nothing none nobody nowhere neither nor"  # and n't


@dataclass(frozen=True)
class Method:
    title: str
    prompt: str  # The sentence takes the place of {}.
    max_length: int  # The prompt, with its sentence, is cut to this many tokens.
    search: Search


FIVE_PARAPHRASES = Search(127, beams=5, diversity=3.0, repetition=10.0, no_repeat=2)
METHODS = {
    "hb": Method("A_HB", "sentence: {}", 80, Search(50, repetition=2.5, top_k=50, top_p=0.95)),
    "cg": Method("A_CG", "paraphrase: {}", 128, FIVE_PARAPHRASES),
    "first": Method("S_CG", "paraphrase: {}", 128, FIVE_PARAPHRASES),
}


def prompted(prompt: str, sentence: str) -> str:
    if "{}" in prompt:
        return prompt.replace("{}", sentence)
    return f"{prompt.rstrip()} {sentence}"


def choose(candidates: Sequence[str], avoid_cues: bool) -> str:
    """The first candidate, or the first with no cue if there is one. An empty one never counts."""
    usable = [text for text in candidates if any(map(str.isalnum, text))]
    if avoid_cues:
        for text in usable:
            if not has_cue(text):
                return text
    return usable[0] if usable else ""


def banned_cues(tokenizer: Tokenizer) -> tuple[tuple[int, ...], ...]:
    """The runs of tokens that T5-HB may not write."""
    words = f"{BANNED_CUES} {BANNED_CUES.title()}".split()
    runs = [tokenizer.tokenize(word)[0] for word in words]
    stem = tokenizer.tokenize("don")[0]
    for word in ("don't", "don’t"):
        ids, _ = tokenizer.tokenize(word)
        runs.append(ids[len(stem) :])
    return tuple(tuple(run) for run in runs if run)


class T5Writer:
    def __init__(self, flags: AffirmFlags, config: MachineConfig) -> None:
        self.kind = str(flags.affirm)
        if self.kind == "hb" and not flags.affirm_model:
            raise InputError(
                "hb needs a T5-HB, and none is published. Train one with finetune.py --task afin "
                "--out runs/t5-hb, then name that folder with --affirm-model."
            )
        self.name = flags.affirm_model or PARAPHRASER
        with rank_zero_first():
            self.t5 = FrozenT5(self.name, config)
        method = METHODS[self.kind]
        method = replace(method, prompt=flags.affirm_prompt or method.prompt)
        self.identity: list[object] = [self.t5.identity, self.kind, method.prompt]
        if self.kind == "hb":
            record = read_record(self.name)
            if record:  # A T5-HB reads as many tokens as it did in training.
                method = replace(method, max_length=record.max_length)
            search = Search(method.search.new_tokens)
            if flags.affirm_decoding != "greedy":
                search = replace(method.search, banned=banned_cues(self.t5.tokenizer))
                self.identity.append("sample")
            method = replace(method, search=search)
        self.method = method
        self.title = method.title

    def __call__(self, sentences: Sequence[str]) -> list[str]:
        """Each sentence's interpretation."""
        interpretations = []
        for outputs in on_rank_zero(self._outputs, sentences):
            candidates = [text.removeprefix(TARGET_PREFIX).strip() for text in outputs]
            interpretations.append(choose(candidates, avoid_cues=self.kind == "cg"))
        return interpretations

    def _outputs(self, sentences: Sequence[str]) -> list[list[str]]:
        """For each sentence, the texts of all its beams, best first."""
        method = self.method
        search = method.search

        def write(model: T5, ids: Tensor, mask: Tensor) -> list[list[str]]:
            targets = generate(model, ids, mask, search)
            return [list(map(self.t5.tokenizer.decode, beams)) for beams in targets]

        texts = [prompted(method.prompt, sentence) for sentence in sentences]
        return self.t5.answers(
            "affirm", texts, method.max_length, write, asdict(search), search.beams
        )


class FileWriter:
    """Interpretations that any model wrote beforehand. Spacing makes no difference to a text."""

    def __init__(self, path: Path, kind: str | None = None) -> None:
        self.kind = kind or "file"
        self.title = self.name = str(path)
        self.known: dict[str, str] = {}
        disputed = set()
        for _, row in read_table(path, COLUMNS["interpretations"]):
            sentence, interpretation = (" ".join(cell.split()) for cell in row.values())
            if interpretation and self.known.setdefault(sentence, interpretation) != interpretation:
                disputed.add(sentence)
        if disputed:
            texts = counted(len(disputed), "text")
            say(f"{path} has several interpretations of {texts}, and the first is used")
        self.identity: list[object] = [sha256(path)]

    def __call__(self, sentences: Sequence[str]) -> list[str]:
        """An interpretation that the file lacks is empty."""
        return [self.known.get(" ".join(sentence.split()), "") for sentence in sentences]
