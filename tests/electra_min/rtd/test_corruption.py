"""Masking, sampling, the frozen generator's pass, and how its samples become ids again."""

from itertools import chain, compress

import pytest
import torch

from data_prep import InputError
from data_prep.examples import Example
from data_prep.sources.catalog import SAMPLE_DIR
from data_prep.sources.pairs import Pair, read_pairs
from electra_min.checkpoint.load import GeneratorFiles
from electra_min.flags import MachineConfig
from electra_min.rtd.generator import FrozenGenerator
from electra_min.rtd.masking import banned_ids, mask_tokens, sample_tokens
from electra_min.tokenizers.wordpiece import SPECIAL_TOKENS, WordPiece
from electra_min.training.encoding import RowEncoder, maskable

TEXTS = [pair.premise for pair in read_pairs(SAMPLE_DIR / "rte" / "train.tsv").pairs[:40]]


def test_fifteen_percent_are_chosen_and_most_of_those_hidden():
    allowed = (torch.arange(128) < torch.tensor([[0], [2], [20], [126]])).repeat(300, 1)
    masked, chosen = mask_tokens(torch.ones(1200, 128, dtype=torch.long), allowed, 4)
    assert chosen.sum(1).tolist() == [0, 1, 3, 19] * 300
    assert not (chosen & ~allowed).any() and (masked[~chosen] == 1).all()
    assert (masked[chosen] == 4).float().mean().item() == pytest.approx(0.85, abs=0.02)
    assert chosen[3::4, :126].any(0).all()


def test_samples_follow_the_softmax_over_the_allowed_ids():
    banned = banned_ids(WordPiece([*SPECIAL_TOKENS, "[unused0]", "a", "b"]), 9)
    logits = torch.tensor([99.0] * 6 + [1, 3, 99]).log().expand(8000, -1)
    shares = sample_tokens(logits, banned).bincount() / 8000
    assert shares[:6].sum() == 0 and shares[6:].tolist() == pytest.approx([0.25, 0.75], abs=0.02)


def test_half_precision_logits_with_one_clear_winner():
    logits = torch.full((500, 1000), -60_000.0, dtype=torch.float16)
    logits[:, 7] = 60_000
    none = torch.zeros(1000, dtype=torch.bool)
    assert (sample_tokens(logits, none) == 7).all()

    logits = torch.randn(500, 1000).half()
    draws = []
    for typed in (logits, logits.float()):
        torch.manual_seed(0)
        draws.append(sample_tokens(typed, none))
    assert torch.equal(*draws)


def frozen(tiny, cache, generator=None, seed=0):
    files = GeneratorFiles(generator or str(tiny / "generator"), str(tiny / "discriminator"))
    return FrozenGenerator(files, seed, MachineConfig(cache_dir=cache, device="cpu"))


def corrupt(generator, texts):
    return list(generator(texts, len(texts)))


def test_an_interrupted_pass_resumes_to_the_same_samples(tiny, tmp_path, monkeypatch):
    monkeypatch.setattr("electra_min.rtd.generator.CHUNK", 10)
    whole = corrupt(frozen(tiny, tmp_path / "whole"), TEXTS)
    calls = []

    def count_and_stop_once(*_):
        calls.append(1)
        if len(calls) == 3:
            raise KeyboardInterrupt

    generator = frozen(tiny, tmp_path / "broken")
    generator.model.register_forward_hook(count_and_stop_once)
    with pytest.raises(KeyboardInterrupt):
        corrupt(generator, TEXTS)
    assert corrupt(generator, TEXTS) == corrupt(generator, TEXTS) == whole
    assert len(calls) == 5  # four batches, and the one that was interrupted
    assert corrupt(frozen(tiny, tmp_path / "whole", seed=1), TEXTS) != whole


def test_frequency_draws_the_texts_own_words_and_a_lucky_draw_is_original(tiny, tmp_path):
    generator = frozen(tiny, tmp_path, generator="frequency")
    assert corrupt(generator, ["the the the"] * 5) == [[]] * 5
    samples = corrupt(generator, ["the the the of"] * 250)
    pieces = [piece for _, _, piece in chain(*samples)]
    assert set(pieces) == {"the", "of"}
    assert 70 < len(pieces) < 120  # Of 250 draws, 2 x 3/4 x 1/4 differ from the original.


def test_the_model_sees_exactly_the_sampled_ids(tiny, tokenizer, tmp_path):
    for text, samples in zip(TEXTS, corrupt(frozen(tiny, tmp_path), TEXTS), strict=True):
        row = RowEncoder(tokenizer, 128).example(Example(text, "x", samples=tuple(samples)), True)
        clean = tokenizer.encode(text)
        drawn = {(start, end): tokenizer.ids[piece] for start, end, piece in samples}
        assert row["ids"] == list(map(drawn.get, clean.offsets, clean.ids))
        assert sum(row["replaced"]) == len(samples) > 0


def test_tokens_that_share_a_character_are_not_sampled():
    tokenizer = WordPiece([*SPECIAL_TOKENS, "a", "\u1112", "##\u1161"])
    assert maskable(tokenizer.encode("a \ud558 a ? a"), tokenizer) == [0, 1, 0, 0, 1, 0, 1, 0]


def replaced_pieces(tokenizer, example, same_vocabulary):
    row = RowEncoder(tokenizer, 128).example(example, same_vocabulary)
    return [tokenizer.pieces[number] for number in compress(row["ids"], row["replaced"])]


def test_every_piece_of_a_replaced_word_is_labelled():
    tokenizer = WordPiece([*SPECIAL_TOKENS, "in", "tr", "##oms", "##øya", "."])
    example = Example("in Tromsøya.", "x", replaced=((3, 11),))
    assert replaced_pieces(tokenizer, example, True) == ["tr", "##oms", "##øya"]


def test_under_another_vocabulary_a_sample_is_spliced_in(tokenizer):
    example = Example("the owl is in", "x", samples=((4, 7, "zq"),))
    assert replaced_pieces(tokenizer, example, False) == ["z", "##q"]
    with pytest.raises(InputError, match="not one token"):
        replaced_pieces(tokenizer, example, True)


def test_what_truncation_loses_is_counted(tokenizer):
    encoder = RowEncoder(tokenizer, 5)
    for example in (
        Example("a a a not", "x"),
        Example("a a a a", "x", replaced=((6, 7),)),
        Example("a", "x"),
    ):
        encoder.example(example, True)
    encoder.example(Example("a a a a", "x", samples=((6, 7, "b"),)), True)
    assert encoder.report("") == {"rows": 3, "lost_a_cue": 1, "lost_a_replaced_span": 2}
    encoder.pairs([Pair("not a", "a", "y"), Pair("a", "a isn't", "y")], ["y"])
    assert encoder.report("") == {"rows": 2, "lost_a_cue": 1, "lost_a_replaced_span": 0}
