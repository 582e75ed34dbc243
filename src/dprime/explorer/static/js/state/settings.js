// Choosing a model and moving its parameters.

import { range, sum } from "../math/arrays.js";
import { climb } from "../math/climb.js";
import { loadModel } from "../math/model.js";
import { withThresholdMoved, withThresholds } from "../math/placement.js";
import { NoAnswer } from "./server.js";
import { state, undoable, update } from "./store.js";

export const MAX_CONDITIONS = 8;
export const MAX_TRIALS = 1_000_000;

export const pageNamed = (id) => state.catalogue.pages.find((page) => page.id === id);

export const startingOptions = (page) =>
  Object.fromEntries(page.options.map(({ name, start }) => [name, start]));

/** A yes/no model can be given several bias conditions, each with its own criterion or guessing rate. */
export const takesConditions = (model) =>
  model.ratings === 2 && model.parameters.some((p) => p.mapsResponses);

export function startingValues(model, conditions) {
  return range(conditions).map((condition) =>
    model.parameters.map(({ mapsResponses, slider: [lowest, highest] }, index) => {
      const step = mapsResponses
        ? Math.min(0.6, Math.round((100 * (highest - lowest)) / (conditions + 1)) / 100)
        : 0;
      return model.start[index] + step * (condition - (conditions - 1) / 2);
    }),
  );
}

export const startingFixed = (model) =>
  model.parameters.filter((p) => p.heldAt !== null && !model.page.freed.includes(p.name)).map((p) => p.name);

/** Whether the parameter has one slider of its own, whose value a fit can keep or share. */
export const canBeFixed = ({ model, values }, index) =>
  !(model.hasThresholdSliders && model.placing.includes(index)) &&
  !(model.parameters[index].mapsResponses && values.length > 1);

export const indexOf = (model, name) => model.parameters.findIndex((parameter) => parameter.name === name);

/** Parameters can be equal if they are quantities of one kind, such as two probabilities. */
export function canBeTied(settings, name, leader) {
  const indices = [name, leader].map((one) => indexOf(settings.model, one));
  if (name === leader || !indices.every((index) => index >= 0 && canBeFixed(settings, index))) return false;
  const [first, second] = indices.map((index) => settings.model.parameters[index]);
  return String([first.bounds, first.slider]) === String([second.bounds, second.slider]);
}

/** The name of the parameter that this one equals, if there is one. */
export const leaderOf = ({ tied }, name) => (Object.hasOwn(tied, name) ? tied[name] : null);

/** The settings with those of their equalities that can hold, and with the values that these call for. */
export function withTies(settings) {
  const { model, values, fixed, tied } = settings;
  const ties = Object.entries(tied).filter(
    ([name, leader]) => canBeTied(settings, name, leader) && !leaderOf(settings, leader),
  );
  const leaders = new Map(ties);
  const sources = model.parameters.map(({ name }) => indexOf(model, leaders.get(name) ?? name));
  return {
    model,
    values: values.map((row) => sources.map((source) => row[source])),
    fixed: fixed.filter((name) => !leaders.has(name)),
    tied: Object.fromEntries(ties),
  };
}

/** The values at which the model's thresholds come nearest to these. */
function nearestTo(thresholds, model, values) {
  const put = (point) => values.map((value, index) => point[model.placing.indexOf(index)] ?? value);
  const nearness = (point) => -sum(model.thresholds(put(point)).map((t, i) => (t - thresholds[i]) ** 2));
  const start = model.placing.map((index) => values[index]);
  const limits = model.placing.map((index) => model.parameters[index].slider);
  return withThresholds(model, values, thresholds) ?? put(climb(nearness, start, limits).point);
}

/** The starting values, but for parameters that the model in view has too, with the same meaning. */
function carriedOver(model, conditions) {
  const before = state.model;
  const isSamePage = before.page === model.page;
  const keepsMapping = conditions === state.values.length && before.ratings === model.ratings;
  const placesAnew =
    isSamePage && keepsMapping && before.options.threshold_type !== model.options.threshold_type;
  return startingValues(model, conditions).map((values, condition) => {
    const carried = model.parameters.map(({ name, meaning, mapsResponses, heldAt }, index) => {
      const old = before.parameters.findIndex((p) => p.name === name && p.meaning === meaning);
      const isKept = old >= 0 && (mapsResponses ? keepsMapping : isSamePage || heldAt === null);
      return isKept ? state.values[mapsResponses ? condition : 0][old] : values[index];
    });
    return placesAnew && model.thresholds
      ? nearestTo(before.thresholds(state.values[condition]), model, carried)
      : carried;
  });
}

