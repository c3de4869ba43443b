"""Price later auction sales with one peer. Runs in the peers' environment: NAME TRAIN.csv LATER.csv.

Prints JSON: the log prices, the ends of the 90% interval where the peer has one, and the seconds it took.
"""

import json
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from catboost import CatBoostRegressor
from lightgbm import LGBMRegressor
from quantile_forest import RandomForestQuantileRegressor
from sklearn.ensemble import RandomForestRegressor
from sklearn.model_selection import KFold
from sklearn.preprocessing import TargetEncoder

TEXTBOOK = {"n_estimators": 40, "max_features": 0.5, "min_samples_leaf": 5, "n_jobs": -1, "random_state": 0}
ENCODED = ["ModelID", "fiModelDesc", "fiBaseModel", "fiSecondaryDesc", "fiProductClassDesc", "state"]

Answer = dict[str, Any]


def columns_of(sales: pd.DataFrame) -> pd.DataFrame:
    """The file's columns, with the date in parts."""
    date = pd.to_datetime(sales["saledate"], format="%m/%d/%Y %H:%M")
    parts = {part: getattr(date.dt, part) for part in ("year", "month", "day", "day_of_week", "day_of_year")}
    return sales.drop(columns=["SalesID", "SalePrice", "saledate"]).assign(
        elapsed=(date - pd.Timestamp(0)).dt.days, **parts
    )


def label_columns(frame: pd.DataFrame) -> list[str]:
    return list(frame.select_dtypes(exclude="number").columns)


def alphabetical(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.assign(**{name: frame[name].astype("category").cat.codes for name in label_columns(frame)})


def textbook(frame: pd.DataFrame, score: Any) -> Answer:
    matrix = alphabetical(frame).to_numpy(np.float32)
    forest = RandomForestRegressor(**TEXTBOOK).fit(matrix[: len(score)], score)
    trees = np.array([tree.predict(matrix[len(score) :]) for tree in forest.estimators_])
    mean, reach = trees.mean(axis=0), 1.645 * trees.std(axis=0)
    return {"score": mean, "low": mean - reach, "high": mean + reach}


def quantile_forest(frame: pd.DataFrame, score: Any) -> Answer:
    matrix = alphabetical(frame).fillna(-1).to_numpy(np.float32)
    forest = RandomForestQuantileRegressor(**TEXTBOOK, max_samples_leaf=None).fit(matrix[: len(score)], score)
    low, middle, high = forest.predict(matrix[len(score) :], quantiles=[0.05, 0.5, 0.95]).T
    return {"score": middle, "low": low, "high": high}


def catboost(frame: pd.DataFrame, score: Any) -> Answer:
    labels = label_columns(frame)
    frame = frame.fillna(dict.fromkeys(labels, ""))
    model = CatBoostRegressor(cat_features=labels, verbose=False, allow_writing_files=False)
    return {"score": model.fit(frame[: len(score)], score).predict(frame[len(score) :])}


def lightgbm(frame: pd.DataFrame, score: Any) -> Answer:
    """With age, the numbers in the class and model names, and out-of-fold target statistics."""
    made = frame["YearMade"].where(frame["YearMade"] >= 1920)
    numbers = {
        f"number in {name}": frame[name].str.extract(r"(\d+\.?\d*)", expand=False).astype(float)
        for name in ("fiProductClassDesc", "fiModelDesc")
    }
    codes = alphabetical(frame.assign(YearMade=made, age=frame["year"] - made, **numbers))
    train, later = codes[: len(score)], codes[len(score) :]
    encoder = TargetEncoder(target_type="continuous", cv=KFold(5, shuffle=True, random_state=0))
    model = LGBMRegressor(n_estimators=1_000, learning_rate=0.03, colsample_bytree=0.3, verbose=-1)
    model.fit(np.hstack([train, encoder.fit_transform(train[ENCODED], score)]), score)
    return {"score": model.predict(np.hstack([later, encoder.transform(later[ENCODED])]))}


PEERS: dict[str, Callable[[pd.DataFrame, Any], Answer]] = {
    "textbook forest": textbook,
    "quantile-forest": quantile_forest,
    "CatBoost": catboost,
    "LightGBM": lightgbm,
}

if __name__ == "__main__":
    started = time.perf_counter()
    past, future = (pd.read_csv(path, low_memory=False) for path in sys.argv[2:])
    answer = PEERS[sys.argv[1]](columns_of(pd.concat([past, future])), np.log(past["SalePrice"].to_numpy()))
    lists = {name: values.tolist() for name, values in answer.items()}
    print(json.dumps({**lists, "seconds": time.perf_counter() - started}))
