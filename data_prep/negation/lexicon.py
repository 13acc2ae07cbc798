"""Word tables for the negation rule and the sentence splitter, and guesses at a word's class from its ending."""

import re


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


ABBREVIATIONS = _words("""
    Mr Mrs Ms Dr Prof Rev Fr St Ste Mt Ft Jr Sr Gen Col Maj Capt Lt Sgt Adm Gov Sen Rep Hon Pres Inc Ltd Co Corp Bros No
    Nos Vol vol Fig fig Op op pp ch ed eds vs cf ca fl al approx viz lit est sq Ave Jan Feb Aug Sep Sept Oct Nov Dec
""")

COPULAS = _words("is are was were")
MODALS = _words("can could may might must shall should will would")
HAVE = _words("has have had")
AUXILIARIES = COPULAS | MODALS | HAVE | _words("do does did")
PRONOUNS = _words("he she it they we you")
DETERMINERS = _words(
    "a an the this these those his her its their our my your each every another any all many both"
)
NUMBERS = _words(
    "one two three four five six seven eight nine ten eleven twelve twenty hundred thousand million billion"
)
# "All birds do not fly" has two readings.
UNIVERSALS = _words("all any both each every")
QUANTITIES = _words("""
    average couple dozens half hundreds lot majority millions number range series thousands total variety
""")
# Units, ordinals, and nouns that mostly stand in an idiom ("take place", "in terms of").
POOR_ANSWERS = _words("""
    addition better clear cm course early enough first ft kg km last lb least mi mm next order place result rise sq
    east north number south terms times way west worse
""")
PREPOSITIONS = _words("""
    aboard about above according across after against along alongside amid among amongst around as at atop before behind
    below beneath beside besides between beyond by circa despite down due during except following for from in including
    inside into like near of off on onto opposite out outside over past per prior since than through throughout to
    toward towards under underneath unlike until up upon versus via with within
""")
CONJUNCTIONS = _words("and or")
SUBORDINATORS = _words("""
    although because how if that though unless what whatever when whenever where whereas whereby wherein wherever
    whether which while whilst who whoever whom whose why
""")
# Prepositions that can also open a clause.
CLAUSE_PREPOSITIONS = _words("after as before since until")
ADVERBS = _words("""
    abroad again ago ahead alone altogether always annually anywhere apart aside away back earlier elsewhere ever
    everywhere forth forward further here however later meanwhile nationwide now often overseas then there thereafter
    today together twice very well worldwide
""")
NOT_ADVERBS = _words(
    "ally anomaly apply assembly butterfly early family fly imply monopoly multiply rally rely supply"
)
# Words that make a poor answer, and so end a noun phrase.
VAGUE = _words("""
    able anything be been being best anyone everyone everything herself him himself itself less likely me more most much
    other others own same such them themselves unable us
""")
FUNCTION_WORDS = (
    AUXILIARIES
    | PRONOUNS
    | DETERMINERS
    | PREPOSITIONS
    | CONJUNCTIONS
    | SUBORDINATORS
    | ADVERBS
    | VAGUE
) | _words("i")

# "Not" reads oddly in a sentence with one of these: they want an affirmative, or are negative already.
ODD = _words("""
    almost already also apparently arguably barely but certainly either even fairly few hardly indeed instead just
    likewise little merely nearly once only perhaps possibly presumably probably quite rarely rather respectively
    scarcely seldom several simply so some somehow someone something sometimes somewhat somewhere still too yet
""")
ODD_PHRASE = re.compile(r"\b(?:as well[,.]|at last\b|at least\b|(more|less) and \1)", re.IGNORECASE)
DEBRIS = re.compile(
    r"[;:?!—<>{}\[\]|=_*&]|\(\s*[,)]|\s[,.)–-]|\s\s|\.\.|,,|\. [a-z]|\$\D"  # markup, and punctuation that joins clauses
    r"|\b(?:an?|the|of)(?:[,.]| (?:of|by|in|at|to|from|with|and|is|was) )"  # the hole where a link or template stood
    r"|\bto [a-z]+[^e]ed\b"  # a slip for an infinitive, or an adjective that would pass for one
    r"|\bin \d\d? [A-Z]"  # "in 3 May", a slip for "on"
)
# These read oddly only just after "not".
ODD_AFTER_NOT = _words("""
    again all another both consequently each essentially eventually far finally hence however nevertheless nonetheless
    now occasionally relatively reportedly slightly soon subsequently then therefore thus
""")

