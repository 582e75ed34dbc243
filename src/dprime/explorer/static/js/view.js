// Draws the whole page from the state.

import { showAbout } from "./about.js";
import { highlighted, pythonCode } from "./code.js";
import { data } from "./controls/data.js";
import { button } from "./controls/fields.js";
import { navigation, options } from "./controls/options.js";
import { canRestrict, restrictions } from "./controls/restrictions.js";
import { simulation } from "./controls/simulation.js";
import { sliders } from "./controls/sliders.js";
import { byId, h, patch } from "./dom.js";
import { drawPanels } from "./panels/panels.js";
import { scene as sceneOf } from "./state/prediction.js";
import { update } from "./state/store.js";
import { study } from "./study/study.js";

const ALL = { options, sliders, simulation, "data-body": data };

/** The views that show the parameters' values, or how well they describe the counts. */
const moving = (scene) => (scene.observed ? { sliders, "data-body": data } : { sliders });

let drawn = {};

// The view of each file's study, and the model's page, each keep how far they were scrolled.
const scrolled = new Map();
const placeOf = ({ view, file }) => (view === "study" ? file?.id : view);

const onlyValuesMoved = (state) =>
  state.values !== drawn.values &&
  state.values.length === drawn.values?.length &&
  Object.keys(state).every((key) => key === "values" || state[key] === drawn[key]);

const notice = (text) =>
  text &&
  h(
    "p",
    null,
    text,
    button("Dismiss", () => update({ notice: null })),
  );

function drawModel(scene, views) {
  for (const [id, view] of Object.entries(views)) patch(byId(id), view(scene));
  drawPanels(scene);
  patch(byId("code"), highlighted(pythonCode(scene)));
}

function drawModelPage(state) {
  const scene = sceneOf(state);
  drawModel(scene, ALL);
  byId("z-scale").checked = state.zScale;
  patch(byId("pin"), [state.pinned ? "Unpin" : "Pin curve"]);
  byId("open").hidden = !state.catalogue.server;
  byId("clear").disabled = !scene.table && !state.file;
  byId("restrict").hidden = !canRestrict(state);
  if (byId("restrictions").open) patch(byId("restrictions"), restrictions(state));
  showAbout(state.model);
}

export function redraw(state) {
  const before = drawn;
  const isMove = onlyValuesMoved(state) && state.view === "model";
  drawn = state;
  if (isMove) {
    const scene = sceneOf(state);
    return drawModel(scene, moving(scene));
  }
  patch(byId("notice"), [notice(state.notice)]);
  if (!state.model) return;
  const focused = document.activeElement?.id;
  patch(byId("navigation"), navigation(state));
  if (placeOf(state) !== placeOf(before)) scrolled.set(placeOf(before), scrollY);
  for (const view of ["model", "study"]) byId(`${view}-view`).hidden = view !== state.view;
  if (state.view === "study") patch(byId("study-view"), study(state));
  else drawModelPage(state);
  if (placeOf(state) !== placeOf(before)) scrollTo(0, scrolled.get(placeOf(state)) ?? 0);
  if (state.fit && state.fit !== before.fit) byId("outcome").scrollIntoView({ block: "nearest" });
  // A control that has moved among its siblings is a new element.
  if (focused && document.activeElement === document.body) byId(focused)?.focus({ preventScroll: true });
}
