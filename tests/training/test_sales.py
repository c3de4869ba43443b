import numpy as np
import pandas as pd
import pytest

from hammerprice.errors import InvalidOption, InvalidRows, UnfitData
from hammerprice.lots import LotReader
from training.recipe import Recipe
from training.sales import load_sales

ROWS = 120


@pytest.fixture
def frame():
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "LotID": np.arange(500, 500 + ROWS),
            "sold": pd.date_range("2010-01-01", periods=ROWS, freq="3D"),
            "make": random.choice(["Deere", "Case", "NA"], ROWS),
            "hours": random.integers(100, 9000, ROWS),
            "width": random.integers(20, 90, ROWS) / 4,
            "price": np.exp(random.normal(10, 0.8, ROWS)).round(-2),
        }
    )


@pytest.fixture
def load(tmp_path):
    def save_and_load(*frames, sep=",", **options):
        paths = [tmp_path / f"{at}.csv" for at in range(len(frames))]
        for each, path in zip(frames, paths, strict=True):
            each.to_csv(path, index=False, sep=sep)
        return load_sales(paths, **{"target": "price", **options})

    return save_and_load


def changed(frame, column, row, value):
    frame = frame.astype({column: object})
    frame.loc[row, column] = value
    return frame


def cells_of(sales, name):
    return sales.cells[:, sales.schema.position(name)]


def test_a_target_is_all_that_is_needed(frame, load):
    sales = load(
        frame.assign(buyer=[f"Buyer {n}" for n in range(ROWS)], empty="", AgentID=frame.hours % 5)[::-1]
    )
    schema = sales.schema
    kinds = {"sold": "date", "make": "category", "hours": "number", "width": "number", "AgentID": "category"}
    assert {column.name: column.kind for column in schema.columns} == kinds
    assert dict(schema.ignored) == {"LotID": "identifier", "buyer": "identifier", "empty": "always blank"}
    assert (schema.id_column, schema.date_column, schema.target.link) == ("LotID", "sold", "log")
    assert schema["make"].labels == ("Case", "Deere", "NA")
    assert sales.ids == frame.LotID.tolist()
    assert sales.target.tolist() == frame.price.tolist()


def test_serving_reads_the_same_cells(frame, load):
    sales = load(frame)
    assert np.array_equal(LotReader(sales.schema).read(frame.to_dict("records")).cells, sales.cells)


def european(number):
    return f"{number:,}".removesuffix(".0").translate(str.maketrans(",.", ".,"))


@pytest.mark.parametrize(
    ("sep", "spellings"),
    [
        (",", {"price": "${:,.0f}".format, "hours": "{:,} hrs".format}),
        (";", {"price": european, "hours": european, "width": european, "sold": "{:%d.%m.%Y}".format}),
        ("\t", {"sold": "{:%d/%m/%Y}".format}),
        (",", {"sold": "{:%m/%d/%Y %H:%M}".format}),
        (",", {"sold": "{:%Y%m%dT000000}".format}),
    ],
)
def test_other_notations_give_the_same_sales(frame, load, sep, spellings):
    clean = load(frame)
    other = load(frame.assign(**{name: frame[name].map(spell) for name, spell in spellings.items()}), sep=sep)
    assert np.array_equal(other.cells, clean.cells)
    assert np.array_equal(other.target, clean.target)


def test_an_unclear_day_order_needs_the_option(frame, load):
    frame["sold"] = [f"0{1 + row % 5}/07/2011" for row in range(ROWS)]
    with pytest.raises(InvalidRows, match=r"line 2, column sold.*--day-first"):
        load(frame)
    assert cells_of(load(frame, day_first=True), "sold")[0] == np.datetime64("2011-07-01").astype(int)


def test_an_unclear_decimal_mark_needs_the_option(frame, load):
    frame = frame.assign(price=[f"{1 + row % 9}.{101 + row}" for row in range(ROWS)]).drop(columns="width")
    with pytest.raises(InvalidRows, match=r"column price.*--decimal"):
        load(frame, sep=";")
    assert load(frame, sep=";", decimal=",").target[0] == 1101
    assert load(frame, sep=",").target[0] == 1.101


@pytest.mark.parametrize(
    ("column", "value", "cure"),
    [
        ("hours", "unknown", 'kind = "category"'),
        ("width", "7,5", "option decimal"),
        ("sold", "2010-02-30", "calendar"),
        ("price", "12k", "Correct it"),
    ],
)
def test_a_stray_value_is_an_error_with_line_and_cure(frame, load, column, value, cure):
    with pytest.raises(InvalidRows, match=f"line 9, column {column}.*{cure}"):
        load(changed(frame, column, 7, value))


def test_an_error_names_its_file(frame, load):
    with pytest.raises(InvalidRows, match=r"line 2, .*1\.csv"):
        load(frame[:60], changed(frame, "hours", 60, "broken")[60:])


