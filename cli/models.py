"""`hammerprice models`: see the registry, and choose which version is live."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cli.options import DEFAULT_MODELS, ModelName, Models, Version
from cli.terminal import out, say, show_table
from hammerprice.errors import InvalidOption

if TYPE_CHECKING:
    from hammerprice.registry import Registry

app = typer.Typer(help="List, inspect, promote, roll back and remove versions.", no_args_is_help=True)


def _open(models: Path) -> "Registry":
    from hammerprice.registry import Registry

    return Registry(models)


@app.command("list")
def list_versions(models: Models = DEFAULT_MODELS) -> None:
    """Every version of every model."""
    from hammerprice.answers.descriptions import describe_versions

    registry, rows = _open(models), []
    for name in registry.names():
        for each in describe_versions(registry, name):
            place = [name, each["version"], "live" if each["live"] else ""]
            if "damaged" in each:
                rows.append([*place, "damaged"])
                continue
            measure, error = each["evaluation"]["measure"], each["evaluation"]["error"]
            judged = None if error is None else f"{error:.4g} {measure}"
            rows.append([*place, each["learner"], f"{each['sales']:,}", each["last_sale"], judged])
    if rows:
        show_table(["Model", "Version", "", "Learner", "Sales", "Last sale", "Held-out error"], rows)
    else:
        say(f"There is no model in {models}. Train one with `hammerprice train FILE`.")


@app.command()
def show(
    model: ModelName = None,
    version: Version = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print all that is known, as JSON.")] = False,
    models: Models = DEFAULT_MODELS,
) -> None:
    """What a version was trained on, what it accepts and how it was judged. Checks its files too."""
    from hammerprice.answers.descriptions import describe_schema, describe_version

    registry = _open(models)
    loaded = registry.load(model, version)
    facts = describe_version(
        loaded.version, loaded.manifest, live=loaded.version == registry.live(loaded.name)
    )
    schema, evaluation = describe_schema(loaded), loaded.manifest.evaluation
    if as_json:
        out.print_json(data={"name": loaded.name, **facts, "schema": schema}, highlight=False)
        return
    span = f", {facts['first_sale']} to {facts['last_sale']}" if facts["last_sale"] else ""
    say(f"{loaded.name}, version {loaded.version}{' (live)' if facts['live'] else ''}")
    say(f"Predicts {facts['target']} with the {facts['learner']} learner, trained at {facts['trained_at']}")
    say(f"on {facts['sales']:,}{' simulated' if facts['simulated'] else ''} sales{span}.")
    if evaluation.error is not None:
        say(f"Held-out {evaluation.measure}: {evaluation.error:.4g} (baseline {evaluation.baseline:.4g}).")
    rows = [
        [
            column["name"],
            column["kind"],
            f"{column['blank_share']:.0%}",
            f"{column['min']} to {column['max']}" if "min" in column else f"{column['label_count']:,} labels",
        ]
        for column in schema["columns"]
    ]
    show_table(["Column", "Kind", "Blank", "Values"], rows)


@app.command()
def promote(
    model: ModelName = None,
    version: Annotated[int | None, typer.Option(metavar="N", help="Default: the newest.")] = None,
    models: Models = DEFAULT_MODELS,
) -> None:
    """Make a version live. A running service follows without a restart."""
    registry = _open(models)
    name = registry.choose(model)
    say(f"Version {registry.promote(name, version)} of {name} is live.")


@app.command()
def rollback(model: ModelName = None, models: Models = DEFAULT_MODELS) -> None:
    """Go back to the version that was live before."""
    registry = _open(models)
    name = registry.choose(model)
    say(f"Version {registry.rollback(name)} of {name} is live again.")


@app.command()
def remove(
    model: ModelName = None,
    version: Annotated[
        list[int] | None, typer.Option(metavar="N", help="A version to remove. Repeats.")
    ] = None,
    keep: Annotated[int | None, typer.Option(min=0, metavar="N", help="Remove all but the newest N.")] = None,
    models: Models = DEFAULT_MODELS,
) -> None:
    """Delete old versions for good. The live one always stays."""
    registry = _open(models)
    name = registry.choose(model)
    if bool(version) == (keep is not None):
        raise InvalidOption("Say what to remove: either --version N, or --keep N to keep only the newest N.")
    old = [each for each in registry.versions(name)[: -(keep or 0) or None] if each != registry.live(name)]
    for each in version or old:
        registry.remove(name, each)
        say(f"Removed version {each} of {name}.")
    if not (version or old):
        say("There is nothing to remove.")
