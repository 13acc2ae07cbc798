"""The poster's three ways to rewrite a negated sentence: A_HB, A_CG and S_CG."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from torch import Tensor

from data_prep.console import InputError, say
from data_prep.negation.wider_cues import has_cue
from data_prep.sources.files import fingerprint
from data_prep.sources.items import Item, negated_sentences
from data_prep.sources.pairs import Pair
from electra_min.affirmative.decoding import Search, generate
from electra_min.affirmative.runner import FrozenT5
from electra_min.checkpoint.run import read_record
from electra_min.processes import first_goes_first, on_first
from electra_min.settings import Settings

PARAPHRASER = "humarin/chatgpt_paraphraser_on_T5_base"
TARGET_PREFIX = "affirmative_interpretation:"  # T5-HB is trained to start with it


@dataclass(frozen=True)
class Method:
    title: str
    prompt: str  # {} is the sentence
    length: int  # of the input
    search: Search


_CG = Method(
    "A_CG",
    "paraphrase: {}",
    128,
    Search(127, beams=5, groups=5, diversity=3.0, repetition=10.0, no_repeat=2),
)
METHODS = {
    "hb": Method("A_HB", "sentence: {}", 80, Search(50)),
    "cg": _CG,
    "first": replace(_CG, title="S_CG"),
}


def prompted(prompt: str, sentence: str) -> str:
    return prompt.replace("{}", sentence) if "{}" in prompt else f"{prompt.rstrip()} {sentence}"


def choose(candidates: Sequence[str], avoid_cues: bool) -> str:
    """The first candidate, or the first that has no cue if there is one. An empty one never counts."""
    said = [text for text in candidates if any(map(str.isalnum, text))] or [""]
    return next((text for text in said if avoid_cues and not has_cue(text)), said[0])


class Interpreter:
    def __init__(
        self, method: str, model: str | None, prompt: str | None, settings: Settings
    ) -> None:
        if method == "hb" and not model:
            raise InputError(
                "hb needs a T5-HB, and none is published. Train one with finetune.py --task afin --out runs/t5-hb, "
                "then name that folder with --affirm-model."
            )
        self.kind, self.name = method, model or PARAPHRASER
        trained = read_record(Path(self.name)).get("settings", {}) if method == "hb" else {}
        usual = METHODS[method]
        self.method = replace(
            usual, prompt=prompt or usual.prompt, length=trained.get("max_length", usual.length)
        )
        with first_goes_first():
            self.t5 = FrozenT5(self.name, settings)
        self.identity = fingerprint([self.t5.identity, method, self.method.prompt])

    def __call__(self, sentences: Sequence[str]) -> list[str]:
        method, tokenizer = self.method, self.t5.tokenizer

        def work(ids: Tensor, mask: Tensor) -> list[list[str]]:
            return [
                list(map(tokenizer.decode, row))
                for row in generate(self.t5.model, ids, mask, method.search)
            ]

        texts = [prompted(method.prompt, sentence) for sentence in sentences]
        how, beams = asdict(method.search), method.search.beams
        found = on_first(lambda: self.t5.answers("affirm", texts, method.length, work, how, beams))
        return [
            choose([text.removeprefix(TARGET_PREFIX).strip() for text in row], self.kind == "cg")
            for row in found
        ]

    def add_to(self, pairs: Sequence[Pair]) -> list[Pair]:
        """The same pairs; those with negated sentences gain their interpretations."""
        negated = [negated_sentences(pair) for pair in pairs]
        sentences = list(dict.fromkeys(sentence for some in negated for sentence in some))
        found = dict(zip(sentences, self(sentences), strict=True))
        say(
            f"{self.method.title}: {sum(map(bool, negated)):,} of {len(pairs):,} rows have a negated sentence"
        )
        return [
            _with(pair, tuple(filter(None, map(found.get, some))))
            for pair, some in zip(pairs, negated, strict=True)
        ]


def _with(pair: Pair, interpretations: tuple[str, ...]) -> Pair:
    if not interpretations:
        return pair
    return replace(
        pair if isinstance(pair, Item) else Item(**asdict(pair)), interpretations=interpretations
    )


def interpreters_for(
    flags: Mapping[str, Any], settings: Settings, records: Sequence[Mapping[str, Any]]
) -> list[Interpreter | None]:
    """For each run's record, what the `flags` ask for; where they are silent, what the run was trained with."""
    interpreters = [_interpreter(flags, settings, record) for record in records]
    if (flags.get("affirm_model") or flags.get("affirm_prompt")) and not any(interpreters):
        raise InputError("--affirm-model and --affirm-prompt need --affirm.")
    return interpreters


def _interpreter(
    flags: Mapping[str, Any], settings: Settings, record: Mapping[str, Any]
) -> Interpreter | None:
    trained = record.get("settings", {})
    method = flags.get("affirm") or trained.get("affirm") or "none"
    given = flags.get("affirm_model"), flags.get("affirm_prompt")
    if method == "none":
        return None
    same_t5 = trained.get("affirm") and (method == "hb") == (trained["affirm"] == "hb")
    model, prompt = (trained["affirm_model"], trained["affirm_prompt"]) if same_t5 else (None, None)
    if model and not given[0] and Path(model).is_absolute() and not Path(model).is_dir():
        raise InputError(
            f"The run was trained with the T5 in {model}, which is gone. Name it with --affirm-model."
        )
    interpreter = Interpreter(method, given[0] or model, given[1] or prompt, settings)
    if record and interpreter.identity != record["inputs"].get("interpreter"):
        if method == trained.get("affirm") and not any(given):
            raise InputError(
                f"{interpreter.name} has changed since the run was trained. "
                f"To use it even so: --affirm-model {interpreter.name}"
            )
        say("These interpretations are not those that the run was trained with")
    return interpreter
