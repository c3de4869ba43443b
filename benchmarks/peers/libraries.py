"""Each library, set up on one thread as its documentation advises, then checked and timed.

    python -m benchmarks.peers.libraries LIBRARY LEARNER_FOLDER TASKS

A library gives a function from a matrix to its answer, for each kind of work that it does.
"""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import joblib
import numpy as np

from benchmarks.timing import batches, median_seconds

Calls = dict[str, Callable[[Any], Any]]
Curve = tuple[int, list[float]]  # the feature to vary, and its grid


def _estimator(folder: Path) -> Any:
    return joblib.load(folder / "estimator.joblib")


def _mean_over_learners(folder: Path, prepare: Callable[[Any], Callable[[Any], Any]]) -> Callable[[Any], Any]:
    """For a library that takes one learner at a time."""
    estimator = _estimator(folder)
    calls = [prepare(each) for each in getattr(estimator, "named_estimators_", {"": estimator}).values()]
    return calls[0] if len(calls) == 1 else lambda rows: sum(call(rows) for call in calls) / len(calls)


def _rounded_down(thresholds: Any) -> Any:
    """The largest float32 values that scikit-learn sends left."""
    nearest = thresholds.astype(np.float32)
    return np.where(nearest > thresholds, np.nextafter(nearest, -np.inf), nearest)


def scikit_learn(folder: Path, curve: Curve) -> Calls:
    from sklearn.inspection import partial_dependence

    estimator, (feature, grid) = _estimator(folder), curve
    options = {"custom_values": {feature: grid}, "method": "brute", "kind": "individual"}
    return {
        "predict": estimator.predict,
        "pdp": lambda rows: partial_dependence(estimator, rows, [feature], **options)["individual"],
    }


def onnx_runtime(folder: Path, _: Curve) -> Calls:
    import onnxruntime

    file = folder / "model.onnx"
    if not file.exists():
        file.write_bytes(_as_onnx(joblib.load(folder / "members.joblib")))
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    session = onnxruntime.InferenceSession(file, options, providers=["CPUExecutionProvider"])
    return {"predict": lambda rows: session.run(["score"], {"rows": rows})[0]}


def _as_onnx(members: list[dict[str, Any]]) -> bytes:
    """All trees in one operator. skl2onnx would drop the way that a forest sends blanks."""
    from onnx import TensorProto, helper

    attributes: dict[str, list[Any]] = {}
    trees = [(tree, member["tree_weight"] / len(members)) for member in members for tree in member["trees"]]
    for number, (tree, weight) in enumerate(trees):
        split, leaves = tree["left"] >= 0, np.flatnonzero(tree["left"] < 0)
        for name, values in {
            "nodes_treeids": np.full(len(split), number),
            "nodes_nodeids": np.arange(len(split)),
            "nodes_modes": np.where(split, "BRANCH_LEQ", "LEAF"),
            "nodes_featureids": tree["feature"] * split,
            "nodes_values": _rounded_down(tree["threshold"]),
            "nodes_truenodeids": tree["left"] * split,
            "nodes_falsenodeids": tree["right"] * split,
            "nodes_missing_value_tracks_true": tree["blank_left"].astype(int),
            "target_treeids": np.full(len(leaves), number),
            "target_nodeids": leaves,
            "target_ids": np.zeros_like(leaves),
            "target_weights": weight * tree["value"][leaves],
        }.items():
            attributes.setdefault(name, []).extend(values.tolist())
    attributes["base_values"] = [sum(member["intercept"] for member in members) / len(members)]
    node = helper.make_node(
        "TreeEnsembleRegressor", ["rows"], ["score"], domain="ai.onnx.ml", n_targets=1, **attributes
    )
    rows, score = (
        helper.make_tensor_value_info(name, TensorProto.FLOAT, [None, None]) for name in ("rows", "score")
    )
    sets = [helper.make_opsetid("", 21), helper.make_opsetid("ai.onnx.ml", 3)]
    model = helper.make_model(
        helper.make_graph([node], "trees", [rows], [score]), opset_imports=sets, ir_version=10
    )
    return bytes(model.SerializeToString())


def treelite(folder: Path, _: Curve) -> Calls:
    import treelite

    def prepare(learner: Any) -> Callable[[Any], Any]:
        model = treelite.sklearn.import_model(learner)
        # Given float32 rows, it would round its float64 thresholds to the nearest, and some rows would stray.
        return lambda rows: treelite.gtil.predict(model, rows.astype(np.float64), nthread=1)

    return {"predict": _mean_over_learners(folder, prepare)}


