"""Run the builders that `--data` names, and keep what they build in the cache."""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import data_prep
from data_prep.background import build_background, by_lexicon
from data_prep.console import InputError, say
from data_prep.examples import (
    FORMAT_VERSION,
    Example,
    Tally,
    manifest_path,
    read_examples,
    read_manifest,
    write_examples,
)
from data_prep.expanded_lama import (
    PER_VARIANT,
    Grouped,
    build_expanded_lama,
    chosen_variants,
    each_alone,
    wikipedia_facts,
)
from data_prep.expanded_nli import build_expanded_nli
from data_prep.own_text import CORPUS, build_corpus
from data_prep.sources.catalog import locate
from data_prep.sources.cd_sco import cd_sco_path, read_cues
from data_prep.sources.corpora import read_articles, read_books, read_corpus
from data_prep.sources.files import files_under, fingerprint, sha256, write_json
from data_prep.sources.lama import read_lama
from data_prep.sources.negated_nli import negated_path, read_triplets
from data_prep.sources.own_facts import read_facts
from data_prep.sources.pairs import NLI_TASKS, read_pairs, train_path
from data_prep.sources.reading import first_line
from electra_min import __version__
from electra_min.rtd.cue_tagger import CueTagger
from electra_min.rtd.generator_pass import FrozenGenerator
from electra_min.rtd.labeller import Labeller
from electra_min.settings import Settings

DATA_SETS = ("expanded-lama", "expanded-nli", "background", "cd-sco")
FACTS = ("lama", "wikipedia", CORPUS)


def check_data_flags(settings: Settings) -> None:
    if settings.variants is not None and settings.data != "expanded-lama":
        raise InputError(
            "--variants chooses among Expanded LAMA's. Use it with --data expanded-lama."
        )
    if settings.data not in DATA_SETS and not Path(settings.data).is_file():
        raise InputError(
            f"--data {settings.data} is neither a file nor one of {', '.join(DATA_SETS)}."
        )
    if (
        settings.data in DATA_SETS
        and settings.facts not in FACTS
        and not Path(settings.facts).is_file()
    ):
        raise InputError(
            f"--facts {settings.facts} is neither a file nor one of {', '.join(FACTS)}."
        )
    if settings.facts == CORPUS and not settings.corpus and not Path(CORPUS).is_file():
        raise InputError("--facts corpus negates the sentences of --corpus. Give that too.")
    if settings.corpus and not settings.corpus.exists():
        raise InputError(f"--corpus {settings.corpus} is neither a file nor a folder.")
    if settings.corpus and settings.data not in DATA_SETS[:3]:
        raise InputError(
            f"--corpus is the background of {', '.join(DATA_SETS[:3])}, and --data is none of those."
        )
    if settings.corpus and settings.cue_tagger:
        raise InputError("--corpus is not sorted by cues, and takes no --cue-tagger.")
    if settings.data not in DATA_SETS and first_line(Path(settings.data))[:1] not in "{[":
        raise InputError(
            f"{settings.data}, line 1: not valid JSON. For plain text, use --data background --corpus FILE."
        )


def rtd_file(settings: Settings) -> Path:
    """The RTD file that `settings.data` names, built on first use."""
    check_data_flags(settings)
    if settings.data not in DATA_SETS:
        return Path(settings.data)
    builder = Builder(settings)
    steps = {
        "expanded-lama": builder.lama,
        "expanded-nli": builder.nli,
        "background": builder.background,
        "cd-sco": builder.cues,
    }
    path = steps[settings.data]()
    manifest = read_manifest(path)
    say(f"{settings.data}: {sum(manifest['counts'].values()):,} rows in {path}")
    for source, wanted in manifest["wanted"].items():
        if (found := manifest["counts"].get(source, 0)) < wanted:
            say(f"  {source}: the sources have only {found:,} of the {wanted:,} rows wanted")
    for reason, count in manifest["dropped"].items():
        say(f"  dropped {count:,}: {reason}")
    for task, count in manifest["model_labelled"].items():
        say(f"  {task}: {count:,} affirmative pairs have no gold label, and are model-labelled")
    return path


