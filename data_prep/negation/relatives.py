"""Words that have a narrower, a wider or a negated relative."""

from data_prep.negation.word_lists import read_lists

HYPONYMS = read_lists("hyponyms.txt")  # "dog" maps to "poodle", "terrier" and so on.
HYPERNYM = {}  # "poodle" maps to "dog".
for hypernym, hyponyms in HYPONYMS.items():
    for hyponym in hyponyms:
        HYPERNYM[hyponym] = hypernym

AFFIXED = {}  # "safe" maps to "unsafe", and "careful" to "careless".
NEGATED_STEMS = []  # A word that starts with one of these, such as "inaccura", is negative.
for affix, entries in read_lists("affixes.txt").items():
    for entry in entries:
        if entry.endswith("*"):
            NEGATED_STEMS.append(affix + entry[:-1])
        elif affix == "less":
            AFFIXED[entry] = entry.removesuffix("ful") + affix
        else:
            AFFIXED[entry] = affix + entry
