"""The service follows the registry without a restart, and without failing a request."""

import resource
import shutil
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import psutil
import pytest

from hammerprice.answers.answering import answer
from hammerprice.questions import PriceQuestion
from hammerprice.registry import Registry
from hammerprice.tables.table import Table
from training.pipeline import train
from training.recipe import ForestRecipe
from training.sales import sales_from_table
from training.simulator import simulate_sales

NAME = "bulldozers"


def few_descriptors():
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))


@pytest.fixture(scope="module")
def registry(two_versions, tmp_path_factory):
    return Registry(shutil.copytree(two_versions, tmp_path_factory.mktemp("changing") / "models"))


@pytest.fixture(scope="module")
def following(serving, registry):
    with serving(
        registry.root, reload_seconds=0.01, pinned_versions=2, preexec_fn=few_descriptors
    ) as service:
        yield service


@pytest.fixture(scope="module")
def answers(two_versions, lot):
    versions = {version: Registry(two_versions).load(NAME, version) for version in (1, 2)}
    documents = {
        version: answer(each, [lot], PriceQuestion()).document() for version, each in versions.items()
    }
    assert documents[1]["results"] != documents[2]["results"]
    return documents


@pytest.fixture
def go_live(following, registry):
    def promote(version):
        registry.promote(NAME, version)
        following.wait_for(lambda: live_version(following) == version)

    yield promote
    promote(1)


def live_version(service):
    return service.http.get("/importance").json().get("model", {}).get("version")


