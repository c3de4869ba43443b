"""The two commands, in local processes and on a real Dask scheduler with two worker processes."""

import json
import os
import socket
import subprocess
import sys
from contextlib import ExitStack

import pytest

from hammerprice.errors import InvalidOption, ServiceUnavailable
from tests.serving import wait_for
from training.contest import workers
from training.contest.leaderboard import compare
from training.contest.tuning import Plan, tune
from training.contest.workers import hire_workers
from training.pipeline import train
from training.recipe import load_recipe, save_recipe
from training.sales import load_sales

distributed = pytest.importorskip("distributed")

LEARNERS = ["forest", "boosted", "ridge"]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """A client of it."""
    card = tmp_path_factory.mktemp("dask") / "scheduler.json"
    loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    with ExitStack() as stack:

        def start(*arguments):
            command = [sys.executable, "-m", "dask", *arguments, *loopback]
            process = stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))
            stack.callback(process.kill)
            return process

        scheduler = start("scheduler", "--port", "0", "--scheduler-file", card)
        wait_for(lambda: card.exists() and card.read_text().strip().endswith("}"), 120, scheduler)
        address = json.loads(card.read_text())["address"]
        for _ in range(2):
            start("worker", address, "--nthreads", "1", "--no-nanny", "--local-directory", card.parent)
        with distributed.Client(address, set_as_default=False, timeout=60) as client:
            client.wait_for_workers(2, timeout=120)
            yield client


@pytest.fixture
def arguments(frame, sales, tmp_path):
    frame.to_parquet(tmp_path / "sales.parquet")
    save_recipe(sales.recipe, tmp_path / "quick.toml", "Few trees.")
    return [tmp_path / "sales.parquet", "--recipe", tmp_path / "quick.toml"]


def jobs_done(cluster):
    return cluster.run(lambda dask_worker: dask_worker.state.executed_count)


def test_compare_on_a_cluster_uses_both_workers_and_gives_the_same_errors(
    cluster, arguments, sales, here, hammerprice_command
):
    before, chosen = jobs_done(cluster), [f"--learner={name}" for name in LEARNERS]
    done = hammerprice_command(
        "compare", *arguments, *chosen, "--json", "--scheduler", cluster.scheduler.address
    )
    assert [count > before[worker] for worker, count in jobs_done(cluster).items()] == [True, True]
    theirs = {each["name"]: each["error"] for each in json.loads(done.stdout)["standings"]}
    assert theirs == pytest.approx(
        {each.name: each.error for each in compare(sales, here, LEARNERS).standings}
    )


def test_tune_on_a_cluster_writes_a_recipe_that_train_takes(
    cluster, arguments, sales, here, hammerprice_command, tmp_path
):
    before = sum(jobs_done(cluster).values())
    search = ["--learner=forest", "--trials=4", "--budget=1h", "--sampler=grid", "--pruner=none"]
    done = hammerprice_command(
        "tune", *arguments, *search, "--scheduler", cluster.scheduler.address, cwd=tmp_path
    )
    assert sum(jobs_done(cluster).values()) >= before + 4 * 4
    local = tune(sales, Plan(tmp_path / "local.study", 3_600, 4, ["forest"], "grid", "none"), here)
    assert local.verdict.sentence in done.stdout
    assert load_recipe(tmp_path / "tuned.toml") == local.recipe
    model = train(load_sales(arguments[:1], recipe=tmp_path / "tuned.toml"))
    assert model.manifest.provenance.learner == "forest"


def test_compare_in_two_local_processes_prints_a_leaderboard(arguments, hammerprice_command):
    environment = os.environ | {"HAMMERPRICE_THREADS": "2"}
    printed = hammerprice_command(
        "compare", *arguments, "--learner=ridge", "--learner=forest", env=environment
    )
    rows = [line.split() for line in printed.stdout.splitlines() if line.rstrip().endswith(("yes", " no"))]
    assert [(row[0], "±" in row[1], row[-1]) for row in rows] == [
        ("forest", True, "yes"),
        ("ridge", True, "no"),
    ]


def test_a_scheduler_that_does_not_answer_is_a_clear_error(monkeypatch):
    monkeypatch.setattr(workers, "PATIENCE", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(ServiceUnavailable, match="leave out --scheduler"), hire_workers(address):
            pass
        with pytest.raises(InvalidOption, match="tcp://HOST:PORT"), hire_workers(f"nonsense{address}"):
            pass
