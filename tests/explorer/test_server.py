"""The server's guards and limits, and its answers to damaged requests."""

import json
from http.client import HTTPConnection
from urllib.parse import quote, urlsplit

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import dprime as dp
from dprime.data.counting.options import Options
from dprime.explorer import server

FIT = {"model": "1ht", "counts": [[20, 30, 25, 75]]}
TRIALS = b"participant,stimulus,rating\na,old,3\na,old,2\na,new,1\nb,new,2\nb,old,3\n"


def ask(address, path, body=None, **headers):
    connection = HTTPConnection(urlsplit(address).netloc, timeout=120)
    try:
        connection.request("GET" if body is None else "POST", path, body, headers)
        response = connection.getresponse()
        return response.status, response.read()
    finally:
        connection.close()


def form(request, files):
    parts = [(b'name="request"', json.dumps({"model": "uvsd"} | request).encode())]
    parts += [(f'name="files"; filename="{name}"'.encode(), content) for name, content in files]
    return (
        b"".join(b"--edge\r\nContent-Disposition: form-data; %s\r\n\r\n%s\r\n" % part for part in parts)
        + b"--edge--\r\n"
    )


def send(address, body, path="/api/read", **headers):
    return ask(address, path, body, **{"Content-Type": "multipart/form-data; boundary=edge"}, **headers)


def read(address, *files, **study):
    return json.loads(send(address, form({"study": study}, files))[1])


def fit(address, **changes):
    return json.loads(ask(address, "/api/fit", json.dumps(FIT | changes))[1])


def test_it_listens_on_loopback():
    with server.listen(0) as listener:
        assert listener.getsockname()[0] == "127.0.0.1"


def test_without_a_port_it_takes_a_free_one_if_the_usual_one_is_taken(monkeypatch):
    with server.listen(0) as first:
        monkeypatch.setattr(server, "USUAL_PORT", first.getsockname()[1])
        with server.listen(None) as second:
            assert server.address(second) != server.address(first)


@pytest.mark.parametrize("host", ["other.invalid", "127.0.0.1.other.invalid", "localhost.invalid:80", ""])
def test_a_foreign_host_header_is_refused(address, host):
    assert ask(address, "/catalogue.json", Host=host)[0] == 400
    assert ask(address, "/api/fit", json.dumps(FIT), Host=host)[0] == 400


@pytest.mark.parametrize("origin", ["http://other.invalid", "null", "http://127.0.0.1", ""])
def test_a_foreign_origin_header_is_refused(address, origin):
    assert ask(address, "/catalogue.json", Origin=origin)[0] == 403
    assert ask(address, "/api/fit", json.dumps(FIT), Origin=origin)[0] == 403
    assert send(address, form({}, [("a.csv", TRIALS)]), Origin=origin)[0] == 403
    for path in ("/api/compare", "/api/report", "/api/model?name=a.eqn"):
        assert ask(address, path, b"", Origin=origin)[0] == 403


def test_its_own_page_is_answered_under_either_name(address):
    for host in (f"{name}:{urlsplit(address).port}" for name in ("127.0.0.1", "localhost")):
        assert ask(address, "/api/fit", json.dumps(FIT), Host=host, Origin=f"http://{host}")[0] == 200


