import json

import numpy as np
import pandas as pd

from hammerprice.registry import Registry


def test_shift_is_checked_on_rows_priced_or_not(hammerprice_command, registry_folder, lots, tmp_path):
    moved = pd.DataFrame(lots).assign(state="Ohio")
    moved.to_csv(tmp_path / "priced.csv", index=False)
    moved.drop(columns="SalePrice").to_csv(tmp_path / "unpriced.csv", index=False)
    shift = ("evaluate", "--models", registry_folder, "--shift")
    printed = hammerprice_command(*shift, tmp_path / "unpriced.csv").stdout
    assert "are easily told" in printed
    assert "'Ohio' went from" in printed
    figures = json.loads(hammerprice_command(*shift, tmp_path / "priced.csv", "--json").stdout)
    assert [each["column"] for each in figures["shift"]["columns"]] == ["state"]
    assert figures["overall"]["sales"] == len(lots)


def test_the_recipe_that_pruning_saves_trains_the_same_model(hammerprice_command, tmp_path):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.integers(100, size=(200, 3)), columns=["area", "luck", "more luck"])
    frame["price"] = 500 + 5 * frame["area"] + random.normal(0, 80, 200)
    frame.to_csv(tmp_path / "flats.csv", index=False)
    options = ("--target", "price", "--learner", "forest", "--prune")
    hammerprice_command("train", "flats.csv", *options, "--models", "pruned", cwd=tmp_path)
    hammerprice_command(
        "train", "flats.csv", "--recipe", "price-pruned.toml", "--models", "again", cwd=tmp_path
    )
    pruned, again = (Registry(tmp_path / name).load().manifest for name in ("pruned", "again"))
    assert pruned.schema.names == again.schema.names == ("area",)
    assert pruned.evaluation == again.evaluation
    assert pruned.provenance.data_digest == again.provenance.data_digest
