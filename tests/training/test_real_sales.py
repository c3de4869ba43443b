"""The promises of docs/accuracy.md, on the real files. `python -m benchmarks.accuracy` prints them all."""

from benchmarks import promises
from training.pipeline import train
from training.sales import load_sales


def test_auctions_keep_their_promises(real_data):
    model = train(load_sales([real_data / "auctions" / "train.csv"]))
    figures = promises.auction_figures(model, promises.read_text(real_data / "auctions" / "later.csv"))
    assert [figure for figure in figures if not figure.met] == []


def test_houses_need_only_a_target(real_data):
    figure = promises.house_error(promises.read_text(real_data / "houses" / "train.csv"))
    assert figure.met, figure


def test_titanic_needs_only_a_target(real_data):
    figure = promises.titanic_error(promises.read_text(real_data / "titanic" / "train.csv"))
    assert figure.met, figure
