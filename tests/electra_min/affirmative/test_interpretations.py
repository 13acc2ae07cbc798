import pytest

from data_prep.files.storage import fingerprint, sha256
from data_prep.sources.pairs import Item, Pair
from electra_min.affirmative import quality, writers
from electra_min.affirmative.interpretations import Interpreter
from electra_min.affirmative.quality import Judge, verdict
from electra_min.affirmative.writers import FileWriter, T5Writer, choose, prompted
from electra_min.flags import AffirmFlags, JudgeFlags, MachineConfig

SENTENCES = [f"The gate was not open for {number} days." for number in range(6)]


@pytest.fixture
def machine(tmp_path):
    return MachineConfig(cache_dir=tmp_path, precision="fp32", micro_batch_tokens=80)


def writer(method, model, prompt, machine):
    return T5Writer(
        AffirmFlags(affirm=method, affirm_model=str(model), affirm_prompt=prompt), machine
    )


def test_a_file_is_matched_whatever_the_spacing_and_a_blank_is_missing(tmp_path, capsys):
    (tmp_path / "a.csv").write_text(
        "Sentence;Interpretation\nNo  rain.;Dry.\nNo rain.;Sun.\nNo wind.;\n"
    )
    assert FileWriter(tmp_path / "a.csv")([" No rain.", "No wind.", "No snow."]) == ["Dry.", "", ""]
    assert "several interpretations of 1 text" in capsys.readouterr().err


def test_a_cg_is_the_first_without_a_cue_or_else_the_first():
    candidates = ["", "It is not rare.", "It is unusual.", ".", "It is common.", "It is usual."]
    assert (choose(candidates, True), choose(candidates, False)) == (
        "It is common.",
        "It is not rare.",
    )
    assert choose(candidates[:4], True) == "It is not rare." and choose([""], True) == ""


def test_a_prompt_has_the_sentence_at_its_braces_or_else_its_end():
    assert prompted("Say {} {again}", "a {} b") == "Say a {} b {again}"
    assert prompted("reword: ", "a") == "reword: a"


def test_a_stopped_pass_goes_on_where_it_was(tiny_t5, machine, monkeypatch):
    seen, generate = [], writers.generate

    def counted(model, ids, *rest):
        if len(seen) == 1:
            seen.append(0)
            raise KeyboardInterrupt
        seen.append(len(ids))
        return generate(model, ids, *rest)

    other_cache = MachineConfig(cache_dir=machine.cache / "b", precision="fp32")
    unbroken = writer("cg", tiny_t5, None, other_cache)(SENTENCES)
    monkeypatch.setattr(writers, "generate", counted)
    with pytest.raises(KeyboardInterrupt):
        writer("cg", tiny_t5, None, machine)(SENTENCES)
    assert writer("cg", tiny_t5, None, machine)(SENTENCES * 2) == unbroken * 2
    writer("first", tiny_t5, None, machine)(SENTENCES)  # the same candidates
    assert seen[0] and sum(seen) == len(SENTENCES)
    writer("cg", tiny_t5, "reword: {}", machine)(SENTENCES)
    assert sum(seen) == 2 * len(SENTENCES)


def test_an_interpreters_identity_is_the_one_that_released_runs_stored(tiny_t5, spiece, machine):
    t5 = fingerprint([sha256(tiny_t5 / "model.safetensors"), fingerprint(spiece.pieces)])
    expected = fingerprint([t5, "cg", "paraphrase: {}"])
    assert Interpreter(writer("cg", tiny_t5, None, machine), "segment").hashes == {
        "interpreter": expected
    }


def test_only_sentences_with_a_cue_are_rewritten(tiny_t5, machine, monkeypatch):
    monkeypatch.setattr(
        T5Writer, "__call__", lambda self, sentences: [text.upper() for text in sentences]
    )
    plain = Pair("A knot.", "It is notable.", "x")
    pairs = [
        Pair("Ann came. She was unwell. Tom left.", "No one came.", "x"),
        plain,
        Item("No.", "Not?", "x", focus=("No.",)),
    ]
    first, second, third = Interpreter(writer("hb", tiny_t5, None, machine), "segment").add_to(
        pairs
    )
    assert first == Item(
        pairs[0].premise, "No one came.", "x", interpretations=("SHE WAS UNWELL.", "NO ONE CAME.")
    )
    assert second is plain and third.interpretations == ("NO.",)


def test_chrf_equals_sacrebleus():
    outputs = ["The gate was shut.", "Owls hunt by night", "A long answer"]
    references = ["The gate was closed.", "Owls hunt at night.", "No"]
    expected = 0.54463130416  # This is `corpus_chrf` of sacrebleu 2.6.0.
    assert quality.chrf(outputs, references) == pytest.approx(expected)
    assert (quality.chrf(references, references), quality.chrf([""] * 3, references)) == (1, 0)


def test_meaning_is_kept_only_both_ways_and_a_fooled_judge_is_called_so(
    tiny_t5, machine, monkeypatch
):
    judge = Judge(str(tiny_t5), machine)
    monkeypatch.setattr(
        judge, "entails", lambda pairs: [set(b.split()) <= set(a.split()) for a, b in pairs]
    )
    assert judge.keeps_meaning(["a b", "a b", "a", "a"], ["b a", "a", "a b", ""]) == [
        True,
        False,
        False,
        False,
    ]
    assert verdict(judge.control([*SENTENCES, "Never."])).endswith("passes 0 of 6 sentences.")
    assert "untested" in verdict(judge.control(["Never."]))
    monkeypatch.setattr(judge, "entails", lambda pairs: [True] * len(pairs))
    assert "cannot be trusted" in verdict(judge.control(SENTENCES))


@pytest.mark.slow
def test_the_real_judge_passes_a_paraphrase_and_fails_an_opposite(served, machine):
    outputs = [
        "The shop is closed on Sundays.",
        "The shop is open on Sundays.",
        "Owls hunt at night.",
    ]
    found = Judge(str(served(JudgeFlags.judge)), machine).keeps_meaning(
        ["The shop is not open on Sundays."] * 3, outputs
    )
    assert found == [True, False, False]
