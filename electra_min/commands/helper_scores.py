"""What `evaluate.py` does with the two kinds of model that only prepare data: a cue tagger, and T5-HB."""

import argparse

from data_prep.console import InputError
from data_prep.sources import cd_sco
from electra_min.affirmative.interpretations import Interpreter
from electra_min.affirmative.judge import verdict
from electra_min.affirmative.quality import score_interpreters
from electra_min.commands.affirm_flags import judge_from
from electra_min.commands.output import Result, table
from electra_min.evaluation.cues import score_taggers
from electra_min.processes import on_first, require_one
from electra_min.settings import Settings
from electra_min.tasks.sets import scored_file


def tagger_scores(args: argparse.Namespace, task: str | None, settings: Settings) -> Result:
    if (
        args.file
        or args.predictions
        or args.overlaps
        or args.test
        or args.affirm
        or task not in (None, cd_sco.NAME)
    ):
        raise InputError(
            "A cue tagger is scored on cd-sco alone, without --file, --predictions, --overlaps or the like."
        )
    return {"taggers": on_first(lambda: score_taggers(args.models, settings))}


def t5_scores(args: argparse.Namespace, task: str, settings: Settings) -> Result:
    """Each model is a T5, which runs as T5-HB unless --affirm says otherwise."""
    require_one("Scoring a T5")
    if args.predictions or args.overlaps or args.affirm_model or args.affirm == "none":
        raise InputError(
            "A T5 is named by --model, and scored without --predictions or --overlaps. "
            "For all its outputs, use electra-min affirm."
        )
    name, file = scored_file(task, args.file, args.test, settings.sources, args.dev_rows)
    interpreters = [
        Interpreter(args.affirm or "hb", model, args.affirm_prompt, settings)
        for model in args.models
    ]
    return {"set": name} | score_interpreters(interpreters, file.pairs, judge_from(args, settings))


def show_helpers(result: Result) -> str:
    if "taggers" in result:
        return table(result["taggers"], "cue words of CD-SCO's dev set")
    examples = (
        "\n".join(
            [
                row["sentence"],
                f"  reference: {row['reference']}",
                *(f"  output:    {o}" for o in row["outputs"]),
            ]
        )
        for row in result["examples"]
    )
    scores = [
        table(result["interpreters"], result["set"]),
        *([verdict(result["judge"])] if result["judge"] else []),
    ]
    return "\n\n".join(["Picked at random:", *examples, *scores])
