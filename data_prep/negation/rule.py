"""Negate a natural sentence by rule, to make the facts of Expanded LAMA (section 3.3). When unsure, skip it."""

import re
from itertools import pairwise

from data_prep.negation import lexicon as lex
from data_prep.negation.cues import count_cues
from data_prep.negation.fact import Fact, Statement

MAX_WORDS = 30  # a longer sentence has more room for a clause that the rule misreads
# An aside in brackets and a quotation are one token each, so that a verb inside them is never the main one.
_TOKEN = re.compile(
    r"""\([^()]*\)|"[^"]*"|“[^”]*”|[$£€]?\w+(?:[-–/'’.]\w+|,\d{3})*(?:%|(?<=s)['’])?|\S"""
)


def negate(sentence: str) -> Fact | None:
    """The sentence with its main clause negated and one answer word marked in both, or None."""
    tokens = [token for token in _TOKEN.finditer(sentence) if not re.fullmatch(r"\(.*\)", token[0])]
    words = [token[0] for token in tokens]
    if not _is_plain_statement(sentence, words):
        return None
    if words[0].lower() in lex.FUNCTION_WORDS | lex.ODD_AFTER_NOT or lex.is_adverb(
        words[0].lower()
    ):
        words[0] = words[0].lower()  # from here on, a capital marks a name
    if (clause := _main_clause(words)) is None:
        return None
    subject, verb = clause
    negation, answer = _negated_verb(words, verb), _answer(words, subject, verb)
    if negation is None or answer is None or _has_second_verb(words[verb + 1 :]):
        return None
    start, end = tokens[verb].span()
    if words[verb - 1] == "often" or (
        words[verb - 1].endswith("ly") and lex.is_adverb(words[verb - 1])
    ):
        start = tokens[verb - 1].start()  # "did not quickly grow", never "quickly did not grow"
        negation = negation.replace("not", f"not {words[verb - 1]}", 1)
    text = sentence[:start] + negation + sentence[end:]
    shift = len(text) - len(sentence) if answer > verb else 0
    left, right = tokens[answer].span()
    return Fact(Statement(sentence, (left, right)), Statement(text, (left + shift, right + shift)))


def _is_plain_statement(sentence: str, words: list[str]) -> bool:
    if (
        not 3 <= len(sentence.split()) <= MAX_WORDS
        or not sentence.lstrip('"“')[0].isupper()
        or words[-1] != "."
    ):
        return False
    debris = lex.DEBRIS.search(sentence) or set(words) & set('()"“”')
    odd = (
        count_cues(sentence)
        or any(word.lower() in lex.ODD for word in words)
        or lex.ODD_PHRASE.search(sentence)
    )
    return not debris and not odd and sum(word in lex.SUBORDINATORS for word in words) <= 1


def _main_clause(words: list[str]) -> tuple[range, int] | None:
    """Where the subject and the main verb are. Clauses that commas set off are stepped over."""
    breaks = [-1, *(i for i, word in enumerate(words) if word == ","), len(words) - 1]
    parts = [range(a + 1, b) for a, b in pairwise(breaks)]
    for n, part in enumerate(parts):
        if not part or words[part.start] in lex.SUBORDINATORS | lex.CLAUSE_PREPOSITIONS:
            continue
        for i in part:
            if words[i] in lex.SUBORDINATORS or (i == part.start > 0 and words[i] in lex.BASES):
                return None
            if i > 0 and _may_be_verb(words, i):
                # "Paris, the capital, is": the subject stands before the aside.
                subject = _trim_subject(
                    words, parts[0] if i == part.start and n == 2 else range(part.start, i)
                )
                return (subject, i) if subject and _is_sure_verb(words, subject, i) else None
    return None


def _trim_subject(words: list[str], span: range) -> range | None:
    """Drop an opening phrase ("in 1901") and closing adverbs. None unless a noun phrase is left."""
    while span and lex.is_adverb(words[span[-1]]) and words[span[-1]] != "there":
        span = span[:-1]
    if span and words[span[-1]] in lex.PRONOUNS | {"there"}:
        opening = len(span) == 1 or words[span[0]] in lex.PREPOSITIONS | lex.ADVERBS
        return span[-1:] if opening else None
    if len(span) > 2 and words[span[0]] in lex.PREPOSITIONS and words[span[1]].isdigit():
        span = span[2:]
    if (
        not span
        or words[span[0]] in lex.PREPOSITIONS | lex.CONJUNCTIONS | lex.ADVERBS | lex.UNIVERSALS
    ):
        return None
    second_phrase = any(
        words[i] in lex.DETERMINERS and words[i - 1] not in lex.FUNCTION_WORDS for i in span[1:]
    )
    hidden_clause = second_phrase or any(
        words[i] in lex.PRONOUNS | lex.CLAUSE_PREPOSITIONS | {"I"} for i in span
    )
    return (
        None
        if hidden_clause or words[span[-1]] in lex.CONJUNCTIONS | lex.ODD_AFTER_NOT | {"first"}
        else span
    )


