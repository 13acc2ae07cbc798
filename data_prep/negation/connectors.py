"""Join two sentences into one text with a discourse marker (Table 1)."""

import random
import re

from data_prep.negation.fact import Span

Labelled = tuple[str, tuple[Span, ...]]  # a text and its replaced spans

PREMISE_FIRST = (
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
)
HYPOTHESIS_FIRST = (
    "this is because",
    "rather",
    "we know this because",
    "in reality",
    "in fact, we know this since",
)

# After a connector these lose their capital. Any other first word may be a name, and keeps it.
_COMMON_OPENER = re.compile(
    r"(A|An|The|This|That|These|Those|There|He|She|It|We|You|They|His|Her|Its|Our|Their|My|Your|Some|Many|Most|All"
    r"|One|Two|Three|People|In|On|At|As|By|For|From|With|After|During|When|If)\s"
)


def connect(first: Labelled, second: Labelled, premise_first: bool, rng: random.Random) -> Labelled:
    (left, left_spans), (right, right_spans) = first, second
    connector = rng.choice(PREMISE_FIRST if premise_first else HYPOTHESIS_FIRST)
    stop = "" if re.search(r"[.!?][\"'”’)\]]*$", left) else "."
    comma = "" if connector.endswith(("that", "because", "since")) else ","
    if _COMMON_OPENER.match(right):
        right = right[0].lower() + right[1:]
    left = f"{left}{stop} {connector.capitalize()}{comma} "
    return left + right, left_spans + tuple(
        (start + len(left), end + len(left)) for start, end in right_spans
    )
