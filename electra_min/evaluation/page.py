"""An audit as one page: the answer, a chart, the rows that failed, and the rest folded away."""

import re
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from pathlib import Path

from data_prep.files.console import counted, printable
from data_prep.files.storage import write_result
from data_prep.negation.wider_cues import has_cue
from electra_min.evaluation.intervals import Level
from electra_min.evaluation.report import Evaluation, caveats, definitions, tables, verdicts
from electra_min.evaluation.verdict import Failure, Verdict, measure_name
from electra_min.output import Table, element, page

WORD = re.compile(r"(\w+(?:['’/-]\w+)*)")
LEGEND = "The dot is the score, the bar its 95% interval, and the dashed line is chance."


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
            elements.append("<p class=note><mark>A cue</mark>, and <u>words that differ</u>.</p>")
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
    yield '<div class="chart">'
    for name in result.first.sets:
        by_model = [model.sets[name].verdict for model in models]
        groups = [dict(_groups(verdict)) for verdict in by_model if verdict]
        for title, parts in groups[0].items() if groups else ():
            yield element("h3", f"{name}: {title}")
            for part, first in parts.items():
                yield element("span", f"{part} ({counted(first.rows)})", "part")
                yield "<div>"
                for number, group in enumerate(groups, 1):
                    yield _line(group[title][part], number, len(groups))
                yield "</div>"
    yield "</div><p class=note>"
    for number, model in enumerate(models if result.compared else (), 1):
        style = "last" if model is models[-1] else "earlier"
        yield element("b", f"● {number}: {model.model}", style)
    yield f"{LEGEND}</p>"


def _groups(verdict: Verdict) -> Iterator[tuple[str, dict[str, Level]]]:
    costly = verdict.costly_error
    if costly:
        yield f"{costly.refusable}s that it accepts (lower is better)", costly.rates
    yield f"{measure_name(verdict.measure)} (higher is better)", verdict.levels


def _line(level: Level, number: int, models: int) -> str:
    """The track runs from 0 to 100%. A correlation below 0 is drawn at 0."""
    if level.value is None or level.interval is None:
        return element("div", "These rows have one label.", "note")
    low, high = (max(end, 0) for end in level.interval)
    marks = f'<i class="interval" style="left:{low:.1%};width:{high - low:.1%}"></i>'
    if level.chance is not None:
        marks += f'<i class="chance" style="left:{level.chance:.1%}"></i>'
    marks += f'<i class="dot" style="left:{max(level.value, 0):.1%}"></i>'
    figure = element("b", (f"{number}: " if models > 1 else "") + f"{level.value:.1%}")
    style = "last" if number == models else "earlier"
    return f'<div class="line {style}" title="{level}"><div>{marks}</div>{figure}</div>'


def _failure(failure: Failure, cues: Sequence[str]) -> str:
    texts = list(failure.case.pair.texts)
    if failure.rival:  # The right text and the wrong one are set against each other.
        lines = [_marked(texts[0], texts[0], cues), _marked(texts[1], failure.rival, cues)]
        lines.append("but it preferred: " + _marked(failure.rival, texts[1], cues))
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
    if "id" in (failure.case.record or ()):
        notes.append(f"id {(failure.case.record or {})['id']}")
    style = "row costly" if failure.is_costly else "row"
    body = f"<p>{'</p><p>→ '.join(lines)}</p>"
    return f'<div class="{style}">{body}{element("p", " · ".join(notes), "note")}</div>'


def _marked(text: str, other: str, cues: Sequence[str]) -> str:
    """The text as HTML. In one that is far longer than the `other`, no difference is marked."""
    pieces = WORD.split(printable(text))  # The words are at the odd places.
    words = pieces[1::2]
    other_words = WORD.findall(printable(other).casefold())
    is_comparable = len(words) <= 3 * len(other_words)
    is_cue = [False] * len(words)
    if has_cue(text, cues):
        is_cue = [has_cue(word, cues) for word in words]
        for place in range(len(words) - 1):  # A cue such as "ruled out" has two words.
            two = slice(place, place + 2)
            if not any(is_cue[two]) and has_cue(" ".join(words[two]), cues):
                is_cue[two] = [True, True]

    pieces = list(map(escape, pieces))
    for place, word in enumerate(words):
        if is_comparable and word.casefold() not in other_words:
            pieces[2 * place + 1] = f"<u>{pieces[2 * place + 1]}</u>"
        if is_cue[place]:
            pieces[2 * place + 1] = f"<mark>{pieces[2 * place + 1]}</mark>"
    return "".join(pieces)
