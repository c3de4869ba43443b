from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from hammerprice.answers.comparables import find_comparables
from hammerprice.answers.dependence import partial_dependence
from hammerprice.errors import InvalidOption
from hammerprice.parts.history import History
from hammerprice.questions import ComparablesQuestion, CurveQuestion


def test_the_index_finds_what_ranking_every_sale_finds(model, lots):
    rows = [
        *lots[:60],
        {"ProductGroup": "TEX", "YearMade": 2000},
        {"YearMade": 2000},
        {"fiModelDesc": "ZZ999"},
    ]
    found = find_comparables(model, rows, ComparablesQuestion(k=12))
    sales, trees = model.history.cells.astype(float), model.history.n_trees
    theirs = model.ensemble.leaves(model.features.derive(model.completion.complete(sales).cells))[:, :trees]
    ours = model.ensemble.leaves(found.prepared.matrix)[:, :trees]
    kinship = [model.schema.position(name) for name in (*model.schema.key_columns, "ProductGroup")]
    for row, lot in enumerate(found.prepared.completed.cells):
        shared = (theirs == ours[row]).sum(axis=1)
        same = np.column_stack([sales[:, kinship] == lot[kinship], np.ones(len(sales), bool)])
        allowed = np.flatnonzero(same[:, -2] | np.isnan(lot[kinship[-1]]))
        best = sorted(allowed, key=lambda sale: (same[sale].argmax(), -shared[sale], -sale))[:12]
        assert found.neighbours.sales[row].tolist() == best
        assert found.neighbours.similarity[row].tolist() == (shared[best] / trees).tolist()


def test_a_comparable_is_a_real_sale_with_its_differences(model, lots, sales_file):
    sales = pd.read_csv(sales_file, index_col="SalesID", low_memory=False)
    (result,) = find_comparables(model, lots[:1], ComparablesQuestion(k=5)).records()
    assert len(result["comparables"]) == 5
    for found in result["comparables"]:
        sale = sales.loc[found["id"]]
        assert found["price"] == sale["SalePrice"]
        assert found["date"] == pd.Timestamp(sale["saledate"]).date().isoformat()
        for name in ("state", "fiModelDesc", "ProductGroup"):
            assert found["differences"].get(name) == (None if sale[name] == lots[0][name] else sale[name])


def test_without_its_sales_a_model_refuses_comparables_but_draws_curves(model, lots):
    private = replace(model, history=History.without_sales(model.schema, model.history.cells.astype(float)))
    assert not private.history.ids.size
    assert not private.history.targets.size
    with pytest.raises(InvalidOption, match="keep_sales"):
        find_comparables(private, lots[:1], ComparablesQuestion())
    assert partial_dependence(private, None, CurveQuestion(feature=["YearMade"])).document()["rows"] == 1_000
