import pytest


@pytest.mark.parametrize("command", [[], ["train"], ["models", "show"]])
def test_a_flag_is_shown_with_no_value(hammerprice_command, command):
    shown = hammerprice_command(*command, "--help").stdout
    assert "Show this message" in shown
    assert "bool" not in shown
