"""The nearest known spelling, for messages about a name or label that is not known."""

from collections.abc import Sequence

from rapidfuzz.distance import OSA
from rapidfuzz.process import extractOne

LEAST_SIMILARITY = 0.4


def did_you_mean(text: str, known: Sequence[str]) -> str:
    """A sentence to append, with its leading space, or nothing when no spelling comes close."""
    at, similarity = nearest(text.casefold(), [each.casefold() for each in known])
    return f" Did you mean {known[at]!r}?" if similarity >= LEAST_SIMILARITY else ""


def nearest(key: str, keys: Sequence[str]) -> tuple[int, float]:
    """The position of the most similar key, and its similarity from 0 to 1."""
    _, similarity, at = extractOne(key, keys, scorer=OSA.normalized_similarity) or ("", 0.0, 0)
    return at, similarity