def _may_be_verb(words: list[str], i: int) -> bool:
    word, before, after = words[i], words[i - 1], words[i + 1]
    if word in lex.AUXILIARIES or before in lex.PRONOUNS:
        return not lex.is_adverb(word) and word not in lex.PREPOSITIONS | lex.CONJUNCTIONS
    if before in lex.PREPOSITIONS | lex.DETERMINERS - {"this", "these"} or re.search(
        r"['’]s?$", before
    ):
        return False
    if word in lex.PAST or lex.is_regular_past(word):
        return after != "by"
    base = lex.THIRD_PERSON.get(word) or (
        word if word in lex.BASES and lex.may_be_plural(before) else None
    )
    return base is not None and (base not in lex.NOUN_LIKE or after in lex.DETERMINERS | {"that"})


def _is_sure_verb(words: list[str], subject: range, verb: int) -> bool:
    """Whether the word is the subject's verb, and not a participle as in "the method used in China"."""
    word, before, after, last = words[verb], words[verb - 1], words[verb + 1], words[subject[-1]]
    if before in lex.ODD_AFTER_NOT or before.endswith((',"', ",”")):  # "...," says the author
        return False
    if last == "there":
        return word in lex.COPULAS and after in ("a", "an", "many")
    if word in lex.AUXILIARIES:
        is_noun = before in lex.PREPOSITIONS | {"the", "a", "his", "free"}  # "his will"
        return not (
            is_noun
            or lex.is_adverb(before)
            or after in lex.ODD_AFTER_NOT | lex.CONJUNCTIONS | {",", "."}
        )
    if last in lex.PRONOUNS or (word not in lex.PAST and before != ","):
        return True
    if word in lex.MOSTLY_PASSIVE or before == ",":
        return False
    is_name = all(words[i][0].isupper() for i in subject) and not (
        verb == 1 and lex.may_be_plural(last)
    )
    takes_object = after in lex.DETERMINERS | lex.NUMBERS | {"that"} or after[0].isupper()
    return (
        is_name or takes_object or not lex.is_participle(word) or lex.PAST[word] in lex.INTRANSITIVE
    )


def _has_second_verb(rest: list[str]) -> bool:
    """A coordinated verb would be left half negated, and an unattached one may be the true main verb."""
    words = ["", *(word for word in rest if not lex.is_adverb(word))]
    if "," in rest and rest[rest.index(",") + 1] in lex.CONJUNCTIONS:
        return True
    subordinate = False
    for before, word, after in zip(words, words[1:], words[2:], strict=False):
        subordinate = subordinate or word in lex.SUBORDINATORS | lex.CLAUSE_PREPOSITIONS - {"as"}
        finite = word in lex.AUXILIARIES or (word in lex.PAST and not lex.is_participle(word))
        inflected = finite or word in lex.THIRD_PERSON or lex.is_participle(word)
        active = (
            inflected
            and after in lex.DETERMINERS
            and before not in lex.AUXILIARIES | {"be", "been"}
        )
        base = lex.THIRD_PERSON.get(word, word if lex.may_be_plural(before) else "")
        sure = finite or active or (base in lex.BASES and base not in lex.NOUN_LIKE)
        coordinated = before in lex.CONJUNCTIONS and (inflected or word in lex.CLAUSE_STARTS)
        if coordinated or (
            (sure or word in lex.PRONOUNS - {"it"}) and not subordinate and before not in ("", "to")
        ):
            return True
    return False


def _negated_verb(words: list[str], verb: int) -> str | None:
    word = words[verb]
    if word in lex.COPULAS | lex.MODALS:
        return "cannot" if word == "can" else f"{word} not"
    if word in lex.HAVE:
        following = next(w for w in words[verb + 1 :] if not lex.is_adverb(w))
        if following in lex.ADJECTIVAL_PARTICIPLES | lex.PREPOSITIONS - {"to"} | {
            ",",
            "long",
            "itself",
        }:
            return None
        support = {"has": "does", "have": "do", "had": "did"}[word]
        return f"{word} not" if lex.is_participle(following) else f"{support} not have"
    if word in lex.PAST or word in lex.THIRD_PERSON:
        return (
            f"did not {lex.PAST[word]}"
            if word in lex.PAST
            else f"does not {lex.THIRD_PERSON[word]}"
        )
    return f"do not {word}" if word in lex.BASES else None


