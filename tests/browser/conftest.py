"""Chromium, and a service with keys and several small models of other shapes than the bulldozers'."""

import os
import shutil

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

from hammerprice.registry import Registry
from hammerprice.tables.table import Table
from tests.browser.reading import KEY, MARKUP, SIZE, TOWN
from training.pipeline import train
from training.recipe import ForestRecipe, Recipe
from training.sales import sales_from_table

PATIENCE_MS = 60_000  # a first request may compile kernels, beside other tests


@pytest.fixture(scope="module")
def browser():
    """Not for the session: Playwright keeps an event loop running, which other tests cannot share."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("There is no `chromium` on PATH.")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser):
    """Fails its test on any uncaught error, and on anything that the content security policy blocks."""
    faults = []
    with browser.new_context() as context:
        context.set_default_timeout(PATIENCE_MS)
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda said: "Content Security Policy" in said.text and faults.append(said.text))
        yield page
    assert not faults


@pytest.fixture
def visit(page, service):
    """Opens an address of the bulldozers' service. Unless `charts`, Plotly never arrives."""
    return _visitor(page, service)


@pytest.fixture
def visit_varied(page, varied):
    page.add_init_script(f"sessionStorage.setItem('hammerprice-key', '{KEY}')")
    return _visitor(page, varied)


def _visitor(page, service):
    def visit(address="", *, charts=False):
        if not charts:
            page.route("**/plotly.min.js", lambda route: None)
        page.goto(f"{service.url}/{address}", wait_until="domcontentloaded")
        return page

    return visit


@pytest.fixture(scope="session")
def varied(serving, made_once):
    with serving(made_once("varied", _train_varied), api_keys=KEY) as service:
        service.http.headers["Authorization"] = f"Bearer {KEY}"
        yield service


def _train_varied(folder):
    """`homes` has no keys and no date, `sold` is yes/no, and every name in `markup` looks like HTML."""
    random, rows = np.random.default_rng(0), 400
    area, garage, town = (
        random.integers(50, 250, rows),
        random.integers(0, 2, rows),
        random.integers(0, 3, rows),
    )
    price = (900 * area + 15_000 * garage + 20_000 * town) * random.lognormal(0, 0.1, rows)
    rooms = {f"room{at}": random.integers(2, 30, rows) for at in range(5)}
    homes = {"area": area, "garage": garage, "town": np.take(["Ash", "Elm", "Oak"], town), **rooms}
    sold = np.where(area + random.normal(0, 30, rows) < 150, "sold", "passed")
    marked = np.take(MARKUP, town)
    markup = {"kind": marked, TOWN: marked, SIZE: area, "<i>price</i>": price}
    homes_model = _train(homes | {"price": price}, target="price", currency="EUR")
    markup_recipe = {"keys": ["kind"], "group": TOWN, "ask_for": ["kind", SIZE], "currency": "<s>"}
    for name, model in [
        ("homes", homes_model),
        ("homes", homes_model),
        (
            "sold",
            _train(homes | {"fate": sold}, target="fate", columns={"fate": {"order": ["passed", "sold"]}}),
        ),
        ("markup", _train(markup, target="<i>price</i>", **markup_recipe)),
    ]:
        Registry(folder).publish(name, model, promote=True)


def _train(sales, **recipe):
    recipe = Recipe(learner="forest", forest=ForestRecipe(trees=10), **recipe)
    return train(sales_from_table(Table.from_frame(pd.DataFrame(sales)), recipe), simulated=True)