def test_no_request_reaches_a_file_by_its_path(address, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    mine = tmp_path / "mine.eqn"
    dp.get_model("1ht").save(mine)
    for path in ("/mine.eqn", f"/{mine.as_posix()}", "/../app.py", "/%2e%2e/app.py", "/js/..%2f..%2fapp.py"):
        assert ask(address, quote(path, "/%"))[0] == 404
    assert ask(address, "/models/mine.eqn/v.bin")[0] == 404
    assert "error" in fit(address, model=str(mine))
    assert "error" in fit(address, held={str(mine): 1})
    assert "error" in fit(address, equal={"d": str(mine)})
    for named in ({"rivals": [{"model": "mine.eqn"}]}, {"hierarchical": {"model": "mine.eqn"}}):
        answer = send(address, form(named, [("a.csv", TRIALS)]), "/api/report")[1]
        assert 'no model "mine.eqn"' in json.loads(answer)["error"]
    assert "no equations" in json.loads(ask(address, f"/api/model?name={quote(str(mine))}", b"")[1])["error"]
    assert "error" in read(address, reading={"source": str(mine)})
    assert read(address)["error"] == "No file was sent."
    assert "tables" in read(address, (f"{tmp_path.as_posix()}/../new.csv", TRIALS))["reading"]
    assert list(tmp_path.parent.glob("new.csv")) == []


def test_uploads_are_limited_whether_or_not_they_state_their_size(serve, visit):
    address = serve(max_upload=1000)
    assert send(address, b"", **{"Content-Length": "2000000"})[0] == 413
    assert send(address, iter([form({}, [("a.csv", b"0" * 1_001_000)])]))[0] == 413
    for path in ("/api/fit", "/api/model", "/api/fit-sum", "/api/compare", "/api/report"):
        assert ask(address, path, b"", **{"Content-Length": "2000000"})[0] == 413
    explorer = visit(address)
    explorer.upload({"name": "a.csv", "mimeType": "text/csv", "buffer": TRIALS * 100})
    assert "Uploads are limited" in explorer.texts("#notice")[0]


def test_files_keep_the_names_that_name_their_participants(address):
    names = [f"{person}_{'recognition_memory_' * 4}.csv" for person in ("anä", "bo")]
    files = [(name, b"stimulus,rating\nold,3\nnew,2\nnew,1\n") for name in names]
    labels = [
        table["label"]
        for table in read(address, *files, reading={"participant": "file"})["reading"]["tables"]
    ]
    assert ["anä" in labels[1], "bo" in labels[2]] == [True, True]
    assert "Rename one" in read(address, files[0], files[0])["error"]


def test_limits_are_named(address):
    def wide(ratings, people):
        header = ",".join(["participant,stimulus", *(f"r{k + 1}" for k in range(ratings))])
        rows = [f"p{p},{side}{',1' * ratings}" for p in range(people) for side in ("old", "new")]
        return "a.csv", "\n".join([header, *rows]).encode()

    assert "up to 24" in read(address, wide(25, 1))["questions"][0]["found"]
    assert "up to 10,000" in read(address, wide(3, 10_001))["problem"]
    assert "at most 8" in fit(address, counts=FIT["counts"] * 9)["error"]
    assert "1000000000" in fit(address, counts=[[10**9 + 1, 1, 1, 1]])["error"]
    assert "does not offer" in fit(address, model="uvsd", options={"n_ratings": 25})["error"]


NUMBERS = st.integers(-2, 10**10) | st.floats()
ANYTHING = st.recursive(
    st.none() | st.booleans() | NUMBERS | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=4), inner, max_size=2),
    max_leaves=6,
)
NAMES = st.sampled_from(["d", "g", "x", "", "d = g"])
WORDS = st.sampled_from(
    ["participant", "stimulus", "rating", "old", "1,2", "3..1", "rating>1", "file", "hex", "9", "", "\0"]
) | st.text(max_size=6)


def assert_answered(status, body):
    assert status in (200, 400), body
    assert status == 200 or json.loads(body)["error"]


@given(
    st.fixed_dictionaries(
        {"counts": st.lists(st.lists(st.sampled_from([0, 1, 7, 10**9]), min_size=4, max_size=4), max_size=2)},
        optional={
            "freed": st.lists(NAMES, max_size=2),
            "varying": st.lists(NAMES, max_size=2),
            "equal": st.dictionaries(NAMES, NAMES, max_size=2),
            "held": st.dictionaries(NAMES, st.floats(0, 1) | NUMBERS, max_size=2),
        },
    )
    | st.dictionaries(st.sampled_from(["model", "options", "counts", "held", "other"]), ANYTHING, max_size=2)
)
@example({"held": {"d": 0.5, "g": 0.5}})
@example({"held": {"d": 1.0}})
def test_any_request_to_fit_gets_a_fit_or_a_message(address, changes):
    assert_answered(*ask(address, "/api/fit", json.dumps(FIT | changes)))


@given(
    st.dictionaries(
        st.sampled_from(list(Options.__annotations__)),
        WORDS | st.lists(WORDS, max_size=2) | st.booleans(),
        max_size=2,
    ),
    st.dictionaries(st.sampled_from(["by", "bias_by", "strength_by"]), st.lists(WORDS, max_size=2)),
    st.sampled_from(["a.csv", "a.xlsx", "a.json", "a.mdt", "", "..", "*"]) | st.text(max_size=5),
    st.just(TRIALS) | st.binary(max_size=30),
)
def test_any_upload_gets_tables_or_a_message(address, reading, grouping, name, content):
    status, body = send(address, form({"study": {"reading": reading, **grouping}}, [(name, content)]))
    assert_answered(status, body)
    assert b"dprime-" not in body  # the temporary folder


@given(st.binary(max_size=40), st.integers(0, 300), st.text(max_size=12))
@example(b"[" * 100_000, 0, "v-6-0")
def test_damaged_bodies_and_addresses_are_refused(address, noise, place, name):
    assert ask(address, "/api/fit", noise)[0] == 400
    whole = form({}, [("a.csv", TRIALS)])
    assert_answered(*send(address, whole[:place] + noise + whole[place + 3 :]))
    for path in (f"/{quote(name)}", f"/models/uvsd/{quote(name)}.bin"):
        assert ask(address, path)[0] in (200, 307, 404)
