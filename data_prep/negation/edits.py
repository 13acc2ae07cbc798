"""Edits of a sentence whose logic is known: its opposite, a statement that excludes it, and one that it entails."""

import re
from random import Random

from data_prep.negation import lexicon as lex
from data_prep.negation.cues import count_cues
from data_prep.negation.relatives import AFFIXED, KIND_OF, KINDS
from data_prep.negation.verbs import PERSONS, Verb, find_verbs

_JOINS = ("but", "and", "while", "though", "whereas")
_DEFINITE = re.compile(r"(?i)(?:the|he|she|they|this|these)\b")
_NOUN_PHRASE = re.compile(r"(?i)(?:an?|the|two|three|some) (?:\w+ ){1,3}")
_PLURAL = ("are", "were", "do not", "have")
_NO_NAMES = (
    lex.FUNCTION_WORDS | lex.NUMBERS | {"some", "many", "all", "people", "someone", "no", "nobody"}
)
_DENIALS = (
    "It is not the case that",
    "It is false that",
    "It is wrong to say that",
    "It isn't so that",
)
_INDEFINITE = r"(?:an?|some|several|many)\b(?! (?:lot|few|little|bit|couple|of)\b)"
_AFFIRMED = {
    "never": "sometimes",
    "no one": "someone",
    "nobody": "somebody",
    "nothing": "something",
    "none": "some",
}
_AFFIRMED |= {"nowhere": "somewhere", "no longer": "still", "no": "some"}
_OTHER_CUE = re.compile(rf"\b(?ai:{'|'.join(_AFFIRMED)})\b(?![,.-] ?\w| but\b)")
_QUANTIFIER = re.compile(
    r"(?:(?:some|every)\w*|several|many|few|most|all|each|only)\b", re.IGNORECASE
)


def turned(text: str, verb: Verb) -> str:
    """With that verb negated, or affirmed if it was negated."""
    return text[: verb.start] + verb.turned + text[verb.end :]


def main_verb(text: str) -> Verb | None:
    """None for a question, or where a cue stands elsewhere than at that verb, so that two would interact."""
    verb = next((verb for verb in find_verbs(text) if verb.main), None)
    if verb and (cue := _OTHER_CUE.search(text, 0, verb.scope_end)):  # it stands for the verb
        turn = _AFFIRMED[cue[0].lower()]
        verb = Verb(
            *cue.span(),
            verb.scope_end,
            turn.capitalize() if cue[0][0].isupper() else turn,
            "",
            True,
        )
    return (
        verb
        if verb and can_turn(text, verb) and count_cues(text[: verb.scope_end]) == (not verb.never)
        else None
    )


def can_turn(text: str, verb: Verb) -> bool:
    """Not in a question, nor where its clause has a cue besides the verb's own."""
    clause = re.split(r"[,;:.]", text[: verb.start])[-1] + text[verb.start : verb.scope_end]
    return "?" not in text and count_cues(clause) == (not verb.never)


def _has_opposite(text: str, verb: Verb) -> bool:
    """ "Some do" and "some do not" can both be true, and so can "may" and "may not"."""
    return not (_QUANTIFIER.match(text) or text.startswith(("may", "might"), verb.start))


def opposite(text: str, verb: Verb, rng: Random) -> str:
    """True just where `text` is false. Mostly by "not"; else by "n't", "no", "nobody", an affix or a denial."""
    subject, said, rest = text[: verb.start], text[verb.start : verb.end], text[verb.end :]
    plain = (
        subject
        + verb.turned
        + re.sub(r"^((?: \w+){0,2}) some(?=(?:one|body|thing)?\b)", r"\1 any", rest)
    )
    if not verb.never:
        affirmed = (
            subject + verb.turned + re.sub(r"\bany(?=(?:one|body|thing|where)?\b)", "some", rest)
        )
        return affirmed if _has_opposite(text, verb) and rng.random() < 0.85 else denied(text, rng)
    others = [
        re.sub(
            r"\b(is|are|was|were|do|does|did|has|have|had|could|would|should) not\b",
            r"\1n't",
            plain,
            count=1,
        ),
        re.sub(r"(?i)^(?:some(?:one|body)|a person)\b", rng.choice(("Nobody", "No one")), text),
        re.sub(rf"(?i)^{_INDEFINITE}(?! person| \w+ and)", "No", text),
        subject + said + re.sub(rf"^((?: \w+ing)?) {_INDEFINITE}", r"\1 no", rest),
        subject + said + re.sub(r"^((?: \w+ing)?) something\b", r"\1 nothing", rest),
    ]
    if (
        affixed := re.sub(r"^ (\w+)", lambda word: f" {AFFIXED.get(word[1], word[1])}", rest)
    ) != rest:
        others += [subject + said + affixed] * len(others)  # the chance is rare
    others = [other for other in others if other not in (text, plain)]
    if not _has_opposite(text, verb):
        return next((other for other in others if other.startswith("No")), denied(text, rng))
    draw = rng.random()
    return (
        denied(text, rng) if draw < 0.05 else rng.choice(others) if others and draw < 0.4 else plain
    )


