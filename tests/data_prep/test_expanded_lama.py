import re
from collections import Counter

import pytest

from data_prep import InputError
from data_prep.examples import Fact, Statement
from data_prep.expanded_lama import (
    PAPER,
    RULES,
    build_expanded_lama,
    choose_facts,
    chosen_variants,
    group_by_fact,
)
from data_prep.negation.rule import wikipedia_facts
from data_prep.sources.corpora import Document


def corrupt(texts, total):
    return [[(0, 3, "a")] for _ in texts]


def build(facts, size, seed=0, flag=None, vocabulary=("tea", "Sketch", "waters")):
    chosen = choose_facts(group_by_fact(facts), size, seed, Counter())
    return list(build_expanded_lama(chosen, chosen_variants(flag), vocabulary, corrupt, seed))


def fact(name):
    return Fact(
        Statement(f"{name} flows north.", (0, len(name))),
        Statement(f"{name} is not here.", (0, len(name))),
    )


def test_the_seven_variants_of_tables_2_to_5():
    rest = "of the river Brahmaputra are{} shared by China, India, and Bangladesh."
    true, false = f"The waters {rest.format('')}", f"The waters {rest.format(' not')}"
    waters = Fact(Statement(true, (4, 10)), Statement(false, (4, 10)))
    rows = {row.source: row.marked() for row in build([waters], 1)}
    false = false.replace("waters", "[[waters]]")

    def joined(first, second):
        return re.escape(first) + r" [A-Z][a-z, ]+ t" + re.escape(second[1:])

    assert tuple(rows) == PAPER
    assert re.fullmatch(f"{joined(true, false)}|{joined(false, true)}", rows["negated-1"])
    assert re.fullmatch(rf"The \[\[(?!waters)\w+\]\] {rest.format('')}", rows["negated-2"])
    assert rows["negated-3"] == false
    assert re.fullmatch(joined(false, false), rows["negated-4"])
    assert rows["standard-1"] == true
    assert re.fullmatch(joined(true, true), rows["standard-2"])
    assert rows["standard-3"] == "[[A]]" + true[3:]


def test_either_sentence_comes_first_and_a_facts_rows_share_a_group():
    rows = build([fact(f"River{n}") for n in range(500)], 400)
    assert Counter(row.source for row in rows) == dict.fromkeys(PAPER, 400)
    assert set(Counter(row.group for row in rows).values()) == {7}
    joined = [row.marked() for row in rows if row.source == "negated-1"]
    assert 160 < sum(text.startswith("[[") for text in joined) < 240


def test_the_random_word_is_a_whole_token_in_the_answers_case_and_never_the_answer():
    vocabulary = ["[CLS]", "##ing", "1901", ",", "not", "never", "north", "tea", "Tea", "Oslo", "ж"]
    for answer, expected in (("North", {"Tea", "Oslo"}), ("north", {"tea", "oslo"})):
        texts = {build([fact(answer)], 1, seed, None, vocabulary)[1].marked() for seed in range(30)}
        assert texts == {f"[[{word}]] flows north." for word in expected}


def test_a_new_variant_is_off_unless_named_may_skip_a_fact_and_changes_no_other_row(monkeypatch):
    facts = [fact(f"River{n}") for n in range(40)]
    before = build(facts, 40)

    def mine(forms):
        joined = forms.join(forms.truth, forms.wrong, shuffle=True)
        return joined if forms.fact.affirmative.word.endswith("7") else None

    monkeypatch.setattr("data_prep.expanded_lama.RULES", {"Mine": mine, **RULES})
    assert build(facts, 40) == before
    after = build(facts, 40, flag="paper,Mine")
    assert [row for row in after if row.source != "Mine"] == before
    assert build(facts, 40, flag="mine") == [row for row in after if row.source == "Mine"]
    assert len(after) == len(before) + 4
    with pytest.raises(InputError, match="Mine fits none of the 7 facts"):
        build(facts[:7], 7, flag="paper,mine")


def test_a_variant_has_the_same_rows_whichever_others_are_named():
    facts = [fact(f"River{n}") for n in range(20)]
    whole = build(facts, 20)
    for name in PAPER:
        assert build(facts, 20, flag=name) == [row for row in whole if row.source == name]


def test_too_few_facts_are_never_repeated_and_none_is_an_error():
    assert len(build([fact("Nile"), fact("Nile"), fact("Lena")], 10)) == 14
    with pytest.raises(InputError, match="no usable facts"):
        build([], 10)


def test_a_wikipedia_fact_is_held_out_with_its_article():
    dropped = Counter()
    article = Document("7", ["The canal carries coal. Is it long?"])
    [(canal, group)] = wikipedia_facts([article], dropped)
    assert canal.negated.text == "The canal does not carry coal."
    assert canal.negated.word == "coal"
    assert group == "wikipedia:7"
    assert dropped.total() == 1
