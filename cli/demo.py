"""`hammerprice demo`: a model of simulated auctions, served, with nothing to download or set up."""

import json
import shlex
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import typer

from cli.options import Host, Port
from cli.terminal import announce, tell
from cli.train import train_with_progress

if TYPE_CHECKING:
    from training.sales import Sales

NAME = "simulated-auctions"
SALES = 6_000


def demo(
    host: Host = None,
    port: Port = None,
    models: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Keep the model here, apart from real ones, and reuse it."),
    ] = None,
) -> None:
    """Train on simulated auctions, then serve."""
    from app import server
    from app.settings import Settings

    with TemporaryDirectory(prefix="hammerprice-demo-") as folder:
        settings = Settings.read(host=host, port=port, models=models or folder, access_log=False)
        with server.bound(settings) as listener:
            server.serve(settings, listener, prepare(settings.models))


def prepare(models: Path) -> Callable[[str], None]:
    """Put the demo's model in a registry. Returns what invites the user to try it at an address."""
    from hammerprice.registry import Registry

    registry = Registry(models)
    if NAME not in registry.names():
        tell(f"Training on {SALES:,} simulated auction sales. The first run also compiles the kernels.")
        registry.publish(NAME, train_with_progress(_simulated_sales(), simulated=True))
    lot = shlex.quote(json.dumps(registry.manifest(NAME, registry.live(NAME)).example))

    def invite(address: str) -> None:
        announce(address)
        tell(f"Its prices are simulated. Open {address} in a browser, or paste this:\n")
        tell(f"  curl {address}/predict -H 'Content-Type: application/json' -d {lot}\n")

    return invite


def _simulated_sales() -> "Sales":
    from hammerprice.tables.table import Table
    from training.sales import sales_from_table
    from training.simulator import simulate_sales

    return sales_from_table(Table.from_frame(simulate_sales(SALES)))