def damage(folder):
    largest = max(folder.glob("*.npy"), key=lambda file: file.stat().st_size)
    content = largest.read_bytes()
    largest.unlink()
    largest.write_bytes(content[: len(content) // 2])


def test_fifty_promotions_under_load_fail_nothing_and_leak_nothing(following, go_live, answers, lot):
    process, done = psutil.Process(following.process.pid), threading.Event()

    def keep_asking():
        seen = set()
        with httpx.Client(base_url=following.url, trust_env=False, timeout=60) as http:
            while not done.wait(0.002):
                document = http.post("/predict", json=lot).raise_for_status().json()
                assert document == answers[document["model"]["version"]]
                seen.add(document["model"]["version"])
        return seen

    with ThreadPoolExecutor() as pool:
        asking, usage = [pool.submit(keep_asking) for _ in range(2)], []
        try:
            for _ in range(25):
                go_live(2)
                go_live(1)
                usage.append((process.memory_info().rss, process.num_fds()))
        finally:
            done.set()
    assert [each.result() for each in asking] == [{1, 2}, {1, 2}]
    memory, descriptors = zip(*usage, strict=True)
    assert min(memory[-5:]) - max(memory[5:10]) < 10 << 20
    assert min(descriptors[-5:]) <= max(descriptors[5:10])


def test_a_remembered_curve_does_not_outlive_its_version(following, go_live):
    before = following.http.get("/pdp?feature=YearMade").json()
    go_live(2)
    assert following.http.get("/pdp?feature=YearMade").json()["average"] != before["average"]
    assert following.http.get("/pdp?feature=YearMade&version=1").json() == before


def test_a_column_that_was_all_blank_in_training_may_hold_text(following, answers, lot):
    assert following.http.post("/predict?version=2", json=lot | {"Ripper": "Yes"}).json() == answers[2]


def test_a_pinned_version_answers_until_it_is_removed(following, registry, answers, lots, lot, problem):
    version = registry.publish(NAME, registry.load(NAME, 2)).version
    many = following.http.post(f"/predict?version={version}", json=[*lots, lot]).json()
    assert (many["model"]["version"], many["results"][-1:]) == (version, answers[2]["results"])
    assert following.http.post("/predict", json=lot).json() == answers[1]
    registry.remove(NAME, version)
    problem(following.http.post(f"/predict?version={version}", json=lot), 404, "UnknownModel")


def test_a_damaged_version_is_refused_and_the_old_one_serves_on(
    following, registry, answers, lot, metric, problem
):
    version = registry.publish(NAME, registry.load(NAME, 2)).version
    damage(registry.root / NAME / str(version))
    (registry.root / NAME / "live.json").write_text(f'{{"live": {version}}}')  # `promote` would not
    following.wait_for(
        lambda: "checksum" in following.http.get("/models").json()["models"][0].get("refused", "")
    )
    (listed,) = following.http.get("/models").json()["models"]
    assert [listed["live"], *(each["version"] for each in listed["versions"] if each["live"])] == [1, 1]
    assert following.http.post("/predict", json=lot).json() == answers[1]
    assert metric(following, "version_refused") == 1
    assert any(each["level"] == "error" and "checksum" in each["message"] for each in following.log())
    problem(following.http.post(f"/predict?version={version}", json=lot), 409, "DamagedBundle")
    registry.promote(NAME, 1)
    following.wait_for(lambda: metric(following, "version_refused") == 0)


def test_several_models_are_served_by_name(following, registry, answers, lot, problem):
    registry.publish("kuorma-äutot", registry.load(NAME, 2))
    following.wait_for(lambda: len(following.http.get("/models").json()["models"]) == 2)
    response = following.http.post("/predict", params={"model": "kuorma-äutot"}, json=lot)
    assert response.json()["results"] == answers[2]["results"]
    assert response.headers["Hammerprice-Model"] == "kuorma-%C3%A4utot"
    assert NAME in problem(following.http.post("/predict", json=lot), 422, "InvalidOption")["detail"]
    assert following.http.get("/openapi.json").is_success
    shutil.rmtree(registry.root / "kuorma-äutot")
    following.wait_for(lambda: following.http.post("/predict", json=lot).is_success)


def test_a_model_deleted_and_trained_anew_is_not_taken_for_the_old_one(
    serving, two_versions, answers, lot, tmp_path
):
    registry, source = Registry(tmp_path), Registry(two_versions)
    registry.publish(NAME, source.load(NAME, 1))
    with serving(tmp_path, reload_seconds=0.01) as service:
        shutil.rmtree(tmp_path / NAME)
        assert service.http.post("/predict", json=lot).json() == answers[1]
        registry.publish(NAME, source.load(NAME, 2))
        service.wait_for(
            lambda: service.http.post("/predict", json=lot).json()["results"] == answers[2]["results"]
        )


@pytest.mark.parametrize("workers", [1, 2])
def test_a_service_with_nothing_sound_to_serve_does_not_start(
    hammerprice_command, registry_folder, tmp_path, workers
):
    damage(shutil.copytree(registry_folder, tmp_path / "models") / NAME / "1")
    options = ("--models", tmp_path / "models", "--port", 0, "--workers", workers)
    done = hammerprice_command("serve", *options, check=False, timeout=120)
    assert done.returncode == 1
    assert "checksum" in done.stdout + done.stderr
    assert "Traceback" not in done.stdout + done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux says which pages are shared.")
def test_four_workers_hold_one_copy_of_500_trees_in_few_descriptors(serving, tmp_path, lot):
    sales = sales_from_table(Table.from_frame(simulate_sales(600)))
    forest = train(
        sales.under(
            learner="extra-trees", forest=ForestRecipe(trees=500, features_per_split=0.1, leaf_size=1)
        )
    )
    Registry(tmp_path).publish("large", forest)
    with serving(tmp_path, workers=4, preexec_fn=few_descriptors) as service:

        def loaded():
            return {each["pid"] for each in service.log() if "Version 1 of large is live" in str(each)}

        service.wait_for(lambda: len(loaded()) == 4, 120)
        service.http.post("/predict", json=lot).raise_for_status()
        for worker in map(psutil.Process, loaded()):
            (nodes,) = (each for each in worker.memory_maps() if each.path.endswith("ensemble.nodes.npy"))
            assert nodes.pss <= nodes.size / 3
            assert worker.num_fds() < 64
