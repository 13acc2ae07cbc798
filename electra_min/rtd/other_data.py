"""Data that is not the default: Expanded NLI, balanced and written data, and other facts."""

import math
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from data_prep.contrast import written
from data_prep.contrast.balanced import build_balanced_facts, build_contrast_rows, natural_sentences
from data_prep.contrast.written_nli import build_written
from data_prep.examples import Dropped, Example, Tally
from data_prep.expanded_lama import (
    GroupedFact,
    group_by_fact,
)
from data_prep.expanded_nli import build_expanded_nli
from data_prep.negation.rule import wikipedia_facts
from data_prep.own_text import CORPUS, corpus_facts
from data_prep.sources.catalog import locate, split_path
from data_prep.sources.corpora import read_articles, read_corpus
from data_prep.sources.lama import one_answer_relations, read_facts, read_relations
from data_prep.sources.negated_nli import negated_path, read_triplets
from data_prep.sources.pairs import NLI_TASKS, read_pairs
from electra_min.rtd.config import BALANCED_SETS, SETS_PER_FACT, DataConfig
from electra_min.rtd.data_cache import Recipe, cached_examples
from electra_min.rtd.generator import FrozenGenerator
from electra_min.rtd.labeller import Labeller


def nli_recipe(config: DataConfig, background: Recipe) -> Recipe:
    files = []
    labellers = {}
    for task in NLI_TASKS:
        files += [negated_path(task, config.sources), split_path(task, "train", config.sources)]
        name = getattr(config, f"{task}_labeller")
        if name:
            labellers[task] = Labeller(task, name, config)

    def build(tally: Tally) -> Iterator[Example]:
        rows = []
        for task in NLI_TASKS:
            triplets = read_triplets(task, config.sources)
            train = read_pairs(split_path(task, "train", config.sources), NLI_TASKS[task])
            labeller = labellers.get(task)
            rows += build_expanded_nli(
                task, triplets, train.pairs, config.seed, tally, config.lookahead, labeller
            )
        return chain(cached_examples(background, config, tally), rows)

    identities = {task: labeller.identity for task, labeller in labellers.items()}
    settings = {"lookahead": config.lookahead, "labellers": identities}
    return Recipe("expanded-nli", build, files, settings, background.generator, background)


def balanced_recipe(config: DataConfig, background: Recipe) -> Recipe:
    """The background, facts in four forms, and contrast sets."""
    size = BALANCED_SETS if config.per_variant is None else config.per_variant
    lama = locate("lama", config.sources)
    files, sentences = natural_sentences(config.corpus, config.sources)

    def build(tally: Tally) -> Iterator[Example]:
        facts = read_relations(lama, tally.dropped, only=one_answer_relations(lama))
        return chain(
            cached_examples(background, config, tally),
            build_balanced_facts(
                facts, math.ceil(size / SETS_PER_FACT), config.seed, tally.dropped
            ),
            build_contrast_rows(sentences, size, config.seed, tally.dropped),
        )

    settings = {"per_variant": size}
    return Recipe("balanced", build, [lama, *files], settings, background.generator, background)


def written_recipe(config: DataConfig, background: Recipe) -> Recipe:
    def build(tally: Tally) -> Iterator[Example]:
        yield from cached_examples(background, config, tally)
        yield from build_written(config.seed, config.lookahead, tally.dropped)

    settings = {"lookahead": config.lookahead}
    return Recipe("written", build, [written.FOLDER], settings, background.generator, background)


def other_facts(
    config: DataConfig, generator: FrozenGenerator, dropped: Dropped
) -> tuple[Path, Iterator[GroupedFact]]:
    """The path of the facts that --facts names in LAMA's place, and a lazy stream of them."""
    if config.facts == "wikipedia":
        path = locate("wikipedia", config.sources)
        return path, wikipedia_facts(read_articles(path), dropped)
    if config.facts == CORPUS and config.corpus:
        path = config.corpus
        return path, corpus_facts(read_corpus(path), generator.tokenizer.count, dropped)
    path = Path(config.facts)
    return path, group_by_fact(read_facts(path, dropped))
