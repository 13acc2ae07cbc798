import pytest

from data_prep import InputError
from data_prep.sources.catalog import SAMPLE_DIR, split_path
from data_prep.sources.cd_sco import read_cues


def cues(sentence):
    return [sentence.text[start:end] for start, end in sentence.cues]


def test_sentences_come_back_as_people_write_them():
    found = {
        sentence.text: cues(sentence)
        for sentence in read_cues(split_path("cd-sco", "train", SAMPLE_DIR))
    }
    assert found["I don't know the captain."] == ["don't"]
    assert found['"It is not far," she said.'] == ["not"]
    assert found["He was unable to mend the boat."] == ["unable"]
    assert found["The water was neither warm nor clear."] == ["neither", "nor"]
    assert found["Her brother's boat lay on the sand."] == []


def test_the_real_corpus(shared_data):
    assert [
        len(read_cues(split_path("cd-sco", split, shared_data))) for split in ("train", "dev")
    ] == [3644, 787]


@pytest.mark.parametrize(
    ("text", "message"), [("\n", "no sentences"), ("a 0 0 No no DT * No _\n", "line 1: CD-SCO has")]
)
def test_a_bad_file_is_named(tmp_path, text, message):
    (tmp_path / "dev.txt").write_text(text)
    with pytest.raises(InputError, match=message):
        read_cues(tmp_path / "dev.txt")
