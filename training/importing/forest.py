"""Somebody's fitted forest. This is the only place where a joblib file is opened."""

import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd
from sklearn import ensemble, tree
from sklearn.exceptions import InconsistentVersionWarning

from hammerprice.arrays import Cells, Floats
from hammerprice.ensemble import Member
from hammerprice.errors import InvalidOption, UnfitData, UnreadableFile
from hammerprice.values import parse_label
from training.compiling import compile_forest

FORESTS = (
    ensemble.RandomForestRegressor,
    ensemble.RandomForestClassifier,
    ensemble.ExtraTreesRegressor,
    ensemble.ExtraTreesClassifier,
    tree.DecisionTreeRegressor,
    tree.DecisionTreeClassifier,
)


@dataclass(frozen=True)
class Forest:
    estimator: Any
    member: Member
    notes: tuple[str, ...]

    @property
    def width(self) -> int:
        return int(self.estimator.n_features_in_)

    @property
    def names(self) -> list[str]:
        """Empty if it was fitted on an array."""
        return list(getattr(self.estimator, "feature_names_in_", ()))

    @property
    def labels(self) -> tuple[str, ...]:
        """A classifier's (no, yes)."""
        return tuple(
            parse_label(each) or "" for each in np.array(getattr(self.estimator, "classes_", ())).tolist()
        )

    def predict(self, cells: Cells) -> Floats:
        """By scikit-learn itself."""
        rows = pd.DataFrame(cells, columns=self.names) if self.names else cells
        try:
            answers = (
                self.estimator.predict_proba(rows)[:, 1] if self.labels else self.estimator.predict(rows)
            )
        except (ValueError, AttributeError) as error:
            raise UnfitData(f"The forest itself cannot predict the sample: {error}") from error
        return np.asarray(answers, np.float64)


def open_forest(path: Path) -> Forest:
    """Runs whatever code the file holds."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            estimator = joblib.load(path)
        except OSError as error:
            raise UnreadableFile(f"Cannot open {path}: {error.strerror or error}.") from error
        except Exception as error:  # unpickling can raise anything
            raise UnreadableFile(
                f"{path} is not a joblib file that loads here ({type(error).__name__}: {error}). "
                "Save the forest alone with joblib.dump, by the scikit-learn that is installed here."
            ) from error
    if not isinstance(estimator, FORESTS):
        raise InvalidOption(
            f"{path} holds a {type(estimator).__name__}, not a scikit-learn random forest, extra trees or "
            "decision tree. Save the forest alone: a search's best_estimator_, or a pipeline's last step."
        )
    if not hasattr(estimator, "n_outputs_"):
        raise InvalidOption(f"The forest in {path} is not fitted. Fit it, then save it again.")
    notes = {
        f"It was saved by scikit-learn {each.message.original_sklearn_version}, and is checked against what "
        f"{each.message.current_sklearn_version} makes of it."
        for each in caught or ()
        if isinstance(each.message, InconsistentVersionWarning)
    }
    return Forest(estimator, compile_forest(estimator), tuple(notes))
