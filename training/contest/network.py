"""A neural network that learns a vector for each label, and a forest that borrows those vectors."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hammerprice.arrays import Floats, Integers, Matrix
from training.contest.heats import Fitted, Unsuited
from training.contest.scaling import Scaling
from training.contest.textbook import fit_forest
from training.extras import require
from training.preparing.fold import Fold
from training.recipe import Recipe

WIDTH = 6  # of a label's vector
HIDDEN = (128, 64)
DROPOUT = 0.1
EPOCHS, STEPS = 8, (150, 3_000)  # the steps at least and at most
BATCH = 256
PEAK_RATE, DECAY = 5e-3, 0.1


@dataclass(frozen=True)
class Network:
    """One table holds the vectors of all columns' labels, so a step costs one look-up."""

    scaling: Scaling
    starts: Integers  # each labelled column's first row of `vectors`
    vectors: Any
    layers: Any
    centre: float
    spread: float

    def inputs(self, matrix: Matrix) -> tuple[Any, Any]:
        tensor = require("torch").from_numpy
        return tensor(self.scaling.standardised(matrix)), tensor(self.scaling.codes(matrix) + self.starts)

    def forward(self, numbers: Any, labels: Any) -> Any:
        return self.layers(require("torch").cat([numbers, self.vectors(labels).flatten(1)], dim=1))[:, 0]

    def predict(self, matrix: Matrix) -> Floats:
        with require("torch").inference_mode():
            standard = self.forward(*self.inputs(matrix)).numpy()
        return np.asarray(self.centre + self.spread * standard, np.float64)


def fit_network(fold: Fold, recipe: Recipe) -> Fitted:
    network = _trained(fold, recipe.seed)
    return Fitted(network.predict, network)


def fit_embedded_forest(fold: Fold, recipe: Recipe) -> Fitted:
    """Beside a column of many labels, whose codes mean nothing, the forest gets each label's vector."""
    network = _trained(fold, recipe.seed)
    scaling, vectors = network.scaling, network.vectors.weight.detach().numpy()
    many = np.array([fold.plan[at].role == "many labels" for at in scaling.labelled], bool)
    if not many.any():
        raise Unsuited("no column has enough labels to need vectors")

    def widened(matrix: Matrix) -> Matrix:
        rows = (scaling.codes(matrix) + network.starts)[:, many]
        return np.hstack([matrix, vectors[rows].reshape(len(matrix), -1)])

    added = tuple(fold.plan[at] for at in scaling.labelled[many].repeat(WIDTH))
    forest = fit_forest(replace(fold, plan=fold.plan + added, matrix=widened(fold.matrix)), recipe)
    return Fitted(lambda matrix: forest.predict(widened(matrix)), (vectors, forest.learned))


def _trained(fold: Fold, seed: int) -> Network:
    torch = require("torch")
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    network = _untrained(fold)
    numbers, labels = network.inputs(fold.matrix)
    target = torch.tensor((fold.target - network.centre) / network.spread, dtype=torch.float32)
    steps = int(np.clip(EPOCHS * len(target) / BATCH, *STEPS))
    order = torch.cat([torch.randperm(len(target)) for _ in range(math.ceil(steps * BATCH / len(target)))])
    weights = [*network.vectors.parameters(), *network.layers.parameters()]
    optimiser = torch.optim.AdamW(weights, weight_decay=DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, PEAK_RATE, total_steps=steps)
    for rows in order.split(BATCH)[:steps]:
        optimiser.zero_grad()
        torch.nn.functional.mse_loss(network.forward(numbers[rows], labels[rows]), target[rows]).backward()
        optimiser.step()
        schedule.step()
    network.layers.eval()
    return network


def _untrained(fold: Fold) -> Network:
    nn, scaling = require("torch").nn, Scaling.of(fold)
    starts = np.cumsum([0, *scaling.sizes])
    vectors = nn.Embedding(int(starts[-1]), WIDTH)
    nn.init.normal_(vectors.weight, std=0.01)  # so that a label that training never meets says nothing
    layers, width = [], 2 * len(scaling.numbers) + WIDTH * len(scaling.labelled)
    for hidden in HIDDEN:
        layers += [nn.Linear(width, hidden), nn.SiLU(), nn.Dropout(DROPOUT)]
        width = hidden
    whole = nn.Sequential(*layers, nn.Linear(width, 1))
    return Network(scaling, starts[:-1], vectors, whole, fold.target.mean(), fold.target.std() or 1.0)
