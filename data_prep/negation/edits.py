"""Edits of a sentence whose logic is known: its opposite, its contraries, and what it entails.

The contrast pairs are made of these edits. Published figures rest on the pairs that a seed gives,
so adding, removing or moving a call of `rng` changes results, even if its draw is not used.
"""

import re
from random import Random

from data_prep.negation.cues import count_cues
from data_prep.negation.lexicon import FUNCTION_WORDS, WORDS, uncapitalize
from data_prep.negation.relatives import AFFIXED, HYPERNYM, HYPONYMS
from data_prep.negation.rule import negate
from data_prep.negation.verbs import Verb, find_verbs
from data_prep.negation.word_lists import as_mapping, read_lists
from data_prep.sources.pairs import Texts

PHRASES = read_lists("phrases.txt")

# These cues negate a clause from outside its verb. "Never" maps to "sometimes", and so on.
_AFFIRMED = as_mapping(PHRASES["outside_cues"])
_OUTSIDE_CUE = re.compile(rf"\b(?ai:{'|'.join(_AFFIRMED)})\b(?![,.-] ?\w| but\b)")

_CONTRACTIBLE = r"\b(is|are|was|were|do|does|did|has|have|had|could|would|should) not\b"
_QUANTIFIER = r"(?i)((some|every)\w*|several|many|few|most|all|each|only)\b"
_INDEFINITE = r"(?:an?|some|several|many)\b(?! (?:lot|few|little|bit|couple|of)\b)"
_ONE_PERSON = rf"(?i)((the|a) (\w+ )?)?({'|'.join(WORDS.persons)}) $"
_SHORT_SUBJECT = r"(?i)(an?|the|two|three|some) (\w+ ){1,3}"


def negate_any(sentence: str) -> str:
    """Negate any text, always in the same way.

    Where the rule of `rule.py` is unsure, this falls back on a phrase that is always right:
    "A dog, maybe." becomes "It is not true that a dog, maybe."
    """
    sentence = sentence.strip()
    # The rule accepts only a sentence with a capital and a full stop.
    tidied = sentence[:1].upper() + sentence[1:]
    if sentence[-1:].isalnum():
        tidied += "."
    fact = negate(tidied)
    if fact:
        return fact.negated.text
    return "It is not true that " + uncapitalize(sentence, WORDS.common_openers)


def flip(text: str, verb: Verb) -> str:
    """Negate that verb, or affirm it if it is negated."""
    subject, _, rest = _split_at(text, verb)
    return subject + verb.flipped + rest


def _split_at(text: str, verb: Verb) -> tuple[str, str, str]:
    """The text before the verb, the verb itself, and the text after it."""
    return text[: verb.start], text[verb.start : verb.end], text[verb.end :]


def main_verb(text: str) -> Verb | None:
    """The verb to flip in order to reverse the text, or None if that would be unsafe.

    In "Nobody is at home", the cue "Nobody" takes the verb's role, and flips to "Somebody".
    """
    main_verbs = [verb for verb in find_verbs(text) if verb.is_main]
    if not main_verbs:
        return None
    verb = main_verbs[0]
    cue = _OUTSIDE_CUE.search(text, 0, verb.scope_end)
    if cue:
        affirmed = _AFFIRMED[cue[0].lower()]
        if cue[0][0].isupper():
            affirmed = affirmed.capitalize()
        verb = Verb(*cue.span(), verb.scope_end, affirmed, is_main=True)
    # This is stricter than `can_flip`: a cue in an earlier clause could interact with the verb too.
    if "?" in text or count_cues(text[: verb.scope_end]) != int(verb.is_negated):
        return None
    return verb


def can_flip(text: str, verb: Verb) -> bool:
    """A verb is not flipped in a question, nor if its clause has a cue besides the verb's."""
    subject = re.split(r"[,;:.]", text[: verb.start])[-1]
    clause = subject + text[verb.start : verb.scope_end]
    return "?" not in text and count_cues(clause) == int(verb.is_negated)


