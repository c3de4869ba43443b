"""What a user would write with pandas and scikit-learn: label codes, date parts and the textbook forest.

python -m benchmarks.peers.plain fit SALES MODEL '[target, link, {column: kind}]'
python -m benchmarks.peers.plain score MODEL LOTS OUT
PLAIN_MODEL=MODEL uvicorn --factory benchmarks.peers.plain:service
"""

import io
import json
import os
import sys
import time
from typing import Any

import joblib
import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestRegressor

Pipeline = dict[str, Any]


def encode(pipeline: Pipeline, frame: pd.DataFrame) -> Any:
    features: list[Any] = []
    for name, kind in pipeline["kinds"].items():
        if kind == "category":
            features.append(pipeline["labels"][name].get_indexer(frame[name]))
        elif kind == "date":
            day = pd.to_datetime(frame[name], errors="coerce")
            features += [day.dt.year, day.dt.month, day.dt.day_of_week, (day - pd.Timestamp(0)).dt.days]
        else:
            features.append(pd.to_numeric(frame[name], errors="coerce"))
    return np.column_stack(features).astype(np.float32)


def price(pipeline: Pipeline, frame: pd.DataFrame, threads: int) -> dict[str, Any]:
    matrix = encode(pipeline, frame)
    jobs = (joblib.delayed(tree.predict)(matrix, check_input=False) for tree in pipeline["forest"])
    scores = np.array(joblib.Parallel(threads, prefer="threads")(jobs))
    mean = scores.mean(axis=0)
    return {"prediction": np.exp(mean) if pipeline["link"] == "log" else mean, "tree_std": scores.std(axis=0)}


def fit(sales: str, model: str, told: str) -> None:
    target, link, kinds = json.loads(told)
    frame = pd.read_csv(sales, low_memory=False).dropna(subset=target)
    labels = {name: pd.Categorical(frame[name]).categories for name in kinds if kinds[name] == "category"}
    pipeline = {"link": link, "kinds": kinds, "labels": labels}
    matrix, rows = encode(pipeline, frame), min(200_000, len(frame))
    forest = RandomForestRegressor(40, max_samples=rows, max_features=0.5, min_samples_leaf=5, n_jobs=-1)
    started = time.perf_counter()
    forest.set_params(random_state=0).fit(matrix, np.log(frame[target]) if link == "log" else frame[target])
    print(time.perf_counter() - started)
    joblib.dump({**pipeline, "forest": forest}, model)


def score(model: str, lots: str, out: str) -> None:
    frame = pd.read_csv(lots, low_memory=False)
    frame.assign(**price(joblib.load(model), frame, threads=-1)).to_csv(out, index=False)


def service() -> Any:
    from fastapi import FastAPI, Request
    from fastapi.responses import JSONResponse

    app, pipeline = FastAPI(), joblib.load(os.environ["PLAIN_MODEL"])

    @app.post("/predict")
    async def predict(request: Request) -> JSONResponse:
        if request.headers["content-type"] == "text/csv":
            frame = pd.read_csv(io.BytesIO(await request.body()), low_memory=False)
        else:
            rows = await request.json()
            frame = pd.DataFrame(rows if isinstance(rows, list) else [rows])
        return JSONResponse({"results": pd.DataFrame(price(pipeline, frame, threads=1)).to_dict("records")})

    return app


if __name__ == "__main__":
    {"fit": fit, "score": score}[sys.argv[1]](*sys.argv[2:])
