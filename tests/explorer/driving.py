"""Starting the explorer and a browser, and working the page. The benchmark uses this too."""

import os
import shutil
import threading
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
from axe_playwright_python.sync_playwright import Axe

from dprime.explorer import app, pages, server

_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
NO_BROWSER = "no Chromium: install it, run `playwright install chromium`, or set DPRIME_CHROMIUM"
DESKTOP = {"width": 1280, "height": 800}


def launch(playwright):
    """None if there is no Chromium."""
    on_path = filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
    path = os.environ.get("DPRIME_CHROMIUM") or next(on_path, None)
    if not path and not Path(playwright.chromium.executable_path).exists():
        return None
    return playwright.chromium.launch(executable_path=path, args=_FLAGS)


@contextmanager
def serving(offered=None, opening=None, port=0, **settings):
    """The address of an explorer that runs in a thread."""
    running = server.server_for(app.create_app(offered or pages.pages(), opening, **settings))
    with server.listen(port) as listener:
        thread = threading.Thread(target=running.run, args=[[listener]], daemon=True)
        address = server.address(listener)
        thread.start()
        try:
            yield address
        finally:
            running.should_exit = True
            thread.join()


class Explorer:
    """A browser tab. `problems` collects console errors, and requests to any other site."""

    def __init__(self, page, address, fragment=""):
        self.page, self.address, self.problems = page, address, []
        page.on("console", lambda line: line.type in ("error", "warning") and self.problems.append(line.text))
        page.on("pageerror", lambda error: self.problems.append(str(error)))
        page.on("request", lambda sent: address[:-1] in sent.url or self.problems.append(sent.url))
        page.goto(f"{address}#{fragment}")
        page.locator("body:not(.loading)").wait_for()

    def run(self, body, argument=None):
        """Runs JavaScript with `argument`, the store's `state` and `update`, and `load` for other modules."""
        return self.page.evaluate(
            f"""async (argument) => {{
                const load = (name) => import(new URL(`js/${{name}}.js`, location.href));
                const {{ state, update }} = await load("state/store");
                {body}
            }}""",
            argument,
        )

    def follow(self, fragment=""):
        """Shows a link's view, with nothing left of the one before."""
        self.run(
            """document.activeElement.blur();
            update({ file: null, study: null, trials: 200, comparison: null, report: null });
            update(await (await load("state/link")).fromFragment(`#${argument}`));
            await new Promise(requestAnimationFrame);""",
            fragment,
        )
        return self

    def scene(self):
        """The numbers that the panels draw."""
        return self.run(
            """const { model, catalogue, rival, tables, file, pinned, z, report, ...numbers } =
                (await load("state/prediction")).scene(state);
            const named = model.parameters.map(({ name }, index) => [name, state.values[0][index]]);
            return { ...numbers, named: Object.fromEntries(named), options: model.options };"""
        )

    def thresholds(self):
        return self.scene()["thresholds"][0]

    def texts(self, selector):
        return self.page.locator(selector).all_text_contents()

    def box(self, name):
        return self.page.locator(f'input[aria-label="{name}"]')

    def type(self, name, value):
        self.box(name).fill(str(value))
        self.box(name).press("Enter")

    def click(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def until(self, condition):
        """Waits for a condition on the store's `state`."""
        self.run(
            f"""const store = await load("state/store");
            const holds = (state) => {condition};
            for (let waited = 0; !holds(store.state); waited += 5) {{
                if (waited > 120000) throw new Error(`Waited in vain. Notice: ${{store.state.notice}}`);
                await new Promise((resume) => setTimeout(resume, 5));
            }}"""
        )

    def choose(self, option, value):
        """Also a value that the menu has greyed out, as a link could ask for it."""
        menu = self.page.locator(f"#option-{option}")
        menu.evaluate("(menu, value) => { menu.value = value; }", str(value))
        menu.dispatch_event("change")
        self.until(f'String(state.model.options.{option}) === "{value}" || state.notice')

    def open_model(self, name):
        self.page.select_option("#model", name)
        self.until(f'state.model.page.id === "{name}" && state.view === "model" && !state.busy')

    def paste(self, text):
        self.run(
            """const clipboardData = new DataTransfer();
            clipboardData.setData("text", argument);
            const event = new ClipboardEvent("paste", { clipboardData, bubbles: true });
            document.activeElement.dispatchEvent(event);
            await new Promise((resume) => setTimeout(resume));""",
            text,
        )

    def settle(self):
        """Waits until the server has answered and the page shows it."""
        self.until("!state.busy && !state.comparison?.isPending")
        self.until("!state.file?.reading || state.group !== null || state.notice")

    def drop(self, *paths):
        """Opens files or a folder, which leads to the study."""
        self.run("update({ notice: null, busy: 'Opening…' })")
        is_folder = isinstance(paths[0], Path) and paths[0].is_dir()
        self.page.set_input_files("#upload-folder" if is_folder else "#upload", paths)
        self.settle()

    def upload(self, *paths):
        """Opens files, and returns to the model's page."""
        self.drop(*paths)
        self.run("update({ view: 'model' })")

    def pick(self, label, choice):
        """Chooses from one of the study's menus."""
        self.page.get_by_role("combobox", name=label, exact=True).select_option(label=choice)
        self.settle()

    def answer(self, choice):
        self.page.locator(".question").get_by_text(choice).click()
        self.settle()

    def violations(self):
        """What axe finds on the page. The report in its frame has a test of its own."""
        found = Axe().run(self.page, options={"iframes": False, "resultTypes": ["violations"]}).response
        return [(rule["id"], node["html"]) for rule in found["violations"] for node in rule["nodes"]]

    def back(self):
        self._travel("back")

    def forward(self):
        self._travel("forward")

    def _travel(self, way):
        self.run(
            """const arrived = new Promise((resume) => addEventListener("popstate", resume, { once: true }));
            history[argument]();
            await arrived;""",
            way,
        )

    def reload(self):
        self.run('(await load("history")).writeAddress()')
        self.page.reload()
        self.page.locator("body:not(.loading)").wait_for()

    def counts(self):
        return self.page.eval_on_selector_all(".counts input", "cells => cells.map((c) => c.value).join(' ')")

    def rows(self, table):
        """A table of results, as a dictionary for each row."""
        head, *rows = self.page.eval_on_selector_all(
            f"#{table} tr", "rows => rows.map((row) => [...row.cells].map((cell) => cell.textContent))"
        )
        return [dict(zip(head, row, strict=True)) for row in rows]

    def fit(self):
        self.page.click("#fit")
        self.until("!state.busy")
        assert self.texts("#notice") == [""]
        return self.scene()["fit"]

    def run_code(self):
        """Runs the Python that the page shows, and returns its variables."""
        variables = {}
        exec(self.page.text_content("#code"), variables)
        return variables


def write_study(folder):
    """Simulated ratings, a file a person. The stimulus is coded 1 and 2, and one block is perfect."""
    rng = np.random.default_rng(1)
    folder.mkdir()
    stimulus, depth = np.tile([1, 2], 80), np.repeat(["deep", "shallow"], 80)
    for name in ("ann", "bob", "cy", "dee"):
        shift = np.where(depth == "deep", 20 if name == "dee" else 1.4, 0.8)
        rating = 1 + np.digitize(rng.normal((stimulus - 1.5) * shift), [-0.6, 0, 0.6])
        trials = pd.DataFrame({"participant": name, "depth": depth, "stimulus": stimulus, "rating": rating})
        trials.to_csv(folder / f"{name}.csv", index=False)
    return folder
