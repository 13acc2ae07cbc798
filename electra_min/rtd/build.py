"""Build the data that --data names: give each builder its sources and the generator."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from data_prep.background import build_background, count_cues_by_lexicon
from data_prep.examples import Example, Tally
from data_prep.expanded_lama import (
    PER_VARIANT,
    GroupedFact,
    build_expanded_lama,
    choose_facts,
    chosen_variants,
    group_by_fact,
    wikipedia_facts,
)
from data_prep.expanded_nli import build_expanded_nli
from data_prep.own_text import CORPUS, build_corpus, corpus_facts
from data_prep.sources import cd_sco
from data_prep.sources.catalog import locate
from data_prep.sources.corpora import read_articles, read_books, read_corpus
from data_prep.sources.lama import read_lama
from data_prep.sources.negated_nli import negated_path, read_triplets
from data_prep.sources.own_facts import read_facts
from data_prep.sources.pairs import NLI_TASKS, read_pairs, train_path
from electra_min.checkpoint.generator import GeneratorFiles
from electra_min.processes import on_first
from electra_min.rtd.config import DataConfig
from electra_min.rtd.cue_tagger import CueTagger
from electra_min.rtd.data_cache import Recipe, cached_data, describe_data
from electra_min.rtd.generator import FrozenGenerator
from electra_min.rtd.labeller import Labeller

FACTS = ("lama", "wikipedia", CORPUS)  # Any other value of --facts is a file.


def build_rtd_data(config: DataConfig) -> Path:
    """The path of the RTD file. It is built on first use, and then kept in the cache."""
    if config.data not in RECIPES:
        return Path(config.data)
    path = on_first(lambda: cached_data(RECIPES[config.data](config), config))
    describe_data(path)
    return path


def background(config: DataConfig) -> Recipe:
    generator = FrozenGenerator(GeneratorFiles(config.generator, config.model), config.seed, config)
    count_tokens = generator.tokenizer.count
    tagger = CueTagger(config.cue_tagger, config) if config.cue_tagger else None
    if config.scale == 0:
        sources = []
    elif config.corpus:
        sources = [config.corpus]
    else:
        sources = [locate("books", config.sources), locate("wikipedia", config.sources)]

    def build(tally: Tally) -> Iterable[Example]:
        if not sources:
            return []
        if config.corpus:
            corpus = read_corpus(config.corpus)
            return build_corpus(corpus, count_tokens, generator, config.scale, config.seed, tally)
        books = read_books(sources[0])
        articles = read_articles(sources[1])
        cue_counter = tagger.count if tagger else count_cues_by_lexicon
        return build_background(
            books, articles, count_tokens, generator, config.scale, config.seed, tally, cue_counter
        )

    settings = {"scale": config.scale, "cue_tagger": tagger and tagger.identity}
    return Recipe("background", build, sources, settings, generator)


def expanded_lama(config: DataConfig) -> Recipe:
    base = background(config)
    generator = base.generator
    assert generator
    size = config.per_variant
    if size is None:
        size = round(PER_VARIANT * config.scale)
    kept = chosen_variants(config.variants)
    dropped: Counter[str] = Counter()
    source, facts = _facts(config, generator, dropped)

    def build(tally: Tally) -> Iterator[Example]:
        tally.wanted.update(dict.fromkeys(kept, size))
        chosen = choose_facts(facts, size, config.seed, dropped)
        tally.dropped.update(dropped)
        # Every variant is made, so that --variants keeps the very rows that the whole set has.
        rows = build_expanded_lama(chosen, generator, config.seed)
        return (row for row in rows if row.source in kept)

    kind_of_facts = config.facts if config.facts in FACTS else "file"
    settings = {"facts": kind_of_facts, "per_variant": size, "variants": kept}
    return Recipe("expanded-lama", build, [source], settings, generator, base)


def _facts(
    config: DataConfig, generator: FrozenGenerator, dropped: Counter[str]
) -> tuple[Path, Iterator[GroupedFact]]:
    """Where the facts that --facts names lie, and a stream that reads them when it is asked to."""
    if config.facts == "lama":
        source = locate("lama", config.sources)
        return source, group_by_fact(read_lama(source, dropped))
    if config.facts == "wikipedia":
        source = locate("wikipedia", config.sources)
        return source, wikipedia_facts(read_articles(source), dropped)
    if config.facts == CORPUS and config.corpus:
        source = config.corpus
        return source, corpus_facts(read_corpus(source), generator.tokenizer.count, dropped)
    source = Path(config.facts)
    return source, group_by_fact(read_facts(source, dropped))


def expanded_nli(config: DataConfig) -> Recipe:
    base = background(config)
    sources = []
    labellers = {}
    for task in NLI_TASKS:
        sources += [negated_path(task, config.sources), train_path(task, config.sources)]
        name = getattr(config, f"{task}_labeller")
        if name:
            labellers[task] = Labeller(task, name, config)

    def build(tally: Tally) -> list[Example]:
        rows = []
        for task in NLI_TASKS:
            triplets = read_triplets(task, config.sources)
            train = read_pairs(train_path(task, config.sources), NLI_TASKS[task].labels)
            rows += build_expanded_nli(
                task,
                triplets,
                train.pairs,
                config.seed,
                tally,
                config.lookahead,
                labellers.get(task),
            )
        return rows

    identities = {task: labeller.identity for task, labeller in labellers.items()}
    settings = {"lookahead": config.lookahead, "labellers": identities}
    return Recipe("expanded-nli", build, sources, settings, base.generator, base)


def cues(config: DataConfig) -> Recipe:
    """The data for a cue tagger: sentences in which the negation cues count as replaced."""
    source = cd_sco.cd_sco_path("training", config.sources)
    sentences = cd_sco.read_cues(source)
    rows = [Example(s.text, cd_sco.NAME, replaced=tuple(s.cues)) for s in sentences]
    return Recipe(cd_sco.NAME, lambda tally: rows, [source])


RECIPES = {
    "expanded-lama": expanded_lama,
    "expanded-nli": expanded_nli,
    "background": background,
    cd_sco.NAME: cues,
}
