"""An audit as one page: the answer, a chart, the rows that failed, and the rest folded away."""

import re
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from html import escape
from pathlib import Path

from data_prep.files.console import printable
from data_prep.files.storage import write_result
from data_prep.negation.wider_cues import has_cue
from electra_min.evaluation.headline import HIGHEST_RATE, LOWEST_SCORE
from electra_min.evaluation.intervals import Level
from electra_min.evaluation.report import Evaluation, caveats, definitions, tables, verdicts
from electra_min.evaluation.scoring_set import NEGATED
from electra_min.evaluation.verdict import Failure, Verdict, measure_name
from electra_min.output import Table, element, page

WORD = re.compile(r"(\w+(?:['’/-]\w+)*)")
LEGEND = (
    "Each track runs from 0 to 100%. The dot is the score, and the bar its 95% interval. The red "
    "line is our limit, and the dashed one is chance."
)
KEY = "<p class=note>Marked: <mark>a negation</mark>, and <u>where two close texts differ</u>.</p>"


def write_page(result: Evaluation, path: Path) -> None:
    assert result.headline
    models = [result.first, *result.compared]
    outcome = result.headline.outcome.replace(" ", "-")
    elements = [
        f'<div class="headline {outcome}">',
        element("h2", result.headline.answer),
        element("p", result.headline.reason),
        "</div>",
        *_chart(result),
    ]
    cautions = list(caveats(result))
    for model in models:
        for name, scores in model.sets.items():
            cautions += [f"{model.model} on {name}: {text}" for text in scores.cautions or ()]
    elements += [element("p", caution, "caution") for caution in cautions]

    for name, scores in models[-1].sets.items():
        if scores.verdict and scores.verdict.failures:
            elements.append(element("h2", f"Where {models[-1].model} fails on {name}, worst first"))
            elements.append(KEY)
            elements += [_failure(row, result.cues or ()) for row in scores.verdict.failures]

    for heading, sentences in verdicts(result):
        elements.append(element("h2", heading))
        elements += [element("p", text) for text in sentences if not text.startswith("Wrong")]
    elements += _folded("Definitions", [element("p", text) for text in definitions(result)])
    elements += _folded("Full tables", map(Table.html, tables(result, details=True)))
    write_result(path, page("An audit of negation", elements))


def _folded(title: str, elements: Iterable[str]) -> list[str]:
    return ["<details>", element("summary", title), *elements, "</details>"]


def _chart(result: Evaluation) -> Iterator[str]:
    """A group of lines for each set and measure. Each part of it has a line for each model."""
    models = [result.first, *result.compared]
    names = {1: [""], 2: ["before", "after"]}.get(len(models))
    names = names or [f"no. {number}" for number in range(1, len(models) + 1)]
    styles = ["earlier"] * len(result.compared) + ["last"]
    yield "<p class=note>"
    for model, name, style in zip(models, names, styles):
        yield element("b", f"● {name}: {model.model}", style) if name else ""
    yield f'</p><p class=note>{LEGEND}</p><div class="chart">'
    for set_name in result.first.sets:
        by_model = [model.sets[set_name].verdict for model in models]
        groups = [list(_groups(verdict)) for verdict in by_model if verdict]
        for of_models in zip(*groups):
            title, parts, limit = of_models[0]
            yield element("h3", f"{set_name}: {title}")
            for part, first in parts.items():
                yield element("span", f"{part} ({first.rows:,})") + "<div>"
                for (_, levels, _), name, style in zip(of_models, names, styles):
                    yield _line(levels[part], limit if part == NEGATED else None, name, style)
                yield "</div>"
    yield "</div>"


def _groups(verdict: Verdict) -> Iterator[tuple[str, dict[str, Level], float | None]]:
    """A title, the figures by part, and any limit."""
    costly = verdict.costly_error
    if costly:
        title = f"{costly.refusable}s that are accepted (lower is better)"
        yield title, costly.rates, HIGHEST_RATE if verdict.has_limits else None
    title = f"{measure_name(verdict.measure)} on all rows (higher is better)"
    yield title, verdict.levels, LOWEST_SCORE if verdict.has_limits else None


def _line(level: Level, limit: float | None, name: str, style: str) -> str:
    """A correlation below 0 is drawn at 0."""
    if level.value is None or level.interval is None:
        return element("div", "These rows have one label.", "note")
    low, high = (max(end, 0) for end in level.interval)
    marks = f'<i class="interval" style="left:{low:.1%};width:{high - low:.1%}"></i>'
    places = {"chance": level.chance, "limit": limit, "dot": level.value}
    for mark, place in places.items():
        if place is not None:
            marks += f'<i class="{mark}" style="left:{max(place, 0):.1%}"></i>'
    figure = element("b", f"{level.value:.1%} {name}")
    return f'<div class="line {style}" title="{level}"><div>{marks}</div>{figure}</div>'


def _failure(failure: Failure, cues: Sequence[str]) -> str:
    texts = list(failure.case.pair.texts)
    if failure.rival:  # The right text and the wrong one are set against each other.
        query, right = texts
        lines = [
            _marked(query, query, cues),
            _marked(right, failure.rival, cues),
            "but it preferred: " + _marked(failure.rival, right, cues),
        ]
        notes = []
    else:
        lines = [_marked(text, other, cues) for text, other in zip(texts, reversed(texts))]
        notes = [failure.mistake]
    if failure.is_costly:
        notes.insert(0, "wrongly accepted")
    if failure.is_new:
        notes.append("the first model was right")
    if failure.case.was_cut:
        notes.append("cut: the model did not read all of it")
    record = failure.case.record or {}
    if "id" in record:
        notes.append(f"id {record['id']}")
    style = "row costly" if failure.is_costly else "row"
    body = f"<p>{'</p><p>→ '.join(lines)}</p>"
    return f'<div class="{style}">{body}{element("p", " · ".join(notes), "note")}</div>'


def _marked(text: str, other: str, cues: Sequence[str]) -> str:
    """The text as HTML. If most of its words differ from the `other`, none of those is marked."""
    pieces = WORD.split(printable(text))  # The words are at the odd places.
    words = pieces[1::2]
    other_words = WORD.findall(printable(other).casefold())
    differing = set(range(len(words)))
    matcher = SequenceMatcher(None, list(map(str.casefold, words)), other_words)
    for start, _, size in matcher.get_matching_blocks():
        differing -= set(range(start, start + size))
    is_cue = [False] * len(words)
    if has_cue(text, cues):
        is_cue = [has_cue(word, cues) for word in words]
        for place in range(len(words) - 1):  # A cue such as "ruled out" has two words.
            two = slice(place, place + 2)
            if not any(is_cue[two]) and has_cue(" ".join(words[two]), cues):
                is_cue[two] = [True, True]

    pieces = list(map(escape, pieces))
    for place in range(len(words)):
        if place in differing and len(differing) <= 2 / 3 * len(words):
            pieces[2 * place + 1] = f"<u>{pieces[2 * place + 1]}</u>"
        if is_cue[place]:
            pieces[2 * place + 1] = f"<mark>{pieces[2 * place + 1]}</mark>"
    return "".join(pieces)
