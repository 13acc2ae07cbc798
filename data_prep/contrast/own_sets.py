"""Contrast sets for an audit. They are made of a user's sentences, and have no others in them.

polarity  The lungs are clear. No fracture is seen.   Some fracture is seen.       contradiction
scope     No fracture is seen.                        No new fracture is seen.     entailment
plain     The tenant paid the rent in May.            The tenant paid the rent.    entailment
double    It is not true that the tenant did not pay. The tenant paid.             entailment
"""

import re
from collections.abc import Iterator, Sequence
from random import Random

from data_prep.contrast.narrowing import Edit
from data_prep.contrast.natural import natural_edits, natural_slots
from data_prep.contrast.vocabulary import PHRASES
from data_prep.negation.lexicon import AUXILIARIES, PAST, WORDS, base_of
from data_prep.negation.negator import opposite
from data_prep.negation.wider_cues import has_cue
from data_prep.sources.pairs import CONTRADICTION, ENTAILMENT, NEUTRAL, KindedPair

MOST_PAIRS = 2000
MOST_EDITS = 2
DOUBLED = 0.3  # People seldom write "It is not true that", so only this share of sentences get it.
TIMES = {*PHRASES["days"], *PHRASES["months"]}
# The negator takes whole clauses with "not". Notes and contracts negate in these ways too.
FINDING = r"(?:is|are|was|were|has|have|had|found|makes|(?:show|reveal|report|contain)(?:s|ed)?)"
# Before these, "no" is an answer, or a part of a comparison, an idiom or a title.
NO_NOUN = (
    "|".join([*WORDS.pronoun_subjects, *WORDS.determiners])
    + r"|one|longer|more|less|later|fewer|further|other|better|worse|different|\w+ than"
    + r"|matter|doubt|wonder|thanks?|there|\d\w*|(?-i:[A-Z][a-z]+)"
)
NO = rf"(^|\b{FINDING} )no (?!(?:{NO_NOUN})\b)"
# A patient who denies a symptom says that she lacks it. To deny a claim or a request is otherwise.
PATIENT = r"(^|\b(?:patient|pt|he|she|mother|father) )"
NO_SYMPTOM = r"(?:\w+ing )?(?:that|the|an?|all|his|her|their|to)\b"
OPPOSITES = {
    NO: r"\1some ",
    rf"{PATIENT}denies (?!{NO_SYMPTOM})": r"\1reports ",
    r"((?:\b(?:is|are|was|were|tested) )?)\bnegative for\b": r"\1positive for",
    r"\b(shall|must|will|is|are|was|were) not (?!only|even|yet|until)": r"\1 ",
}
# Before the negation, such a word may put it in a side clause, or make the claim indefinite.
UNCLEAR_BEFORE = {*WORDS.side_clause_openers, *WORDS.quantifiers, *WORDS.indefinite_openers, "or"}
UNCLEAR_BEFORE |= {"sometimes", "occasionally", "often", "maybe", "perhaps", "possibly", "probably"}
UNCLEAR_ANYWHERE = re.compile(r"(?i)\?|\b(if|unless|until|whether|n?either|nor|but|any\w*|ever)\b")
NARROWER = ("new", "significant")


def own_sets(sentences: Sequence[str]) -> tuple[list[tuple[KindedPair, int]], str]:
    """The pairs, each with its sentence's number; and what share of the sentences they use."""
    rng = Random(0)
    sentences = list(dict.fromkeys(sentences))
    rng.shuffle(sentences)
    drawn: list[tuple[KindedPair, int]] = []
    used = []
    for number, sentence in enumerate(sentences):
        pairs = list(_set_of(sentence, sentences, rng))
        drawn += [(pair, number) for pair in pairs]
        used.append(bool(pairs))
        if len(drawn) >= MOST_PAIRS:
            break
    with_cue = [is_used for is_used, sentence in zip(used, sentences) if has_cue(sentence)]
    share = (
        f"These pairs are made of {sum(used):,} of the {len(used):,} sentences that were tried, "
        f"and of {sum(with_cue):,} of the {len(with_cue):,} that have a negation."
    )
    return drawn, share


