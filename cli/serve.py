"""`hammerprice serve`: answer over HTTP from the registry."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from cli import demo
from cli.options import DEFAULT_MODELS, Host, Models, Port
from cli.terminal import announce
from hammerprice.errors import InvalidOption


def serve(
    host: Host = None,
    port: Port = None,
    workers: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Processes; they share the models. Default: 1.")
    ] = None,
    or_demo: Annotated[
        bool, typer.Option("--or-demo", help="Serve the demo until the registry holds a model.")
    ] = False,
    models: Models = DEFAULT_MODELS,
) -> None:
    """Serve every model's live version, and follow promotions without a restart."""
    from app import server
    from app.settings import Settings

    settings = Settings.read(host=host, port=port, workers=workers, models=models)
    with server.bound(settings) as listener:
        if or_demo and _is_empty(models):
            with TemporaryDirectory(prefix="hammerprice-demo-") as folder:
                invite = demo.prepare(Path(folder))
                server.serve(settings.model_copy(update={"demo_models": Path(folder)}), listener, invite)
        else:
            server.serve(settings, listener, announce)


def _is_empty(models: Path) -> bool:
    """A model that cannot be read is still a model: the demo must never stand in for it."""
    try:
        return not any(each.is_dir() and not each.name.startswith(".") for each in models.iterdir())
    except FileNotFoundError:
        return True
    except OSError as error:
        raise InvalidOption(f"Cannot read {models}: {error.strerror}. Check its permissions.") from None
