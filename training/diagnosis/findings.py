"""What an examination found, in plain words, the gravest first."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from hammerprice.parts.evaluation import Accuracy
from hammerprice.schema import Target
from hammerprice.wording import money
from training.diagnosis.examination import Examination

Level = Literal["problem", "check", "note", "fine"]

NAMES_LISTED = 6
COPY = 0.9999  # rank correlation
COVERAGE_SLACK = 0.03
WEAK_SLICE, FEWEST_IN_A_SLICE = 1.3, 30  # times the overall error; sales
BEYOND_CHANCE = 4  # standard errors, as many slices are tried
CLEAR_GAIN = 0.05  # of the error. Of skewed prices, the mean alone gains nearly that on the median.
FEW_JUDGED = 100
NEGLIGIBLE = 0.005  # of the error


@dataclass(frozen=True)
class Finding:
    level: Level
    title: str
    text: str
    section: str  # the part of the page that shows the evidence


def findings_of(found: Examination) -> list[Finding]:
    checks = (_leaks, _blanks, _accuracy, _coverage, _shift, _copies, _weak_slices, _learning, _idle, _scope)
    findings = [finding for check in checks for finding in check(found)]
    return sorted(findings, key=lambda finding: get_args(Level).index(finding.level))


def listing(names: Sequence[str]) -> str:
    shown = list(names)
    if len(shown) > NAMES_LISTED + 1:
        shown[NAMES_LISTED:] = [f"{len(shown) - NAMES_LISTED} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))


def _error(target: Target, error: float) -> str:
    if target.is_yes_no:
        return f"{error:.1%}"
    return f"{error:.3f}" if target.link == "log" else money(target, error)


def _leaks(found: Examination) -> Iterator[Finding]:
    target = found.studied.schema.target.column.name
    suspects = [each for each in found.columns.strengths if each.verdict]
    for each in suspects:
        alone = f"By itself it explains {each.explained:.0%} of how {target} varies."
        cure = f"If it is known only after the sale, train with --drop {shlex.quote(each.column)}"
        if each.verdict == "suspect":
            yield Finding("check", f"{each.column} may be a leak", f"{alone} {cure}.", "leakage")
        else:
            gone = " The rest of this report leaves it out." * (each.column not in found.studied.schema.names)
            text = f"{alone} {cure}; if before, with --keep {shlex.quote(each.column)}.{gone}"
            yield Finding("problem", f"{each.column} gives away {target}", text, "leakage")
    if not suspects:
        allowed = found.given.recipe.keep
        text = f"No column explains too much of {target} by itself."
        text += f" Taken on trust: {listing(allowed)}." if allowed else ""
        yield Finding("fine", "No leak was found", text, "leakage")


def _blanks(found: Examination) -> Iterator[Finding]:
    if not found.columns.blanks:
        return
    target, first = found.studied.schema.target, found.columns.blanks[0]
    what, size = target.column.name, money(target, abs(first.effect))
    if target.is_yes_no:
        what, size = "the chance of a yes", f"{100 * abs(first.effect):.0f} points"
    elif target.link == "log":
        size = f"{abs(np.expm1(first.effect)):.0%}"
    names = [name for each in found.columns.blanks for name in each.columns]
    text = (
        f"Where {first.columns[0]} is blank, {what} is {size} {'higher' if first.effect > 0 else 'lower'}. "
        "That is fair if a blank means that there is none, and a leak if it is filled in after the outcome."
    )
    yield Finding("check", f"A blank in {listing(names)} predicts {target.column.name}", text, "leakage")


def _accuracy(found: Examination) -> Iterator[Finding]:
    evaluation, target = found.model.manifest.evaluation, found.studied.schema.target
    if (overall := evaluation.overall) is None:
        return
    plainly = "giving the commoner answer" if target.is_yes_no else "answering the median"
    text = (
        f"Its held-out {evaluation.measure} is {_error(target, overall.error)}, against "
        f"{_error(target, overall.baseline)} for always {plainly}."
    )
    if overall.median_miss is not None:
        text += f" Half of its estimates are within {overall.median_miss:.0%}."
    if overall.error >= (1 - CLEAR_GAIN) * overall.baseline:
        if target.is_yes_no:
            text += " If one answer is rare, the chances may still rank rows well: a rate cannot show that."
        how = "no" if overall.error >= overall.baseline else "hardly"
        yield Finding("problem", f"The model does {how} better than no model", text, "accuracy")
        return
    yield Finding(
        "fine", f"The model cuts the error by {1 - overall.error / overall.baseline:.0%}", text, "accuracy"
    )
    _, *simpler, whole = found.ladder.errors
    best = min(simpler, key=lambda each: each.held_out)
    if best.held_out < (1 - CLEAR_GAIN) * whole.held_out:
        errors = f"{_error(target, best.held_out)} against {_error(target, whole.held_out)}"
        text = f"That is {errors}, on {found.ladder.held_out}. The compare command tells if it is chance."
        yield Finding("check", f"{best.label} did better than the model", text, "baselines")


def _coverage(found: Examination) -> Iterator[Finding]:
    overall = found.model.manifest.evaluation.overall
    if overall is None or overall.coverage_90 is None:
        return
    gap, chance = overall.coverage_90 - 0.9, 2 * np.sqrt(0.9 * 0.1 / overall.sales)
    text = f"The 90% range held {overall.coverage_90:.0%} of {overall.sales:,} held-out sales."
    if abs(gap) <= max(COVERAGE_SLACK, chance):
        yield Finding("fine", "The ranges hold, as far as these sales can tell", text, "accuracy")
    else:
        yield Finding("check", f"The ranges are too {'wide' if gap > 0 else 'narrow'}", text, "accuracy")


def _shift(found: Examination) -> Iterator[Finding]:
    if (shift := found.columns.shift) is None:
        return
    dated = found.studied.days is not None
    for each in shift.columns:
        if each.is_counter:
            text = (
                f"It tells when a row was made: {each.change}. Trees cannot follow it past the values "
                f"that they saw, so consider --drop {shlex.quote(each.column)}."
            )
            yield Finding("check", f"{each.column} drifts like a counter", text, "shift")
    rows = "Recent sales" if dated else "The file's last rows"
    if others := [each for each in shift.columns if not each.is_counter]:
        names = listing([each.column for each in others])
        text = f"They show it in {names}. In {others[0].column}, {others[0].change}."
        yield Finding("note", f"{rows} differ from the earlier ones", text, "shift")
    elif not shift.columns:
        level: Level = "note" if shift.shifted else "fine"
        title = f"{rows} {'differ from' if shift.shifted else 'look like'} the earlier ones"
        yield Finding(level, title, shift.verdict, "shift")


def _copies(found: Examination) -> Iterator[Finding]:
    groups = found.columns.groups
    copies = [listing(group.columns) for group in groups if group.correlation >= COPY]
    alike = [listing(group.columns) for group in groups if group.correlation < COPY]
    if copies:
        text = f"{'; '.join(copies[:NAMES_LISTED])}. They rank the sales alike, so one of each set is enough."
        yield Finding("check", "Some columns duplicate each other", text, "redundancy")
    if alike:
        text = f"{'; '.join(alike[:3])}{f'; and {len(alike) - 3} more sets' * (len(alike) > 3)}."
        yield Finding("note", "Some columns say nearly the same", text, "redundancy")


def _weak_slices(found: Examination) -> Iterator[Finding]:
    target, weak = found.studied.schema.target, []
    for slices in filter(None, [*found.misses.by_category, found.misses.by_month]):
        usual = _pooled(target, slices.sets)
        weak += [
            (each.error / usual, f"{slices.label} {each.label} ({_error(target, each.error)})")
            for each in slices.sets
            if each.sales >= FEWEST_IN_A_SLICE
            and each.error > max(WEAK_SLICE * usual, usual + _chance(target, usual, each.sales))
        ]
    if weak:
        names = listing([name for _, name in sorted(weak, reverse=True)])
        text = f"The error is over {WEAK_SLICE} times the usual for {names}."
        yield Finding("note", "Some lots are harder than others", text, "misses")


def _pooled(target: Target, sets: Sequence[Accuracy]) -> float:
    power = 1 if target.is_yes_no else 2
    mean = np.average([each.error**power for each in sets], weights=[each.sales for each in sets])
    return float(mean ** (1 / power))


def _chance(target: Target, error: float, sales: int) -> float:
    """How far an error rate, or the root mean square of normal misses, strays among so many sales."""
    variance = error * (1 - error) if target.is_yes_no else error**2 / 2
    return float(BEYOND_CHANCE * np.sqrt(variance / sales))


def _learning(found: Examination) -> Iterator[Finding]:
    target, steps = found.studied.schema.target, found.ladder.by_sales
    with_fewer = min((each.held_out for each in steps[:-1]), default=0)
    if steps[-1].held_out < (1 - CLEAR_GAIN) * with_fewer:
        before, after = (f"{_error(target, step.held_out)} with {step.size:,}" for step in steps[-2:])
        yield Finding(
            "note", "More sales would help", f"The error fell from {before} sales to {after}.", "baselines"
        )


def _idle(found: Examination) -> Iterator[Finding]:
    evaluation = found.model.manifest.evaluation
    idle = [each for each in evaluation.importance if each.permutation < NEGLIGIBLE * (evaluation.error or 0)]
    if len(idle) > NAMES_LISTED:
        text = (
            "Shuffling any one of them hardly moves the error. Training with --prune finds out which can go."
        )
        yield Finding("note", f"{len(idle)} columns add little", text, "accuracy")


def _scope(found: Examination) -> Iterator[Finding]:
    given, studied, overall = len(found.given), len(found.studied), found.model.manifest.evaluation.overall
    if studied < given:
        text = f"It studies {studied:,} of the {given:,} sales. Training uses all, and should err less."
        yield Finding("note", "This report is of a sample", text, "accuracy")
    if overall and overall.sales < FEW_JUDGED:
        text = f"Only {overall.sales} were held out, so every figure here is rough."
        yield Finding("check", "There are few sales to judge by", text, "accuracy")
    if ignored := [f"{name} ({why})" for name, why in found.given.schema.ignored]:
        yield Finding("note", "Some columns are not used", f"{listing(ignored)}.", "leakage")