ADJECTIVES = _words("""
    big black blue bright broad brown central cheap cold common complex dark deep dense dry early easy fast fifth fine
    first flat fourth free full good great green hard heavy high hot huge large last late light long low main major
    middle mild minor modern narrow new next old open poor popular private public rare red rich second short similar
    simple single slow small soft strong tall thick thin third true unique warm weak wet white wide yellow young
""")
ADJECTIVE_ENDING = re.compile(
    r"..(?:[^t]al|ental|ic|ous|ive|ful|less|able|ible|ish|ese|ian|can|ary|ern|lar|[^r]est)$"
)
# After "have" these may be adjectives: "had limited success".
ADJECTIVAL_PARTICIPLES = _words(
    "advanced detailed extended fixed increased limited mixed reduced repeated varied"
)
# Past forms that follow a noun as a participle more often than as its verb: "a town called Bath".
MOSTLY_PASSIVE = _words("based called entitled known located named related titled")
# With these, a past form and a preposition is safely active: "The king died in 1901".
INTRANSITIVE = _words("""
    agree appear arrive begin belong collapse compete consist continue decide decline depend die emerge enlist exist
    fail flourish graduate happen intervene last live migrate occur originate participate peak proceed refuse rely
    remain resign respond result retire return sail seem serve stand stay struggle succeed suffer tend travel try work
""")

# base/past/participle. Verbs whose past is their base ("put") are left out: their tense cannot be seen.
_IRREGULAR = """
    arise/arose/arisen become/became/become begin/began/begun break/broke/broken bring/brought/brought build/built/built
    buy/bought/bought catch/caught/caught choose/chose/chosen come/came/come deal/dealt/dealt draw/drew/drawn
    drive/drove/driven eat/ate/eaten fall/fell/fallen feed/fed/fed feel/felt/felt fight/fought/fought find/found/found
    flee/fled/fled fly/flew/flown forbid/forbade/forbidden get/got/gotten give/gave/given go/went/gone grow/grew/grown
    hear/heard/heard hide/hid/hidden hold/held/held keep/kept/kept know/knew/known lead/led/led leave/left/left
    lose/lost/lost make/made/made mean/meant/meant meet/met/met overcome/overcame/overcome oversee/oversaw/overseen
    overthrow/overthrew/overthrown pay/paid/paid ride/rode/ridden rise/rose/risen run/ran/run say/said/said see/saw/seen
    seek/sought/sought sell/sold/sold send/sent/sent shoot/shot/shot show/showed/shown sing/sang/sung sink/sank/sunk
    sit/sat/sat speak/spoke/spoken spend/spent/spent stand/stood/stood steal/stole/stolen strike/struck/struck
    take/took/taken teach/taught/taught tell/told/told think/thought/thought throw/threw/thrown
    undergo/underwent/undergone understand/understood/understood undertake/undertook/undertaken wear/wore/worn
    win/won/won withdraw/withdrew/withdrawn write/wrote/written
"""
_OTHER_PARTICIPLES = _words("""
    been beaten born borne bound bred broadcast cast cut done dug forgotten frozen had hit hung laid put read set shut
    split spread sworn torn
""")
# Regular verbs that are seldom nouns.
_VERBS = _words("""
    abandon abolish absorb accept accompany accuse achieve acknowledge acquire adapt add admire admit adopt advise
    affect agree allow announce appear apply appoint approve argue arrange arrive ask assert assign assist assume attend
    attract avoid believe belong carry celebrate cite collaborate collect combine commence compare compete compose
    comprise conclude condemn confirm connect conquer consider consist constitute consume contain continue contribute
    convert convince correspond create criticize decide declare defend define deliver demonstrate deny depend depict
    derive describe destroy determine develop die differ discover discuss dismiss divide dominate earn eliminate emerge
    emphasize employ enable encompass encourage engage enjoy enlist ensure enter establish evolve examine exceed exist
    expand expect explain explore extend fail flourish follow generate govern happen identify illustrate imply impose
    improve include incorporate indicate inherit insist inspire intend interpret intervene introduce invade invent
    investigate invite involve join kill learn lie maintain manage marry merge migrate observe obtain occupy occur
    operate oppose organize originate participate perform persuade portray possess predict prefer prepare prevent
    proclaim produce prohibit promote propose protect prove provide publish pursue realize receive recognise recognize
    recommend reduce refer reflect refuse regulate reject relate rely remove replace represent require resemble reside
    resign respond restore resume retain retire reveal seem seize serve settle specify submit succeed suffer suggest
    surround survive tend translate treat try unite utilize vary
""")
# Regular verbs whose present forms are often nouns or adjectives as well.
_NOUN_VERBS = _words("""
    account act address advocate aim approach attack attempt award ban border call capture cause challenge change claim
    close coin collapse command complete conduct construct control cover cross date decline decrease defeat demand
    design direct display drop end escape estimate exhibit experience express face favor feature file fill finish flow
    focus force form found gain graduate grant help hope host house hunt increase influence issue lack land last launch
    like limit link list live look love mark measure mention move name need note offer open order own paint pass peak
    permit place plan play point praise present preserve proceed promise purchase push raise range rank reach recall
    record regard release remain report result return rule sail save score secure select separate share shift sign
    sponsor star start state stay stop store stress struggle study supply support switch tour trade train transfer
    travel turn use view visit vote want watch wish work yield
""")
_DOUBLING = _words(
    "admit ban control drop occur permit plan prefer refer star stop submit transfer travel"
)


