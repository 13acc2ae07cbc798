"""The recipe of --data balanced: the background, facts in four forms, and contrast sets."""

import math
from collections.abc import Iterator
from itertools import chain

from data_prep.contrast.balanced import build_balanced_facts, build_contrast_rows, natural_sentences
from data_prep.examples import Example, Tally
from data_prep.sources.catalog import locate
from data_prep.sources.lama import one_answer_relations, read_relations
from electra_min.rtd.config import BALANCED_SETS, SETS_PER_FACT, DataConfig
from electra_min.rtd.data_cache import Recipe, cached_examples


def balanced_recipe(config: DataConfig, background: Recipe) -> Recipe:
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
