"""What `import` and `tune` make, as a browser shows it."""

import joblib
import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from sklearn.ensemble import RandomForestRegressor

from hammerprice.tables.table import Table
from tests.browser.reading import MARKUP, card, number, traces
from training.contest.tuning import Plan, tune
from training.contest.workers import Workers
from training.recipe import ForestRecipe, Recipe
from training.sales import sales_from_table


@pytest.fixture
def homes():
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"area": random.integers(50, 250, 200), "age": random.integers(0, 90, 200)})
    return rows, 2_000 * rows["area"] - 3_000 * rows["age"] + random.normal(0, 9_000, 200)


def test_an_imported_forest_is_served_explained_and_shown(
    homes, hammerprice_command, serving, page, tmp_path
):
    forest = RandomForestRegressor(10, random_state=0).fit(*homes)
    joblib.dump(forest, tmp_path / "homes.joblib")
    homes[0].to_csv(tmp_path / "rows.csv", index=False)
    done = hammerprice_command(
        "import", "homes.joblib", "--sample", "rows.csv", "--models", "m", cwd=tmp_path
    )
    assert "runs code" in done.stderr
    assert "all 200 sample rows" in done.stdout

    lot = {"area": 140, "age": 30}
    (theirs,) = forest.predict(pd.DataFrame([lot]))
    with serving(tmp_path / "m") as service:
        for method in ("path", "shapley"):
            (answer,) = service.http.post(f"/explain?method={method}", json=lot).json()["results"]
            assert answer["base"] + sum(each["amount"] for each in answer["contributions"]) == pytest.approx(
                theirs
            )
        page.goto(f"{service.url}/#appraise?area=140&age=30")
        expect(page.locator(".waterfall")).to_contain_text("area")
        assert number(page.locator(".price").inner_text()) == pytest.approx(theirs, rel=0.005)
        page.get_by_role("link", name="Explore").click()
        assert traces(card(page, "One column"))
        expect(card(page, "What it leans on")).to_contain_text("its answers move")
        page.get_by_role("link", name="Model").click()
        expect(card(page, "How well it does")).to_contain_text("never judged")


def test_the_tuning_page_draws_the_history_and_what_mattered(homes, page, tmp_path):
    table = Table.from_frame(homes[0].assign(**{MARKUP[0]: homes[1]}))
    sales = sales_from_table(table, Recipe(learner="forest", forest=ForestRecipe(trees=3)), target=MARKUP[0])
    plan = Plan(tmp_path / "tuned.study", 3_600, trials=6, learners=["forest"], pruner="none")
    found = tune(sales, plan, Workers(1, {"backend": "sequential"}))
    (tmp_path / "tuned.html").write_text(found.page(), encoding="utf-8")
    page.goto((tmp_path / "tuned.html").as_uri())
    expect(page.get_by_role("heading", level=1)).to_have_text(f"Tuning for {MARKUP[0]}")
    expect(card(page, "Did tuning help?")).to_contain_text(found.verdict.sentence)
    points, best = traces(card(page, "History"))
    assert points["y"] == [each.error for each in found.attempts]
    assert best["y"][-1] == found.winner.error
    expect(card(page, "Which settings matter")).to_contain_text("forest.leaf_size")
