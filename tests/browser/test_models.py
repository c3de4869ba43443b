"""Keys, the choice of model and version, models of other shapes, and text that looks like markup."""

import csv
import io
import json
from dataclasses import asdict
from pathlib import Path

from playwright.sync_api import expect

import hammerprice
from hammerprice.parts.evaluation import Evaluation
from tests.browser.reading import KEY, MARKUP, SIZE, TOWN, card, figure, traces, upload


def test_a_key_is_asked_for_until_it_is_right_and_then_kept(page, varied):
    addresses = []
    page.on("request", lambda request: addresses.append(request.url))
    page.goto(f"{varied.url}/#model")
    page.get_by_label("API key").press("Escape")
    expect(page.get_by_role("alert")).to_contain_text("needs an API key")
    page.get_by_role("button", name="Try again").click()
    for key, outcome in [("not-the-key", "That key was refused"), (KEY, "How well it does")]:
        page.get_by_label("API key").fill(key)
        page.keyboard.press("Enter")
        expect(page.get_by_text(outcome)).to_be_visible()

    page.get_by_role("link", name="Open as a report").click()
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_label("API key")).to_be_visible()
    assert not [address for address in addresses if KEY in address]


def test_models_and_versions_are_chosen_and_a_simulated_one_always_says_so(visit_varied):
    page = visit_varied("?model=nothing#model")
    expect(page.get_by_role("alert")).to_contain_text("nothing")
    page.get_by_label("Using").select_option("homes")
    expect(page.get_by_role("heading", level=1)).to_have_text("homes, version 2")
    page.get_by_role("link", name="Version 1").click()
    expect(page.get_by_role("note").last).to_contain_text("not the model's live version")
    with page.expect_request("**/predict?model=homes&version=1&*"):
        page.get_by_role("link", name="Appraise").click()
    for link in ["Explore", "Score a file", "Model", "Open as a report"]:
        page.get_by_role("link", name=link, exact=True).click()
        expect(page.get_by_role("note").first).to_contain_text("Simulated data")
    expect(page.get_by_role("heading", level=1)).to_have_text("homes, version 1")


def test_a_model_without_keys_or_date_gets_a_form_of_its_own(visit_varied, varied):
    page = visit_varied("?model=homes")
    expect(page.locator("form label:visible")).to_have_count(6)
    expect(page.locator("form label").first).to_have_text("area")
    page.get_by_label("garage", exact=True).select_option("Yes")
    page.get_by_label("area", exact=True).fill("222")
    lot = varied.http.get("/schema?model=homes").json()["example"] | {"garage": 1, "area": 222}
    price = varied.http.post("/predict?model=homes", json=lot).json()["results"][0]["prediction"]
    expect(page.locator(".price")).to_have_text(f"{round(price, -3):,.0f} EUR")
    page.get_by_role("link", name="Model").click()
    expect(card(page, "What it leans on")).to_contain_text("looks weaker when others can stand in")


def test_a_yes_no_model_gives_a_chance_and_no_range(visit_varied, varied):
    rows = [{"area": area} for area in range(100, 200, 5)]
    chances = [
        each["prediction"] for each in varied.http.post("/predict?model=sold", json=rows).json()["results"]
    ]
    page = visit_varied("?model=sold#appraise?area=140")
    expect(page.locator(".price")).to_have_text(f"{chances[8]:.0%}")
    expect(page.locator(".ends span")).to_have_text(["passed", "sold"])
    expect(page.locator(".waterfall")).to_contain_text("pts")

    page.get_by_role("link", name="Score a file").click()
    upload(page, "lots.json", json.dumps(rows).encode())
    expect(figure(page, "Expected to be “sold”")).to_have_text(f"{sum(chances):.0f}")
    page.get_by_role("link", name="Model").click()
    expect(figure(page, "Error rate")).to_be_visible()
    expect(page.get_by_text("90%", exact=False)).to_have_count(0)


def test_a_chance_that_hardly_moves_has_no_tick_twice(visit_varied):
    page = visit_varied("?model=sold#model", charts=True)
    expect(card(page, "How well it does")).to_be_visible()
    page.evaluate(
        """() => document.body.append(Hammerprice.chart("flat", [{y: [0.351, 0.359]}], {
            yaxis: Hammerprice.amounts({kind: "yes/no"}).axis}))"""
    )
    ticks = page.get_by_role("img", name="flat").locator(".ytick")
    expect(ticks.first).to_contain_text("%")
    assert len(set(ticks.all_text_contents())) == ticks.count()


def planted(page):
    """Elements that only the planted texts could have made. In a chart, a tag becomes a styled tspan."""
    return page.locator("main :is(img, b, i, u, s, sup), .chart :is(a, tspan[style])")


def test_markup_stays_text_in_forms_and_tables(visit_varied):
    page = visit_varied("?model=markup")
    page.get_by_label("kind", exact=True).fill("<img")
    page.get_by_role("listbox").get_by_role("option", name=MARKUP[0]).click()
    expect(page.get_by_role("heading", level=1)).to_contain_text(MARKUP[0])
    expect(page.locator(".waterfall")).to_contain_text(MARKUP[0])
    expect(card(page, "Comparable sales")).to_contain_text(MARKUP[0])
    page.get_by_label(SIZE, exact=True).fill(MARKUP[2])
    expect(page.get_by_role("alert")).to_contain_text(MARKUP[2])

    page.get_by_role("link", name="Score a file").click()
    csv.writer(file := io.StringIO()).writerows([["kind", "<b>own</b>"], *zip(MARKUP, MARKUP, strict=True)])
    upload(page, "<img src=x>.csv", file.getvalue().encode())
    expect(card(page, "<img src=x>.csv")).to_be_visible()
    expect(card(page, "Results").locator("td:nth-child(2)")).to_have_text(MARKUP)
    page.get_by_role("link", name="Model").click()
    expect(card(page, "By group")).to_contain_text(MARKUP[1])
    expect(planted(page)).to_have_count(0)


def test_markup_stays_text_in_ticks_titles_and_hovers(visit_varied):
    page = visit_varied(f"?model=markup#explore?column={TOWN}&against={SIZE}", charts=True)
    curve, surface = card(page, "One column"), card(page, "Two columns")
    assert traces(surface)
    expect(curve.locator(".xtick", has_text=MARKUP[2])).to_be_visible()
    expect(curve.locator(".ytick").first).to_contain_text("<s>")
    expect(surface.locator(".xtitle, .ytitle")).to_have_text([TOWN, SIZE])

    tiles, hovers = surface.locator(".nsewdrag"), []
    for third in (1, 3, 5):
        tiles.hover(position={"x": tiles.bounding_box()["width"] * third / 6, "y": 50}, force=True)
        line = surface.locator(".hovertext .line").first
        expect(line).not_to_have_text(hovers[-1] if hovers else "")
        hovers.append(line.text_content())
        expect(planted(page)).to_have_count(0)
    assert sorted(hovers) == sorted(f"{TOWN}: {label}" for label in MARKUP)


def test_the_shared_scripts_draw_inline_with_no_service(page):
    for name in ("elements", "formats", "charts", "evaluation"):
        script = (Path(hammerprice.__file__).parent / "pages" / f"{name}.js").read_text(encoding="utf-8")
        page.add_script_tag(content=script)
    never_judged = json.loads(json.dumps(asdict(Evaluation("RMSE", None, None))))
    target = {"kind": "number", "link": "identity", "currency": ""}
    page.evaluate("given => Hammerprice.drawEvaluation(document.body, ...given)", [never_judged, target])
    expect(card(page, "How well it does")).to_contain_text("never judged")
