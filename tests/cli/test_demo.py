import json
import re
import shlex
import shutil


def test_the_demo_says_that_it_is_simulated_and_gives_way_to_a_real_model(serving, registry_folder, tmp_path):
    models = tmp_path / "models"
    with serving(models, command=["serve", "--or-demo"], reload_seconds=0.05) as service:
        pasted = shlex.split(service.wait_for(lambda: re.search(r"curl .*\n", service.printed()))[0])
        answer = service.http.post(pasted[1], content=pasted[-1]).json()
        assert answer["model"] == {"name": "simulated-auctions", "version": 1, "simulated": True}
        assert answer["results"][0]["warnings"] == []
        assert not models.exists()

        shutil.copytree(registry_folder, tmp_path / "trained").rename(models)
        service.wait_for(lambda: "simulated-auctions" not in service.http.get("/models").text)
        assert (
            service.http.post("/predict", json=json.loads(pasted[-1])).json()["model"]["name"] == "bulldozers"
        )


def test_a_kept_demo_model_is_served_again_whatever_the_users_registry_holds(
    serving, registry_folder, tmp_path
):
    shutil.copytree(registry_folder / "bulldozers", tmp_path / "simulated-auctions")
    with serving(registry_folder, command=["demo", "--models", tmp_path]) as service:
        assert [each["name"] for each in service.http.get("/models").json()["models"]] == [
            "simulated-auctions"
        ]
        assert "Training" not in service.printed()


def test_the_demo_never_stands_in_for_a_model_that_cannot_be_read(hammerprice_command, tmp_path):
    (tmp_path / "bulldozers").mkdir()
    done = hammerprice_command(
        "serve", "--or-demo", "--models", tmp_path, "--port", 0, check=False, timeout=120
    )
    assert done.returncode == 1
    assert "no model" in done.stderr
