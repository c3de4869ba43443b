"""The API's documentation, with no network but the service."""

from playwright.sync_api import expect

from tests.browser.reading import KEY


def test_the_docs_ask_for_a_key_and_their_example_works(page, varied):
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(f"{varied.url}/docs")
    page.get_by_label("API key").fill(KEY)
    page.get_by_role("button", name="Open").click()
    page.get_by_text("What each lot will fetch").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text('"prediction"')
    assert all(url.startswith((varied.url, "data:")) for url in asked)
