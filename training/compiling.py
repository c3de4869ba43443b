"""Turn fitted learners into members of an ensemble. Each must have learned from the float32 matrix."""

import json
from typing import Any

import numpy as np

from hammerprice.ensemble import Member, Tree
from hammerprice.errors import InvalidOption

LIGHTGBM_ZERO = float(np.float32(1e-35))  # LightGBM reads anything this small as zero


def compile_forest(estimator: Any) -> Member:
    """A scikit-learn forest or single tree. A classifier scores the probability of its second class."""
    if estimator.n_outputs_ != 1 or getattr(estimator, "n_classes_", 2) != 2:
        raise InvalidOption("Only a forest with one target, a number or a yes/no, can be served.")
    trees = [_sklearn_tree(grown.tree_) for grown in getattr(estimator, "estimators_", [estimator])]
    return Member(trees=trees, tree_weight=1 / len(trees))


def _sklearn_tree(grown: Any) -> Tree:
    return Tree(
        left=grown.children_left,
        right=grown.children_right,
        feature=grown.feature,
        threshold=grown.threshold,
        blank_left=grown.missing_go_to_left.astype(bool),
        value=grown.value[:, 0, -1],
        cover=grown.weighted_n_node_samples,
    )


def compile_boosted(estimator: Any) -> Member:
    """scikit-learn's HistGradientBoostingRegressor, whose trees only private attributes hold."""
    _refuse_unless(estimator.is_categorical_ is None, "native category splits")
    _refuse_unless(estimator.loss not in ("poisson", "gamma"), f"the {estimator.loss} loss")
    trees = [_histogram_tree(predictor.nodes) for (predictor,) in estimator._predictors]
    return Member(intercept=estimator._baseline_prediction.item(), trees=trees)


def _histogram_tree(nodes: Any) -> Tree:
    return Tree(
        left=np.where(nodes["is_leaf"], -1, nodes["left"].astype(np.int64)),
        right=nodes["right"],
        feature=nodes["feature_idx"],
        threshold=nodes["num_threshold"],
        blank_left=nodes["missing_go_to_left"].astype(bool),
        value=nodes["value"],
        cover=nodes["count"].astype(np.float64),
    )


def compile_lightgbm(estimator: Any) -> Member:
    """An LGBMRegressor or its Booster, read from the text form, which keeps every digit."""
    text = getattr(estimator, "booster_", estimator).model_to_string().partition("end of trees")[0]
    header, *trees = (
        dict(line.partition("=")[::2] for line in block.splitlines()) for block in text.split("\nTree=")
    )
    objective = header.get("objective", "custom")
    _refuse_unless(objective in ("regression", "regression_l1", "huber", "fair", "quantile"), objective)
    weight = 1 / len(trees) if "average_output" in header else 1.0
    return Member(trees=[_lightgbm_tree(fields) for fields in trees], tree_weight=weight)


def _lightgbm_tree(fields: dict[str, str]) -> Tree:
    """Splits come first and leaves after them; LightGBM names leaf i as the child ~i."""
    _refuse_unless(fields["num_cat"] == "0", "native category splits")
    _refuse_unless(fields["is_linear"] == "0", "linear leaves")
    splits = int(fields["num_leaves"]) - 1

    def at_splits(name: str, dtype: type) -> Any:
        return np.pad(np.array(fields[name].split(), dtype), (0, splits + 1))

    def at_leaves(name: str) -> Any:
        return np.pad(np.array(fields[name].split(), float), (splits, 0))

    def children(name: str) -> Any:
        child = at_splits(name, int)
        return np.where(np.arange(len(child)) >= splits, -1, np.where(child < 0, splits + ~child, child))

    decision, threshold = at_splits("decision_type", int), at_splits("threshold", float)
    blanks = decision >> 2  # 0: training saw none, and one counts as zero; 1: zero is blank; 2: NaN is
    _refuse_unless(not (blanks == 1).any(), "zero_as_missing")
    near_zero = (threshold >= -LIGHTGBM_ZERO) & (threshold < 0)
    return Tree(
        left=children("left_child"),
        right=children("right_child"),
        feature=at_splits("split_feature", int),
        threshold=np.where(near_zero, np.nextafter(-LIGHTGBM_ZERO, -1), threshold),
        blank_left=np.where(blanks == 2, decision & 2 > 0, threshold >= 0),
        value=at_leaves("leaf_value"),
        cover=at_leaves("leaf_count"),
    )


def compile_xgboost(estimator: Any) -> Member:
    """An XGBRegressor, up to its best round if it stopped early, or a whole Booster."""
    booster = estimator
    if hasattr(estimator, "get_booster"):
        _refuse_unless(np.isnan(estimator.missing), "a blank other than NaN")
        booster = estimator.get_booster()
        if hasattr(booster, "best_iteration"):
            booster = booster[: booster.best_iteration + 1]
    learner = json.loads(booster.save_raw("json"))["learner"]
    objective, model = learner["objective"]["name"], learner["gradient_booster"]
    _refuse_unless(objective in ("reg:squarederror", "reg:absoluteerror", "reg:pseudohubererror"), objective)
    _refuse_unless(model["name"] == "gbtree", model["name"])
    # Newer releases call a dart booster gbtree too, and weigh its trees here.
    _refuse_unless(set(model["model"].get("weight_drop", ())) <= {1}, "dart")
    _refuse_unless(learner["learner_model_param"]["num_target"] == "1", "several targets")
    intercept = np.float32(learner["learner_model_param"]["base_score"].strip("[]"))
    return Member(intercept=float(intercept), trees=[_xgboost_tree(tree) for tree in model["model"]["trees"]])


def _xgboost_tree(fields: dict[str, Any]) -> Tree:
    _refuse_unless(not any(fields["split_type"]), "native category splits")
    conditions = np.array(fields["split_conditions"], np.float32)  # a split's threshold, or a leaf's value
    return Tree(
        left=np.array(fields["left_children"]),
        right=np.array(fields["right_children"]),
        feature=np.array(fields["split_indices"]),
        threshold=np.nextafter(conditions, np.float32(-np.inf)).astype(np.float64),  # it asks x < threshold
        blank_left=np.array(fields["default_left"], bool),
        value=conditions.astype(np.float64),
        cover=np.array(fields["sum_hessian"], np.float64),
    )


def _refuse_unless(servable: bool, setting: str) -> None:
    if not servable:
        raise InvalidOption(
            f"Boosted trees with {setting} cannot be served. Fit them with the default setting."
        )
