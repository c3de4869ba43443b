"""The nearest known spelling, for messages about a name or label that is not known."""

from collections.abc import Sequence

from rapidfuzz.distance import OSA
from rapidfuzz.process import extractOne

LEAST_SIMILARITY = 0.4


def did_you_mean(text: str, known: Sequence[str]) -> str:
    """A sentence to append, with its leading space, or nothing when no spelling comes close."""
    nearest = extractOne(
        text, known, scorer=OSA.normalized_similarity, processor=str.casefold, score_cutoff=LEAST_SIMILARITY
    )
    return f" Did you mean {nearest[0]!r}?" if nearest else ""
