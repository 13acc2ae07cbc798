"""The figures that Bhattarai and Erk report for ELECTRA-Small, as shares."""

# Tables 6 and 7, and section 4.2: accuracy on the standard dev set and on the negated set, by trial and model.
ACCURACY: dict[str, dict[str, tuple[float | None, float]]] = {
    "rte": {"Base": (0.614, 0.504), "+NLI": (0.581, 0.545), "+LAMA": (0.625, 0.703)},
    "mnli": {"Base": (0.819, 0.610), "+NLI": (0.813, 0.607), "+LAMA": (0.814, 0.616)},
    "snli": {"Base": (0.895, 0.469), "+NLI": (0.896, 0.476), "+LAMA": (0.893, 0.423)},
    "mnli-copy": {"Base": (None, 0.8892), "+NLI": (None, 0.8930), "+LAMA": (None, 0.8844)},
}
# Section 4.2: the step at which the loss on Negated SNLI is lowest.
LOWEST_LOSS = {"snli": {"Base": 156, "+NLI": 156, "+LAMA": 273}}
# Table 15: the shares of all Negated MNLI that Base gets right and wrong, by where the cue is.
BY_CUE = {
    "negated_premise": (0.206, 0.253),
    "negated_hypothesis": (0.200, 0.124),
    "both_negated": (0.204, 0.013),
}
# Quoted there from Hossain et al. (2020).
CUE_SHARES = {"Wikipedia sentences": 0.0869, "RTE sentences": 0.0716, "SNLI sentences": 0.0119}

# Rezaei and Blanco. RoBERTa-large on CondaQA's test set: accuracy, from the poster, and consistency, second-hand.
CONDAQA = {
    "Alone": (0.649, 0.296),
    "+ S_CG": (0.657, 0.284),
    "+ A_CG": (0.664, 0.317),
    "+ A_HB": (0.671, 0.314),
}
# The shares with negation and with the meaning kept, as its authors read the outputs.
INTERPRETATIONS = {"hb": (0.23, 0.64), "cg": (0.46, 0.83), "first": (0.60, 0.90)}
