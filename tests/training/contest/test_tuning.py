from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from filelock import FileLock

from hammerprice.errors import InvalidOption, UnfitData
from training.contest import space
from training.contest.leaderboard import compare
from training.contest.tuning import Plan, tune
from training.contest.verdict import Verdict, set_aside
from training.recipe import ForestRecipe, load_recipe, save_recipe

UNHURRIED = 3_600  # seconds; the number of trials ends these searches


@pytest.fixture
def plan(tmp_path):
    return Plan(tmp_path / "tuned.study", UNHURRIED, trials=6, learners=["forest"])


def test_a_poor_default_is_beaten_and_the_winner_survives_as_a_recipe(sales, plan, here, tmp_path):
    poor = sales.under(learner="forest", forest=ForestRecipe(trees=8, leaf_size=200))
    found = tune(poor, replace(plan, pruner="none"), here)
    assert "The winner beats the default." in found.verdict.sentence
    assert found.recipe.forest.leaf_size == found.winner.choice["forest.leaf_size"]
    assert sum(found.importance.values()) == pytest.approx(1)
    save_recipe(found.recipe, tmp_path / "tuned.toml", found.verdict.sentence)
    assert load_recipe(tmp_path / "tuned.toml") == found.recipe


@pytest.mark.parametrize("dropped", [[], ["sold"]], ids=["by date", "by fold"])
def test_the_sales_set_aside_change_the_verdict_but_no_trial(frame, sales_of, plan, here, dropped):
    sales, plan = sales_of(frame.drop(columns=dropped)), replace(plan, trials=3)
    aside, target = set_aside(sales), sales.target.copy()
    target[aside.test] += 100
    plain = tune(sales, plan, here)
    spoiled = tune(replace(sales, target=target, digest="another"), plan, here)
    assert (spoiled.resumed, spoiled.attempts) == (0, plain.attempts)
    assert spoiled.verdict.winner > 90 > 5 > plain.verdict.winner
    assert dropped or sales.days[aside.train].max() < sales.days[aside.test].min()


def test_a_second_run_goes_on_with_new_trials(sales, plan, here):
    plan = replace(plan, trials=3, sampler="random")
    first, second = tune(sales, plan, here), tune(sales, plan, here)
    assert (second.resumed, second.attempts[:3]) == (3, first.attempts)
    assert len({str(each.choice) for each in second.attempts}) == 6


def test_an_interrupted_grid_is_finished_with_each_point_once(sales, plan, here):
    def interrupt(attempts):
        if len(attempts) >= 3:
            raise KeyboardInterrupt

    plan = replace(plan, trials=None, sampler="grid", pruner="halving")
    with pytest.raises(KeyboardInterrupt):
        tune(sales, plan, here, interrupt)
    tried = Counter(tuple(each.choice.values()) for each in tune(sales, plan, here).attempts)
    points = [("forest", share, size) for share in (0.2, 0.5, 1.0) for size in (1, 3, 10)]
    assert tried == Counter([("forest",), *points])


@pytest.mark.parametrize("pruner", ["median", "halving"])
def test_poor_trials_are_pruned_early_and_never_win(sales, plan, here, pruner):
    found = tune(sales, replace(plan, trials=14, pruner=pruner), here)
    pruned = [each for each in found.attempts if each.pruned]
    assert pruned
    assert max(each.heats for each in pruned) < found.winner.heats


def test_with_no_time_the_default_alone_is_run_and_kept(sales, plan, here):
    found = tune(sales, replace(plan, seconds=0, trials=None, learners=()), here)
    assert [each.choice for each in found.attempts] == [{"learner": "blend"}]
    assert found.verdict.sentence.endswith("Keep the default.")


def test_no_setting_is_ranked_before_any_was_tried(sales, plan, here):
    found = tune(sales, replace(plan, trials=5, learners=()), here)
    assert {len(each.choice) for each in found.attempts} == {1}
    assert found.importance == {}


def test_a_trial_scores_as_compare_does_on_the_searched_sales(sales, plan, here):
    (trial,) = tune(sales, replace(plan, trials=1, learners=["boosted"]), here).attempts
    (standing,) = compare(sales.take(set_aside(sales).train), here, ["boosted"]).standings
    assert trial.error == pytest.approx(standing.error)


def test_a_learner_is_searched_only_in_settings_that_it_hears(frame, sales_of):
    def sections(learner):
        return {name.split(".")[0] for name in space.settings_of(learner)}

    assert list(map(sections, ["extra-trees", "xgboost", "blend"])) == [
        {"forest"},
        {"boosted"},
        {"forest", "boosted"},
    ]
    assert space.learners_for(sales_of(frame.assign(price=frame["price"] > 10))) == ("forest", "extra-trees")


@pytest.mark.parametrize(
    ("winner", "looks", "words"),
    [
        (0.27, 1, "beats the default"),
        (0.29, 1, "has not been shown to help"),
        (0.33, 1, "is worse"),
        (0.27, 3, "judged 3 winners"),
    ],
)
def test_the_verdict_claims_no_more_than_the_figures_show(winner, looks, words):
    assert words in Verdict("RMSLE", 500, winner, 0.3, 0.01, is_default=False, looks=looks).sentence


def test_a_study_in_use_a_damaged_one_and_too_few_sales_are_refused(sales, plan, here):
    with FileLock(plan.study.with_name(".tuned.study.held")), pytest.raises(InvalidOption, match="Another"):
        tune(sales, plan, here)
    plan.study.write_text("not\na study\nat all\n")
    with pytest.raises(InvalidOption, match="Remove it"):
        tune(sales, plan, here)
    with pytest.raises(UnfitData, match="too few"):
        tune(sales.take(np.arange(30)), plan, here)
