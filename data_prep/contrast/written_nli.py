"""`--data written`: the paper's Expanded NLI, made of the written corpus (docs/method.md).

Section 7 asks for more rows, more kinds of cue, and neutral rows. A neutral row is marked as a
contradiction is, so a marked word is one that the premise does not support.

    The door is shut. Thus, the door is not open.
    The door is shut. Thus, the [[window]] is not open.
    The door is [[open]]. We know this because the door is shut.
"""

from collections.abc import Iterator
from random import Random

from data_prep.contrast.balanced import balance_cues
from data_prep.contrast.written import Item, read_items
from data_prep.examples import Dropped, Example
from data_prep.files.storage import fingerprint
from data_prep.negation.alignment import replaced_spans
from data_prep.negation.connectors import Labelled, connect
from data_prep.negation.wider_cues import has_cue


def build_written(seed: int, lookahead: int, dropped: Dropped) -> Iterator[Example]:
    """The corpus's part for choosing settings is held out. Its test part is not used."""
    rng = Random(f"{seed} written")
    for part in ("train", "selection"):
        rows = []
        for item in read_items(part):
            group = f"item:{fingerprint(item.negated)[:12]}"
            for premise, claim in marked_claims(item, lookahead):
                text, replaced = _in_either_order((premise, ()), claim, rng)
                rows.append(Example(text, "written", group, replaced, held_out=part != "train"))
        yield from balance_cues(rows, rng, dropped)


def marked_claims(item: Item, lookahead: int) -> Iterator[tuple[str, Labelled]]:
    """Each of the item's four wordings as a premise, with every claim that the item decides.

    The premise is among its own claims, or a claim that is much like it would always be false.
    """
    if item.genre == "short":  # Most of these are commands, which are neither true nor false.
        return
    negated = [item.negated, item.paraphrase]
    opposite = [item.opposite, item.opposite_paraphrase]
    sides = [
        (negated, [*negated, item.follows], [*opposite, item.left_open]),
        (opposite, opposite, negated),
    ]
    for premises, entailed, not_entailed in sides:
        for premise in premises:
            for claim in entailed:
                # "Not thick" does not entail "thin", so no such claim is taught as entailed.
                overstates = item.construction == "gradable" and not has_cue(claim)
                if not overstates:
                    yield premise, (claim, ())
            for claim in not_entailed:
                # We mark where the claim differs from the entailed sentence that is most like it.
                # So against "It wasn't hard", the claim "It was hard" has its "was" marked.
                alignments = [replaced_spans(claim, truth, lookahead) for truth in entailed]
                if all(alignments):
                    yield premise, (claim, min(alignments, key=len))


def _in_either_order(premise: Labelled, claim: Labelled, rng: Random) -> Labelled:
    if rng.random() < 0.5:
        return connect(premise, claim, first_is_premise=True, rng=rng)
    return connect(claim, premise, first_is_premise=False, rng=rng)
