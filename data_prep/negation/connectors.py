"""Join two sentences into one text, with a connector such as "therefore" (Table 1)."""

import random
import re

from data_prep.examples import Span

Labelled = tuple[str, tuple[Span, ...]]  # A text, and the spans in it that count as replaced.

PREMISE_FIRST = [
    "therefore",
    "as a result",
    "thus",
    "we can thus conclude that",
    "based on this, we can assume that",
    "from this, we can deduce that",
    "this means that",
    "hence",
    "accordingly",
    "ergo",
]
HYPOTHESIS_FIRST = [
    "this is because",
    "rather",
    "we know this because",
    "in reality",
    "in fact, we know this since",
]

# These words lose their capital after a connector. Any other first word may be a name.
_COMMON_FIRST_WORD = re.compile(
    r"(A|An|The|This|That|These|Those|There|He|She|It|We|You|They|His|Her|Its|Our|Their|My|Your"
    r"|Some|Many|Most|All|One|Two|Three|People|In|On|At|As|By|For|From|With|After|During|When|If)\s"
)
ENDS_A_SENTENCE = re.compile(r"[.!?][\"'”’)\]]*$")


def connect(
    first: Labelled, second: Labelled, first_is_premise: bool, rng: random.Random
) -> Labelled:
    """The sentences keep their order. `first_is_premise` decides which connectors fit them."""
    connector = rng.choice(PREMISE_FIRST if first_is_premise else HYPOTHESIS_FIRST)
    return connect_with(connector, first, second)


def connect_with(connector: str, first: Labelled, second: Labelled) -> Labelled:
    left, left_spans = first
    right, right_spans = second
    if not connector.endswith(("that", "because", "since")):
        connector += ","
    if not ENDS_A_SENTENCE.search(left):
        left += "."
    left += f" {connector.capitalize()} "
    if _COMMON_FIRST_WORD.match(right):
        right = right[0].lower() + right[1:]
    moved_spans = [(start + len(left), end + len(left)) for start, end in right_spans]
    return left + right, (*left_spans, *moved_spans)


def as_inference(premise: str, hypothesis: str) -> tuple[str, int]:
    """The text "PREMISE. Therefore, HYPOTHESIS.", which is how a discriminator reads a pair.

    The number says where the hypothesis starts in it.
    """
    text, _ = connect_with("therefore", (premise, ()), (hypothesis, ()))
    start = len(text) - len(hypothesis)
    if not ENDS_A_SENTENCE.search(text):
        text += "."
    return text, start
