"""Find the verbs of any English text, and turn each one's polarity. Unlike `rule`, this guesses rather than skips."""

import re
from typing import NamedTuple

from data_prep.negation import lexicon as lex

# Verbs of everyday scenes and talk, which an encyclopaedia's lexicon lacks.
_EVERYDAY = """
    bake bark bike blow board bounce brush chase chat cheer chew clean climb cook cost count crawl cry cut dance
    dig dislike dive dress drink fetch fish fix gather gaze glance grab greet guess hand hang hate hike hit hug
    hurt jog jump kick kiss kneel laugh lay lean leap let lift listen matter miss nod pick pose pour practice pull put
    race rain read relax remember rest roll scream set shake shop shout skate ski sleep slide smell smile smoke sound
    splash stare step surf sweep swim swing talk taste toss type wait walk wander wash wave whisper wonder worry yell
"""
_IRREGULAR = "blew/blow dug/dig drank/drink hung/hang shook/shake slept/sleep slid/slide swam/swim forgot/forget"
_IRREGULAR += (
    " grabbed/grab hugged/hug jogged/jog nodded/nod shopped/shop stepped/step chatted/chat"
)
_BASES = lex.BASES | set(_EVERYDAY.split())
_THIRD = {lex.third_person(base): base for base in _BASES} | {"has": "have", "does": "do"}
_PAST = (
    {lex.regular_past(base): base for base in _EVERYDAY.split()}
    | lex.PAST
    | {"had": "have", "did": "do"}
)
_PAST |= dict(entry.split("/") for entry in _IRREGULAR.split())

_MOSTLY_PASSIVE = lex.MOSTLY_PASSIVE | {"dressed", "filled", "covered"}
PERSONS = ("he", "she", "man", "woman", "boy", "girl", "child", "person")

_TOKEN = re.compile(r"\w+(?:[-'’]\w+)*|\S")
_SUBJECTS = lex.PRONOUNS | {"i", "who"}
_SHORT_AUXILIARY = re.compile(r"(?:he|she|it|that|there)'s|\w+'(?:re|m|ve|ll)")
_FUSED = {"can't": "can", "cannot": "can", "won't": "will", "shan't": "shall"}
_SIDE_CLAUSE = lex.SUBORDINATORS | {"until", "since"}
_CLAUSE_ENDS = _SIDE_CLAUSE - {"that", "what", "how"} | {"but", "as", *",;:.!?()"}
_BEFORE_NO_VERB = (
    lex.PREPOSITIONS
    | lex.DETERMINERS - {"this", "these"}
    | lex.NUMBERS
    | lex.ADJECTIVES
    | {"some", "no"}
)


class Verb(NamedTuple):
    start: int
    end: int  # of the verb, with its "not" if it has one
    scope_end: int  # of its clause
    turned: str  # "does not walk" for "walks"; "is" for "isn't"
    never: str  # "never walks"; empty if it is negated already
    main: bool  # the first of its sentence, relative and adverbial clauses aside


def find_verbs(text: str) -> list[Verb]:
    """The finite verbs; in a caption that has no main one ("A dog running"), its first participle too."""
    tokens = list(_TOKEN.finditer(text))
    words = [token[0].lower().replace("’", "'") for token in tokens] + ["."] * 2
    verbs: list[Verb] = []
    side, has_verb, has_main, participle = False, False, False, None
    for i, token in enumerate(tokens):
        word, before = (
            words[i],
            next((w for w in reversed(words[:i]) if not lex.is_adverb(w) or w == "there"), "."),
        )
        scope_end = next(
            (t.start() for t, w in zip(tokens[i:], words[i:], strict=False) if w in _CLAUSE_ENDS),
            None,
        )
        if word in _CLAUSE_ENDS or (word in _SIDE_CLAUSE and before != "."):
            side, has_verb, has_main = word in _SIDE_CLAUSE, False, has_main and word not in ".!?"
        elif turn := _turn(token[0], word, before, words[i + 1 :], has_verb):
            end = tokens[i + 1].end() if words[i + 1] == "not" else token.end()
            verbs.append(
                Verb(token.start(), end, scope_end or len(text), *turn, not (side or has_main))
            )
            side, has_verb, has_main = False, not side, has_main or not side
        elif lex.is_gerund(word) and before not in _BEFORE_NO_VERB | lex.VAGUE | {"."} and not side:
            turn = f"not {token[0]}", f"never {token[0]}"
            participle = participle or Verb(*token.span(), scope_end or len(text), *turn, True)
    return verbs if any(verb.main for verb in verbs) or not participle else [participle, *verbs]


def _turn(
    written: str, word: str, before: str, rest: list[str], has_verb: bool
) -> tuple[str, str] | None:
    """The word with its polarity turned, and with "never", if it is a finite verb."""
    after = next(
        w
        for w in rest
        if not (lex.is_adverb(w) or w in ("also", "already", "just", "still", "long"))
    )
    if word in _FUSED or word.endswith("n't"):
        return (
            None
            if before == "." or word in ("ain't", "n't")
            else (_FUSED.get(word) or written[:-3], "")
        )
    if _SHORT_AUXILIARY.fullmatch(word):
        return (written, "") if rest[0] == "not" else (f"{written} not", f"{written} never")
    if not re.match(r'[\w,)"”]', before) or before in _BEFORE_NO_VERB | lex.AUXILIARIES | {
        "not",
        "be",
    }:
        return None
    if word in lex.AUXILIARIES | {"am"} and rest[0] == "not":
        return written, ""
    helps = (
        lex.is_participle(after)
        if word in lex.HAVE
        else word in ("do", "does", "did") and after in _BASES
    )
    if helps or word in lex.COPULAS | lex.MODALS | {"am"}:
        is_month = written == "May"
        return (
            None
            if is_month
            else ("cannot" if word == "can" else f"{written} not", f"{written} never")
        )
    if (
        (has_verb and before not in _SUBJECTS)
        or not written.islower()
        or after == "of"
        or after in lex.AUXILIARIES
    ):
        return None
    sure = before in _SUBJECTS or word in lex.AUXILIARIES or after in lex.DETERMINERS
    if word in _PAST and (sure or not (after == "by" or before == "," or word in _MOSTLY_PASSIVE)):
        return f"did not {_PAST[word]}", f"never {word}"
    is_noun = (
        before in lex.CONJUNCTIONS
        or lex.is_gerund(before)
        or after in _BASES
        or lex.is_gerund(after)
    )
    if word in _THIRD and (sure or not is_noun):
        return f"does not {_THIRD[word]}", f"never {word}"
    if before in PERSONS and re.fullmatch(r"\w+[^hisux]s", word):  # a verb that the lexicon lacks
        base = re.sub(r"(?<=..)ies$", "y", re.sub(r"(ch|sh|ss|x)es$", r"\1s", word)).removesuffix(
            "s"
        )
        return f"does not {base}", f"never {word}"
    if before in ("he", "she", "it"):
        return (
            (f"did not {word}", f"never {word}")
            if word in ("put", "read", "cut", "hit", "let", "set")
            else None
        )
    plural = before in _SUBJECTS or (lex.may_be_plural(before) and "'" not in before)
    return (
        (f"do not {word}", f"never {word}") if plural and word in _BASES | {"have", "do"} else None
    )
