"""Cues in CondaQA's wide sense: also affixes ("unusual") and words that negate by their meaning ("lack").

The RTD data goes by `cues.py` alone.
"""

import re

from data_prep.negation.cues import count_cues

_WORDS = r"""
    hardly barely scarcely rarely seldom unless except excepting excluding instead(?=\sof) rather(?=\sthan)
    exception(?=\sof) (?<!a\s)(?<!the\s)few absent absence devoid lack(?:s|ed|ing)? loss(?=\sof)
    refus(?:e|es|ed|ing|al) den(?:y|ies|ied|ying|ial) fail(?:s|ed|ing|ure)? prevent(?:s|ed|ing)? avoid(?:s|ed|ing)?
    prohibit(?:s|ed|ing)? forb(?:id|ids|ade|idden) reject(?:s|ed|ing)? oppos(?:e|es|ed) resist(?:s|ed|ing)?
    depriv(?:e|es|ed) exclud(?:e|es|ed) ceas(?:e|es|ed) stop(?:s|ped)? halt(?:s|ed)?
"""
# Nearly any word that starts with un- or non-, or ends in -less, is negative. These are not.
_NOT_NEGATIVE = r"""
    under(?!ived|egul) until unto uncles?\b unanim unction undulat ungulate uni(?!m|n|d|ss|ll|ron) nonce nonetheless
    nonagen nonchalan nevertheless regardless bless
"""
# After other prefixes it is the other way round, so their stems are listed.
_STEMS = {
    "in": """ability access accura action activ adequa admiss advert advis animat applic appropri articul attent audib
        capab capac coher compar compat compet complet compreh conceiv conclus congru conseq consider consist conspic
        conven correct curab decen decis defin destruc direct discrim dispens disput distinct divisib edib effect effic
        elig equal equit escap exact excus expens experien explic fallib fertil fidel finite flex formal frequen hospit
        human justice numerab offens oper organic sane sanity secur sensit separ signif sincer solub solven stabil
        substant suffic surmount tangib toler valid variab visib volunt vulner""",
    "im": "balanc matur measur mobil modest moral mortal movab partial passab patien penetr perfect perme personal "
    "plaus polite possib practic precis probab proper pruden pure",
    "il": "legal legib legit liberal licit litera logic",
    "ir": "ration reconcil redeem refut regular relev relig repar replac resist respect respons revers revoc",
    "dis": "abilit able advantag agree allow approv belie comfort connect content continu favor honest honor interest "
    "like loyal obe order organi pleas proportion prove qualif regard respect satis similar trust use",
    "a": "moral political septic sexual symmetr symptom typical",
    "ab": "normal",
}
_AFFIXED = [
    rf"(?!{'|'.join(_NOT_NEGATIVE.split())})(?:(?:un|non)-?[a-z]{{3,}}|[a-z]{{3,}}less(?:ly|ness)?)",
    *(rf"{prefix}(?:{'|'.join(stems.split())})[a-z]*" for prefix, stems in _STEMS.items()),
]
_CUE = re.compile(rf"\b(?:{'|'.join([*_WORDS.split(), *_AFFIXED])})\b", re.IGNORECASE)
_NOT = re.compile(
    r"\b(can)(?:not|['’]t)\b|\b(won|shan|ain)['’]t\b| ?n['’]t\b|\s+not\b|\bnot\s+", re.IGNORECASE
)


def has_cue(text: str) -> bool:
    """Whether a whole word of the text negates, in any case."""
    return bool(count_cues(text) or _CUE.search(text))


def without_not(text: str) -> str:
    """The text with each "not" and "n't" deleted, which usually makes it say the opposite."""
    whole = {"won": "will", "shan": "shall", "ain": "is", "": ""}
    return _NOT.sub(lambda found: found[1] or whole[(found[2] or "").lower()], text)
