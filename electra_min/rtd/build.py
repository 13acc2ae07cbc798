"""Build the data that --data names: give each builder its files and the generator.

A `Recipe` holds a data set's name, a function that builds its rows, and the files, settings and
generator that decide them. `cached_data` calls that function and writes the rows to a file, unless
the cache already has the file for the same recipe.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from data_prep.background import build_background
from data_prep.examples import Dropped, Example, Tally
from data_prep.expanded_lama import (
    PER_VARIANT,
    build_expanded_lama,
    choose_facts,
    chosen_variants,
    group_by_fact,
)
from data_prep.own_text import build_corpus
from data_prep.sources import cd_sco
from data_prep.sources.catalog import locate
from data_prep.sources.corpora import read_articles, read_books, read_corpus
from data_prep.sources.lama import read_lama
from electra_min.checkpoint.load import GeneratorFiles
from electra_min.processes import on_rank_zero
from electra_min.rtd.config import FACTS, DataConfig
from electra_min.rtd.cue_tagger import CueTagger, cue_recipe
from electra_min.rtd.data_cache import Recipe, cached_data, cached_examples, describe_data
from electra_min.rtd.generator import FrozenGenerator
from electra_min.rtd.other_data import balanced_recipe, nli_recipe, other_facts, written_recipe


def build_rtd_data(config: DataConfig) -> Path:
    """The path of the RTD file. It is built on first use, and then kept in the cache."""
    if config.data not in RECIPES:
        return Path(config.data)
    make_recipe = RECIPES[config.data]
    path = on_rank_zero(lambda: cached_data(make_recipe(config), config))
    describe_data(path)
    return path


def background_recipe(config: DataConfig) -> Recipe:
    generator = FrozenGenerator(GeneratorFiles(config.generator, config.model), config.seed, config)
    count_tokens = generator.tokenizer.count
    tagger = CueTagger(config.cue_tagger, config) if config.cue_tagger else None
    if config.scale == 0:
        files = []
    elif config.corpus:
        files = [config.corpus]
    else:
        files = [locate("books", config.sources), locate("wikipedia", config.sources)]

    def build(tally: Tally) -> Iterable[Example]:
        if not files:
            return []
        if config.corpus:
            corpus = read_corpus(config.corpus)
            return build_corpus(corpus, count_tokens, generator, config.scale, config.seed, tally)
        books = read_books(files[0])
        articles = read_articles(files[1])
        cue_tagger = tagger.count if tagger else None
        return build_background(
            books, articles, count_tokens, generator, config.scale, config.seed, tally, cue_tagger
        )

    settings = {"scale": config.scale, "cue_tagger": tagger and tagger.identity}
    return Recipe("background", build, files, settings, generator)


def lama_recipe(config: DataConfig) -> Recipe:
    background = background_recipe(config)
    generator = background.generator
    assert generator
    size = config.per_variant
    if size is None:
        size = round(PER_VARIANT * config.scale)
    names = chosen_variants(config.variants)
    dropped: Dropped = Counter()
    if config.facts == "lama":
        path = locate("lama", config.sources)
        facts = group_by_fact(read_lama(path, dropped))
    else:
        path, facts = other_facts(config, generator, dropped)

    def build(tally: Tally) -> Iterator[Example]:
        tally.wanted.update(dict.fromkeys(names, size))
        chosen = choose_facts(facts, size, config.seed, dropped)
        tally.dropped.update(dropped)
        vocabulary = generator.tokenizer.pieces
        # The data set is these rows and all of the background. Training shuffles them.
        yield from build_expanded_lama(chosen, names, vocabulary, generator, config.seed)
        yield from cached_examples(background, config, tally)

    kind_of_facts = config.facts if config.facts in FACTS else "file"
    settings = {"facts": kind_of_facts, "per_variant": size, "variants": names}
    return Recipe("expanded-lama", build, [path], settings, generator, background)


RECIPES = {
    "expanded-lama": lama_recipe,
    "expanded-nli": lambda config: nli_recipe(config, background_recipe(config)),
    "balanced": lambda config: balanced_recipe(config, background_recipe(config)),
    "written": lambda config: written_recipe(config, background_recipe(config)),
    "background": background_recipe,
    cd_sco.NAME: cue_recipe,
}