def tl2cgen(folder: Path, _: Curve) -> Calls:
    import tl2cgen
    import treelite

    def prepare(learner: Any) -> Callable[[Any], Any]:
        library = folder / f"{type(learner).__name__}.so"
        if not library.exists():
            tl2cgen.export_lib(treelite.sklearn.import_model(learner), "gcc", library, {"parallel_comp": 40})
        predictor = tl2cgen.Predictor(library, nthread=1)
        return lambda rows: predictor.predict(tl2cgen.DMatrix(rows.astype(np.float64)))

    return {"predict": _mean_over_learners(folder, prepare)}


def ydf(folder: Path, _: Curve) -> Calls:
    import ydf

    ydf.verbose(0)
    if not (folder / "ydf" / "done").exists():
        forest = _estimator(folder)
        if hasattr(forest, "named_estimators_"):
            raise SystemExit("its converter takes no blend")
        # It sends a value on a threshold right, where scikit-learn sends it left.
        for thresholds in (each.tree_.threshold for each in forest.estimators_):
            thresholds[:] = np.nextafter(_rounded_down(thresholds), np.inf)
        ydf.from_sklearn(forest).save(str(folder / "ydf"))
    model = ydf.load_model(str(folder / "ydf"))
    return {"predict": lambda rows: model.predict({"features": rows}, num_threads=1)}


def shap(folder: Path, _: Curve) -> Calls:
    from shap import TreeExplainer

    def by(*, approximate: bool) -> Callable[[Any], Any]:
        def prepare(learner: Any) -> Callable[[Any], Any]:
            explainer = TreeExplainer(learner)
            return lambda rows: explainer.shap_values(rows, approximate=approximate, check_additivity=False)

        return _mean_over_learners(folder, prepare)

    return {"path": by(approximate=True), "shapley": by(approximate=False)}


def shapiq(folder: Path, _: Curve) -> Calls:
    from shapiq import TreeExplainer

    def prepare(learner: Any) -> Callable[[Any], Any]:
        explainer = TreeExplainer(learner, index="SV", max_order=1)
        return lambda rows: np.array([each.get_n_order_values(1) for each in explainer.explain_X(rows)])

    return {"shapley": _mean_over_learners(folder, prepare)}


def treeinterpreter(folder: Path, _: Curve) -> Calls:
    from treeinterpreter.treeinterpreter import predict

    return {"path": _mean_over_learners(folder, lambda learner: lambda rows: predict(learner, rows)[2])}


def woodelf(folder: Path, curve: Curve) -> Calls:
    """It gives the average alone, without single-row curves, and for every feature at once."""
    import pandas as pd
    from woodelf.core.trees.parse_models import load_decision_tree_ensemble_model
    from woodelf.pdp import woodelf_fast_pdp

    def prepare(learner: Any) -> Callable[[Any], Any]:
        names = [str(feature) for feature in range(learner.n_features_in_)]
        model = load_decision_tree_ensemble_model(learner, names)
        points = pd.DataFrame(dict.fromkeys(names, curve[1]))

        def average(rows: Any) -> Any:
            # Against float32 rows, numpy would round the thresholds too, and some rows would stray.
            frame, mean = pd.DataFrame(rows, columns=names, dtype=float), learner.predict(rows).mean()
            options = {"model_was_loaded": True, "centered": False, "avg_prediction": mean, "verbose": False}
            return woodelf_fast_pdp(model, points, frame, **options)[str(curve[0])]

        return average

    return {"pdp": _mean_over_learners(folder, prepare)}


def lightgbm(folder: Path, _: Curve) -> Calls:
    booster = _estimator(folder)
    return {"shapley": lambda rows: booster.predict(rows, pred_contrib=True, num_threads=1)[:, :-1]}


def xgboost(folder: Path, _: Curve) -> Calls:
    from xgboost import DMatrix

    booster = _estimator(folder)
    booster.set_param({"nthread": 1})
    return {"shapley": lambda rows: booster.predict(DMatrix(rows, nthread=1), pred_contribs=True)[:, :-1]}


def contest(call: Callable[[Any], Any], inputs: list[Any], expected: Any, tolerance: float) -> float | str:
    """The median seconds, or why there are none. The first input serves to check, and to warm up."""
    answer = np.ravel(call(inputs[0]))
    gap = np.abs(answer - np.ravel(expected)).max() if answer.size == expected.size else np.inf
    return median_seconds(call, inputs[1:]) if gap <= tolerance else f"its answers differ by {gap:.2g}"


if __name__ == "__main__":
    with np.load(sys.argv[3]) as given:
        matrix, told = given["matrix"], json.loads(str(given["told"]))
        calls = globals()[sys.argv[1]](Path(sys.argv[2]), told["curve"])
        outcomes = [
            contest(calls[kind], batches(matrix, rows), given[f"arr_{at}"], tolerance)
            for at, (kind, rows, tolerance) in enumerate(told["tasks"])
        ]
    print(f"\n{json.dumps(outcomes)}")
