"""The report's part on affirmative interpretations: its tables, and a sentence for each of the poster's claims."""

from collections.abc import Iterator, Mapping
from typing import Any

from data_prep.sources.pairs import NLI_TASKS
from electra_min.affirmative import judge
from electra_min.affirmative.interpretations import METHODS
from electra_min.evaluation.consistency import NEEDED
from electra_min.experiments import published
from electra_min.experiments.affirmative_results import Compared
from electra_min.experiments.affirmative_study import T5_HB, AffirmativeStudy
from electra_min.experiments.claims import Claim, verdict
from electra_min.experiments.report import Report, Section
from electra_min.experiments.results import Scores, Share
from electra_min.experiments.tables import Cell, Table, share
from electra_min.tasks.table import TASKS

QUALITY = {
    "with_cue": "With a cue",
    "with_plain_cue": 'With one like "not"',
    "meaning_kept": "Meaning kept",
}
NAMES = {"condaqa": "CondaQA", "commonsenseqa": "CommonsenseQA", "wic": "WiC", "stsb": "STS-B"}


def make_affirmative_report(study: AffirmativeStudy, records: Mapping[str, Any]) -> Report:
    compared = {each.task: Compared(each, records) for each in study.comparisons}
    condaqa = [compared[task] for task in compared if task == "condaqa"]
    together = [compared[task] for task in compared if task in NLI_TASKS]
    others = [each for each in compared.values() if each not in (*condaqa, *together)]
    afin = records[f"score-{T5_HB}"]["result"]
    generators = [_afin(afin), _examples(afin), *([_outputs(study, records)] if condaqa else [])]
    sections = [
        Section("Interpretations", "", generators),
        Section(
            "Reading with interpretations",
            "",
            [*map(_condaqa, condaqa), *map(_by_part, (*condaqa, *others))],
        ),
        Section(
            "RTD and interpretations together",
            "Neither paper tries this.",
            [*map(_together, together)],
        ),
    ]
    claims = [
        *_generator_claims(afin),
        *map(_reading_claim, (*condaqa, *others)),
        *map(_together_claim, together),
    ]
    about = list(_about(study, records, [*condaqa, *others]))
    return Report(
        "Affirmative interpretations",
        about,
        claims,
        [section for section in sections if section.tables],
    )


def _name(task: str) -> str:
    return NAMES.get(task, task.upper())


def _about(
    study: AffirmativeStudy, records: Mapping[str, Any], reading: list[Compared]
) -> Iterator[str]:
    prompt = f' with the prompt "{study.prompt}"' if study.prompt else ""
    used = any(method != "hb" for task in study.tasks for method in study.methods(task))
    paraphraser = f"; the paraphraser is {study.paraphraser}{prompt}" if used else ""
    yield (
        f"Interpretations, in the preset {study.rtd.preset_name}: T5-HB is {study.t5}, trained on "
        f"{records[T5_HB]['result']['rows']:,} pairs of {study.preset.corpus}{paraphraser}. "
        f"Seeds: {', '.join(map(str, study.seeds))}; T5-HB was trained once."
    )
    if reading:
        sizes = "; ".join(f"{_name(each.task)} {each.trained['rows']:,}" for each in reading)
        yield f"Reader: {study.reader}; the poster's figures are RoBERTa-large's. Its training rows: {sizes}."


def _afin(result: Scores) -> Table:
    rows: list[list[Cell]] = [
        [
            name if number else "T5-HB",
            scores["sentences"],
            *(share(scores[key]) for key in ("chrf", *QUALITY)),
        ]
        for number, (name, scores) in enumerate(result["interpreters"].items())
    ]
    note = judge.verdict(result["judge"]) if result["judge"] else ""
    return Table(
        "T5-HB on AFIN's test set", ["Output", "Sentences", "chrF", *QUALITY.values()], rows, note
    )


def _examples(result: Scores) -> Table:
    rows: list[list[Cell]] = [
        [row["sentence"], row["outputs"][0], row["reference"]] for row in result["examples"]
    ]
    return Table("Its outputs, picked at random", ["Sentence", "T5-HB", "Reference"], rows)


def _outputs(study: AffirmativeStudy, records: Mapping[str, Any]) -> Table:
    rows: list[list[Cell]] = []
    for method in study.methods("condaqa"):
        result, posters = records[f"affirm-{method}"]["result"], published.INTERPRETATIONS[method]
        ours = [share(result["scores"][key]) for key in QUALITY]
        rows.append(
            [METHODS[method].title, result["scores"]["sentences"], *ours, *map(Share, posters)]
        )
    note = "The poster's figures are its authors' own reading. " + (
        judge.verdict(result["judge"]) if result["judge"] else ""
    )
    columns = [
        "Method",
        "Sentences",
        *QUALITY.values(),
        "Poster: with negation",
        "Poster: meaning kept",
    ]
    return Table("On the negated sentences of CondaQA's dev set", columns, rows, note.strip())


