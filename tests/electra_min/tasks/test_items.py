from dataclasses import replace

import numpy as np
import pytest
import torch

from data_prep import InputError
from data_prep.sources.pairs import Item
from electra_min.checkpoint.backbone import CHOICE_HEAD, SIMILARITY_HEAD
from electra_min.model.heads import Classifier
from electra_min.tasks.items import encode_items, item_tokens
from electra_min.tasks.objectives import MultipleChoice, Regression
from electra_min.training.encoding import RowEncoder

ITEM = Item("a b c d e f", "q r", "yes", interpretations=("w x", "y z"))


def spelled(tokenizer, length, item=ITEM):
    encoder = RowEncoder(tokenizer, length)
    pieces = (tokenizer.pieces[number] for number in item_tokens(item, encoder)["ids"])
    return " ".join(pieces).replace("[SEP]", "|").removeprefix("[CLS] "), +encoder.truncated


def test_only_the_passage_is_cut(tokenizer):
    assert spelled(tokenizer, 16) == ("a b c d e f | q r | w x y z |", {})
    assert spelled(tokenizer, 14) == ("a b c d | q r | w x y z |", {"rows": 1})
    losses = {"rows": 1, "lost_an_interpretation": 1}
    assert spelled(tokenizer, 13) == ("a b c d e | q r | y z |", losses)
    assert spelled(tokenizer, 9)[0] == "a | q r | y z |"
    assert spelled(tokenizer, 6)[0] == "a | q r |"
    with pytest.raises(InputError, match="needs --max-length 6"):
        spelled(tokenizer, 5, replace(ITEM, interpretations=()))


def test_a_question_before_choices_is_never_cut(tokenizer):
    item = replace(ITEM, hypothesis="", choices=("m", "n o"))
    text, _ = spelled(tokenizer, 14, item)
    assert text == "a b c d e f | m | y z | [CLS] a b c d e f | n o | y z |"


@pytest.mark.parametrize("kind", ["tokenizer", "byte_pairs"])
def test_an_item_with_nothing_added_is_the_tokenizers_own_pair(request, kind):
    tokenizer = request.getfixturevalue(kind)
    encoding = tokenizer.encode("the gate", "not the road")
    tokens = item_tokens(Item("the gate", "not the road", "yes"), RowEncoder(tokenizer, 64))
    assert tokens == {"ids": encoding.ids, "segments": encoding.segments}


def test_a_rows_logits_are_its_choices_scores_one_by_one(tokenizer, tiny_config):
    model = Classifier(replace(tiny_config, labels=CHOICE_HEAD, initializer_range=0.5)).eval()
    items = [
        Item("where is the gate", "", "b", ("a", "by the old road", "no")),
        Item("who", "", "a", ("x y", "z", "w")),
    ]
    batch = encode_items(items, RowEncoder(tokenizer, 64), ("a", "b", "c")).batch(np.arange(2))
    encodings = [
        tokenizer.encode(item.premise, choice) for item in items for choice in item.choices
    ]
    alone = [model(torch.tensor([e.ids]), None, torch.tensor([e.segments])) for e in encodings]
    logits = MultipleChoice(model).logits(batch)
    torch.testing.assert_close(logits, torch.cat(alone).view(2, 3), atol=1e-4, rtol=0)
    assert batch["label"].tolist() == [1, 0]


def test_a_score_reaches_the_loss_as_it_was_written(tokenizer, tiny_config):
    regression = Regression(Classifier(replace(tiny_config, labels=SIMILARITY_HEAD))).eval()
    items = [Item("a b", "c", "4.25"), Item("d", "e", "0")]
    batch = encode_items(items, RowEncoder(tokenizer, 64), labels=()).batch(np.arange(2))
    errors = regression.logits(batch)[:, 0] - torch.tensor([4.25, 0])
    torch.testing.assert_close(regression(batch)["label"], errors.square().sum())