def third_person(base: str) -> str:
    if re.search(r"[^aeiou]y$", base):
        return base[:-1] + "ies"
    return base + ("es" if base.endswith(("s", "sh", "ch", "x", "o")) else "s")


def regular_past(base: str) -> str:
    if re.search(r"[^aeiou]y$", base):
        return base[:-1] + "ied"
    return base + base[-1] + "ed" if base in _DOUBLING else base.removesuffix("e") + "ed"


_FORMS = [entry.split("/") for entry in _IRREGULAR.split()]
PAST = {regular_past(base): base for base in _VERBS | _NOUN_VERBS} | {
    past: base for base, past, _ in _FORMS
}
PAST["traveled"] = "travel"
BASES = frozenset(PAST.values())
# After "and", one of these may start a second predicate or clause.
CLAUSE_STARTS = (
    BASES | PRONOUNS | SUBORDINATORS | PREPOSITIONS | _words(", her his its their these this")
)
THIRD_PERSON = {third_person(base): base for base in BASES}
PARTICIPLES = _OTHER_PARTICIPLES | {participle for _, _, participle in _FORMS}
NOUN_LIKE = _NOUN_VERBS | _words(
    "break deal drive fall feed fight find fly lead leave mean ride rise run show stand strike win"
)
del PAST["lied"]  # "did not lie" would be read as the other verb
_NOT_INFLECTED = _words("""
    bed building ceiling evening hundred king meaning morning offspring painting red ring sacred spring string thing
    wing
""")


def is_adverb(word: str) -> bool:
    return word in ADVERBS or (word.islower() and word.endswith("ly") and word not in NOT_ADVERBS)


def is_adjective(word: str) -> bool:
    return (
        word.lower() in ADJECTIVES
        or word in NUMBERS
        or "-" in word
        or bool(ADJECTIVE_ENDING.search(word))
    )


def is_regular_past(word: str) -> bool:
    ends_in_ed = word.endswith("ed") and (not word.endswith("eed") or word in PAST)
    return ends_in_ed and word.islower() and word not in _NOT_INFLECTED


def is_participle(word: str) -> bool:
    return word.removeprefix("re") in PARTICIPLES or word in PARTICIPLES or is_regular_past(word)


def is_gerund(word: str) -> bool:
    return word.islower() and word.endswith("ing") and word not in _NOT_INFLECTED


def may_be_plural(word: str) -> bool:
    return word in ("people", "men", "women", "children", "these") or bool(
        re.search(r"[^sui]s$", word)
    )


def may_be_answer(word: str) -> bool:
    """A plain word or a year that is no verb, adverb, numeral or abbreviation."""
    if not re.fullmatch(r"[^\W\d]{2,}|\d{4}s?", word) or re.fullmatch(r"[IVX]+", word):
        return False
    verbal = is_participle(word.lower()) or is_gerund(word)
    return not (verbal or is_adverb(word) or word in NUMBERS | POOR_ANSWERS | ABBREVIATIONS)
