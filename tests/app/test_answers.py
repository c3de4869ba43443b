"""The routes give the library's answers, whatever the body's format and however a request is cut up."""

import gzip
import io
import json
import math
import random

import pandas as pd
import pyarrow.parquet as pq
import pytest

from hammerprice.answers.answering import answer
from hammerprice.answers.dependence import partial_dependence
from hammerprice.questions import ComparablesQuestion, CurveQuestion, ExplainQuestion, PriceQuestion

PARQUET = "application/vnd.apache.parquet"
QUESTIONS = [
    PriceQuestion(level=0.8, quantile=(0.1, 0.7)),
    PriceQuestion(echo=True),
    ExplainQuestion(),
    ExplainQuestion(method="shapley", top=3),
    ComparablesQuestion(k=50),
]


def ask(service, question, **request):
    options = question.model_dump(mode="json", exclude_defaults=True)
    return service.http.post(f"/{question.route}", params=options, **request).raise_for_status()


def prices(response):
    return [each["prediction"] for each in response.raise_for_status().json()["results"]]


def saved(frame, method):
    getattr(frame, method)(buffer := io.BytesIO(), index=False)
    return buffer.getvalue()


@pytest.fixture
def predict(service):
    return lambda rows: service.http.post("/predict", json=rows)


@pytest.mark.parametrize("question", QUESTIONS, ids=lambda question: question.route)
@pytest.mark.parametrize("rows", [0, 1, 300])
def test_json_answers_are_the_librarys(service, model, lots, question, rows):
    assert ask(service, question, json=lots[:rows]).json() == answer(model, lots[:rows], question).document()


@pytest.mark.parametrize("question", QUESTIONS[2:], ids=lambda question: question.route)
def test_a_parquet_answer_made_in_parts_is_the_librarys_table(service, model, lots, question):
    rows = [*lots[:-1], lots[-1] | {"SalesID": "A-7"}]  # only the last part has an id that is text
    response = ask(service, question, json=rows, headers={"Accept": PARQUET})
    assert pq.read_table(io.BytesIO(response.content)).equals(answer(model, rows, question).table())
    assert (response.headers["Hammerprice-Model"], response.headers["Hammerprice-Version"]) == (
        "bulldozers",
        "1",
    )


def test_curves_are_the_librarys(service, model, lots):
    question = CurveQuestion(feature=("YearMade", "ProductSize"), grid=("1990", "null"), ice=2)
    options = question.model_dump(mode="json", exclude_defaults=True)
    for _ in ("drawn", "remembered"):
        assert (
            service.http.get("/pdp", params=options).json()
            == partial_dependence(model, None, question).document()
        )
    assert ask(service, question, json=lots).json() == partial_dependence(model, lots, question).document()


def test_a_what_if_curve_is_what_predict_answers(service, predict, lot):
    curve = service.http.post("/pdp?feature=YearMade", json=lot).json()
    (years,) = curve["grid"]
    assert years[-1] is None
    assert all(isinstance(year, int) and year > 1900 for year in years[:-1])
    assert curve["average"] == pytest.approx(
        prices(predict([lot | {"YearMade": y} for y in years])), rel=1e-9
    )


def test_grids_hold_ordered_labels_finite_numbers_and_a_blank(service):
    (sizes,) = service.http.get("/pdp?feature=ProductSize").json()["grid"]
    (hours,) = service.http.get("/pdp?feature=MachineHoursCurrentMeter").json()["grid"]
    assert sizes == ["Compact", "Mini", "Small", "Medium", "Large / Medium", "Large", None]
    assert hours[-1] is None
    assert all(map(math.isfinite, hours[:-1]))


def test_a_row_has_one_price_alone_in_any_order_and_with_shuffled_keys(predict, lots):
    together = prices(predict(lots[:50]))
    shuffled = [dict(random.Random(0).sample(list(each.items()), len(each))) for each in lots[:50]]
    assert [prices(predict(each))[0] for each in lots[:50]] == together
    assert prices(predict(shuffled[::-1])) == together[::-1]