def test_a_recipe_overrides_what_is_inferred(frame, load):
    columns = {
        "Width": {"kind": "category"},
        "hours": {"blank_below": 1000},
        "make": {"order": ["NA", "Deere"]},
    }
    sales = load(frame, recipe=Recipe(columns=columns, drop=["sold"], link="identity"))
    assert sales.schema.names == ("make", "hours", "Width")
    assert sales.schema["width"].kind == "category"
    assert sales.schema["make"].labels == ("NA", "Deere", "Case")
    assert np.isnan(cells_of(sales, "hours")).sum() == (frame.hours < 1000).sum()
    assert sales.schema.target.link == "identity"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"target": None}, "--target"),
        ({"target": "prise"}, "Did you mean 'price'"),
        ({"recipe": Recipe(drop=["huors"])}, "Did you mean 'hours'"),
        ({"id": "price"}, "only one of"),
    ],
)
def test_a_wrong_name_is_refused(frame, load, options, cause):
    with pytest.raises(InvalidOption, match=cause):
        load(frame, **options)


def test_rows_without_a_target_or_date_are_counted(frame, load):
    sales = load(changed(changed(changed(frame, "price", 3, "withdrawn"), "price", 5, ""), "sold", 9, ""))
    assert len(sales) == ROWS - 3
    assert sales.notes == (
        "Left out 2 rows without a usable price, the first at line 5.",
        "Left out 1 row without a sold, at line 11.",
    )


def test_a_total_without_a_label_is_no_sale(frame, load):
    frame = frame.drop(columns="sold")
    sales = load(pd.concat([frame, pd.DataFrame({"price": [frame.price.sum()]})]))
    assert sales.target.tolist() == frame.price.tolist()


@pytest.mark.parametrize("unnamed", [[], ["LotID"]])
def test_a_sale_in_two_files_counts_once(frame, load, unnamed):
    frame = frame.drop(columns=unnamed)
    later = frame[50:].rename(columns=str.upper).iloc[:, ::-1]
    assert load(frame[:80], later).digest == load(frame).digest


def test_twin_lots_and_reused_ids_stay(frame, load):
    assert len(load(pd.concat([frame, frame[:5]]).drop(columns="LotID"))) == ROWS + 5
    assert len(load(frame, frame.assign(price=frame.price + 1))) == 2 * ROWS


@pytest.mark.parametrize("answers", [(0, 1), (False, True), ("No", "YES")])
def test_a_yes_or_no_target(frame, load, answers):
    yes = (frame.hours > 4000).astype(int)
    sales = load(frame.assign(price=[answers[each] for each in yes]))
    assert sales.schema.target.is_yes_no
    assert sales.target.tolist() == yes.tolist()


def test_other_labels_are_no_target(frame, load):
    with pytest.raises(UnfitData, match="numbers, or yes and no"):
        load(frame, target="make")


def test_an_even_or_signed_target_is_learned_as_it_is(frame, load):
    assert load(frame, target="hours").schema.target.link == "identity"
    assert load(frame.assign(price=frame.price - 20_000)).schema.target.link == "identity"


def test_a_date_that_is_not_the_sale_is_not_chosen(frame, load):
    assert load(frame.rename(columns={"sold": "first registered"})).schema.date_column is None
    assert load(frame.assign(listed=frame.sold)).schema.date_column == "sold"


def test_a_lookup_fills_blanks_and_never_overwrites(frame, load, tmp_path):
    side = pd.DataFrame({"lot id": [500, 501, 502], "hours": [11, 22, 33], "make": "Kubota", "price": 1})
    side.to_csv(tmp_path / "side.csv", index=False)
    frame = changed(changed(changed(frame, "hours", 0, ""), "hours", 1, 0), "make", 1, "")
    recipe = Recipe(columns={"hours": {"blank_values": [0]}})
    sales = load(frame, recipe=recipe, lookup=tmp_path / "side.csv")
    assert cells_of(sales, "hours")[:4].tolist() == [11, 22, frame.hours[2], frame.hours[3]]
    makes = [sales.schema["make"].show(cell) for cell in cells_of(sales, "make")[:3]]
    assert makes == [frame.make[0], "Kubota", frame.make[2]]
    assert sales.target.tolist() == frame.price.tolist()


def test_a_lookup_that_contradicts_itself_is_refused(frame, load, tmp_path):
    (tmp_path / "side.csv").write_text("make,width\nDeere,1\ndeere,2\n")
    with pytest.raises(InvalidOption, match="differing rows for make"):
        load(frame, lookup=tmp_path / "side.csv")


def test_the_blue_book_columns_choose_their_recipe_however_they_are_spelled(sales_file, load):
    frame = pd.read_csv(sales_file, dtype=str, keep_default_na=False, nrows=300)
    sales = load(frame.rename(columns={"SalePrice": "Sale Price", "YearMade": "year_made"}), target=None)
    assert "'bulldozers'" in sales.notes[0]
    assert sales.digest == load(frame, target=None).digest
    assert np.nanmin(cells_of(sales, "YearMade")) >= 1920


@pytest.mark.parametrize(
    ("file", "target", "shape", "id_column", "link"),
    [
        ("auctions/train.csv", None, (20_649, 50), "SalesID", "log"),
        ("houses/train.csv", "SalePrice", (1_460, 79), "Id", "log"),
        ("titanic/train.csv", "Survived", (891, 9), "PassengerId", "identity"),
        ("tractors/sales.csv", "saleprice", (276, 11), None, "log"),
    ],
)
def test_real_files(real_data, file, target, shape, id_column, link):
    sales = load_sales([real_data / file], target=target)
    assert (sales.cells.shape, sales.schema.id_column, sales.schema.target.link) == (shape, id_column, link)
