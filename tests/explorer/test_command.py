"""`dprime explore` and `dp.explore`: serving, and the static export."""

import http.server
import re
import socket
import threading
from contextlib import contextmanager
from functools import partial
from urllib.parse import urlsplit
from urllib.request import urlopen

import pandas as pd
import pytest

import dprime as dp
from dprime.explorer import pages, site
from dprime.explorer.launching import explore
from dprime.models.registry import FAMILIES
from tests.console import interruptible, press_ctrl_c

from .driving import Explorer


@pytest.fixture
def plain_host(tmp_path):
    """A web server that knows nothing of the explorer. Name it before `visit`, so that tabs close first."""
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as host:
        threading.Thread(target=host.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{host.server_port}/"
        host.shutdown()


def test_the_export_works_in_a_folder_of_a_plain_host(cli, plain_host, visit, tmp_path, monkeypatch):
    some = {name: FAMILIES[name] for name in (*pages.LESSONS, "2ht", "sdt_mafc")}  # each kind, for speed
    monkeypatch.setattr(pages, "FAMILIES", some)
    monkeypatch.setattr(site, "_MOST_BUNDLES", 20)  # so that the rating page comes in one size
    tree = tmp_path / "mine.eqn"
    dp.get_model("1ht").save(tree)
    assert cli("explore", "--model", tree, "--export", tmp_path / "course" / "week 3").status == 0
    explorer = visit(f"{plain_host}course/week%203/")
    assert 'dp.get_model("mine.eqn")' in explorer.page.text_content("#code")
    for name in some:
        explorer.open_model(name)
    explorer.follow("model=sdt_rating&dist=logistic&trials=100")
    assert explorer.texts("#bars .value.noise-text")[5] == "0.11"
    assert explorer.texts("#option-n_ratings option") == ["6"]
    explorer.open_model("2ht")
    explorer.paste("40 30 20 10\n10 15 25 50")
    explorer.until("state.tables.size")
    assert float(explorer.texts("#g2")[0]) > 0
    assert not explorer.page.is_visible("#fit")
    explorer.paste("stimulus,rating\nold,1")
    assert "cannot read files" in explorer.texts("#notice")[0]


def test_an_export_replaces_only_an_earlier_export(cli, tmp_path):
    offered = pages.pages()
    site.export({name: offered[name] for name in ("1ht", "luce")}, tmp_path / "site")
    site.export({"1ht": offered["1ht"]}, tmp_path / "site")
    assert [path.parent.name for path in tmp_path.rglob("*.bin")] == ["1ht"]

    (tmp_path / "index.html").write_text("mine")
    outcome = cli("explore", "--export", tmp_path)
    assert (outcome.status, (tmp_path / "index.html").read_text()) == (2, "mine")
    assert "already holds other files" in outcome.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.csv"], "absent.csv"),
        (["-"], "not standard input"),
        (["--model", "uvds"], "uvsd"),
        (["--model", "uvsd", "--option", "n_ratings=60"], "up to 24"),
        (["--model", "metad", "--option", "n_ratings=5"], "even"),
        (["--counts", "1", "2", "3", "4", "--export", "site"], "holds no data"),
    ],
)
def test_bad_arguments_are_refused_before_serving(cli, arguments, message):
    outcome = cli("explore", "--no-browser", *arguments)
    assert outcome.status == 2
    assert message in outcome.err


def test_a_port_in_use(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        outcome = cli("explore", "--no-browser", "--port", taken.getsockname()[1])
    assert outcome.status == 2
    assert "Choose another with --port" in outcome.err


@contextmanager
def interrupted(*arguments, **environment):
    """Runs Python until the block ends, then presses Ctrl-C, after which it must end in silence."""
    with interruptible(*arguments, "--no-browser", "--port", "0", **environment) as process:
        yield re.search(r"http://127\.0\.0\.1:\d+/", process.stdout.readline())[0], process.stdout
        press_ctrl_c(process)
        assert (process.communicate(timeout=60)[0], process.returncode) == ("", 0)


def test_ctrl_c_stops_the_server():
    with interrupted("-m", "dprime", "explore") as (address, _), urlopen(address) as page:
        assert b"dprime explorer" in page.read()


def test_the_command_prints_a_loopback_address_and_shows_its_data(visit):
    with interrupted("-m", "dprime", "explore", "--counts", "40,10,30,20", "-m", "1ht") as (address, _):
        explorer = visit(address)
        assert explorer.scene()["observed"] == [[20, 30, 10, 40]]
        explorer.page.close()


ENDLESS_READING = """
import threading
from dprime.cli.app import main
from dprime.explorer import reading
reading.described = lambda *_: print("reading", flush=True) or threading.Event().wait()
main()
"""


def test_ctrl_c_ends_long_work_and_leaves_no_upload_behind(context, tmp_path):
    with interrupted("-c", ENDLESS_READING, "explore", TMPDIR=str(tmp_path)) as (address, output):
        explorer = Explorer(context.new_page(), address)
        explorer.page.set_input_files("#upload", dp.example())
        assert output.readline() == "reading\n"
        assert len(list(tmp_path.glob("*/example.csv"))) == 1
    explorer.until("state.notice?.includes('did not answer')")
    port = urlsplit(address).port
    assert explorer.scene()["notice"].endswith(f"dprime explore --no-browser --port 0 --port {port}")
    explorer.page.close()
    assert list(tmp_path.glob("*/example.csv")) == []


def test_explore_serves_a_data_frame_and_returns_at_once(visit):
    frame = pd.read_csv(dp.example())
    deep = frame.query("condition == 'deep'")
    expected = pd.crosstab(deep.stimulus, deep.rating).to_numpy().ravel().tolist()
    running = explore(frame, "dpsd", by="condition", port=0, browser=False)
    frame["rating"] = 1  # the notebook goes on
    assert running.address in repr(running) and running.address in running._repr_html_()
    explorer = visit(running.address)
    explorer.pick("Group", "condition deep")
    assert (explorer.page.input_value("#model"), explorer.scene()["observed"]) == ("dpsd", [expected])
    explorer.page.close()
    running.stop()
    explore([75, 25, 30, 20], port=urlsplit(running.address).port, browser=False).stop()  # the port is free
    with pytest.raises(dp.InputError, match=r"absent\.csv"):
        explore("absent.csv", browser=False)
