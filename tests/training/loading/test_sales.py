import numpy as np
import pandas as pd
import pytest

from hammerprice.errors import InvalidOption, InvalidRows, UnfitData
from hammerprice.lots import LotReader
from tests.training.loading.frames import ROWS, changed
from training.recipe import Recipe
from training.sales import load_sales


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


def respelled(frame, column, every, form):
    texts = [value if row % every else form.format(value) for row, value in enumerate(frame[column])]
    return frame.assign(**{column: texts})


def test_percent_means_the_same_in_text_as_in_a_workbook(frame, load, tmp_path):
    frame.assign(tread=frame.hours % 100 / 100).to_excel(tmp_path / "sales.xlsx", index=False)
    sheet = load_sales([tmp_path / "sales.xlsx"], target="price")
    assert np.array_equal(load(frame.assign(tread=(frame.hours % 100).map("{}%".format))).cells, sheet.cells)
    assert sheet.schema["tread"].read("40%") == 0.4


def test_percent_is_refused_among_numbers_that_leave_the_sign_out(frame, load):
    with pytest.raises(InvalidRows, match=r"line 2, column width.*one way"):
        load(respelled(frame, "width", 2, "{}%"))
    assert LotReader(load(frame).schema).read([{"width": "12%"}]).problems


@pytest.mark.parametrize(
    ("column", "every", "form"),
    [
        ("hours", 14, "~{}"),
        ("hours", 8, "{} (est.)"),
        ("hours", 5, "{}-9999"),
        ("hours", 1, "{}k"),
        ("hours", 1, "{} Lakh"),
        ("price", 10, "{} not sold"),
        ("price", 10, "{} L"),
    ],
)
def test_many_odd_cells_among_numbers_are_errors_too(frame, load, column, every, form):
    with pytest.raises(InvalidRows, match=f"line 2, column {column}: Expected a number"):
        load(respelled(frame, column, every, form))


def test_a_column_that_is_partly_numbers_is_not_given_up_in_silence(frame, load):
    tickets = [f"{chr(65 + row % 26)}/{row}" if row % 4 == 0 else row * 7 for row in range(ROWS)]
    assert "ticket is not read as numbers, since 25%" in load(frame.assign(ticket=tickets)).notes[0]


def test_a_few_abbreviations_are_labels(frame, load):
    assert load(frame.assign(gold=["14k", "18k"] * (ROWS // 2))).schema["gold"].kind == "category"


def test_spellings_of_a_unit_are_one_unit_which_the_column_keeps(frame, load):
    hours = [f"{each} {('hrs', 'hours', 'h', 'hr')[row % 4]}" for row, each in enumerate(frame.hours)]
    sales = load(frame.assign(hours=hours, width=frame.width.map("{} cubits".format)))
    assert np.array_equal(sales.cells, load(frame).cells)
    assert (sales.schema["hours"].unit, sales.schema["width"].unit) == ("hrs", "cubits")


@pytest.mark.parametrize(
    ("column", "usual", "odd"), [("price", "${}", "¥{}"), ("hours", "{} km", "{} miles")]
)
def test_mixed_units_and_currencies_are_errors(frame, load, column, usual, odd):
    mixed = [(usual if row % 3 else odd).format(each) for row, each in enumerate(frame[column])]
    with pytest.raises(InvalidRows, match=f"line 2, column {column}.*Convert it"):
        load(frame.assign(**{column: mixed}))


def test_a_name_that_only_resembles_an_identifier_keeps_its_column(frame, load):
    amounts = dict.fromkeys(
        ["Amount Paid", "openingbid", "Lot", "machineid"], frame.hours * 1000 + frame.index
    )
    schema = load(frame.assign(**amounts).rename(columns={"LotID": "Lot #"})).schema
    assert dict(schema.ignored).keys() == {"Lot #", "machineid"}
    assert load(frame.rename(columns={"LotID": "Lot"})).schema.id_column == "Lot"


@pytest.mark.parametrize("token", [0, 1])
def test_a_few_token_prices_are_left_out(frame, load, token):
    sales = load(frame.assign(price=frame.price.mask(frame.index < 3, token)))
    assert (len(sales), sales.schema.target.link) == (ROWS - 3, "log")
    assert "3 rows whose price is a token sum" in sales.notes[0]


def test_many_token_prices_need_a_word_from_the_user(frame, load):
    frame = frame.assign(price=frame.price.mask(frame.index % 3 == 1, 0))
    with pytest.raises(InvalidRows, match=r"line 3, column price: 40 of 120 .*not sold.*blank_below"):
        load(frame)
    assert len(load(frame, recipe=Recipe(columns={"price": {"blank_below": 1}}))) == 80
    assert len(load(frame, recipe=Recipe(link="log"))) == 80
    assert len(load(frame, recipe=Recipe(columns={"price": {"blank_below": 0}}))) == ROWS


def test_zeros_close_to_the_other_values_stay_with_a_note(frame, load):
    sales = load(frame.assign(price=frame.price.mask(frame.index % 3 == 1, 0) / 10_000))
    assert len(sales) == ROWS
    assert "40 of its values are not above zero" in sales.notes[0]


def test_files_that_may_have_two_names_for_a_column_are_refused(frame, load):
    with pytest.raises(UnfitData, match=r"0\.csv has hours, and .*1\.csv has hrs"):
        load(frame[:80], frame[50:].rename(columns={"hours": "hrs"}))


def test_a_column_that_one_file_lacks_is_noted(frame, load):
    sales = load(frame[:80], frame[50:].drop(columns="hours"))
    assert len(sales) == ROWS
    assert "1.csv has no hours" in sales.notes[0]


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
