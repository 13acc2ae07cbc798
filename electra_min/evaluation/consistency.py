"""CondaQA's consistencies: is a question answered rightly under each edit of its passage?"""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from electra_min.output import Measures

# Edit 0 is the original passage. A group is consistent if it is right under all of these edits.
NEEDED = {
    "consistency": {0, 1, 2, 3},
    "paraphrase_consistency": {0, 1},
    "scope_consistency": {0, 2},
    "affirmative_consistency": {0, 3},
}


def consistencies(edits: Sequence[tuple[str, str, int]], right: Iterable[bool]) -> Measures:
    """A group is a passage and a question with all four edits (Ravichander et al. 2022)."""
    asked = defaultdict(set)
    wrong = defaultdict(set)
    for (passage, question, edit), is_right in zip(edits, right, strict=True):
        asked[passage, question].add(edit)
        if not is_right:
            wrong[passage, question].add(edit)
    groups = [group for group in asked if asked[group] == NEEDED["consistency"]]
    scores: dict[str, float | None] = {"groups": len(groups)}
    for name, needed in NEEDED.items():
        consistent = sum(needed.isdisjoint(wrong[group]) for group in groups)
        scores[name] = consistent / len(groups) if groups else None
    return scores
