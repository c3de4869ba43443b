from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from tests.browser.reading import card, dollars, number, traces

HOURS = "MachineHoursCurrentMeter"


@pytest.fixture
def lot(model):
    return dict(model.manifest.example)


@pytest.fixture
def ask(service):
    return lambda route, lot, **options: service.http.post(route, json=lot, params=options).json()["results"][
        0
    ]


def address(lot):
    return f"#appraise?{urlencode(lot)}"


def test_it_opens_with_a_full_appraisal_before_plotly_arrives(visit, ask, lot):
    page, result = visit(), ask("/predict", lot)
    expect(page.get_by_label("Model", exact=True)).to_have_value(lot["fiModelDesc"])
    expect(page.locator(".price")).to_have_text(dollars(result["prediction"]))
    expect(page.locator(".ends span")).to_have_text(
        [dollars(result["interval"][end]) for end in ("low", "high")]
    )
    expect(card(page, "Estimate")).to_contain_text(f"{result['confidence'].title()} confidence")
    expect(page.locator(".chart[aria-busy]")).to_have_count(2)
    expect(page.get_by_role("note")).to_have_count(0)

    explained = ask("/explain", lot, top=7)
    steps = [
        explained["base"],
        *(each["amount"] for each in explained["contributions"]),
        result["prediction"],
    ]
    amounts = page.locator(".waterfall .numeric")
    expect(amounts).to_have_count(len(steps))
    assert list(map(number, amounts.all_inner_texts())) == pytest.approx(steps, rel=0.005)

    sales = ask("/comparables", lot, k=6)["comparables"]
    prices = card(page, "Comparable sales").locator("td:first-child")
    expect(prices).to_have_text([f"${sale['price']:,.0f}" for sale in sales])


def test_the_curves_are_what_predict_answers_and_mark_this_lot(visit, ask, lot):
    lot |= {HOURS: 3_333}
    curves = card(visit(address(lot), charts=True), "What if")
    for at, name in enumerate(["YearMade", HOURS]):
        line, mark = traces(curves, at)
        assert (mark["x"], mark["y"]) == ([lot[name]], [ask("/predict", lot)["prediction"]])
        assert line["x"] == sorted(line["x"])
        assert line["y"][1] == pytest.approx(ask("/predict", lot | {name: line["x"][1]})["prediction"])


def test_a_machine_is_found_picked_and_shared_by_keyboard_alone(visit, ask, lot, service):
    found = service.http.get("/schema/fiModelDesc", params={"q": "2"}).json()["labels"]
    chosen = lot | {"fiModelDesc": found[1]["label"], "YearMade": 1996}
    page = visit(address(lot | {"ModelID": ask("/predict", lot)["assumed"]["ModelID"]}))
    expect(page.locator(".price")).to_be_visible()
    for _ in range(6):  # the name, four tabs, then the form
        page.keyboard.press("Tab")
    page.keyboard.type("2")
    expect(page.get_by_role("listbox").get_by_role("option").nth(1)).to_contain_text(found[1]["label"])
    for key in ["ArrowDown", "ArrowDown", "Enter", "Tab"]:
        page.keyboard.press(key)
    page.keyboard.type("1996")
    page.wait_for_url(lambda url: "YearMade=1996" in url, wait_until="commit")
    assert "ModelID" not in page.url  # the old machine's number would overrule the new name
    price = dollars(ask("/predict", chosen)["prediction"])
    expect(page.locator(".price")).to_have_text(price)

    page.reload(wait_until="domcontentloaded")
    expect(page.get_by_label("Model", exact=True)).to_have_value(chosen["fiModelDesc"])
    expect(page.locator(".price")).to_have_text(price)


def test_enter_never_picks_from_a_list_that_typing_has_outrun(visit, service):
    wanted = service.http.get("/schema/fiModelDesc", params={"q": "2"}).json()["labels"][1]["label"]
    page = visit()
    box = page.get_by_label("Model", exact=True)
    box.fill("2")
    expect(page.get_by_role("listbox")).to_be_visible()
    page.route("**/schema/fiModelDesc?*", lambda route: None)
    box.fill(wanted)
    box.press("Enter")
    expect(page.get_by_role("listbox")).to_be_hidden()
    assert box.input_value() == wanted


def test_assumptions_are_folded_away_and_doubts_are_spelled_out(visit, ask, lot):
    lot |= {"state": "Texsa"}
    page, assumed = visit(address(lot)), ask("/predict", lot)["assumed"]
    expect(page.locator(".warnings")).to_contain_text("Did you mean 'Texas'?")
    expect(page.get_by_label("State", exact=True)).to_have_value("Texsa")
    base = page.get_by_label("Base model")
    expect(base).to_be_hidden()
    page.get_by_text(f"{len(assumed)} assumed").click()
    expect(base).to_be_visible()
    expect(base).to_have_attribute("placeholder", f"Assumed: {assumed['fiBaseModel']}")


def test_a_bad_or_empty_form_leaves_no_old_answer_on_show(visit):
    page = visit()
    hours, reasons = page.get_by_label("Hours", exact=True), card(page, "Why this estimate")
    expect(reasons).to_be_visible()
    hours.fill("plenty")
    expect(page.get_by_role("alert")).to_contain_text("Hours: Expected a number, not 'plenty'")
    expect(hours).to_have_attribute("aria-invalid", "true")
    expect(reasons).to_be_hidden()

    page.get_by_role("button", name="Clear").click()
    expect(card(page, "Nothing to go on")).to_be_visible()
    page.get_by_role("button", name="Example").click()
    expect(reasons).to_be_visible()
    expect(hours).not_to_have_attribute("aria-invalid", "true")


def test_a_slow_answer_is_overtaken_and_a_lost_one_can_be_retried(visit, ask, lot):
    page = visit()
    expect(page.locator(".price")).to_be_visible()
    page.route("**/predict?*", lambda route: None, times=1)
    with page.expect_request("**/predict?*") as slow:
        page.get_by_role("textbox", name="Year made").fill("1990")
    expect(page.locator(".estimate")).to_have_attribute("aria-busy", "true")

    page.route("**/predict?*", lambda route: route.abort(), times=1)
    page.get_by_role("textbox", name="Year made").fill("2008")
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    page.get_by_role("button", name="Try again").click()
    expect(page.locator(".price")).to_have_text(
        dollars(ask("/predict", lot | {"YearMade": 2008})["prediction"])
    )
    assert slow.value.failure == "net::ERR_ABORTED"
