"""The sentences, and what is expected of them, are model-written."""

from random import Random

import pytest

from data_prep.negation.negator import as_clause, opposite
from data_prep.negation.rule import negate

# Each sentence of a pair is the opposite of the other.
BOTH_WAYS = [
    ("The girl walks home.", "The girl does not walk home."),
    ("She bought a lamp.", "She did not buy a lamp."),
    ("She hugged him.", "She did not hug him."),
    ("We found it.", "We did not find it."),
    ("They founded a town.", "They did not found a town."),
    ("He has a lamp.", "He does not have a lamp."),
    ("He has sold the lamp.", "He has not sold the lamp."),
    ("We can swim.", "We cannot swim."),
    ("Goats eat grass.", "Goats do not eat grass."),
    ("There is a problem.", "There is not a problem."),
    ("Prices fell.", "Prices did not fall."),
    ("the river reaches the sea", "the river does not reach the sea"),
    ("It’s cold.", "It’s not cold."),
    ("They'd signed the lease.", "They'd not signed the lease."),
    ("He'd buy a ladder.", "He'd not buy a ladder."),
    ("The phone calls woke the baby.", "The phone calls did not wake the baby."),
    ("The price rises worried the buyers.", "The price rises did not worry the buyers."),
    ("The watering can is green.", "The watering can is not green."),
    ("The soda can was empty.", "The soda can was not empty."),
    ("Free will is a myth.", "Free will is not a myth."),
    ("Military might won the war.", "Military might did not win the war."),
    ("Aunt May baked a cake.", "Aunt May did not bake a cake."),
]
ONE_WAY = [
    ("Some in town were angry.", "It is not true that some in town were angry."),
    ("Some have died.", "It is not true that some have died."),
    ("The tax cuts helped the town.", "The tax cuts did not help the town."),
    ("Patient denies chest pain.", "Patient does not deny chest pain."),
    ("We've sold the boat.", "We have not sold the boat."),
    ("You’ve made a mistake.", "You have not made a mistake."),
    ("She'll call you.", "She will not call you."),
    ("I'm happy.", "I am not happy."),
    ("They won’t come.", "They will come."),
    ("Warfarin was never started.", "Warfarin was started."),
    ("He always wanted a dog.", "He did not always want a dog."),
    ("The town is also a port.", "The town is not a port."),
    # With these subjects, the verb and its negation could both be true.
    ("A dog is barking.", "No dog is barking."),
    ("There are problems.", "It is not true that there are problems."),
    ("Some towns are ports.", "No towns are ports."),
    ("Someone is at home.", "No one is at home."),
    ("All birds can swim.", "Not all birds can swim."),
    ("Many birds can swim.", "Not many birds can swim."),
    ("Two dogs are barking.", "It is not true that two dogs are barking."),
    ("People are waiting.", "It is not true that people are waiting."),
    ("A group of people came.", "It is not true that a group of people came."),
    ("A word has a root.", "It is not true that a word has a root."),
]


@pytest.mark.parametrize(("affirmative", "negated"), BOTH_WAYS)
def test_a_negation_is_added_and_removed(affirmative, negated):
    assert (opposite(affirmative), opposite(negated)) == (negated, affirmative)


@pytest.mark.parametrize(("sentence", "expected"), ONE_WAY)
def test_the_opposite(sentence, expected):
    assert opposite(sentence) == expected


NO_OPPOSITE = {
    "a word that the negation would miss, or would catch alone": [
        "With effort he said that he was busy.",
        "Similarly, the poet had a friend.",
        "The plan is very good.",
        "It was the only way.",
        "I cannot hope to settle this.",
        "Nearby is a quiet lake.",
        "The plan solves many of the problems.",
        "Lord knows how he came here.",
        "To his amazement, Tom saw the jug.",
        "In addition to a house, fate gave me a garden.",
        "In order to settle this, I propose a vote.",
        "And, very quietly, the nurse began to read.",
        "Tom, in a fit of anger, sold the boat.",
        "Ann sold the farm in 1941, an act that she regretted.",
    ],
    "a speaker, or a surname that is a word": [
        '"If Tom " Ada broke out.',
        "More later served as a judge.",
    ],
    "a preposition that looks like a verb": [
        "Time flies like an arrow.",
    ],
    "an idiom with a cue": [
        "It's not rocket science.",
        "The chef is no doubt tired.",
        "The room is no bigger than a closet.",
        "The cafe has a no smoking sign.",
        "The voters said no.",
        "The meal is second to none.",
        "The inn is in the middle of nowhere.",
        "It is no wonder.",
        "She is no longer here.",
        "It is nothing but trouble.",
        "Ann is not only kind but wise.",
        "I can't help laughing.",
        "I couldn't care less.",
        "I couldn't abide that smell.",
    ],
    "a word that needs its negation": [
        "She did not see anyone.",
        "She is not here yet.",
        "We don't have that choice either.",
        "I haven't seen her in years.",
        "He did not arrive until noon.",
        "He is never late.",
    ],
    "a word that needs an affirmative sentence": [
        "She still lives here.",
        "He has already left.",
        "He ate some cake.",
        "I like that one too.",
        "The phone is pretty good.",
        "You can do anything.",
        "I beg your pardon.",
    ],
    "a modal whose negation is not its opposite": [
        "He may be late.",
        "You must pay.",
        "You should not go.",
        "The Tenant shall pay the rent.",
        "It could be worse.",
    ],
    "a second claim or a second negation": [
        "CT shows a small effusion but no pneumothorax.",
        "He left because it rained.",
        "The bridge fell, killing a man.",
        "She opened the door then left.",
        "She did not leave without a coat.",
        "Nobody is not ready.",
    ],
    "a quantifier outside the negation": [
        "Some birds cannot swim.",
        "A dog is not barking.",
        "In many towns, the water is hard.",
        "Only Tom came.",
        "She has lived here for ten years.",
        "Tom or Ann left.",
    ],
    "an unclear verb": [
        "The bench placed outdoors is wet.",
        "He has swollen ankles.",
        "He had first met her in May.",
        "They put it down.",
        "He lay on the bed.",
        "I've a car.",
        "I would've gone.",
        "It ain't so.",
    ],
}


@pytest.mark.parametrize("kind", NO_OPPOSITE)
def test_where_it_is_unsure_it_gives_nothing(kind):
    assert list(filter(None, map(opposite, NO_OPPOSITE[kind]))) == []


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("The king died.", "the king died."),
        ("I can swim.", "I can swim."),
        ("US forces left.", "US forces left."),
        ("Ada Roe left.", "Ada Roe left."),
        ("Prices fell.", "prices fell."),
        ("Walnuts fell.", None),
        ("New York grew.", None),
        ("Brown is here.", None),
    ],
)
def test_a_capital_is_kept_or_lost_only_where_that_is_surely_right(sentence, expected):
    assert as_clause(sentence) == expected


def test_no_jumble_of_words_raises_an_error():
    words = "The a he In When as of , . ! and is has did not n't can 'd dog cuts often 1920 \" ( )"
    rng = Random(0)
    for _ in range(5000):
        text = " ".join(rng.choices(words.split(), k=rng.randrange(1, 7))).replace(" ,", ",")
        assert opposite(text) != text
        negate(text + ".")
