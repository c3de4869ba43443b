import json

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from cli.main import app
from hammerprice.answers.predictions import predict
from hammerprice.errors import InvalidOption, UnfitData
from hammerprice.questions import PriceQuestion
from hammerprice.registry import Registry


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def train(tmp_path):
    """Trains a small forest on the first rows of a simulated diary of sales, one a day."""
    random = np.random.default_rng(0)
    size, kind = random.uniform(0, 1, 200).round(2), random.choice(["[red]", "plain"], 200)
    price = np.exp(8 + size + 0.5 * (kind == "plain") + random.normal(0, 0.2, 200)).round()
    dates = pd.date_range("2020-01-01", periods=200)
    frame = pd.DataFrame({"lot id": range(200), "sold": dates, "size": size, "kind": kind, "Price": price})
    (tmp_path / "quick.toml").write_text('learner = "forest"\n[forest]\ntrees = 8')

    def train(rows, *options, **columns):
        frame.assign(**columns)[:rows].to_csv(tmp_path / "sales.csv", index=False)
        places = ["--recipe", tmp_path / "quick.toml", "--models", tmp_path / "models"]
        return run("train", tmp_path / "sales.csv", "--target", "price", *places, *options).stdout

    return train


@pytest.fixture
def evaluate(registry_folder, tmp_path):
    def evaluate(frame, *options):
        frame.to_csv(tmp_path / "priced.csv", index=False)
        return run("evaluate", tmp_path / "priced.csv", "--models", registry_folder, *options)

    return evaluate


def test_train_says_what_it_decided_and_how_it_went(train, tmp_path):
    printed = train(150)
    evaluation = Registry(tmp_path / "models").load("price").manifest.evaluation
    for line in (
        "number: size",
        "date: sold",
        "category: kind",
        "identifier: lot id",
        "Out-of-bag",
        "is live",
    ):
        assert line in printed
    assert f"RMSLE: {evaluation.error:.3f}. The median baseline's: {evaluation.baseline:.3f}" in printed


def test_a_later_version_is_compared_and_waits_for_promotion(train, tmp_path):
    train(140)
    assert "On 30 sales that neither fit has seen" in train(200)
    assert Registry(tmp_path / "models").live("price") == 1
    assert "No comparison with the live version 1" in train(140, "--promote")
    assert Registry(tmp_path / "models").live("price") == 3


def test_a_leak_stops_training_until_it_is_dropped_or_kept(train, tmp_path):
    fee = {"fee": lambda frame: frame.Price / 10}
    with pytest.raises(UnfitData, match="'fee'"):
        train(100, **fee)
    assert Registry(tmp_path / "models").names() == []
    with pytest.raises(InvalidOption, match="Did you mean 'fee'"):
        train(100, "--drop", "fees", **fee)
    assert "number: size\n" in train(100, "--drop", "FEE", **fee)
    assert "number: size, fee\n" in train(100, "--keep", "fee", "--name", "kept", **fee)


def test_evaluate_measures_what_predict_answers(evaluate, model, lots):
    frame = pd.DataFrame(lots)
    found = json.loads(evaluate(frame, "--json", "--by", "productgroup", "--by", "month").stdout)
    middle, low, high = predict(model, lots, PriceQuestion()).prices.T
    misses = np.log(middle / frame.SalePrice)
    assert found["overall"]["error"] == pytest.approx(np.sqrt((misses**2).mean()))
    assert found["overall"]["coverage_90"] == frame.SalePrice.between(low, high).mean()
    biases = {each["label"]: each["bias"] for each in found["by"]["productgroup"]}
    assert biases == pytest.approx(misses.groupby(frame.ProductGroup).mean().to_dict())
    months = pd.to_datetime(frame.saledate).dt.strftime("%Y-%m").value_counts().to_dict()
    assert {each["label"]: each["sales"] for each in found["by"]["month"]} == months
    assert found["trained_on"] == 0


@pytest.mark.parametrize("without", [[], ["SalesID"], ["state"]])
def test_evaluate_says_when_the_model_was_trained_on_the_rows(without, evaluate, sales_file, lots):
    frame = pd.concat(
        [pd.read_csv(sales_file, nrows=40, dtype=str, keep_default_na=False), pd.DataFrame(lots[:11])]
    )
    frame.iloc[-1, frame.columns.get_loc("SalePrice")] = "withdrawn"
    result = evaluate(frame.drop(columns=without))
    assert "was trained on 40 of these 50 rows" in result.stderr
    assert "no usable SalePrice: 1." in result.stderr
    assert "RMSLE" in result.stdout


def test_evaluate_refuses_what_it_cannot_judge(evaluate, lots):
    with pytest.raises(UnfitData, match="use `score`"):
        evaluate(pd.DataFrame(lots).drop(columns="SalePrice"))
    with pytest.raises(InvalidOption, match="Did you mean 'state'"):
        evaluate(pd.DataFrame(lots), "--by", "stat")
