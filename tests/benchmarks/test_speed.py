"""The harness itself. No test here depends on how long anything takes."""

import sys

import numpy as np
import pytest

from benchmarks import kernels, processes, subjects, timing
from benchmarks.peers.libraries import contest
from benchmarks.results import Result, Unavailable, beside


@pytest.fixture(autouse=True)
def short_timings(monkeypatch):
    monkeypatch.setattr(timing, "LEAST_SECONDS", 0)


def test_each_call_gets_the_next_rows():
    seen = []
    timing.median_seconds(seen.append, timing.batches(np.arange(7), 2))
    assert [batch.tolist() for batch in seen] == [[0, 1], [2, 3], [4, 5], [0, 1], [2, 3]]


@pytest.mark.parametrize("answer", [[1.0, 2.1], [1.0, np.nan], [1.0]])
def test_a_peer_with_other_answers_is_not_timed(answer):
    asked = []
    outcome = contest(lambda rows: asked.append(rows) or answer, ["first", "second"], np.array([1, 2]), 0.01)
    assert outcome.startswith("its answers differ")
    assert asked == ["first"]


def test_a_line_says_whether_the_target_is_met():
    assert Result("w", 2e-6, "p", 0.0123, 4).line() == "| w | 2 µs | p | 12.3 ms | 6,150 | 4 | yes |  |"
    assert "**no**" in Result("w", 1.0, "p", 3.9, 4).line()
    assert "**no**" in Result("w", 1.0, "p", 5.0, 4, within_limits=False).line()


def test_a_peer_that_fails_is_reported_in_its_own_words():
    result = beside("w", 1.0, "p", lambda: processes.run([sys.executable, "-c", "exit('no trees')"]), 2)
    assert (result.theirs, result.note) == (None, "no trees")


def test_a_command_that_hangs_is_given_up():
    with pytest.raises(Unavailable, match="no answer"):
        processes.run([sys.executable, "-c", "import signal; signal.pause()"], seconds=0.1)


def test_peak_memory_is_the_commands_own():
    assert 0.1 < processes.metered([sys.executable, "-c", "b'x' * 100_000_000"])[1] < 0.15


def test_a_contest_runs_from_a_file_of_sales_to_its_lines(monkeypatch, tmp_path):
    monkeypatch.setattr(subjects, "CACHE", tmp_path)
    monkeypatch.setattr(kernels, "peer_python", lambda _: sys.executable)
    subject = subjects.Subject("small", "Small", subjects.simulated(400))
    peers = [peer for peer in kernels.PEERS if peer.library == "scikit_learn"]
    (result,) = kernels.measure(subject, ["predict-1"], peers)
    assert (result.peer, result.target) == ("scikit-learn", 2)
    assert result.theirs is not None, result.note
