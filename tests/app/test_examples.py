"""The manual's examples are run as they stand, against the real service."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

DOCS = Path(__file__).parents[2] / "docs"
ADDRESS = "localhost:8000"
RUNNERS = {
    # The function makes curl's exit status tell of an HTTP error, which it does not by default.
    "sh": ("curl", ["bash", "-eo", "pipefail", "-c"], 'curl() { command curl -sS --fail-with-body "$@"; }\n'),
    "python": (sys.executable, [sys.executable, "-c"], ""),
    "js": ("node", ["node", "--input-type=module", "-e"], ""),
}
EXAMPLES = [
    pytest.param(language, code, id=f"{page}-{language}")
    for page in ("api.md", "python.md")
    for language, code in re.findall(r"^```(\w+)\n(.*?)^```", (DOCS / page).read_text("utf-8"), re.S | re.M)
    if language in RUNNERS and ADDRESS in code
]


def test_each_language_has_an_example():
    assert {example.values[0] for example in EXAMPLES} == set(RUNNERS)


@pytest.mark.parametrize(("language", "code"), EXAMPLES)
def test_an_example_runs_and_prints_an_answer(service, registry_folder, lots, tmp_path, language, code):
    program, command, prelude = RUNNERS[language]
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed.")
    pd.DataFrame(lots).to_csv(tmp_path / "lots.csv", index=False)
    done = subprocess.run(
        [*command, prelude + code.replace(ADDRESS, service.url.removeprefix("http://").rstrip("/"))],
        cwd=tmp_path,
        env=os.environ | {"HAMMERPRICE_MODELS": str(registry_folder)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert re.search(r"\d{4}", done.stdout), done.stdout
