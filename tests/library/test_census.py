import numpy as np
import pytest

from hammerprice.parts.census import take_census
from hammerprice.parts.example import example_row
from hammerprice.schema import Column, Schema, Target

PRICE = Target(Column("price", "number"))


def labelled(name, count):
    return Column(name, "category", labels=tuple(f"{name} {code}" for code in range(count)))


@pytest.mark.parametrize("real", [True, False])
def test_the_example_is_coherent_and_a_real_sale_only_if_it_may_be(real):
    """Simulated houses, of which 45% have an upper floor, and each has a deed of its own."""
    random = np.random.default_rng(0)
    ground = random.integers(600, 1_600, 500)
    upper = random.integers(400, 900, 500) * (random.random(500) < 0.45)
    cells = np.column_stack([ground, upper, ground + upper, random.integers(1900, 2010, 500), range(500)])
    names = ["ground", "upper", "total", "built"]
    schema = Schema((*(Column(name, "number") for name in names), labelled("deed", 500)), PRICE)
    cells = cells.astype(float)
    example = example_row(schema, cells, take_census(schema, cells), real=real)
    assert list(example) == names
    assert example["total"] == example["ground"] + example["upper"]
    assert (list(example.values()) in cells[:, :4].tolist()) == real


def test_an_example_whose_name_is_ambiguous_gives_its_group():
    columns = (labelled("model", 2), labelled("group", 2))
    schema = Schema(columns, PRICE, group_column="group", key_columns=("model",), ask_for=("model",))
    cells = np.repeat([[0.0, 0], [0, 1], [1, 0]], [10, 20, 25], axis=0)
    example = example_row(schema, cells, take_census(schema, cells), real=True)
    assert example == {"model": "model 0", "group": "group 1"}


def test_a_key_decides_another_only_if_new_pairs_are_rare():
    random = np.random.default_rng(0)
    model, trim = random.integers(40, size=(2, 500))
    columns = (labelled("model", 40), labelled("trim", 40), labelled("make", 4))
    schema = Schema(columns, PRICE, group_column="make", key_columns=("model", "trim"))
    census = take_census(schema, np.column_stack([model, trim, model // 10]).astype(float))
    assert [list(tally.goes_with) for tally in census] == [["make"], [], []]
