"""Kernels check no index, so nothing unsound may reach them."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from hammerprice.ensemble import Ensemble, Member, Tree, paths, threads
from hammerprice.errors import DamagedBundle, InvalidOption, TooLarge

BITS = 6  # of a link, for 24 features
STUMP = Tree(
    *map(np.array, ([1, -1, -1], [2, -1, -1], [0] * 3, [0.0] * 3, [True] * 3, [0.0, 1, 2], [1.0] * 3))
)


def test_mapped_arrays_are_used_where_they_lie_and_compile_nothing_new(blend, rows, tmp_path):
    mapped = {}
    for name, array in blend.to_arrays().items():
        np.save(tmp_path / name, array, allow_pickle=False)
        mapped[name] = np.load(tmp_path / f"{name}.npy", mmap_mode="r")
    loaded, read_only = Ensemble.from_arrays(mapped), np.broadcast_to(rows, rows.shape)
    assert np.shares_memory(loaded.to_arrays()["nodes"], mapped["nodes"])
    assert_array_equal(loaded.score(read_only).table, blend.score(rows).table)
    assert_array_equal(
        loaded.path_contributions(read_only), blend.path_contributions(np.asfortranarray(rows))
    )
    assert len(paths.credit_paths.signatures) == 1


def test_an_ensemble_travels_to_worker_processes(blend, rows):
    assert_array_equal(pickle.loads(pickle.dumps(blend)).score(rows).table, blend.score(rows).table)


@pytest.mark.parametrize(
    ("name", "field", "at", "value"),
    [
        pytest.param("nodes", "link", 0, 1 << 31 | 2, id="child out of range"),
        pytest.param("nodes", "link", -1, 1 << BITS | 2, id="child past the last node"),
        pytest.param("nodes", "link", 0, 2, id="its own child"),
        pytest.param("nodes", "link", 0, 3 << BITS | 2, id="two parents"),
        pytest.param("nodes", "link", 0, 1 << BITS | 50, id="feature out of range"),
        pytest.param("nodes", "link", 0, 1 << BITS, id="split on no feature"),
        pytest.param("nodes", "threshold", -1, 10**6, id="leaf number out of range"),
        ("values", None, 5, np.nan),
        ("covers", None, 5, -1),
        ("roots", None, 1, -5),
        ("roots", None, -1, 10**9),
        ("members", "end_tree", -1, 10**6),
        ("members", "first_tree", 0, -1),
        ("members", "weight", 0, np.inf),
        ("curves", "feature", 0, 24),
        ("curves", "member", 0, 3),
        ("curves", "end_knot", -1, 99),
        ("knots", "x", 1, -9),
        ("n_features", None, 0, 20),
    ],
)
def test_damage_is_refused(blend, name, field, at, value):
    arrays = {key: array.copy() for key, array in blend.to_arrays().items()}
    (arrays[name][field] if field else arrays[name])[at] = value
    with pytest.raises(DamagedBundle):
        Ensemble.from_arrays(arrays)


@pytest.mark.parametrize(
    "spoil", [lambda a: a[:-1], lambda a: a[:0], lambda a: a.view(np.uint8), lambda a: a[None]]
)
def test_each_array_cut_short_or_of_another_type_is_refused(blend, spoil):
    arrays = blend.to_arrays()
    for name, array in arrays.items():
        with pytest.raises(DamagedBundle):
            Ensemble.from_arrays({**arrays, name: spoil(array)})


def test_a_missing_array_is_named(blend):
    with pytest.raises(DamagedBundle, match="'covers' is missing"):
        Ensemble.from_arrays({name: array for name, array in blend.to_arrays().items() if name != "covers"})


@pytest.mark.parametrize(
    ("flaw", "message"),
    [
        ({"left": np.array([0, -1, -1])}, "cycle"),
        ({"right": np.array([3, -1, -1])}, "out of range"),
        ({"feature": np.array([2, 0, 0])}, "not among the 2"),
    ],
)
def test_a_learners_unsound_tree_is_refused(flaw, message):
    with pytest.raises(ValueError, match=message):
        Ensemble.blend(2, [Member(trees=[replace(STUMP, **flaw)])], [1])


def test_a_tree_too_large_for_its_links_is_refused(members):
    with pytest.raises(TooLarge, match="larger leaves"):
        Ensemble.blend(1 << 22, members[:1], [1])


def test_rows_of_the_wrong_shape_are_refused(blend, rows):
    with pytest.raises(ValueError, match=r"\(rows, 24\)"):
        blend.score(rows[:, 1:])
    with pytest.raises(ValueError, match="among the 24"):
        blend.vary(rows, np.array([24]), rows[:, None])
    with pytest.raises(ValueError, match=r"\(600, 1, points\)"):
        blend.vary(rows, np.array([0]), rows[1:, None])


def test_the_environment_sets_the_number_of_threads(monkeypatch):
    monkeypatch.setattr(threads, "_pool", None)
    monkeypatch.setenv("HAMMERPRICE_THREADS", "many")
    with pytest.raises(InvalidOption, match="HAMMERPRICE_THREADS"):
        threads.thread_count()
    monkeypatch.setenv("HAMMERPRICE_THREADS", "3")
    slices = []
    threads.split_rows(slices.append, 12, 10**6, block=3)
    assert sorted((part.start, part.stop) for part in slices) == [(n, n + 2) for n in range(0, 12, 2)]