def _set_of(sentence: str, others: Sequence[str], rng: Random) -> Iterator[KindedPair]:
    contrary = _by_pattern(sentence) or opposite(sentence)
    if not contrary:
        return
    # Each version is the premise once, so no word of either sentence tells the label.
    aside = _unrelated(sentence, others, rng)
    for first, second in ((sentence, contrary), (contrary, sentence)):
        premise = f"{aside} {first}".strip()
        yield KindedPair(premise, first, ENTAILMENT, "polarity")
        yield KindedPair(premise, second, CONTRADICTION, "polarity")

    yield from _under_no(sentence, rng)
    slots = natural_slots(sentence)
    if "negated" not in slots:
        return
    edits = [
        edit
        for edit in natural_edits(sentence, rng)
        if _adds_no_topic(edit, sentence + " " + contrary)
    ]
    for edit in rng.sample(edits, min(len(edits), MOST_EDITS)):
        narrow = str(edit.narrow)
        wide = str(edit.wide)
        not_narrow = opposite(narrow)
        not_wide = opposite(wide)
        if not_narrow and not_wide:
            yield from _one_way(narrow, wide, "plain")
            yield from _one_way(not_wide, not_narrow, "scope")
    if rng.random() < DOUBLED:
        premise = f"It is not true that {slots['negated']}."
        affirmed, negated = sorted([sentence, contrary], key=len)
        yield KindedPair(premise, affirmed, ENTAILMENT, "double")
        yield KindedPair(premise, negated, CONTRADICTION, "double")


def _adds_no_topic(edit: Edit, known: str) -> bool:
    """An edit may drop words, or add a time. A word from our own tables might not fit her field."""
    added = _content(f"{edit.narrow} {edit.wide}") - _content(known)
    return edit.is_ordered and all(word.isdecimal() or word.title() in TIMES for word in added)


def _content(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower())).difference(WORDS.stop_words)


def _one_way(stronger: str, weaker: str, kind: str) -> Iterator[KindedPair]:
    yield KindedPair(stronger, weaker, ENTAILMENT, kind)
    yield KindedPair(weaker, stronger, NEUTRAL, kind)


def _in_main_clause(pattern: str, sentence: str) -> re.Match[str] | None:
    """The pattern's match, if it is the first negation and surely denies the main claim."""
    match = re.search(f"(?i){pattern}", sentence)
    if not match or UNCLEAR_ANYWHERE.search(sentence) or has_cue(sentence[: match.start()]):
        return None
    for place, word in enumerate(re.findall(r"\w+", sentence[: match.start()].lower())):
        is_second_subject = place > 0 and word in {*WORDS.pronoun_subjects, "there"}
        is_verb = word in AUXILIARIES or word in PAST or base_of(word) in WORDS.reporting_verbs
        if is_second_subject or is_verb or word in UNCLEAR_BEFORE:
            return None
    return match


def _by_pattern(sentence: str) -> str | None:
    """A sentence that contradicts this one."""
    for pattern, replacement in OPPOSITES.items():
        match = _in_main_clause(pattern, sentence)
        if match:
            text = sentence[: match.start()] + match.expand(replacement) + sentence[match.end() :]
            return text[0].upper() + text[1:] if sentence[0].isupper() else text
    return None


def _under_no(sentence: str, rng: Random) -> Iterator[KindedPair]:
    """What is denied of all is denied of a part. Nothing follows for the other side of a body."""
    match = _in_main_clause(NO, sentence)
    if not match or re.search("[,;]| and ", sentence[match.end() :]):
        return
    before = sentence[: match.end()]
    scope = sentence[match.end() :]
    if not scope.startswith(NARROWER):
        yield from _one_way(sentence, f"{before}{rng.choice(NARROWER)} {scope}", "scope")
    for side, other in (("left", "right"), ("right", "left")):
        if f"the {side} " in scope and other not in sentence:
            swapped = before + scope.replace(f"the {side} ", f"the {other} ")
            yield KindedPair(sentence, swapped, NEUTRAL, "scope")


def _unrelated(sentence: str, others: Sequence[str], rng: Random) -> str:
    """One that shares a content word with the sentence might contradict it. There may be none."""
    for other in rng.sample(others, min(len(others), 20)):
        if other.endswith(".") and _content(sentence).isdisjoint(_content(other)):
            return other
    return ""
