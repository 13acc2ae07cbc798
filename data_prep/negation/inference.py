"""A premise and a hypothesis as one text, which is how a discriminator reads a pair."""

from data_prep.negation.connectors import ENDS_A_SENTENCE, connect_with


def as_inference(premise: str, hypothesis: str) -> tuple[str, int]:
    """The text "PREMISE. Therefore, HYPOTHESIS.", and where the hypothesis starts in it."""
    text, _ = connect_with("therefore", (premise, ()), (hypothesis, ()))
    start = len(text) - len(hypothesis)
    if not ENDS_A_SENTENCE.search(text):
        text += "."
    return text, start
