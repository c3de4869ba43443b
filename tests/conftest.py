"""What all tests share: simulated sales, one model trained on them, and the command."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings

pytest_plugins = ["tests.serving"]

REAL_DATA = Path(os.environ.get("HAMMERPRICE_REAL_DATA", Path(__file__).parents[2] / "shared" / "data"))
TRAINING_SALES = 6_000

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    if not REAL_DATA.is_dir():
        pytest.skip("The real sales have no open licence and are not shipped. Set HAMMERPRICE_REAL_DATA.")
    return REAL_DATA


@pytest.fixture(scope="session")
def hammerprice_command():
    """Runs the real command in a process of its own."""

    def run(*arguments, check=True, **options):
        command = [sys.executable, "-m", "cli", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
        assert not check or done.returncode == 0, done.stdout + done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def made_once(tmp_path_factory):
    """`made_once(name, make)` is a folder that `make(folder)` filled, once for all parallel workers."""
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if os.environ.get("PYTEST_XDIST_WORKER") else base

    def made(name, make):
        folder = shared / name
        with FileLock(shared / f"{name}.lock"):
            if not (shared / f"{name}.done").exists():
                folder.mkdir(exist_ok=True)
                make(folder)
                (shared / f"{name}.done").touch()
        return folder

    return made


@pytest.fixture(scope="session")
def sales_file(made_once):
    from training.simulator import simulate_sales

    def write(folder):
        simulate_sales(TRAINING_SALES, seed=0).to_csv(folder / "sales.csv", index=False)

    return made_once("sales", write) / "sales.csv"


@pytest.fixture(scope="session")
def registry_folder(made_once, sales_file, hammerprice_command):
    """A registry with version 1 of `bulldozers`, the default blend. Copy it before changing it."""
    return made_once("registry", lambda folder: hammerprice_command("train", sales_file, "--models", folder))


@pytest.fixture(scope="session")
def model(registry_folder):
    from hammerprice.registry import Registry

    return Registry(registry_folder).load()


@pytest.fixture(scope="session")
def lots():
    """300 simulated sales that the model has not seen, as JSON records with their prices."""
    import json

    from training.simulator import simulate_sales

    return json.loads(simulate_sales(300, seed=1).to_json(orient="records"))
