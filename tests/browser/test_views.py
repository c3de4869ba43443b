"""Explore, Score a file and Model, on the simulated bulldozers."""

import io

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser.reading import card, dollars, figure, traces, upload


@pytest.fixture
def catalogue(lots):
    """Sixty lots in a workbook, with a column of the seller's own and one value that cannot be read."""
    frame = pd.DataFrame(lots[:60]).astype(object).assign(remark="=1+1")
    frame.loc[2, "YearMade"] = "old"
    frame.to_excel(book := io.BytesIO(), index=False, engine="openpyxl")
    return book.getvalue()


def test_explore_draws_what_pdp_answers(visit, service, model):
    page = visit("#explore?against=ProductSize&group=TEX", charts=True)
    options = {"feature": "YearMade", "where": "ProductGroup:TEX"}
    curve = service.http.get("/pdp", params=options | {"ice": 30}).json()
    assert curve["grid"][0][-1] is None  # a blank has no place on the axis
    _, _, *singles, average, support = traces(card(page, "One column"))
    assert (average["x"], average["y"]) == (curve["grid"][0][:-1], curve["average"][:-1])
    assert support["y"] == curve["support"][:-1]
    assert [each["y"] for each in singles] == [each[:-1] for each in curve["ice"]]

    surface = service.http.get("/pdp", params=options | {"feature": ["YearMade", "ProductSize"]}).json()
    heat, veil = traces(card(page, "Two columns"))
    assert np.array_equal(heat["z"], np.transpose(surface["average"]))
    assert np.array_equal(np.array(veil["z"]) == 1, np.transpose(surface["support"]) == 0)

    leading = [each.label for each in model.manifest.evaluation.importance[:12]]
    expect(page.locator(".bars button")).to_have_text(leading)
    page.locator(".bars").get_by_role("button", name="Enclosure", exact=True).click()
    expect(card(page, "One column").locator(".xtick").first).to_have_text(model.schema["Enclosure"].labels[0])
    assert "column=Enclosure" in page.url


def test_a_catalogue_is_totalled_by_means_and_any_row_opens(visit, service, lots, catalogue):
    results = service.http.post("/predict", json=lots[:60]).json()["results"]
    total, medians = (sum(each[key] for each in results[:2] + results[3:]) for key in ("mean", "prediction"))
    assert dollars(total) != dollars(medians)
    page = visit("#score")
    upload(page, "spring.xlsx", catalogue)
    expect(figure(page, "Expected total")).to_have_text(dollars(total))
    expect(figure(page, "Unreadable")).to_have_text("1")
    expect(page.locator("tbody tr").nth(2)).to_contain_text("YearMade: Expected a number, not 'old'")

    page.get_by_role("button", name="Next").click()
    page.get_by_role("link", name="Line 32").click()
    expect(page.locator(".price")).to_have_text(dollars(results[30]["prediction"]))
    page.go_back()
    expect(page.get_by_role("link", name="Line 32")).to_be_visible()
    page.get_by_label("Show").select_option("Unreadable")
    expect(card(page, "Results").get_by_role("link")).to_have_text(["Line 4"])


def test_the_download_is_what_the_score_command_writes(
    visit, catalogue, hammerprice_command, registry_folder, tmp_path
):
    (tmp_path / "spring.xlsx").write_bytes(catalogue)
    arguments = ["spring.xlsx", "-o", "scored.csv", "--models", registry_folder]
    hammerprice_command("score", *arguments, check=False, cwd=tmp_path)
    page = visit("#score")
    upload(page, "spring.xlsx", catalogue)
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    assert download.value.suggested_filename == "spring-scored.csv"
    assert download.value.path().read_text() == (tmp_path / "scored.csv").read_text()


def test_the_download_is_of_the_file_as_it_was_scored(visit, tmp_path):
    page, file = visit("#score"), tmp_path / "lots.csv"
    file.write_text("YearMade\n2004\n")
    page.locator("input[type=file]").set_input_files(file)
    expect(figure(page, "Answered")).to_have_text("1")
    file.unlink()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    assert pd.read_csv(download.value.path())["YearMade"].tolist() == [2004]


def test_a_dropped_file_is_refused_in_words_or_read_as_told(visit, tmp_path):
    page = visit("#score")
    (tmp_path / "notes.csv").write_text("colour,weight\nred,3\n")
    zone = page.locator(".drop").bounding_box()
    drag = {"x": zone["x"] + 20, "y": zone["y"] + 20}
    drag["data"] = {"items": [], "files": [str(tmp_path / "notes.csv")], "dragOperationsMask": 1}
    chromium = page.context.new_cdp_session(page)
    for step in ("dragEnter", "dragOver", "drop"):
        chromium.send("Input.dispatchDragEvent", {"type": step, **drag})
    expect(page.get_by_role("alert")).to_contain_text("no column that the model reads")

    upload(page, "lots.csv", b"Spring sale\nYearMade,saledate\n2004,26/03/2011\n")
    expect(page.locator(".warnings")).to_contain_text("Line 1")
    expect(page.locator("tbody")).to_contain_text("day_first")
    page.get_by_text("How dates and numbers are written").click()
    page.get_by_label("day_first").select_option("true")
    expect(page.locator("tbody")).to_contain_text("26 Mar 2011")


def test_the_model_view_and_the_report_show_the_stored_evaluation(visit, model):
    evaluation = model.manifest.evaluation
    page = visit("#model", charts=True)
    expect(figure(page, "Error (RMSLE)")).to_have_text(f"{evaluation.error:.3f}")
    expect(figure(page, "Inside the 90% range")).to_have_text(f"{evaluation.overall.coverage_90:.1%}")
    expect(card(page, "By group")).to_contain_text("Track Excavators")
    assert traces(card(page, "Error by month"))[0]["y"] == [month.error for month in evaluation.by_month]
    tables = page.locator(".panel .panel table").all_text_contents()
    assert tables

    page.get_by_role("link", name="Open as a report").click()
    expect(page).to_have_title("Report · bulldozers · Hammerprice")
    expect(page.locator("table")).to_have_text(tables)
    expect(page.locator("nav")).to_be_hidden()


def test_every_view_fits_a_phone_behind_a_path_prefix_and_asks_no_other_address(page, service, catalogue):
    prefix, strays = f"{service.url}/prices/", []

    def proxy(route):
        url = route.request.url
        if url.startswith(prefix):
            route.continue_(url=url.replace(prefix, f"{service.url}/"))
        else:
            strays.append(url)
            route.abort()

    page.route("**", proxy)
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(prefix)
    for view, last in [("Appraise", "What if"), ("Explore", "Two columns"), ("Model", "Coverage by month")]:
        page.get_by_role("navigation").get_by_role("link", name=view).click()
        assert traces(card(page, last))
        assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.get_by_role("link", name="Score a file").click()
    upload(page, "spring.xlsx", catalogue)
    expect(card(page, "Results")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert not strays
