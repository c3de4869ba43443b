"""How the tests read a page, and the texts that they plant in one."""

import re

from playwright.sync_api import expect

KEY = "a-key-for-the-browser-tests"
MARKUP = ["<img src=x onerror=alert(1)>", '<a href="x">&amp;</a>', "<b>%{y}</b>"]
TOWN, SIZE = "<u>town</u>", "<sup>size</sup>"


def card(page, title):
    return page.get_by_role("region", name=title, exact=True)


def figure(page, label):
    return page.locator(".figures > div", has=page.get_by_text(label, exact=True)).locator("dd").first


def dollars(amount):
    """Rounded to three digits, as the pages show an estimate of $100 or more."""
    return f"${float(f'{amount:.3g}'):,.0f}"


def number(text):
    return float(re.sub(r"[^0-9.-]", "", text.replace("\N{MINUS SIGN}", "-")))


def traces(container, at=0):
    """What Plotly drew in one of the container's charts."""
    chart = container.locator(".chart").nth(at)
    expect(chart.locator(".main-svg").first).to_be_visible()
    return chart.evaluate("chart => chart.data")


def upload(page, name, content):
    page.locator("input[type=file]").set_input_files({"name": name, "mimeType": "", "buffer": content})
