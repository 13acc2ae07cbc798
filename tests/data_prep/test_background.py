import random
from collections import Counter

from data_prep.background import build_background, cut_blocks
from data_prep.examples import Tally
from data_prep.sources.corpora import Document, read_articles


def documents(count, cue_rate, seed):
    rng = random.Random(seed)
    made = []
    for number in range(count):
        words = ["not" if rng.random() < cue_rate else f"w{rng.random()}" for _ in range(1300)]
        made.append(Document(str(number), [" ".join(words[:500]), " ".join(words[500:])]))
    return made


def corrupt(texts, total):
    return [[(0, 1, "x")] for _ in texts]


def build(books, articles, scale, seed=0):
    tally = Tally()
    rows = build_background(books, articles, lambda word: 1, corrupt, scale, seed, tally)
    return list(rows), tally


def test_blocks_are_full_and_cut_between_words():
    blocks = list(cut_blocks(Document("a", ["abcd " * 40 + "x" * 200, "ab " * 60]), len))
    assert blocks == [" ".join(["abcd"] * 31), " ".join(["abcd"] * 9 + ["ab"] * 45)]


def test_the_papers_sizes_scale_and_wikipedia_comes_in_thirds():
    rows, _ = build(documents(20, 0, 1), documents(30, 0.01, 2), 0.001)
    assert Counter(row.source for row in rows) == {
        "books": 175,
        "wikipedia-no-cue": 48,
        "wikipedia-one-cue": 48,
        "wikipedia-several-cues": 48,
    }
    for row in rows[175:]:
        cues = min(row.text.split().count("not"), 2)
        assert row.source.split("-")[1] == ("no", "one", "several")[cues]
    assert all(row.samples == ((0, 1, "x"),) for row in rows)


def test_a_short_source_gives_what_it_has_and_never_a_block_twice():
    rows, tally = build(documents(2, 0, 1) * 2, [], 1.0)
    assert len(rows) == len({row.text for row in rows}) == 20
    assert tally.wanted["books"] == 174_808 and sum(tally.wanted.values()) == 174_808 + 144_496


def test_the_seed_alone_decides_the_sample():
    books = documents(10, 0, 1)
    rows, _ = build(books, [], 0.0001)
    assert build(books[::-1], [], 0.0001)[0] == rows
    assert build(books, [], 0.0001, seed=1)[0] != rows


def test_articles_lose_their_titles_and_markup(tmp_path):
    owl = '<doc id="7" title="Owl">\nOwl\n\nOwls &amp; bats.<br>\n</dl>\n</doc>\n'
    bat = '<doc id="8">\nBat\n\n1 < 2\n</doc>\n'
    (tmp_path / "wiki_00").write_text(owl + bat)
    (tmp_path / "wiki_01").write_text("Plain text.\n")
    (tmp_path / ".DS_Store").write_bytes(b"\0\0")
    expected = [
        Document("7", ["Owls & bats."]),
        Document("8", ["1 < 2"]),
        Document("wiki_01", ["Plain text."]),
    ]
    assert list(read_articles(tmp_path)) == expected
