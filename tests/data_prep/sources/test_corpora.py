from data_prep.sources.corpora import read_corpus


def test_ndjson_is_json_lines(tmp_path):
    (tmp_path / "a.ndjson").write_text('{"text": "One."}\n{"text": "Two."}\n')
    assert [d.paragraphs for d in read_corpus(tmp_path / "a.ndjson")] == [["One."], ["Two."]]