def _answer(words: list[str], subject: range, verb: int) -> int | None:
    """The head of the object or predicate, else of the subject, else of the first phrase after an article."""
    if (start := _complement(words, verb)) is not None:
        # An unknown word after "to" is as likely a verb as a noun.
        return (
            None
            if _wants_verb(words, start) or words[start] in lex.BASES - lex.NOUN_LIKE
            else _head(words, start, len(words))
        )
    if words[subject.start] not in lex.PRONOUNS | {"this", "these", "there"} or len(subject) > 1:
        return _head(words, subject.start, subject.stop)
    article = next((i for i, word in enumerate(words) if word in ("a", "an", "the")), None)
    return None if article is None else _head(words, article, len(words))


def _complement(words: list[str], verb: int) -> int | None:
    """Where the first phrase after the verb group starts: past "be", participles, prepositions and infinitives."""
    for i, word in enumerate(words[verb + 1 :], verb + 1):
        if word in lex.SUBORDINATORS | lex.PRONOUNS - {"it"} or word in (",", "."):
            break
        is_verb = (
            (_wants_verb(words, i) and word in lex.BASES)
            or lex.is_participle(word)
            or lex.is_gerund(word)
        )
        if word in lex.DETERMINERS or not (
            is_verb or word in lex.FUNCTION_WORDS or lex.is_adverb(word)
        ):
            return i
    return None


def _wants_verb(words: list[str], i: int) -> bool:
    before = next((word for word in reversed(words[:i]) if not lex.is_adverb(word)), "")
    return (
        before in lex.MODALS | {"to"} and words[i].islower() and words[i] not in lex.FUNCTION_WORDS
    )


def _head(words: list[str], start: int, stop: int) -> int | None:
    """The last word of the noun or adjective phrase at `start`, if it is a plain word or a number."""
    skipped = lex.DETERMINERS | lex.VAGUE
    i = first = next(
        (j for j in range(start, stop) if words[j] not in skipped and not lex.is_adverb(words[j])),
        stop,
    )
    while i < stop and words[i] not in lex.FUNCTION_WORDS and words[i] not in (",", "."):
        modifier = lex.is_participle(words[i]) or lex.is_gerund(words[i]) or lex.is_adverb(words[i])
        if i > first and modifier and not lex.is_adjective(words[i - 1]):
            noun_gerund = lex.is_gerund(words[i]) and words[i + 1] not in lex.DETERMINERS
            if noun_gerund or (
                words[i + 1] not in lex.FUNCTION_WORDS and not lex.is_adverb(words[i])
            ):
                return None  # "a world governing body" and "a body governing trade" look alike
            break
        i += 1
    if words[i] == "of" and words[i - 1].lower() in lex.NUMBERS | lex.QUANTITIES:
        return _head(words, i + 1, stop)  # "one of the rivers"
    return (
        i - 1
        if i > first and lex.may_be_answer(words[i - 1]) and _ends_phrase(words, start, i - 1)
        else None
    )


def _ends_phrase(words: list[str], start: int, head: int) -> bool:
    """False where the word may only modify a later noun ("a large and busy port"), or trail an earlier one."""
    word, after, determined = words[head], words[head + 1], words[start] in lex.DETERMINERS
    content = [w not in lex.FUNCTION_WORDS and w[0].isalnum() for w in words[head + 2 : head + 4]]
    if content == [True, True] and (after in lex.CONJUNCTIONS or (after == "," and determined)):
        return False
    idiom = (
        after == "of" and word.islower() and words[head - 1] in ("in", "by", "on")
    )  # "in honor of"
    if idiom or (lex.is_adjective(word) and (determined or after in ("and", "or", ",", "as"))):
        return False
    before = (
        words[head - 1]
        if head > start and word.islower() and words[head - 1] not in lex.FUNCTION_WORDS
        else ""
    )
    trails = lex.may_be_plural(before) or (
        before.isdigit() and not lex.may_be_plural(word)
    )  # "5 miles long", "5 kPa"
    return not trails and not (word.endswith("ing") and after in lex.DETERMINERS)
