"""`hammerprice serve`: answer over HTTP from the registry."""

from typing import Annotated

import typer

from cli.options import DEFAULT_MODELS, Host, Models, Port
from cli.terminal import err


def serve(
    host: Host = None,
    port: Port = None,
    workers: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Processes; they share the models. Default: 1.")
    ] = None,
    models: Models = DEFAULT_MODELS,
) -> None:
    """Serve every model's live version, and follow promotions without a restart."""
    from app import server
    from app.settings import Settings

    settings = Settings.read(host=host, port=port, workers=workers, models=models)
    server.serve(settings, announce)


def announce(address: str) -> None:
    err.print(
        f"Serving on {address} (the API is described at {address}/docs). Ctrl-C stops it.", soft_wrap=True
    )
