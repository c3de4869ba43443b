"""The promises of docs/accuracy.md, on the real files. `python -m benchmarks.accuracy` prints them all."""

from benchmarks import promises
from training.pipeline import train
from training.sales import load_sales

# The targets that docs/accuracy.md lists as missed.
MISSED = {
    "RMSLE",
    "90% interval score",
    "In the 80% interval: SSL",
    "In the 90% interval: SSL",
}


def test_auctions_keep_their_promises(real_data):
    model = train(load_sales([real_data / "auctions" / "train.csv"]))
    later = promises.read_text(real_data / "auctions" / "later.csv")
    figures = {figure.name: figure for figure in promises.auction_figures(model, later)}
    assert {name for name, figure in figures.items() if not figure.met} <= MISSED
    assert figures["RMSLE"].value < 0.25
    assert figures["90% interval score"].value < 1.05


def test_houses_need_only_a_target(real_data):
    figure = promises.house_error(promises.read_text(real_data / "houses" / "train.csv"))
    assert figure.met, figure


def test_titanic_needs_only_a_target(real_data):
    figure = promises.titanic_error(promises.read_text(real_data / "titanic" / "train.csv"))
    assert figure.met, figure
