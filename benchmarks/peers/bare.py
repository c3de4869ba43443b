"""The most that FastAPI can do: a route that only parses its body."""

from fastapi import FastAPI, Request


def service() -> FastAPI:
    app = FastAPI()

    @app.post("/predict")
    async def predict(request: Request) -> dict[str, int]:
        return {"columns": len(await request.json())}

    return app