class Builder:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    @cached_property
    def generator(self) -> FrozenGenerator:
        return FrozenGenerator(self.settings)

    @cached_property
    def tagger(self) -> CueTagger | None:
        return (
            CueTagger(self.settings.cue_tagger, self.settings) if self.settings.cue_tagger else None
        )

    def background(self) -> Path:
        settings, generator = self.settings, self.generator
        sources = self._background_sources()

        def build(tally: Tally) -> Iterable[Example]:
            if not sources:
                return []
            if settings.corpus:
                documents, count = read_corpus(settings.corpus), generator.tokenizer.count
                return build_corpus(
                    documents, count, generator, settings.scale, settings.seed, tally
                )
            texts = read_books(sources[0]), read_articles(sources[1])
            count, tagger = (
                generator.tokenizer.count,
                self.tagger.count if self.tagger else by_lexicon,
            )
            return build_background(
                *texts, count, generator, settings.scale, settings.seed, tally, tagger
            )

        return self._cached("background", {}, sources, build)

    def lama(self) -> Path:
        settings = self.settings
        size = (
            round(PER_VARIANT * settings.scale)
            if settings.per_variant is None
            else settings.per_variant
        )
        kept, named = chosen_variants(settings.variants), settings.facts in ("lama", "wikipedia")
        corpus = settings.corpus if settings.facts == CORPUS else None
        source = corpus or (
            locate(settings.facts, settings.sources) if named else Path(settings.facts)
        )

        def facts(dropped: Counter[str]) -> Iterable[Grouped]:
            if settings.facts == "wikipedia":
                return wikipedia_facts(read_articles(source), dropped)
            if corpus:
                return each_alone(fact for fact, _ in wikipedia_facts(read_corpus(corpus), dropped))
            return each_alone((read_lama if named else read_facts)(source, dropped))

        def build(tally: Tally) -> Iterable[Example]:
            rows = build_expanded_lama(
                facts(tally.dropped), self.generator, size, settings.seed, tally, kept
            )
            return self._with_background(rows, tally)

        options = {
            "facts": settings.facts if named or corpus else "file",
            "per_variant": size,
            "variants": kept,
        }
        return self._cached("expanded-lama", options, [source, *self._background_sources()], build)

    def nli(self) -> Path:
        settings, folder = self.settings, self.settings.sources
        sources = [find(task, folder) for task in NLI_TASKS for find in (negated_path, train_path)]
        named = {task: getattr(settings, f"{task}_labeller") for task in NLI_TASKS}
        labellers = {task: Labeller(task, flag, settings) for task, flag in named.items() if flag}

        def build(tally: Tally) -> Iterable[Example]:
            rows = []
            for task in NLI_TASKS:
                triplets, train = (
                    read_triplets(task, folder),
                    read_pairs(train_path(task, folder), NLI_TASKS[task].labels),
                )
                label = labellers.get(task)
                rows += build_expanded_nli(
                    task, triplets, train.pairs, settings.seed, tally, settings.lookahead, label
                )
            return self._with_background(rows, tally)

        options = {
            "lookahead": settings.lookahead,
            "labellers": {task: each.identity for task, each in labellers.items()},
        }
        return self._cached("expanded-nli", options, [*sources, *self._background_sources()], build)

    def cues(self) -> Path:
        """The cue tagger's data: CD-SCO's training sentences, with their cues in the place of replaced words."""
        source = cd_sco_path("training", self.settings.sources)
        rows = [
            Example(sentence.text, "cd-sco", replaced=tuple(sentence.cues))
            for sentence in read_cues(source)
        ]
        return self._cached("cd-sco", None, [source], lambda _: rows)

    def _background_sources(self) -> list[Path]:
        """None at scale 0: there is nothing to read, so nothing to download."""
        if self.settings.corpus and self.settings.scale:
            return [self.settings.corpus]
        return [
            locate(name, self.settings.sources)
            for name in ("books", "wikipedia")
            if self.settings.scale
        ]

    def _with_background(self, rows: Iterable[Example], tally: Tally) -> Iterable[Example]:
        """Called last, so that a fault in the other sources shows before the generator's long pass."""
        background = self.background()
        manifest = read_manifest(background)
        tally.wanted = manifest["wanted"] | tally.wanted
        tally.dropped.update(manifest["dropped"])
        return chain(read_examples(background), rows)

    def _cached(
        self,
        name: str,
        options: dict[str, Any] | None,
        sources: list[Path],
        build: Callable[[Tally], Iterable[Example]],
    ) -> Path:
        """`options` is None for data that has no background text, and so needs no generator."""
        files = [
            file
            for source in sources
            for file in (files_under(source) if source.is_dir() else [source])
        ]
        manifest: dict[str, Any] = {
            "format_version": FORMAT_VERSION,
            "built_by": __version__,
            "data": name,
            "sources_sha256": sha256(*files),
        }
        if options is not None:
            shared: dict[str, Any] = {
                "scale": self.settings.scale,
                "cue_tagger": self.tagger and self.tagger.identity,
            }
            if corpus := self.settings.corpus:  # the sizes tell where one of its documents ends
                shared["corpus"] = fingerprint(
                    [(file.name, file.stat().st_size) for file in files_under(corpus)]
                )
            manifest |= {
                "seed": self.settings.seed,
                "settings": shared | options,
                "generator": self.generator.identity,
            }
        code = sha256(
            Path(__file__), *sorted(Path(data_prep.__file__).parent.rglob("*.py"))
        )  # an edit must show
        key = fingerprint([manifest, code, options is not None and self.generator.recipe])
        path = self.settings.cache / "data" / f"{name}-{key[:16]}.jsonl"
        if not (path.exists() and manifest_path(path).exists()):
            say(f"Building {name}")
            tally = Tally()
            counts = write_examples(path, build(tally))
            if options is not None:
                manifest["generator"] = {"name": self.generator.name} | self.generator.identity
            write_json(manifest_path(path), manifest | {"counts": counts} | vars(tally))
        return path
