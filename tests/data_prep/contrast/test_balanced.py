import re
from collections import Counter
from random import Random

import pytest

from data_prep.contrast.balanced import (
    breaking_word,
    build_balanced_facts,
    build_contrast_rows,
    natural_sentences,
)
from data_prep.contrast.split import unseen_words
from data_prep.contrast.vocabulary import PLURAL
from data_prep.examples import Example, Fact, Statement
from data_prep.files.console import InputError
from data_prep.shortcut import Words, measure_by_word, measure_shortcut
from data_prep.sources.catalog import SAMPLE_DIR
from data_prep.sources.lama import one_answer_relations, read_relations
from data_prep.sources.negated_nli import read_triplets
from data_prep.sources.pairs import KindedPair, matching_key

ANSWERS = {"lives in": ["Peru", "Peru", "Chad", "Fiji"], "speaks": ["Urdu", "Welsh", "Zulu"]}


def fact(subject, verb, answer):
    affirmative = Statement(f"{subject} {verb} ?.", (len(subject + verb) + 2,) * 2)
    negated = Statement(f"{subject} never {verb} ?.", (len(subject + verb) + 8,) * 2)
    return verb, Fact(affirmative.with_answer(answer), negated.with_answer(answer))


@pytest.fixture(scope="module")
def world():
    rng = Random(0)
    truths = {(f"P{n}", verb): rng.choice(ANSWERS[verb]) for n in range(60) for verb in ANSWERS}
    truths |= {(f"Mr{answer}", "lives in"): answer for answer in ANSWERS["lives in"]}
    facts = [fact(*key, answer) for key, answer in truths.items()]
    facts += [fact("Twice", "speaks", "Urdu"), fact("Twice", "speaks", "Zulu")]
    facts += [
        (f"{name} again", twin) for name, twin in facts[:40]
    ]  # Two relations may share a template.
    dropped = Counter()
    rows = list(build_balanced_facts(facts, 100, 0, dropped))
    assert dropped == {"fact whose subject has several answers": 2}
    return truths, rows


def test_a_fact_row_is_marked_just_where_it_is_false(world):
    truths, rows = world
    for row in rows:
        subject, never, verb, answer = re.match(r"(\w+) (never )?(.*) (\w+)\?", row.text).groups()
        assert answer in ANSWERS[verb]
        is_true = (truths[subject, verb] == answer) != bool(never)
        assert row.marked() == (
            row.text if is_true else row.text.replace(f" {answer}?", f" [[{answer}]]?")
        )


@pytest.mark.parametrize("held_out", [False, True])
def test_no_word_of_a_fact_tells_the_label_even_beside_the_cue(world, held_out):
    words = {False: Counter(), True: Counter()}
    for row in world[1]:
        if row.held_out == held_out:
            words[row.is_false].update((word, row.source) for word in row.text.split())
    assert words[False] == words[True] != Counter()


def test_the_tested_facts_are_trained_on_in_the_affirmative_alone(world):
    _, rows = world
    tested = {row.group for row in rows if row.held_out}
    trained = {(row.group, row.source) for row in rows if not row.held_out}
    assert 22 <= len(tested) <= 30
    for group in tested:
        assert (group, "fact-affirmative") in trained and (group, "fact-negated") not in trained
    easy = [row for row in rows if row.text.startswith("Mr")]
    assert easy and not any(row.held_out for row in easy)


def test_facts_need_a_relation_with_one_answer():
    assert one_answer_relations(SAMPLE_DIR / "lama") == {"S1", "S2", "S3"}
    with pytest.raises(InputError, match="1-1 or N-1"):
        list(build_balanced_facts([], 10, 0, Counter()))


def test_the_real_facts_are_two_thousand_of_fourteen_relations(shared_data):
    names = one_answer_relations(shared_data / "lama")
    assert len(names) == 14 and "P19" in names and not {"P47", "P131"} & names
    facts = read_relations(shared_data / "lama", Counter(), names)
    rows = list(build_balanced_facts(facts, 2084, 0, Counter()))
    assert 590 <= len({row.group for row in rows if row.held_out}) <= 630
    assert measure_shortcut(rows).balanced_accuracy == 0.5


def contrast_rows(seed, size=4000):
    _, sentences = natural_sentences(None, SAMPLE_DIR)
    return list(build_contrast_rows(sentences, size, seed, Counter()))


@pytest.fixture(scope="module")
def contrasts():
    return contrast_rows(0)


def test_neither_the_cues_nor_any_common_word_tells_a_contrast_rows_label(contrasts):
    rows = [row for row in contrasts if not row.held_out]
    assert measure_shortcut(rows).balanced_accuracy == 0.5
    seen, false = Counter(), Counter()
    for row in rows:
        words = set(re.findall(r"[\w']+", row.text.lower()))
        seen.update(words)
        false.update(words if row.is_false else ())
    shares = [false[word] / count for word, count in seen.items() if count >= 100]
    assert len(shares) > 50 and min(shares) > 0.37 and max(shares) < 0.63


