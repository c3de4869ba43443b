"""Usual ranges, on simulated columns."""

import numpy as np
import pytest

from training.preparing.ranges import overall_range, usual_ranges

YEARS = np.tile(np.arange(2008.0, 2020), 20)


@pytest.mark.parametrize("zeros", [15, 9_500])
def test_a_frequent_value_is_never_unusual(zeros):
    renovated = np.concatenate([np.zeros(zeros), np.tile(np.arange(1966.0, 2016), 10), [19_850]])
    for low, high in (overall_range(renovated), *usual_ranges(renovated, np.zeros(len(renovated), int), 1)):
        assert low <= 0
        assert 2015 < high < 19_850


@pytest.mark.parametrize("own_typos", [[], [18, 3018]])
def test_typos_stand_out_among_few_distinct_values(own_typos):
    low, high = overall_range(np.append(YEARS, own_typos))
    assert 1018 < low < 2007 < 2020 < high < 2108


@pytest.mark.parametrize("seen", [[1.0], [0.0, 1], [1.0, 2, 3, 4]])
def test_one_room_more_is_no_typo(seen):
    assert max(seen) + 1 <= overall_range(np.repeat(seen, 20))[1] < 10
