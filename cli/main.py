"""The list of commands. Each imports its libraries when it runs, so that `--help` answers at once."""

import gc
from typing import Any

import typer

from cli import compare, demo, evaluate, importing, models, report, score, serve, train, tune
from cli.terminal import err, plain
from hammerprice.errors import HammerpriceError

app = typer.Typer(
    help="Learn from past sales; answer what a lot will fetch, how sure that is, and why.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(demo.demo)
app.command()(train.train)
app.command()(serve.serve)
app.command()(score.score)
app.command()(evaluate.evaluate)
app.command()(report.report)
app.command()(compare.compare)
app.command()(tune.tune)
app.command("import")(importing.import_forest)
app.add_typer(models.app, name="models")


def _without_flag_types(command: Any) -> Any:
    """Typer's help puts `<bool>` beside a flag, as if it took a value."""
    for parameter in command.get_params(typer.Context(command)):
        if getattr(parameter, "is_flag", False):
            parameter.metavar = ""
    for each in getattr(command, "commands", {}).values():
        _without_flag_types(each)
    return command


def main() -> None:
    gc.set_threshold(50_000)  # at the default, all that the libraries load is searched again and again
    try:
        _without_flag_types(typer.main.get_command(app))()
    except HammerpriceError as error:
        err.print(f"Error: {plain(error)}", style="red", soft_wrap=True)
        raise SystemExit(1) from None
    finally:
        gc.freeze()  # spares the exit a last search