def denied(text: str, rng: Random) -> str:
    return f"{rng.choice(_DENIALS)} {_uncapitalised(text)}"


def excluding(text: str, verb: Verb, rng: Random) -> str | None:
    """False wherever `text` is true, and stronger than its opposite: by "never", "nobody" or "without"."""
    subject, said, rest = text[: verb.start], text[verb.start : verb.end], text[verb.end :]
    singular = said not in ("are", "were", "am") and not verb.turned.startswith(
        ("do not", "have not", "not")
    )
    is_someone = re.search(rf"(?i)^(?:(?:the|a) (?:\w+ )?)?(?:{'|'.join(PERSONS)}) $", subject)
    options = [subject + verb.never + rest] if verb.never and _has_opposite(text, verb) else []
    options += (
        [f"{rng.choice(('Nobody', 'No one'))} {said}{rest}"] * 2
        if options and singular and is_someone
        else []
    )
    options += (
        [text.replace(" with a", " without a", 1)] * 3
        if options and re.search(r" with an? ", text)
        else []
    )
    return rng.choice(options) if options else None


def narrow_and_wide(text: str, verb: Verb, rng: Random) -> tuple[str, str] | None:
    """Two sentences, of which the first entails the second, that differ in one word within the verb's scope."""
    options = []
    for match in re.compile(r"(?<= )(\w+) ?").finditer(text, verb.end, verb.scope_end):
        before, word, after = text[: match.start()], match[1], text[match.end(1) :]
        if (
            re.match(r"\s*(?:[.,]|$)", after) or after.split()[0] in lex.FUNCTION_WORDS
        ):  # it heads its phrase
            options += (
                [(text, _with_article(before, KIND_OF[word] + after))] if word in KIND_OF else []
            )
            options += (
                [(_with_article(before, rng.choice(KINDS[word]) + after), text)]
                if word in KINDS
                else []
            )
        elif word in lex.ADJECTIVES and before.endswith((" a ", " an ")):
            options.append((text, _with_article(before, after.lstrip())))
    return rng.choice(options) if options and verb.never else None


def _with_article(before: str, after: str) -> str:
    return re.sub(r"\ban? $", "an " if after[0] in "aeiou" else "a ", before) + after


def negated(text: str, rng: Random) -> str:
    verb = main_verb(text)
    return opposite(text, verb, rng) if verb else denied(text, rng)


def plainly_negated(text: str, rng: Random) -> str:
    """Its opposite by "not" alone, if it has one."""
    verb = main_verb(text)
    return turned(text, verb) if verb and _has_opposite(text, verb) else denied(text, rng)


def plain_and_affixed(text: str, verb: Verb, rng: Random) -> tuple[str, str] | None:
    """Two sentences about the subject of `text`, which an affix makes contraries: "is safe" and "is unsafe"."""
    if not (
        verb.never
        and text[verb.start : verb.end] in ("is", "are", "was", "were")
        and _DEFINITE.match(text)
    ):
        return None
    word = rng.choice(list(AFFIXED))
    return f"{text[: verb.end]} {word}.", f"{text[: verb.end]} {AFFIXED[word]}."


def with_aside(text: str, unrelated: str, rng: Random) -> str | None:
    """`text` with the negation of a sentence that has no bearing on it, as a relative clause or a second clause."""
    verb = main_verb(unrelated)
    if not (verb and verb.never) or "?" in text:
        return None
    own, clause = main_verb(text), turned(unrelated, verb)[verb.start :].rstrip(" .!")
    if (
        own
        and _NOUN_PHRASE.fullmatch(text[: own.start])
        and len(clause.split()) < 9
        and _agree(own, verb)
    ):
        return f"{text[: own.start]}that {clause} {text[own.start :]}"
    first, second = rng.sample([text, opposite(unrelated, verb, rng)], 2)
    return f"{first.rstrip(' .!')}, {rng.choice(_JOINS)} {_uncapitalised(second)}"


def _agree(one: Verb, other: Verb) -> bool:
    """Whether the other is finite, and of the same number."""
    return not other.turned.startswith("not") and one.turned.startswith(
        _PLURAL
    ) == other.turned.startswith(_PLURAL)


def _uncapitalised(text: str) -> str:
    return re.sub(
        r"^\w+", lambda word: word[0].lower() if word[0].lower() in _NO_NAMES else word[0], text
    )
