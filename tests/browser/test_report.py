import numpy as np
import pandas as pd
from playwright.sync_api import expect

SIZE, TOWN = "</script><b>size</b>", "<!--<script>town"
TOWNS = ["<a href='x'>Ash</a>", "<b>Elm</b> &amp; %{x}", "<img src=x>"]


def test_the_report_draws_everything_from_one_file_and_keeps_text_as_text(
    page, hammerprice_command, tmp_path
):
    random = np.random.default_rng(0)
    size, town = random.integers(50, 250, 300), random.integers(3, size=300)
    price = (900 * size + 60_000 * town) * random.lognormal(0, 0.15, 300)
    dates = pd.date_range("2015-01-01", periods=300, freq="5D")
    sales = {"date": dates, SIZE: size, "copy": size, TOWN: np.take(TOWNS, town), "<b>fee": price / 10}
    pd.DataFrame(sales | {"price": price}).to_csv(tmp_path / "<b>.csv", index=False)
    printed = hammerprice_command("report", "<b>.csv", "--target", "price", cwd=tmp_path).stdout
    assert "Problem: <b>fee gives away price." in printed
    assert "--drop '<b>fee'" in printed

    fetched, address = [], (tmp_path / "report.html").as_uri()
    page.on("request", lambda request: fetched.append(request.url))
    page.goto(address)
    expect(page.locator(".chart[aria-busy]")).to_have_count(0)
    expect(page.locator(".findings h3").first).to_have_text("<b>fee gives away price")
    expect(page.locator("#accuracy")).to_contain_text("How well it does")
    for part in ("baselines", "misses", "effects", "redundancy"):
        expect(page.locator(f"#{part} .chart .js-line").first).to_be_attached()
    assert set(TOWNS) <= set(page.locator("#effects .xtick").all_text_contents())
    assert {SIZE, TOWN} <= set(page.locator("#redundancy .ytick").all_text_contents())
    expect(page.locator("#misses")).to_contain_text(TOWNS[2])
    assert page.locator("main img").count() == 0
    assert fetched == [address]
