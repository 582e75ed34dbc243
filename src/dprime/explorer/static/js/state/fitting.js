// Asking the library for estimates, and moving the sliders to them.

import { exact } from "../format.js";
import { clamp } from "../math/arrays.js";
import { climb } from "../math/climb.js";
import { kernel } from "../math/counts.js";
import { post, withData } from "./server.js";
import { canBeFixed, leaderOf, withTies } from "./settings.js";
import { dependsOn, state, undoable, update } from "./store.js";
import { filled, groupInView, hasTrials, isEdited, tableOf } from "./tables.js";

const LOG_WIDTHS = [-16, 2.5]; // from a gap that shows as none to one that reaches far into a tail

export const FITTING = "Fitting…";

export const estimateName = ({ name, mapsResponses }, condition, conditions) =>
  mapsResponses && conditions > 1 ? `${name}[condition=${condition + 1}]` : name;

const isHeld = (settings, index) =>
  canBeFixed(settings, index) && settings.fixed.includes(settings.model.parameters[index].name);

/** How a fit must depart from the model's defaults to free and hold what the page does. */
export function fitPlan(settings) {
  const { model, values, tied } = settings;
  const [freed, varying, held] = [[], [], []];
  model.parameters.forEach(({ name, heldAt, mapsResponses }, index) => {
    if (isHeld(settings, index)) {
      // An equality frees what it names, so there even the model's own value has to be stated.
      if (values[0][index] !== heldAt || Object.values(tied).includes(name))
        held.push([name, values[0][index]]);
    } else if (mapsResponses && values.length > 1) varying.push(name);
    else if (heldAt !== null && !leaderOf(settings, name)) freed.push(name);
  });
  return { freed, varying, held: Object.fromEntries(held), equal: tied };
}

export const restrictionTexts = ({ held, equal }) => [
  ...Object.entries(held).map(([name, value]) => `${name} = ${exact(value)}`),
  ...Object.entries(equal).map(([name, leader]) => `${name} = ${leader}`),
];

const fitRequest = (settings, table) => ({
  model: settings.model.page.id,
  options: settings.model.options,
  counts: table && filled(table),
  ...fitPlan(settings),
});

/** The levels of the file's table in view, if it sums over participants. Its fit then needs their trials. */
function sumInView(from) {
  const group = groupInView(from);
  return group?.sumsPeople && !isEdited(group, tableOf(from)) ? group.group : null;
}

const inputsOfFit = dependsOn("fit", (from) => [
  fitRequest(from, tableOf(from)),
  sumInView(from) && from.file.settings,
]);

/** The estimates. A slider that has none rests where the likelihood is highest within its reach. */
function positions(settings, table, estimates) {
  const { model, values } = settings;
  const placed = values.map((row) => [...row]);
  const open = [];
  const put = ({ rows, index }, value) => rows.forEach((row) => (row[index] = value));
  const tiedUp = () => withTies({ ...settings, values: placed }).values;
  model.parameters.forEach((parameter, index) => {
    if (isHeld(settings, index) || leaderOf(settings, parameter.name)) return;
    (parameter.mapsResponses ? placed.map((row) => [row]) : [placed]).forEach((rows, condition) => {
      const estimate = estimates[estimateName(parameter, condition, values.length)];
      const limits = parameter.isLogWidth ? LOG_WIDTHS : parameter.slider;
      if (estimate?.value === null)
        open.push({ rows, index, limits, start: clamp(model.start[index], limits) });
      else if (estimate) put({ rows, index }, estimate.value);
    });
  });
  const height = (point) => {
    open.forEach((slider, i) => put(slider, point[i]));
    return kernel(
      table,
      tiedUp().map((row) => model.probabilities(row)),
    );
  };
  height(
    climb(
      height,
      open.map(({ start }) => start),
      open.map(({ limits }) => limits),
    ).point,
  );
  return tiedUp();
}

async function fitted(settings, table, group = null) {
  const asked = fitRequest(settings, table);
  const fit = await (group
    ? post("api/fit-sum", withData(state.file.uploads, state.file.settings, { group, fit: asked }))
    : post("api/fit", JSON.stringify(asked)));
  return { ...fit, values: positions(settings, table, fit.estimates) };
}

let latestFit = 0;

export async function fitModel() {
  const number = ++latestFit;
  const inputs = inputsOfFit(state);
  update({ busy: FITTING, notice: null });
  const [fit] = await Promise.all([fitted(state, tableOf(state), sumInView(state)), refitPinned()]);
  if (number !== latestFit) return;
  const isCurrent = inputsOfFit(state) === inputs;
  update({ busy: null, ...(isCurrent && { fit: { ...fit, inputs }, values: fit.values }) });
}

export const runFit = undoable(fitModel);

export const togglePin = undoable(() => {
  const { model, values, fixed, tied, fit } = state;
  const fittedTo = fit?.values === values ? String(tableOf(state)) : null;
  update({ pinned: state.pinned ? null : { model, values, fixed, tied, fittedTo } });
});

/** Whether the pinned model has the categories and conditions of the table in view. */
export const pinnedSuitsTable = ({ pinned, model, values }) =>
  String(pinned.model.categories) === String(model.categories) && pinned.values.length === values.length;

/** Whether the pin holds estimates from other counts, which say nothing about these. */
export const isPinStale = ({ fittedTo }, table) => fittedTo !== null && fittedTo !== String(table);

export async function refitPinned() {
  const [{ pinned }, table] = [state, tableOf(state)];
  if (!pinned || !isPinStale(pinned, table) || !pinnedSuitsTable(state) || !hasTrials(table)) return;
  const { values } = await fitted(pinned, table);
  if (state.pinned && state.pinned.model === pinned.model && tableOf(state) === table)
    update({ pinned: { ...pinned, values, fittedTo: String(table) } });
}
