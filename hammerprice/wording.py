"""Values and prices as a sentence shows them."""

import math
from collections.abc import Sequence

from hammerprice.schema import Target, Value

SIGNIFICANT_DIGITS = 3


def spoken(value: Value) -> str:
    if value is None:
        return "not given"
    if isinstance(value, str):
        return value
    if isinstance(value, int):
        return f"{value:,}" if abs(value) >= 10_000 else str(value)  # 2004 is a year more often than not
    return f"{value:,.0f}" if abs(value) >= 10_000 else f"{value:.6g}"


def money(target: Target, amount: float) -> str:
    """An amount of the target, rounded so that it claims no more than the model knows."""
    places = SIGNIFICANT_DIGITS - 1 - math.floor(math.log10(abs(amount))) if amount else 0
    digits = f"{round(abs(amount), places):,.{max(places, 0)}f}"
    digits = digits.rstrip("0").rstrip(".") if places > 0 else digits
    sign = "-" if amount < 0 else ""
    return (
        f"{sign}{digits} {target.currency}"
        if target.currency.isalpha()
        else f"{sign}{target.currency}{digits}"
    )


def summary(
    target: Target, prediction: float, base: float, reasons: Sequence[tuple[str, Value, float]]
) -> str:
    """One sentence from the largest contributions, each given as (label, value, amount)."""
    if target.is_yes_no:
        opening = f"The chance is {_chance(prediction)}, against {_chance(base)} on average"
    else:
        opening = f"The estimate is {money(target, prediction)}, against a typical {money(target, base)}"
    clauses = []
    for label, value, amount in reasons:
        size = f"{abs(amount) * 100:.1f} points" if target.is_yes_no else money(target, abs(amount))
        clauses.append(
            f"{_in_a_sentence(label)} ({spoken(value)}) {'adds' if amount > 0 else 'takes off'} {size}"
        )
    if len(clauses) > 1:
        clauses[-2:] = [" and ".join(clauses[-2:])]
    return f"{opening}: {', '.join(clauses)}." if clauses else f"{opening}."


def _chance(share: float) -> str:
    """Never rounded to a certainty."""
    return "under 1%" if share < 0.01 else "over 99%" if share > 0.99 else f"{share:.0%}"


def _in_a_sentence(label: str) -> str:
    """`Year made` loses its capital; `YearMade` and `ROPS` keep theirs."""
    return label.lower() if label[1:].islower() else label
