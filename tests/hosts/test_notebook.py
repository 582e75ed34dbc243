"""A notebook in a real Jupyter kernel."""

import base64
import re
import time
from urllib.request import urlopen

import pytest

nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")

OPENING = """
import matplotlib, pandas as pd
import dprime as dp
trials = pd.read_csv(dp.example())
fits = dp.fit("uvsd", trials, by="participant")
"""


class Notebook:
    def __init__(self, client):
        self.client = client

    def run(self, code):
        """The outputs of a new cell, by their type."""
        cells = self.client.nb.cells
        cells.append(nbformat.v4.new_code_cell(code))
        self.client.execute_cell(cells[-1], len(cells) - 1)
        return {output.output_type: output for output in cells[-1].outputs}

    def value(self, code, kind="text/plain"):
        return self.run(code)["execute_result"].data[kind]

    def interrupt(self, code, once_shown):
        """Presses Stop when a text appears. Gives the cell's outputs, and the seconds that it took to end."""
        pressed, keep = [], self.client.output

        def watch(outputs, message, *others):
            if once_shown in message["content"].get("text", "") and not pressed:
                pressed.append(time.monotonic())
                self.client.km.interrupt_kernel()
            return keep(outputs, message, *others)

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(self.client, "output", watch)
            return self.run(code), time.monotonic() - pressed[0]


@pytest.fixture(scope="module")
def notebook(tmp_path_factory):
    from jupyter_client import KernelManager

    client = nbclient.NotebookClient(
        nbformat.v4.new_notebook(),
        kernel_manager_class=KernelManager,
        allow_errors=True,
        timeout=300,
        shutdown_kernel="immediate",
    )
    client.reset_execution_trackers()
    with client.setup_kernel(cwd=str(tmp_path_factory.mktemp("notebook"))):
        assert "error" not in Notebook(client).run(OPENING)
        yield Notebook(client)


def test_a_result_shows_as_tables(notebook):
    assert re.search(r'<table>.*<td class="text">p12</td>', notebook.value("fits", "text/html"), re.DOTALL)


def test_a_figure_shows_once_and_leaves_the_settings_alone(notebook):
    notebook.run("import matplotlib.pyplot as plt; plt.close(plt.figure()); before = dict(plt.rcParams)")
    outputs = notebook.run("fits.plot('roc')")
    assert list(outputs) == ["execute_result"]
    assert base64.b64decode(outputs["execute_result"].data["image/png"]).startswith(b"\x89PNG")
    assert notebook.value("dict(plt.rcParams) == before") == "True"


def test_bad_input_shows_its_message_and_no_frames(notebook):
    (shown,) = notebook.run("dp.fit('uvsd', trials, 'd ~ condtion')")["error"].traceback
    assert 'Did you mean "condition"' in shown


def test_progress_redraws_one_line_and_clears_it(notebook):
    notebook.run("dp.bootstrap(fits, replicates=20, jobs=1);")
    streams = [output.text for output in notebook.client.nb.cells[-1].outputs]
    drawn = [line for line in re.split("\r+", "".join(streams)) if line and "Compiling" not in line]
    assert re.fullmatch(r"Bootstrapping ░+ 0/240", drawn[0])
    assert drawn[-1] == " " * len(drawn[-2].rstrip())
    assert all(line.isprintable() for line in drawn)


def test_stopping_a_long_sample_keeps_its_draws(notebook):
    outputs, seconds = notebook.interrupt(
        "post = dp.sample('evsd', trials, '* ~ (1 | participant)', draws=30_000)", "Sampling"
    )
    assert "error" not in outputs and seconds < 10
    assert notebook.value("post.interrupted and 0 < post.draws.shape[1] < 30_000") == "True"


def test_stopping_a_long_bootstrap_leaves_the_kernel_working(notebook):
    outputs, seconds = notebook.interrupt("dp.bootstrap(fits, replicates=900_000, jobs=2)", "Bootstrapping")
    assert outputs["error"].ename == "KeyboardInterrupt" and seconds < 10
    assert notebook.value("len(dp.bootstrap(fits, replicates=20, jobs=2).to_frame())") == "12"


def test_the_explorer_serves_a_frame_while_the_kernel_goes_on(notebook):
    link = notebook.value("(explorer := dp.explore(trials, port=0, browser=False))", "text/html")
    address = re.search('href="(.*?)"', link)[1]
    assert notebook.value("len(trials)") == "3840"
    with urlopen(address) as page:
        assert b"<title>" in page.read()
    assert "error" not in notebook.run("explorer.stop()")
    with pytest.raises(OSError):
        urlopen(address)