@pytest.mark.parametrize("method", ["to_csv", "to_parquet", "to_excel", "json"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_row_has_one_price_in_every_format_even_unannounced(service, predict, lots, method, pack):
    rows = [lots[0] | {"Enclosure": "None"}, lots[1] | {"Enclosure": "NA"}, *lots[2:20]]
    body = json.dumps(rows).encode() if method == "json" else saved(pd.DataFrame(rows), method)
    curls_own = {"Content-Type": "application/x-www-form-urlencoded"}
    assert prices(service.http.post("/predict", content=pack(body), headers=curls_own)) == prices(
        predict(rows)
    )


def test_a_chunked_body_with_a_byte_order_mark_is_read(service, predict, lots):
    body = json.dumps(lots).encode("utf-8-sig")
    chunks = (body[at : at + 9_999] for at in range(0, len(body), 9_999))
    assert prices(service.http.post("/predict", content=chunks)) == prices(predict(lots))


def test_bare_nan_is_blank_and_the_answer_is_strict_json(service, predict, lots):
    body = json.dumps(pd.DataFrame(lots[:20]).to_dict("records"))
    response = service.http.post("/predict", content=body)
    assert "NaN" in body
    json.loads(response.content, parse_constant=pytest.fail)
    assert prices(response) == prices(predict(lots[:20]))


def test_each_column_may_be_null(predict, lots):
    results = predict([lots[0] | {name: None} for name in lots[0]]).raise_for_status().json()["results"]
    assert {tuple(each) for each in results} == {tuple(results[0])}
    assert all(each["prediction"] > 0 for each in results)
    assert len(prices(predict([each | {"YearMade": None} for each in lots]))) == len(lots)


@pytest.mark.parametrize(
    ("column", "spellings"),
    [
        ("auctioneerID", [3, 3.0, "3", "3.0"]),
        ("saledate", ["11/16/2006 0:00", "2006-11-16", "2006-11-16T23:30:00-08:00", 1163635200000]),
    ],
)
def test_spellings_of_one_value_get_one_answer(predict, lot, column, spellings):
    first, *others = predict([lot | {column: each} for each in spellings]).json()["results"]
    assert others == [first] * len(others)


def test_a_date_is_not_read_by_its_neighbours(service, lot):
    rows = [lot | {"saledate": "03/04/2010"}, lot | {"saledate": "26/03/2010"}]
    usual, _ = kept = service.http.post("/predict?on_error=keep&echo=true", json=rows).json()["results"]
    told, _ = service.http.post("/predict?day_first=true&echo=true", json=rows).json()["results"]
    assert (usual["given"]["saledate"], told["given"]["saledate"]) == ("2010-03-04", "2010-04-03")
    assert "day_first" in kept[1]["errors"][0]["message"]


def test_an_unseen_label_gets_a_price_and_the_nearest_label(predict, lot):
    (result,) = predict(lot | {"state": "Texsa", "fiBaseModel": "ZZ999"}).json()["results"]
    warnings = {each["column"]: each["message"] for each in result["warnings"]}
    assert result["prediction"] > 0
    assert "'Texas'" in warnings["state"]
    assert "ZZ999" in warnings["fiBaseModel"]


@pytest.mark.parametrize("hours", ["Infinity", "1e39", "1e999", "true", "[1]", "9" * 400])
def test_nonsense_is_named_beside_a_second_bad_field(service, problem, hours):
    body = f'{{"MachineHoursCurrentMeter": {hours}, "saledate": "2006-02-30"}}'
    errors = problem(service.http.post("/predict", content=body), 422, "InvalidRows")["errors"]
    assert {(each["row"], each["column"]) for each in errors} == {
        (0, "MachineHoursCurrentMeter"),
        (0, "saledate"),
    }


def test_bad_rows_keep_their_numbers_across_parts(service, problem, lots):
    rows = [each | {"YearMade": "old"} if at in (5, 290) else each for at, each in enumerate(lots)]
    errors = problem(service.http.post("/explain", json=rows), 422, "InvalidRows")["errors"]
    results = service.http.post("/explain?on_error=keep", json=rows).json()["results"]
    assert [each["row"] for each in errors] == [5, 290]
    assert [(at, each["errors"]) for at, each in enumerate(results) if "errors" in each] == [
        (each["row"], [each]) for each in errors
    ]


def test_a_file_is_answered_by_line_with_what_was_skipped(service):
    body = "Spring sale\n\nSalesID,YearMade,state\n=1+1,2001,Texas\n7,2003,Ohio\n"
    document = service.http.post("/predict", content=body).json()
    as_csv = service.http.post(
        "/predict", content=body, headers={"Accept": "application/json;q=0.5, text/csv"}
    )
    table = pd.read_csv(io.StringIO(as_csv.text))
    assert [each["line"] for each in document["skipped"]] == [1]
    assert as_csv.headers["Hammerprice-Skipped-Lines"] == "1"
    assert table[["line", "id"]].to_numpy().tolist() == [[4, "'=1+1"], [5, "7"]]
    assert table["prediction"].tolist() == [each["prediction"] for each in document["results"]]


def test_an_echoed_file_comes_back_with_its_own_columns(service, lots):
    frame = pd.DataFrame(lots * 9)[["state", "YearMade"]].assign(row="mine")
    response = service.http.post(
        "/predict?echo=true", content=saved(frame, "to_csv"), headers={"Accept": "text/csv"}
    )
    assert pd.read_csv(io.StringIO(response.text))[frame.columns].equals(frame)


def test_labels_are_searched(service):
    found = service.http.get("/schema/State", params={"q": "tex", "limit": 1}).json()
    assert [each["label"] for each in found["labels"]] == ["Texas"]


@pytest.mark.parametrize(
    ("path", "body", "status", "name", "words"),
    [
        ("/predict?levle=0.5", "{}", 422, "InvalidOption", "Did you mean 'level'?"),
        ("/predict?level=1", "{}", 422, "InvalidOption", "level"),
        ("/predict?level=0.5&level=0.6", "{}", 422, "InvalidOption", "once"),
        ("/pdp", "{}", 422, "InvalidOption", "feature"),
        ("/predict?model=bulldozer", "{}", 404, "UnknownModel", "Did you mean 'bulldozers'?"),
        ("/predict?model=..&version=1", "{}", 404, "UnknownModel", "no model named"),
        ("/predict?version=9", "{}", 404, "UnknownModel", "no version 9"),
        ("/predict", '{"colour": "red"}', 422, "InvalidRows", "no column that the model reads"),
        ("/predict", '{"YearMade": 2004', 400, "UnreadableFile", "not valid JSON"),
        ("/predict", "", 400, "UnreadableFile", "empty"),
        ("/predict", b"\x1f\x8bnot gzip", 400, "UnreadableFile", "gzip"),
        ("/predict", b"PAR1 cut short", 400, "UnreadableFile", "damaged"),
        ("/nowhere", "{}", 404, "NotFound", "/docs"),
        ("/models", "{}", 405, "MethodNotAllowed", "/docs"),
    ],
)
def test_a_mistake_gets_a_problem_that_names_it(service, problem, path, body, status, name, words):
    assert words in problem(service.http.post(path, content=body), status, name)["detail"]


def test_curls_other_ways_of_sending_a_file_are_told_the_right_one(service, problem):
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    joined = service.http.post("/predict", content="YearMade,state2001,Texas", headers=form)
    wrapped = service.http.post("/predict", files={"file": b"YearMade\n2001\n"})
    assert "--data-binary" in problem(joined, 400, "UnreadableFile")["detail"]
    assert "--data-binary" in problem(wrapped, 415, "UnsupportedBody")["detail"]
