"""One set of training sales, made ready for any learner. Nothing here knows of the sales held out."""

from dataclasses import dataclass

import numpy as np

from hammerprice.arrays import Cells, Floats, Integers, Mask, Matrix
from hammerprice.ensemble import Ensemble, Member
from hammerprice.parts.completion import Completed, Completion
from hammerprice.parts.features import Features
from hammerprice.schema import UNSEEN, Schema
from training.preparing.masking import training_copies
from training.preparing.plan import Planned, build_features, plan_features
from training.preparing.profiles import learn_profiles
from training.preparing.statistics import PARTS, learn_statistics
from training.sales import Sales

COPIED_SHARE = 0.25
COPIES = (1_000, 25_000)  # at least and at most
MOST_COPIES_EACH = 2
PRACTICE_ROWS, MOST_PRACTICE_EACH = 10_000, 10


@dataclass(frozen=True)
class Encoder:
    """The way from cells to the matrix, for a model that knows only some of the schema's labels."""

    completion: Completion
    features: Features
    known: dict[int, Mask]  # by category column, (labels,)

    def encode(self, cells: Cells) -> tuple[Completed, Matrix]:
        cells = cells.copy()
        for at, known in self.known.items():
            cells[np.isin(cells[:, at], np.flatnonzero(~known)), at] = UNSEEN
        completed = self.completion.complete(cells)
        return completed, self.features.derive(completed.cells)


@dataclass(frozen=True)
class Fold:
    """The rows of `matrix` are the sales, then masked copies of some. Their statistics are out of fold."""

    schema: Schema
    plan: tuple[Planned, ...]
    encoder: Encoder
    matrix: Matrix
    target: Floats  # the score less the market index
    market: Member
    copied: Integers  # the sale behind each copy
    kinds: Floats  # (profiles, signals), for the interval's gauge
    practice: tuple[Matrix, Matrix]  # some sales as they would be served: whole, and masked

    @property
    def n_sales(self) -> int:
        return len(self.target) - len(self.copied)

    @property
    def monotone(self) -> list[int]:
        return [each.monotone for each in self.plan]

    def market_level(self, matrix: Matrix) -> Floats:
        """What to add to a learner's prediction of `target` to get a score."""
        return score_of(self.market, matrix)


def score_of(member: Member, matrix: Matrix) -> Floats:
    return Ensemble.blend(matrix.shape[1], [member], [1]).score(matrix).score


def prepare_fold(sales: Sales) -> Fold:
    sales = sales.recent()
    schema, recipe, count = sales.schema, sales.recipe, len(sales)
    random = np.random.default_rng(recipe.seed)
    profiles = learn_profiles(sales)
    completion, score = profiles.completion, schema.target.to_score(sales.target)
    cells, parts = completion.complete(sales.cells).cells, random.permutation(count) % PARTS
    plan = plan_features(schema, recipe, cells)
    statistics = learn_statistics(schema, recipe, plan, cells, score, parts)

    wanted = min(int(np.clip(COPIED_SHARE * count, *COPIES)), MOST_COPIES_EACH * count)
    copied = _sales_to_copy(sales, wanted, random)
    copies, copied_parts = training_copies(schema, sales.cells[copied], random), parts[copied]
    counts = _label_counts(schema, cells, parts)
    matrix = np.empty((count + len(copied), len(plan)), np.float32)
    for part, tables in enumerate(statistics.tables_without):
        known = {at: each.sum(axis=0) > each[part] for at, each in counts.items()}
        encoder = Encoder(completion, build_features(schema, plan, tables), known)
        rows = np.concatenate([sales.cells[parts == part], copies[copied_parts == part]])
        matrix[np.concatenate([parts, copied_parts]) == part] = encoder.encode(rows)[1]

    known = {at: each.any(axis=0) for at, each in counts.items()}
    encoder = Encoder(completion, build_features(schema, plan, statistics.tables), known)
    market = Member() if schema.target.is_yes_no else statistics.market
    target = score - score_of(market, matrix[:count])
    target = np.concatenate([target, target[copied]])
    practised = sales.cells[_sales_to_copy(sales, min(PRACTICE_ROWS, MOST_PRACTICE_EACH * count), random)]
    practice = encoder.encode(practised)[1], encoder.encode(training_copies(schema, practised, random))[1]
    kinds = profiles.signals(statistics.misses)
    return Fold(schema, plan, encoder, matrix, target, market, copied, kinds, practice)


def _sales_to_copy(sales: Sales, wanted: int, random: np.random.Generator) -> Integers:
    """Mostly recent ones: a row that says little is priced at what lots like it have lately been."""
    places = (np.arange(wanted) + random.random(wanted)) / wanted
    return (len(sales) * (places if sales.days is None else np.sqrt(places))).astype(np.int64)


def _label_counts(schema: Schema, cells: Cells, parts: Integers) -> dict[int, Integers]:
    """By column, (parts, labels). An ordered label means something even if no sale has it."""
    counts: dict[int, Integers] = {}
    for at, column in enumerate(schema.columns):
        if column.kind == "category" and not column.ordered:
            given, labels = cells[:, at] >= 0, len(column.labels)
            pairs = parts[given] * labels + cells[given, at].astype(np.int64)
            counts[at] = np.bincount(pairs, minlength=PARTS * labels).reshape(PARTS, labels)
    return counts