let latestChoice = 0;

/** Shows another model, or the same with other options. `keep` carries parameter values over. */
export async function showModel(page, options, conditions, keep) {
  const choice = ++latestChoice;
  const model = await loadModel(page, options);
  if (choice !== latestChoice) return;
  const count = takesConditions(model) ? conditions : 1;
  const keepsLocks = keep && state.model.page === page;
  const known = (name) => keepsLocks && indexOf(state.model, name) >= 0;
  const settings = withTies({
    model,
    values: keep ? carriedOver(model, count) : startingValues(model, count),
    fixed: model.parameters
      .map(({ name }) => name)
      .filter((name) => (known(name) ? state.fixed : startingFixed(model)).includes(name)),
    tied: keepsLocks ? state.tied : {},
  });
  update({ ...settings, notice: null });
}

/** A size may not go with another option, as three ratings do not with log ratios. That one then gives way. */
export const setOption = undoable(async (name, value) => {
  const { page, options } = state.model;
  const show = (others) =>
    showModel(page, { ...options, ...others, [name]: value }, state.values.length, true);
  try {
    await show({});
  } catch (refusal) {
    if (refusal instanceof NoAnswer) throw refusal;
    for (const other of page.options.filter((one) => one.name !== name && !one.limits)) {
      if (options[other.name] === other.start) continue;
      const notice = `${refusal.message} So ${other.name} is ${other.start} again.`;
      if (
        await show({ [other.name]: other.start }).then(
          () => true,
          () => false,
        )
      )
        return update({ notice });
    }
    throw refusal;
  }
});

export const setConditions = undoable((count) =>
  showModel(state.model.page, state.model.options, count, true),
);

export const reset = undoable(() =>
  update({
    values: startingValues(state.model, state.values.length),
    fixed: startingFixed(state.model),
    tied: {},
    fit: null,
  }),
);

/** Sets parameters, given as [index, value]: in one condition if they map responses, else in all. */
export function setParameters(condition, ...changes) {
  const values = state.values.map((row) => [...row]);
  for (const [index, value] of changes) {
    const rows = state.model.parameters[index].mapsResponses ? [values[condition]] : values;
    rows.forEach((row) => (row[index] = value));
  }
  update({ values: keepingTies(values) });
}

const keepingTies = (values) =>
  Object.keys(state.tied).length ? withTies({ ...state, values }).values : values;

/** `reach` is the part of the axis within which thresholds can be placed. */
export function moveThreshold(condition, index, position, reach) {
  const moved = withThresholdMoved(state.model, state.values[condition], index, position, reach);
  if (moved) update({ values: keepingTies(state.values.with(condition, moved)) });
}

export function toggleFixed(name) {
  const others = state.fixed.filter((other) => other !== name);
  update({ fixed: state.fixed.includes(name) ? others : [...others, name] });
}

/** Makes a parameter, and those that equal it, equal to `leader`; or without one, its own again. */
export const tie = undoable((name, leader) => {
  const others = Object.entries(state.tied).filter(([follower]) => follower !== name);
  const moved = others.map(([follower, old]) => [follower, old === name ? leader : old]);
  update(withTies({ ...state, tied: Object.fromEntries(leader ? [...moved, [name, leader]] : others) }));
});

/** Gives the model in view a rival's locks and equalities. */
export function restrict({ freed, held, equal }) {
  const { model, values } = state;
  const holding = new Map(Object.entries(held));
  const fixed = model.parameters
    .filter(({ name, heldAt }) => holding.has(name) || (heldAt !== null && !freed.includes(name)))
    .map(({ name }) => name);
  const placed = values.map((row) => row.map((value, i) => holding.get(model.parameters[i].name) ?? value));
  update(withTies({ model, values: placed, fixed, tied: equal }));
}

/** Why a parameter cannot take a value; null if it can. */
export function objection({ name, bounds: [lower, upper], slider, isPositive }, value) {
  if (!Number.isFinite(value)) return `${name} must be a number.`;
  if (isPositive && value <= 0) return `${name} must be above 0.`;
  const far = Math.max(100, ...slider.map((end) => 10 * Math.abs(end))); // further out, a logarithm would overflow
  const [lowest, highest] = [lower ?? -far, upper ?? far];
  return value < lowest || value > highest ? `${name} must be between ${lowest} and ${highest}.` : null;
}
