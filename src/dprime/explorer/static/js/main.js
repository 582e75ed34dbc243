// Starts the page: loads the catalogue, follows the link, and connects the fixed controls.

import { listenForData } from "./controls/arrivals.js";
import { copy } from "./controls/fields.js";
import { byId } from "./dom.js";
import { startHistory, writeAddress } from "./history.js";
import { loadModel } from "./math/model.js";
import { zScore } from "./math/normal.js";
import { watchPanels } from "./panels/panels.js";
import { clearData } from "./state/data.js";
import { openStartingData } from "./state/files.js";
import { togglePin } from "./state/fitting.js";
import { request } from "./state/server.js";
import { pageNamed, reset } from "./state/settings.js";
import { reporting, state, subscribe, update } from "./state/store.js";
import { redraw } from "./view.js";

const root = document.documentElement;

function toggleTheme() {
  root.dataset.theme = getComputedStyle(root).colorScheme === "dark" ? "light" : "dark";
  localStorage.theme = root.dataset.theme;
}

async function recallTheme() {
  root.dataset.theme = localStorage.theme ?? "";
}

function connectControls() {
  byId("reset").onclick = reset;
  byId("pin").onclick = togglePin;
  byId("clear").onclick = clearData;
  byId("restrict").onclick = () => {
    byId("restrictions").showModal();
    redraw(state);
    byId("equal-0").focus();
  };
  byId("theme").onclick = reporting(toggleTheme);
  byId("z-scale").onchange = ({ target }) => update({ zScale: target.checked });
  byId("copy-link").onclick = reporting(({ target }) => copy(target, writeAddress()));
  byId("copy-code").onclick = reporting(({ target }) => copy(target, byId("code").textContent));
  listenForData();
  watchPanels(() => redraw(state));
}

async function start() {
  const hasLink = Boolean(location.hash);
  const catalogue = await (await request("catalogue.json")).json();
  update({ catalogue, z: zScore(catalogue.normal) });
  update({ rival: await loadModel(pageNamed(catalogue.rival.page), catalogue.rival.options) });
  await startHistory();
  connectControls();
  if (catalogue.server?.data) await openStartingData(hasLink);
  document.body.classList.remove("loading");
}

recallTheme().catch(() => {}); // a browser may forbid storage
subscribe(redraw);
reporting(start)();
