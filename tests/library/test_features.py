import numpy as np
import pandas as pd
import pytest

from hammerprice.errors import DamagedBundle
from hammerprice.parts.completion import base_of
from hammerprice.parts.features import Feature, Features, Rule
from hammerprice.schema import UNSEEN, Column, Schema, Target

SCHEMA = Schema(
    (
        Column("day", "date"),
        Column("made", "number"),
        Column("model", "category", labels=("a", "b")),
        Column("base", "category", labels=("x",)),
    ),
    Target(Column("price", "number")),
)


def derive(rule, columns, cells, tables=()):
    features = Features.build(SCHEMA, [Feature("f", rule, columns, "f")], np.array(tables, float))
    return features.derive(np.array(cells, float))[:, 0]


@pytest.mark.parametrize(
    ("rule", "part"),
    [
        (Rule.DAY_OF_YEAR, "day_of_year"),
        (Rule.DAY_OF_WEEK, "day_of_week"),
    ],
)
def test_date_parts_equal_pandas(rule, part):
    cells = np.zeros((100_000, 4))
    cells[:, 0] = np.arange(-40_000, 60_000)
    np.testing.assert_equal(derive(rule, (0,), cells), getattr(pd.to_datetime(cells[:, 0], unit="D"), part))


def test_age_stops_at_zero_and_is_blank_without_a_year():
    day = np.datetime64("2010-06-01").astype(int)
    cells = [[day, made, 0, 0] for made in (2000, 2010, 2014, np.nan)]
    np.testing.assert_equal(derive(Rule.AGE, (0, 1), cells), [10, 0, 0, np.nan])


def test_a_blank_year_is_looked_up_for_age():
    day, tables = np.datetime64("2010-06-01").astype(int), [np.nan, np.nan, 1995, 2002]
    cells = [[day, made, model, 0] for made, model in [(2000, 0), (np.nan, 1), (np.nan, UNSEEN)]]
    np.testing.assert_equal(derive(Rule.AGE, (0, 1, 2), cells, tables), [10, 8, np.nan])


def test_own_curves_are_each_labels_interpolation_summed():
    random, knots = np.random.default_rng(0), np.array([0, 1, 3, 4, 8, 9.0])
    of_model, of_base = random.normal(size=(4, 6)), random.normal(size=(3, 6))
    tables = [*knots, *of_model.ravel(), *knots, *of_base.ravel()]
    for model, own in zip((np.nan, UNSEEN, 0, 1), of_model, strict=True):
        made = np.array([*np.arange(-1, 11, 0.5), np.nan])
        found = derive(Rule.CURVES, (1, 2, 3), [[0, each, model, 0] for each in made], tables)
        np.testing.assert_allclose(found, np.interp(made, knots, own + of_base[2]), atol=1e-6)


def test_pairs_give_each_kind_its_own_value_for_a_label():
    table, codes = np.arange(12.0).reshape(3, 4), (np.nan, UNSEEN, 0, 1)
    cells = [[0, 0, model, base] for base in codes[:3] for model in codes]
    np.testing.assert_equal(derive(Rule.PAIRS, (2, 3), cells, table.ravel()), table.ravel())


def test_pairs_of_a_number_are_refused():
    with pytest.raises(DamagedBundle):
        derive(Rule.PAIRS, (1, 3), [[0, 2004, 0, 0]], np.zeros(6))


def test_a_look_up_falls_back_to_its_next_column():
    tables = [np.nan, np.nan, 1, np.nan, 7, 8, 9]
    cells = [[0, 0, model, base] for model, base in [(0, 0), (1, 0), (UNSEEN, UNSEEN), (np.nan, np.nan)]]
    assert derive(Rule.LOOK_UP, (2, 3), cells, tables).tolist() == [1, 9, 8, 7]


@pytest.mark.parametrize(("name", "base"), [("310SJ", 1), ("d6rXL", 2), ("3105", np.nan), ("DX140", np.nan)])
def test_a_base_model_is_read_off_a_name_without_cutting_a_number(name, base):
    np.testing.assert_equal(base_of(name, {"31": 0, "310": 1, "d6": 2, "d": 3}), base)
