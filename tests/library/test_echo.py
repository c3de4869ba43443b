import pytest

from hammerprice.answers.answering import answer
from hammerprice.errors import InvalidOption
from hammerprice.questions import PriceQuestion
from hammerprice.tables.reading import read_table

ECHO = PriceQuestion(echo=True, on_error="keep")
FILE = b'Year Made,state,MachineHoursCurrentMeter,low\n2004,Texsa,"4,640 hrs",mine\n1000, texas,many,ours\n'


def test_given_values_are_as_they_were_read_even_in_a_bad_row(model):
    good, bad = answer(model, read_table(FILE), ECHO).records()
    assert good["given"] == {"YearMade": 2004, "state": "Texsa", "MachineHoursCurrentMeter": 4640}
    assert bad["given"] == {"state": "Texas"}
    assert bad["errors"]


def test_given_values_get_the_same_prices_again(model, lots):
    first = answer(model, lots, ECHO).records()
    again = answer(model, [each["given"] for each in first], ECHO).records()
    assert [each["interval"] for each in again] == [each["interval"] for each in first]


def test_a_table_starts_with_the_columns_of_the_file(model):
    table = answer(model, read_table(FILE), ECHO).table()
    assert table.column_names[:5] == [
        "Year Made",
        "state",
        "MachineHoursCurrentMeter",
        "input_low",
        "prediction",
    ]
    assert table["MachineHoursCurrentMeter"].to_pylist() == ["4,640 hrs", "many"]


def test_a_table_cannot_echo_records(model, lots):
    with pytest.raises(InvalidOption, match="ask for JSON"):
        answer(model, lots, ECHO).table()
