from data_prep.negation import lexicon


def test_a_list_may_wrap_include_another_and_hold_phrases(tmp_path):
    text = "# a = comment\nhave = has had\n\nverbs = is +have\n    used_to\n"
    (tmp_path / "verbs.txt").write_text(text, encoding="utf-8")
    assert lexicon.read_lists("verbs.txt", tmp_path) == {
        "have": ["has", "had"],
        "verbs": ["is", "has", "had", "used to"],
    }
