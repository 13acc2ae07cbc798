"""CondaQA's four consistencies (Ravichander et al. 2022): is a question answered rightly under every edit?"""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from data_prep.sources.condaqa import EDITS

NEEDED = {"consistency": (0, 1, 2, 3)} | {
    f"{name}_consistency": (0, n) for n, name in enumerate(EDITS) if n
}


def consistencies(
    edits: Sequence[tuple[str, str, int]], right: Iterable[bool]
) -> dict[str, float | None]:
    """Over the `groups`: the pairs of a passage and a question that have all four edits. None if there is none."""
    groups: dict[tuple[str, str], dict[int, bool]] = defaultdict(dict)
    for (passage, question, edit), is_right in zip(edits, right, strict=True):
        groups[passage, question][edit] = bool(is_right) and groups[passage, question].get(
            edit, True
        )
    whole = [group for group in groups.values() if len(group) == len(EDITS)]
    counts = {
        name: sum(all(group[edit] for edit in needed) for group in whole)
        for name, needed in NEEDED.items()
    }
    return {
        "groups": len(whole),
        **{name: count / len(whole) if whole else None for name, count in counts.items()},
    }