def _condaqa(some: Compared) -> Table:
    first = some.scores(some.titles[0])[0]
    floors = [share(first["majority_consistencies"][name]) for name in NEEDED]
    rows: list[list[Cell]] = [
        ["Always the commonest label", None, some.majority(), None, None, None, *floors]
    ]
    for title in some.titles:
        accuracy, consistency = map(Share, published.CONDAQA[title])
        ours = (
            some.mean(title, "accuracy"),
            some.gain(title, "accuracy"),
            some.mean(title, "balanced_accuracy"),
        )
        rows.append(
            [title, accuracy, *ours, consistency, *(some.mean(title, name) for name in NEEDED)]
        )
    columns = ["Input", "Accuracy: poster", "Accuracy", "Gain", "Balanced", "Consistency: paper"]
    columns += [name.split("_")[0].title() for name in NEEDED]
    note = f"{some.sets[0]}: {first['rows']:,} rows, and {first['groups']} whole groups. The poster's are of the test set."
    return Table("CondaQA, beside the poster", columns, rows, note)


def _measure(task: str) -> tuple[str, str]:
    return ("macro_f1", "macro-F1") if TASKS[task].labels else ("spearman", "Spearman")


def _by_part(some: Compared) -> Table:
    (measure, called), beside = (
        _measure(some.task),
        "accuracy" if TASKS[some.task].labels else "pearson",
    )
    rows: list[list[Cell]] = []
    for part in some.parts:
        for title in some.titles:
            scores = [some.mean(title, name, 0, part) for name in (beside, measure)]
            size = some.scores(title, 0, part)[0]["rows"]
            rows.append(
                [
                    part,
                    title,
                    size,
                    some.majority(0, part),
                    *scores,
                    some.gain(title, measure, 0, part),
                ]
            )
    columns = [
        "Rows",
        "Input",
        "Count",
        "Majority",
        beside.title(),
        called[0].upper() + called[1:],
        "Its gain",
    ]
    return Table(_name(some.task), columns, rows, _cut(some, 0))


def _cut(some: Compared, place: int) -> str:
    """Interpretations take room from the passage."""
    counts = {title: some.scores(title, place)[0]["truncated"]["rows"] for title in some.titles}
    listed = "; ".join(f"{title} {count:,}" for title, count in counts.items())
    return (
        f"Rows of {some.sets[place]} that were cut to fit: {listed}."
        if any(counts.values())
        else ""
    )


def _together(some: Compared) -> Table:
    rows: list[list[Cell]] = []
    for title in some.titles:
        negated = [some.mean(title, name, 1) for name in ("accuracy", "balanced_accuracy", "mcc")]
        gains = [some.gain(title, name, 1) for name in ("balanced_accuracy", "auc")]
        rows.append(
            [
                title,
                some.mean(title, "accuracy"),
                some.majority(),
                negated[0],
                some.majority(1),
                *negated[1:],
                *gains,
            ]
        )
    columns = [
        "Model",
        "Dev",
        "Dev: majority",
        *(f"Negated: {name}" for name in ("accuracy", "majority", "balanced", "MCC")),
    ]
    sizes = " and ".join(f"{some.scores('Base', place)[0]['rows']:,}" for place in (0, 1))
    note = f"Encoder: {some.trained['model']}, fine-tuned on {some.trained['rows']:,} rows. Scored on {sizes} rows."
    columns += ["Gain: balanced", "Gain: AUC"]
    return Table(
        f"{_name(some.task)}, with interpretations",
        columns,
        rows,
        f"{note} {_cut(some, 1)}".strip(),
    )


def _generator_claims(result: Scores) -> Iterator[Claim]:
    model, copied, deleted = [*result["interpreters"].values()][:3]
    chrf, cues = (
        [Share(scores[key]) for scores in (model, copied, deleted)] for key in ("chrf", "with_cue")
    )
    yield Claim(
        'Is T5-HB better than copying, or than deleting "not"?',
        f"Its chrF is {chrf[0]}, against {chrf[1]} and {chrf[2]}; {cues[0]}% of its outputs have a cue, against "
        f"{cues[1]}% and {cues[2]}%.",
    )
    if result["judge"]:
        references = Share(result["interpreters"]["the references"]["meaning_kept"])
        kept = f"In {Share(model['meaning_kept'])}% of its outputs, and in {references}% of the references."
        yield Claim("Does it keep the meaning?", f"{kept} {judge.verdict(result['judge'])}")


def _reading_claim(some: Compared) -> Claim:
    measure, called = ("accuracy", "accuracy") if some.task == "condaqa" else _measure(some.task)
    changes = (
        f"{title[2:]} by {verdict(some.gain(title, measure), some.seeds)}"
        for title in some.titles[1:]
    )
    floor = f"the majority rate, {some.majority()}" if some.majority() else "a correlation of 0"
    doubt = (
        ""
        if any(map(some.above_chance, some.titles))
        else f"No run is clearly above {floor}, so this shows little. "
    )
    alone = f"Alone, the reader's {called} is {some.mean(some.titles[0], measure)}"
    return Claim(
        f"Do interpretations help on {_name(some.task)}?",
        f"{doubt}{alone}. They move it: {'; '.join(changes)}.",
    )


def _together_claim(some: Compared) -> Claim:
    changes = (
        f"{title} over {over} by {verdict(some.gain(title, 'balanced_accuracy', 1, over=over), some.seeds)}"
        for title in some.titles[2:]
        for over in [title.partition(" + ")[0]]
    )
    question = f"Do interpretations help on Negated {_name(some.task)}, with RTD or without?"
    return Claim(question, f"Balanced accuracy moves: {'; '.join(changes)}.")