def test_the_held_out_contrasts_have_new_sentences_words_and_wordings(contrasts):
    unseen = unseen_words(0)
    forms = {form.lower() for word in unseen for form in (word, PLURAL.get(word, word))}

    def has_unseen_word(row):
        return not forms.isdisjoint(re.findall(r"\w+", row.text.lower()))

    trained = [row for row in contrasts if not row.held_out]
    tested = [row for row in contrasts if row.held_out]
    assert len(tested) > 100 and all(map(has_unseen_word, tested))
    assert not any(map(has_unseen_word, trained))
    assert {row.group for row in trained}.isdisjoint(row.group for row in tested)
    for wording in ("not the case", "even though", "does not realize"):
        assert any(wording in row.text for row in tested)
        assert not any(wording in row.text for row in trained)


def test_a_seed_decides_the_contrast_rows():
    assert contrast_rows(0, 100) == contrast_rows(0, 100) != contrast_rows(1, 100)
    assert unseen_words(1) != unseen_words(0)


def test_the_sources_of_the_negated_sets_are_spared(tmp_path):
    for task in ("snli", "mnli"):
        premise, hypothesis = read_triplets(task, SAMPLE_DIR)[0].affirmative
        (tmp_path / task).mkdir()
        rows = [
            "premise\thypothesis\tlabel",
            f"{premise}\t{hypothesis}\tneutral",
            "A.\tB.\tneutral",
        ]
        (tmp_path / task / "train.tsv").write_text("\n".join(rows))
    (tmp_path / "negated-nli").mkdir()
    for path in (SAMPLE_DIR / "negated-nli").iterdir():
        (tmp_path / "negated-nli" / path.name).write_bytes(path.read_bytes())
    assert set(matching_key(*natural_sentences(None, tmp_path)[1])) == {"a", "b"}


@pytest.mark.parametrize(
    ("premise", "hypothesis", "word"),
    [
        ("Tom fed a dog.", "Tom fed an angry poodle today.", "today"),
        ("Tom fed a dog.", "It is false that Tom fed a dog.", "false"),
        ("Tom fed no dog.", "Tom fed no animal.", "animal"),
        ("Tom is singing.", "Tom is not singing.", "not"),
        ("Tom saw no red car here.", "Tom saw no car here.", "car"),
        ("Tom did not sing in town.", "Tom did not sing.", "sing"),
    ],
)
def test_the_word_that_breaks_the_inference(premise, hypothesis, word):
    assert hypothesis[slice(*breaking_word(KindedPair(premise, hypothesis)))] == word


def test_the_shortcut_is_that_of_a_tree_on_the_cues():
    tree = pytest.importorskip("sklearn.tree")
    metrics = pytest.importorskip("sklearn.metrics")
    rng = Random(0)
    counts = [(rng.randrange(3), rng.randrange(2)) for _ in range(500)]
    labels = [rng.random() < 0.1 + 0.3 * (nots % 2) + 0.2 * nevers for nots, nevers in counts]
    rows = [
        Example(
            "x" + rng.choice([" not", " isn't"]) * nots + " Never" * nevers,
            "",
            "",
            ((0, 1),) * label,
        )
        for (nots, nevers), label in zip(counts, labels)
    ]
    fitted = tree.DecisionTreeClassifier(class_weight="balanced").fit(counts, labels)
    expected = metrics.balanced_accuracy_score(labels, fitted.predict(counts))
    generated = Example("x not", "books", samples=((0, 1, "y"),))
    shortcut = measure_shortcut([*rows, generated])
    assert shortcut.balanced_accuracy == pytest.approx(expected) and expected > 0.6
    assert (shortcut.rows, shortcut.without_generator) == (500, True)
    alone = measure_shortcut([generated])
    assert (alone.rows, alone.balanced_accuracy, alone.false_with_cue) == (1, None, 1)


def test_the_shortcut_counts_the_cues_that_the_verdict_does():
    true = ["It was successful.", "It is useful.", "Owls hunt.", "It was unveiled."]
    false = ["It was unsuccessful.", "It is useless.", "Owls fail to hunt.", "Owls hardly hunt."]
    rows = [Example(text, "", "", ((0, 1),) * (text in false)) for text in true + false]
    shortcut = measure_shortcut(rows)
    assert shortcut.balanced_accuracy == shortcut.false_with_cue == 1


def test_the_shortcut_by_word_counts_the_background_too():
    rows = [
        Example("Owls do not hunt red mice.", "negated-3", replaced=((17, 25),)),
        Example("It is not here. Owls hunt.", "books", samples=((16, 19, "cow"), (19, 20, "##s"))),
    ]
    assert measure_by_word(rows) == {"with_cue": Words(2, 10, 2), "without_cue": Words(1, 2, 1)}
