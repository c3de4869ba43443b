import io

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from cli.main import app
from hammerprice.answers.predictions import predict
from hammerprice.errors import HammerpriceError
from hammerprice.questions import PriceQuestion
from hammerprice.tables import arrow, text

ADDED = ["prediction", "low", "high", "tree_std", "confidence", "mean", "assumed", "warnings", "error"]
SAVE = {"csv": "to_csv", "parquet": "to_parquet", "xlsx": "to_excel"}
READ = {
    "csv": pd.read_csv,
    "parquet": pd.read_parquet,
    "xlsx": lambda path: pd.read_excel(path, engine="openpyxl"),
}


@pytest.fixture
def frame(lots):
    return pd.DataFrame(lots[:60]).drop(columns="SalePrice")


@pytest.fixture
def expected(model, lots):
    return predict(model, lots[:60], PriceQuestion())


@pytest.fixture
def score(registry_folder, tmp_path, monkeypatch):
    """Runs the command in this process, on chunks so small that every file has several."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(text, "BLOCK_CHARACTERS", 6_000)
    monkeypatch.setattr(arrow, "CHUNK_ROWS", 25)

    def run(frame, *options, kind="csv", **saving):
        getattr(frame, SAVE[kind])(f"lots.{kind}", index=False, **saving)
        arguments = ["score", f"lots.{kind}", "--models", str(registry_folder), *options]
        return CliRunner().invoke(app, arguments, catch_exceptions=False)

    return run


@pytest.mark.parametrize("kind_out", SAVE)
@pytest.mark.parametrize("kind_in", SAVE)
def test_any_format_to_any_gives_the_prices_of_json_rows(score, frame, expected, kind_in, kind_out):
    assert score(frame, "-o", f"out.{kind_out}", kind=kind_in).exit_code == 0
    result = READ[kind_out](f"out.{kind_out}")
    assert list(result) == [*frame, *ADDED, *(["line"] if kind_in != "parquet" else [])]
    assert result.fiModelDesc.tolist() == frame.fiModelDesc.tolist()
    digits = 1e-15 if kind_out == "xlsx" else 0  # a sheet keeps 16 of them
    np.testing.assert_allclose(result[["prediction", "low", "high"]], expected.prices, rtol=digits)


def test_parquet_columns_keep_their_types(score, frame):
    frame["saledate"] = pd.to_datetime(frame.saledate)
    score(frame, "-o", "out.parquet", kind="parquet")
    pd.testing.assert_frame_equal(
        pd.read_parquet("out.parquet")[list(frame)], pd.read_parquet("lots.parquet")
    )


def test_a_bad_row_keeps_its_place_and_the_status_says_so(score, frame, expected):
    frame = frame.astype({"YearMade": object})
    frame.loc[50, "YearMade"] = "=old"
    done = score(frame, "--explain")
    result = READ["csv"]("lots-scored.csv")
    assert done.exit_code == 3
    assert "line 52, column YearMade" in done.stderr
    assert result.line.tolist() == list(range(2, 62))
    assert result.error.dropna().index.tolist() == [50]
    assert result.YearMade[50] == "'=old"
    assert result.filter(regex="^(prediction|base|amount_)").loc[50].isna().all()
    assert result.prediction.drop(50).tolist() == np.delete(expected.prediction, 50).tolist()


def test_thousands_points_are_not_taken_for_decimals(score, frame, expected):
    hours = frame.MachineHoursCurrentMeter.map("{:,.0f}".format, na_action="ignore").str.replace(",", ".")
    frame = frame.assign(MachineHoursCurrentMeter=hours)
    done = score(frame, sep=";")
    assert done.exit_code == 3
    assert "option decimal" in done.stderr
    assert score(frame, "--decimal", ",", sep=";").exit_code == 0
    assert READ["csv"]("lots-scored.csv").prediction.tolist() == expected.prediction.tolist()


def test_amounts_lead_from_the_base_to_the_prediction(score, frame):
    result = READ["csv"](io.StringIO(score(frame, "--explain", "-o", "-").stdout))
    np.testing.assert_allclose(result.base + result.filter(like="amount_").sum(axis=1), result.prediction)


def test_a_submission_has_the_id_and_the_price(score, frame, expected, tmp_path):
    score(frame, "--submission", "-o", "out.csv")
    assert (tmp_path / "out.csv").read_text().startswith("SalesID,SalePrice\n")
    assert READ["csv"]("out.csv").to_dict("list") == {
        "SalesID": frame.SalesID.tolist(),
        "SalePrice": expected.prediction.tolist(),
    }


def test_a_column_named_as_a_result_steps_aside(score, frame):
    score(frame.assign(Low="estimate"), "--quantile", "0.25")
    result = READ["csv"]("lots-scored.csv")
    assert (result.input_Low == "estimate").all()
    assert (result.low < result["quantile_0.25"]).all()


def test_a_lookup_gives_what_the_file_leaves_out(score, frame, expected):
    hours = "MachineHoursCurrentMeter"
    frame[["SalesID", hours]].to_csv("side.csv", index=False)
    score(frame.drop(columns=hours), "--lookup", "side.csv")
    assert READ["csv"]("lots-scored.csv").prediction.tolist() == expected.prediction.tolist()


@pytest.mark.parametrize(
    ("change", "options", "cause"),
    [
        (lambda frame: frame, ["-o", "lots.csv"], "would overwrite"),
        (lambda frame: frame[:0], [], "no rows"),
        (lambda frame: frame.add_prefix("other "), [], "no column that the model reads"),
        (lambda frame: frame.drop(columns="SalesID"), ["--submission"], "needs the id column"),
    ],
)
def test_a_refusal_writes_nothing(score, frame, tmp_path, change, options, cause):
    with pytest.raises(HammerpriceError, match=cause):
        score(change(frame), *options)
    assert [path.name for path in tmp_path.iterdir()] == ["lots.csv"]