def _flip_gives_opposite(text: str, verb: Verb) -> bool:
    """False for "some do" and "may", which can be true along with "some do not" and "may not"."""
    return not re.match(_QUANTIFIER, text) and not text.startswith(("may", "might"), verb.start)


def deny(text: str, rng: Random) -> str:
    """Put a phrase such as "It is false that" before the text."""
    return rng.choice(PHRASES["denials"]) + " " + uncapitalize(text, WORDS.not_names)


def plain_opposite(text: str, rng: Random) -> str:
    """The opposite by flipping the main verb, or by a denial where that does not give it."""
    verb = main_verb(text)
    if verb and _flip_gives_opposite(text, verb):
        return flip(text, verb)
    return deny(text, rng)


def opposite(text: str, rng: Random) -> str:
    """A sentence that is true exactly when `text` is false.

    The cue is usually "not", and sometimes "n't", "no", "nobody", an affix or a denial.
    """
    verb = main_verb(text)
    if verb is None:
        return deny(text, rng)
    subject, _, rest = _split_at(text, verb)

    if verb.is_negated:
        if _flip_gives_opposite(text, verb) and rng.random() < 0.85:
            # "She did not see anyone" becomes "She did see someone".
            rest = re.sub(r"\bany(?=(one|body|thing|where)?\b)", "some", rest)
            return subject + verb.flipped + rest
        return deny(text, rng)

    # "She saw someone" becomes "She did not see anyone".
    rest = re.sub(r"^((?: \w+){0,2}) some(?=(one|body|thing)?\b)", r"\1 any", rest)
    with_not = subject + verb.flipped + rest
    alternatives = _opposites_without_not(text, verb, with_not, rng)

    if not _flip_gives_opposite(text, verb):
        # The opposite of "Some birds swim" is "No birds swim".
        denial = deny(text, rng)
        for alternative in alternatives:
            if alternative.startswith("No"):
                return alternative
        return denial

    draw = rng.random()
    if draw < 0.05:
        return deny(text, rng)
    if draw < 0.4 and alternatives:
        return rng.choice(alternatives)
    return with_not


def _opposites_without_not(text: str, verb: Verb, with_not: str, rng: Random) -> list[str]:
    """The opposites that use another cue. One that is listed more often is drawn more often."""
    subject, written, rest = _split_at(text, verb)
    start = subject + written
    candidates = [
        # "A man isn't eating."
        re.sub(_CONTRACTIBLE, r"\1n't", with_not, count=1),
        # "Nobody is eating."
        re.sub(r"(?i)^(someone|somebody|a person)\b", rng.choice(PHRASES["nobody"]), text),
        # "No man is eating."
        re.sub(rf"(?i)^{_INDEFINITE}(?! person| \w+ and)", "No", text),
        # "A man is eating no apple."
        start + re.sub(rf"^( \w+ing)? {_INDEFINITE}", r"\1 no", rest),
        # "A man is eating nothing."
        start + re.sub(r"^( \w+ing)? something\b", r"\1 nothing", rest),
    ]
    next_word = re.match(r" (\w+)", rest)
    if next_word and next_word[1] in AFFIXED:
        # "A man is unhappy." Few sentences allow this, so it weighs as much as all the others.
        adjective = next_word[1]
        affixed = start + rest.replace(adjective, AFFIXED[adjective], 1)
        candidates += [affixed] * len(candidates)
    # A pattern that did not match has left its sentence as it was.
    return [candidate for candidate in candidates if candidate not in (text, with_not)]


