import json
import shutil

import pytest
from typer.testing import CliRunner

from cli.main import app
from hammerprice.registry import Registry


@pytest.fixture
def registry(registry_folder, tmp_path):
    for version in "1234":
        shutil.copytree(registry_folder / "bulldozers" / "1", tmp_path / "m" / version)
    return Registry(tmp_path)


def models(registry, *arguments):
    return CliRunner().invoke(
        app, ["models", *arguments, "--models", str(registry.root)], catch_exceptions=False
    )


def test_list_marks_the_live_and_the_damaged(registry):
    (registry.root / "m" / "2" / "manifest.json").unlink()
    lines = [line.split() for line in models(registry, "list").output.splitlines()]
    assert [line[2] for line in lines if line[:1] == ["m"]] == ["live", "damaged", "blend", "blend"]


def test_show_describes_a_version(registry):
    assert "YearMade" in models(registry, "show").output
    shown = json.loads(models(registry, "show", "--version", "3", "--json").output)
    assert (shown["version"], shown["live"], shown["sales"]) == (3, False, 6_000)


def test_promote_rollback_and_remove(registry):
    models(registry, "promote")
    assert registry.live("m") == 4
    models(registry, "rollback")
    models(registry, "remove", "--keep", "1")
    assert (registry.versions("m"), registry.live("m")) == ([1, 4], 1)


def test_a_refusal_is_a_message_and_a_status_not_a_traceback(registry, hammerprice_command):
    done = hammerprice_command(
        "models", "show", "--model", "[bold]x\x1b", "--models", registry.root, check=False
    )
    assert done.returncode == 1
    assert done.stderr.startswith("Error: There is no model named '[bold]x")
