"""Past a limit, a refusal that says what to do; and long work leaves room for everybody else."""

import gzip
import json
import select

import pytest

MEGABYTE = 1 << 20
LIMITS = {"max_rows": 400, "max_shapley_rows": 100, "max_answer_lines": 6_000, "max_curve_points": 1_000}


@pytest.fixture(scope="module")
def tight(serving, registry_folder):
    settings = {"max_body_mb": 1, "pool_places": 2, "pool_memory_mb": 8, "upload_seconds": 5, **LIMITS}
    with serving(registry_folder, **settings) as service:
        yield service


def padded(lot, size):
    return json.dumps(lot).encode().ljust(size)


def test_a_body_is_limited_however_it_comes(tight, problem, lot):
    body = padded(lot, MEGABYTE + 1)
    for content in (body, iter([body[:9], body[9:]]), gzip.compress(body)):
        assert "in parts" in problem(tight.http.post("/predict", content=content), 413, "TooLarge")["detail"]
    assert tight.http.post("/predict", content=body[:-1]).is_success


def test_a_body_declared_too_large_is_refused_before_it_is_sent(tight, begin_post):
    assert begin_post(tight, "/predict", b"", 10**12).getresponse().status == 413


@pytest.mark.parametrize(
    ("path", "most"),
    [
        ("/predict", 400),
        ("/explain?method=shapley", 100),
        ("/comparables?k=60", 100),
        ("/pdp?feature=state&points=10", 100),
    ],
)
def test_rows_are_limited_by_the_work_asked(tight, problem, path, most):
    for body in (
        lambda rows: json.dumps([{"YearMade": 2000}] * rows),
        lambda rows: "YearMade\n" + "2000\n" * rows,
    ):
        assert tight.http.post(path, content=body(most)).is_success
        problem(tight.http.post(path, content=body(most + 1)), 413, "TooLarge")


@pytest.mark.parametrize(
    ("path", "body", "status", "words"),
    [
        ("/predict", "[" * 1_000, 413, "nested too deeply"),
        ("/predict", json.dumps({"notes": [[]] * 20_000}), 413, "objects and lists"),
        ("/predict", json.dumps(dict.fromkeys(range(2_001))), 413, "columns"),
        ("/predict", json.dumps({"state": "x" * 1_001}), 422, "Shorten it"),
        ("/pdp?feature=YearMade" + "&grid=1" * 201, "{}", 422, "at most 200"),
        ("/predict?" + "quantile=0.5&" * 1_400, "{}", 413, "query"),
    ],
    ids=["nesting", "containers", "columns", "text", "grid", "query"],
)
def test_shapes_are_limited(tight, path, body, status, words):
    response = tight.http.post(path, content=body)
    assert response.status_code == status
    assert words in response.json()["detail"]


def test_a_full_pool_says_when_to_return_and_still_prices_single_rows(tight, begin_post, lot):
    stalled = [begin_post(tight, "/predict", b" " * 50_000, 60_000) for _ in range(3)]
    refused = tight.wait_for(lambda: next(filter(_answered, stalled), None))
    stalled.remove(refused)
    busy = refused.getresponse()
    assert (busy.status, busy.headers["Retry-After"]) == (503, "1")
    assert tight.http.post("/predict", json=lot).is_success
    assert tight.http.get("/health").is_success
    assert [each.getresponse().status for each in stalled] == [408, 408]
    assert tight.http.post("/explain?method=shapley", json=lot).is_success


def test_memory_is_shared_out_and_given_back(tight, begin_post, lot):
    body = padded(lot, MEGABYTE)  # counted five times over, so there is room for only one
    both = [begin_post(tight, "/predict", body[:-1], len(body)) for _ in range(2)]
    (refused,) = tight.wait_for(lambda: list(filter(_answered, both)))
    both.remove(refused)
    both[0].send(body[-1:])
    assert (refused.getresponse().status, both[0].getresponse().status) == (503, 200)
    assert tight.http.post("/predict", content=body).is_success


def _answered(connection):
    return bool(select.select([connection.sock], [], [], 0)[0])


def test_short_requests_overtake_long_ones_whose_work_ends_with_their_client(
    service, begin_post, metric, lot
):
    def worked_on():
        return metric(service, "warnings_total", code="unseen_category", column="Ripper")

    body = json.dumps([lot | {"Ripper": "never seen"}] * 5_000).encode()
    long_ones = [begin_post(service, "/explain?method=shapley", body, len(body)) for _ in range(4)]
    service.wait_for(worked_on)
    assert service.http.get("/health").is_success
    assert service.http.post("/predict", json=lot).is_success
    assert service.http.post("/explain?method=shapley", json=lot).is_success
    assert not any(map(_answered, long_ones))
    for connection in long_ones:
        connection.close()
    service.wait_for(lambda: metric(service, "requests_total", route="/explain", status="499") == 4)
    assert worked_on() < 10_000