def contrary(text: str, verb: Verb, rng: Random) -> str | None:
    """A sentence that excludes `text`, and says more than its opposite does.

    "She walks with a cane" gives "She never walks", "Nobody walks" or "without a cane".
    """
    if verb.is_negated or not _flip_gives_opposite(text, verb):
        return None
    subject, written, rest = _split_at(text, verb)
    # "Never" follows an auxiliary, as "not" does, and precedes any other verb.
    if verb.flipped.endswith((" not", "cannot")):
        options = [f"{subject}{written} never{rest}"]
    else:
        options = [f"{subject}never {written}{rest}"]
    # The rarer cues are listed more than once, so that they are drawn more often.
    is_singular = not re.match("do not|have not|not", verb.flipped)
    if re.match(_ONE_PERSON, subject) and is_singular and written not in ("are", "were", "am"):
        nobody = rng.choice(PHRASES["nobody"])
        options += [f"{nobody} {written}{rest}"] * 2
    if re.search(r" with an? ", text):
        options += [text.replace(" with a", " without a", 1)] * 3
    return rng.choice(options)


def narrow_and_wide(text: str, verb: Verb, rng: Random) -> Texts | None:
    """The text and an edit of one word in the verb's scope. The first entails the second.

    "He fed a cow" entails "He fed an animal", and "He fed a big cow" entails "He fed a cow".
    """
    options = []
    for match in re.compile(r"(?<= )\w+").finditer(text, verb.end, verb.scope_end):
        word = match[0]
        before = text[: match.start()]
        after = text[match.end() :]
        ends_phrase = re.match(r"\s*([.,]|$)", after) or after.split()[0] in FUNCTION_WORDS
        if ends_phrase:
            if word in HYPERNYM:
                wider = _join(before, HYPERNYM[word] + after)
                options.append((text, wider))
            if word in HYPONYMS:
                narrower = _join(before, rng.choice(HYPONYMS[word]) + after)
                options.append((narrower, text))
        elif word in WORDS.adjectives and before.endswith((" a ", " an ")):
            wider = _join(before, after.lstrip())
            options.append((text, wider))
    if verb.is_negated or not options:
        return None
    return rng.choice(options)


def _join(before: str, after: str) -> str:
    """Join two pieces of text, and make an "a" or "an" at the joint fit the next word."""
    article = "an " if after[0] in "aeiou" else "a "
    return re.sub(r"\ban? $", article, before) + after


def plain_and_affixed(text: str, verb: Verb, rng: Random) -> Texts | None:
    """Two contraries about the text's subject: "The plan was safe" and "The plan was unsafe"."""
    subject, written, _ = _split_at(text, verb)
    is_definite = re.match(r"(?i)(the|he|she|they|this|these)\b", text)
    if not is_definite or written not in WORDS.copulas:
        return None
    adjective = rng.choice(list(AFFIXED))
    return f"{subject}{written} {adjective}.", f"{subject}{written} {AFFIXED[adjective]}."


def with_aside(text: str, unrelated: str, rng: Random) -> str | None:
    """Add the negation of an unrelated sentence, which leaves what `text` says as it was.

    The result is like "A boy that is not tired is reading" or "We sang, but it did not rain".
    """
    aside_verb = main_verb(unrelated)
    if aside_verb is None or aside_verb.is_negated or "?" in text:
        return None
    aside = aside_verb.flipped + unrelated[aside_verb.end :].rstrip(" .!")

    verb = main_verb(text)
    is_finite = not aside.startswith("not")
    if verb and is_finite and len(aside.split()) < 9:
        subject, written, rest = _split_at(text, verb)
        if re.fullmatch(_SHORT_SUBJECT, subject) and _is_plural(verb) == _is_plural(aside_verb):
            return f"{subject}that {aside} {written}{rest}"

    first, second = rng.sample([text, opposite(unrelated, rng)], 2)
    first = first.rstrip(" .!")
    second = uncapitalize(second, WORDS.not_names)
    conjunction = rng.choice(PHRASES["clause_joins"])
    return f"{first}, {conjunction} {second}"


def _is_plural(verb: Verb) -> bool:
    return verb.flipped.startswith(("are", "were", "do not", "have"))
